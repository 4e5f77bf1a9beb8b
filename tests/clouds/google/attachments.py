"""The disks of an instance."""

import itertools

from clouds.google import disks, links
from clouds.google.errors import in_use, invalid, not_found
from clouds.google.instance_settings import flag, require_stopped
from clouds.google.links import LINK, relative
from clouds.google.model import Json, Write


def attach(write: Write, field: str, given: Json) -> None:
    attached = write.target["disks"]
    index = next(number for number in itertools.count() if all(disk["index"] != number for disk in attached))
    scratch = given.get("type") == "SCRATCH"
    number = sum(disk["type"] == "SCRATCH" for disk in attached) if scratch else index
    attachment = {
        "kind": "compute#attachedDisk",
        "type": given.get("type", "PERSISTENT"),
        "mode": given.get("mode", "READ_WRITE"),
        "deviceName": given.get("deviceName") or f"{'local-ssd' if scratch else 'persistent-disk'}-{number}",
        "index": index,
        "boot": given.get("boot", False),
        "autoDelete": given.get("autoDelete", False),
        "interface": given.get("interface", "SCSI"),
    }
    if any(disk["deviceName"] == attachment["deviceName"] for disk in attached):
        raise invalid(f"{field}.deviceName", attachment["deviceName"], "The device name is already in use.")
    if attachment["boot"] and any(disk["boot"] for disk in attached):
        raise invalid(f"{field}.boot", "true", "An instance can have only one boot disk.")
    if scratch:
        attachment["diskSizeGb"] = given.get("initializeParams", {}).get("diskSizeGb", given.get("diskSizeGb", "375"))
    else:
        path = _source(write, field, given, index)
        disk = write.state.resources[path]
        for user, other in disks.uses(write.state, LINK + path):
            shared = disk.get("accessMode") == "READ_WRITE_MANY" or other["mode"] == attachment["mode"] == "READ_ONLY"
            if not shared or user == LINK + write.path:
                raise in_use("disk", path, relative(user))
        disk["lastAttachTimestamp"] = write.now
        attachment |= {"source": LINK + path, "diskSizeGb": disk["sizeGb"]}
        attachment |= {key: disk[key] for key in ("licenses", "guestOsFeatures", "architecture") if key in disk}
    attached.insert(index, attachment)


def _source(write: Write, field: str, given: Json, index: int) -> str:
    params = given.get("initializeParams")
    if bool(given.get("source")) == bool(params):
        raise invalid(field, "", "Exactly one of 'source' and 'initializeParams' must be specified.")
    if not params:
        path = links.zonal(write, f"{field}.source", given["source"], "disks")
        if path not in write.state.resources:
            raise not_found(path)
        return path
    if given.get("boot") and not (params.get("sourceImage") or params.get("sourceSnapshot")):
        raise invalid(f"{field}.initializeParams.sourceImage", "", "A boot disk needs a source image or snapshot.")
    name = params.get("diskName") or write.target["name"] + (f"-{index}" if index else "")
    links.check_name(f"{field}.initializeParams.diskName", name)
    path = f"projects/{write.project}/zones/{write.place}/disks/{name}"
    # As documented, a disk that already has this name is attached instead of a new one.
    if path not in write.state.resources:
        body = {**params, "sizeGb": params.get("diskSizeGb"), "type": params.get("diskType")}
        disks.create(write, path, {**body, "guestOsFeatures": given.get("guestOsFeatures")})
    return path


def attach_disk(write: Write) -> None:
    if not write.body.get("source"):
        raise invalid("resource.source", "", "Source url of disk is missing.")
    if write.body.get("boot"):
        require_stopped(write)
    attach(write, "resource", write.body)


def detach_disk(write: Write) -> None:
    attachment = _named(write)
    if attachment["boot"]:
        require_stopped(write)
    write.target["disks"].remove(attachment)
    if "source" in attachment:
        write.state.resources[relative(attachment["source"])]["lastDetachTimestamp"] = write.now


def set_auto_delete(write: Write) -> None:
    _named(write)["autoDelete"] = flag(write, "autoDelete")


def _named(write: Write) -> Json:
    name = write.query["deviceName"]
    attached: list[Json] = write.target["disks"]
    for attachment in attached:
        if attachment["deviceName"] == name:
            return attachment
    raise invalid("deviceName", name, f"No attached disk found with device name '{name}'")
