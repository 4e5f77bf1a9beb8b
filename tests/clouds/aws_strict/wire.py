"""The Query and EC2 protocols, read and written by the shapes of botocore's service models."""

import re
from typing import Any
from xml.sax.saxutils import escape

from clouds.aws_strict.errors import INVALID, AwsError, require
from clouds.aws_strict.store import Record

Tree = dict[str, Any]  # parameters split at their dots; a value is under the key ""


def read(operation: Any, form: dict[str, str]) -> Record:
    tree: Tree = {}
    for name, value in form.items():
        node = tree
        for part in name.split("."):
            require(part, f"The parameter {name} is not recognized")
            node = node.setdefault(part, {})
        node[""] = value
    parameters: Record = _Reader(operation.service_model.protocol == "ec2").value(operation.input_shape, tree, "")
    return parameters


class _Reader:
    def __init__(self, ec2: bool) -> None:
        self.ec2 = ec2

    def value(self, shape: Any, node: Tree, path: str) -> Any:
        if shape.type_name == "structure":
            return self.structure(shape, node, path)
        if shape.type_name == "list":
            items = self.numbered(node, path, None if self.ec2 else "member")
            self.within(shape, len(items), path, "length")
            return [self.value(shape.member, item, f"{path}{n}.") for n, item in enumerate(items, 1)]
        if shape.type_name == "map":
            entries = self.numbered(node, path, "entry")
            require(all(set(each) == {"key", "value"} for each in entries), f"{path}entry needs a key and a value")
            return {self.value(shape.key, e["key"], path): self.value(shape.value, e["value"], path) for e in entries}
        self.only(node, {""}, path)
        return self.scalar(shape, node[""], path)

    def structure(self, shape: Any, node: Tree, path: str) -> Record:
        names = {self.wire_name(name, member): name for name, member in shape.members.items()}
        self.only(node, set(names), path)
        found = {names[k]: self.value(shape.members[names[k]], child, f"{path}{k}.") for k, child in node.items()}
        for name in shape.required_members:
            code = "MissingParameter" if self.ec2 else INVALID
            require(name in found, f"The request must contain the parameter {path}{name}", code)
        return found

    def wire_name(self, name: str, member: Any) -> str:
        spelt: str = member.serialization.get("queryName") or member.serialization.get("name", name)
        return spelt[0].upper() + spelt[1:] if self.ec2 else spelt

    def numbered(self, node: Tree, path: str, wrapper: str | None) -> list[Tree]:
        if node == {"": ""}:
            return []
        if wrapper:
            self.only(node, {wrapper}, path)
            node, path = node[wrapper], f"{path}{wrapper}."
        numbers = [str(n + 1) for n in range(len(node))]
        self.only(node, set(numbers), path)
        return [node[n] for n in numbers]

    def only(self, node: Tree, known: set[str], path: str) -> None:
        for name in node.keys() - known:
            code = "UnknownParameter" if self.ec2 else INVALID
            raise AwsError(code, f"The parameter {(path + name).rstrip('.')} is not recognized")

    def scalar(self, shape: Any, text: str, path: str) -> Any:
        failed = f"Value '{text}' at '{path[:-1]}' failed to satisfy constraint: Member must"
        if shape.type_name == "boolean":
            require(text in ("true", "false"), f"{failed} be true or false")
            return text == "true"
        if shape.type_name in ("integer", "long"):
            require(re.fullmatch(r"-?[0-9]{1,19}", text), f"{failed} be an integer")
            self.within(shape, int(text), path, "value")
            return int(text)
        self.within(shape, len(text), path, "length")
        choices, pattern = shape.metadata.get("enum"), shape.metadata.get("pattern")
        require(not choices or text in choices, f"{failed} satisfy enum value set: {choices}")
        # Python lacks Java's Unicode classes; the tag handlers check those patterns.
        if pattern and "\\p{" not in pattern:
            require(re.fullmatch(pattern, text, re.ASCII), f"{failed} satisfy regular expression pattern: {pattern}")
        return text

    def within(self, shape: Any, number: int, path: str, what: str) -> None:
        low, high = shape.metadata.get("min", number), shape.metadata.get("max", number)
        failed = f"Value at '{path[:-1]}' failed to satisfy constraint: Member must have {what}"
        require(number >= low, f"{failed} greater than or equal to {low}")
        require(number <= high, f"{failed} less than or equal to {high}")


def write(operation: Any, result: Record, request_id: str) -> bytes:
    model, name = operation.service_model, operation.name
    members = content(operation.output_shape, result) if operation.output_shape else ""
    if model.protocol == "ec2":
        body = element("requestId", request_id) + (members if operation.output_shape else element("return", "true"))
    else:
        body = element(f"{name}Result", members) + element("ResponseMetadata", element("RequestId", request_id))
    return f'<{name}Response xmlns="{model.metadata["xmlNamespace"]}">{body}</{name}Response>\n'.encode()


def write_error(service: str, error: AwsError, request_id: str) -> bytes:
    detail = element("Code", error.code) + element("Message", escape(error.message))
    if service == "ec2":
        body = element("Errors", element("Error", detail)) + element("RequestID", request_id)
        return ('<?xml version="1.0" encoding="UTF-8"?>\n' + element("Response", body)).encode()
    body = element("Error", element("Type", "Sender") + detail) + element("RequestId", request_id)
    return element("ErrorResponse", body).encode()


def element(name: str, inside: str) -> str:
    return f"<{name}>{inside}</{name}>" if inside else f"<{name}/>"


def content(shape: Any, value: Any) -> str:
    match shape.type_name:
        case "structure":
            return "".join(
                element(member.serialization.get("name", name), content(member, value[name]))
                for name, member in shape.members.items()
                if value.get(name) is not None
            )
        case "list":
            name = shape.member.serialization.get("name", "member")
            return "".join(element(name, content(shape.member, item)) for item in value)
        case "map":
            pairs = (element("key", escape(k)) + element("value", escape(v)) for k, v in value.items())
            return "".join(element("entry", pair) for pair in pairs)
        case "boolean":
            return "true" if value else "false"
        case _:
            return escape(str(value), {'"': "&quot;", "\r": "&#xD;"})
