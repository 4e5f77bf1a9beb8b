"""The requests and replies that cassettes hold."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tasks.terraform import ROOT

SCENARIOS = ROOT / "tests/scenarios"


@dataclass(frozen=True)
class Exchange:
    file: Path
    operation: str  # as the manifest grants it
    request: dict[str, Any]
    response: dict[str, Any]  # empty if none came

    @property
    def service(self) -> str:
        return str(self.request["service"])

    @property
    def status(self) -> int:
        return int(self.response.get("status", 0))

    @property
    def is_success(self) -> bool:
        return 200 <= self.status < 300


def operations(file: Path) -> list[dict[str, Any]]:
    return list(json.loads(file.read_text(), object_hook=_plain)["operations"])


def exchanges(folder: Path, provider: str) -> Iterator[Exchange]:
    """Those of every cassette of the provider below the folder."""
    for file in sorted(folder.rglob(f"{provider}.json")):
        for operation in operations(file):
            for exchange in operation.get("exchanges", []):
                yield Exchange(file, exchange["operation"], exchange["request"], exchange.get("response", {}))


def is_redacted(value: object) -> bool:
    return isinstance(value, str) and "__secret_" in value


def _plain(members: dict[str, Any]) -> Any:
    """Undoes the cassette format's wrapping of what JSON cannot hold exactly."""
    if members.keys() == {"$number"}:
        return json.loads(members["$number"])
    return members["$map"] if members.keys() == {"$map"} else members
