"""IP addresses. REST shows them with no id and no type."""

import ipaddress

from clouds.fly import shapes
from clouds.fly.account import Account, Refusal
from clouds.fly.state import NOW, Address, App, Json
from clouds.kit import Request, Response, reply

RANGES = {"v4": "203.0.113.9", "shared_v4": "198.51.100.0", "v6": "2001:db8::f", "private_v6": "fdaa:0:1:0:1::1"}
ASSIGN = {"type": tuple(RANGES), "region": str, "network": str, "org_slug": str, "service_name": str}


def allocate(fly: Account, app: App, kind: str, region: str | None, service: str | None, network: str | None) -> str:
    place = shapes.region(region) if region and region != "global" else "global"
    # Assumed: GraphQL knows only the networks that apps have named, and the default one has no name.
    if network and network not in {each.network for each in fly.state.apps.values()} - {"default"}:
        raise Refusal(404, "Could not find Network")
    if kind == "shared_v4" and app.shared_address:
        return app.shared_address
    address = str(ipaddress.ip_address(RANGES[kind]) + fly.state.next(kind))
    if kind == "shared_v4":
        app.shared_address = address
    else:
        # superfly/docs, blueprints/warm-pool-user-machines: the organization's network, not the app's, is the default.
        network = (network or "") if kind == "private_v6" else None
        app.addresses[address] = Address(f"ip_{fly.state.next('address'):016}", address, kind, place, service, network)
    return address


def release(app: App, address: str) -> None:
    if address == app.shared_address:
        app.shared_address = None
    elif not app.addresses.pop(address, None):
        raise Refusal(404, "Could not find IPAssignment")


def _shown(fly: Account, app: App, address: str) -> Json:
    dedicated = app.addresses.get(address)
    region = dedicated.region if dedicated else "global"
    return {
        "ip": address,
        "region": region if fly.address_regions else "",
        "shared": dedicated is None,
        "service_name": (dedicated and dedicated.service_name) or "",
        "created_at": NOW,
    }


def route(fly: Account, app: App, request: Request, path: list[str]) -> Response | None:
    match request.method, path:
        case "GET", []:
            held = [*app.addresses, app.shared_address]
            return reply(200, {"ips": [_shown(fly, app, address) for address in held if address]})
        case "POST", []:
            fields = shapes.body(request, ASSIGN)
            if "type" not in fields:
                raise Refusal(400, "type is required")
            address = allocate(fly, app, fields["type"], *map(fields.get, ["region", "service_name", "network"]))
            return reply(200, _shown(fly, app, address))
        case "DELETE", [address]:
            release(app, address)
            return Response(204)
    return None
