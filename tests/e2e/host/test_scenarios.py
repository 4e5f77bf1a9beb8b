"""`tfwasm test` and `tfwasm check`, on scenarios that are recorded here because their plugins are faulty."""

import json
import os
import shutil

import pytest

from clouds.probe import StandIn
from e2e.host.reports import CONFIGS
from e2e.host.support import HEADER, things

CREATE = '[[step]]\nname = "create"\n'
DESTROY = '[[step]]\nname = "destroy"\ndestroy = true\n'
# The AWS mistake does not show with this target type.
REPORTS = "".join(CONFIGS.values()).replace('"instance"', '"ip"')


def record(built, folder, provider, config, steps):
    folder.mkdir()
    (folder / "main.tf").write_text(HEADER + config)
    (folder / "scenario.toml").write_text(f'format = 1\nprovider = "{provider}"\n{steps}')
    with StandIn() as api:
        built.run("test", "--record", folder, environment=api.pointed_at_me(os.environ), TFWASM_WAIT_SCALE="0").ok()
    return folder


def finds_fault(run, *phrases):
    assert run.code == 3 and all(phrase in run.text for phrase in phrases), run.out + run.err


def test_a_scenario_that_was_edited_after_its_recording_is_replayed_through_terraform(built, tmp_path):
    scenario = record(built, tmp_path / "thing", built.faulty, things(["one"], colour="red"), CREATE + DESTROY)
    config = (scenario / "main.tf").read_text()

    (scenario / "main.tf").write_text(config.replace("\n", "\r\n"))
    assert "operations" in built.run("test", scenario).ok().out
    (scenario / "main.tf").write_text(f"# A comment\n{config}")
    assert "commands" in built.run("test", scenario).ok().out
    (scenario / "main.tf").write_text(config.replace('"red"', '"blue"'))
    finds_fault(built.run("test", scenario), "edited since it was recorded", "`colour`")


def test_a_replay_fails_on_a_different_missing_or_unused_exchange(built, tmp_path):
    scenario = record(built, tmp_path / "thing", built.faulty, things(["one"], colour="red"), CREATE + DESTROY)
    file = scenario / "cassettes/create/probe.json"
    sound = file.read_text()
    assert "1 passed" in built.run("test", cwd=tmp_path).ok().out
    built.run("test", "--terraform", "--cli", "tofu", scenario).ok()

    def edited(change):
        cassette = json.loads(sound)
        change(cassette["operations"][-1]["exchanges"])
        file.write_text(json.dumps(cassette))

    for change, phrases in [
        (lambda all: all[1]["request"]["json"].update(colour="blue"), ['- "colour": "blue"', '+ "colour": "red"']),
        (lambda all: all.pop(), ["missing from the recording", '+ "method": "GET"']),
        (lambda all: all.append(all[1]), ["never made: POST /v1/{kind}"]),
    ]:
        edited(change)
        for how in ([], ["--terraform"]):
            finds_fault(built.run("test", *how, scenario), "FAIL", "create probe_thing", *phrases)

    edited(lambda all: all[-1]["response"]["json"].update(address="192.0.2.99"))
    finds_fault(built.run("test", scenario), "another result", '+ "address": "192.0.2.99"')
    file.write_text(sound[:100])
    finds_fault(built.run("test", scenario), "cassettes/create/probe.json", "EOF")


@pytest.fixture(scope="module")
def faulty(built, tmp_path_factory):
    steps = CREATE + 'error = "is not as it was planned"\n'
    return record(built, tmp_path_factory.mktemp("check") / "reports", built.faulty, REPORTS, steps)


def findings(run):
    return {(each["type"], each["attribute"], each["fault"]): each for each in json.loads(run.out)["findings"]}


def test_check_finds_each_harmful_mistake_offline(built, faulty):
    run = built.run("check", "--json", faulty)

    found = findings(run)
    assert run.code == 3
    # The Fly mistake does no harm here, since the state comes from `read`.
    assert found.keys() == {
        ("probe_target_group", "ip_address_type", "not_sent"),
        ("probe_instance", "network_interface.access_config.nat_ip", "not_as_planned"),
        ("probe_secgroup", "rule", "not_as_planned"),
        ("probe_service", "s3logging.s3_secret_key", "not_as_planned"),
        ("probe_balancer", "", "lost"),
    }
    aws = found["probe_target_group", "ip_address_type", "not_sent"]
    assert '`target_type` = "instance"' in aws["mutation"] and "Send it in `create`" in aws["fix"]
    assert "colour" in json.loads(run.out)["unexercised"]["probe_thing"]
    finds_fault(built.run("check", faulty), "FAULT probe_target_group ip_address_type", aws["mutation"], aws["fix"])


def test_check_finds_nothing_once_they_are_mended(built, tmp_path):
    scenario = record(built, tmp_path / "mended", built.mended, REPORTS, CREATE + DESTROY)

    assert findings(built.run("check", "--json", scenario).ok()) == {}


def test_an_error_that_only_quotes_a_crash_is_not_taken_for_one(built, tmp_path):
    scenario = record(built, tmp_path / "thing", built.faulty, things(["one"]), CREATE)
    for file in scenario.glob("cassettes/*/probe.json"):
        cassette = json.loads(file.read_text())
        for exchange in cassette["operations"][-1]["exchanges"]:
            exchange["response"] = {"status": 400, "json": {"error": "The worker crashed: it was stopped: sorry"}}
        file.write_text(json.dumps(cassette))

    assert "crash" not in {fault for *_, fault in findings(built.run("check", "--json", scenario))}


def test_an_exception_needs_a_reason(built, faulty, tmp_path):
    scenario = shutil.copytree(faulty, tmp_path / "reports")
    exception = 'format = 1\n[[exception]]\ntype = "probe_balancer"\nfault = "lost"\n'

    for unexplained in (exception, exception + 'reason = " "\n'):
        (scenario / "check.toml").write_text(unexplained)
        built.run("check", scenario).fails("check.toml", "`reason`")

    (scenario / "check.toml").write_text(exception + 'reason = "It is known."\n')
    run = built.run("check", "--json", scenario)
    assert ("probe_balancer", "", "lost") not in findings(run)
    assert [each["reason"] for each in json.loads(run.out)["exceptions"]] == ["It is known."]
