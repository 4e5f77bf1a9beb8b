"""Names, ARNs, look-ups and pages, which are alike for every kind of ELBv2 object."""

import re

from clouds.aws_strict.errors import AwsError, require
from clouds.aws_strict.store import NOT_FOUND, Call, Record

BAD_CONFIGURATION = "InvalidConfigurationRequest"
TIME = "2026-01-01T00:00:00.000Z"  # fixed, so that recordings repeat
WEB = ("HTTP", "HTTPS")
PROTOCOLS = {
    "application": WEB,
    "network": ("TCP", "TLS", "UDP", "TCP_UDP", "QUIC", "TCP_QUIC"),
    "gateway": ("GENEVE",),
}
RESOURCES = {
    "load-balancer": r"loadbalancer/(app|net|gwy)/[\w-]+/\w+",
    "target-group": r"targetgroup/[\w-]+/\w+",
    "listener": r"listener/(app|net|gwy)/[\w-]+/\w+/\w+",
    "rule": r"listener-rule/(app|net|gwy)/[\w-]+/\w+/\w+/\w+",
    "trust-store": r"truststore/[\w-]+/\w+",
}


def new_arn(call: Call, resource: str, *name: object) -> str:
    return call.arn("elasticloadbalancing", f"{resource}/{call.new_hex(16, resource, *name)}")


def is_arn(call: Call, kind: str, arn: str) -> bool:
    return bool(re.fullmatch(call.arn("elasticloadbalancing", RESOURCES[kind]), arn))


def check_arn(call: Call, kind: str, arn: str) -> None:
    require(is_arn(call, kind, arn), f"'{arn}' is not a valid {kind.replace('-', ' ')} ARN")


def find(call: Call, kind: str, arn: str) -> Record:
    check_arn(call, kind, arn)
    return call.find(kind, arn)


def check_name(name: str) -> None:
    require(
        re.fullmatch(r"(?!-)[A-Za-z0-9-]{1,32}(?<!-)", name),
        f"The name '{name}' must be 1 to 32 letters, digits or hyphens, and cannot begin or end with a hyphen",
    )


def at_most_one(p: Record, *names: str) -> None:
    require(sum(bool(p.get(name)) for name in names) <= 1, f"Only one of {', '.join(names)} can be specified")


def by_arns(call: Call, kind: str, arns: list[str]) -> list[Record]:
    require(len(arns) <= 20, "You cannot describe more than 20 resources at a time")
    return [find(call, kind, arn) for arn in dict.fromkeys(arns)]


def select(call: Call, kind: str, p: Record, arns: str, name_member: str) -> list[Record]:
    """By ARNs, by names, or all. One that is missing fails the whole request."""
    at_most_one(p, arns, "Names")
    if p.get(arns):
        return by_arns(call, kind, p[arns])
    if not p.get("Names"):
        return call.visible(kind)
    require(len(p["Names"]) <= 20, "You cannot describe more than 20 resources at a time")
    found = []
    for name in p["Names"]:
        check_name(name)
        if not (named := call.visible(kind, **{name_member: name})):
            raise AwsError(NOT_FOUND[kind][0], NOT_FOUND[kind][1].format(name))
        found += named
    return found


def paged(call: Call, p: Record, member: str, items: list[Record]) -> Record:
    page, marker = call.page(items, p.get("Marker"), p.get("PageSize"))
    return {member: page, "NextMarker": marker}


def groups_of(actions: list[Record]) -> list[str]:
    return [each["TargetGroupArn"] for a in actions for each in a.get("ForwardConfig", {}).get("TargetGroups", [])]


def balancers_using(call: Call, group_arn: str) -> list[str]:
    return sorted({rule["balancer"] for rule in call.where("rule") if group_arn in rule["groups"]})
