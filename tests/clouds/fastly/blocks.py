"""The named blocks within a version."""

import re

from clouds.fastly import forms
from clouds.fastly.account import Account, Refusal, bad_request, duplicate, not_found
from clouds.fastly.kinds import KINDS
from clouds.fastly.state import TIMES, Json, Service, Version
from clouds.kit import Request

MEBIBYTE = 1024 * 1024


def blank(fastly: Account, kind: str) -> Json:
    identity = {"id": fastly.state.new_id("Block")} if kind in ("snippet", "acl", "dictionary") else {}
    return {**forms.defaults(KINDS[kind].fields or {}), **identity}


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
    return shown


def route(
    fastly: Account, service: Service, version: Version, request: Request, path: list[str]
) -> Json | list[Json] | None:
    depth = 2 if path[0] == "logging" else 1
    kind, rest = "/".join(path[:depth]), path[depth:]
    if kind not in KINDS:
        return None
    if rest and rest[0] not in version.blocks.get(kind, {}):
        key = f"deleted => 0000-00-00 00:00:00, name => {rest[0]}, service => {service.id}, version => {version.number}"
        raise not_found(KINDS[kind].record, f"{{ {key} }}")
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
        case "DELETE", [name]:
            del version.blocks[kind][name]
            return {"status": "ok"}
        case _:
            return None
    return _shown(service, version, kind, block)


def _write(
    fastly: Account, service: Service, version: Version, kind: str, old_name: str | None, sent: dict[str, str]
) -> Json:
    rules, siblings = KINDS[kind], version.of_kind(kind)
    changes: Json = forms.parsed(sent, rules.fields) if rules.fields else sent
    block = {**(blank(fastly, kind) if old_name is None else siblings[old_name]), **changes}
    for name in ("name", *rules.required):
        if not block.get(name):
            raise bad_request(f"Missing required parameter '{name}'")
    if kind == "logging/s3":
        _check_s3(block, changes)
        if old_name and changes.get("compression_codec"):
            block["gzip_level"] = None
    if kind == "domain":
        require_free_domain(fastly, service, block["name"])
    if block["name"] != old_name and block["name"] in siblings:
        raise duplicate(rules.record.lower(), block["name"])
    # Fastly reports a duplicate before it looks at the role.
    if kind == "logging/s3" and block["iam_role"] and not block["iam_role"].startswith("arn:"):
        raise bad_request("Invalid value for 'iam_role'")
    if kind == "vcl" and block["main"]:
        for other in siblings.values():
            other["main"] = False
    siblings.pop(old_name or "", None)
    siblings[block["name"]] = block
    return block


def _check_s3(block: Json, changes: Json) -> None:
    if block["iam_role"] and (block["access_key"] or block["secret_key"]):
        raise Refusal(400, "'iam_role' can't be used when 'access_key' or 'secret_key' are provided")
    if changes.get("compression_codec") and changes.get("gzip_level") is not None:
        raise Refusal(400, "'compression_codec' and 'gzip_level' cannot be set simultaneously")
    if 0 < block["file_max_bytes"] < MEBIBYTE:
        raise Refusal(400, f"'file_max_bytes' must be 0 or at least {MEBIBYTE}")


def require_free_domain(fastly: Account, service: Service, name: str) -> None:
    if name in fastly.foreign_domains:
        raise bad_request(f"Domain '{name}' is already taken by another customer")
    for other in fastly.state.live_services:
        if other is not service and other.active_version and name in other.active_version.blocks.get("domain", {}):
            raise bad_request(f"Domain '{name}' is already taken by service '{other.id}'")
