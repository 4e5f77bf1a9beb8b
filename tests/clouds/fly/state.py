"""What a Fly account holds."""

import datetime
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]

# Every object has the same age, so that recordings do not change.
NOW = "2026-01-01T00:00:00Z"
NOW_SECONDS = 1767225600


def iso(seconds: int) -> str:
    return datetime.datetime.fromtimestamp(seconds, datetime.UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


@dataclass
class Address:
    id: str
    address: str
    type: str
    region: str
    service_name: str | None = None
    network: str | None = None  # of a private address


@dataclass
class Certificate:
    id: str
    hostname: str
    configured: bool = False


@dataclass
class Volume:
    id: str
    name: str
    region: str
    size_gb: int
    encrypted: bool
    snapshot_retention: int
    auto_backup_enabled: bool
    state: str = "created"
    machine_id: str | None = None
    unbinds_in: int | None = None
    compute: Json = field(default_factory=dict)
    restored_from: str | None = None
    restores_in: int = 0
    snapshots: list[Json] = field(default_factory=list)
    host_status: str = "ok"

    @property
    def is_deleted(self) -> bool:
        return self.state in ("destroyed", "pending_destroy")


@dataclass
class Lease:
    nonce: str
    description: str
    expires_at: int
    seconds_left: int


@dataclass
class Machine:
    id: str
    name: str
    region: str
    private_ip: str
    instance_id: str = ""
    config: Json = field(default_factory=dict)
    state: str = "created"
    next_state: str | None = None
    arrives_in: int = 0
    slow_waits: int = 0
    lease: Lease | None = None
    hidden_for: int = 0
    unchecked_for: int = 0
    host_status: str = "ok"
    versions: dict[str, Json] = field(default_factory=dict)  # each instance's config, the current one last
    events: list[Json] = field(default_factory=list)
    secrets: dict[str, str] = field(default_factory=dict)  # the app's, as of the last create or update


@dataclass
class Secret:
    value: str
    version: int


@dataclass
class App:
    number: int
    name: str
    organization: str
    network: str
    hidden_for: int
    release: int | None = None  # only flyctl makes releases
    shared_address: str | None = None
    addresses: dict[str, Address] = field(default_factory=dict)  # by address
    certificates: dict[str, Certificate] = field(default_factory=dict)  # by hostname
    volumes: dict[str, Volume] = field(default_factory=dict)  # by id, destroyed ones too
    machines: dict[str, Machine] = field(default_factory=dict)  # by id, destroyed ones too
    secrets: dict[str, Secret] = field(default_factory=dict)
    secrets_version: int = 0
    stale_secrets: dict[str, list[Secret | None]] = field(default_factory=dict)  # what the next reads show

    @property
    def live_machines(self) -> list[Machine]:
        return [machine for machine in self.machines.values() if machine.state != "destroyed"]

    @property
    def live_volumes(self) -> list[Volume]:
        return [volume for volume in self.volumes.values() if not volume.is_deleted]

    @property
    def status(self) -> str:
        if self.live_machines:
            return "deployed"
        return "suspended" if self.machines else "pending"


@dataclass
class State:
    apps: dict[str, App] = field(default_factory=dict)
    counters: Counter[str] = field(default_factory=Counter)
    image_refusals: Counter[str] = field(default_factory=Counter)
    # Rate limits: for each action, the calls left and when they were counted.
    buckets: dict[str, tuple[float, float]] = field(default_factory=dict)

    def next(self, kind: str) -> int:
        self.counters[kind] += 1
        return self.counters[kind]
