"""Strict reading of REST requests.

A shape is a type, a tuple of allowed values, `[shape]`, `{str: shape}` for a map, or a dict of fields.
"""

import re
from typing import Any

from clouds.fly.account import Refusal
from clouds.fly.state import Json
from clouds.kit import Request


def body(request: Request, shape: Json) -> Json:
    """The checked body. Null fields are left out, since Go reads them as absent."""
    try:
        value = request.json()
    except ValueError as error:
        raise Refusal(400, f"invalid JSON: {error}") from error
    return dict(_checked(value, shape, "request") or {})


def _checked(value: Any, shape: Any, where: str) -> Any:
    if value is None:
        return None
    if isinstance(shape, tuple):
        if not any(type(value) is type(choice) and value == choice for choice in shape):
            raise Refusal(400, f"invalid value for {where}")
        return value
    expected = shape if isinstance(shape, type) else type(shape)
    if type(value) is not expected and (type(value), expected) != (int, float):
        raise Refusal(400, f"json: cannot unmarshal {type(value).__name__} into {where} of type {expected.__name__}")
    if isinstance(shape, list):
        if None in value:
            raise Refusal(400, f"null element in {where}")
        return [_checked(item, shape[0], where) for item in value]
    if not isinstance(shape, dict):
        return value
    if str in shape:
        return {key: _checked(item, shape[str], f"{where}.{key}") for key, item in value.items()}
    if unknown := sorted(value.keys() - shape.keys()):
        raise Refusal(400, f'json: unknown field "{unknown[0]}" in {where}')
    return {key: _checked(item, shape[key], f"{where}.{key}") for key, item in value.items() if item is not None}


def only_parameters(request: Request, *known: str) -> None:
    if unknown := sorted(request.query.keys() - set(known)):
        raise Refusal(400, f'unknown query parameter "{unknown[0]}"')


def flag(request: Request, name: str) -> bool:
    value = request.query.get(name, "false")
    if value not in ("true", "false"):
        raise Refusal(400, f"{name} must be true or false")
    return value == "true"


def number(request: Request, name: str, default: int) -> int:
    value = request.query.get(name, str(default))
    if not value.isdecimal():
        raise Refusal(400, f"{name} must be a whole number")
    return int(value)


def region(code: str) -> str:
    if not re.fullmatch("[a-z]{3}", code):
        raise Refusal(400, f'region "{code}" not found')
    return code
