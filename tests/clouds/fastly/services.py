"""Services. A deleted one still answers 200 to a read."""

from clouds.fastly import contents, forms, paging, versions
from clouds.fastly.account import Account, bad_request, duplicate, not_found
from clouds.fastly.state import NOW, TIMES, Json, Service
from clouds.kit import Request, Response, reply

UPDATE = {"name": forms.text(), "comment": forms.BLANK}
CREATE = {**UPDATE, "type": forms.choice("vcl wasm")}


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


def find(fastly: Account, service_id: str) -> Service:
    if service_id not in fastly.state.services or service_id in fastly.hidden_services:
        raise not_found("Service", service_id)
    return fastly.state.services[service_id]


def _require_free_name(fastly: Account, name: str | None) -> None:
    if not name:
        raise bad_request("Missing required parameter 'name'")
    if any(service.name == name for service in fastly.state.live_services):
        raise duplicate("service", name)


def route(fastly: Account, request: Request, path: list[str]) -> Response | None:
    match request.method, path:
        case "GET", []:
            listed = [{**_shown(each), "version": each.active or len(each.versions)} for each in _visible(fastly)]
            return paging.page(fastly, request, listed)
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
            # Jimdo/ansible-fastly recorded the 404 in 2018, and go-fastly's comments say 400.
            raise bad_request("Cannot load service") if fastly.search_answers_400 else not_found("Service", name)
        case _, [service_id, "dictionary" | "acl" | "snippet", *_]:
            return contents.route(fastly, find(fastly, service_id), request, path[1:])
        case _, [service_id, *action]:
            body = _act(fastly, find(fastly, service_id), request, action)
            return None if body is None else reply(200, body)
    return None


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
        case "POST", ["purge_all"]:
            return {"status": "ok"}
        case "POST", ["purge"]:
            keys = request.json()["surrogate_keys"]
            if not 0 < len(keys) <= 256:
                raise bad_request("A purge takes from 1 to 256 keys")
            return {key: fastly.state.new_id("Purge") for key in keys}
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
