"""Listeners and their certificates. A listener's default actions are those of its default rule."""

import re

from clouds.aws_strict.elb import actions, tags
from clouds.aws_strict.elb.common import BAD_CONFIGURATION, PROTOCOLS, at_most_one, by_arns, find, new_arn, paged
from clouds.aws_strict.errors import require
from clouds.aws_strict.store import Call, Record, pick

SECURE = ("HTTPS", "TLS")
ONLY_FOR = {"Certificates": SECURE, "SslPolicy": SECURE, "AlpnPolicy": ("TLS",), "MutualAuthentication": ("HTTPS",)}
ALPN_POLICIES = ("HTTP1Only", "HTTP2Only", "HTTP2Optional", "HTTP2Preferred", "None")
CERTIFICATE = r"arn:[a-z-]+:(acm:[a-z0-9-]+:\d{12}:certificate|iam::\d{12}:server-certificate)/.+"


def create_listener(call: Call, p: Record) -> Record:
    parent = p["LoadBalancerArn"]
    find(call, "load-balancer", parent)
    request = {key: repr(value) for key, value in p.items() if key != "Tags"}
    for existing in call.where("listener", request=request):
        return {"Listeners": [_described(call, existing)]}  # documented as idempotent
    resource = parent.partition(":loadbalancer/")[2]
    arn = new_arn(call, f"listener/{resource}", p.get("Port"))
    rule_arn = new_arn(call, f"listener-rule/{resource}/{arn[-16:]}")
    listener: Record = {"ListenerArn": arn, "LoadBalancerArn": parent, "default_rule": rule_arn, "request": request}
    listener.update(attributes={}, extra_certificates=[], tags=tags.on_create(call, p))
    _configure(call, listener, p)
    rule: Record = {"RuleArn": rule_arn, "Priority": "default", "IsDefault": True, "Conditions": [], "Transforms": []}
    rule.update(listener=arn, balancer=parent, tags={})
    actions.assign(call, listener, rule, p["DefaultActions"])
    call.tables["rule"][rule_arn] = rule
    call.add("listener", arn, listener)
    return {"Listeners": [_described(call, listener)]}


def modify_listener(call: Call, p: Record) -> Record:
    listener = find(call, "listener", p["ListenerArn"])
    listener["request"] = None
    _configure(call, listener, p)
    if p.get("DefaultActions"):
        actions.assign(call, listener, call.tables["rule"][listener["default_rule"]], p["DefaultActions"])
    for rule in call.where("rule", listener=p["ListenerArn"]):
        actions.check_fit(call, listener, rule)
    return {"Listeners": [_described(call, listener)]}


def describe_listeners(call: Call, p: Record) -> Record:
    at_most_one(p, "LoadBalancerArn", "ListenerArns")
    if p.get("ListenerArns"):
        found = by_arns(call, "listener", p["ListenerArns"])
    else:
        require("LoadBalancerArn" in p, "You must specify either listener ARNs or a load balancer ARN")
        find(call, "load-balancer", p["LoadBalancerArn"])
        found = call.visible("listener", LoadBalancerArn=p["LoadBalancerArn"])
    return paged(call, p, "Listeners", [_described(call, listener) for listener in found])


def delete_listener(call: Call, p: Record) -> None:
    find(call, "listener", p["ListenerArn"])
    del call.tables["listener"][p["ListenerArn"]]
    call.drop("rule", listener=p["ListenerArn"])


def add_listener_certificates(call: Call, p: Record) -> Record:
    listener = find(call, "listener", p["ListenerArn"])
    require(listener.get("Protocol") in SECURE, "Certificates can be added only to HTTPS and TLS listeners")
    arns = _certificates(call, p)
    listener["extra_certificates"] = list(dict.fromkeys(listener["extra_certificates"] + arns))
    require(len(listener["extra_certificates"]) <= 25, "The limit of certificates is 25", "TooManyCertificates")
    return {"Certificates": [{"CertificateArn": arn, "IsDefault": False} for arn in arns]}


def remove_listener_certificates(call: Call, p: Record) -> None:
    listener = find(call, "listener", p["ListenerArn"])
    require(p["Certificates"], "A certificate must be specified")
    for arn in (certificate.get("CertificateArn") for certificate in p["Certificates"]):
        if arn in listener["extra_certificates"]:
            listener["extra_certificates"].remove(arn)
        else:
            is_default = {"CertificateArn": arn} in listener.get("Certificates", [])
            require(not is_default, "The default certificate cannot be removed", "OperationNotPermitted")


def describe_listener_certificates(call: Call, p: Record) -> Record:
    listener = find(call, "listener", p["ListenerArn"])
    default = [{**certificate, "IsDefault": True} for certificate in listener.get("Certificates", [])]
    extra = [{"CertificateArn": arn, "IsDefault": False} for arn in listener["extra_certificates"]]
    return paged(call, p, "Certificates", default + extra)


def _described(call: Call, listener: Record) -> Record:
    return {**listener, "DefaultActions": call.tables["rule"][listener["default_rule"]]["Actions"]}


def _certificates(call: Call, p: Record) -> list[str]:
    require(p["Certificates"], "A certificate must be specified")
    require(not any(each.get("IsDefault") for each in p["Certificates"]), "IsDefault cannot be specified")
    arns = [certificate.get("CertificateArn", "") for certificate in p["Certificates"]]
    for arn in arns:
        require(re.fullmatch(CERTIFICATE, arn), f"Certificate ARN '{arn}' is not valid")
        is_new = call.at_first("unknown", arn, call.knobs.certificate_unknown_for)
        require(not is_new and arn not in call.knobs.missing, f"Certificate '{arn}' not found", "CertificateNotFound")
    return arns


def _configure(call: Call, listener: Record, p: Record) -> None:
    listener.update(pick(p, "Port", "Protocol"))
    _check_port(call, listener)
    protocol = listener.get("Protocol", "GENEVE")
    for name, protocols in ONLY_FOR.items():
        if protocol not in protocols:
            asks_nothing = not p.get(name) or p[name] == {"Mode": "off"} and protocol == "HTTP"
            require(asks_nothing, f"{name} cannot be specified for {protocol} listeners")
            listener.pop(name, None)
        elif p.get(name):
            listener[name] = p[name]
    if protocol not in SECURE:
        listener["extra_certificates"] = []
        return
    require("Certificates" in listener, f"A certificate must be specified for {protocol} listeners")
    require(len(listener["Certificates"]) == 1, "Only one default certificate can be given", "TooManyCertificates")
    if p.get("Certificates"):
        listener["Certificates"] = [{"CertificateArn": arn} for arn in _certificates(call, p)]
    policy = listener.setdefault("SslPolicy", "ELBSecurityPolicy-2016-08")
    known = re.fullmatch(r"ELBSecurityPolicy-(\w+-)*20\d\d-\d\d", policy)
    require(known, f"SSL policy '{policy}' not found", "SSLPolicyNotFound")
    alpn = listener.get("AlpnPolicy", ["None"])
    require(len(alpn) == 1 and alpn[0] in ALPN_POLICIES, f"ALPN policy {alpn} not found", "ALPNPolicyNotFound")
    if protocol == "HTTPS":
        listener.setdefault("MutualAuthentication", {"Mode": "off"})
        if "MutualAuthentication" in p:
            _complete_mutual_authentication(call, listener["MutualAuthentication"])


def _check_port(call: Call, listener: Record) -> None:
    kind = call.tables["load-balancer"][listener["LoadBalancerArn"]]["Type"]
    for name in ("Protocol", "Port"):
        if kind == "gateway":
            require(name not in listener, f"A {name.lower()} cannot be specified for gateway listeners")
        else:
            require(name in listener, f"A listener {name.lower()} must be specified")
    protocol = listener.get("Protocol", "GENEVE")
    require(protocol in PROTOCOLS[kind], f"Listener protocol '{protocol}' must be one of {', '.join(PROTOCOLS[kind])}")
    others = call.where("listener", LoadBalancerArn=listener["LoadBalancerArn"], Port=listener.get("Port"))
    taken = any(other is not listener for other in others)
    require(not taken, "A listener already exists on this port for this load balancer", "DuplicateListener")


def _complete_mutual_authentication(call: Call, settings: Record) -> None:
    mode = settings.get("Mode")
    require(mode in ("off", "passthrough", "verify"), "The mode must be one of off, passthrough, verify")
    if mode != "verify":
        for name in settings.keys() - {"Mode"}:
            require(settings[name] is False, f"{name} cannot be specified when the mode is '{mode}'")
            del settings[name]
        return
    require("TrustStoreArn" in settings, "The mode 'verify' needs a trust store", BAD_CONFIGURATION)
    find(call, "trust-store", settings["TrustStoreArn"])
    require(not call.still("provisioning", settings["TrustStoreArn"]), "The store is not active", "TrustStoreNotReady")
    settings.setdefault("IgnoreClientCertificateExpiry", False)
    settings.setdefault("AdvertiseTrustStoreCaNames", "off")
    settings["TrustStoreAssociationStatus"] = "active"
