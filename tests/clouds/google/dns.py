"""Routes Cloud DNS's requests. A write shows in reads at once, though its change may still be pending."""

from clouds.google import bodies, records, shapes, zones
from clouds.google.errors import Refusal, dns_exists, dns_not_found, dns_required
from clouds.google.model import Google, Json, Progress, Zone, moment, uuid_of
from clouds.google.paging import page
from clouds.kit import Request


def objects(cloud: Google) -> list[str]:
    found = []
    for path, zone in cloud.state.zones.items():
        added = [key for key in zone.records if key not in records.defaults(zone)]
        found += [f"managed-zone {path}", *(f"record-set {path}/rrsets/{name}/{kind}" for name, kind in added)]
    return found


def route(cloud: Google, request: Request, user: str) -> Json:
    parts, query = request.segments[2:], request.query
    path = "/".join(parts[:4])
    match request.method, parts[3:]:
        case "POST", []:
            zone = zones.create(cloud, bodies.read(request, shapes.ZONE))
            if cloud.state.zones.setdefault(f"{path}/{zone.shown['name']}", zone) is not zone:
                raise dns_exists("entity.managedZone", zone.shown["name"])
            return zone.shown
        case "GET", []:
            own = [zone.shown for key, zone in sorted(cloud.state.zones.items()) if key.startswith(f"{path}/")]
            found = [zone for zone in own if query.get("dnsName") in (None, zone["dnsName"])]
            return {"kind": "dns#managedZonesListResponse", **page(cloud, query, "managedZones", found)}
        case _, [name, *_]:
            for key, zone in cloud.state.zones.items():
                if path in (key, f"{key.rpartition('/')[0]}/{zone.shown['id']}"):
                    return _in_zone(cloud, request, key, user)
            raise dns_not_found("parameters.managedZone", name)
    raise Refusal.no_route(request)


def _in_zone(cloud: Google, request: Request, path: str, user: str) -> Json:
    zone, query = cloud.state.zones[path], request.query
    match request.method, request.segments[6:]:
        case "GET", []:
            return zone.shown
        case "PUT" | "PATCH", []:
            return _update(cloud, request, zone, user)
        case "DELETE", []:
            if len(zone.records) > len(records.defaults(zone)):
                message = f"The resource named '{zone.shown['name']}' cannot be deleted because it is not empty"
                raise Refusal(400, "containerNotEmpty", message)
            del cloud.state.zones[path]
            return {}
        case "GET", ["operations", key]:
            return _poll(zone.operations, "parameters.operation", key)
        case "POST", ["changes"]:
            body = bodies.read(request, shapes.CHANGE)
            return _change(cloud, zone, body.get("deletions", []), body.get("additions", []))
        case "GET", ["changes", key]:
            return _poll(zone.changes, "parameters.changeId", key)
        case "GET", ["changes"]:
            changes = [change.shown for change in zone.changes.values()]
            changes = changes[::-1] if query.get("sortOrder") == "descending" else changes
            return {"kind": "dns#changesListResponse", **page(cloud, query, "changes", changes)}
        case _, ["rrsets", *_]:
            return _record_sets(cloud, request, zone)
    raise Refusal.no_route(request)


def _record_sets(cloud: Google, request: Request, zone: Zone) -> Json:
    match request.method, request.segments[7:]:
        case "GET", []:
            name, kind = request.query.get("name", "").lower(), request.query.get("type", "")
            if kind and not name:
                raise dns_required("parameters.name")
            ordered = sorted(zone.records, key=lambda key: (key[0].split(".")[::-1], key[1]))
            found = [zone.records[key] for key in ordered if name in ("", key[0]) and kind in ("", key[1])]
            return {"kind": "dns#resourceRecordSetsListResponse", **page(cloud, request.query, "rrsets", found)}
        case "POST", []:
            return dict(_change(cloud, zone, [], [bodies.read(request, shapes.RECORD_SET)])["additions"][0])
        case "GET" | "PATCH" | "DELETE", [name, kind]:
            if not (record := zone.records.get((name.lower(), kind))):
                raise dns_not_found("parameters.name", name)
            if request.method == "GET":
                return record
            new = [record | bodies.read(request, shapes.RECORD_SET)] if request.method == "PATCH" else []
            return dict(_change(cloud, zone, [record], new).get("additions", [{}])[0])
    raise Refusal.no_route(request)


def _change(cloud: Google, zone: Zone, deletions: list[Json], additions: list[Json]) -> Json:
    done = records.change(zone, deletions, additions)
    key, now = str(len(zone.changes) + 1), moment(cloud.state.next_serial(), "Z")
    shown = {"kind": "dns#change", "id": key, "startTime": now, "status": "pending", **done}
    zone.changes[key] = Progress(shown, cloud.change_polls)
    return shown


def _update(cloud: Google, request: Request, zone: Zone, user: str) -> Json:
    old, body = zone.shown, bodies.read(request, shapes.ZONE)
    if request.method == "PATCH":
        body = bodies.merged(old, request.json() or {})
    zone.shown = zones.replaced(cloud, old, body)
    serial = cloud.state.next_serial()
    shown: Json = {
        "kind": "dns#operation",
        "id": uuid_of(serial),
        "type": "UPDATE",
        "user": user,
        "startTime": moment(serial, "Z"),
        "status": "pending",
        "zoneContext": {"oldValue": old, "newValue": zone.shown},
    }
    zone.operations[shown["id"]] = Progress(shown, cloud.change_polls)
    return shown


def _poll(known: dict[str, Progress], field: str, key: str) -> Json:
    if not (progress := known.get(key)):
        raise dns_not_found(field, key)
    progress.polls_left -= 1
    if progress.polls_left < 0:
        progress.shown["status"] = "done"
    return progress.shown
