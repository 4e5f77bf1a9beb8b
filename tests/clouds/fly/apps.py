"""Apps."""

import re

from clouds.fly import shapes
from clouds.fly.account import Account, Refusal
from clouds.fly.state import NOW_SECONDS, App, Json
from clouds.kit import Request, Response, reply

CREATE = {"name": str, "app_name": str, "org_slug": str, "network": str, "enable_subdomains": bool}


def create(fly: Account, name: str | None, organization: str, network: str | None) -> App:
    if name and not re.fullmatch("[a-z0-9-]{1,62}", name):
        raise Refusal(422, "Validation failed: Name under 63 chars using numbers, lowercase letters and dashes")
    if name in fly.state.apps or name in fly.foreign_apps:
        raise Refusal(422, "Validation failed: Name has already been taken", "name_taken")
    number = fly.state.next("app")
    app = App(number, name or f"quiet-meadow-{number}", organization, network or "default", fly.app_hidden_for)
    fly.state.apps[app.name] = app
    return app


def find(fly: Account, name: str) -> App:
    if name in fly.foreign_apps:
        raise Refusal(403, "unauthorized")
    app = fly.state.apps.get(name)
    if app is None:
        raise Refusal(404, "app not found")
    if app.hidden_for:
        app.hidden_for -= 1
        raise Refusal(fly.hidden_app_status, "app not found" if fly.hidden_app_status == 404 else "unauthorized")
    return app


def _shown(fly: Account, app: App) -> Json:
    return {
        "id": f"{app.number:016}",
        "internal_numeric_id": app.number,
        "name": app.name,
        "status": app.status,
        "network": app.network,
        "machine_count": len(app.live_machines),
        "volume_count": len(app.live_volumes),
        "organization": {
            "name": fly.organizations[app.organization],
            "slug": app.organization,
            "internal_numeric_id": fly.organization_number(app.organization),
        },
    }


def _known_organization(fly: Account, slug: str | None) -> str:
    if not slug:
        raise Refusal(400, "org_slug is required")
    if slug not in fly.organizations:
        raise Refusal(404, "organization not found")
    return slug


def route(fly: Account, request: Request, path: list[str]) -> Response | None:
    match request.method, path:
        case "POST", []:
            shapes.only_parameters(request, "wait")
            fields = shapes.body(request, CREATE)
            organization = _known_organization(fly, fields.get("org_slug"))
            app = create(fly, fields.get("name") or fields.get("app_name"), organization, fields.get("network"))
            return reply(201, {"id": f"{app.number:016}", "created_at": NOW_SECONDS * 1000})
        case "GET", []:
            organization = _known_organization(fly, request.query.get("org_slug"))
            listed = [app for app in fly.state.apps.values() if app.organization == organization and not app.hidden_for]
            return reply(200, {"total_apps": len(listed), "apps": [_shown(fly, app) for app in listed]})
        case "GET", [name]:
            return reply(200, _shown(fly, find(fly, name)))
        case "DELETE", [name]:
            shapes.only_parameters(request, "force")
            app = find(fly, name)
            if not shapes.flag(request, "force") and any(each.state == "started" for each in app.live_machines):
                raise Refusal(412, "failed_precondition: app has running machines")
            del fly.state.apps[name]
            return Response(202)
    return None
