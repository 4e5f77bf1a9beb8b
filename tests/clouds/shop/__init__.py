"""The server of openapi.yaml, which departs from that document as real servers do from theirs.

A shelf's colour comes back in lower case with no `#`, and its tags sorted. Its motto is dropped, its aisle never
changes, and a PATCH erases a description that it lacks. An item needs a unit, never returns its password, and is a 400
once it has gone. The token follows `Token`, not `Bearer`.
"""

import itertools
from pathlib import Path
from typing import Any

from clouds.kit import Cloud, Request, Response, reply

DOCUMENT = Path(__file__).with_name("openapi.yaml")
TOKEN = "shop-token-0123456789"
PAGE = 2

Object = dict[str, Any]


class StandIn(Cloud):
    variable_prefixes = ("SHOP_",)

    def __init__(self) -> None:
        super().__init__()
        self.state: dict[str, dict[str, Object]] = {"shelves": {}, "items": {}, "keys": {}}
        self._ids = itertools.count(1)

    def environment(self) -> dict[str, str]:
        return {"SHOP_URL": self.url, "SHOP_TOKEN": TOKEN}

    def objects(self) -> list[str]:
        return [f"{kind} {id}" for kind, stored in self.state.items() for id in stored]

    def add(self, kind: str, fields: Object) -> Object:
        made = {**fields, "id": next(self._ids)}
        self.state[kind][str(made["id"])] = made
        return made

    def handle(self, request: Request) -> Response:
        if request.headers.get("authorization") != f"Token {TOKEN}":
            return reply(401, {"problem": "who are you?"})
        shelves, keys = self.state["shelves"], self.state["keys"]
        match request.method, request.segments:
            case "GET", ["api", "version"]:
                return reply(200, {"version": 1})
            case "GET", ["api", "shelves"]:
                start = (int(request.query.get("page", 1)) - 1) * PAGE
                return reply(200, {"shelves": list(shelves.values())[start : start + PAGE]})
            case "POST", ["api", "shelves"]:
                return reply(201, {"shelf": self.add("shelves", _respelled(request.json()))})
            case _, ["api", "shelves", id, *_] if id not in shelves:
                return reply(404, {"problem": "no such shelf"})
            case "GET", ["api", "shelves", id]:
                return reply(200, {"shelf": shelves[id]})
            case "PATCH", ["api", "shelves", id]:
                shelves[id].update({"description": "", **_respelled(request.json()), "aisle": shelves[id].get("aisle")})
                return reply(200, {"shelf": shelves[id]})
            case "DELETE", ["api", "shelves", id]:
                del shelves[id]
                return Response(204)
            case _, ["api", "shelves", _, "items", *rest]:
                return self._item(request, "".join(rest))
            case "GET", ["api", "keys"]:
                return reply(200, list(keys.values()))
            case "POST", ["api", "keys"]:
                made = self.add("keys", request.json())
                return reply(201, {**made, "secret": f"secret-of-the-key-{made['id']}"})
            case "DELETE", ["api", "keys", id] if keys.pop(id, None):
                return Response(204)
        return Response(404, b"nothing here")

    def _item(self, request: Request, id: str) -> Response:
        items, fields = self.state["items"], request.json() or {}
        if request.method in ("POST", "PUT") and not fields.get("unit"):
            return reply(422, {"problem": "unit is required"})
        if request.method == "POST":
            return Response(201, headers={"Location": f"{request.path}/{self.add('items', fields)['id']}"})
        if id not in items:
            return reply(400, {"problem": "the item does not exist"})
        if request.method == "GET":
            return reply(200, {name: value for name, value in items[id].items() if name != "password"})
        if request.method == "PUT":
            items[id] = {**fields, "id": int(id)}
        else:
            del items[id]
        return Response(204)


def _respelled(fields: Object) -> Object:
    kept = {name: value for name, value in fields.items() if name != "motto"}
    if "colour" in kept:
        kept["colour"] = kept["colour"].lstrip("#").lower()
    if "tags" in kept:
        kept["tags"] = sorted(kept["tags"], key=str.lower)
    return kept
