"""Creating and updating machines: each launches a new instance from a whole config."""

from clouds.fly import leases, lifecycle, machine_config, secrets, shapes, volumes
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
    region = volumes.region_with_room(fly, fields.get("region") or (volume.region if volume else "ord"))
    if volume and volume.region != region:
        raise Refusal(400, f"invalid_argument: volume {volume.id} is in {volume.region}, not in {region}")
    if volume and volume.machine_id:
        raise Refusal(412, f"failed_precondition: volume is currently bound to machine: {volume.machine_id}")
    number = fly.state.next("machine")
    private_ip = f"fdaa:0:1:a7b:1:0:{number:x}:2"
    machine = Machine(f"{0xA000 + number:014x}", name or f"aged-thunder-{number}", region, private_ip)
    app.machines[machine.id] = machine
    if volume:
        volume.machine_id = machine.id
    _new_instance(fly, app, machine, config, fields)
    if not fields.get("skip_launch"):
        lifecycle.begin(fly, machine, "launch", "created", "started")
    return machine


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
    # Only a machine that was meant to be running boots again.
    boots = (machine.next_state or machine.state) in ("started", "failed") and not fields.get("skip_launch")
    machine.old_instances.append(machine.instance_id)
    _new_instance(fly, app, machine, config, fields)
    lifecycle.begin(fly, machine, "update", "replacing", "started" if boots else "stopped")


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
    machine.instance_id = f"01H{fly.state.next('instance'):023}"
    machine.secrets = {} if fields.get("skip_secrets") else {name: each.value for name, each in app.secrets.items()}
    if fields.get("lease_ttl", 0) > 0:
        leases.take(fly, machine, fields["lease_ttl"])
