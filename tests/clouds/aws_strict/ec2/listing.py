"""Ids, filters and pages, which are alike for every kind of EC2 object."""

import re
from collections.abc import Callable
from typing import Any

from clouds.aws_strict.errors import require
from clouds.aws_strict.store import NOT_FOUND, Call, Record

PREFIXES = {
    "vpc": "vpc",
    "subnet": "subnet",
    "security-group": "sg",
    "security-group-rule": "sgr",
    "route-table": "rtb",
    "internet-gateway": "igw",
    "network-acl": "acl",
}
Filters = dict[str, str]  # the dotted path of members that each filter looks at


def new_id(call: Call, kind: str, *name: object) -> str:
    return f"{PREFIXES[kind]}-0{call.new_hex(16, kind, *name)}"


def find(call: Call, kind: str, key: str) -> Record:
    code = "InvalidGroupId.Malformed" if kind == "security-group" else NOT_FOUND[kind][0]
    require(key.startswith(f"{PREFIXES[kind]}-"), f'Invalid id: "{key}" (expecting "{PREFIXES[kind]}-...")', code)
    return call.find(kind, key)


def tagged(record: Record) -> Record:
    return {**record, "Tags": [{"Key": key, "Value": value} for key, value in record.get("tags", {}).items()] or None}


def listed(
    call: Call,
    p: Record,
    kind: str,
    member: str,
    filters: Filters,
    view: Callable[[Call, Record], Record] | None = None,
) -> Record:
    """The answer to a Describe action whose list is `member`, such as "Vpcs" for the parameter "VpcIds"."""
    ids = p.get("GroupIds" if kind == "security-group" else f"{member[:-1]}Ids")
    require(not (ids and "MaxResults" in p), "MaxResults cannot be used with ids", "InvalidParameterCombination")
    records = [find(call, kind, key) for key in ids] if ids else call.visible(kind)
    records = matching([tagged(record) for record in records], p, filters)
    page = {member: records} if ids else paged(call, p, member, records)
    return {**page, member: [view(call, record) if view else record for record in page[member]]}


def paged(call: Call, p: Record, member: str, records: list[Record]) -> Record:
    page, token = call.page(records, p.get("NextToken"), p.get("MaxResults"))
    return {member: page, "NextToken": token}


def matching(records: list[Record], p: Record, filters: Filters) -> list[Record]:
    paths = {"tag-key": "Tags.Key", **filters}
    for wanted in p.get("Filters", []):
        name = wanted.get("Name", "")
        require(name in paths or name.startswith("tag:"), f"The filter '{name}' is invalid")
        path = ["tags", name[4:]] if name.startswith("tag:") else paths[name].split(".")
        patterns = [_pattern(value) for value in wanted.get("Values", [])]
        records = [r for r in records if any(each.fullmatch(text) for text in _at(r, path) for each in patterns)]
    return records


def _pattern(value: str) -> re.Pattern[str]:
    wildcards = {"*": ".*", "?": ".?"}
    parts = re.findall(r"\\.|.", value, re.DOTALL)
    return re.compile("".join(wildcards.get(part) or re.escape(part[-1]) for part in parts), re.DOTALL)


def _at(value: Any, path: list[str]) -> list[str]:
    if isinstance(value, list):
        return [text for item in value for text in _at(item, path)]
    if value is None:
        return []
    if path:
        return _at(value.get(path[0]), path[1:])
    return [str(value).lower() if isinstance(value, bool) else str(value)]
