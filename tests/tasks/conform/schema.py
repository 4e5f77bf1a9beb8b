"""Checks a value against the part of JSON Schema that API documents use.

Unlike JSON Schema, it objects to a member that an object's `properties` do not list, which is how a misspelt or
invented one shows. A null always passes, since few documents say where one may stand.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from tasks.recordings import is_redacted

Schema = dict[str, Any]

_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
}
_AS_TEXT = {"integer": r"-?\d+", "number": r"-?\d+(\.\d+)?([eE][-+]?\d+)?", "boolean": "true|false|0|1"}


@dataclass(frozen=True)
class Checker:
    definitions: dict[str, Schema]
    is_request: bool
    is_text: bool = False  # whether numbers and booleans are written as text, as in a form, a query or XML

    def faults(self, value: Any, schema: Schema, at: str) -> Iterator[str]:
        schema = self._resolved(schema)
        if value is None or is_redacted(value):
            return
        if choices := schema.get("oneOf") or schema.get("anyOf"):
            yield from min((list(self.faults(value, choice, at)) for choice in choices), key=len)
            return
        kind = schema.get("type", "object" if "properties" in schema else None)
        if self.is_text and isinstance(value, str) and kind in _AS_TEXT:
            if not re.fullmatch(_AS_TEXT[kind], value):
                yield f"{at} is {value!r}, which is no {kind}"
            elif kind != "boolean":
                yield from self._scalar_faults(float(value), schema, at)
        elif kind in _TYPES and type(value) not in _TYPES[kind]:
            yield f"{at} is {_name_of_type(value)}, not {kind}"
        elif isinstance(value, dict):
            yield from self._object_faults(value, schema, at)
        elif isinstance(value, list):
            for item in value:
                yield from self.faults(item, schema.get("items", {}), f"{at}[]")
        else:
            yield from self._scalar_faults(value, schema, at)

    def _resolved(self, schema: Schema) -> Schema:
        if "$ref" in schema:
            return self._resolved(self.definitions[schema["$ref"].rpartition("/")[2]])
        whole = {key: value for key, value in schema.items() if key != "allOf"}
        for part in map(self._resolved, schema.get("allOf", [])):
            properties = whole.get("properties", {}) | part.get("properties", {})
            whole = part | whole | ({"properties": properties} if properties else {})
        return whole

    def _object_faults(self, value: dict[str, Any], schema: Schema, at: str) -> Iterator[str]:
        properties, others = schema.get("properties", {}), schema.get("additionalProperties")
        # Google's documents use the word for a flag.
        required = schema["required"] if isinstance(schema.get("required"), list) else []
        for name in required:
            if name not in value:
                yield f"{at}.{name} is required, and missing"
        for name, member in value.items():
            if name in properties:
                yield from self.faults(member, properties[name], f"{at}.{name}")
            elif isinstance(others, dict):
                yield from self.faults(member, others, f"{at}.*")
            elif "properties" in schema and not others:
                yield f"{at}.{name} is not described"

    def _scalar_faults(self, value: str | float, schema: Schema, at: str) -> Iterator[str]:
        if value == "" and not self.is_request:
            return
        if schema.get("enum") and value not in schema["enum"]:
            yield f"{at} is {value!r}, which is none of its listed values"
        if not isinstance(value, str):
            if not float(schema.get("minimum", value)) <= value <= float(schema.get("maximum", value)):
                yield f"{at} is {value:g}, which is out of range"
        elif not schema.get("minLength", 0) <= len(value) <= schema.get("maxLength", len(value)):
            yield f"{at} has {len(value)} characters, which is out of range"
        elif not _matches(schema.get("pattern", ""), value):
            yield f"{at} is {value!r}, which does not match {schema['pattern']}"


def _matches(pattern: str, text: str) -> bool:
    try:
        return re.search(pattern, text) is not None
    except re.error:  # such as \p{L}, which Python lacks
        return True


def _name_of_type(value: object) -> str:
    return next(name for name, types in _TYPES.items() if type(value) in types)
