"""Leases on machines."""

from clouds.fly import shapes
from clouds.fly.account import Account, Refusal
from clouds.fly.state import NOW_SECONDS, Lease, Machine, iso
from clouds.kit import Request, Response, reply

OWNER = "owner@example.com"
REFUSED_SECONDS = 5  # how long a client that was refused is taken to wait


def require_holder(machine: Machine, request: Request) -> None:
    if machine.lease and request.headers.get("fly-machine-lease-nonce") != machine.lease.nonce:
        machine.lease.seconds_left = max(machine.lease.seconds_left - REFUSED_SECONDS, 0)
        expiry = machine.lease.expires_at
        raise Refusal(409, f"machine ID {machine.id} lease currently held by {OWNER}, expires at {iso(expiry)}")


def take(fly: Account, machine: Machine, ttl: int, description: str = "") -> Lease:
    nonce = machine.lease.nonce if machine.lease else f"{fly.state.next('lease'):012x}"
    machine.lease = Lease(nonce, description, NOW_SECONDS + ttl, ttl)
    return machine.lease


def _answer(status: int, machine: Machine, lease: Lease) -> Response:
    shown = {"nonce": lease.nonce, "expires_at": lease.expires_at, "description": lease.description}
    return reply(status, {"status": "success", "data": {**shown, "owner": OWNER, "version": machine.instance_id}})


def route(fly: Account, machine: Machine, request: Request) -> Response | None:
    shapes.only_parameters(request, "ttl")
    if request.method == "POST":
        fields = shapes.body(request, {"ttl": int, "description": str})
        ttl = fields.get("ttl", shapes.number(request, "ttl", 30))
        if ttl < 1:
            raise Refusal(400, "ttl must be at least 1")
        require_holder(machine, request)
        return _answer(201, machine, take(fly, machine, ttl, fields.get("description", "")))
    if not machine.lease:
        raise Refusal(404, "lease not found")
    if request.method == "GET":
        return _answer(200, machine, machine.lease)
    if request.method == "DELETE":
        require_holder(machine, request)
        machine.lease = None
        return reply(200, {"status": "success", "data": {"ok": True}})
    return None
