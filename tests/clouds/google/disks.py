"""Persistent disks."""

from clouds.google import catalog, links
from clouds.google.errors import Refusal, in_use, invalid, not_found, required
from clouds.google.fingerprints import checked_labels
from clouds.google.links import LINK, last, relative
from clouds.google.model import Json, State, Write, put

_LARGEST_GB = 65536
# What can be tuned on each type of disk, with its default.
_TUNING: dict[str, Json] = {
    "pd-extreme": {"provisionedIops": "100000"},
    "hyperdisk-balanced": {
        "provisionedIops": "3000",
        "provisionedThroughput": "140",
        "accessMode": "READ_WRITE_SINGLE",
    },
    "hyperdisk-extreme": {"provisionedIops": "2500", "accessMode": "READ_WRITE_SINGLE"},
    "hyperdisk-throughput": {"provisionedThroughput": "180", "accessMode": "READ_WRITE_SINGLE"},
    "hyperdisk-ml": {"provisionedThroughput": "400", "accessMode": "READ_WRITE_SINGLE"},
}
_TUNABLE = ("provisionedIops", "provisionedThroughput", "accessMode")
_SOURCES = {
    "sourceImage": "global/images/(?:family/)?[^/]+",
    "sourceSnapshot": "global/snapshots/[^/]+",
    "sourceDisk": "zones/[^/]+/disks/[^/]+",
}


def uses(state: State, link: str) -> list[tuple[str, Json]]:
    """Each instance that has the disk, with its attachment."""
    return [
        (instance["selfLink"], attachment)
        for instance in state.all("instances")
        for attachment in instance["disks"]
        if attachment.get("source") == link
    ]


def view(state: State, disk: Json) -> Json:
    shown = dict(disk)
    put(shown, "users", [user for user, _ in uses(state, disk["selfLink"])])
    return shown


def insert(write: Write) -> None:
    put(write.body, "sourceImage", write.body.get("sourceImage") or write.query.get("sourceImage"))
    create(write, write.path, write.body)


def create(write: Write, path: str, body: Json) -> None:
    reference = body.get("type") or f"zones/{write.place}/diskTypes/pd-standard"
    kind = links.zonal(write, "resource.type", reference, "diskTypes")
    if last(kind) not in catalog.DISK_TYPES - {"local-ssd"}:
        raise invalid("resource.type", reference, "The referenced diskType resource cannot be found.")
    disk = {**links.identity(write, "disk", path), "status": "READY", "type": LINK + kind}
    source_size = _fill_from_source(write, disk, body)
    disk["sizeGb"] = _size(body.get("sizeGb") or str(source_size or 500), max(source_size, 1))
    disk["physicalBlockSizeBytes"] = body.get("physicalBlockSizeBytes", "4096")
    if disk["physicalBlockSizeBytes"] not in ("4096", "16384"):
        raise invalid("resource.physicalBlockSizeBytes", disk["physicalBlockSizeBytes"], "Must be 4096 or 16384.")
    put(disk, "labels", checked_labels(body))
    for field in ("description", "architecture", "licenses", "guestOsFeatures", "resourcePolicies", "storagePool"):
        put(disk, field, body.get(field) or disk.get(field))
    disk |= _TUNING.get(last(kind), {})
    _tune(disk, {field: body[field] for field in _TUNABLE if field in body})
    write.state.resources[path] = disk


def _fill_from_source(write: Write, disk: Json, body: Json) -> int:
    """Returns the source's size, or 0 for a blank disk."""
    given = [field for field in _SOURCES if body.get(field)]
    if not given:
        return 0
    field = given[0]
    if len(given) > 1:
        raise invalid(f"resource.{field}", body[field], "A disk can have only one source.")
    path = links.resolve(write, f"resource.{field}", body[field], _SOURCES[field])
    source = write.state.resources.get(path) if field == "sourceDisk" else catalog.get(write.cloud, path)
    if not source:
        raise not_found(path)
    disk |= {field: source["selfLink"], f"{field}Id": source["id"]}
    disk |= {key: source[key] for key in ("licenses", "guestOsFeatures", "architecture") if key in source}
    return int(source.get("diskSizeGb") or source["sizeGb"])


def _size(size: str, least: int) -> str:
    if not least <= int(size) <= _LARGEST_GB:
        raise invalid("resource.sizeGb", size, f"Disk size must be from {least} GB to {_LARGEST_GB} GB.")
    return size


def _tune(disk: Json, values: Json) -> None:
    for field, value in values.items():
        if field not in _TUNING.get(last(disk["type"]), {}):
            raise invalid(f"resource.{field}", value, f"Cannot be set on a disk of type {last(disk['type'])}.")
        disk[field] = value


def update(write: Write) -> None:
    mask = write.query.get("updateMask") or write.query.get("paths")
    if not mask:
        raise required("updateMask")
    for field in mask.split(","):
        if field not in write.body:
            raise required(f"resource.{field}")
        if field == "sizeGb":
            resize(write)
        else:
            _tune(write.target, {field: write.body[field]})


def resize(write: Write) -> None:
    size, old = write.body.get("sizeGb", "0"), write.target["sizeGb"]
    if int(size) <= int(old):
        raise Refusal(400, "invalid", f"New disk size '{size}' GiB must be larger than existing size '{old}' GiB.")
    write.target["sizeGb"] = _size(size, 1)
    for _, attachment in uses(write.state, write.target["selfLink"]):
        attachment["diskSizeGb"] = size


def delete(write: Write) -> None:
    if used := uses(write.state, write.target["selfLink"]):
        raise in_use("disk", write.path, relative(used[0][0]))
    del write.state.resources[write.path]
