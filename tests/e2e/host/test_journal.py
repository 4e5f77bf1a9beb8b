"""The journal covers an object from its first write until Terraform has stored it."""

import itertools
import os
import signal

import pytest

from clouds.kit import Cloud, Response
from e2e.host.support import PATIENCE, Held, Script, block, children, diagnostics, finished, processes, things

DONE = [f"done_{number}" for number in range(3)]
CONFIG = things(DONE) + block("thing", "cut", name="cut", depends_on=[f"probe_thing.{name}" for name in DONE])


class Backend(Cloud):
    """Terraform's `http` backend."""

    state = b""

    def handle(self, request):
        if request.method == "POST":
            self.state = request.body
        return Response(200 if self.state else 404, self.state)


def kill_during_the_last_create(api, space, kill):
    held = Held()
    Script(api, {"cut": {"POST": held}})
    process = space.start("apply", "-auto-approve")
    assert held.arrived.wait(PATIENCE)
    providers = children(process.pid)
    kill(process.pid, signal.SIGKILL)
    process.wait()
    held.released.set()
    finished(process)
    while processes().keys() & providers:
        pass
    api.fault = None


def warnings(space):
    return "".join(diagnostics(space.run("plan", "-json", "-lock=false").ok(), "warning").values())


@pytest.mark.parametrize(("is_remote", "kill"), list(itertools.product([False, True], [os.killpg, os.kill])))
def test_after_a_kill_each_object_is_in_the_state_or_named_and_never_both(api, probe, is_remote, kill):
    with Backend() as backend:
        space = probe(CONFIG)
        if is_remote:
            (space.folder / "backend.tf").write_text(
                f'terraform {{\n backend "http" {{ address = "{backend.url}" }}\n}}'
            )
            space.run("init").ok()

        kill_during_the_last_create(api, space, kill)

        state, warned = space.run("state", "pull").out, warnings(space)
    assert len(api.objects()) == 4
    for each in api.stored("thing").values():
        is_named = each["id"] in warned or f'name = "{each["name"]}"' in warned
        assert is_named != (each["id"] in state), (each, warned)
    assert "left behind" in warned


def test_each_workspace_has_its_own_notes(api, probe):
    space = probe(CONFIG)
    space.run("workspace", "new", "staging").ok()
    kill_during_the_last_create(api, space, os.killpg)

    assert "left behind" in warnings(space)
    space.run("workspace", "select", "default").ok()
    assert "left behind" not in warnings(space)


@pytest.mark.parametrize("cli", ["terraform", "tofu"])
def test_ordinary_runs_and_tests_leave_no_warning_and_no_note(probe, cli):
    space = probe(CONFIG + block("nameless", "one"), cli)
    (space.folder / "main.tftest.hcl").write_text('run "one" {}\nrun "two" {}\n')

    for command in (["test"], ["apply", "-auto-approve"], ["plan"], ["destroy", "-auto-approve"], ["plan"]):
        assert "left behind" not in space.run(*command).ok().text

    assert list(space.folder.glob(".terraform/tfwasm/journal/**/*.json")) == []


def test_a_state_that_could_not_be_stored_is_noticed_by_the_next_plan(api, probe):
    space = probe(things(["one"]))
    space.apply().ok()
    space.state.unlink()

    assert "left behind" in warnings(space)


def test_a_journal_that_cannot_be_written_says_so(probe):
    space = probe(things(["one"]))
    (space.folder / ".terraform/tfwasm").write_text("")

    assert "journal" in "".join(diagnostics(space.apply("-json").ok(), "warning").values())
