"""Versions: their lifecycle, settings and HTTP/3."""

import copy
import dataclasses

from clouds.fastly import blocks, forms, validation
from clouds.fastly.account import Account, Refusal, bad_request, duplicate, not_found
from clouds.fastly.kinds import KINDS
from clouds.fastly.state import TIMES, Json, Service, Version
from clouds.kit import Request

SETTINGS = {
    "general.default_ttl": forms.number(3600),
    "general.default_host": forms.BLANK,
    "general.default_pci": forms.number(0, high=1),
    "general.stale_if_error": forms.boolean(False),
    "general.stale_if_error_ttl": forms.number(43200),
}


def add_empty(service: Service) -> Version:
    service.versions.append(Version(len(service.versions) + 1, forms.defaults(SETTINGS)))
    return service.versions[-1]


def find(service: Service, number: str) -> Version:
    version = next((each for each in service.versions if str(each.number) == number), None)
    if version and not version.hidden_for:
        return version
    if version:
        version.hidden_for -= 1
    raise not_found("Version", f"{{ number => {number}, service => {service.id} }}")


def environments(service: Service) -> list[Json]:
    return [{"name": "staging", "active_version": service.staged, "service_id": service.id}] if service.staged else []


def shown(service: Service, version: Version) -> Json:
    return {
        **TIMES,
        # The API's documents call these three unused; staging shows in `environments`.
        **dict.fromkeys(["deployed", "staging", "testing"], False),
        "service_id": service.id,
        "number": version.number,
        "comment": version.comment,
        "locked": version.locked,
        "active": service.active == version.number,
        "environments": environments(service) if service.staged == version.number else [],
    }


def detailed(service: Service, version: Version) -> Json:
    lists = {kind.listed_as: blocks.listed(service, version, path) for path, kind in KINDS.items() if kind.listed_as}
    return {**shown(service, version), **lists, "settings": version.settings}


def route(fastly: Account, service: Service, request: Request, path: list[str]) -> Json | list[Json] | None:
    match request.method, path:
        case "GET", []:
            return [shown(service, version) for version in service.versions]
        case "POST", []:
            comment = forms.read(request, {"comment": forms.BLANK}).get("comment", "")
            add_empty(service).comment = comment
            return shown(service, service.versions[-1])
        case _, [number, *action]:
            return _act(fastly, service, find(service, number), request, action)
    return None


def _act(
    fastly: Account, service: Service, version: Version, request: Request, action: list[str]
) -> Json | list[Json] | None:
    match request.method, action:
        case "GET", []:
            pass
        case "PUT", []:
            # The comment is no part of the configuration, so a lock does not cover it.
            vars(version).update(forms.read(request, {"comment": forms.BLANK}))
        case "PUT", ["clone"]:
            number, hidden_for = len(service.versions) + 1, fastly.clone_hidden_for
            version = dataclasses.replace(copy.deepcopy(version), number=number, locked=False, hidden_for=hidden_for)
            # Rate limiters get new ids: the original provider's pull request 715.
            for limiter in version.blocks.get("rate-limiters", {}).values():
                limiter["id"] = fastly.state.new_id("Block")
            service.versions.append(version)
        case "PUT", ["lock"]:
            version.locked = True
        case "GET", ["validate"]:
            errors = validation.errors(fastly, version)
            status = "error" if errors else "ok"
            return {"status": status, "msg": "\n".join(errors) or None, "errors": errors, "warnings": []}
        case "PUT", ["activate"] | ["activate", "staging"]:
            _activate(fastly, service, version, staging="staging" in action)
            return {**shown(service, version), "msg": fastly.activation_warning}
        case "PUT", ["deactivate"] | ["deactivate", "staging"]:
            slot = "staged" if "staging" in action else "active"
            if getattr(service, slot) != version.number:
                raise bad_request(f"Version '{version.number}' is not {slot}")
            setattr(service, slot, None)
        case _, [_, *_]:
            return _configure(fastly, service, version, request, action)
        case _:
            return None
    return shown(service, version)


def _activate(fastly: Account, service: Service, version: Version, *, staging: bool) -> None:
    if errors := validation.errors(fastly, version):
        raise bad_request("\n".join(errors))
    for name in version.blocks.get("domain", {}):
        blocks.require_free_domain(fastly, service, name)
    if staging:
        service.staged = version.number
        version.locked |= fastly.staging_locks
    else:
        service.active = version.number
        version.locked = True
        if fastly.activation_unstages and service.staged == version.number:
            service.staged = None


def _configure(
    fastly: Account, service: Service, version: Version, request: Request, path: list[str]
) -> Json | list[Json] | None:
    blocks.require_unlocked(service, version, request)
    owner = {"service_id": service.id, "version": version.number}
    match request.method, path:
        case "GET" | "PUT", ["settings"]:
            if request.method == "PUT":
                version.settings |= forms.read(request, SETTINGS)
            return {**version.settings, **owner}
        case "POST", ["http3"] if version.http3:
            raise duplicate("http3", service.id)
        case "GET" | "DELETE", ["http3"] if not version.http3:
            raise Refusal(404, "Not found")  # http3/get-disabled.yaml
        case "GET" | "POST", ["http3"]:
            forms.read(request, {"feature_revision": forms.number(1)})
            version.http3 = True
            return {
                **TIMES,
                **owner,
                "id": "ExampleFeature00000001",
                "feature_revision": 1,
                "feature_update_available": False,
            }
        case "DELETE", ["http3"]:
            version.http3 = False
            return {"status": "ok"}
    return blocks.route(fastly, service, version, request, path)
