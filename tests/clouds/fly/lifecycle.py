"""How machines pass from state to state, and volumes come free, as requests name them."""

import copy

from clouds.fly.account import Account
from clouds.fly.state import NOW_SECONDS, App, Json, Machine, Volume


def _enter(machine: Machine, state: str, event: str, source: str, **details: Json) -> None:
    machine.state = state
    timestamp = (NOW_SECONDS + len(machine.events)) * 1000
    machine.events.insert(0, {"type": event, "status": state, "source": source, "timestamp": timestamp, **details})


def exit_run(machine: Machine, code: int, *, requested: bool) -> None:
    """The event's shape is fly-go's MachineRequest, which leaves out zeros."""
    details = {name: value for name, value in (("exit_code", code), ("requested_stop", requested)) if value}
    _enter(machine, "stopped", "exit", "flyd", request={"exit_event": details})


def new_version(fly: Account, machine: Machine) -> None:
    machine.instance_id = f"01H{fly.state.next('instance'):023}"
    machine.versions[machine.instance_id] = copy.deepcopy(machine.config)


def begin(fly: Account, machine: Machine, event: str, passing: str, resting: str) -> None:
    _enter(machine, passing, event, "user")
    machine.next_state = resting
    machine.arrives_in = fly.passing_for
    machine.slow_waits = fly.slow_waits


def come_to_rest(fly: Account, app: App, machine: Machine) -> None:
    state, machine.next_state = machine.next_state, None
    if state is None:
        return
    if state == "started" and machine.config["image"] in fly.failing_images:
        state = "failed"
    if state == "stopped":
        exit_run(machine, 0, requested=True)
    else:
        _enter(machine, state, {"started": "start", "destroyed": "destroy"}.get(state, "launch"), "flyd")
    if state == "started":
        machine.unchecked_for = fly.unchecked_for + 1
        if machine.config["image"] in fly.crashing_images:
            exit_run(machine, 1, requested=False)
    if state == "destroyed":
        machine.lease = None
        unbind(fly, app, machine)


def unbind(fly: Account, app: App, machine: Machine) -> None:
    for volume in app.volumes.values():
        if volume.machine_id == machine.id:
            volume.unbinds_in = fly.volume_bound_for


def age_machine(fly: Account, app: App, machine: Machine) -> None:
    if machine.lease and machine.lease.seconds_left:
        machine.lease.seconds_left -= 1
    else:
        machine.lease = None
    machine.unchecked_for = max(machine.unchecked_for - 1, 0)
    if machine.host_status != "ok":
        return
    if machine.arrives_in:
        machine.arrives_in -= 1
    else:
        come_to_rest(fly, app, machine)


def age_volume(fly: Account, app: App, volume: Volume) -> None:
    machine = app.machines.get(volume.machine_id or "")
    if machine and machine.next_state == "destroyed":
        age_machine(fly, app, machine)
    if volume.restores_in:
        volume.restores_in -= 1
    elif volume.state == "restoring":
        volume.state = "created"
    if volume.unbinds_in:
        volume.unbinds_in -= 1
    elif volume.unbinds_in == 0:
        volume.machine_id = volume.unbinds_in = None
