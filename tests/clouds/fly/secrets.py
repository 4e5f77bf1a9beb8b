"""App secrets. Every write gives the app's secrets a new version."""

import hashlib
import re

from clouds.fly import shapes
from clouds.fly.account import Account, Refusal
from clouds.fly.state import NOW, NOW_SECONDS, App, Json, Secret, iso
from clouds.kit import Request, Response, reply


def require_version(app: App, version: int) -> None:
    if version > app.secrets_version:
        raise Refusal(412, f"failed_precondition: secrets version {version} is not available")


def _write(fly: Account, app: App, values: dict[str, str | None]) -> Json:
    for name in values:
        if not re.fullmatch("[A-Za-z_][A-Za-z0-9_]*", name):
            raise Refusal(400, f'invalid secret name "{name}"')
    app.secrets_version += 1
    for name, value in values.items():
        # Fly's description of `min_version`: without it, a read may not show the last write.
        app.stale_secrets[name] = [app.secrets.get(name)] * fly.stale_secret_reads
        if value is None:
            app.secrets.pop(name, None)
        else:
            app.secrets[name] = Secret(value, app.secrets_version)
    return {"version": app.secrets_version, "Version": app.secrets_version}


def _shown(app: App, name: str, with_value: bool = False, stale: Secret | None = None) -> Json:
    secret = stale or app.secrets[name]
    return {
        "name": name,
        # Salted, because Fly does not say how a client could compute it.
        "digest": hashlib.sha256(f"{app.name} {secret.value}".encode()).hexdigest()[:16],
        "created_at": NOW,
        "updated_at": iso(NOW_SECONDS + secret.version),
        **({"value": secret.value} if with_value else {}),
    }


def route(fly: Account, app: App, request: Request, path: list[str]) -> Response | None:
    shapes.only_parameters(request, "min_version", "show_secrets")
    require_version(app, shapes.number(request, "min_version", 0))
    with_values = shapes.flag(request, "show_secrets")
    match request.method, path:
        case "GET", []:
            return reply(200, {"secrets": [_shown(app, name, with_values) for name in sorted(app.secrets)]})
        case "POST", []:
            values = shapes.body(request, {"values": {str: str}}).get("values", {})
            version = _write(fly, app, values)
            return reply(200, {**version, "secrets": [_shown(app, name) for name in values if name in app.secrets]})
        case "POST", [name]:
            fields = shapes.body(request, {"value": str})
            if "value" not in fields:
                raise Refusal(400, "value is required")
            version = _write(fly, app, {name: fields["value"]})
            return reply(201, {**version, **_shown(app, name)})
        case "GET", [name] if app.stale_secrets.get(name) and "min_version" not in request.query:
            if stale := app.stale_secrets[name].pop():
                return reply(200, _shown(app, name, with_values, stale))
            raise Refusal(404, "secret not found")
        case "GET" | "DELETE", [name] if name not in app.secrets:
            raise Refusal(404, "secret not found")
        case "GET", [name]:
            return reply(200, _shown(app, name, with_values))
        case "DELETE", [name]:
            return reply(200, _write(fly, app, {name: None}))
    return None
