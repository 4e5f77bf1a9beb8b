"""The protocols with a path or a target for each action, read and written by botocore's service models."""

import json
import re
import urllib.parse
from typing import Any
from xml.etree import ElementTree

from botocore.validate import ParamValidator

from clouds.aws.base import service_model
from clouds.aws_strict import wire
from clouds.aws_strict.errors import AwsError, require
from clouds.aws_strict.store import Record
from clouds.kit import Request, Response

PREFIXES = {"/2013-04-01/": "route53", "/2015-03-31/": "lambda"}
INVALID = {"route53": "InvalidInput", "lambda": "ValidationException", "wafv2": "ValidationException"}


def service_of(request: Request) -> str | None:
    if request.headers.get("x-amz-target", "").startswith("AWSWAF_20190729."):
        return "wafv2"
    return next((service for prefix, service in PREFIXES.items() if request.path.startswith(prefix)), None)


def route(service: str, request: Request) -> tuple[str, dict[str, str]]:
    """The action, and the parameters in its path."""
    model = service_model(service)
    if model.protocol == "json":
        return request.headers["x-amz-target"].partition(".")[2], {}
    for operation in map(model.operation_model, model.operation_names):
        pattern = re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", operation.http["requestUri"].partition("?")[0].rstrip("/"))
        if operation.http["method"] == request.method and (found := re.fullmatch(pattern + "/?", request.path)):
            return operation.name, {name: urllib.parse.unquote(text) for name, text in found.groupdict().items()}
    return "", {}


def read(operation: Any, request: Request, in_path: dict[str, str]) -> Record:
    shape, code = operation.input_shape, INVALID[operation.service_model.service_name]
    if operation.service_model.protocol != "rest-xml":
        parameters: Record = json.loads(request.body or b"{}")
    elif request.body:
        root = ElementTree.fromstring(request.body)
        expected = f"{{{shape.serialization['xmlNamespace']['uri']}}}{shape.serialization['name']}"
        require(root.tag == expected, f"The document must be a {expected}", code)
        parameters = _from_xml(shape, root)
    else:
        parameters = {}
    given = {"uri": dict(in_path), "querystring": request.query}
    for name, member in shape.members.items():
        place = given.get(member.serialization.get("location"), {})
        if member.serialization.get("name") in place:
            parameters[name] = place.pop(member.serialization["name"])
    require(not given["querystring"], f"Unknown parameters: {list(given['querystring'])}", code)
    report = ParamValidator().validate(parameters, shape)
    require(not report.has_errors(), report.generate_report(), code)
    return parameters


def _from_xml(shape: Any, element: ElementTree.Element) -> Any:
    names = [child.tag.partition("}")[2] for child in element]
    match shape.type_name:
        case "structure":
            # Route 53 checks a document against its schema, so the order counts.
            require(names == [name for name in shape.members if name in names], f"Invalid XML: {names}", "InvalidInput")
            return {name: _from_xml(shape.members[name], child) for name, child in zip(names, element, strict=True)}
        case "list":
            require(set(names) <= {shape.member.serialization["name"]}, f"Invalid XML: {names}", "InvalidInput")
            return [_from_xml(shape.member, child) for child in element]
        case "boolean" | "integer" | "long":
            return json.loads(element.text or "")
        case _:
            text = element.text or ""
            require(text in shape.metadata.get("enum", [text]), f"Invalid XML: '{text}' is no choice", "InvalidInput")
            return text


def write(operation: Any, result: Record, request_id: str) -> Response:
    status, headers = operation.http.get("responseCode", 200), {"x-amzn-RequestId": request_id}
    if operation.service_model.protocol == "rest-xml":
        body = wire.element(f"{operation.name}Response", wire.content(operation.output_shape, result))
        return Response(status, body.encode(), {**headers, "Content-Type": "text/xml"})
    return Response(
        status, b"" if status == 204 else json.dumps(result).encode(), {**headers, "Content-Type": "application/json"}
    )


def write_error(service: str, error: AwsError, request_id: str) -> Response:
    headers = {"x-amzn-RequestId": request_id}
    if service == "route53":
        return Response(error.status, wire.write_error(service, error, request_id), headers)
    # Lambda has the code in the header alone.
    body = {"Type": "User"} if service == "lambda" else {"__type": error.code}
    return Response(
        error.status,
        json.dumps({**body, "Message": error.message}).encode(),
        {**headers, "x-amzn-ErrorType": error.code},
    )
