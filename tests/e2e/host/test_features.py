"""Lists, generated configuration, ephemeral resources, functions and actions, alone and in an overlay."""

import json

import pytest

from clouds.kit import reply
from clouds.probe import ISSUED
from e2e.host.support import in_space, official, requiring, then
from tasks.terraform import Workspace

BOTH = pytest.mark.parametrize("cli", ["terraform", "tofu"])
LEASE = 'ephemeral "null_lease" "it" {{ {} }}\n'
# Its condition makes Terraform use the result, after a while in which to renew it.
USER = """
resource "terraform_data" "slow" {
  provisioner "local-exec" { command = "sleep 0.3" }
}
resource "null_note" "user" {
  name = "user ${terraform_data.slow.id == "" ? 1 : 2}"
  lifecycle {
    precondition {
      condition     = ephemeral.null_lease.it.key != ""
      error_message = "There is no key."
    }
  }
}
"""


@pytest.fixture(params=["alone", "overlay"])
def make(request, probe, extras):
    return lambda config, cli="terraform": probe(config, cli, mirror=extras[request.param], header=requiring("null"))


def notes(api, count):
    for number in range(count):
        api.create("note", {"name": f"note {number}", "colour": "red" if number % 2 else "white", "remark": None})


def query(space, block, *arguments, **variables):
    # The provider needs another name here, since `null` is a keyword.
    (space.folder / "all.tfquery.hcl").write_text(f'list "null_note" "all" {{\n provider = nothing\n {block}\n}}\n')
    (space.folder / "versions.tf").write_text(requiring("null").replace("null =", "nothing ="))
    run = space.run("query", "-json", *arguments, **variables)
    events = [json.loads(line) for line in run.out.splitlines()]
    return run, [event[event["type"]]["display_name"] for event in events if event["type"] == "list_resource_found"]


def test_a_list_has_every_page_its_filter_and_its_limit(make, api):
    notes(api, 5)
    space = make("")
    assert query(space, "")[1] == [f"note {number}" for number in range(5)]
    assert not [each for each in api.requests if len(each.segments) > 2], "identities alone need no read"
    assert query(space, 'config { colour = "red" }')[1] == ["note 1", "note 3"]
    api.requests.clear()
    assert query(space, "limit = 2")[1] == ["note 0", "note 1"]
    assert len(api.requests) == 1


def test_what_a_query_generates_only_imports(make, api):
    notes(api, 3)
    space = make("")
    query(space, "", "-generate-config-out=found.tf")[0].ok()
    found = (space.folder / "found.tf").read_text()
    assert '"red"' in found and '"white"' not in found
    assert list(space.plan().values()) == ["import"] * 3
    space.converge()
    assert {each.method for each in api.requests} == {"GET"}


def test_a_list_that_fails_part_way_ends_with_the_error(make, api):
    notes(api, 5)
    api.fault = lambda request, forward: reply(403, {}) if request.query.get("page") == "2" else forward(request)
    query(make(""), "")[0].fails("Cannot list null_note", "403")


def test_an_object_that_goes_between_the_list_and_its_read_is_left_out(make, api):
    notes(api, 3)
    api.fault = lambda request, forward: reply(404, "NotFound") if "note-0002" in request.path else forward(request)
    assert query(make(""), "include_resource = true")[1] == ["note 0", "note 2"]


def test_a_query_replays(make, api, tmp_path):
    notes(api, 3)
    space = make("")
    recorded = query(space, "include_resource = true", TFWASM_RECORD=str(tmp_path / "tape"))[1]
    api.requests.clear()
    assert query(space, "include_resource = true", TFWASM_REPLAY=str(tmp_path / "tape"))[1] == recorded
    assert len(recorded) == 3 and not api.requests


def test_a_native_type_of_an_overlay_has_generated_configuration_too(built, probe, tmp_path):
    native = ["--over", official("random", "TFWASM_RANDOM_PLUGIN"), "--source", "hashicorp/random"]
    built.run("install", "relay", "--mirror", tmp_path / "mirror", *native).ok()
    config = 'import {\n to = random_integer.it\n id = "5,1,9"\n}\n'
    space = probe(config, mirror=tmp_path / "mirror", header=requiring("random"))
    space.run("plan", "-generate-config-out=found.tf").ok()
    assert space.plan() == {"random_integer.it": "import"}


@BOTH
def test_an_ephemeral_resource_is_opened_and_closed_and_its_result_is_kept_nowhere(make, api, cli, tmp_path):
    space, tape = make(LEASE.format("") + USER, cli), tmp_path / "tape"
    run = space.apply(TFWASM_RECORD=str(tape), TF_LOG_PROVIDER="DEBUG").ok()
    asked = [each.method for each in api.requests if "vault" in each.path]
    assert asked.count("POST") == asked.count("DELETE") == 2 and "PATCH" in asked
    assert not api.stored("vault")
    kept = [run.out, run.err, *(each.read_text(errors="ignore") for each in [*tape.iterdir(), space.state])]
    assert not [secret for secret in ("issued-key", "session-key", "48151623") if secret in "".join(kept)]

    api.requests.clear()
    make(LEASE.format("") + USER, cli).apply(TFWASM_REPLAY=str(tape)).ok()
    assert not api.requests


def test_an_ephemeral_resource_has_only_its_own_grants_and_no_error_shows_its_result(make, api):
    make(LEASE.format('mischief = "write"') + USER).run("plan").fails("only if its grant starts with `ephemeral`")
    assert not api.objects()
    run = make(LEASE.format('mischief = "quote"') + USER).run("plan").fails("I got __secret_")
    assert ISSUED[:10] not in run.text


def test_inspect_shows_what_a_plan_may_write(make):
    shown = in_space(make('resource "null_note" "it" { name = "it" }'), "inspect").ok().out
    assert "also send during a plan" in shown and "rest: ephemeral POST /v1/vault" in shown


@BOTH
def test_a_function_is_pure_and_its_error_names_the_argument(make, api, cli):
    def call(arguments):
        space.write(f'output "it" {{ value = provider::null::repeat({arguments}) }}')
        return space.apply()

    space = make("", cli)
    call('"ab", 2').ok()
    assert space.outputs() == {"it": "abab"}
    call('"clock", 1').ok()
    assert space.outputs() == {"it": "0 0"}
    call('"", 1').fails('"text" parameter: there is nothing to repeat')
    call('"a", 11').fails('"count" parameter', "at most 10")
    call('"request", 1').fails("can reach nothing")
    assert not api.requests


def test_an_action_shows_progress_and_replays(make, api, tmp_path):
    config = """
    action "null_touch" "it" {}
    resource "null_note" "it" {
      name = "it"
      lifecycle {
        action_trigger {
          events  = [after_create]
          actions = [action.null_touch.it]
        }
      }
    }"""
    assert "About to touch" in make(config).apply(TFWASM_RECORD=str(tmp_path / "tape")).ok().text
    assert "About to touch" in make(config).apply(TFWASM_REPLAY=str(tmp_path / "tape")).ok().text
    assert len(api.stored("touch")) == 1


def test_an_action_with_an_unknown_outcome_is_not_repeated_and_has_no_ephemeral_grant(make, api):
    space = make('action "null_touch" "it" {}\naction "null_touch" "other" {\n config { path = "/v1/vault" }\n}')
    space.apply("-invoke=action.null_touch.other").fails("granted only to ephemeral resources")
    api.fault = then(None)
    space.apply("-invoke=action.null_touch.it").fails("may have had its effect, and was not sent again")
    assert api.objects() == ["touch touch-0001"]


def test_an_older_cli_works_as_before(extras, api, tmp_path):
    config = requiring("null") + 'resource "null_note" "it" { name = "it" }'
    Workspace(tmp_path, config, extras["alone"], api, "terraform-1.5").converge()
    assert api.objects() == ["note note-0001"]
