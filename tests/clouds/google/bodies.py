"""Reads a request's body against a shape.

A shape is a type, a set of allowed words, a list of one shape, or a dict of shapes. `object` is anything, and `Int64`
is a number that travels as a string.
"""

import re
from typing import Any

from clouds.google.errors import Refusal, invalid
from clouds.google.model import Json
from clouds.kit import Request


class Int64:
    pass


def fields(shape: object, names: str) -> Json:
    return dict.fromkeys(names.split(), shape)


def read(request: Request, shape: Json) -> Json:
    if request.body and not request.headers.get("content-type", "").startswith("application/json"):
        raise Refusal(400, "parseError", "The body must be sent as application/json.")
    try:
        body = request.json()
    except ValueError as error:
        raise Refusal(400, "parseError", f"Invalid JSON payload received. {error}") from error
    checked: Json = _check({} if body is None else body, shape, "resource")
    return checked


def _check(value: Any, shape: Any, at: str) -> Any:
    if isinstance(shape, dict) and isinstance(value, dict):
        if unknown := sorted(value.keys() - shape.keys()):
            raise Refusal(400, "invalid", f"Invalid JSON payload received. Unknown name \"{unknown[0]}\" at '{at}'.")
        given = {key: item for key, item in value.items() if not _is_unset(item, shape[key])}
        return {key: _check(item, shape[key], f"{at}.{key}") for key, item in given.items()}
    if isinstance(shape, list) and isinstance(value, list):
        return [_check(item, shape[0], f"{at}[{index}]") for index, item in enumerate(value) if item is not None]
    if isinstance(shape, set) and isinstance(value, str) and value in shape:
        return value
    if shape in (Int64, int) and re.fullmatch(r"-?[0-9]{1,19}", str(value)):
        return str(value) if shape is Int64 else int(value)
    if shape is object or type(value) is shape:
        return value
    why = f"Must be one of {', '.join(sorted(shape))}." if isinstance(shape, set) else "It has the wrong type."
    raise invalid(at, value, why)


def _is_unset(value: object, shape: object) -> bool:
    # The official provider sends "" for a word that it has no value for, as it sends [null] for an empty list.
    return value is None or (value == "" and isinstance(shape, set))


def merged(old: Json, patch: Json) -> Json:
    """A JSON merge patch."""
    new = dict(old)
    for key, value in patch.items():
        if value is None:
            new.pop(key, None)
        else:
            new[key] = merged(old.get(key, {}), value) if isinstance(value, dict) else value
    return new
