"""The network interfaces of an instance, and their access configs."""

import ipaddress

from clouds.google import addresses, fingerprints, links
from clouds.google.errors import LateRefusal, in_use, invalid
from clouds.google.instance_settings import require_stopped
from clouds.google.links import LINK, last, relative
from clouds.google.model import Json, Write, put


def add(write: Write, field: str, given: Json) -> None:
    if given.get("stackType", "IPV4_ONLY") != "IPV4_ONLY" or given.get("ipv6AccessConfigs"):
        raise invalid(f"{field}.stackType", given.get("stackType"), "The subnetworks here have no IPv6 range.")
    others = write.target["networkInterfaces"]
    interface = {"kind": "compute#networkInterface", "name": f"nic{len(others)}", "stackType": "IPV4_ONLY"}
    interface |= _placement(write, field, given)
    if any(other["network"] == interface["network"] for other in others):
        raise invalid(f"{field}.network", interface["network"], "Each interface must be in a network of its own.")
    for key in ("nicType", "queueCount"):
        put(interface, key, given.get(key))
    put(interface, "aliasIpRanges", _placed(given.get("aliasIpRanges", []), write.serial))
    others.append(interface)
    for index, config in enumerate(given.get("accessConfigs", [])):
        _add_access(write, f"{field}.accessConfigs[{index}]", interface, config)


def _placement(write: Write, field: str, given: Json) -> Json:
    reference = given.get("network") or "global/networks/default"
    network = links.resolve(write, f"{field}.network", reference, "global/networks/[^/]+")
    if last(network) not in write.cloud.networks:
        raise invalid(f"{field}.network", reference, "The referenced network resource cannot be found.")
    automatic = f"projects/{network.split('/')[1]}/regions/{write.region}/subnetworks/{last(network)}"
    subnetwork = addresses.subnetwork_link(write, f"{field}.subnetwork", given.get("subnetwork") or automatic)
    if given.get("network") and subnetwork != LINK + automatic:
        raise invalid(f"{field}.subnetwork", given["subnetwork"], "The subnetwork is not in the given network.")
    ip = addresses.private(write, f"{field}.networkIP", subnetwork, given.get("networkIP"))
    if addresses.holders(write.state, ip, subnetwork):
        raise LateRefusal(400, "IP_IN_USE_BY_ANOTHER_RESOURCE", f"IP '{ip}' is already being used by another resource.")
    network = f"{subnetwork.partition('/regions/')[0]}/global/networks/{last(subnetwork)}"
    return {"network": network, "subnetwork": subnetwork, "networkIP": ip}


def _add_access(write: Write, field: str, interface: Json, given: Json) -> None:
    if interface.get("accessConfigs"):
        raise invalid(field, "", "At most one access config is supported on an interface.")
    config = {
        "kind": "compute#accessConfig",
        "type": "ONE_TO_ONE_NAT",
        "name": given.get("name") or write.cloud.access_config_name,
        "networkTier": given.get("networkTier", "PREMIUM"),
    }
    if ip := given.get("natIP"):
        reserved = addresses.reservation(write.state, ip)
        if not reserved or reserved["region"] != f"{LINK}projects/{write.project}/regions/{write.region}":
            why = f"The specified external IP address '{ip}' was not found in region '{write.region}'."
            raise invalid(f"{field}.natIP", ip, why)
        if users := addresses.holders(write.state, ip):
            raise in_use("address", relative(reserved["selfLink"]), relative(users[0]))
        if given.get("networkTier", reserved["networkTier"]) != reserved["networkTier"]:
            raise invalid(f"{field}.networkTier", given["networkTier"], "Must match the tier of the address.")
        config |= {"natIP": ip, "networkTier": reserved["networkTier"]}
    _set_pointer(field, config, given)
    interface["accessConfigs"] = [config]
    sync_ephemeral(write)


def _set_pointer(field: str, config: Json, given: Json) -> None:
    for key in ("setPublicPtr", "publicPtrDomainName"):
        put(config, key, given.get(key, config.get(key)))
    if "publicPtrDomainName" in config and "setPublicPtr" not in config:
        raise invalid(f"{field}.publicPtrDomainName", config["publicPtrDomainName"], "It needs setPublicPtr.")


def sync_ephemeral(write: Write) -> None:
    """Only a running instance has ephemeral addresses, and it never gets the same one back."""
    for interface in write.target["networkInterfaces"]:
        for config in interface.get("accessConfigs", []):
            if write.target["status"] == "RUNNING":
                config["natIP"] = config.get("natIP") or addresses.new_public(write.state)
            elif not addresses.reservation(write.state, config.get("natIP")):
                config.pop("natIP", None)


def _named(write: Write) -> Json:
    name = write.query["networkInterface"]
    interfaces: list[Json] = write.target["networkInterfaces"]
    for interface in interfaces:
        if interface["name"] == name:
            return interface
    raise invalid("networkInterface", name, "The instance has no such interface.")


def _access_config(write: Write, name: str | None) -> Json:
    configs: list[Json] = _named(write).get("accessConfigs", [])
    if not configs or name not in (None, configs[0]["name"]):
        raise invalid("accessConfig", name, "The interface has no access config of that name.")
    return configs[0]


def add_access_config(write: Write) -> None:
    _add_access(write, "resource", _named(write), write.body)


def update_access_config(write: Write) -> None:
    config = _access_config(write, write.body.get("name"))
    for key in ("natIP", "networkTier"):
        if write.body.get(key, config.get(key)) != config.get(key):
            raise invalid(f"resource.{key}", write.body[key], "Delete the access config and add another.")
    _set_pointer("resource", config, write.body)


def delete_access_config(write: Write) -> None:
    _access_config(write, write.query["accessConfig"])
    del _named(write)["accessConfigs"]


def update(write: Write) -> None:
    interface, given = _named(write), write.body
    fingerprints.check("Network interface", given.get("fingerprint"), fingerprints.of(interface))
    if given.get("stackType", "IPV4_ONLY") != "IPV4_ONLY":
        raise invalid("resource.stackType", given["stackType"], "The subnetworks here have no IPv6 range.")
    # A link ends in any partial URL that names it.
    moves = any(given.get(key) and not interface[key].endswith(given[key]) for key in ("network", "subnetwork"))
    if moves or given.get("networkIP", interface["networkIP"]) != interface["networkIP"]:
        require_stopped(write)
        if not given.get("network") and not given.get("subnetwork"):
            given["subnetwork"] = interface["subnetwork"]
        interface |= _placement(write, "resource", given)
    if "aliasIpRanges" in given:
        ranges = _placed(given["aliasIpRanges"], write.serial)
        old, new = ({each["ipCidrRange"] for each in side} for side in (interface.get("aliasIpRanges", []), ranges))
        # Source: hashicorp/google's resource_compute_instance.go, which removes first unless the network changes.
        if old - new and new - old and not moves:
            raise invalid("resource.aliasIpRanges", "", "Cannot simultaneously add and remove alias IP ranges.")
        put(interface, "aliasIpRanges", ranges)


def _placed(ranges: list[Json], serial: int) -> list[Json]:
    """A bare size gets a new block each time it is sent, and a bare address its /32."""
    placed = []
    for index, each in enumerate(ranges):
        block = each.get("ipCidrRange", "")
        block = f"10.{201 + index}.{serial % 256}.0{block}" if block.startswith("/") else block
        try:
            placed.append({**each, "ipCidrRange": str(ipaddress.IPv4Network(block))})
        except ValueError as error:
            raise invalid("resource.aliasIpRanges", block, "Must be a CIDR range.") from error
    return placed
