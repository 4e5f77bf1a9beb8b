"""The named blocks within a version."""

import copy
import re

from clouds.fastly import forms
from clouds.fastly.account import Account, Refusal, bad_request, duplicate, not_found
from clouds.fastly.kinds import KINDS, REFERENCES
from clouds.fastly.state import TIMES, Json, Service, Version
from clouds.kit import Request, Response, reply

MEBIBYTE = 1024 * 1024


def blank(fastly: Account, kind: str) -> Json:
    identity = {"id": fastly.state.new_id("Block")} if KINDS[kind].has_id else {}
    members: Json = {"backends": []} if kind == "director" else {}
    return {**copy.deepcopy(forms.defaults(KINDS[kind].fields or {})), **identity, **members}


def make_room(service: Service, kind: str, block: Json) -> None:
    """For the contents of a new block, which every version shares."""
    if kind == "dictionary":
        service.items[block["id"]] = {}
    elif kind == "acl":
        service.entries[block["id"]] = {}
    elif kind == "snippet" and block["dynamic"] == "1":
        service.snippets[block["id"]] = block["content"]


def listed(service: Service, version: Version, kind: str) -> list[Json]:
    return [_shown(service, version, kind, block) for _, block in sorted(version.blocks.get(kind, {}).items())]


def _shown(service: Service, version: Version, kind: str, block: Json) -> Json:
    number = str(version.number) if KINDS[kind].quotes_version else version.number
    shown = {**block, **TIMES, "service_id": service.id, "version": number}
    if kind == "backend":
        address = block["address"] or ""
        form = "ipv6" if ":" in address else "ipv4" if re.fullmatch(r"[0-9.]+", address) else "hostname"
        shown |= {"hostname": None, "ipv4": None, "ipv6": None, form: address}
    if kind == "snippet" and block["dynamic"] == "1":
        shown["content"] = None
    if kind == "rate-limiters":
        response = {name: shown.pop(f"response[{name}]") for name in ("content", "content_type", "status")}
        shown |= {"response": response if response["status"] else None, "feature_update_available": False}
        del shown["deleted_at"]
    return shown


def route(
    fastly: Account, service: Service, version: Version, request: Request, path: list[str]
) -> Json | list[Json] | None:
    depth = 2 if path[0] == "logging" else 1
    kind, rest = "/".join(path[:depth]), path[depth:]
    if kind not in KINDS or (kind == "rate-limiters" and rest):
        return None
    if rest and rest[0] not in version.blocks.get(kind, {}):
        key = f"deleted => 0000-00-00 00:00:00, name => {rest[0]}, service => {service.id}, version => {version.number}"
        raise not_found(KINDS[kind].record, f"{{ {key} }}")
    return _act(fastly, service, version, request, kind, rest)


def _act(
    fastly: Account, service: Service, version: Version, request: Request, kind: str, rest: list[str]
) -> Json | list[Json] | None:
    match request.method, rest:
        case "GET", []:
            return listed(service, version, kind)
        case "GET", [name]:
            block = version.blocks[kind][name]
        case "POST", []:
            block = _write(fastly, service, version, kind, None, forms.sent(request))
        case "PUT", [name]:
            block = _write(fastly, service, version, kind, name, forms.sent(request))
        case "PUT", [name, "main"] if kind == "vcl":
            block = _write(fastly, service, version, kind, name, {"main": "1"})
        case "GET" | "POST" | "DELETE", [name, "backend", backend] if kind == "director":
            member = _route_member(fastly, version, request, name, backend)
            return {**member, "service_id": service.id} if member else {"status": "ok"}
        case "DELETE", [name]:
            _require_unused(fastly, version, kind, name)
            del version.blocks[kind][name]
            return {"status": "ok"}
        case _:
            return None
    return _shown(service, version, kind, block)


def _route_member(fastly: Account, version: Version, request: Request, director: str, backend: str) -> Json | None:
    members = version.blocks["director"][director]["backends"]
    if request.method == "POST":
        if backend in members:
            raise duplicate("director_backend", backend)
        _require_named(fastly, version, {"backends": [backend]})
        members.append(backend)
    elif backend not in members:
        raise not_found("DirectorBackend", backend)
    elif request.method == "DELETE":
        members.remove(backend)
        return None
    return {**TIMES, "version": version.number, "director_name": director, "backend_name": backend}


def route_limiter(fastly: Account, request: Request, path: list[str]) -> Response:
    """A rate limiter is made within a version, and then goes by its id."""
    for service in fastly.state.live_services:
        for version in service.versions:
            for name, limiter in version.blocks.get("rate-limiters", {}).items():
                if [limiter["id"]] == path:
                    require_unlocked(service, version, request)
                    return reply(200, _act(fastly, service, version, request, "rate-limiters", [name]))
    raise Refusal(404, "Record not found", "Cannot find vclmodule ''")


def require_unlocked(service: Service, version: Version, request: Request) -> None:
    if request.method != "GET" and version.locked:
        raise Refusal(422, "Version locked", f"Version '{version.number}' for service '{service.id}' is locked")


def _write(
    fastly: Account, service: Service, version: Version, kind: str, old_name: str | None, sent: forms.Sent
) -> Json:
    rules, siblings = KINDS[kind], version.of_kind(kind)
    changes: Json = forms.parsed(sent, rules.fields) if rules.fields else sent
    if old_name is not None:
        changes = {name: value for name, value in changes.items() if name not in rules.fixed}
    block = {**(blank(fastly, kind) if old_name is None else siblings[old_name]), **changes}
    for name in ("name", *rules.required):
        if not block.get(name):
            raise bad_request(f"Missing required parameter '{name}'")
    _require_named(fastly, version, changes)
    if rules.fields and "compression_codec" in rules.fields:
        _choose_compression(rules.fields, block, changes)
    if kind == "logging/s3":
        _check_s3(block)
    if kind == "domain" and old_name is None:
        if not fastly.classic_domains:
            raise bad_request("This account cannot use classic domains")  # the wording is assumed
        require_free_domain(fastly, service, block["name"])
    if block["name"] != old_name and block["name"] in siblings:
        raise duplicate(rules.record.lower(), block["name"])
    # Fastly reports a duplicate before it looks at the role.
    if kind == "logging/s3" and block["iam_role"] and not block["iam_role"].startswith("arn:"):
        raise bad_request("Invalid value for 'iam_role'")
    if kind == "vcl" and block["main"]:
        for other in siblings.values():
            other["main"] = False
    # health_checks/create.yaml. In update.yaml they stay as they were sent.
    if kind == "healthcheck" and old_name is None:
        block["headers"] = sorted(re.sub(": *", ": ", header, count=1) for header in block["headers"])
    if old_name is None:
        make_room(service, kind, block)
    siblings.pop(old_name or "", None)
    siblings[block["name"]] = block
    return block


def _named(block: Json) -> list[tuple[str, str]]:
    """The kind and name of each block that this one names."""
    named = [(kind, block[field]) for field, kind in REFERENCES.items() if block.get(field)]
    return [(kind, name) for kind, names in named for name in (names if isinstance(names, list) else [names])]


def _require_named(fastly: Account, version: Version, block: Json) -> None:
    """The wording is from the original provider's pull request 1384, and fastly/fastlyctl's 21."""
    for kind, name in _named(block):
        if fastly.check_references and name not in version.blocks.get(kind, {}):
            raise bad_request(f"No {kind} named '{name}'")


def _require_unused(fastly: Account, version: Version, kind: str, name: str) -> None:
    """Assumed. Fastly may be more lenient, so an order that passes here passes there."""
    for blocks in version.blocks.values():
        for user, block in blocks.items():
            if fastly.check_references and (kind, name) in _named(block):
                raise bad_request(f"The {kind} '{name}' is in use by '{user}'")


def _choose_compression(rules: forms.Fields, block: Json, changes: Json) -> None:
    """Each of the two ends the other: gcses/update.yaml and https/update.yaml."""
    if changes.get("compression_codec") and changes.get("gzip_level") is not None:
        raise Refusal(400, "'compression_codec' and 'gzip_level' cannot be set simultaneously")
    if changes.get("compression_codec"):
        # The API reference says that the gzip codec sets the level to 3.
        block["gzip_level"] = rules["gzip_level"].parse("3" if changes["compression_codec"] == "gzip" else "0")
    elif int(changes.get("gzip_level") or 0):
        block["compression_codec"] = None


def _check_s3(block: Json) -> None:
    if block["iam_role"] and (block["access_key"] or block["secret_key"]):
        raise Refusal(400, "'iam_role' can't be used when 'access_key' or 'secret_key' are provided")
    if 0 < block["file_max_bytes"] < MEBIBYTE:
        raise Refusal(400, f"'file_max_bytes' must be 0 or at least {MEBIBYTE}")


def require_free_domain(fastly: Account, service: Service, name: str) -> None:
    if name in fastly.foreign_domains:
        raise bad_request(f"Domain '{name}' is already taken by another customer")
    for other in fastly.state.live_services:
        if other is not service and other.active_version and name in other.active_version.blocks.get("domain", {}):
            raise bad_request(f"Domain '{name}' is already taken by service '{other.id}'")  # the wording is assumed
