"""IP addresses. REST shows them with no id and no type."""

import ipaddress

from clouds.fly import shapes
from clouds.fly.account import Account, Refusal
from clouds.fly.state import NOW, Address, App, Json
from clouds.kit import Request, Response, reply

RANGES = {"v4": "203.0.113.9", "shared_v4": "198.51.100.0", "v6": "2001:db8::f", "private_v6": "fdaa:0:1:0:1::1"}
ASSIGN = {"type": tuple(RANGES), "region": str, "network": str, "org_slug": str, "service_name": str}


def allocate(fly: Account, app: App, kind: str, region: str | None, service_name: str | None) -> str:
    place = shapes.region(region) if region and region != "global" else "global"
    if kind == "shared_v4" and app.shared_address:
        return app.shared_address
    address = str(ipaddress.ip_address(RANGES[kind]) + fly.state.next(kind))
    if kind == "shared_v4":
        app.shared_address = address
    else:
        app.addresses[address] = Address(f"ip_{fly.state.next('address'):016}", address, kind, place, service_name)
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
            address = allocate(fly, app, fields["type"], fields.get("region"), fields.get("service_name"))
            return reply(200, _shown(fly, app, address))
        case "DELETE", [address]:
            release(app, address)
            return Response(204)
    return None
