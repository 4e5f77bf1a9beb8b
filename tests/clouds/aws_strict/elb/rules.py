"""Listener rules, with their conditions and transforms."""

from clouds.aws_strict.ec2.addresses import network
from clouds.aws_strict.elb import actions, tags
from clouds.aws_strict.elb.common import WEB, at_most_one, by_arns, find, new_arn, paged
from clouds.aws_strict.errors import require
from clouds.aws_strict.store import Call, Record, pick

CONDITIONS = {
    "host-header": "HostHeaderConfig",
    "path-pattern": "PathPatternConfig",
    "http-header": "HttpHeaderConfig",
    "http-request-method": "HttpRequestMethodConfig",
    "query-string": "QueryStringConfig",
    "source-ip": "SourceIpConfig",
}
TRANSFORMS = {"host-header-rewrite": "HostHeaderRewriteConfig", "url-rewrite": "UrlRewriteConfig"}


def create_rule(call: Call, p: Record) -> Record:
    listener = find(call, "listener", p["ListenerArn"])
    arn = new_arn(call, "listener-rule/" + p["ListenerArn"].partition(":listener/")[2], p["Priority"])
    rule: Record = {"RuleArn": arn, "Priority": str(p["Priority"]), "IsDefault": False}
    rule.update(listener=p["ListenerArn"], balancer=listener["LoadBalancerArn"], tags=tags.on_create(call, p))
    _check_priority(call, rule)
    rule.update(Conditions=_conditions(listener, p["Conditions"]), Transforms=_transforms(p.get("Transforms", [])))
    actions.assign(call, listener, rule, p["Actions"])
    call.add("rule", arn, rule)
    return {"Rules": [rule]}


def modify_rule(call: Call, p: Record) -> Record:
    rule = _changeable(call, p["RuleArn"])
    listener = call.tables["listener"][rule["listener"]]
    at_most_one(p, "Transforms", "ResetTransforms")
    if p.get("Conditions"):
        rule["Conditions"] = _conditions(listener, p["Conditions"])
    if p.get("Actions"):
        actions.assign(call, listener, rule, p["Actions"])
    if p.get("Transforms") or p.get("ResetTransforms"):
        rule["Transforms"] = _transforms(p.get("Transforms", []))
    return {"Rules": [rule]}


def set_rule_priorities(call: Call, p: Record) -> Record:
    pairs = p["RulePriorities"]
    require(pairs and all(len(pair) == 2 for pair in pairs), "A rule ARN and a priority must be specified")
    rules = [_changeable(call, pair["RuleArn"]) for pair in pairs]
    for rule, pair in zip(rules, pairs, strict=True):
        rule["Priority"] = str(pair["Priority"])
    for rule in rules:
        _check_priority(call, rule)
    return {"Rules": rules}


def describe_rules(call: Call, p: Record) -> Record:
    at_most_one(p, "ListenerArn", "RuleArns")
    if p.get("RuleArns"):
        return paged(call, p, "Rules", by_arns(call, "rule", p["RuleArns"]))
    require("ListenerArn" in p, "You must specify either rule ARNs or a listener ARN")
    find(call, "listener", p["ListenerArn"])
    rules = call.visible("rule", listener=p["ListenerArn"])
    return paged(call, p, "Rules", sorted(rules, key=lambda r: 50001 if r["IsDefault"] else int(r["Priority"])))


def delete_rule(call: Call, p: Record) -> None:
    _changeable(call, p["RuleArn"])
    del call.tables["rule"][p["RuleArn"]]


def _changeable(call: Call, arn: str) -> Record:
    rule = find(call, "rule", arn)
    require(not rule["IsDefault"], f"Default rule '{arn}' cannot be modified or deleted", "OperationNotPermitted")
    return rule


def _check_priority(call: Call, rule: Record) -> None:
    taken = any(other is not rule for other in call.where("rule", **pick(rule, "listener", "Priority")))
    require(not taken, f"Priority '{rule['Priority']}' is currently in use", "PriorityInUse")


def _conditions(listener: Record, given: list[Record]) -> list[Record]:
    require(given, "At least one condition must be specified")
    conditions = [_condition(each, listener.get("Protocol") in WEB) for each in given]
    fields = [each["Field"] for each in conditions]
    for field in set(fields) - {"http-header", "query-string"}:
        require(fields.count(field) == 1, f"A rule can only have one '{field}' condition")
    count = sum(len(_values(each[CONDITIONS[each["Field"]]])) for each in conditions)
    require(count <= 5, "A rule can only have '5' condition values and regex values")
    return conditions


def _values(config: Record) -> list[str]:
    values = config.get("Values", []) + config.get("RegexValues", [])
    return [value if isinstance(value, str) else value.get("Value", "") for value in values]


def _condition(condition: Record, on_web_listener: bool) -> Record:
    field = condition.get("Field", "")
    require(field in CONDITIONS, f"Condition field '{field}' must be one of {', '.join(CONDITIONS)}")
    name, has_short_form = CONDITIONS[field], field in ("host-header", "path-pattern")
    forms = [key for key, value in condition.items() if value and key != "Field"]
    legal = forms == [name] or has_short_form and forms in (["Values"], ["RegexValues"])
    require(legal, f"A '{field}' condition must be given by {name} alone, not by {forms}")
    config = {key: value for key, value in condition.get(name, pick(condition, *forms)).items() if value}
    if not on_web_listener:
        require(config.keys() == {"IpAddressType"}, "A Network Load Balancer matches only on the source's address type")
        return {"Field": field, name: config}
    at_most_one(config, "Values", "RegexValues")
    values = _values(config)
    require(values and all(1 <= len(value) <= 128 for value in values), "A condition needs values of 1-128 characters")
    require(field != "http-header" or "HttpHeaderName" in config, "An HTTP header name must be specified")
    if field == "source-ip":
        for value in values:
            network(value)
    # Host and path conditions come back in both forms.
    return {"Field": field, name: config, **(config if has_short_form else {})}


def _transforms(transforms: list[Record]) -> list[Record]:
    require(len({each["Type"] for each in transforms}) == len(transforms), "A rule can have one transform of a type")
    for transform in transforms:
        name = TRANSFORMS[transform["Type"]]
        require(transform.keys() == {"Type", name}, f"A '{transform['Type']}' transform must be given by {name} alone")
        require(len(transform[name].get("Rewrites", [])) == 1, "A transform must have exactly one rewrite")
    return transforms
