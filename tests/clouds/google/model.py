"""The state, the knobs and what a handler is given."""

import datetime
import hashlib
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from clouds.kit import Cloud

Json = dict[str, Any]

PROJECT = "example-project"
ACCESS_TOKEN = "ya29.fake-access-token"
USER = "user@example.com"


def numeric_id(seed: object) -> str:
    """Too large for a double to hold, as real ids are."""
    return str(10**18 + int.from_bytes(hashlib.sha256(str(seed).encode()).digest()[:7]))


def uuid_of(seed: object) -> str:
    return str(uuid.UUID(bytes=hashlib.sha256(str(seed).encode()).digest()[:16], version=4))


def moment(serial: int, offset: str = "-07:00") -> str:
    time = datetime.datetime(2026, 7, 1) + datetime.timedelta(seconds=serial)
    return time.isoformat(timespec="milliseconds") + offset


def put(target: Json, key: str, value: Any) -> None:
    """The APIs leave out what is empty."""
    if value:
        target[key] = value
    else:
        target.pop(key, None)


@dataclass
class Write:
    """A Compute write. It runs twice: on a copy of the state when it arrives, and for good when its operation ends."""

    cloud: "Google"
    state: "State"
    path: str
    body: Json
    query: dict[str, str]
    serial: int

    @property
    def project(self) -> str:
        return self.path.split("/")[1]

    @property
    def place(self) -> str:
        """The target's zone, or its region if it has none."""
        return self.path.split("/")[3]

    @property
    def region(self) -> str:
        return "-".join(self.place.split("-")[:2])

    @property
    def target(self) -> Json:
        return self.state.resources[self.path]

    @property
    def now(self) -> str:
        return moment(self.serial)


@dataclass
class Operation:
    shown: Json
    action: Callable[[Write], None]
    path: str
    body: Json
    query: dict[str, str]
    serial: int
    passing: Json  # laid over the target until the operation is done
    failure: str | None
    polls_left: int
    waits_left: int
    deadline: int  # the count of requests at which it ends though nobody asks after it


@dataclass
class Progress:
    """A DNS change or zone operation."""

    shown: Json
    polls_left: int


@dataclass
class Zone:
    shown: Json
    records: dict[tuple[str, str], Json]
    changes: dict[str, Progress] = field(default_factory=dict)
    operations: dict[str, Progress] = field(default_factory=dict)


@dataclass
class Grant:
    kind: str  # "jwt-bearer", "refresh_token", "token-exchange", "impersonation" or "metadata"
    identity: str
    scopes: list[str]
    uses: int = 0
    revoked: bool = False


@dataclass
class State:
    serial: int = 0
    compute_requests: int = 0
    public_addresses: int = 0
    resources: dict[str, Json] = field(default_factory=dict)
    operations: dict[str, Operation] = field(default_factory=dict)
    request_ids: dict[tuple[str, str], str] = field(default_factory=dict)
    zones: dict[str, Zone] = field(default_factory=dict)
    grants: dict[str, Grant] = field(default_factory=dict)

    def next_serial(self) -> int:
        self.serial += 1
        return self.serial

    def all(self, collection: str) -> list[Json]:
        return [resource for path, resource in self.resources.items() if path.split("/")[4] == collection]


class Google(Cloud):
    """The knobs, which the package's docstring describes."""

    state: State

    def __init__(self) -> None:
        super().__init__()
        self.state = State()
        self.operation_polls = 1
        self.early_waits = 0
        self.late_conflicts = False
        self.change_polls = 0
        self.failures: dict[str, str] = {}
        self.page_size = 500
        self.token_lifetime = 3600
        self.token_uses: int | None = None
        self.snapshots = {"example-snapshot": 10}
        self.networks = ["default", "other"]
        self.access_config_name = "external-nat"
        self.forbidden_accounts: set[str] = set()
        self.is_virtual_machine = False
        self.images = {
            "debian-cloud/debian-11": ["debian-11-bullseye-v20260609"],
            "debian-cloud/debian-12": ["debian-12-bookworm-v20260513", "debian-12-bookworm-v20260609"],
            "debian-cloud/debian-12-arm64": ["debian-12-bookworm-arm64-v20260609"],
            "debian-cloud/debian-13": ["debian-13-trixie-v20260609"],
            "ubuntu-os-cloud/ubuntu-2204-lts": ["ubuntu-2204-jammy-v20260612"],
            "ubuntu-os-cloud/ubuntu-2404-lts-amd64": ["ubuntu-2404-noble-amd64-v20260612"],
            "centos-cloud/centos-stream-9": ["centos-stream-9-v20260610"],
            "cos-cloud/cos-stable": ["cos-stable-121-18867-90-38"],
            "rocky-linux-cloud/rocky-linux-9": ["rocky-linux-9-v20260610"],
            # Not named after their families. Source: the cases of hashicorp/google's DiskImageDiffSuppress.
            "windows-cloud/windows-2019": ["windows-server-2019-dc-v20260610"],
            "windows-cloud/windows-2022": ["windows-server-2022-dc-v20260610"],
            "windows-sql-cloud/sql-std-2019-win-2022": ["sql-2019-standard-windows-2022-dc-v20260610"],
            "fedora-coreos-cloud/fedora-coreos-stable": ["fedora-coreos-43-20260610-3-0-gcp-x86-64"],
            f"{PROJECT}/golden": ["golden-v1", "golden-v2"],
        }
