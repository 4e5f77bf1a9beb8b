"""Where Fly puts a machine or a volume, and how it moves them."""

import dataclasses

from clouds.fly import lifecycle, shapes
from clouds.fly.account import Account, Refusal
from clouds.fly.state import App, Json, Machine

# superfly/docs, machines/guides-examples/machine-placement: a region may be an area, or a list in order of preference.
US = ["iad", "ord", "dfw", "ewr", "lax", "sjc"]
AREAS = {
    "us": US,
    "usa": US,
    "na": [*US, "yyz"],
    "sa": ["gru"],
    "eu": ["ams", "arn", "cdg", "fra", "lhr"],
    "apac": ["sin", "nrt", "syd", "bom"],
    "any": US,
}
# Some of those in flyctl, internal/command/launch/plan_builder.go. Assumed: the API also takes the successor.
CLOSED = {"sea": "sjc", "bos": "ewr", "mad": "cdg"}


def choices(region: str) -> list[str]:
    return [code for part in region.split(",") for code in AREAS.get(part) or [shapes.region(CLOSED.get(part, part))]]


def region_with_room(fly: Account, region: str) -> str:
    for code in choices(region):
        if code not in fly.full_regions:
            return code
    raise Refusal(422, "could not find a candidate host", "insufficient_capacity")


def fits(fly: Account, guest: Json, hint: Json) -> bool:
    """Whether a volume's host has room for a machine. flyctl sends `compute` with each volume so that it has."""
    has_memory = guest["memory_mb"] <= max(fly.spare_memory, hint.get("memory_mb", 0))
    return bool(has_memory and guest.get("gpu_kind") in (None, hint.get("gpu_kind")))


def migrate(fly: Account, app: App, machine: Machine, region: str | None = None) -> None:
    """superfly/docs, reference/machine-migration and volumes/volume-states: the machine keeps its id and gets a new
    address; its data goes to a volume with a new id; the old volume is `pending_destroy` for a week."""
    machine.region = region or machine.region
    machine.private_ip = f"fdaa:0:1:a7b:2:0:{fly.state.next('migration'):x}:2"
    for mount in machine.config.get("mounts", []):
        old = app.volumes[mount["volume"]]
        copy = dataclasses.replace(old, id=f"vol_{fly.state.next('volume'):016}", region=machine.region, snapshots=[])
        app.volumes[copy.id], mount["volume"] = copy, copy.id
        old.state, old.machine_id = "pending_destroy", None
    lifecycle.new_version(fly, machine)
