"""Creating and updating machines: each launches a new instance from a whole config."""

from clouds.fly import leases, lifecycle, machine_config, placement, secrets, shapes
from clouds.fly.account import Account, Refusal
from clouds.fly.state import App, Json, Machine, Volume
from clouds.kit import Request

CREATE = {
    **dict.fromkeys(["name", "region"], str),
    **dict.fromkeys(["lease_ttl", "min_secrets_version"], int),
    **dict.fromkeys(["lsvd", "skip_launch", "skip_secrets", "skip_service_registration"], bool),
    "config": machine_config.CONFIG,
}
UPDATE = {**CREATE, "current_version": str}


def create(fly: Account, app: App, request: Request) -> Machine:
    fields = shapes.body(request, CREATE)
    config = _config(fly, app, fields)
    name = fields.get("name")
    for other in app.live_machines:
        if other.name == name:
            clash = f'machine ID {other.id} already exists with name "{name}"'
            raise Refusal(409, f"already_exists: unique machine name violation, {clash}")
    volume = _mounted(fly, app, config)
    if volume:
        _require_usable(fly, volume, fields.get("region") or volume.region, config["guest"])
    region = placement.region_with_room(fly, volume.region if volume else fields.get("region") or "ord")
    number = fly.state.next("machine")
    private_ip = f"fdaa:0:1:a7b:1:0:{number:x}:2"
    machine = Machine(f"{0xA000 + number:014x}", name or f"aged-thunder-{number}", region, private_ip)
    # flyctl, internal/machine/leasable_machine.go (WithJustCreated): a new machine can answer 404.
    machine.hidden_for = fly.machine_hidden_for
    app.machines[machine.id] = machine
    if volume:
        volume.machine_id = machine.id
    _new_instance(fly, app, machine, config, fields)
    if not fields.get("skip_launch"):
        lifecycle.begin(fly, machine, "launch", "created", "started")
    return machine


def _require_usable(fly: Account, volume: Volume, region: str, guest: Json) -> None:
    if volume.region not in placement.choices(region):
        raise Refusal(400, f"invalid_argument: volume {volume.id} is in {volume.region}, not in {region}")
    if volume.machine_id:
        # As a third-party client's tests report from production. A delete is refused in other words.
        raise Refusal(412, f"failed_precondition: volume already claimed by machine {volume.machine_id}")
    if not placement.fits(fly, guest, volume.compute):
        # fly-go, flaps/flaps_error_test.go.
        cause = f"insufficient resources to create new machine with existing volume id '{volume.id}'"
        raise Refusal(412, cause, "volume_placement_capacity")


def update(fly: Account, app: App, machine: Machine, request: Request) -> None:
    fields = shapes.body(request, UPDATE)
    for name, value in ("name", machine.name), ("region", machine.region):
        if fields.get(name) and fields[name] != value:
            raise Refusal(400, f"invalid_argument: a machine's {name} cannot be changed")
    if fields.get("current_version", "") not in ("", machine.instance_id) or machine.state == "replacing":
        raise Refusal(409, "aborted: machine update failed due to concurrent update")
    config = _config(fly, app, fields)
    volume = _mounted(fly, app, config)
    if volume and volume.machine_id != machine.id:
        raise Refusal(400, "invalid_argument: invalid config.mounts, an existing machine cannot take another volume")
    if volume:
        volume.unbinds_in = None
    else:
        lifecycle.unbind(fly, app, machine)
    was_running = machine.state == "started"
    _new_instance(fly, app, machine, config, fields)
    # superfly/docs, machines/machine-states: an update launches even a stopped machine, unless told not to.
    lifecycle.begin(fly, machine, "update", "replacing", "created" if fields.get("skip_launch") else "started")
    if was_running and fly.shows_old_run:
        # As a third-party client's tests report.
        lifecycle.exit_run(machine, 0, requested=False)


def _config(fly: Account, app: App, fields: Json) -> Json:
    config = machine_config.stored(fields.get("config", {}))
    secrets.require_version(app, fields.get("min_secrets_version", 0))
    image = config["image"]
    if fly.state.image_refusals[image] < fly.late_images.get(image, 0):
        fly.state.image_refusals[image] += 1
        raise Refusal(400, f"failed to get manifest {image}: MANIFEST_UNKNOWN: manifest unknown")
    return config


def _mounted(fly: Account, app: App, config: Json) -> Volume | None:
    """The volume that the config mounts. Fly adds its details to the mount."""
    if "mounts" not in config:
        return None
    mount = config["mounts"][0]
    volume = app.volumes.get(mount["volume"])
    if not volume or volume.state != "created":
        raise Refusal(400, f"invalid_argument: volume {mount['volume']} not found")
    lifecycle.age_volume(fly, app, volume)
    mount.update(name=volume.name, size_gb=volume.size_gb)
    if volume.encrypted:
        mount["encrypted"] = True
    return volume


def _new_instance(fly: Account, app: App, machine: Machine, config: Json, fields: Json) -> None:
    machine.config = config
    lifecycle.new_version(fly, machine)
    machine.secrets = {} if fields.get("skip_secrets") else {name: each.value for name, each in app.secrets.items()}
    if fields.get("lease_ttl", 0) > 0:
        leases.take(fly, machine, fields["lease_ttl"])
