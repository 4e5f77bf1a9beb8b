"""Strict reading of request bodies, in which every value is text."""

import re
import urllib.parse
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from clouds.fastly.account import bad_request
from clouds.fastly.state import Json
from clouds.kit import Request

# Fastly's own client has sent these beside the real fields.
IGNORED = {"ServiceID", "ServiceVersion"}


@dataclass(frozen=True)
class Field:
    parse: Callable[[str], Any]  # raises ValueError
    default: Any = None


Fields = Mapping[str, Field]


def text(pattern: str = ".+", default: str | None = None, cleared: str | None = None) -> Field:
    def parse(value: str) -> str | None:
        if value and not re.fullmatch(pattern, value, re.DOTALL):
            raise ValueError
        return value or cleared

    return Field(parse, default)


def choice(words: str, default: str | None = None) -> Field:
    return text("|".join(map(re.escape, words.split())), default)


def number(default: int | None, low: int = 0, high: int = 2**32 - 1, *, quoted: bool = False) -> Field:
    """`quoted` numbers come back as strings. Only those, and numbers with no default, can be cleared."""

    def parse(value: str) -> int | str | None:
        if not value and (quoted or default is None):
            return None
        if not value.isdecimal() or not low <= int(value) <= high:
            raise ValueError
        return str(int(value)) if quoted else int(value)

    return Field(parse, str(default) if quoted else default)


def boolean(default: bool | None) -> Field:
    def parse(value: str) -> bool:
        if value not in ("0", "1", "false", "true"):
            raise ValueError
        return value in ("1", "true")

    return Field(parse, default)


BLANK = text(default="", cleared="")  # unset is "" here, and null elsewhere


def defaults(fields: Fields) -> Json:
    return {name: field.default for name, field in fields.items()}


def sent(request: Request) -> dict[str, str]:
    if not request.body:
        return {}
    try:
        pairs = _pairs(request)
    except ValueError as error:
        raise bad_request("The body is malformed") from error
    if len(dict(pairs)) != len(pairs):
        raise bad_request("A parameter is repeated")
    return {name: value for name, value in pairs if name not in IGNORED}


def _pairs(request: Request) -> list[tuple[str, str]]:
    match request.headers.get("content-type", "").partition(";")[0]:
        case "application/x-www-form-urlencoded":
            return urllib.parse.parse_qsl(request.body.decode(), keep_blank_values=True, strict_parsing=True)
        case "application/json" if isinstance(request.json(), dict):
            return [(name, _as_text(value)) for name, value in request.json().items()]
    raise bad_request("The body must be a form or a JSON object")


def _as_text(value: Any) -> str:
    if isinstance(value, list | dict):
        raise ValueError
    return "" if value is None else str(int(value) if isinstance(value, bool) else value)


def parsed(values: Mapping[str, str], fields: Fields) -> Json:
    result = {}
    for name, value in values.items():
        if name not in fields:
            raise bad_request(f"Unknown parameter '{name}'")
        try:
            result[name] = fields[name].parse(value)
        except ValueError as error:
            raise bad_request(f"Invalid value for '{name}'") from error
    return result


def read(request: Request, fields: Fields) -> Json:
    return parsed(sent(request), fields)
