"""Volumes. A destroyed one still answers 200."""

import re

from clouds.fly import lifecycle, placement, shapes
from clouds.fly.account import Account, Refusal
from clouds.fly.machine_config import GUEST
from clouds.fly.state import NOW, NOW_SECONDS, App, Json, Volume, iso
from clouds.kit import Request, Response, reply

UPDATE = {"auto_backup_enabled": bool, "snapshot_retention": int}
CREATE = {
    **UPDATE,
    **dict.fromkeys(["name", "region", "compute_image", "fstype", "snapshot_id"], str),
    **dict.fromkeys(["encrypted", "require_unique_zone", "unique_zone_app_wide"], bool),
    "size_gb": int,
    "compute": GUEST,
}


def take_snapshot(fly: Account, volume: Volume) -> str:
    number = fly.state.next("snapshot")
    identity = {"id": f"vs_{number:023}", "digest": f"{number:032x}-1", "created_at": iso(NOW_SECONDS + number)}
    sizes = {"size": 36007729, "volume_size": volume.size_gb << 30}
    volume.snapshots.append({**identity, **sizes, "status": "created", "retention_days": volume.snapshot_retention})
    return identity["id"]


def _require_snapshot(app: App, snapshot_id: str, size_gb: int) -> None:
    # superfly/docs, volumes/volume-manage: a deleted volume's snapshots stay. The refusals' words are assumed.
    sizes = {each["id"]: each["volume_size"] for volume in app.volumes.values() for each in volume.snapshots}
    if snapshot_id not in sizes:
        raise Refusal(400, "snapshot not found")
    if size_gb << 30 < sizes[snapshot_id]:
        raise Refusal(400, "the volume must be at least as large as its snapshot")


def _retention(days: int) -> int:
    # superfly/docs, machines/api/volumes-resource.
    if not 1 <= days <= 60:
        raise Refusal(400, "snapshot_retention must be between 1 and 60")
    return days


def _size(size_gb: int) -> int:
    if not 1 <= size_gb <= 500:
        raise Refusal(400, "size_gb must be between 1 and 500")
    return size_gb


def _create(fly: Account, app: App, fields: Json) -> Volume:
    if not re.fullmatch("[a-z0-9_]{1,30}", fields.get("name", "")):
        raise Refusal(400, "name must be at most 30 lowercase letters, digits and underscores")
    volume = Volume(
        name=fields["name"],
        region=placement.region_with_room(fly, fields.get("region", "")),
        size_gb=_size(fields.get("size_gb", 3)),
        encrypted=fields.get("encrypted", True),
        snapshot_retention=_retention(fields.get("snapshot_retention", 5)),
        compute=fields.get("compute", {}),
        auto_backup_enabled=fields.get("auto_backup_enabled", True),
        id=f"vol_{fly.state.next('volume'):016}",
    )
    if "snapshot_id" in fields:
        _require_snapshot(app, fields["snapshot_id"], volume.size_gb)
        # superfly/docs, volumes/volume-states.
        volume.state, volume.restores_in, volume.restored_from = "restoring", 2, fields["snapshot_id"]
    if volume.auto_backup_enabled:
        take_snapshot(fly, volume)
    app.volumes[volume.id] = volume
    return volume


def _shown(volume: Volume) -> Json:
    if volume.host_status != "ok":
        # No source says what is left of a volume whose host is down, so the least is assumed.
        return {name: getattr(volume, name) for name in ("id", "name", "state", "region", "host_status")}
    blocks = volume.size_gb * 256000 if volume.machine_id else 0
    return {
        "id": volume.id,
        "name": volume.name,
        "state": volume.state,
        "size_gb": volume.size_gb,
        "region": volume.region,
        "zone": "84d3",
        "encrypted": volume.encrypted,
        "attached_machine_id": volume.machine_id,
        "attached_alloc_id": None,
        "created_at": NOW,
        **dict.fromkeys(["blocks", "blocks_free", "blocks_avail"], blocks),
        "block_size": 4096 if blocks else 0,
        "fstype": "ext4" if blocks else "",
        "snapshot_retention": volume.snapshot_retention,
        "auto_backup_enabled": volume.auto_backup_enabled,
        "host_dedication_key": "",
        "host_status": "ok",
    }


def route(fly: Account, app: App, request: Request, path: list[str]) -> Response | None:
    shapes.only_parameters(request, "summary")
    match request.method, path:
        case "GET", []:
            for volume in app.volumes.values():
                lifecycle.age_volume(fly, app, volume)
            return reply(200, [_shown(volume) for volume in app.volumes.values() if volume.state != "destroyed"])
        case "POST", []:
            return reply(200, _shown(_create(fly, app, shapes.body(request, CREATE))))
        case _, [volume_id, *action]:
            found = app.volumes.get(volume_id)
            if not found or (found.is_deleted and request.method != "GET"):
                raise Refusal(404, "volume not found")
            lifecycle.age_volume(fly, app, found)
            return _act(fly, found, request, action)
    return None


def _act(fly: Account, volume: Volume, request: Request, action: list[str]) -> Response | None:
    match request.method, action:
        case "GET", []:
            pass
        case "PUT", []:
            fields = shapes.body(request, UPDATE)
            _retention(fields.get("snapshot_retention", volume.snapshot_retention))
            vars(volume).update(fields)
        case "GET", ["snapshots"]:
            return reply(200, volume.snapshots)
        case "POST", ["snapshots"]:
            take_snapshot(fly, volume)
            return Response(200)
        case "PUT", ["extend"]:
            size_gb = _size(shapes.body(request, {"size_gb": int}).get("size_gb", 0))
            if size_gb <= volume.size_gb:
                raise Refusal(400, f"size_gb must be larger than the current size, {volume.size_gb}")
            volume.size_gb = size_gb
            return reply(200, {"volume": _shown(volume), "needs_restart": False})
        case "DELETE", []:
            if volume.machine_id:
                raise Refusal(412, f"failed_precondition: volume is currently bound to machine: {volume.machine_id}")
            # superfly/docs: the answer says `destroyed`, and volumes/volume-states keeps it for a day.
            volume.state = "pending_destroy"
            return reply(200, {**_shown(volume), "state": "destroyed"})
        case _:
            return None
    return reply(200, _shown(volume))
