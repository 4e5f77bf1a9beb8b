"""How machines pass from state to state, and volumes come free, as requests name them."""

from clouds.fly.account import Account
from clouds.fly.state import NOW_SECONDS, App, Machine, Volume


def _enter(machine: Machine, state: str, event: str, source: str) -> None:
    machine.state = state
    timestamp = (NOW_SECONDS + len(machine.events)) * 1000
    machine.events.insert(0, {"type": event, "status": state, "source": source, "timestamp": timestamp})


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
    _enter(machine, state, {"started": "start", "destroyed": "destroy"}.get(state, "exit"), "flyd")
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
    if machine.arrives_in:
        machine.arrives_in -= 1
    else:
        come_to_rest(fly, app, machine)


def age_volume(fly: Account, app: App, volume: Volume) -> None:
    machine = app.machines.get(volume.machine_id or "")
    if machine and machine.next_state == "destroyed":
        age_machine(fly, app, machine)
    if volume.unbinds_in:
        volume.unbinds_in -= 1
    elif volume.unbinds_in == 0:
        volume.machine_id = volume.unbinds_in = None
