"""The life of an instance: made, read, rewritten, stopped, started and deleted."""

import copy
import re

from clouds.google import attachments, catalog, disks, fingerprints, interfaces, links
from clouds.google import instance_settings as settings
from clouds.google.errors import Refusal, invalid, not_ready
from clouds.google.model import Json, State, Write, put

_NEEDS_RESTART = ("advancedMachineFeatures", "displayDevice", "guestAccelerators", "minCpuPlatform")
_FIXED = ("hostname", "confidentialInstanceConfig", "networkPerformanceConfig", "reservationAffinity")
_LIVE = ("description", "resourcePolicies", "keyRevocationActionType", "privateIpv6GoogleAccess")


def view(_: State, instance: Json) -> Json:
    shown = copy.deepcopy(instance)
    shown["fingerprint"] = fingerprints.of(instance)
    shown["tags"]["fingerprint"] = fingerprints.of(instance["tags"])
    shown["metadata"]["fingerprint"] = settings.metadata_fingerprint(instance)
    for interface in shown["networkInterfaces"]:
        interface["fingerprint"] = fingerprints.of(interface)
    running = instance.get("minCpuPlatform", "Intel Broadwell")
    shown["cpuPlatform"] = running if instance["status"] == "RUNNING" else "Unknown CPU Platform"
    return shown


def insert(write: Write) -> None:
    body = write.body
    if not body.get("disks") or not body["disks"][0].get("boot"):
        raise invalid("resource.disks", "", "The first disk must be a boot disk.")
    if not body.get("networkInterfaces"):
        raise invalid("resource.networkInterfaces", "", "At least one network interface is required.")
    if body.get("hostname") and not re.fullmatch(rf"{links.NAME}(\.{links.NAME})+", body["hostname"]):
        raise invalid("resource.hostname", body["hostname"], "Must be a fully qualified domain name.")
    write.state.resources[write.path] = {
        **links.identity(write, "instance", write.path),
        **{key: body[key] for key in _FIXED if body.get(key)},
        "status": "RUNNING",
        "lastStartTimestamp": write.now,
        "startRestricted": False,
        "satisfiesPzi": True,
        "shieldedInstanceIntegrityPolicy": {"updateAutoLearnPolicy": True},
        "disks": [],
        "networkInterfaces": [],
    }
    _configure(write)
    asked = [disk for disk in body["disks"] if disk.get("type") == "SCRATCH"]
    if own := catalog.OWN_SSDS.get(links.last(write.target["machineType"])):
        brought = [{"type": "SCRATCH", "interface": "NVME", "autoDelete": True, "diskSizeGb": str(gb)} for gb in own]
        body["disks"] = [disk for disk in body["disks"] if disk not in asked] + brought
    for index, disk in enumerate(body["disks"]):
        attachments.attach(write, f"resource.disks[{index}]", disk)
    for index, interface in enumerate(body["networkInterfaces"]):
        interfaces.add(write, f"resource.networkInterfaces[{index}]", interface)


def _configure(write: Write) -> None:
    """Sets all that both an insert and an update set. What the body leaves out returns to its default."""
    instance, body = write.target, write.body
    instance["machineType"] = catalog.machine_type(write)
    instance["canIpForward"] = body.get("canIpForward", False)
    instance["deletionProtection"] = body.get("deletionProtection", False)
    instance["tags"] = settings.tags(body.get("tags", {}))
    instance["metadata"] = settings.metadata(body.get("metadata", {}))
    instance["scheduling"] = settings.scheduling(body.get("scheduling", {}), instance["machineType"])
    instance["shieldedInstanceConfig"] = settings.SHIELDING | body.get("shieldedInstanceConfig", {})
    put(instance, "labels", fingerprints.checked_labels(body))
    put(instance, "serviceAccounts", settings.service_accounts(body.get("serviceAccounts", [])))
    for key in _LIVE + _NEEDS_RESTART:
        put(instance, key, body.get(key))


def update(write: Write) -> None:
    instance, body = write.target, write.body
    fingerprints.check("Instance", body.get("fingerprint"), fingerprints.of(instance))
    for key in ("name", *_FIXED):
        if (body.get(key) or None) != instance.get(key):
            raise invalid(f"resource.{key}", body.get(key, ""), "It cannot be changed.")
    for key, name in (("disks", "deviceName"), ("networkInterfaces", "name")):
        if [item.get(name) for item in body.get(key, [])] != [item[name] for item in instance[key]]:
            raise invalid(f"resource.{key}", "", "An update must repeat them as they are.")
    before = dict(instance)
    _configure(write)
    disruptive = (*_NEEDS_RESTART, "machineType", "serviceAccounts", "shieldedInstanceConfig")
    if instance["status"] != "TERMINATED" and any(
        _set(instance.get(key)) != _set(before.get(key)) for key in disruptive
    ):
        if write.query.get("mostDisruptiveAllowedAction") != "RESTART":
            raise Refusal(400, "invalid", "The update needs a RESTART, which mostDisruptiveAllowedAction forbids.")
        stop(write)
        start(write)


def _set(value: object) -> object:
    """A value without its zero fields, which a client need not repeat."""
    return ({key: item for key, item in value.items() if item} if isinstance(value, dict) else value) or None


def _move(write: Write, sources: tuple[str, ...], status: str, timestamp: str) -> None:
    if write.target["status"] == status:
        return
    if write.target["status"] not in sources:
        raise not_ready(write.path)
    write.target.update({"status": status, timestamp: write.now})
    interfaces.sync_ephemeral(write)


def start(write: Write) -> None:
    if not any(disk["boot"] for disk in write.target["disks"]):
        raise invalid("resource.disks", "", "The instance has no boot disk.")
    _move(write, ("TERMINATED",), "RUNNING", "lastStartTimestamp")


def _require_choice_for_ssds(write: Write) -> None:
    """Sources: the discovery document, and the reply that skypilot-org/skypilot issue 2586 quotes."""
    if "discardLocalSsd" not in write.query and any(disk["type"] == "SCRATCH" for disk in write.target["disks"]):
        raise Refusal(400, "badRequest", "VM has a Local SSD attached but an undefined value for `discard-local-ssd`.")


def stop(write: Write) -> None:
    _require_choice_for_ssds(write)
    _move(write, ("RUNNING", "SUSPENDED"), "TERMINATED", "lastStopTimestamp")


def suspend(write: Write) -> None:
    _require_choice_for_ssds(write)
    _move(write, ("RUNNING",), "SUSPENDED", "lastSuspendedTimestamp")


def resume(write: Write) -> None:
    _move(write, ("SUSPENDED",), "RUNNING", "lastStartTimestamp")


def delete(write: Write) -> None:
    if write.target["deletionProtection"]:
        raise invalid("resource.deletionProtection", "true", "Resource cannot be deleted while it is protected.")
    for attachment in write.state.resources.pop(write.path)["disks"]:
        if source := attachment.get("source"):
            write.state.resources[links.relative(source)]["lastDetachTimestamp"] = write.now
            if attachment["autoDelete"] and not disks.uses(write.state, source):
                del write.state.resources[links.relative(source)]
