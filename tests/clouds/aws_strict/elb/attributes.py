"""Reads and changes attributes. A record holds only those that were set."""

from clouds.aws_strict.elb.attribute_tables import Table, of_balancer, of_listener, of_target_group
from clouds.aws_strict.elb.common import BAD_CONFIGURATION, find
from clouds.aws_strict.errors import require
from clouds.aws_strict.store import Call, Record


def describe_load_balancer_attributes(call: Call, p: Record) -> Record:
    balancer = find(call, "load-balancer", p["LoadBalancerArn"])
    values = _values(balancer, of_balancer(balancer, call.partition))
    return _listed({key: value for key, value in values.items() if key not in call.knobs.unsupported})


def modify_load_balancer_attributes(call: Call, p: Record) -> Record:
    balancer = find(call, "load-balancer", p["LoadBalancerArn"])
    require(len(p["Attributes"]) <= 20, "Value at 'Attributes' must have length less than or equal to 20")
    for key in (each.get("Key") for each in p["Attributes"]):
        message = (
            f"Load balancer attribute key '{key}' is not supported on load balancers with type '{balancer['Type']}'"
        )
        require(key not in call.knobs.unsupported, message, BAD_CONFIGURATION)
    secondary = "secondary_ips.auto_assigned.per_subnet"
    before = int(balancer["attributes"].get(secondary, 0))
    now = _change(balancer, of_balancer(balancer, call.partition), p, "Load balancer")
    require(int(now.get(secondary, 0)) >= before, f"The value of '{secondary}' cannot be decreased")
    for logs in ("access_logs", "connection_logs", "health_check_logs"):
        if now.get(f"{logs}.s3.enabled") == "true":
            bucket, prefix = now[f"{logs}.s3.bucket"], now[f"{logs}.s3.prefix"]
            require(bucket, f"The value of '{logs}.s3.bucket' cannot be empty")
            require(prefix == prefix.strip("/"), f"The value of '{logs}.s3.prefix' cannot start or end with '/'")
            require("AWSLogs" not in prefix, f"The value of '{logs}.s3.prefix' cannot contain 'AWSLogs'")
            require(bucket not in call.knobs.missing, f"Access Denied for bucket: {bucket}", BAD_CONFIGURATION)
    return _listed(now)


def describe_target_group_attributes(call: Call, p: Record) -> Record:
    group = find(call, "target-group", p["TargetGroupArn"])
    return _listed(_values(group, of_target_group(group)))


def modify_target_group_attributes(call: Call, p: Record) -> Record:
    group = find(call, "target-group", p["TargetGroupArn"])
    now = _change(group, of_target_group(group), p, "Target group")
    algorithm, sticky = now.get("load_balancing.algorithm.type"), now.get("stickiness.enabled") == "true"
    unhealthy = "target_health_state.unhealthy."
    conflicts = {
        "Slow start can be used only with the round robin algorithm": (
            now.get("slow_start.duration_seconds", "0") != "0" and algorithm != "round_robin"
        ),
        "Anomaly mitigation can be used only with the weighted random algorithm": (
            now.get("load_balancing.algorithm.anomaly_mitigation") == "on" and algorithm != "weighted_random"
        ),
        "Application cookie stickiness needs a cookie name": (
            sticky and now["stickiness.type"] == "app_cookie" and not now["stickiness.app_cookie.cookie_name"]
        ),
        "Stickiness is not supported for target groups with the TLS protocol": sticky and group["Protocol"] == "TLS",
        "Both target_failover attributes must have the same value": (
            now.get("target_failover.on_deregistration") != now.get("target_failover.on_unhealthy")
        ),
        "A draining interval can be set only when unhealthy connection termination is off": (
            now.get(f"{unhealthy}draining_interval_seconds", "0") != "0"
            and now[f"{unhealthy}connection_termination.enabled"] == "true"
        ),
    }
    for message, conflict in conflicts.items():
        require(not conflict, message, BAD_CONFIGURATION)
    return _listed(now)


def describe_listener_attributes(call: Call, p: Record) -> Record:
    listener = find(call, "listener", p["ListenerArn"])
    # Assumed from hashicorp/aws, which never asks for these.
    require(listener.get("Protocol") != "TLS", "Listener attributes are not supported for TLS listeners")
    return _listed(_values(listener, of_listener(listener)))


def modify_listener_attributes(call: Call, p: Record) -> Record:
    listener = find(call, "listener", p["ListenerArn"])
    return _listed(_change(listener, of_listener(listener), p, "Listener"))


def _values(record: Record, table: Table) -> dict[str, str]:
    return {key: record["attributes"].get(key, attribute.default) for key, attribute in table.items()}


def _listed(values: dict[str, str]) -> Record:
    return {"Attributes": [{"Key": key, "Value": value} for key, value in values.items()]}


def _change(record: Record, table: Table, p: Record, noun: str) -> dict[str, str]:
    changes = {each.get("Key", ""): each.get("Value", "") for each in p["Attributes"]}
    require(changes, "At least one attribute must be specified")
    require(len(changes) == len(p["Attributes"]), "An attribute key was specified more than once")
    for key, value in changes.items():
        require(key in table, f"{noun} attribute key '{key}' is not recognized")
        require(table[key].accepts(value), f"The value of '{key}' must be {table[key].expected}, but was '{value}'")
    record["attributes"].update(changes)
    return _values(record, table)
