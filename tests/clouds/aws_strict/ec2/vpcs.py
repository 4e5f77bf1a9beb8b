"""VPCs, and the route table and network ACL that each comes with."""

from clouds.aws_strict.ec2 import addresses, security_groups, tags
from clouds.aws_strict.ec2.addresses import IPV6_SET, first_free, ipv4_blocks, ipv6_blocks, network, overlaps
from clouds.aws_strict.ec2.listing import find, listed, new_id, paged, tagged
from clouds.aws_strict.errors import require
from clouds.aws_strict.store import Call, Record, digest, pick

COMBINATION = "InvalidParameterCombination"
IPAM_SPACES = {4: "10.128.0.0/9", 6: "2600:1f00:8000::/36"}  # what every IPAM pool hands out
IPV6_SOURCES = ("AmazonProvidedIpv6CidrBlock", "Ipv6IpamPoolId", "Ipv6Pool")
SWITCHES = {"EnableDnsSupport": True, "EnableDnsHostnames": False, "EnableNetworkAddressUsageMetrics": False}
FILTERS = {
    "vpc-id": "VpcId",
    "cidr": "CidrBlock",
    "cidr-block": "CidrBlock",
    "is-default": "IsDefault",
    "isDefault": "IsDefault",
    "owner-id": "OwnerId",
    "state": "State",
    "dhcp-options-id": "DhcpOptionsId",
    "cidr-block-association.association-id": "CidrBlockAssociationSet.AssociationId",
    "cidr-block-association.cidr-block": "CidrBlockAssociationSet.CidrBlock",
    "ipv6-cidr-block-association.association-id": f"{IPV6_SET}.AssociationId",
    "ipv6-cidr-block-association.ipv6-cidr-block": f"{IPV6_SET}.Ipv6CidrBlock",
}


def ensure_default_vpc(call: Call) -> None:
    if not call.tables["once"]:
        vpc = _new_vpc(call, "172.31.0.0/16", {})
        vpc.update(IsDefault=True, EnableDnsHostnames=True)
        call.tables["vpc"][vpc["VpcId"]] = call.tables["once"]["default VPC"] = vpc


def create_vpc(call: Call, p: Record) -> Record:
    require("VpcEncryptionControl" not in p, "AWS has VpcEncryptionControl, but this fake does not")
    require(p.get("InstanceTenancy") != "host", "The tenancy value host is not supported.")
    if "Ipv4IpamPoolId" in p:
        block = _from_pool(call, 4, p["Ipv4IpamPoolId"], p.get("CidrBlock"), p.get("Ipv4NetmaskLength"))
    else:
        require("CidrBlock" in p, "Either 'cidrBlock' or 'ipv4IpamPoolId' should be provided.", "MissingParameter")
        require("Ipv4NetmaskLength" not in p, "A netmask length needs an IPAM pool", COMBINATION)
        block = str(network(p["CidrBlock"], 4))
    require(16 <= network(block).prefixlen <= 28, f"The CIDR '{block}' is invalid.", "InvalidVpc.Range")
    vpc = _new_vpc(call, block, p)
    wants_ipv6 = any(value for name, value in p.items() if "Ipv6" in name)
    associations = [_associate_ipv6(call, vpc, p)] if wants_ipv6 else []
    call.add("vpc", vpc["VpcId"], vpc)
    call.delay("provisioning", vpc["VpcId"], call.knobs.provisioning_for)
    return {"Vpc": {**tagged(vpc), "State": "pending", IPV6_SET: associations}}


def describe_vpcs(call: Call, p: Record) -> Record:
    return listed(call, p, "vpc", "Vpcs", FILTERS, addresses.with_states)


def delete_vpc(call: Call, p: Record) -> None:
    key = find(call, "vpc", p["VpcId"])["VpcId"]
    used = call.where("subnet", VpcId=key) or len(call.where("security-group", VpcId=key)) > 1
    used = used or len(call.where("route-table", VpcId=key)) > 1 or call.where("internet-gateway", vpc=key)
    require(not used, f"The vpc '{key}' has dependencies and cannot be deleted.", "DependencyViolation")
    for kind in ("vpc", "security-group", "security-group-rule", "route-table", "network-acl"):
        call.drop(kind, VpcId=key)


def describe_vpc_attribute(call: Call, p: Record) -> Record:
    name = p["Attribute"][0].upper() + p["Attribute"][1:]
    return {"VpcId": p["VpcId"], name: {"Value": find(call, "vpc", p["VpcId"])[name]}}


def modify_vpc_attribute(call: Call, p: Record) -> None:
    vpc, changes = find(call, "vpc", p["VpcId"]), pick(p, *SWITCHES)
    require(len(changes) == 1, "Exactly one attribute must be specified", COMBINATION)
    vpc.update({name: change["Value"] for name, change in changes.items()})


def modify_vpc_tenancy(call: Call, p: Record) -> Record:
    find(call, "vpc", p["VpcId"])["InstanceTenancy"] = p["InstanceTenancy"]
    return {"ReturnValue": True}


def associate_vpc_cidr_block(call: Call, p: Record) -> Record:
    vpc = find(call, "vpc", p["VpcId"])
    require(not pick(p, "CidrBlock", "Ipv4IpamPoolId"), "AWS has secondary IPv4 blocks, but this fake does not")
    return {"VpcId": p["VpcId"], "Ipv6CidrBlockAssociation": _associate_ipv6(call, vpc, p)}


def disassociate_vpc_cidr_block(call: Call, p: Record) -> Record:
    vpc, association = addresses.disassociate_ipv6(call, "vpc", p["AssociationId"])
    used = [block for subnet in call.where("subnet", VpcId=vpc["VpcId"]) for block in ipv6_blocks(subnet)]
    require(not overlaps(association["Ipv6CidrBlock"], used), "A subnet uses the CIDR block", "InvalidCidrBlock.InUse")
    return {"VpcId": vpc["VpcId"], "Ipv6CidrBlockAssociation": association}


def describe_network_acls(call: Call, p: Record) -> Record:
    filters = {"vpc-id": "VpcId", "network-acl-id": "NetworkAclId", "default": "IsDefault"}
    return listed(call, p, "network-acl", "NetworkAcls", filters)


def get_ipam_pool_allocations(call: Call, p: Record) -> Record:
    addresses.check_pool(call, p["IpamPoolId"])
    of_subnets = [
        {"Cidr": subnet["pools"][p["IpamPoolId"]], "ResourceId": subnet["SubnetId"], "ResourceType": "subnet"}
        for subnet in call.where("subnet")
        if p["IpamPoolId"] in subnet["pools"]
    ]
    return paged(call, p, "IpamPoolAllocations", _allocations(call, p["IpamPoolId"]) + of_subnets)


def _new_vpc(call: Call, block: str, p: Record) -> Record:
    vpc_tags = tags.on_create("vpc", p)
    key = new_id(call, "vpc", block, vpc_tags.get("Name"))
    owned = {"VpcId": key, "OwnerId": call.account}
    association = {
        "AssociationId": f"vpc-cidr-assoc-0{digest(key)[:16]}",
        "CidrBlock": block,
        "CidrBlockState": {"State": "associated"},
        "pool": p.get("Ipv4IpamPoolId"),
    }
    vpc: Record = {**owned, **SWITCHES, "id": key, "tags": vpc_tags, "CidrBlockAssociationSet": [association]}
    vpc |= {"CidrBlock": block, "State": "available", "IsDefault": False, IPV6_SET: []}
    vpc.update(InstanceTenancy=p.get("InstanceTenancy", "default"), DhcpOptionsId=f"dopt-0{digest(call.region)[:16]}")
    table, acl = new_id(call, "route-table", key), new_id(call, "network-acl", key)
    main = {"Main": True, "RouteTableId": table, "RouteTableAssociationId": f"rtbassoc-0{digest(table)[:16]}"}
    local = {"DestinationCidrBlock": block, "GatewayId": "local", "Origin": "CreateRouteTable", "State": "active"}
    entries = [
        {"RuleNumber": number, "RuleAction": action, "Egress": egress, "Protocol": "-1", "CidrBlock": "0.0.0.0/0"}
        for egress in (True, False)
        for number, action in ((100, "allow"), (32767, "deny"))
    ]
    call.tables["route-table"][table] = dict(owned, RouteTableId=table, Associations=[main], Routes=[local], tags={})
    call.tables["route-table"][table].update(IsDefault=True, PropagatingVgws=[])
    call.tables["network-acl"][acl] = dict(owned, NetworkAclId=acl, IsDefault=True, Entries=entries, tags={})
    security_groups.add_default(call, vpc)
    return vpc


def _allocations(call: Call, pool: str) -> list[Record]:
    return [
        {
            "IpamPoolAllocationId": f"ipam-pool-alloc-0{digest(each['AssociationId'])[:16]}",
            "Cidr": each.get("CidrBlock") or each["Ipv6CidrBlock"],
            "ResourceId": vpc["VpcId"],
            "ResourceType": "vpc",
            "ResourceRegion": call.region,
            "ResourceOwner": call.account,
        }
        for vpc in call.where("vpc")
        for each in vpc["CidrBlockAssociationSet"] + addresses.ipv6_associations(vpc)
        if each["pool"] == pool
    ]


def _from_pool(call: Call, version: int, pool: str, block: str | None, length: int | None) -> str:
    addresses.check_pool(call, pool)
    require(block is None or length is None, "Specify a CIDR block or a netmask length, not both", COMBINATION)
    taken = [each["Cidr"] for each in _allocations(call, pool)]
    if block is None:
        return first_free([IPAM_SPACES[version]], length or (16 if version == 4 else 56), taken)
    require(not overlaps(block, taken), f"The CIDR '{block}' is already allocated from the pool")
    return str(network(block, version))


def _associate_ipv6(call: Call, vpc: Record, p: Record) -> Record:
    sources = [name for name in IPV6_SOURCES if p.get(name)]
    require(len(sources) == 1, f"Specify exactly one of {', '.join(IPV6_SOURCES)}", COMBINATION)
    if "Ipv6IpamPoolId" in p:
        block = _from_pool(call, 6, p["Ipv6IpamPoolId"], p.get("Ipv6CidrBlock"), p.get("Ipv6NetmaskLength"))
        origin = {"Ipv6Pool": "IPAM Managed", "IpSource": "amazon"}
    elif "Ipv6Pool" in p:
        block = str(network(p.get("Ipv6CidrBlock", "2001:db8::/56"), 6))
        origin = {"Ipv6Pool": p["Ipv6Pool"], "IpSource": "byoip"}
    else:
        require(not pick(p, "Ipv6CidrBlock", "Ipv6NetmaskLength"), "Amazon chooses the block itself", COMBINATION)
        digits = call.new_hex(6, "IPv6", vpc["VpcId"])
        block = str(network(f"2600:1f18:{digits[:4]}:{digits[4:]}00::/56"))
        origin = {"Ipv6Pool": "Amazon", "IpSource": "amazon"}
    require(network(block).prefixlen in range(44, 61, 4), f"The CIDR '{block}' is invalid.", "InvalidVpc.Range")
    require(not overlaps(block, ipv4_blocks(vpc) + ipv6_blocks(vpc)), "The CIDR conflicts", "CidrConflict")
    group, pool = p.get("Ipv6CidrBlockNetworkBorderGroup", call.region), p.get("Ipv6IpamPoolId")
    return addresses.associate_ipv6(call, "vpc", vpc, block, NetworkBorderGroup=group, pool=pool, **origin)
