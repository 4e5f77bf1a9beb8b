"""What requests change, and what tests set."""

from dataclasses import dataclass, field
from typing import Any, Literal

Json = dict[str, Any]
EmptyForm = Literal["observed", "absent", "null", "zero"]


class Knobs:
    """Described in the package's docstring."""

    def __init__(self) -> None:
        self.bad_addresses = {"192.0.2.66", "203.0.113.66"}
        self.pending_reads = 2
        self.terminating_reads = 1
        self.keeps_errors = False
        self.exclusive_addresses = False
        self.empty_form: EmptyForm = "observed"
        self.fills_idle_timeouts = False
        self.max_balancers = 10
        self.max_credentials = 10
        self.page_size = 100
        self.forbidden_projects: set[str] = set()
        self.token_lifetime = 3600
        self.token_requests: int | None = None


@dataclass
class Balancer:
    number: int
    value: Json
    reads_left: int = 0  # before a passing status ends
    taken_addresses: set[str] = field(default_factory=set)  # by others, when it was made


@dataclass
class Project:
    """One project in one region."""

    region: str
    balancers: dict[str, Balancer] = field(default_factory=dict)
    credentials: dict[str, Json] = field(default_factory=dict)


@dataclass
class State:
    projects: dict[tuple[str, str], Project] = field(default_factory=dict)
    counter: int = 0

    def project(self, project_id: str, region: str) -> Project:
        return self.projects.setdefault((project_id, region), Project(region))

    def next_number(self) -> int:
        self.counter += 1
        return self.counter

    def next_version(self) -> str:
        return f"lb-{100_000_000 + self.next_number()}"
