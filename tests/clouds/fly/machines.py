"""The routes for machines. A destroyed one still answers 200 to a read."""

import hashlib
import urllib.parse

from clouds.fly import checks, launches, leases, lifecycle, machine_config, shapes
from clouds.fly.account import Account, Refusal
from clouds.fly.state import NOW, App, Json, Machine
from clouds.kit import Request, Response, reply

AWAITABLE = {"started", "stopped", "suspended", "destroyed", "failed", "settled"}
IDLE = ("created", "stopped", "suspended", "failed")


def _image_ref(image: str) -> Json:
    name, _, digest = image.partition("@")
    registry, _, path = name.partition("/")
    if not path or not set(registry) & set(".:"):
        registry, path = "images.example.com", name if path else f"library/{name}"
    repository, _, tag = path.partition(":")
    digest = digest or f"sha256:{hashlib.sha256(image.encode()).hexdigest()}"
    return {"registry": registry, "repository": repository, "tag": tag or "latest", "digest": digest, "labels": {}}


def _shown(fly: Account, machine: Machine) -> Json:
    known = {name: getattr(machine, name) for name in ("id", "name", "state", "region", "host_status")}
    if machine.host_status != "ok":
        # fly-go, machine_types.go. No source says what else is left, so the least is assumed.
        return {**known, "incomplete_config": {"image": machine.config["image"]}}
    results = checks.results(fly, machine)
    return {
        **known,
        "instance_id": machine.instance_id,
        "private_ip": machine.private_ip,
        "config": machine.config,
        "image_ref": _image_ref(machine.config["image"]),
        "created_at": NOW,
        "updated_at": NOW,
        "events": machine.events[:5],
        **({"checks": results} if results else {}),
    }


def _launched(fly: Account, machine: Machine) -> Response:
    return reply(200, {**_shown(fly, machine), **({"nonce": machine.lease.nonce} if machine.lease else {})})


def route(fly: Account, app: App, request: Request, path: list[str]) -> Response | None:
    match request.method, path:
        case "GET", []:
            return _list(fly, app, request)
        case "POST", []:
            return _launched(fly, launches.create(fly, app, request))
        case _, [machine_id, *action]:
            machine = app.machines.get(machine_id)
            if machine and machine.hidden_for:
                machine.hidden_for -= 1
                machine = None
            if machine:
                lifecycle.age_machine(fly, app, machine)
            if not machine or (machine.state == "destroyed" and request.method != "GET"):
                raise Refusal(404, "machine not found")
            if machine.host_status != "ok" and (action or request.method == "POST"):
                # As a third-party client's tests report. That a forced delete is still accepted is assumed.
                raise Refusal(503, "host unreachable")
            if action == ["versions"] and request.method == "GET":
                # Assumed: the list reaches back past a migration.
                return reply(200, [{"version": name, "user_config": each} for name, each in machine.versions.items()])
            if action == ["lease"]:
                return leases.route(fly, machine, request)
            if request.method != "GET":
                return _change(fly, app, machine, request, action)
            if action == ["wait"]:
                return _wait(fly, app, machine, request)
            if not action:
                return reply(200, _shown(fly, machine))
    return None


def _list(fly: Account, app: App, request: Request) -> Response:
    shapes.only_parameters(request, "include_deleted", "region", "state", "summary")
    for machine in app.machines.values():
        lifecycle.age_machine(fly, app, machine)
    listed = list(app.machines.values()) if shapes.flag(request, "include_deleted") else app.live_machines
    for name in request.query.keys() & {"region", "state"}:
        listed = [machine for machine in listed if getattr(machine, name) in request.query[name].split(",")]
    return reply(200, [_shown(fly, machine) for machine in listed])


def _wait(fly: Account, app: App, machine: Machine, request: Request) -> Response:
    shapes.only_parameters(request, "state", "version", "instance_id", "timeout", "from_event_id")
    wanted = urllib.parse.parse_qs(request.target.partition("?")[2]).get("state", ["started"])
    version = request.query.get("version") or request.query.get("instance_id")
    if not AWAITABLE.issuperset(wanted):
        raise Refusal(400, f"invalid_argument: state must be one of {', '.join(sorted(AWAITABLE))}")
    if not 1 <= shapes.number(request, "timeout", 60) <= 60:
        raise Refusal(400, "invalid_argument: timeout must be from 1 to 60 seconds")
    if "stopped" in wanted and not version:
        raise Refusal(400, "invalid_argument: version is required to wait for stopped")
    if version in machine.versions and version != machine.instance_id:
        raise Refusal(409, f"aborted: machine version {version} was replaced")
    if version and version != machine.instance_id:
        raise Refusal(404, "machine version not found")
    if machine.next_state and machine.slow_waits:
        machine.slow_waits -= 1
        machine.arrives_in += 1
    elif machine.state not in wanted:
        lifecycle.come_to_rest(fly, app, machine)
    if machine.state not in wanted and ("settled" not in wanted or machine.next_state):
        states = f"{wanted[0]}, currently {machine.state}"
        raise Refusal(408, f"deadline_exceeded: machine failed to reach desired state, {states}")
    return reply(200, {"ok": True, "state": machine.state, "version": machine.instance_id})


def _require_state(machine: Machine, verb: str, *states: str) -> None:
    if machine.state not in states:
        raise Refusal(412, f"failed_precondition: unable to {verb} machine from current state: '{machine.state}'")


def _change(fly: Account, app: App, machine: Machine, request: Request, action: list[str]) -> Response | None:
    leases.require_holder(machine, request)
    match request.method, action:
        case "POST", []:
            if machine.state == "destroying":
                _require_state(machine, "update")
            launches.update(fly, app, machine, request)
            return _launched(fly, machine)
        case "POST", ["start"]:
            previous = machine.state
            _require_state(machine, "start", "started", *(() if machine.next_state else IDLE))
            if previous != "started":
                lifecycle.begin(fly, machine, "start", "starting", "started")
            return reply(200, {"previous_state": previous, "migrated": False, "new_host": ""})
        case "POST", ["stop"]:
            shapes.body(request, machine_config.STOP)
            _require_state(machine, "stop", "started", "starting", "replacing", "suspended", "stopping", "stopped")
            if machine.state not in ("stopping", "stopped"):
                resting = "destroyed" if machine.config.get("auto_destroy") else "stopped"
                lifecycle.begin(fly, machine, "stop", "stopping", resting)
        case "POST", ["suspend"]:
            _require_state(machine, "suspend", "started")
            lifecycle.begin(fly, machine, "suspend", "suspending", "suspended")
        case "POST", ["restart"]:
            _require_state(machine, "restart", "started", "stopped")
            lifecycle.begin(fly, machine, "restart", "restarting", "started")
        case "DELETE", []:
            _destroy(fly, machine, request)
        case _:
            return None
    return reply(200, {"ok": True})


def _destroy(fly: Account, machine: Machine, request: Request) -> None:
    shapes.only_parameters(request, "force")
    if machine.state == "destroying":
        return
    if not shapes.flag(request, "force") and (machine.state not in IDLE or machine.next_state):
        states = "stopped, suspended, failed, pending, or archived"
        raise Refusal(412, f"failed_precondition: unable to destroy machine, not currently {states}")
    lifecycle.begin(fly, machine, "destroy", "destroying", "destroyed")
