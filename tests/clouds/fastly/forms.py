"""Strict reading of request bodies, in which every value is text, or None for a JSON null."""

import json
import re
import urllib.parse
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from clouds.fastly.account import bad_request
from clouds.fastly.state import Json
from clouds.kit import Request

# Fastly's own client has sent these beside the real fields.
IGNORED = {"ServiceID", "ServiceVersion", "Name"}


@dataclass(frozen=True)
class Field:
    parse: Callable[[str], Any]  # raises ValueError
    default: Any = None


Fields = Mapping[str, Field]
Sent = dict[str, str | None]


def text(pattern: str = ".+", default: str | None = None, cleared: str | None = None) -> Field:
    def parse(value: str) -> str | None:
        if value and not re.fullmatch(pattern, value, re.DOTALL):
            raise ValueError
        return value or cleared

    return Field(parse, default)


def choice(words: str, default: str | None = None, cleared: str | None = None) -> Field:
    return text("|".join(map(re.escape, words.split())), default, cleared)


def never_blank(field: Field) -> Field:
    def parse(value: str) -> Any:
        if not value:
            raise ValueError
        return field.parse(value)

    return Field(parse, field.default)


def texts(pattern: str) -> Field:
    """A list that is not empty, written as JSON or as repeated `name[]` fields."""

    def parse(value: str) -> list[str]:
        items = json.loads(value)
        if not isinstance(items, list) or not items or not all(re.fullmatch(pattern, str(item)) for item in items):
            raise ValueError
        return items

    return Field(parse)


def number(default: int | None, low: int = 0, high: int = 2**32 - 1, *, quoted: bool = False) -> Field:
    """`quoted` numbers come back as strings. Only those, and numbers with no default, can be cleared."""

    def parse(value: str) -> int | str | None:
        if not value and (quoted or default is None):
            return None
        if not value.isdecimal() or not low <= int(value) <= high:
            raise ValueError
        return str(int(value)) if quoted else int(value)

    return Field(parse, str(default) if quoted and default is not None else default)


def boolean(default: bool | None) -> Field:
    def parse(value: str) -> bool:
        if value not in ("0", "1", "false", "true"):
            raise ValueError
        return value in ("1", "true")

    return Field(parse, default)


BLANK = text(default="", cleared="")  # unset is "" here, and null elsewhere
FLAG = choice("0 1", "0")  # a boolean that comes back as a string


def defaults(fields: Fields) -> Json:
    return {name: field.default for name, field in fields.items()}


def sent(request: Request) -> Sent:
    if not request.body:
        return {}
    try:
        pairs = _pairs(request)
    except ValueError as error:
        raise bad_request("The body is malformed") from error
    single = [(name, value) for name, value in pairs if not name.endswith("[]")]
    if len(dict(single)) != len(single):
        raise bad_request("A parameter is repeated")
    lists = {
        name.removesuffix("[]"): json.dumps([value for other, value in pairs if other == name])
        for name, _ in pairs
        if name.endswith("[]")
    }
    return {name: value for name, value in single if name not in IGNORED} | lists


def _pairs(request: Request) -> Sequence[tuple[str, str | None]]:
    match request.headers.get("content-type", "").partition(";")[0]:
        case "application/x-www-form-urlencoded":
            return urllib.parse.parse_qsl(request.body.decode(), keep_blank_values=True, strict_parsing=True)
        case "application/json" if isinstance(request.json(), dict):
            return [(name, as_text(value)) for name, value in request.json().items()]
    raise bad_request("The body must be a form or a JSON object")


def as_text(value: Any) -> str | None:
    if isinstance(value, list | dict):
        raise ValueError
    return None if value is None else str(int(value) if isinstance(value, bool) else value)


def parsed(values: Mapping[str, str | None], fields: Fields) -> Json:
    result = {}
    for name, value in values.items():
        if name not in fields:
            raise bad_request(f"Unknown parameter '{name}'")
        try:
            result[name] = None if value is None else fields[name].parse(value)
        except ValueError as error:
            raise bad_request(f"Invalid value for '{name}'") from error
    return result


def read(request: Request, fields: Fields) -> Json:
    return parsed(sent(request), fields)
