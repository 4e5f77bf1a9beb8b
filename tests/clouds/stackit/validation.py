"""What the API refuses in a balancer at once."""

import ipaddress
import re
from collections.abc import Callable, Collection

from clouds.stackit.errors import require
from clouds.stackit.messages import UUID, seconds
from clouds.stackit.state import Json

PLANS = ("p10", "p50", "p250", "p750")
_NAME = r"[0-9a-z]([0-9a-z-]{0,61}[0-9a-z])?"
_TARGET_NAME = r"[0-9a-zA-Z]([0-9a-zA-Z-]{0,61}[0-9a-zA-Z])?"
_LABEL = r"[0-9a-zA-Z]([0-9a-zA-Z_.-]{0,61}[0-9a-zA-Z])?"
_PASSTHROUGH = "PROTOCOL_TLS_PASSTHROUGH"
_PROTOCOLS = ("PROTOCOL_TCP", "PROTOCOL_UDP", "PROTOCOL_TCP_PROXY", _PASSTHROUGH)
_LONGEST_IDLE = {"tcp": 3600, "udp": 120}


def transport(listener: Json) -> str:
    return "udp" if listener["protocol"] == "PROTOCOL_UDP" else "tcp"


def pushes(balancer: Json) -> dict[str, Json]:
    """Where its logs and metrics go."""
    return {kind: push for kind, push in balancer.get("options", {}).get("observability", {}).items() if push}


def check_name(name: str, path: str = "name", pattern: str = _NAME) -> None:
    require(re.fullmatch(pattern, name), path, f"must match ^{pattern}$")


def check_balancer(balancer: Json, credentials: Collection[str]) -> None:
    check_name(balancer.get("name", ""))
    require(balancer.get("planId", PLANS[0]) in PLANS, "planId", f"must be one of {', '.join(PLANS)}")
    _check_addresses(balancer)
    _check_labels(balancer.get("labels", {}))
    networks = balancer.get("networks", [])
    require(len(networks) == 1, "networks", "must hold exactly one network")
    check_name(networks[0].get("networkId", ""), "networks[0].networkId", UUID)
    role = "ROLE_LISTENERS_AND_TARGETS"
    require(networks[0].get("role") == role, "networks[0].role", f"only {role} is supported")
    for kind, push in pushes(balancer).items():
        path = f"options.observability.{kind}"
        require(push.get("credentialsRef") in credentials, f"{path}.credentialsRef", "must name a credential")
        require(re.match(r"https?://.", push.get("pushUrl", "")), f"{path}.pushUrl", "must be a URL")

    pools, listeners = balancer.get("targetPools", []), balancer.get("listeners", [])
    require(1 <= len(pools) <= 20, "targetPools", "must hold 1 to 20 pools")
    for index, pool in enumerate(pools):
        check_pool(pool, f"targetPools[{index}]")
    pool_names = {pool["name"] for pool in pools}
    require(len(pool_names) == len(pools), "targetPools", "names must be unique")
    require(1 <= len(listeners) <= 20, "listeners", "must hold 1 to 20 listeners")
    for index, listener in enumerate(listeners):
        path = f"listeners[{index}]"
        _check_listener(listener, path, pool_names)
        require(not any(_clash(listener, other) for other in listeners[:index]), f"{path}.port", "is already in use")


def check_pool(pool: Json, path: str) -> None:
    check_name(pool.get("name", ""), f"{path}.name")
    _check_port(pool.get("targetPort", 0), f"{path}.targetPort")
    targets = pool.get("targets", [])
    # The document still says 250, but STACKIT's own provider has allowed 1000 since v0.33.
    require(1 <= len(targets) <= 1000, f"{path}.targets", "must hold 1 to 1000 targets")
    for index, target in enumerate(targets):
        check_name(target.get("displayName", ""), f"{path}.targets[{index}].displayName", _TARGET_NAME)
        require(_parses(ipaddress.ip_address, target.get("ip", "")), f"{path}.targets[{index}].ip", "must be an IP")
    require(len({target["ip"] for target in targets}) == len(targets), f"{path}.targets", "IPs must be unique")

    health, path = pool.get("activeHealthCheck", {}), f"{path}.activeHealthCheck"
    _check_port(health.get("altPort", 1), f"{path}.altPort")
    for name in ("healthyThreshold", "unhealthyThreshold"):
        require(1 <= health.get(name, 1) <= 1_000_000, f"{path}.{name}", "must be from 1 to 1000000")
    for name in ("interval", "intervalJitter", "timeout"):
        require(seconds(health.get(name, "0s")) >= 0, f"{path}.{name}", "must not be negative")


def _check_addresses(balancer: Json) -> None:
    options, address = balancer.get("options", {}), balancer.get("externalAddress")
    ways = [address, options.get("privateNetworkOnly"), options.get("ephemeralAddress")]
    demand = "set exactly one of it, options.privateNetworkOnly and options.ephemeralAddress"
    require(sum(map(bool, ways)) == 1, "externalAddress", demand)
    require(not address or _parses(ipaddress.ip_address, address), "externalAddress", "must be an IP")
    for cidr in options.get("accessControl", {}).get("allowedSourceRanges", []):
        is_cidr = "/" in cidr and _parses(ipaddress.ip_interface, cidr)
        require(is_cidr, "options.accessControl.allowedSourceRanges", f"{cidr} is not in CIDR notation")


def _check_labels(labels: Json) -> None:
    require(len(labels) <= 64, "labels", "must hold at most 64 labels")
    for key, value in labels.items():
        check_name(key, "labels", _LABEL)
        require(not key.startswith("stackit-"), f"labels.{key}", "is reserved")
        require(isinstance(value, str), f"labels.{key}", "must be a string")
        check_name(value, f"labels.{key}", f"({_LABEL})?")


def _check_listener(listener: Json, path: str, pool_names: Collection[str]) -> None:
    require("name" not in listener, f"{path}.name", "is output only")
    _check_port(listener.get("port", 0), f"{path}.port")
    require(listener.get("protocol") in _PROTOCOLS, f"{path}.protocol", f"must be one of {', '.join(_PROTOCOLS)}")
    require(listener.get("targetPool") in pool_names, f"{path}.targetPool", "must name a target pool")
    for kind, longest in _LONGEST_IDLE.items():
        if timeout := listener.get(kind, {}).get("idleTimeout"):
            require(kind == transport(listener), f"{path}.{kind}", f"does not apply to {listener['protocol']}")
            require(0 <= seconds(timeout) <= longest, f"{path}.{kind}.idleTimeout", f"must be at most {longest}s")


def _clash(one: Json, other: Json) -> bool:
    """Only passthrough listeners share a port, for different domains; one without a domain is the default."""
    if (one["port"], transport(one)) != (other["port"], transport(other)):
        return False
    return {one["protocol"], other["protocol"]} != {_PASSTHROUGH} or bool(_domains(one) & _domains(other))


def _domains(listener: Json) -> set[str]:
    return {indicator.get("name", "") for indicator in listener.get("serverNameIndicators", [{}])}


def _check_port(port: int, path: str) -> None:
    require(1 <= port <= 65535, path, "must be from 1 to 65535")


def _parses(parser: Callable[[str], object], text: str) -> bool:
    try:
        parser(text)
    except ValueError:
        return False
    return True
