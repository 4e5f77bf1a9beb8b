"""The settings of an instance: their rules and defaults, and the methods that each change one."""

import re

from clouds.google import catalog, fingerprints
from clouds.google.errors import Refusal, invalid
from clouds.google.links import check_name, last
from clouds.google.model import Json, Write, put

_SCHEDULING_AT_REST = ("preemptible", "provisioningModel", "nodeAffinities", "minNodeCpus", "maxRunDuration")
SHIELDING = {"enableSecureBoot": False, "enableVtpm": True, "enableIntegrityMonitoring": True}


def require_stopped(write: Write) -> None:
    if write.target["status"] != "TERMINATED":
        raise Refusal(400, "resourceNotReady", f"The resource '{write.path}' is not ready: it must be stopped first")


def flag(write: Write, name: str) -> bool:
    value = write.query.get(name, "true")
    if value not in ("true", "false"):
        raise invalid(name, value, "Must be true or false.")
    return value == "true"


def metadata(given: Json) -> Json:
    items = given.get("items", [])
    keys = [item.get("key", "") for item in items]
    for key, item in zip(keys, items, strict=True):
        if not re.fullmatch(r"[a-zA-Z0-9_-]{1,128}", key) or keys.count(key) > 1:
            raise invalid("resource.metadata", key, "Keys must be unique and match '[a-zA-Z0-9-_]{1,128}'.")
        if len(item.get("value", "").encode()) > 256 * 1024:
            raise invalid("resource.metadata", key, "A value may have at most 262144 bytes.")
    return {"kind": "compute#metadata", **({"items": items} if items else {})}


def metadata_fingerprint(instance: Json) -> str:
    return fingerprints.of([instance["id"], instance["metadata"]])


def tags(given: Json) -> Json:
    items = sorted(set(given.get("items", [])))
    for tag in items:
        check_name("resource.tags.items", tag)
    if len(items) > 64:
        raise invalid("resource.tags.items", "", "At most 64 tags are allowed.")
    return {"items": items} if items else {}


def scheduling(given: Json, machine_type: str) -> Json:
    preemptible = given.get("preemptible", False) or given.get("provisioningModel") == "SPOT"
    result = {
        "onHostMaintenance": "TERMINATE" if preemptible else "MIGRATE",
        "automaticRestart": not preemptible,
        "provisioningModel": "STANDARD",
        **{key: value for key, value in given.items() if value or key == "automaticRestart"},
        "preemptible": preemptible,
    }
    if preemptible and (result["automaticRestart"] or result["onHostMaintenance"] != "TERMINATE"):
        why = "A preemptible instance must have automaticRestart false and onHostMaintenance TERMINATE."
        raise invalid("resource.scheduling.preemptible", "true", why)
    if not preemptible and result["onHostMaintenance"] == "TERMINATE" and last(machine_type).startswith("e2-"):
        why = "e2 instances do not support it unless they are preemptible."
        raise invalid("resource.scheduling.onHostMaintenance", "TERMINATE", why)
    if result["provisioningModel"] == "SPOT":
        result.setdefault("instanceTerminationAction", "STOP")
    return result


def service_accounts(given: list[Json]) -> list[Json]:
    if len(given) > 1:
        raise invalid("resource.serviceAccounts", "", "Only one service account is supported.")
    for account in given:
        if account.get("email", "") in ("", "default"):
            account["email"] = "123456789012-compute@developer.gserviceaccount.com"
        if "@" not in account["email"]:
            raise invalid("resource.serviceAccounts[0].email", account["email"], "Not an e-mail address.")
        for scope in account.get("scopes", []):
            if not scope.startswith("https://"):
                raise invalid("resource.serviceAccounts[0].scopes", scope, "A scope must be a URL.")
        put(account, "scopes", account.get("scopes"))
    return given


def set_metadata(write: Write) -> None:
    fingerprints.check("Metadata", write.body.get("fingerprint"), metadata_fingerprint(write.target))
    write.target["metadata"] = metadata(write.body)


def set_tags(write: Write) -> None:
    fingerprints.check("Tags", write.body.get("fingerprint"), fingerprints.of(write.target["tags"]))
    write.target["tags"] = tags(write.body)


def set_scheduling(write: Write) -> None:
    new = scheduling(write.body, write.target["machineType"])
    if any(new.get(key) != write.target["scheduling"].get(key) for key in _SCHEDULING_AT_REST):
        require_stopped(write)
    write.target["scheduling"] = new


def set_deletion_protection(write: Write) -> None:
    write.target["deletionProtection"] = flag(write, "deletionProtection")


def set_machine_type(write: Write) -> None:
    require_stopped(write)
    write.target["machineType"] = catalog.machine_type(write)


def set_min_cpu_platform(write: Write) -> None:
    require_stopped(write)
    platform = write.body.get("minCpuPlatform", "")
    put(write.target, "minCpuPlatform", None if platform.lower() == "automatic" else platform)


def set_service_account(write: Write) -> None:
    require_stopped(write)
    put(write.target, "serviceAccounts", service_accounts([write.body] if any(write.body.values()) else []))


def update_display(write: Write) -> None:
    require_stopped(write)
    write.target["displayDevice"] = write.target.get("displayDevice", {}) | write.body


def update_shielding(write: Write) -> None:
    require_stopped(write)
    write.target["shieldedInstanceConfig"] |= write.body
