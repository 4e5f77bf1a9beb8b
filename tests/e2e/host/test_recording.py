"""TFWASM_RECORD and TFWASM_REPLAY on Terraform's own commands."""

import fcntl
import itertools
import json
import os
import signal
import threading

import pytest

from clouds.kit import Response
from e2e.host.support import PATIENCE, Held, Script, amended, block, children, finished, first, refuse, things

CONFIG = """
provider "probe" {}
provider "probe" {
  alias = "south"
  zone  = "south"
}
resource "probe_thing" "generated" {
  count = 6
  size  = var.size
}
resource "probe_thing" "aliased" {
  provider = probe.south
  size     = var.size
}
resource "probe_nameless" "twin" { count = 4 }
resource "probe_thing" "child" {
  count  = 4
  name   = "child-${count.index}"
  parent = probe_nameless.twin[count.index].address
  colour = "${probe_nameless.twin[count.index].id}/red"
}
data "probe_request" "late" { path = "/echo/${probe_thing.aliased.id}" }
variable "size" { default = 1 }
"""


def summary(space):
    """What the state holds, whichever of several identical instances got which object."""
    instances = space.instances()
    for number in range(4):
        assert (
            instances[f"probe_thing.child[{number}]"]["parent"]
            == instances[f"probe_nameless.twin[{number}]"]["address"]
        )
    kept = [{**each, "parent": None, "colour": None, "answer": None} for each in instances.values()]
    return sorted(json.dumps(each, sort_keys=True) for each in kept)


@pytest.mark.parametrize("cli", ["terraform", "tofu"])
def test_a_whole_life_replays_with_no_credentials_and_no_request(api, probe, tmp_path, cli):
    commands = [
        ["plan", "-out=saved"],
        ["apply", "saved"],
        ["plan", "-detailed-exitcode"],
        ["apply", "-auto-approve", "-var=size=2"],
        ["apply", "-auto-approve", "-destroy"],
    ]
    recorded, replayed = probe(CONFIG, cli), probe(CONFIG, cli)
    del replayed.environment["PROBE_TOKEN"]

    for number, command in enumerate(commands):
        cassette = str(tmp_path / f"cassette-{number}")
        assert "which variables are sensitive" in recorded.run(*command, TFWASM_RECORD=cassette).ok().text
        api.requests.clear()
        # One at a time, identical instances come in another order than they did.
        replayed.run(command[0], "-parallelism=1", *command[1:], TFWASM_REPLAY=cassette).ok()
        assert api.requests == []
        assert os.listdir(cassette) == ["probe.json"]
        if recorded.instances():
            assert summary(replayed) == summary(recorded)

    assert replayed.instances() == {}


def test_a_cassette_does_not_depend_on_timing(probe, tmp_path):
    space = probe(things([f"thing_{number}" for number in range(12)]))
    space.apply().ok()

    for parallelism in (1, 10):
        space.run("plan", f"-parallelism={parallelism}", TFWASM_RECORD=str(tmp_path / str(parallelism))).ok()

    assert (tmp_path / "1/probe.json").read_text() == (tmp_path / "10/probe.json").read_text()
    cassette = json.loads((tmp_path / "1/probe.json").read_text())
    assert (cassette["format"], cassette["origin"], len(cassette["operations"])) == (2, "fake", 13)


def test_a_failure_replays_as_it_happened_without_its_waits(api, probe, tmp_path):
    pending = amended(pending=True)
    plays = {
        "refused": {"PATCH": refuse(403, "AccessDenied")},
        "slow": {"PATCH": pending, "GET": first(30, pending)},
        "stuck": {"PATCH": pending, "GET": pending},
    }
    Script(api, plays)
    recorded, replayed = probe(things(plays, size=1)), probe(things(plays, size=1), online=False)
    recorded.apply(TFWASM_RECORD=str(tmp_path / "run")).fails("AccessDenied", "Timed out")

    run = replayed.apply(TFWASM_REPLAY=str(tmp_path / "run"), TFWASM_WAIT_SCALE="1")

    assert "cassette" not in run.fails("AccessDenied", "Timed out").text
    assert replayed.instances() == recorded.instances()


def test_a_bad_cassette_is_named_and_replay_never_falls_through(api, probe, tmp_path):
    folder, space = tmp_path / "cassette", probe(things(["one"], colour="red"))
    space.apply(TFWASM_RECORD=str(folder)).ok()
    file, sound = folder / "probe.json", (folder / "probe.json").read_text()
    api.requests.clear()

    space.apply(TFWASM_RECORD=str(folder)).fails("already holds a cassette")
    assert file.read_text() == sound
    space.apply(TFWASM_RECORD=str(file / "below-a-file")).fails("TFWASM_RECORD", "below-a-file")
    space.apply(TFWASM_RECORD=str(folder), TFWASM_REPLAY=str(folder)).fails("both set")
    space.apply(TFWASM_REPLAY=str(folder)).fails(str(file), "has no `read probe_thing`")

    space.state.unlink()
    for text, cause in [
        (sound[: len(sound) // 2], "EOF"),
        (sound.replace('"exchanges"', '"exchange"'), "unknown field `exchange`"),
        (sound.replace('"format": 2', '"format": 3, "more": 1'), "upgrade tfwasm"),
    ]:
        file.write_text(text)
        space.apply(TFWASM_REPLAY=str(folder)).fails(str(file), cause)
    space.apply(TFWASM_REPLAY=str(tmp_path / "nowhere")).fails("nowhere/probe.json")

    file.write_text(sound, encoding="utf-8-sig", newline="\r\n")
    space.write(things(["one"], colour="blue"))
    space.apply(TFWASM_REPLAY=str(folder)).fails('- "colour": "red"', '+ "colour": "blue"')
    assert api.requests == []


def test_an_interrupted_recording_keeps_its_finished_operations(api, probe, tmp_path):
    folder, held = tmp_path / "cassette", Held()
    Script(api, {"cut": {"POST": held}})
    config = things(["done"]) + block("thing", "cut", name="cut", depends_on=["probe_thing.done"])
    process = probe(config).start("apply", "-auto-approve", TFWASM_RECORD=str(folder))
    assert held.arrived.wait(PATIENCE)

    [provider] = children(process.pid)
    os.kill(provider, signal.SIGKILL)
    finished(process)
    held.released.set()
    with (folder / "probe.unfinished").open("a") as half_written:
        half_written.write('{"kind": "cre')

    replayed = probe(config, online=False)
    replayed.apply(TFWASM_REPLAY=str(folder)).fails("has no `create probe_thing`")
    assert list(replayed.instances()) == ["probe_thing.done"]


def test_a_replay_says_that_it_is_one(probe, tmp_path):
    probe(things(["one"])).apply(TFWASM_RECORD=str(tmp_path / "cassette")).ok()

    run = probe(things(["one"]), online=False).apply(TFWASM_REPLAY=str(tmp_path / "cassette")).ok()

    assert "Warning: This run is a replay" in run.text


def test_a_recording_past_the_limit_says_so(api, probe, tmp_path):
    api.fault = lambda *_: Response(200, b"x" * (15 << 20))
    config = "".join(block("request", f"r{n}", mode="data", path=f"/echo/{n}", copies=6) for n in range(3))

    run = probe(config).apply("-parallelism=1", TFWASM_RECORD=str(tmp_path / "cassette")).ok()

    assert "The cassette is incomplete" in run.text and "256 MiB" in run.text
    assert (tmp_path / "cassette/probe.json").stat().st_size <= 256 << 20


def test_operations_that_wait_for_the_cassette_hold_up_no_other(api, probe, tmp_path):
    quick = [f"quick_{number}" for number in range(8)]
    held, polls, has_gone_on = Held(), itertools.count(), threading.Event()

    def poll(request, forward):
        if held.released.is_set() and next(polls) == 40:
            has_gone_on.set()
        return forward(request) if has_gone_on.is_set() else amended(pending=True)(request, forward)

    Script(api, {name: {"POST": held} for name in quick} | {"slow": {"POST": amended(pending=True), "GET": poll}})
    space = probe(things([*quick, "slow"]))
    process = space.start("apply", "-auto-approve", TFWASM_RECORD=str(tmp_path / "run"), TFWASM_WAIT_SCALE="0.005")
    assert held.arrived.wait(PATIENCE)

    [lock] = space.folder.glob(".terraform/tfwasm/recording/*")
    with lock.open() as other_process:
        fcntl.flock(other_process, fcntl.LOCK_EX)
        held.released.set()
        assert has_gone_on.wait(PATIENCE)

    finished(process).ok()
