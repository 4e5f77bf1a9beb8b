"""Checks an exchange against botocore's model of an AWS service, in any of AWS's protocols."""

import contextlib
import functools
import tomllib
import urllib.parse
from collections.abc import Callable, Iterator
from typing import Any
from xml.etree import ElementTree

import botocore.parsers
import botocore.session

from tasks.conform import aws_wire, rest
from tasks.conform.rest import NotDescribed, object_of
from tasks.conform.schema import Checker, Schema
from tasks.recordings import Exchange
from tasks.terraform import ROOT

# AWS documents these for every service, and no model lists them.
_COMMON_ERRORS = {"AccessDenied", "InternalFailure", "ServiceUnavailable", "Throttling", "Validation"}
_SCALARS = {"long": "integer", "float": "number", "double": "number", "blob": "string"}


def checker(service: str) -> Callable[[Exchange], Iterator[str]]:
    return _Service(_model(service)).check


@functools.cache
def _model(service: str) -> Any:
    """A manifest's name for a service need not be botocore's."""
    session = botocore.session.get_session()
    declared = tomllib.loads((ROOT / "providers/aws.toml").read_text())["services"].get(service, {})
    for name in (service, declared.get("auth", {}).get("signing_name")):
        if name in session.get_available_services():
            return session.get_service_model(name)
    raise NotDescribed(f"botocore has no model named {service}")


class _Service:
    def __init__(self, model: Any) -> None:
        self.model = model
        self.protocol: str = model.resolved_protocol
        self.definitions: dict[str, Schema] = {}

    def check(self, exchange: Exchange) -> Iterator[str]:
        operation = self._operation(exchange)
        if operation is None:
            yield "the service has no such operation"
            return
        try:
            yield from self._request_faults(exchange.request, operation)
            if exchange.is_success:
                yield from self._reply_faults(exchange, operation)
            elif exchange.response:
                yield from self._error_faults(exchange, operation)
        except ElementTree.ParseError as error:
            yield f"a body is not XML: {error}"

    def _operation(self, exchange: Exchange) -> Any:
        request = exchange.request
        if not self.protocol.startswith("rest-"):
            name = request.get("form", {}).get("Action", exchange.operation).rpartition(".")[2]
            return self.model.operation_model(name) if name in self.model.operation_names else None
        endpoints = {}
        for name in self.model.operation_names:
            http = self.model.operation_model(name).http
            path, _, fixed = http["requestUri"].partition("?")
            if dict(urllib.parse.parse_qsl(fixed, keep_blank_values=True)).items() <= request.get("query", {}).items():
                endpoints[name] = rest.Endpoint(http["method"], path, {}, None, {})
        with contextlib.suppress(NotDescribed):
            found = rest.find(list(endpoints.values()), exchange)
            return next(self.model.operation_model(name) for name, each in endpoints.items() if each is found)
        return None

    def _request_faults(self, request: dict[str, Any], operation: Any) -> Iterator[str]:
        shape = operation.input_shape
        if self.protocol in ("query", "ec2"):
            form = dict(request["form"])
            del form["Action"]
            if form.pop("Version", None) != self.model.api_version:
                yield f"the request's Version is not {self.model.api_version}"
            yield from self._faults(aws_wire.from_form(form, shape, self.protocol), shape, "request", is_text=True)
            return
        if self.protocol.startswith("rest-"):
            fixed = urllib.parse.parse_qs(operation.http["requestUri"].partition("?")[2], keep_blank_values=True)
            query = {name: value for name, value in request.get("query", {}).items() if name not in fixed}
            yield from Checker(self.definitions, True, True).faults(query, self._query(shape), "query")
        yield from self._body_faults(request, shape, "request")

    def _reply_faults(self, exchange: Exchange, operation: Any) -> Iterator[str]:
        if exchange.status != operation.http.get("responseCode", exchange.status):
            yield f"the status is {exchange.status}, not {operation.http['responseCode']}"
        shape = operation.output_shape
        if self.protocol not in ("query", "ec2"):
            yield from self._body_faults(exchange.response, shape, "reply")
        elif shape is not None:
            root = aws_wire.parse_xml(exchange.response.get("text", ""))
            wrapper = shape.serialization.get("resultWrapper")
            if (result := root.find(wrapper) if wrapper else root) is None:
                yield f"the reply has no {wrapper}"
                return
            members = aws_wire.from_xml(result, shape)
            members.pop("requestId", None)
            yield from self._faults(members, shape, "reply", is_text=True)

    def _body_faults(self, message: dict[str, Any], shape: Any, at: str) -> Iterator[str]:
        if shape is not None and "payload" in shape.serialization:
            shape = shape.members[shape.serialization["payload"]]
            if shape.type_name != "structure":
                return
        if self.protocol == "rest-xml" and message.get("text"):
            members = aws_wire.from_xml(aws_wire.parse_xml(message["text"]), shape)
            yield from self._faults(members, shape, at, is_text=True)
        else:
            yield from self._faults(message.get("json", {}), shape, at, is_text=False)

    def _error_faults(self, exchange: Exchange, operation: Any) -> Iterator[str]:
        parser = botocore.parsers.create_parser(self.protocol)
        code = parser.parse(aws_wire.as_received(exchange.response), None)["Error"].get("Code", "")
        listed = {shape.error_code: shape for shape in operation.error_shapes}
        if not code or code.isdecimal():
            yield "the error has no code"
        elif code in listed:
            if (status := listed[code].metadata.get("error", {}).get("httpStatusCode")) not in (None, exchange.status):
                yield f"the error {code} has the status {exchange.status}, not {status}"
        # EC2's model lists no errors at all.
        elif listed and code.removesuffix("Exception").removesuffix("Error") not in _COMMON_ERRORS:
            yield f"the error {code} is not described"

    def _faults(self, value: Any, shape: Any, at: str, is_text: bool) -> Iterator[str]:
        schema = object_of({}) if shape is None else self._schema(shape)
        return Checker(self.definitions, at == "request", is_text).faults(value, schema, at)

    def _query(self, shape: Any) -> Schema:
        properties, required = {}, []
        for name, member in shape.members.items() if shape else ():
            if member.serialization.get("location") == "querystring":
                schema = self._schema(member)
                # One value of a list looks like no list.
                one_or_many = {"anyOf": [schema, schema["items"]]} if "items" in schema else schema
                properties[member.serialization["name"]] = one_or_many
                required += [member.serialization["name"]] if name in shape.required_members else []
        return object_of(properties, required)

    def _schema(self, shape: Any) -> Schema:
        """Members have their names in JSON. `aws_wire` gives forms and XML the model's names."""
        limits = shape.metadata
        match shape.type_name:
            case "structure" if shape.is_document_type:
                return {}
            case "structure":
                if shape.name not in self.definitions:
                    self.definitions[shape.name] = {}  # for a shape that holds itself
                    self.definitions[shape.name] = self._structure(shape)
                return {"$ref": shape.name}
            case "list":
                return {"type": "array", "items": self._schema(shape.member)}
            case "map":
                return {"type": "object", "additionalProperties": self._schema(shape.value)}
            case "timestamp":
                return {"anyOf": [{"type": "number"}, {"type": "string", "pattern": r"^\d{4}-\d\d-\d\dT"}]}
            case "string":
                names = {"min": "minLength", "max": "maxLength", "enum": "enum", "pattern": "pattern"}
            case "blob":
                names = {}
            case _:
                names = {"min": "minimum", "max": "maximum"}
        rules = {ours: limits[theirs] for theirs, ours in names.items() if theirs in limits}
        return {"type": _SCALARS.get(shape.type_name, shape.type_name), **rules}

    def _structure(self, shape: Any) -> Schema:
        properties, required = {}, []
        for name, member in shape.members.items():
            if "location" not in member.serialization:
                written = member.serialization.get("name", name) if "json" in self.protocol else name
                properties[written] = self._schema(member)
                required += [written] if name in shape.required_members else []
        return object_of(properties, required)
