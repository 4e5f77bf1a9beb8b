"""What dictionaries, ACLs and dynamic snippets hold. It belongs to no version, and changes at once.

The shapes are from go-fastly's recordings. Assumed: a batch is all or nothing, and the wording of its refusals.
"""

import ipaddress

from clouds.fastly import forms, paging
from clouds.fastly.account import Account, bad_request, duplicate, not_found
from clouds.fastly.state import TIMES, Json, Service
from clouds.kit import Request, Response, reply

LARGEST_BATCH = 1000  # go-fastly's BatchModifyMaximumOperations
ENTRY = {
    "ip": forms.Field(lambda text: str(ipaddress.ip_address(text))),
    "subnet": forms.number(None, high=128),
    "negated": forms.FLAG,
    "comment": forms.BLANK,
}


def route(fastly: Account, service: Service, request: Request, path: list[str]) -> Response | None:
    if service.deleted and request.method != "GET":
        raise bad_request(f"Service '{service.id}' is deleted")
    owner = {**TIMES, "service_id": service.id}
    match request.method, path:
        case _, ["dictionary", dictionary, *_] if dictionary not in service.items:
            raise not_found("Dictionary", dictionary)
        case _, ["acl", acl, *_] if acl not in service.entries:
            raise not_found("ACL", acl)
        case _, ["snippet", snippet] if snippet not in service.snippets:
            raise not_found("Snippet", snippet)
        case "GET", ["dictionary", dictionary, "items"]:
            _require_readable(service, dictionary)
            items = sorted(service.items[dictionary].items())
            shown = [{**owner, "dictionary_id": dictionary, "item_key": key, "item_value": text} for key, text in items]
            return paging.page(fastly, request, shown)
        case "PATCH", ["dictionary", dictionary, "items"]:
            service.items[dictionary] = _changed_items(service.items[dictionary], _batch(request, "items"))
        case "GET", ["acl", acl, "entries"]:
            shown = [{**owner, "acl_id": acl, "id": key, **entry} for key, entry in service.entries[acl].items()]
            return paging.page(fastly, request, shown)
        case "PATCH", ["acl", acl, "entries"]:
            service.entries[acl] = _changed_entries(fastly, service.entries[acl], _batch(request, "entries"))
        case "GET" | "PUT", ["snippet", snippet]:
            if request.method == "PUT":
                service.snippets[snippet] = forms.read(request, {"content": forms.BLANK}).get("content", "")
            shown_snippet = {**owner, "snippet_id": snippet, "content": service.snippets[snippet]}
            return reply(200, {name: value for name, value in shown_snippet.items() if name != "deleted_at"})
        case _:
            return None
    return reply(200, {"status": "ok"})


def _require_readable(service: Service, dictionary: str) -> None:
    """The wording is from the original provider's pull request 918."""
    blocks = (block for version in service.versions for block in version.blocks.get("dictionary", {}).values())
    if any(block["id"] == dictionary and block["write_only"] for block in blocks):
        raise bad_request("Not allowed to read contents of write_only dictionary")


def _batch(request: Request, name: str) -> list[Json]:
    operations: list[Json] = request.json().get(name) or []
    if not 0 < len(operations) <= LARGEST_BATCH:
        raise bad_request(f"A batch takes from 1 to {LARGEST_BATCH} operations")
    return operations


def _changed_items(held: dict[str, str], batch: list[Json]) -> dict[str, str]:
    items = dict(held)
    for operation in batch:
        match operation["op"], operation["item_key"]:
            case _, "":
                raise bad_request("Missing required parameter 'item_key'")
            case "create", key if key in items:
                raise duplicate("dictionary_item", key)
            case "update" | "delete", key if key not in items:
                raise not_found("DictionaryItem", key)
            case "delete", key:
                del items[key]
            case _, key:
                items[key] = operation["item_value"]
    return items


def _changed_entries(fastly: Account, held: dict[str, Json], batch: list[Json]) -> dict[str, Json]:
    entries = dict(held)
    for operation in batch:
        sent = {name: forms.as_text(value) for name, value in operation.items() if name not in ("op", "id")}
        fields = forms.parsed(sent, ENTRY)
        match operation["op"], operation.get("id", ""):
            case "create", _:
                entries[fastly.state.new_id("Entry")] = {**forms.defaults(ENTRY), **fields}
            case _, key if key not in entries:
                raise not_found("ACLEntry", key)
            case "delete", key:
                del entries[key]
            case _, key:
                entries[key] = {**entries[key], **fields}
    if len({(entry["ip"], entry["subnet"]) for entry in entries.values()}) < len(entries):
        raise bad_request("An entry for that address exists already")
    return entries
