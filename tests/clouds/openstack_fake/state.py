"""What requests change, and what tests set."""

import hashlib
import uuid
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]

REGIONS = ("RegionOne", "RegionTwo")
INTERFACES = ("admin", "internal", "public")  # so that taking the first endpoint is wrong
PROJECT_ID = "000000000000400080000000000000b1"


class Knobs:
    """Described in the package's docstring."""

    def __init__(self) -> None:
        self.rule_conflicts = False
        self.groups_in_use: dict[str, int] = {}
        self.address_groups: set[str] = set()
        self.max_groups = 10
        self.max_rules = 100
        self.page_size: int | None = None
        self.token_lifetime = 3600
        self.token_requests: int | None = None


@dataclass
class Region:
    groups: dict[str, Json] = field(default_factory=dict)
    rules: dict[str, Json] = field(default_factory=dict)
    refused_deletes: dict[str, int] = field(default_factory=dict)


@dataclass
class State:
    regions: dict[str, Region] = field(default_factory=lambda: {name: Region() for name in REGIONS})
    counter: int = 0

    def next_id(self) -> str:
        """Scrambled, so that lists, which are sorted by id, are not in order of creation."""
        self.counter += 1
        return str(uuid.UUID(bytes=hashlib.sha256(str(self.counter).encode()).digest()[:16], version=4))
