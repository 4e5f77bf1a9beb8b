"""Checks an exchange against the endpoints of a REST API."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from tasks.conform.schema import Checker, Schema
from tasks.recordings import Exchange


class NotDescribed(Exception):
    """There is nothing to check the exchange against."""


@dataclass
class Endpoint:
    method: str
    path: str  # with {names}
    query: Schema
    body: Schema | None
    replies: dict[str, Schema]  # by status, "2XX" or "default"
    definitions: dict[str, Schema] = field(default_factory=dict)


def check(endpoints: list[Endpoint], exchange: Exchange) -> Iterator[str]:
    request, response = exchange.request, exchange.response
    endpoint = find(endpoints, exchange)
    as_text = Checker(endpoint.definitions, is_request=True, is_text=True)
    yield from as_text.faults(request.get("query", {}), endpoint.query, "query")
    if endpoint.body is None:
        if request.get("json") or request.get("form"):
            yield "the request has a body, and none is described"
    elif "form" in request:
        yield from as_text.faults(request["form"], endpoint.body, "request")
    else:
        yield from Checker(endpoint.definitions, is_request=True).faults(request.get("json"), endpoint.body, "request")

    # Documents rarely list every refusal, so only a success must be listed.
    statuses = (str(exchange.status), "2XX" if exchange.is_success else "default")
    reply = next((endpoint.replies[status] for status in statuses if status in endpoint.replies), None)
    if reply is not None:
        yield from Checker(endpoint.definitions, is_request=False).faults(response.get("json"), reply, "reply")
    elif exchange.is_success:
        yield f"the status {exchange.status} is not described"


def find(endpoints: list[Endpoint], exchange: Exchange) -> Endpoint:
    """The most literal endpoint that fits."""
    method, path = exchange.request["method"], _encoded_path(exchange)
    fitting = [each for each in endpoints if each.method == method and re.fullmatch(_pattern(each.path), path)]
    if not fitting:
        raise NotDescribed(f"the document lacks {exchange.operation}")
    return max(fitting, key=lambda endpoint: len(re.sub(r"\{.*?\}", "", endpoint.path)))


def _encoded_path(exchange: Exchange) -> str:
    """A cassette's path is decoded, so a slash in a `{name*}` of the grant would look like another segment."""
    path: str = exchange.request["path"].rstrip("/")
    granted = exchange.operation.partition(" ")[2]
    if not (found := re.fullmatch(_pattern(granted), path)):
        return path
    names = iter(found.groups())
    return re.sub(r"\{.*?\}", lambda _: next(names).replace("/", "%2F"), granted.rstrip("/"))


def _pattern(template: str) -> str:
    pieces = re.split(r"(\{.*?\})", template.rstrip("/"))
    return "".join(
        "(.+)" if piece.endswith("*}") else "([^/]+)" if piece.startswith("{") else re.escape(piece) for piece in pieces
    )


def object_of(properties: dict[str, Schema], required: list[str] | None = None) -> Schema:
    return {"type": "object", "properties": properties, "required": required or []}
