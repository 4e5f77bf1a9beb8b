"""Compares the shapes of replies: their statuses, and the names and types of their members, but never a value."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from tasks.conform.aws_wire import parse_xml
from tasks.recordings import Exchange

Place = tuple[str, ...]
Shape = dict[Place, set[str]]  # the types that were seen at each place

# The keys of these are the user's or the account's data.
_MAPS = re.compile(r"(?i).*(labels|tags|metadata|env|variables|secrets|annotations|headers)")
_MEMBER_NAME = re.compile(r"[A-Za-z_.]+(\d{1,3}[A-Za-z_]*){0,2}")
_EMPTY_ELEMENT = ()  # which may be a list, an object or text
_TYPES = {tuple: "empty", dict: "object", list: "list", str: "text", bool: "boolean", int: "number", float: "number"}


def differences(recorded: Iterable[Exchange], live: Iterable[Exchange]) -> list[str]:
    ours, theirs = _shapes(recorded), _shapes(live)
    found = []
    for (operation, status), shape in sorted(theirs.items()):
        if (operation, status) in ours:
            found += [f"{operation} ({status}): {each}" for each in _compare(ours[operation, status], shape)]
        else:
            statuses = ", ".join(str(other) for name, other in sorted(ours) if name == operation)
            found.append(f"{operation} answered {status}; our recordings have {statuses or 'no such request'}")
    return found


def _compare(ours: Shape, theirs: Shape) -> Iterator[str]:
    for place in sorted(ours.keys() | theirs.keys()):
        name = "".join(step if step == "[]" else f".{step}" for step in place).removeprefix(".") or "the body"
        if place in ours and place in theirs:
            if theirs[place] - ours[place] - {"empty"} and ours[place] != {"empty"}:
                yield f"{name} is {_either(theirs[place])}, and {_either(ours[place])} in our recordings"
        # An empty list or map says nothing of its elements, and a missing object nothing of its members.
        elif place[-1] not in ("[]", "*") and all("object" in side.get(place[:-1], ()) for side in (ours, theirs)):
            yield f"{name} is only in our recordings" if place in ours else f"{name} is new ({_either(theirs[place])})"


def _either(types: set[str]) -> str:
    return " or ".join(sorted(types))


def _shapes(exchanges: Iterable[Exchange]) -> dict[tuple[str, int], Shape]:
    shapes: dict[tuple[str, int], Shape] = defaultdict(lambda: defaultdict(set))
    for exchange in exchanges:
        if exchange.response:
            for place, kind in _walk(_body(exchange.response), ()):
                shapes[f"{exchange.service} {exchange.operation}", exchange.status][place].add(kind)
    return shapes


def _body(response: dict[str, Any]) -> Any:
    text = response.get("text", response.get("base64"))
    try:
        return _from_xml(parse_xml(text)) if text else response.get("json")
    except ParseError:
        return text


def _from_xml(element: Element) -> Any:
    tags = [child.tag for child in element]
    if not tags:
        return (element.text or "").strip() or _EMPTY_ELEMENT
    if len(set(tags)) == 1 and (len(tags) > 1 or tags[0] in ("item", "member")):
        return [_from_xml(child) for child in element]
    return {child.tag: _from_xml(child) for child in element}


def _walk(value: Any, place: Place) -> Iterator[tuple[Place, str]]:
    yield place, _TYPES.get(type(value), "null")
    if isinstance(value, list):
        for item in value:
            yield from _walk(item, (*place, "[]"))
    elif isinstance(value, dict):
        is_map = bool(place and _MAPS.fullmatch(place[-1]))
        for key, member in value.items():
            # A key that does not read as a member's name may be an id or a secret.
            is_name = not is_map and len(key) <= 48 and _MEMBER_NAME.fullmatch(key)
            yield from _walk(member, (*place, key if is_name else "*"))
