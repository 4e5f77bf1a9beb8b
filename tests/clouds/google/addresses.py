"""Reserved addresses, and the pools that all addresses come from."""

import ipaddress

from clouds.google import catalog, links
from clouds.google.errors import LateRefusal, in_use, invalid
from clouds.google.fingerprints import checked_labels
from clouds.google.links import LINK, relative
from clouds.google.model import Json, State, Write, put


def holders(state: State, ip: str | None, subnetwork: str | None = None) -> list[str]:
    """The instances that have this address: a private one in `subnetwork`, or else a public one."""
    return [
        instance["selfLink"]
        for instance in state.all("instances")
        for interface in instance["networkInterfaces"]
        if ip
        and (
            (interface["networkIP"], interface["subnetwork"]) == (ip, subnetwork)
            if subnetwork
            else any(config.get("natIP") == ip for config in interface.get("accessConfigs", []))
        )
    ]


def reservation(state: State, ip: str | None, subnetwork: str | None = None) -> Json | None:
    found = (item for item in state.all("addresses") if (item["address"], item.get("subnetwork")) == (ip, subnetwork))
    return next(found, None)


def new_public(state: State) -> str:
    """Never the same twice. From a documentation range, then from the benchmarking one."""
    state.public_addresses += 1
    count = state.public_addresses
    return str(ipaddress.IPv4Address("203.0.113.0" if count < 255 else "198.18.0.0") + count)


def private(write: Write, field: str, subnetwork: str, wanted: str | None) -> str:
    """The wanted address if the subnetwork has it, or the lowest free one."""
    usable = [str(ip) for ip in catalog.subnet_range(write.cloud, relative(subnetwork)).hosts()][1:-1]
    if wanted:
        if wanted not in usable:
            raise invalid(field, wanted, "Requested internal IP is outside the subnetwork CIDR range.")
        return wanted
    state = write.state
    return next(ip for ip in usable if not holders(state, ip, subnetwork) and not reservation(state, ip, subnetwork))


def subnetwork_link(write: Write, field: str, reference: str) -> str:
    path = links.resolve(write, field, reference, "regions/[^/]+/subnetworks/[^/]+")
    if path.split("/")[3] != write.region or links.last(path) not in write.cloud.networks:
        raise invalid(field, reference, f"The referenced subnetwork resource cannot be found in {write.region}.")
    return LINK + path


def view(state: State, address: Json) -> Json:
    users = holders(state, address.get("address"), address.get("subnetwork"))
    return {**address, "status": "IN_USE", "users": users} if users else address


def insert(write: Write) -> None:
    body = write.body
    checked_labels(body)
    for field in ("network", "prefixLength", "ipCollection", "ipv6EndpointType"):
        if body.get(field):
            raise invalid(f"resource.{field}", body[field], "Not allowed for a single regional IPv4 address.")
    if body.get("ipVersion") == "IPV6":
        raise invalid("resource.ipVersion", "IPV6", "The subnetworks here have no IPv6 range.")
    address = {
        **links.identity(write, "address", write.path),
        "description": body.get("description", ""),
        "status": "RESERVED",
        "addressType": body.get("addressType", "EXTERNAL"),
        "networkTier": body.get("networkTier", "PREMIUM"),
    }
    # Labels in the body are dropped: only setLabels sets them.
    put(address, "ipVersion", body.get("ipVersion"))
    address |= _internal(write) if address["addressType"] == "INTERNAL" else _external(write)
    if reservation(write.state, address["address"], address.get("subnetwork")):
        raise LateRefusal(400, "IP_IN_USE_BY_ANOTHER_RESOURCE", f"IP '{address['address']}' is already reserved.")
    write.state.resources[write.path] = address


def _internal(write: Write) -> Json:
    body = write.body
    if body.get("networkTier") == "STANDARD":
        raise invalid("resource.networkTier", "STANDARD", "An internal address is always PREMIUM.")
    reference = body.get("subnetwork") or f"regions/{write.region}/subnetworks/default"
    subnetwork = subnetwork_link(write, "resource.subnetwork", reference)
    ip = private(write, "resource.address", subnetwork, body.get("address"))
    return {"address": ip, "subnetwork": subnetwork, "purpose": body.get("purpose") or "GCE_ENDPOINT"}


def _external(write: Write) -> Json:
    for field in ("subnetwork", "purpose"):
        if write.body.get(field):
            raise invalid(f"resource.{field}", write.body[field], "Only an internal address can have this.")
    # One can only name an ephemeral address that one holds, which promotes it.
    wanted, home = write.body.get("address"), f"{LINK}projects/{write.project}/zones/{write.region}-"
    if wanted and not any(user.startswith(home) for user in holders(write.state, wanted)):
        raise invalid("resource.address", wanted, "Specified IP address is not allocated to the project.")
    return {"address": wanted or new_public(write.state)}


def delete(write: Write) -> None:
    if users := view(write.state, write.target).get("users"):
        raise in_use("address", write.path, relative(users[0]))
    del write.state.resources[write.path]
