"""`acme_note`, the resource that `tfwasm new acme` writes, in Python and with no SDK."""

import json
from typing import Any
from urllib.parse import quote

from componentize_py_types import Err
from values import Nodes, from_nodes, to_nodes
from wit_world import exports
from wit_world.exports.resources import Amendments, Change
from wit_world.imports import http
from wit_world.imports.types import Error, ErrorKind

NOTE = {
    "description": "A short note.",
    "import": ["{id}"],
    "attributes": {
        "text": {"type": "string", "mode": "required", "min_length": 1},
        "pinned": {"type": "bool", "default": False},
        "language": {"type": "string", "default": "en", "replace": True},
        "id": {"type": "string", "mode": "computed", "key": True},
        "url": {"type": "string", "mode": "computed"},
    },
}


def failure(message: str, kind: ErrorKind = ErrorKind.FAILED) -> Exception:
    return Err(Error(kind, message, None))


def ask(method: str, path: str, body: Any = None) -> http.Response:
    headers, content = ([("content-type", "application/json")], json.dumps(body).encode()) if body else ([], b"")
    response = http.send(http.Request("api", None, method, path, [], headers, content))
    if response.status >= 300:
        kind = ErrorKind.GONE if response.status == 404 else ErrorKind.FAILED
        raise failure(f"the API answered {response.status}", kind)
    return response


def members(response: http.Response, *names: str) -> Nodes:
    try:
        reply = json.loads(response.body)
        return to_nodes({name: reply[name] for name in names})
    except (ValueError, KeyError, TypeError) as cause:
        raise failure(f"the API's reply is not a note: {cause!r}") from None


def path_of(note: Nodes) -> str:
    return "/v1/notes/" + quote(from_nodes(note)["id"], safe="")


class Resources(exports.Resources):
    def describe(self) -> str:
        return json.dumps({"format": 1, "resources": {"acme_note": NOTE}})

    def create(self, type_name: str, planned: Nodes) -> Nodes:
        note = from_nodes(planned)
        return members(ask("POST", "/v1/notes", {name: note[name] for name in ("text", "pinned", "language")}), "id")

    def read(self, type_name: str, prior: Nodes) -> Nodes:
        return members(ask("GET", path_of(prior)), *NOTE["attributes"])

    def update(self, type_name: str, change: Change) -> None:
        note = from_nodes(change.planned)
        ask("PATCH", path_of(change.prior), {name: note[name] for name in change.changed})

    def delete(self, type_name: str, prior: Nodes) -> None:
        ask("DELETE", path_of(prior))

    # The schema says all that this type needs, so the hooks add nothing.

    def validate(self, type_name: str, is_data_source: bool, config: Nodes) -> None:
        return None

    def plan(self, type_name: str, change: Change) -> Amendments:
        return Amendments([], [])

    def import_(self, type_name: str, parsed: Nodes) -> Nodes:
        return parsed

    def look_up(self, type_name: str, planned: Nodes) -> Nodes | None:
        return None

    def upgrade(self, type_name: str, stored_type: str, stored_version: int, stored: Nodes) -> Nodes:
        return stored

    def read_data(self, type_name: str, config: Nodes) -> Nodes:
        raise failure("this plugin has no data sources")
