"""What a Fastly account holds."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]

# Every object has the same age, so that recordings do not change.
NOW = "2026-01-01T00:00:00Z"
NOW_SECONDS = 1767225600
TIMES: Json = {"created_at": NOW, "updated_at": NOW, "deleted_at": None}


@dataclass
class Version:
    number: int
    settings: Json
    comment: str = ""
    locked: bool = False
    http3: bool = False
    hidden_for: int = 0
    blocks: dict[str, dict[str, Json]] = field(default_factory=dict)  # by the kind's path, then by name

    def of_kind(self, kind: str) -> dict[str, Json]:
        return self.blocks.setdefault(kind, {})


@dataclass
class Service:
    id: str
    name: str
    comment: str
    type: str
    versions: list[Version] = field(default_factory=list)  # version N is at N - 1
    active: int | None = None
    staged: int | None = None
    deleted: bool = False
    # What no version holds.
    products: dict[str, Json] = field(default_factory=dict)  # the configuration of each that is enabled
    items: dict[str, dict[str, str]] = field(default_factory=dict)  # by the dictionary's id
    entries: dict[str, dict[str, Json]] = field(default_factory=dict)  # by the ACL's id, then by their own
    snippets: dict[str, str] = field(default_factory=dict)  # the content of each dynamic one, by its id

    @property
    def active_version(self) -> Version | None:
        return self.versions[self.active - 1] if self.active else None


@dataclass
class State:
    services: dict[str, Service] = field(default_factory=dict)  # deleted ones too
    domains: dict[str, Json] = field(default_factory=dict)
    subscriptions: dict[str, Json] = field(default_factory=dict)
    counters: Counter[str] = field(default_factory=Counter)
    writes: Counter[int] = field(default_factory=Counter)  # by the end of their hour

    @property
    def live_services(self) -> list[Service]:
        return [service for service in self.services.values() if not service.deleted]

    def new_id(self, kind: str) -> str:
        self.counters[kind] += 1
        return f"Example{kind}{self.counters[kind]:0{15 - len(kind)}}"
