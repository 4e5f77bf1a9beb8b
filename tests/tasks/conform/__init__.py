"""Checks the requests and replies in cassettes against each API's own description."""

import re
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from tasks import recordings
from tasks.conform import aws, documents, graph, rest
from tasks.conform.rest import NotDescribed
from tasks.recordings import Exchange
from tasks.terraform import ROOT

APIS = ROOT.parent / "shared/apis"

Check = Callable[[Exchange], Iterator[str]]


def _rest(read: Callable[[Path], list[rest.Endpoint]]) -> Callable[[Path], Check]:
    return lambda file: partial(rest.check, read(file))


# For each service of a provider: its document, and what makes a check of it.
DOCUMENTS: dict[tuple[str, str], tuple[str, Callable[[Path], Check]]] = {
    ("fastly", "api"): ("fastly/api.json", _rest(documents.fastly)),
    ("fly", "graphql"): ("fly/schema.graphql", graph.checker),
    ("fly", "machines"): ("fly/machines.openapi.json", _rest(documents.openapi)),
    ("google", "compute"): ("google/compute.v1.discovery.json", _rest(documents.discovery)),
    ("google", "dns"): ("google/dns.v1.discovery.json", _rest(documents.discovery)),
    ("openstack", "compute"): ("openstack/api.json", _rest(partial(documents.openstack, "compute"))),
    ("openstack", "network"): ("openstack/api.json", _rest(partial(documents.openstack, "network"))),
    ("stackit", "loadbalancer"): ("stackit/load-balancer.v2.openapi.json", _rest(documents.openapi)),
}


@dataclass
class Result:
    checked: int = 0
    faults: dict[str, Path] = field(default_factory=dict)  # each with the first cassette that has it
    excused: set[str] = field(default_factory=set)
    skipped: dict[str, list[Exchange]] = field(default_factory=dict)  # by the reason


def check(provider: str, scenarios: Path = recordings.SCENARIOS, apis: Path = APIS) -> Result:
    exceptions = tomllib.loads(Path(__file__).with_name("exceptions.toml").read_text())["exception"]
    patterns = [exception["fault"] for exception in exceptions if exception["provider"] == provider]
    result = Result()
    checks: dict[str, Check] = {}
    for exchange in recordings.exchanges(scenarios, provider):
        try:
            if exchange.service not in checks:
                checks[exchange.service] = _load(provider, exchange.service, apis)
            faults = [f"{exchange.operation}: {fault}" for fault in checks[exchange.service](exchange)]
        except NotDescribed as reason:
            result.skipped.setdefault(str(reason), []).append(exchange)
            continue
        result.checked += 1
        for fault in faults:
            if any(re.search(pattern, fault) for pattern in patterns):
                result.excused.add(fault)
            else:
                result.faults.setdefault(fault, exchange.file)
    return result


def _load(provider: str, service: str, apis: Path) -> Check:
    if provider == "aws":
        return aws.checker(service)
    if (provider, service) not in DOCUMENTS:
        raise NotDescribed(f"no document is known for the service {service}")
    name, make = DOCUMENTS[provider, service]
    if not (apis / name).exists():
        raise NotDescribed(f"{apis / name} is not there")
    return make(apis / name)
