"""Target groups and their health checks."""

import re

from clouds.aws_strict.ec2.addresses import ipv6_blocks
from clouds.aws_strict.elb import tags
from clouds.aws_strict.elb.common import (
    BAD_CONFIGURATION,
    WEB,
    at_most_one,
    balancers_using,
    check_arn,
    check_name,
    find,
    new_arn,
    paged,
    select,
)
from clouds.aws_strict.errors import require
from clouds.aws_strict.store import Call, Record, pick


def create_target_group(call: Call, p: Record) -> Record:
    check_name(p["Name"])
    if p.get("ProtocolVersion") == "":  # how the official provider asks for the default
        del p["ProtocolVersion"]
    group: Record = {
        "TargetGroupName": p["Name"],
        "TargetType": p.get("TargetType", "instance"),
        "IpAddressType": p.get("IpAddressType", "ipv4"),
        **pick(p, "Protocol", "Port", "VpcId", "ProtocolVersion", "TargetControlPort"),
    }
    if group["TargetType"] == "lambda":
        for name in ("Protocol", "Port", "VpcId", "ProtocolVersion", "TargetControlPort"):
            require(name not in p, f"{name} cannot be specified for target groups with target type 'lambda'")
    else:
        _check_traffic(call, group)
    if (group.get("Protocol"), group["IpAddressType"]) == ("GENEVE", "ipv4"):
        del group["IpAddressType"]  # recorded
    require(not p.get("QuicCidEncryptionEnabled"), "AWS has QUIC connection ID encryption, but this fake does not")
    group |= _default_check(group, p)
    _set_check(group, p)
    group_tags = tags.on_create(call, p)
    for existing in call.where("target-group", TargetGroupName=p["Name"]):
        same = {k: v for k, v in existing.items() if k[0].isupper() and k != "TargetGroupArn"} == group
        message = f"A target group with the same name '{p['Name']}' exists, but with different settings"
        require(same, message, "DuplicateTargetGroupName")
        return {"TargetGroups": [existing]}
    arn = new_arn(call, f"targetgroup/{p['Name']}")
    group.update(TargetGroupArn=arn, attributes={}, targets={}, tags=group_tags)
    call.add("target-group", arn, group)
    return {"TargetGroups": [group]}


def describe_target_groups(call: Call, p: Record) -> Record:
    at_most_one(p, "LoadBalancerArn", "TargetGroupArns", "Names")
    groups = select(call, "target-group", p, "TargetGroupArns", "TargetGroupName")
    groups = [_described(call, group) for group in groups]
    if "LoadBalancerArn" in p:
        find(call, "load-balancer", p["LoadBalancerArn"])
        groups = [group for group in groups if p["LoadBalancerArn"] in group["LoadBalancerArns"]]
    return paged(call, p, "TargetGroups", groups)


def modify_target_group(call: Call, p: Record) -> Record:
    group = find(call, "target-group", p["TargetGroupArn"])
    _set_check(group, p)
    return {"TargetGroups": [_described(call, group)]}


def delete_target_group(call: Call, p: Record) -> None:
    arn = p["TargetGroupArn"]
    check_arn(call, "target-group", arn)
    message = f"Target group '{arn}' is currently in use by a listener or a rule"
    require(not balancers_using(call, arn), message, "ResourceInUse")
    call.tables["target-group"].pop(arn, None)


def _described(call: Call, group: Record) -> Record:
    return {**group, "LoadBalancerArns": balancers_using(call, group["TargetGroupArn"])}


def _check_traffic(call: Call, group: Record) -> None:
    for name in ("Protocol", "Port", "VpcId"):
        require(name in group, f"A {name} must be specified")
    vpc, protocol = call.find("vpc", group["VpcId"], "ValidationError"), group["Protocol"]
    require(protocol != "GENEVE" or group["Port"] == 6081, "The port of a GENEVE target group must be 6081")
    require(group["TargetType"] != "alb" or protocol == "TCP", "A target group of type 'alb' must use TCP")
    if group["IpAddressType"] == "ipv6":
        require(group["TargetType"] != "alb", "A target group of type 'alb' must use IPv4", BAD_CONFIGURATION)
        require(ipv6_blocks(vpc), f"The VPC '{group['VpcId']}' has no IPv6 CIDR block", BAD_CONFIGURATION)
    if protocol in WEB:
        version = group.setdefault("ProtocolVersion", "HTTP1")
        require(version in ("HTTP1", "HTTP2", "GRPC"), f"Protocol version '{version}' must be HTTP1, HTTP2 or GRPC")
    else:
        for name in ("ProtocolVersion", "TargetControlPort"):
            require(name not in group, f"{name} cannot be specified for target groups with the {protocol} protocol")


def _default_check(group: Record, p: Record) -> Record:
    protocol = group.get("Protocol")
    check: Record = {"HealthCheckEnabled": True, "HealthyThresholdCount": 5, "UnhealthyThresholdCount": 2}
    if protocol is None:
        interval, timeout = 35, 30
        check.update(HealthCheckEnabled=False)  # recorded: the unhealthy threshold is 2, though the documents say 5
    else:
        usual = protocol if protocol in WEB else "HTTP" if group["TargetType"] == "alb" else "TCP"
        check.update(HealthCheckProtocol=usual, HealthCheckPort="80" if protocol == "GENEVE" else "traffic-port")
        interval = 10 if protocol == "GENEVE" else 30
        # The reference's 6 and 10 seconds are for Network Load Balancers; the user guide gives 5 for the rest.
        timeout = 5 if protocol in (*WEB, "GENEVE") else 6 if p.get("HealthCheckProtocol", usual) == "HTTP" else 10
    return {**check, "HealthCheckIntervalSeconds": interval, "HealthCheckTimeoutSeconds": timeout}


def _set_check(group: Record, p: Record) -> None:
    group.update({k: v for k, v in p.items() if k.startswith(("Health", "Unhealthy", "Matcher"))})
    protocol, checked_by = group.get("Protocol"), group.get("HealthCheckProtocol", "HTTP")
    is_web = protocol in (*WEB, None)
    if protocol is None:
        for name in ("HealthCheckProtocol", "HealthCheckPort"):
            require(name not in p, f"{name} cannot be specified for target groups with target type 'lambda'")
    else:
        require(group["HealthCheckEnabled"], f"Health checks cannot be disabled for '{group['TargetType']}' targets")
        port = group["HealthCheckPort"]
        is_port = re.fullmatch("[0-9]{1,5}", port) and 1 <= int(port) <= 65535
        require(is_port or port == "traffic-port", f"Health check port '{port}' must be 1-65535 or 'traffic-port'")
    allowed = WEB if is_web or group["TargetType"] == "alb" else (*WEB, "TCP")
    require(checked_by in allowed, f"Health check protocol '{checked_by}' must be one of {', '.join(allowed)}")
    timeout, interval = group["HealthCheckTimeoutSeconds"], group["HealthCheckIntervalSeconds"]
    fits = timeout < interval if is_web else timeout <= interval
    require(fits, f"Health check timeout '{timeout}' must be smaller than the interval '{interval}'")
    if checked_by == "TCP":
        for name in ("HealthCheckPath", "Matcher"):
            require(name not in p, f"{name} is not supported for TCP health checks")
            group.pop(name, None)
        return
    grpc = group.get("ProtocolVersion") == "GRPC"
    path = group.setdefault("HealthCheckPath", "/AWS.ALB/healthcheck" if grpc else "/")
    require(path.startswith("/"), f"Health check path '{path}' must begin with a '/' character")
    usual = {"GrpcCode": "12"} if grpc else {"HttpCode": "200" if is_web else "200-399"}
    matcher = group.setdefault("Matcher", usual)
    require(matcher.keys() == usual.keys(), f"The matcher of this target group must be a {next(iter(usual))}")
    (codes,) = matcher.values()
    low, high = (0, 99) if grpc else (200, 499 if is_web else 399 if protocol == "GENEVE" else 599)
    legal = all(re.fullmatch("[0-9]{1,3}", code) and low <= int(code) <= high for code in re.split("[,-]", codes))
    require(legal, f"Health check matcher code '{codes}' must be within '{low}-{high}' inclusive")
