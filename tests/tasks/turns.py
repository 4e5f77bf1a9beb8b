"""Makes our provider and the official one take turns on one state, and requires that neither notices."""

import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from clouds.kit import Cloud
from tasks.terraform import Workspace

Variables = Mapping[str, str]
_PROSE = ("description", "description_kind", "deprecation_message")


def official_plugins() -> Path:
    """The mirror that `./x turns` fills with the official providers."""
    return Path(os.environ["TFWASM_OFFICIAL_PLUGINS"])


def take_turns(
    cloud_factory: Callable[[], AbstractContextManager[Cloud]],
    config: str,
    steps: Sequence[Variables],
    ours_mirror: Path,
    official_mirror: Path,
    extra_environment: Callable[[Cloud], Variables] | None = None,
    known_faults: Mapping[str, str] | None = None,
) -> None:
    """Runs the steps twice, with each provider going first once. Exits with a list of what differed.

    A step is the configuration's variables. The providers alternate in applying the steps and the final destroy.
    After each step both must plan nothing, and a refresh by either must store the same values. Each of our types
    must also have the official schema.

    Both mirrors hold the provider under the address that `config` names. `extra_environment` gives variables for
    both. `known_faults` gives a reason for each `address` that the official provider may plan to change, each
    `address.attribute` that may be stored differently, and each `type/path` where the schemas may differ. One that
    never shows is a failure too.
    """
    found: dict[str, str] = {}
    for order in (("tfwasm", "official"), ("official", "tfwasm")):
        with cloud_factory() as cloud, tempfile.TemporaryDirectory() as scratch:
            mirrors = {"tfwasm": ours_mirror, "official": official_mirror}
            players = {who: Workspace(Path(scratch) / who, config, mirrors[who], cloud) for who in order}
            for player in players.values():
                player.environment.update(extra_environment(cloud) if extra_environment else {})
            if order[0] == "tfwasm":
                found.update(_schema_differences(_schemas(players["tfwasm"]), _schemas(players["official"])))
            found |= _play(cloud, players, steps)

    known = known_faults or {}
    for subject in sorted(found.keys() & known.keys()):
        print(f"known fault of the official provider, {subject}: {known[subject]}")
    failures = [f"{subject}: {found[subject]}" for subject in sorted(found.keys() - known.keys())]
    failures += [f"{subject}: listed as a known fault, but not seen" for subject in sorted(known.keys() - found.keys())]
    if failures:
        raise SystemExit("\n".join(failures))
    print("The providers can take turns.")


def _play(cloud: Cloud, players: Mapping[str, Workspace], steps: Sequence[Variables]) -> dict[str, str]:
    order, before = list(players), sorted(cloud.objects())
    found: dict[str, str] = {}
    variables: dict[str, str] = {}
    for number, step in enumerate(steps):
        who, other = order[number % 2], order[1 - number % 2]
        variables = {f"TF_VAR_{name}": value for name, value in step.items()}
        changes = players[who].plan(**variables)
        print(f"{who} applies step {number + 1}: {len(changes)} changes", flush=True)
        players[who].apply(**variables).ok()
        shutil.copy(players[who].state, players[other].state)
        when = f"after {who} applied step {number + 1}"
        if ours := players["tfwasm"].plan(**variables):
            raise SystemExit(f"tfwasm plans {ours} {when}")
        for address, action in players["official"].plan(**variables).items():
            found[address] = f"the official provider plans {action} {when}"
        refreshed = [_refreshed(players[name], variables) for name in ("tfwasm", "official")]
        found |= {subject: f"{values} {when}" for subject, values in _differences(*refreshed)}

    last = order[len(steps) % 2]
    print(f"{last} destroys", flush=True)
    players[last].destroy(**variables).ok()
    if (after := sorted(cloud.objects())) != before:
        raise SystemExit(f"The cloud held {before} at first, and holds {after} after the destroy by {last}")
    return found


def _schemas(player: Workspace) -> dict[str, Any]:
    """Each resource type's schema, with that of its identity."""
    [provider] = json.loads(player.run("providers", "schema", "-json").ok().out)["provider_schemas"].values()
    identities = provider.get("resource_identity_schemas", {})
    return {name: schema | {"identity": identities.get(name)} for name, schema in provider["resource_schemas"].items()}


def _schema_differences(ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    def compare(path: str, one: Any, other: Any) -> Iterator[tuple[str, str]]:
        if isinstance(one, dict) and isinstance(other, dict):
            for key in one.keys() | other.keys():
                # An attribute may be named `description` too.
                if key not in _PROSE or path.endswith("/attributes"):
                    yield from compare(f"{path}/{key}", one.get(key), other.get(key))
        elif one != other:
            yield path, f"tfwasm declares {one!r}, the official provider {other!r}"

    for name, schema in ours.items():
        yield from compare(name, schema, theirs.get(name))


def _refreshed(player: Workspace, variables: Variables) -> dict[str, Any]:
    """What a refresh would store. The state is left as it was."""
    saved = player.state.read_bytes()
    player.apply("-refresh-only", **variables).ok()
    instances = player.instances()
    player.state.write_bytes(saved)
    return instances


def _differences(ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for address in ours.keys() | theirs.keys():
        one, other = _essence(ours.get(address, {})), _essence(theirs.get(address, {}))
        for name in one.keys() | other.keys():
            if one.get(name) != other.get(name):
                yield f"{address}.{name}", f"tfwasm stores {one.get(name)!r}, the official one {other.get(name)!r},"


def _essence(value: Any) -> Any:
    """Without zero values, which legacy state cannot tell from null, or the order of lists, which a plan checks."""
    if isinstance(value, dict):
        members = {name: _essence(member) for name, member in value.items()}
        return {name: member for name, member in members.items() if member}
    if isinstance(value, list):
        return sorted((item for item in map(_essence, value) if item), key=lambda x: json.dumps(x, sort_keys=True))
    return value
