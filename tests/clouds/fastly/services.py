"""Services. A deleted one still answers 200 to a read."""

import math
import urllib.parse

from clouds.fastly import forms, versions
from clouds.fastly.account import Account, bad_request, duplicate, not_found
from clouds.fastly.state import NOW, TIMES, Json, Service
from clouds.kit import Request, Response, reply

UPDATE = {"name": forms.text(), "comment": forms.BLANK}
CREATE = {**UPDATE, "type": forms.choice("vcl wasm")}
PAGING = {
    "page": forms.number(1, low=1),
    "per_page": forms.number(20, low=1),
    "sort": forms.choice("created"),
    "direction": forms.choice("ascend descend"),
}


def _shown(service: Service) -> Json:
    return {
        **TIMES,
        "deleted_at": NOW if service.deleted else None,
        "id": service.id,
        "name": service.name,
        "comment": service.comment,
        "type": service.type,
        "customer_id": "ExampleCustomer0000001",
        "publish_key": "",
        "paused": False,
        "versions": [versions.shown(service, version) for version in service.versions],
        "environments": versions.environments(service),
    }


def _visible(fastly: Account) -> list[Service]:
    return [service for service in fastly.state.live_services if service.id not in fastly.hidden_services]


def _require_free_name(fastly: Account, name: str | None) -> None:
    if not name:
        raise bad_request("Missing required parameter 'name'")
    if any(service.name == name for service in fastly.state.live_services):
        raise duplicate("service", name)


def route(fastly: Account, request: Request, path: list[str]) -> Response | None:
    match request.method, path:
        case "GET", []:
            return _page(fastly, request)
        case "POST", []:
            fields = {**forms.defaults(CREATE), **forms.read(request, CREATE)}
            _require_free_name(fastly, fields["name"])
            service = Service(
                fastly.state.new_id("Service"), fields["name"], fields["comment"], fields["type"] or "vcl"
            )
            versions.add_empty(service)
            fastly.state.services[service.id] = service
            return reply(200, _shown(service))
        case "GET", ["search"]:
            name = request.query.get("name", "")
            for service in _visible(fastly):
                if service.name == name:
                    return reply(200, _shown(service))
            raise not_found("Service", name)
        case _, [service_id, *action]:
            if service_id not in fastly.state.services or service_id in fastly.hidden_services:
                raise not_found("Service", service_id)
            body = _act(fastly, fastly.state.services[service_id], request, action)
            return None if body is None else reply(200, body)
    return None


def _page(fastly: Account, request: Request) -> Response:
    paging = {**forms.defaults(PAGING), **forms.parsed(request.query, PAGING)}
    page, size = paging["page"], paging["per_page"]
    services = _visible(fastly)[:: -1 if paging["direction"] == "descend" else 1]
    last = math.ceil(len(services) / size)
    links = [
        f'<{fastly.url}/service?{urllib.parse.urlencode({**request.query, "page": number})}>; rel="{relation}"'
        for relation, number in (("last", last), ("next", page + 1))
    ]
    shown = [{**_shown(each), "version": each.active or len(each.versions)} for each in services]
    return reply(200, shown[(page - 1) * size : page * size], {"Link": ", ".join(links)} if page < last else None)


def _act(fastly: Account, service: Service, request: Request, action: list[str]) -> Json | list[Json] | None:
    if service.deleted and request.method != "GET":
        raise bad_request(f"Service '{service.id}' is deleted")
    match request.method, action:
        case "GET", []:
            return _shown(service)
        case "GET", ["details"]:
            number = request.query.get("version")
            version = versions.find(service, number) if number else service.versions[-1]
            active = service.active_version and versions.detailed(service, service.active_version)
            return {**_shown(service), "version": versions.detailed(service, version), "active_version": active}
        case "PUT", []:
            changes = forms.read(request, UPDATE)
            if changes.get("name", service.name) != service.name:
                _require_free_name(fastly, changes["name"])
            vars(service).update(changes)
            return _shown(service)
        case "DELETE", []:
            if service.active:
                raise bad_request("Cannot delete service with active version")
            service.deleted = True
            return {"status": "ok"}
        case _, ["version", *path]:
            return versions.route(fastly, service, request, path)
    return None
