"""Security groups. A rule has one peer; rules with the same protocol and ports are described as one permission."""

import re
from functools import partial

from clouds.aws_strict.ec2 import interfaces, tags
from clouds.aws_strict.ec2.addresses import ipv6_blocks, network
from clouds.aws_strict.ec2.listing import find, listed, new_id, tagged
from clouds.aws_strict.errors import require
from clouds.aws_strict.store import Call, Record, pick

RULE = "security-group-rule"
TEXT = r"[a-zA-Z0-9 ._\-:/()#,@\[\]+=&;{}!$*]{0,255}"
PROTOCOL_NAMES = {"1": "icmp", "6": "tcp", "17": "udp", "58": "icmpv6", "all": "-1"}
# Each list of peers in a permission: the member that names a peer there, and the one in a rule.
PEERS = {
    "IpRanges": ("CidrIp", "CidrIpv4"),
    "Ipv6Ranges": ("CidrIpv6", "CidrIpv6"),
    "PrefixListIds": ("PrefixListId", "PrefixListId"),
    "UserIdGroupPairs": ("GroupId", "peer_group"),
}
FILTERS = {
    "group-id": "GroupId",
    "group-name": "GroupName",
    "vpc-id": "VpcId",
    "description": "Description",
    "owner-id": "OwnerId",
    "ip-permission.group-id": "IpPermissions.UserIdGroupPairs.GroupId",
    "egress.ip-permission.group-id": "IpPermissionsEgress.UserIdGroupPairs.GroupId",
}


def add_default(call: Call, vpc: Record) -> None:
    group = _new_group(call, vpc, "default", "default VPC security group", {})
    itself = {"IpProtocol": "-1", "UserIdGroupPairs": [{"GroupId": group["GroupId"]}]}
    _authorize(call, {"GroupId": group["GroupId"], "IpPermissions": [itself]}, egress=False)


def create_security_group(call: Call, p: Record) -> Record:
    name = p["GroupName"]
    require("MaxRules" not in p, "AWS has MaxRules, but this fake does not")
    vpcs = [find(call, "vpc", p["VpcId"])] if "VpcId" in p else call.where("vpc", IsDefault=True)
    require(vpcs, "No default VPC for this user", "VPCIdNotSpecified")
    for member in ("GroupName", "Description"):
        require(p[member], f"The request must contain the parameter {member}", "MissingParameter")
        _check_text(call, p[member])
    require(not name.startswith("sg-"), "Group names may not be in the format sg-*.")
    require(name != "default", "Cannot use reserved security group name: default")
    taken = any(g["GroupName"].lower() == name.lower() for g in call.where("security-group", VpcId=vpcs[0]["VpcId"]))
    require(not taken, f"The security group '{name}' already exists for this VPC", "InvalidGroup.Duplicate")
    group = _new_group(call, vpcs[0], name, p["Description"], tags.on_create("security-group", p))
    call.add("security-group", group["GroupId"], group)
    call.delay("egress hidden", group["GroupId"], call.knobs.egress_hidden_for)
    return tagged(group)


def describe_security_groups(call: Call, p: Record) -> Record:
    ids = p.get("GroupIds", []) + [_group(call, {"GroupName": name})["GroupId"] for name in p.get("GroupNames", [])]
    return listed(call, {**p, "GroupIds": ids}, "security-group", "SecurityGroups", FILTERS, _as_seen)


def describe_security_group_rules(call: Call, p: Record) -> Record:
    filters = {"group-id": "GroupId", "security-group-rule-id": "SecurityGroupRuleId"}
    return listed(call, p, RULE, "SecurityGroupRules", filters)


def delete_security_group(call: Call, p: Record) -> Record:
    group = _group(call, p)
    key = group["GroupId"]
    require(group["GroupName"] != "default", f'the group "{key}" cannot be deleted by a user', "CannotDelete")
    referred_to = any(rule["GroupId"] != key for rule in call.where(RULE, peer_group=key))
    used = referred_to or interfaces.in_use(call, "group-id", key)
    require(not used, f"resource {key} has a dependent object", "DependencyViolation")
    call.drop(RULE, GroupId=key)
    del call.tables["security-group"][key]
    return {"Return": True, "GroupId": key}


def _authorize(call: Call, p: Record, egress: bool) -> Record:
    group = _group(call, p)
    rules = _rules(call, group, p, egress)
    for rule in rules:
        if "peer_group" in rule and rule["ReferencedGroupInfo"]["UserId"] == call.account:
            same_vpc = find(call, "security-group", rule["peer_group"])["VpcId"] == group["VpcId"]
            require(same_vpc, "The two groups belong to different networks.", "InvalidGroup.NotFound")
        message = f"the specified rule {rule['identity'][2:]} already exists"
        require(not call.where(RULE, identity=rule["identity"]), message, "InvalidPermission.Duplicate")
        key = new_id(call, RULE, rule["identity"])
        rule.update(SecurityGroupRuleId=key, SecurityGroupRuleArn=call.arn("ec2", f"{RULE}/{key}"))
        call.tables[RULE][key] = rule | {"tags": tags.on_create(RULE, p)}
    _summarise(call, group)
    return {"Return": True, "SecurityGroupRules": rules}


def modify_security_group_rules(call: Call, p: Record) -> Record:
    group = _group(call, p)
    for change in p["SecurityGroupRules"]:
        old, new = find(call, RULE, change["SecurityGroupRuleId"]), change["SecurityGroupRule"]
        _own_rule(call, group, change["SecurityGroupRuleId"], old["IsEgress"])
        peers = {**new, "peer_group": new.get("ReferencedGroupId")}
        named = [(kind, member, own) for kind, (member, own) in PEERS.items() if peers.get(own)]
        require(len(named) == 1 and named[0][2] in old, "A rule has one peer, whose kind cannot be changed")
        kind, member, own = named[0]
        permission = {**new, kind: [{member: peers[own], **pick(new, "Description")}]}
        (rule,) = _rules(call, group, {"IpPermissions": [permission]}, old["IsEgress"])
        is_taken = any(other is not old for other in call.where(RULE, identity=rule["identity"]))
        require(not is_taken, "the specified rule already exists", "InvalidPermission.Duplicate")
        old.update(rule)
    _summarise(call, group)
    return {"Return": True}


def _revoke(call: Call, p: Record, egress: bool) -> Record:
    group = _group(call, p)
    if "SecurityGroupRuleIds" in p:
        rules = [_own_rule(call, group, key, egress) for key in p["SecurityGroupRuleIds"]]
    else:
        rules = [_existing(call, rule) for rule in _rules(call, group, p, egress)]
    for rule in rules:
        call.drop(RULE, identity=rule["identity"])
    _summarise(call, group)
    return {"Return": True, "RevokedSecurityGroupRules": rules}


def _redescribe(call: Call, p: Record, egress: bool) -> Record:
    group = _group(call, p)
    for change in p.get("SecurityGroupRuleDescriptions") or _rules(call, group, p, egress):
        key = change.get("SecurityGroupRuleId", "")
        rule = _existing(call, change) if "identity" in change else _own_rule(call, group, key, egress)
        _check_text(call, change.get("Description") or "")
        rule["Description"] = change.get("Description") or None
    _summarise(call, group)
    return {"Return": True}


authorize_security_group_ingress = partial(_authorize, egress=False)
authorize_security_group_egress = partial(_authorize, egress=True)
revoke_security_group_ingress = partial(_revoke, egress=False)
revoke_security_group_egress = partial(_revoke, egress=True)
update_security_group_rule_descriptions_ingress = partial(_redescribe, egress=False)
update_security_group_rule_descriptions_egress = partial(_redescribe, egress=True)


def _as_seen(call: Call, group: Record) -> Record:
    return {**group, "IpPermissionsEgress": []} if call.still("egress hidden", group["GroupId"]) else group


def _new_group(call: Call, vpc: Record, name: str, description: str, group_tags: dict[str, str]) -> Record:
    key = new_id(call, "security-group", vpc["VpcId"], name)
    group: Record = {"GroupId": key, "GroupName": name, "Description": description, "VpcId": vpc["VpcId"]}
    group.update(OwnerId=call.account, SecurityGroupArn=call.arn("ec2", f"security-group/{key}"), tags=group_tags)
    call.tables["security-group"][key] = group
    everywhere: Record = {"IpProtocol": "-1", "IpRanges": [{"CidrIp": "0.0.0.0/0"}]}
    if ipv6_blocks(vpc):
        everywhere["Ipv6Ranges"] = [{"CidrIpv6": "::/0"}]
    _authorize(call, {"GroupId": key, "IpPermissions": [everywhere]}, egress=True)
    return group


def _group(call: Call, p: Record) -> Record:
    if "GroupId" in p:
        return find(call, "security-group", p["GroupId"])
    require("GroupName" in p, "The request must contain the parameter groupName or groupId", "MissingParameter")
    named = call.visible("security-group", GroupName=p["GroupName"], VpcId=call.tables["once"]["default VPC"]["VpcId"])
    require(named, f"The security group '{p['GroupName']}' does not exist in the default VPC", "InvalidGroup.NotFound")
    return named[0]


def _check_text(call: Call, text: str) -> None:
    require(call.knobs.any_text or re.fullmatch(TEXT, text), f"Value ({text}) is invalid: it must match {TEXT}")


def _existing(call: Call, rule: Record) -> Record:
    found = call.where(RULE, identity=rule["identity"])
    require(found, "The specified rule does not exist in this security group.", "InvalidPermission.NotFound")
    return found[0]


def _own_rule(call: Call, group: Record, key: str, egress: bool) -> Record:
    rule = find(call, RULE, key)
    is_own = (rule["GroupId"], rule["IsEgress"]) == (group["GroupId"], egress)
    require(is_own, f"The security group rule ID '{key}' does not exist", "InvalidSecurityGroupRuleId.NotFound")
    return rule


def _traffic(permission: Record) -> Record:
    given = permission.get("IpProtocol", "").lower()
    protocol = PROTOCOL_NAMES.get(given, given)
    low, high = permission.get("FromPort", -1), permission.get("ToPort", -1)
    if protocol in ("tcp", "udp"):
        require(0 <= low <= high <= 65535, f"Invalid TCP/UDP port range ({low}:{high})")
    elif protocol in ("icmp", "icmpv6"):
        require(-1 <= low <= 255 and -1 <= high <= 255, f"Invalid ICMP type and code ({low}:{high})")
    else:
        require(protocol in map(str, range(-1, 256)), f"Invalid value '{given}' for IP protocol. Unknown protocol.")
        low = high = -1
    return {"IpProtocol": protocol, "FromPort": low, "ToPort": high}


def _rules(call: Call, group: Record, p: Record, egress: bool) -> list[Record]:
    permissions = p.get("IpPermissions") or ([{**p, "IpRanges": [pick(p, "CidrIp")]}] if "CidrIp" in p else [])
    common = {**pick(group, "GroupId", "VpcId"), "GroupOwnerId": call.account, "IsEgress": egress}
    rules = []
    for permission in permissions:
        traffic = _traffic(permission)
        for kind, (member, rule_member) in PEERS.items():
            for peer in permission.get(kind, []):
                name = peer.get(member, "")
                rule = {**common, **traffic, "Description": peer.get("Description") or None}
                _check_text(call, peer.get("Description", ""))
                if kind == "UserIdGroupPairs":
                    name = name or _group(call, peer)["GroupId"]
                    rule["ReferencedGroupInfo"] = {"GroupId": name, "UserId": peer.get("UserId", call.account)}
                elif kind == "PrefixListIds":
                    require(name.startswith("pl-"), f"Invalid id: '{name}'", "InvalidPrefixListId.Malformed")
                else:
                    name = str(network(name, 4 if kind == "IpRanges" else 6))
                identity = (group["GroupId"], egress, name, *traffic.values())
                rules.append({**rule, rule_member: name, "identity": identity})
    require(rules, "The request must contain a permission with a source or destination", "MissingParameter")
    require(len({rule["identity"] for rule in rules}) == len(rules), "The same permission must not appear twice")
    return rules


def _summarise(call: Call, group: Record) -> None:
    for name, egress in (("IpPermissions", False), ("IpPermissionsEgress", True)):
        permissions: dict[tuple[object, ...], Record] = {}
        for rule in call.where(RULE, GroupId=group["GroupId"], IsEgress=egress):
            has_ports = rule["IpProtocol"].isalpha() or rule["IpProtocol"] == "icmpv6"
            traffic = pick(rule, "IpProtocol", *(("FromPort", "ToPort") if has_ports else ()))
            permission = permissions.setdefault(tuple(traffic.values()), traffic | {kind: [] for kind in PEERS})
            for kind, (member, rule_member) in PEERS.items():
                if rule_member in rule:
                    peer = {member: rule[rule_member], "Description": rule["Description"]}
                    permission[kind].append(peer | rule.get("ReferencedGroupInfo", {}))
        group[name] = list(permissions.values())
