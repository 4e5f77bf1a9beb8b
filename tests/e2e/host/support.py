"""What the tests of the host share."""

import itertools
import json
import os
import shutil
import subprocess
import threading
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import pytest

from clouds.kit import reply
from tasks.terraform import REGISTRIES, ROOT, Run

HEADER = """
terraform {
  required_providers {
    probe = { source = "tfwasm.local/tfwasm/probe" }
  }
}
"""
# Every plugin that a test builds goes here, so that the SDK's dependencies are compiled once.
TARGET = os.environ.get("CARGO_TARGET_DIR", str(ROOT / "providers" / "target"))
PATIENCE = 300  # seconds after which a test that waits for an event gives up


@dataclass
class Built:
    folder: Path

    def __post_init__(self):
        self.faulty, self.mended, self.mirror = (self.folder / name for name in ("faulty", "mended", "mirror"))
        self.extras = self.folder / "extras"
        self.cache = {"XDG_CACHE_HOME": str(self.folder / "cache")}

    def run(self, *arguments, **options):
        return tfwasm(*arguments, **self.cache, **options)

    def copy(self, folder):
        """A copy of the faulty provider to spoil. Gives its manifest."""
        return shutil.copytree(self.faulty, folder) / "tfwasm.toml"


def component(provider, plugin):
    return provider / "target" / "tfwasm" / f"{plugin}.wasm"


def tfwasm(*arguments, cwd=None, environment=os.environ, **variables):
    done = subprocess.run(
        ["tfwasm", *arguments],
        cwd=cwd,
        env={**environment, **variables},
        text=True,
        capture_output=True,
        stdin=subprocess.DEVNULL,
    )
    assert "panicked" not in done.stderr, done.stderr
    return Run(done.returncode, done.stdout, done.stderr)


def in_space(space, *arguments, **variables):
    """Runs tfwasm in a Workspace's root module, as its user."""
    return tfwasm(*arguments, cwd=space.folder, environment=space.environment, **variables)


def respelled(wasm, *changes):
    """A component with other text of the same length in it, which spares building one."""
    for old, new in changes:
        assert len(old) == len(new) and old.encode() in wasm
        wasm = wasm.replace(old.encode(), new.encode())
    return wasm


def finished(process):
    out, err = process.communicate(timeout=PATIENCE)
    return Run(process.returncode, out, err)


def processes():
    """The parent of each running process."""
    listing = subprocess.run(["ps", "-A", "-o", "pid=,ppid=,stat="], capture_output=True, text=True, check=True)
    rows = map(str.split, listing.stdout.splitlines())
    return {int(pid): int(parent) for pid, parent, state in rows if not state.startswith("Z")}


def children(parent):
    return [pid for pid, its_parent in processes().items() if its_parent == parent]


def literal(value):
    """JSON is HCL, once templates are escaped."""
    return json.dumps(value).replace("${", "$${").replace("%{", "%%{")


def block(kind, label, mode="resource", **arguments):
    lines = "".join(f"  {name} = {literal(value)}\n" for name, value in arguments.items())
    return f'{mode} "probe_{kind}" "{label}" {{\n{lines}}}\n'


def things(names, **arguments):
    return "".join(block("thing", name, name=name, **arguments) for name in names)


def diagnostics(run, severity="error"):
    """From a command run with -json: each resource's diagnostics as one text, by its label."""
    found = defaultdict(str)
    for event in map(json.loads, run.out.splitlines()):
        if event["type"] == "diagnostic" and (said := event["diagnostic"])["severity"] == severity:
            found[said.get("address", "").rpartition(".")[2]] += f"{said['summary']}: {said['detail']}\n"
    return dict(found)


def assert_said(said, expected):
    """Exactly the expected resources have diagnostics, and each has its phrase or list of phrases."""
    wrong = [f"{label} should have none, but has: {said[label][:1500]}" for label in said.keys() - expected.keys()]
    for label, phrases in expected.items():
        lacking = [
            each for each in ([phrases] if isinstance(phrases, str) else phrases) if each not in said.get(label, "")
        ]
        if lacking:
            wrong.append(f"{label} lacks {lacking} in: {said.get(label, 'no diagnostic')[:1500]}")
    assert not wrong, "\n\n".join(wrong)


def assert_tracked(api, space):
    """The state holds each object that the API has, and no other."""
    in_state = [each["id"] for each in space.instances().values() if "id" in each]
    assert sorted(in_state) == sorted(each.split()[1] for each in api.objects())


def tainted(space):
    resources = json.loads(space.state.read_text())["resources"]
    return {each["name"] for each in resources if any(one.get("status") == "tainted" for one in each["instances"])}


class Script:
    """A fault for each object: `plays[name][step]` answers that object's "find", "POST", "GET", "PATCH" or "DELETE"."""

    def __init__(self, api, plays):
        self.api, self.plays, self.seen = api, plays, []
        api.fault = self

    def __call__(self, request, forward):
        match request.method, request.segments:
            case "GET", ["v1", _]:
                name, step = request.query.get("name"), "find"
            case "POST", ["v1", kind]:
                name, step = request.json().get("name", kind), "POST"
            case step, ["v1", kind, id]:
                name = self.api.stored(kind).get(id, {}).get("name", kind)
            case step, _:
                name = request.path
        self.seen.append((name, step))
        play = self.plays.get(name, {}).get(step)
        return play(request, forward) if play else forward(request)

    def count(self, name, step):
        return self.seen.count((name, step))


class Held:
    """A fault that lets the request have its effect, and holds back the answer until it is released."""

    def __init__(self):
        self.arrived, self.released = threading.Event(), threading.Event()

    def __call__(self, request, forward):
        answer = forward(request)
        self.arrived.set()
        self.released.wait(PATIENCE)
        return answer


def first(times, fault):
    seen = itertools.count()
    return lambda request, forward: fault(request, forward) if next(seen) < times else forward(request)


def refuse(status, code="Refused", headers=None):
    return lambda *_: reply(status, {"error": code}, headers)


def then(answer):
    """The request has its effect, but this is the answer. None is no answer."""
    return lambda request, forward: forward(request) and answer


def amended(**members):
    """The API's answer, with these members."""
    return lambda request, forward: reply(200, {**json.loads(forward(request).body), **members})


def official(name, variable="TFWASM_OFFICIAL_PLUGINS"):
    if variable not in os.environ:
        pytest.skip(f"hashicorp/{name} comes from conda-forge")
    return next(Path(os.environ[variable]).glob(f"*/hashicorp/{name}/*/*/terraform-provider-*"))


def official_null():
    return official("null")


def mirror_of_officials(folder):
    """hashicorp/null and hashicorp/random, for both CLIs."""
    for program in (official_null(), official("random", "TFWASM_RANDOM_PLUGIN")):
        for host in REGISTRIES.values():
            place = folder.joinpath(host, *program.parts[-5:])
            place.parent.mkdir(parents=True)
            shutil.copy(program, place)
    return folder


def requiring(*names):
    lines = "".join(f'    {name} = {{ source = "hashicorp/{name}" }}\n' for name in names)
    return f"terraform {{\n  required_providers {{\n{lines}  }}\n}}\n"
