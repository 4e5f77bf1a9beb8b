"""The fake's state, and one request's view of it.

A record has the members of its shape in the service model. Keys in lower case are private: no reply has them.
"""

import base64
import hashlib
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

from clouds.aws_strict.errors import AwsError, require
from clouds.aws_strict.knobs import Knobs

Record = dict[str, Any]
Tables = defaultdict[str, dict[str, Any]]

PARTITIONS = {"cn-": "aws-cn", "us-gov-": "aws-us-gov", "us-iso-": "aws-iso", "us-isob-": "aws-iso-b"}
NOT_FOUND = {
    "load-balancer": ("LoadBalancerNotFound", "Load balancer '{}' not found"),
    "target-group": ("TargetGroupNotFound", "Target group '{}' not found"),
    "listener": ("ListenerNotFound", "Listener '{}' not found"),
    "rule": ("RuleNotFound", "Rule '{}' not found"),
    "trust-store": ("TrustStoreNotFound", "Trust store '{}' not found"),
    "vpc": ("InvalidVpcID.NotFound", "The vpc ID '{}' does not exist"),
    "subnet": ("InvalidSubnetID.NotFound", "The subnet ID '{}' does not exist"),
    "security-group": ("InvalidGroup.NotFound", "The security group '{}' does not exist"),
    "security-group-rule": ("InvalidSecurityGroupRuleId.NotFound", "The security group rule ID '{}' does not exist"),
    "route-table": ("InvalidRouteTableID.NotFound", "The routeTable ID '{}' does not exist"),
    "internet-gateway": ("InvalidInternetGatewayID.NotFound", "The internetGateway ID '{}' does not exist"),
    "network-acl": ("InvalidNetworkAclID.NotFound", "The network ACL '{}' does not exist"),
}


@dataclass
class State:
    regions: dict[tuple[str, str], Tables] = field(default_factory=dict)  # by account and region
    delays: Counter[tuple[str, str]] = field(default_factory=Counter)  # requests left, by condition and object
    sessions: dict[str, Record] = field(default_factory=dict)  # by access key id
    before_write: dict[tuple[str, str], bytes] = field(default_factory=dict)  # the pickled tables that stale reads show


@dataclass(frozen=True)
class Caller:
    account: str
    region: str
    principal: str  # such as "user/tester"
    user_id: str


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def pick(record: Record, *keys: str) -> Record:
    return {key: record[key] for key in keys if key in record}


class Call:
    def __init__(self, knobs: Knobs, state: State, caller: Caller) -> None:
        self.knobs, self.state, self.caller = knobs, state, caller
        self.account, self.region = caller.account, caller.region
        self.partition = next((name for start, name in PARTITIONS.items() if self.region.startswith(start)), "aws")
        self.tables = state.regions.setdefault((self.account, self.region), defaultdict(dict))
        self._delayed: dict[tuple[str, str], bool] = {}

    def arn(self, service: str, resource: str) -> str:
        return f"arn:{self.partition}:{service}:{self.region}:{self.account}:{resource}"

    def new_hex(self, length: int, *name: object) -> str:
        """Independent of other objects, so that parallel requests give the same ids in any order."""
        key = digest(self.account, self.region, *name)
        uses = self.tables["uses"][key] = self.tables["uses"].get(key, 0) + 1
        return digest(key, uses)[:length]

    def delay(self, condition: str, key: str, requests: int) -> None:
        if requests:
            self.state.delays[condition, key] = requests
        else:
            self.state.delays.pop((condition, key), None)

    def still(self, condition: str, key: str) -> bool:
        """Whether a delay lasts. A request counts against it once, however often it asks."""
        delay = condition, key
        if delay not in self._delayed:
            self._delayed[delay] = self.state.delays[delay] > 0
            if self._delayed[delay]:
                self.state.delays[delay] -= 1
        return self._delayed[delay]

    def at_first(self, condition: str, key: str, requests: int) -> bool:
        """Whether a delay lasts that begins when it is first asked about."""
        self.state.delays.setdefault((condition, key), requests)
        return self.still(condition, key)

    def add(self, kind: str, key: str, record: Record) -> None:
        self.tables[kind][key] = record
        self.delay("invisible", key, self.knobs.invisible_for)

    def find(self, kind: str, key: str, code: str = "") -> Record:
        if key not in self.tables[kind] or self.still("invisible", key):
            usual_code, message = NOT_FOUND[kind]
            raise AwsError(code or usual_code, message.format(key))
        record: Record = self.tables[kind][key]
        return record

    def where(self, kind: str, **members: object) -> list[Record]:
        """Includes records that are not yet visible."""
        return [each for each in self.tables[kind].values() if all(each.get(k) == v for k, v in members.items())]

    def visible(self, kind: str, **members: object) -> list[Record]:
        return [
            each
            for key, each in self.tables[kind].items()
            if all(each.get(k) == v for k, v in members.items()) and not self.still("invisible", key)
        ]

    def drop(self, kind: str, **members: object) -> None:
        for key, each in list(self.tables[kind].items()):
            if all(each.get(k) == v for k, v in members.items()):
                del self.tables[kind][key]

    def page(self, items: list[Record], token: str | None, size: int | None) -> tuple[list[Record], str | None]:
        # A token has characters that must be escaped on their way back.
        tokens = {f"{base64.b64encode(b'from %d' % n).decode()}+/=": n for n in range(len(items) + 400)}
        require(token is None or token in tokens, f"The pagination token '{token}' is not valid")
        start = 0 if token is None else tokens[token]
        end = start + min(size or self.knobs.page_size, self.knobs.page_size)
        return items[start:end], list(tokens)[end] if end < len(items) else None
