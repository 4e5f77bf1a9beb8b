"""Routes Compute's requests."""

from collections.abc import Callable
from typing import NamedTuple

from clouds.google import (
    addresses,
    attachments,
    bodies,
    catalog,
    disks,
    fingerprints,
    instance_settings,
    instances,
    interfaces,
    operations,
    shapes,
)
from clouds.google.errors import Refusal, already_exists, invalid, not_found, not_ready, required
from clouds.google.links import LINK, check_name
from clouds.google.model import Google, Json, Write, put
from clouds.google.paging import page
from clouds.kit import Request


class Method(NamedTuple):
    action: Callable[[Write], None]
    shape: Json = {}
    http: str = "POST"
    passing_status: str | None = None
    needs: tuple[str, ...] = ()  # query parameters


_SET_LABELS = Method(fingerprints.set_labels, shapes.LABELS)
_NIC = ("networkInterface",)
_METHODS = {
    ("regions", "addresses"): {
        "insert": Method(addresses.insert, shapes.ADDRESS, passing_status="RESERVING"),
        "delete": Method(addresses.delete, http="DELETE"),
        "setLabels": _SET_LABELS,
    },
    ("zones", "disks"): {
        "insert": Method(disks.insert, shapes.DISK, passing_status="CREATING"),
        "delete": Method(disks.delete, http="DELETE", passing_status="DELETING"),
        "update": Method(disks.update, shapes.DISK, "PATCH"),
        "resize": Method(disks.resize, {"sizeGb": bodies.Int64}),
        "setLabels": _SET_LABELS,
    },
    ("zones", "instances"): {
        "insert": Method(instances.insert, shapes.INSTANCE, passing_status="PROVISIONING"),
        "delete": Method(instances.delete, http="DELETE", passing_status="STOPPING"),
        "update": Method(instances.update, shapes.INSTANCE, "PUT"),
        "start": Method(instances.start, passing_status="STAGING"),
        "stop": Method(instances.stop, passing_status="STOPPING"),
        "suspend": Method(instances.suspend, passing_status="SUSPENDING"),
        "resume": Method(instances.resume, passing_status="STAGING"),
        "setLabels": _SET_LABELS,
        "setMetadata": Method(instance_settings.set_metadata, shapes.METADATA),
        "setTags": Method(instance_settings.set_tags, shapes.TAGS),
        "setScheduling": Method(instance_settings.set_scheduling, shapes.SCHEDULING),
        "setDeletionProtection": Method(instance_settings.set_deletion_protection),
        "setMachineType": Method(instance_settings.set_machine_type, {"machineType": str}),
        "setMinCpuPlatform": Method(instance_settings.set_min_cpu_platform, {"minCpuPlatform": str}),
        "setServiceAccount": Method(instance_settings.set_service_account, shapes.SERVICE_ACCOUNT),
        "updateDisplayDevice": Method(instance_settings.update_display, shapes.DISPLAY, "PATCH"),
        "updateShieldedInstanceConfig": Method(instance_settings.update_shielding, shapes.SHIELDED, "PATCH"),
        "attachDisk": Method(attachments.attach_disk, shapes.ATTACHED_DISK),
        "detachDisk": Method(attachments.detach_disk, needs=("deviceName",)),
        "setDiskAutoDelete": Method(attachments.set_auto_delete, needs=("deviceName", "autoDelete")),
        "addAccessConfig": Method(interfaces.add_access_config, shapes.ACCESS_CONFIG, needs=_NIC),
        "updateAccessConfig": Method(interfaces.update_access_config, shapes.ACCESS_CONFIG, needs=_NIC),
        "deleteAccessConfig": Method(interfaces.delete_access_config, needs=(*_NIC, "accessConfig")),
        "updateNetworkInterface": Method(interfaces.update, shapes.INTERFACE, "PATCH", needs=_NIC),
    },
}


def route(cloud: Google, request: Request, user: str) -> Json:
    parts = request.segments[2:]
    path = "/".join(parts)
    operations.advance(cloud, path)
    match request.method, parts[2:]:
        case "GET", [_, _, "operations", _]:
            return operations.get(cloud, path).shown
        case "POST", [_, _, "operations", _, "wait"]:
            return operations.wait(cloud, path.removesuffix("/wait"))
        case _, [scope, place, collection, *_] if (scope, collection) in _METHODS:
            catalog.check_place(scope, place)
            if request.method != "GET":
                return _write(cloud, request, parts, user)
            if len(parts) == 5:
                return _list(cloud, path, request.query)
            if len(parts) == 6:
                check_name("name", parts[5])
                if resource := visible(cloud).get(path):
                    return _view(cloud, resource)
                raise not_found(path)
        case "GET", ["aggregated", "addresses" | "disks" | "instances" as collection]:
            prefix = path.partition("aggregated")[0]
            own = [key for key in sorted(visible(cloud)) if key.startswith(prefix) and key.split("/")[-2] == collection]
            listed = page(cloud, request.query, "items", [{"path": key} for key in own])
            places: Json = {}
            for key in (each["path"] for each in listed.pop("items", [])):
                place = places.setdefault("/".join(key.split("/")[-4:-2]), {collection: []})
                place[collection].append(_view(cloud, visible(cloud)[key]))
            return {**listed, "items": places}
        case "GET", ["zones" | "regions" as scope]:
            names = catalog.ZONES if scope == "zones" else list(catalog.REGIONS)
            known = [catalog.get(cloud, f"{path}/{name}") for name in sorted(names)]
            return {"kind": f"compute#{scope[:-1]}List", **page(cloud, request.query, "items", known)}
        case "GET", (
            ["zones" | "regions", _]
            | ["global", "images" | "networks" | "snapshots", _, *_]
            | [_, _, "machineTypes" | "diskTypes" | "subnetworks", _]
        ):
            return catalog.get(cloud, path)
    raise Refusal.no_route(request)


def visible(cloud: Google) -> dict[str, Json]:
    """The resources as a reader finds them: with those being made, and in their passing states."""
    resources = dict(cloud.state.resources)
    for operation in operations.unfinished(cloud):
        if operation.path in resources or "id" in operation.passing:
            resources[operation.path] = {**resources.get(operation.path, {}), **operation.passing}
    return resources


def _view(cloud: Google, resource: Json) -> Json:
    views = {"compute#instance": instances.view, "compute#disk": disks.view, "compute#address": addresses.view}
    shown = views[resource["kind"]](cloud.state, resource)
    return {**shown, "labelFingerprint": fingerprints.of(resource.get("labels"))}


def _list(cloud: Google, path: str, query: dict[str, str]) -> Json:
    if query.get("maxResults", "").isdecimal() and int(query["maxResults"]) > 500:
        raise invalid("maxResults", query["maxResults"], "Must be at most 500.")
    found = [_view(cloud, item) for key, item in sorted(visible(cloud).items()) if key.startswith(f"{path}/")]
    kind = {"addresses": "address", "disks": "disk", "instances": "instance"}[path.rpartition("/")[2]]
    answer = {"kind": f"compute#{kind}List", "id": path, "selfLink": LINK + path, **page(cloud, query, "items", found)}
    put(answer, "items", answer["items"])
    return answer


def _write(cloud: Google, request: Request, parts: list[str], user: str) -> Json:
    match parts[5:]:
        case []:
            verb = "insert"
        case [_]:
            verb = "delete" if request.method == "DELETE" else "update"
        case [_, verb] if verb not in ("insert", "delete", "update"):
            pass
        case _:
            raise Refusal.no_route(request)
    method = _METHODS[parts[2], parts[4]].get(verb)
    if not method or method.http != request.method:
        raise Refusal.no_route(request)
    path, query = "/".join(parts[:6]), request.query
    if earlier := operations.repeated(cloud, path, query):
        return earlier
    if missing := [name for name in method.needs if name not in query]:
        raise required(missing[0])
    body = bodies.read(request, method.shape)
    if verb == "insert":
        check_name("resource.name", body.get("name", ""))
        path += f"/{body['name']}"
        if path in visible(cloud):
            raise already_exists(path)
    elif path not in cloud.state.resources:
        raise not_ready(path) if path in visible(cloud) else not_found(path)
    write = Write(cloud, cloud.state, path, body, query, cloud.state.next_serial())
    return operations.start(write, verb, method.action, method.passing_status, user)
