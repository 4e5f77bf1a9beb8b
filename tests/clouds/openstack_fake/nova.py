"""Nova's os-security-groups, which checks a request and passes it on to Neutron."""

import ipaddress
import re

from clouds.kit import Request, Response, reply
from clouds.openstack_fake.errors import NeutronError, NovaError, member
from clouds.openstack_fake.keystone import Token
from clouds.openstack_fake.state import Json
from clouds.openstack_fake.store import Store

_UUID = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", re.IGNORECASE)
_REMOVED_IN = 36  # the microversion, after "2."
_ANYWHERE = "0.0.0.0/0"


def version(base: str) -> Response:
    links = [{"rel": "self", "href": f"{base}/v2.1/"}]
    document = {"id": "v2.1", "status": "CURRENT", "version": "2.104", "min_version": "2.1", "links": links}
    return reply(200, {"version": document})


def handle(request: Request, route: list[str], store: Store, token: Token) -> Response:
    if not token.scoped:
        raise NovaError(403, "Policy doesn't allow os_compute_api:os-security-groups to be performed.")
    asked = request.headers.get("openstack-api-version") or request.headers.get("x-openstack-nova-api-version", "2.1")
    minor = asked.rpartition(".")[2]
    try:
        return _route(request, route if minor.isdecimal() and int(minor) < _REMOVED_IN else [], store)
    except NeutronError as error:
        # Nova takes any conflict in a create for a quota.
        status = error.status if error.status != 409 else 403 if request.method == "POST" else 400
        trace = "['req-00000000-0000-4000-8000-000000000000']"
        raise NovaError(status, f"{error}\nNeutron server returns request_ids: {trace}") from None


def _route(request: Request, route: list[str], store: Store) -> Response:
    match request.method, route:
        case _, ["os-security-groups" | "os-security-group-rules", given] if not _UUID.fullmatch(given):
            raise NovaError(400, "Security group id should be uuid")
        case "GET", ["os-security-groups"]:
            groups = sorted(store.groups(), key=lambda group: group["name"])
            return reply(200, {"security_groups": [_show_group(group, store) for group in groups]})
        case "POST", ["os-security-groups"]:
            group = store.add_group(_group_fields(request))
        case "GET", ["os-security-groups", group_id]:
            group = store.group(group_id)
        case "PUT", ["os-security-groups", group_id]:
            group = store.update_group(group_id, _group_fields(request))
        case "DELETE", ["os-security-groups", group_id]:
            store.delete_group(group_id)
            return Response(202)
        case "POST", ["os-security-group-rules"]:
            rule = _add_rule(_body(request, "security_group_rule", "parent_group_id"), store)
            return reply(200, {"security_group_rule": _show_rule(rule, store)})
        case "DELETE", ["os-security-group-rules", rule_id]:
            store.delete_rule(rule_id)
            return Response(202)
        case _:
            raise NovaError(404, "The resource could not be found.")
    return reply(200, {"security_group": _show_group(group, store)})


def _invalid(name: str, value: object, fault: str) -> NovaError:
    return NovaError(400, f"Invalid input for field/attribute {name}. Value: {value}. {fault}")


def _body(request: Request, wrapper: str, *required: str) -> Json:
    body = member(request, wrapper)
    if not isinstance(body, dict):
        raise NovaError(400, f"'{wrapper}' is a required property")
    for name in required:
        if name not in body:
            raise _invalid(wrapper, body, f"'{name}' is a required property")
    return body


def _group_fields(request: Request) -> Json:
    body = _body(request, "security_group", "name", "description")
    fields = {name: body[name] for name in ("name", "description")}
    for name, value in fields.items():
        if not isinstance(value, str):
            raise _invalid(name, value, f"{value} is not of type 'string'")
        if len(value) > 255:
            raise _invalid(name, value, f"'{value}' is too long")
    return fields


def _add_rule(wanted: Json, store: Store) -> Json:
    for name in ("parent_group_id", "group_id"):
        if wanted.get(name) is not None and not _UUID.fullmatch(str(wanted[name])):
            raise _invalid(name, wanted[name], f"'{wanted[name]}' is not a 'uuid'")
    parent, source = store.group(wanted["parent_group_id"])["id"], wanted.get("group_id")
    cidr = None if source else _cidr(wanted.get("cidr") or _ANYWHERE)
    protocol, low, high = wanted.get("ip_protocol"), wanted.get("from_port"), wanted.get("to_port")
    if source and protocol and low is None and high is None:
        low, high = _every_port(protocol)
    if protocol and low is not None and high is not None:
        low, high = _ports(protocol, low, high)
    elif source:
        protocol = low = high = None
    else:
        raise NovaError(400, "Not enough parameters to build a valid rule.")

    # Nova finds only a duplicate with the same spelling and a CIDR. Neutron finds the rest, which gives a 403.
    spelled = {"ip_protocol": protocol, "from_port": low, "to_port": high, "ip_range": {"cidr": cidr}}
    if any(spelled.items() <= shown.items() for shown in _show_group(store.group(parent), store)["rules"]):
        raise NovaError(400, f"This rule already exists in group {parent}")
    return store.add_rule(
        {
            "security_group_id": parent,
            "direction": "ingress",
            "ethertype": "IPv6" if cidr and ":" in cidr else "IPv4",
            "protocol": protocol,
            "port_range_min": None if low == -1 else low,
            "port_range_max": None if high == -1 else high,
            "remote_ip_prefix": cidr,
            "remote_group_id": source,
        }
    )


def _cidr(given: object) -> str:
    text = str(given)
    try:
        prefix = ipaddress.ip_interface(text if "/" in text else "")
    except ValueError:
        raise NovaError(400, f"{text} is not a valid IP network.") from None
    if prefix.network.prefixlen == 0 and int(prefix.ip):
        raise NovaError(400, f"Bad prefix for network in cidr {text}")
    return text


def _ports(protocol: object, first: object, last: object) -> tuple[int, int]:
    try:
        low, high = int(str(first)), int(str(last))
    except ValueError:
        raise NovaError(400, "Invalid input received: To and From ports must be integers") from None
    match str(protocol).upper():
        case "TCP" | "UDP" if low > high:
            fault = "Former value cannot be greater than the later"
        case "TCP" | "UDP" as name if low < 1 or high > 65535:
            fault = f"Valid {name} ports should be between 1-65535"
        case "ICMP" if not (-1 <= low <= 255 and -1 <= high <= 255):
            fault = "For ICMP, the type:code must be valid"
        case "TCP" | "UDP" | "ICMP":
            return low, high
        case _:
            raise NovaError(400, f"Invalid IP protocol {protocol}.")
    raise NovaError(400, f"Invalid port range {low}:{high}. {fault}")


def _every_port(protocol: object) -> tuple[int, int]:
    return (1, 65535) if str(protocol).lower() in ("tcp", "udp") else (-1, -1)


def _show_group(group: Json, store: Store) -> Json:
    shown = [_show_rule(rule, store) for rule in store.rules(group["id"]) if rule["direction"] == "ingress"]
    return {name: group[name] for name in ("id", "description", "name", "tenant_id")} | {"rules": shown}


def _show_rule(rule: Json, store: Store) -> Json:
    ports = rule["port_range_min"], rule["port_range_max"]
    low, high = _every_port(rule["protocol"]) if rule["protocol"] and ports == (None, None) else ports
    source = rule["remote_group_id"]
    return {
        "id": rule["id"],
        "parent_group_id": rule["security_group_id"],
        "ip_protocol": rule["protocol"],
        "from_port": low,
        "to_port": high,
        "group": {name: store.group(source)[name] for name in ("name", "tenant_id")} if source else {},
        "ip_range": {} if source else {"cidr": rule["remote_ip_prefix"] or _ANYWHERE},
    }
