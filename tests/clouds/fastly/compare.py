"""Sends the requests that go-fastly recorded from the real API to the fake, and prints where the replies differ.

    PYTHONPATH=tests ./x shell python -m clouds.fastly.compare PATH-OF-A-GO-FASTLY-CHECKOUT

Each folder of recordings is played in the order of its `Date` headers, on a new service. A status, a field and a
value must be the same. Of ids, times and version numbers only the type is compared.
"""

import email.utils
import importlib
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from clouds.fastly import StandIn
from clouds.fastly.state import Json
from clouds.kit import Request

BLOCKS = """
    acls backends bigqueries cache_settings conditions datadog dictionaries directors domains erls gcses gzips headers
    health_checks http3 https request_settings response_objects s3s settings splunks syslogs vcl_snippets vcls
    acl_entries_batch/* dictionary_items_batch/* tls_subscription
"""
FOLDERS = [
    *(f"fixtures/{name}" for name in BLOCKS.split()),
    "products/*/fixtures",
    "domainmanagement/v1/domains/fixtures",
]
# What the provider never asks for, and the recordings' own preparations.
SKIPPED = re.compile(r"/(check|check_all|version|item|entry)$|/(item|entry)/|staging_ips|/fanout/|^/service(/\w+)?$")
STEPS = {
    "ensure": -2,
    "before-enablement": -1,
    "after.update|^activate": 5,
    "after.(delete|disable)|disabled": 7,
    "cleanup": 8,
    "^(delete|disable)": 6,
    "^update|modify": 4,
    "^(list|get)": 2,
}
OWN = re.compile(r"id|.*_id|.*_at|version|number|detail|self|first|last|values")


def exchanges(folder: Path) -> list[tuple[str, Json]]:
    yaml = importlib.import_module("yaml")  # moto brings it, without its types
    files = [file for file in sorted(folder.glob("*.yaml")) if "compute" not in file.name.lower()]
    found = [(file.stem, each) for file in files for each in yaml.safe_load(file.read_text())["interactions"]]

    def order(named: tuple[str, Json]) -> tuple[Any, ...]:
        name, headers = named[0], named[1]["response"]["headers"]
        # Within one second, the names tell.
        step = next((step for pattern, step in STEPS.items() if re.search(pattern, name)), 0)
        return email.utils.parsedate_to_datetime(headers["Date"][0]), step

    return sorted(found, key=order)


def differences(real: Any, fake: Any, ids: dict[str, str], path: str = "") -> Iterator[str]:
    name = path.rpartition(".")[2]
    if isinstance(real, dict) and isinstance(fake, dict):
        yield from (f"the fake lacks {path}.{key}" for key in sorted(real.keys() - fake.keys()))
        for key in sorted(real.keys() & fake.keys()):
            yield from differences(real[key], fake[key], ids, f"{path}.{key}")
    elif isinstance(real, list) and isinstance(fake, list) and len(real) == len(fake) and name != "values":
        for one, other in zip(sorted(real, key=_label), sorted(fake, key=_label), strict=True):
            yield from differences(one, other, ids, path)
    elif OWN.fullmatch(name) and type(real) is type(fake):
        if name == "id":
            ids.setdefault(real, fake)
    elif real != fake:
        yield f"{path} is {json.dumps(real)[:60]}, but {json.dumps(fake)[:60]} in the fake"


def _label(element: Any) -> str:
    return str(element.get("name", element.get("ip", ""))) if isinstance(element, dict) else ""


def play(folder: Path) -> Iterator[tuple[str, list[str]]]:
    fastly, key = StandIn(), {"fastly-key": "key"}
    form = {**key, "content-type": "application/x-www-form-urlencoded"}
    service = json.loads(fastly.forward(Request("POST", "/service", form, b"name=recorded")).body)["id"]
    ids: dict[str, str] = {}
    for name, exchange in exchanges(folder):
        asked, answered = exchange["request"], exchange["response"]
        target, body = asked["url"].removeprefix("https://api.fastly.com"), asked.get("body") or ""
        if SKIPPED.search(target):
            continue
        target = re.sub(r"/version/\d+", "/version/1", re.sub(r"(?<=/service)(s?)/\w+", rf"\1/{service}", target))
        body = re.sub(r'(?<="service_id":")\w+', service, body)
        for real, fake in ids.items():
            target, body = target.replace(real, fake), body.replace(real, fake)
        headers = {header.lower(): values[0] for header, values in asked["headers"].items()}
        response = fastly.forward(Request(asked["method"], target, {**headers, **key}, body.encode()))
        if response.status != answered["code"]:
            yield name, [f"the status is {answered['code']}, but {response.status} in the fake: {response.body[:90]!r}"]
        else:
            bodies = json.loads(answered["body"] or "null"), json.loads(response.body or "null")
            yield name, list(differences(*bodies, ids))


def main(checkout: Path) -> None:
    same = total = 0
    for folder in (found for pattern in FOLDERS for found in sorted((checkout / "fastly").glob(pattern))):
        for name, found in play(folder):
            same, total = same + (not found), total + 1
            for difference in found:
                print(f"{folder.relative_to(checkout / 'fastly')}/{name}: {difference}")
    print(f"{same} of {total} replies are the same")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
