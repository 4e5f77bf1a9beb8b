"""Reads each kind of API document as endpoints with JSON schemas."""

import json
import urllib.parse
from pathlib import Path
from typing import Any

from tasks.conform.rest import Endpoint, object_of
from tasks.conform.schema import Schema

_PYTHON_TYPES = {"str": "string", "datetime": "string", "int": "integer", "float": "number", "bool": "boolean"}


def openapi(file: Path) -> list[Endpoint]:
    document = json.loads(file.read_text())
    base = urllib.parse.urlsplit(document["servers"][0]["url"]).path.rstrip("/")

    def content(holder: dict[str, Any]) -> Schema:
        return dict(holder.get("content", {}).get("application/json", {}).get("schema", {}))

    endpoints = []
    for path, methods in document["paths"].items():
        for method in methods.keys() & {"get", "post", "put", "patch", "delete"}:
            operation = methods[method]
            parameters = methods.get("parameters", []) + operation.get("parameters", [])
            in_query = [each for each in parameters if each.get("in") == "query"]
            required = [each["name"] for each in in_query if each.get("required")]
            query = object_of({each["name"]: each["schema"] for each in in_query}, required)
            body = content(operation["requestBody"]) if "requestBody" in operation else None
            replies = {status: content(reply) for status, reply in operation["responses"].items()}
            endpoints.append(
                Endpoint(method.upper(), base + path, query, body, replies, document["components"]["schemas"])
            )
    return endpoints


def discovery(file: Path) -> list[Endpoint]:
    """Google's format. A plugin's paths begin at the project."""
    document = json.loads(file.read_text())
    endpoints = []
    for resource in document["resources"].values():
        for method in resource["methods"].values():
            parameters = document["parameters"] | method.get("parameters", {})
            in_query = {name: each for name, each in parameters.items() if each["location"] == "query"}
            query = object_of(in_query, [name for name, each in in_query.items() if each.get("required")])
            path = "/projects/" + method["path"].partition("projects/")[2]
            replies = {"2XX": method.get("response", {})}
            endpoints.append(
                Endpoint(method["httpMethod"], path, query, method.get("request"), replies, document["schemas"])
            )
    return endpoints


def fastly(file: Path) -> list[Endpoint]:
    """The tables of Fastly's Python client."""
    document = json.loads(file.read_text())

    def schema(written: str) -> Schema:
        name = written.removesuffix(", none_type")
        if name.startswith("["):
            return {"type": "array", "items": schema(name[1:-1])}
        if name in document["models"]:
            return {"$ref": name}
        return {"type": _PYTHON_TYPES[name]} if name in _PYTHON_TYPES else {}

    def table(fields: dict[str, Any]) -> Schema:
        if fields.keys() == {"value"}:  # how the client writes a list
            return schema(fields["value"]["type"])
        # The client writes an underscore for the dot in the name of a setting.
        return object_of({name.replace("general_", "general."): schema(row["type"]) for name, row in fields.items()})

    models = {name: table(fields) for name, fields in document["models"].items()}
    endpoints = []
    for operation in document["operations"].values():
        fields = table(operation["parameters"])
        query, body = (object_of({}), fields) if operation["content_type"] else (fields, None)
        replies = {"2XX": schema(operation["returns"])}
        endpoints.append(Endpoint(operation["method"], operation["path"], query, body, replies, models))
    return endpoints


def openstack(service: str, file: Path) -> list[Endpoint]:
    """The tables of the API reference, which list a body's members at any depth without their nesting."""

    def members(table: dict[str, Any], place: str) -> dict[str, Schema]:
        return {name: {"type": row["type"]} for name, row in table.items() if row["in"] == place}

    def body(table: dict[str, Any]) -> Schema | None:
        inner = members(table, "body")
        if not inner:
            return None
        wrapper = next(iter(inner))
        wrapped = object_of({name: member for name, member in inner.items() if name != wrapper})
        is_list = inner[wrapper]["type"] == "array"
        return object_of({wrapper: {"type": "array", "items": wrapped} if is_list else wrapped})

    return [
        Endpoint(
            operation["method"],
            operation["path"].removeprefix("/v2.0"),
            object_of(members(operation["request"], "query")),
            body(operation["request"]),
            {str(status): body(operation["response"]) or {} for status in operation["ok"]},
        )
        for operation in json.loads(file.read_text())[service]
    ]
