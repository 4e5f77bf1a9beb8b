"""Checks the actions of a listener or rule, and adds to them and withholds from them what AWS does."""

import re

from clouds.aws_strict.elb.common import BAD_CONFIGURATION, PROTOCOLS, WEB, balancers_using, find, groups_of
from clouds.aws_strict.errors import require
from clouds.aws_strict.store import Call, Record, pick

BAD_ACTION = "InvalidLoadBalancerAction"
CONFIGS = {
    "redirect": "RedirectConfig",
    "fixed-response": "FixedResponseConfig",
    "authenticate-oidc": "AuthenticateOidcConfig",
    "authenticate-cognito": "AuthenticateCognitoConfig",
    "jwt-validation": "JwtValidationConfig",
}
FINAL = ("forward", "redirect", "fixed-response")
UNCHANGED = {"Protocol": "#{protocol}", "Port": "#{port}", "Host": "#{host}", "Path": "/#{path}", "Query": "#{query}"}
SESSION = {
    "SessionCookieName": "AWSELBAuthSessionCookie",
    "Scope": "openid",
    "SessionTimeout": 604800,
    "OnUnauthenticatedRequest": "authenticate",
}
CONTENT_TYPES = ("text/plain", "text/css", "text/html", "application/javascript", "application/json")
# The protocols of the target groups that each kind of listener can reach; None is a Lambda group.
REACHES: dict[str, tuple[str | None, ...]] = {
    "HTTP": (*WEB, None),
    "HTTPS": (*WEB, None),
    "TCP": ("TCP", "TCP_UDP", "TCP_QUIC"),
    "TLS": ("TCP", "TLS"),
    "UDP": ("UDP", "TCP_UDP"),
    "QUIC": ("QUIC", "TCP_QUIC"),
}


def assign(call: Call, listener: Record, rule: Record, actions: list[Record]) -> None:
    require(actions, "At least one action must be specified")
    orders = [action["Order"] for action in actions if "Order" in action]
    require(len(actions) == 1 or len(set(orders)) == len(actions), "Each action needs its own order", BAD_ACTION)
    ordered = sorted(actions, key=lambda action: action.get("Order", 0))
    require(
        [action["Type"] in FINAL for action in ordered] == [False] * (len(actions) - 1) + [True],
        "There must be exactly one forward, redirect or fixed-response action, and it must be the last",
        BAD_ACTION,
    )
    rule["Actions"] = [_completed(listener, action, rule.get("Actions", [])) for action in actions]
    rule["groups"] = groups_of(rule["Actions"])
    check_fit(call, listener, rule)


def check_fit(call: Call, listener: Record, rule: Record) -> None:
    """What depends on the listener's protocol, and so must hold again when that changes."""
    protocol = listener.get("Protocol", "GENEVE")
    for action in rule["Actions"]:
        allowed = action["Type"] == "forward" or protocol == "HTTPS" or protocol == "HTTP" and action["Type"] in FINAL
        require(allowed, f"The action type '{action['Type']}' is not valid with {protocol} listeners", BAD_ACTION)
    for arn in rule["groups"]:
        group = find(call, "target-group", arn)
        require(
            group.get("Protocol") in REACHES.get(protocol, (protocol,)),
            f"The listener and the target group '{arn}' have incompatible protocols",
            "IncompatibleProtocols",
        )
        version = group.get("ProtocolVersion", "HTTP1")
        require(version == "HTTP1" or protocol == "HTTPS", f"A {version} target group needs HTTPS", BAD_ACTION)
        balancer = call.tables["load-balancer"][rule["balancer"]]
        same_vpc = group.get("VpcId") in (None, balancer["VpcId"])
        require(same_vpc, f"The target group '{arn}' is in another VPC than the load balancer", BAD_CONFIGURATION)
        reachable = group.get("IpAddressType") != "ipv6" or balancer["IpAddressType"] != "ipv4"
        require(reachable, "An IPv6 target group needs a dualstack load balancer", BAD_CONFIGURATION)
        require(
            set(balancers_using(call, arn)) <= {rule["balancer"]},
            f"The following target groups cannot be associated with more than one load balancer: {arn}",
            "TargetGroupAssociationLimit",
        )


def _completed(listener: Record, action: Record, previous: list[Record]) -> Record:
    kind, common = action["Type"], pick(action, "Type", "Order")
    if kind == "forward":
        return common | _forward(listener, action)
    require(CONFIGS[kind] in action, f"A {CONFIGS[kind]} must be specified for actions of type '{kind}'")
    config = action[CONFIGS[kind]]
    if kind == "redirect":
        config = UNCHANGED | config
        _check_redirect(listener, config)
    elif kind == "fixed-response":
        require(config.get("ContentType", "text/plain") in CONTENT_TYPES, f"The content type must be {CONTENT_TYPES}")
    elif kind == "jwt-validation":
        require(config["JwksEndpoint"].startswith("https://"), "The JWKS endpoint must be an HTTPS URL")
        require(len(config.get("AdditionalClaims", [])) <= 10, "At most 10 additional claims can be specified")
    else:
        config = SESSION | config
    if kind == "authenticate-oidc":
        secret, reuse = config.pop("ClientSecret", ""), config.pop("UseExistingClientSecret", False)
        require(bool(secret) != reuse, "Specify either a client secret or UseExistingClientSecret", BAD_ACTION)
        kept = [each["client_secret"] for each in previous if "client_secret" in each]
        require(secret or kept, "There is no existing client secret to use", BAD_ACTION)
        common["client_secret"] = secret or kept[0]
    return {**common, CONFIGS[kind]: config}


def _forward(listener: Record, action: Record) -> Record:
    config, arn = action.get("ForwardConfig", {}), action.get("TargetGroupArn")
    groups = config.get("TargetGroups") or ([{"TargetGroupArn": arn}] if arn else [])
    arns = [group.get("TargetGroupArn") for group in groups]
    require(arns and all(arns), "A target group ARN must be specified")
    require(arn is None or arns == [arn], "TargetGroupArn and ForwardConfig must name the same single target group")
    require(len(set(arns)) == len(arns) <= 5, "An action can name at most 5 target groups, each once")
    require(all(0 <= group.get("Weight", 1) <= 999 for group in groups), "A weight must be between 0 and 999")
    stickiness = {"Enabled": False, **config.get("TargetGroupStickinessConfig", {})}
    duration = stickiness.get("DurationSeconds")
    require(duration is None or 1 <= duration <= 604800, "Stickiness duration must be between 1 and 604800 seconds")
    if listener.get("Protocol") in PROTOCOLS["application"]:
        require(duration or not stickiness["Enabled"], "Target group stickiness needs a duration")
        groups = [{"Weight": 1, **group} for group in groups]
    # Recorded: two groups have no TargetGroupArn, network groups no weight, and a gateway no stickiness.
    return {
        "TargetGroupArn": arns[0] if len(arns) == 1 else None,
        "ForwardConfig": {
            "TargetGroups": groups,
            "TargetGroupStickinessConfig": stickiness if "Protocol" in listener else None,
        },
    }


def _check_redirect(listener: Record, config: Record) -> None:
    port = config["Port"]
    is_port = port == "#{port}" or re.fullmatch("[0-9]{1,5}", port) and 1 <= int(port) <= 65535
    require(is_port, f"The redirect port '{port}' must be 1-65535 or #{{port}}")
    require(config["Path"].startswith("/"), "The redirect path must begin with '/'")
    require((listener.get("Protocol"), config["Protocol"]) != ("HTTPS", "HTTP"), "You cannot redirect HTTPS to HTTP")
    parts = ("Protocol", "Port", "Host", "Path")
    loops = all(config[part] in (UNCHANGED[part], str(listener.get(part))) for part in parts)
    require(not loops, "The redirect configuration is not valid because it creates a loop", BAD_ACTION)
