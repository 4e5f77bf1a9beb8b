"""Registered targets and their health."""

import ipaddress
import re

from clouds.aws_strict.ec2.addresses import contains, ipv4_blocks, ipv6_blocks
from clouds.aws_strict.elb.common import balancers_using, find
from clouds.aws_strict.errors import AwsError, require
from clouds.aws_strict.store import Call, Record

PRIVATE = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10"]
IDS = {
    "instance": r"i-([0-9a-f]{8}|[0-9a-f]{17})",
    "lambda": r"arn:[a-z-]+:lambda:[a-z0-9-]+:\d{12}:function:.+",
    "alb": r"arn:.+:loadbalancer/app/.+",
}


def register_targets(call: Call, p: Record) -> None:
    group = find(call, "target-group", p["TargetGroupArn"])
    require(p["Targets"], "At least one target must be specified")
    for key, target in _keyed(group, p["Targets"]).items():
        _check(call, group, target)
        if "QuicServerId" in (known := group["targets"].get(key, {})) and not known["deregistered"]:
            require(known["QuicServerId"] == target["QuicServerId"], "A target's QUIC server ID cannot be changed")
        group["targets"][key] = {**target, "deregistered": False}
    if group["TargetType"] in ("lambda", "alb"):
        live = sum(not each["deregistered"] for each in group["targets"].values())
        require(live == 1, f"A target group of type '{group['TargetType']}' can have one target", "TooManyTargets")


def deregister_targets(call: Call, p: Record) -> None:
    group = find(call, "target-group", p["TargetGroupArn"])
    require(p["Targets"], "At least one target must be specified")
    drains = group["TargetType"] != "lambda" and group["attributes"].get("deregistration_delay.timeout_seconds") != "0"
    for key in _keyed(group, p["Targets"]):
        if key in group["targets"] and not group["targets"][key]["deregistered"]:
            group["targets"][key]["deregistered"] = True
            call.delay("draining", p["TargetGroupArn"] + key, call.knobs.draining_for if drains else 0)


def describe_target_health(call: Call, p: Record) -> Record:
    group = find(call, "target-group", p["TargetGroupArn"])
    asked = _keyed(group, p.get("Targets", []))
    for key in list(asked or group["targets"]):
        if group["targets"].get(key, {}).get("deregistered") and not call.still("draining", p["TargetGroupArn"] + key):
            del group["targets"][key]
    descriptions = []
    for key, target in (asked or group["targets"]).items():
        known, port = group["targets"].get(key), group.get("HealthCheckPort")
        descriptions.append(
            {
                "Target": known or target,
                "HealthCheckPort": target["Port"] if port == "traffic-port" else port,
                "TargetHealth": dict(
                    zip(("State", "Reason", "Description"), _health(call, group, known), strict=False)
                ),
            }
        )
    return {"TargetHealthDescriptions": descriptions}


def _health(call: Call, group: Record, target: Record | None) -> tuple[str, ...]:
    if target is None:
        return "unused", "Target.NotRegistered", "Target is not registered to the target group"
    if target["deregistered"]:
        return "draining", "Target.DeregistrationInProgress", "Target deregistration is in progress"
    if not balancers_using(call, group["TargetGroupArn"]):
        return "unused", "Target.NotInUse", "Target group is not configured to receive traffic from the load balancer"
    if not group["HealthCheckEnabled"]:
        return "unavailable", "Target.HealthCheckDisabled", "Health checks are not enabled for this target"
    return ("healthy",)


def _keyed(group: Record, targets: list[Record]) -> dict[str, Record]:
    """Targets in their normal form, by id and port."""
    kind, keyed = group["TargetType"], {}
    for target in targets:
        if kind == "ip":
            try:
                target["Id"] = str(ipaddress.ip_address(target["Id"]))
            except ValueError:
                raise AwsError("ValidationError", f"The IP address '{target['Id']}' is not valid") from None
        else:
            require(re.fullmatch(IDS[kind], target["Id"]), f"'{target['Id']}' is not a valid {kind} target")
        if kind == "lambda":
            require("Port" not in target, "A port cannot be specified for a Lambda function")
            keyed[target["Id"]] = target
        else:
            keyed[f"{target['Id']},{target.setdefault('Port', group['Port'])}"] = target
    return keyed


def _check(call: Call, group: Record, target: Record) -> None:
    kind, name = group["TargetType"], target["Id"]
    exists = name not in call.knobs.missing and (kind != "alb" or name in call.tables["load-balancer"])
    require(exists, f"The following targets do not exist: '{name}'", "InvalidTarget")
    if "QUIC" in group.get("Protocol", ""):
        server = target.get("QuicServerId", "")
        require(re.fullmatch("0x[0-9a-f]{16}", server), "A QUIC server ID must be 0x and 16 hexadecimal digits")
    else:
        require("QuicServerId" not in target, "A QUIC server ID needs the QUIC or TCP_QUIC protocol")
    require(group.get("Protocol") != "GENEVE" or target["Port"] == 6081, "The port of a GENEVE target must be 6081")
    if kind == "ip":
        _place(call, group, target)
    elif kind == "lambda":
        require(target.setdefault("AvailabilityZone", "all") == "all", "A function's Availability Zone must be 'all'")
    else:
        require("AvailabilityZone" not in target, f"An Availability Zone cannot be specified for '{kind}' targets")
    if kind == "alb":
        listens = call.where("listener", LoadBalancerArn=name, Port=target["Port"])
        require(listens, f"The load balancer '{name}' has no listener on the target's port", "InvalidTarget")


def _place(call: Call, group: Record, target: Record) -> None:
    address, zone = target["Id"], target.get("AvailabilityZone")
    family = group.get("IpAddressType", "ipv4")
    require((":" in address) == (family == "ipv6"), f"'{address}' is not {family}")
    require(zone in (None, "all") or zone.startswith(call.region), f"The Availability Zone '{zone}' is not valid")
    vpc = call.tables["vpc"].get(group["VpcId"], {})
    if not contains(ipv4_blocks(vpc) + ipv6_blocks(vpc), address):
        require(":" in address or contains(PRIVATE, address), f"The IP address '{address}' is not a private address")
        require(zone, f"The Availability Zone is required for IP address '{address}' because it is not in the VPC")
    for subnet in call.where("subnet", VpcId=group["VpcId"]):
        if contains([subnet.get("CidrBlock"), *ipv6_blocks(subnet)], address):
            target.setdefault("AvailabilityZone", subnet["AvailabilityZone"])
