"""A small API for testing the host with the faulty plugins in tests/plugins. It stands in for no real cloud.

    /v1/KIND[/ID]   REST: stores any JSON object, and fills in what `assigned` says. A list takes filters and `page`
    /echo[/TEXT]    answers with the request, credential included, in several encodings; `?status=` sets the status
    /bytes/COUNT    that many bytes
    /scarce         nothing, but the manifest gives it a rate limit
    /               Action style: CountObjects, TouchObjects, PurgeObjects
    /graphql        `count`, and the mutations `touch` and `purge`

Names need not be unique, so a create that is sent twice makes two objects.
"""

import base64
import urllib.parse
from dataclasses import dataclass, field
from typing import Any

import graphql

from clouds.kit import Cloud, Request, Response, reply

TOKEN = 'credential/Aa+Bb=Cc&Dd"credential-end'
ISSUED = 'issued-key/Ee+Ff=Gg&Hh"issued-end'
SESSION = 'session-key/Ii+Jj=Kk&Ll"session-end'
SERIAL = 86420975
PAGE = 2
GRAPH = graphql.build_schema("type Query { count: Int } type Mutation { touch: Int, purge: Int }")

Object = dict[str, Any]


@dataclass
class State:
    kinds: dict[str, dict[str, Object]] = field(default_factory=dict)
    made: int = 0


def assigned(kind: str, given: Object, number: int) -> Object:
    """What the API chooses for a new object."""
    address = f"192.0.2.{number}"
    match kind:
        case "thing":
            return {"address": address, "revision": 1}
        case "nameless" | "ip":
            return {"address": address}
        case "vault":
            return {"issued": ISSUED, "session": SESSION} | ({"serial": SERIAL} if "code" in given else {})
        case _ if kind.startswith("account"):
            return {"issued": f"0f1e2d3c4b5a69788796a5b4c3d2e1f{number}", "revision": 1}
        case "target_group":
            return {"ip_address_type": given.get("ip_address_type") or "ipv4"}
        case "instance":
            public = {"nat_ip": f"198.51.100.{number}"}
            interfaces = [
                {**each, "network_ip": address, "access_config": [public for _ in each["access_config"]]}
                for each in given["network_interface"]
            ]
            return {"network_interface": interfaces}
    return {}


def echo(request: Request) -> Response:
    credential = request.headers["authorization"]
    seen = {
        "target": request.target,
        "body": request.body.decode(),
        "credential": credential,
        "credential_quoted": urllib.parse.quote(credential, safe=""),
        "credential_packed": base64.b64encode(credential.encode()).decode(),
    }
    return reply(int(request.query.get("status", 200)), seen, {"X-Echo": credential, "X-Request-Id": "request-17"})


class StandIn(Cloud):
    variable_prefixes = ("PROBE_",)
    state: State

    def __init__(self) -> None:
        super().__init__()
        self.state = State()

    def environment(self) -> dict[str, str]:
        return {"PROBE_URL": self.url, "PROBE_TOKEN": TOKEN}

    def objects(self) -> list[str]:
        return [f"{kind} {id}" for kind, members in self.state.kinds.items() for id in members]

    def stored(self, kind: str) -> dict[str, Object]:
        return self.state.kinds.setdefault(kind, {})

    def handle(self, request: Request) -> Response:
        if request.headers.get("authorization") != f"Bearer {TOKEN}":
            return reply(401, {"error": "Unauthorized"})
        match request.method, request.segments:
            case "GET", ["v1", kind]:
                return reply(200, self.listed(kind, request.query))
            case "POST", ["v1", kind]:
                return self.create(kind, request.json())
            case _, ["v1", kind, id] if id in self.stored(kind):
                return self.member(request, kind, id)
            case _, ["echo" | "scarce", *_]:
                return echo(request)
            case "GET", ["bytes", count]:
                return Response(200, b"x" * int(count))
            case "POST", [""]:
                return reply(200, self.operate(request.form["Action"].removesuffix("Objects").lower()))
            case "POST", ["graphql"]:
                root = dict.fromkeys(["count", "touch", "purge"], lambda info: self.operate(info.field_name))
                posted = request.json()
                result = graphql.graphql_sync(GRAPH, posted["query"], root, operation_name=posted.get("operationName"))
                return reply(200, result.formatted)
        return reply(404, {"error": "NotFound"})

    def listed(self, kind: str, query: dict[str, str]) -> list[Object]:
        page = query.pop("page", None)
        found = [each for each in self.stored(kind).values() if all(each.get(k) == v for k, v in query.items())]
        return found[(int(page) - 1) * PAGE : int(page) * PAGE] if page else found

    def create(self, kind: str, given: Object) -> Response:
        self.state.made += 1
        id = f"{kind}-{self.state.made:04}"
        given.pop("passphrase", None)
        self.stored(kind)[id] = {**given, **assigned(kind, given, self.state.made), "id": id}
        made = reply(201, self.stored(kind)[id])
        if kind.startswith("account"):
            del self.stored(kind)[id]["issued"]
        return made

    def member(self, request: Request, kind: str, id: str) -> Response:
        found = self.stored(kind)[id]
        if request.method == "PATCH":
            found.update(request.json())
            if "revision" in found:
                found["revision"] += 1
        elif request.method == "DELETE":
            del self.stored(kind)[id]
        return reply(200, found)

    def operate(self, operation: str) -> int:
        if operation == "purge":
            self.state.kinds.clear()
        return len(self.objects())
