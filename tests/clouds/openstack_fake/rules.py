"""How Neutron checks a rule, rewrites it, and tells that two are the same."""

import ipaddress

from clouds.openstack_fake.errors import NeutronError, bad_request
from clouds.openstack_fake.state import Json

_NUMBERS = {
    **{"ah": 51, "dccp": 33, "egp": 8, "esp": 50, "gre": 47, "hopopt": 0, "icmp": 1, "igmp": 2, "ip": 0, "ipip": 4},
    **{"ipv6-encap": 41, "ipv6-frag": 44, "ipv6-icmp": 58, "icmpv6": 58, "ipv6-nonxt": 59, "ipv6-opts": 60},
    **{"ipv6-route": 43, "ospf": 89, "pgm": 113, "rsvp": 46, "sctp": 132, "tcp": 6, "udp": 17, "udplite": 136},
    "vrrp": 112,
}
_WITH_PORTS = {_NUMBERS[name] for name in ("dccp", "sctp", "tcp", "udp", "udplite")}
_ICMP = {_NUMBERS["icmp"], _NUMBERS["ipv6-icmp"]}
_IPV6_ONLY = {number for name, number in _NUMBERS.items() if name.startswith("ipv6-")}
_IPV6_SPELLINGS = {"icmp": "ipv6-icmp", "icmpv6": "ipv6-icmp", "1": "58"}
_REMOTES = ("remote_ip_prefix", "remote_group_id", "remote_address_group_id")
FIELDS = ("security_group_id", "direction", "ethertype", "protocol", "port_range_min", "port_range_max", *_REMOTES)


def normalise(wanted: Json) -> Json:
    rule: Json = {name: wanted.get(name) for name in FIELDS}
    if rule["direction"] not in ("ingress", "egress"):
        raise bad_request(f"Invalid input for direction. Reason: {rule['direction']} is not in valid_values.")
    rule["ethertype"] = _ethertype(wanted.get("ethertype", "IPv4"))
    rule["protocol"] = _protocol(rule["protocol"], rule["ethertype"])
    ports = _ports(_port(rule["port_range_min"]), _port(rule["port_range_max"]), _number(rule["protocol"]))
    rule["port_range_min"], rule["port_range_max"] = ports
    rule["remote_ip_prefix"], rule["normalized_cidr"] = _prefix(rule["remote_ip_prefix"], rule["ethertype"])
    if sum(bool(rule[name]) for name in _REMOTES) > 1:
        raise _invalid("MultipleRemoteEntites", f"Only one of {' or '.join(_REMOTES)} may be provided.")
    return rule


def identity(rule: Json) -> Json:
    """A protocol's name and number are the same, and so are no prefix and every address. Host bits count."""
    prefix = None if rule["remote_ip_prefix"] in ("0.0.0.0/0", "::/0") else rule["remote_ip_prefix"]
    return {name: rule[name] for name in FIELDS} | {"protocol": _number(rule["protocol"]), "remote_ip_prefix": prefix}


def _invalid(kind: str, message: str) -> NeutronError:
    return NeutronError(400, f"SecurityGroup{kind}", message)


def _number(protocol: str | None) -> int | None:
    return None if protocol is None else int(_NUMBERS.get(protocol, protocol))


def _ethertype(given: object) -> str:
    if str(given).lower() not in ("ipv4", "ipv6"):
        message = f"Security group rule for ethertype '{given}' not supported. Allowed values are ['IPv4', 'IPv6']."
        raise _invalid("RuleInvalidEtherType", message)
    return f"IPv{str(given)[-1]}"


def _protocol(given: object, ethertype: str) -> str | None:
    if given in (None, "any"):
        return None
    protocol = str(given).lower()
    if protocol not in _NUMBERS and not (protocol.isdecimal() and int(protocol) <= 255):
        raise _invalid("RuleInvalidProtocol", f"Security group rule protocol {given} not supported.")
    if ethertype == "IPv6":
        return _IPV6_SPELLINGS.get(protocol, protocol)
    if _number(protocol) in _IPV6_ONLY:
        raise _invalid("EthertypeConflictWithProtocol", f"Invalid ethertype {ethertype} for protocol {protocol}.")
    return protocol


def _port(given: object) -> int | None:
    if given is None:
        return None
    if not str(given).isdecimal() or int(str(given)) > 65535:
        raise _invalid("InvalidPortValue", f"Invalid value for port {given}")
    return int(str(given))


def _ports(low: int | None, high: int | None, protocol: int | None) -> tuple[int | None, int | None]:
    if low is None and high is None:
        return None, None
    if protocol is None:
        raise _invalid("ProtocolRequiredWithPorts", "Must also specify protocol if port range is given.")
    if protocol in _WITH_PORTS:
        if 0 in (low, high):
            raise _invalid("InvalidPortValue", "Invalid value for port 0")
        if low is None or high is None or low > high:
            raise _invalid("InvalidPortRange", "For TCP/UDP protocols, port_range_min must be <= port_range_max")
        return (None, None) if (low, high) == (1, 65535) else (low, high)
    if protocol not in _ICMP:
        raise _invalid("InvalidProtocolForPort", f"Ports cannot be specified for protocol {protocol}.")
    for meaning, value in (("type (port_range_min)", low), ("code (port_range_max)", high)):
        if value is not None and value > 255:
            raise _invalid("InvalidIcmpValue", f"Invalid value for ICMP {meaning} {value}. It must be 0 to 255.")
    if low is None:
        message = f"ICMP code (port-range-max) {high} is provided but ICMP type (port-range-min) is missing."
        raise _invalid("MissingIcmpType", message)
    return low, high


def _prefix(given: object, ethertype: str) -> tuple[str | None, str | None]:
    """As it is stored, with its host bits, and without them."""
    if not given:
        return None, None
    try:
        prefix = ipaddress.ip_interface(str(given))
    except ValueError:
        raise NeutronError(400, "InvalidCIDR", f"Invalid CIDR {given} given as IP prefix.") from None
    if ethertype != f"IPv{prefix.version}":
        raise _invalid("RuleParameterConflict", f"Conflicting value ethertype {ethertype} for CIDR {prefix}")
    return str(prefix), str(prefix.network)
