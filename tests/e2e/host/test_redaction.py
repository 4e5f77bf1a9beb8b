"""Planted secrets are in no cassette, log or error, in any encoding."""

import base64
import json
import re
import threading

from clouds.kit import Response
from clouds.probe import ISSUED, SERIAL, SESSION, TOKEN
from e2e.host.support import HEADER, PATIENCE, Script, amended, block, diagnostics, refuse, tfwasm, things
from e2e.host.traces import traces

GIVEN = {
    "password": 'password/Mm+Nn=Oo&Pp"\\password-end',
    "passphrase": 'pass phrase+Qq=Rr&Ss"é<passphrase-end',
    "note": 'private-note/Tt+Uu=Vv&Ww"note-end',
}
SECRETS = [TOKEN, ISSUED, SESSION, *GIVEN.values()]


def vaults(**secrets):
    refused = block("vault", "refused", name="refused", echo_status=400, **secrets)
    return block("vault", "sound", name="sound", pin="x7&q", **secrets) + refused


def test_planted_secrets_are_in_no_cassette_log_or_error(api, probe, tmp_path):
    space, hide = probe(vaults(**GIVEN)), {"TFWASM_REDACT": "probe_vault.note", "TF_LOG": "DEBUG"}
    commands = [["apply", "-auto-approve"], ["plan"], ["apply", "-auto-approve", "-destroy"]]

    runs = [space.run(*each, "-json", TFWASM_RECORD=str(tmp_path / str(n)), **hide) for n, each in enumerate(commands)]

    sent = "".join(request.target + request.body.decode() for request in api.requests)
    assert all(traces(secret, sent) for secret in SECRETS[1:]), "the plugin must really have spread them"
    errors, cassettes = diagnostics(runs[0]), [(tmp_path / f"{n}/probe.json").read_text() for n in range(len(runs))]
    assert list(errors) == ["refused"]
    for text in (errors["refused"], runs[0].err, cassettes[0]):
        assert "__secret_" in text
    for text in [errors["refused"], *(run.err for run in runs), *cassettes]:
        assert [found for secret in SECRETS for found in traces(secret, text)] == []
        assert not re.search(r'["=]x7(&|%26|\\u0026)q', text), "a short secret is redacted where it is a whole value"

    # A placeholder stands for whatever is configured in its place.
    others = {name: secret.replace("-end", "-other") for name, secret in GIVEN.items()}
    replayed = probe(vaults(**others), online=False)
    for number, (command, recorded) in enumerate(zip(commands, runs, strict=True)):
        run = replayed.run(*command, "-json", TFWASM_REPLAY=str(tmp_path / str(number)), **hide)
        assert (run.code, diagnostics(run).keys()) == (recorded.code, diagnostics(recorded).keys()), diagnostics(run)
        assert "cassette" not in "".join(diagnostics(run).values())
        if number == 0:
            assert replayed.instances()["probe_vault.sound"]["password"] == others["password"]


def assert_lacks(folder, *numbers):
    recorded = "".join(file.read_text() for file in folder.rglob("probe.json"))
    assert "_number__" in recorded
    assert [number for number in numbers if str(number) in recorded] == []


def test_sensitive_numbers_are_in_no_cassette_and_it_still_replays(probe, tmp_path):
    def config(code):
        listing = block("request", "all", mode="data", path="/v1/vault", depends_on=["probe_vault.one"])
        return block("vault", "one", name="one", code=code) + listing

    live, replayed = probe(""), probe("", online=False)
    steps = [(["apply"], 73915528, 4711), (["apply"], 19283746, 5822), (["apply", "-destroy"], 19283746, 5822)]
    for number, (command, real, other) in enumerate(steps):
        folder = tmp_path / str(number)
        live.write(config(real))
        live.run(*command, "-auto-approve", TFWASM_RECORD=str(folder)).ok()
        assert_lacks(folder, 73915528, 19283746, SERIAL)

        replayed.write(config(other))
        replayed.run(*command, "-auto-approve", TFWASM_REPLAY=str(folder)).ok()
        if "-destroy" not in command:
            vault = replayed.instances()["probe_vault.one"]
            assert vault["code"] == other
            assert 64001 <= vault["serial"] <= 64999


def test_an_import_of_a_sensitive_number_replays(probe, tmp_path):
    config, folder = block("vault", "one", name="one", code=4711), tmp_path / "cassette"
    made = probe(config)
    made.apply().ok()
    config += f'import {{\n  to = probe_vault.one\n  id = "{made.instances()["probe_vault.one"]["id"]}"\n}}\n'

    probe(config).apply(TFWASM_RECORD=str(folder)).ok()

    assert_lacks(folder, 4711, SERIAL)
    assert "1 imported, 0 added, 0 changed" in probe(config, online=False).apply(TFWASM_REPLAY=str(folder)).ok().out


def test_a_scenario_with_a_sensitive_number_replays_without_terraform(api, built, tmp_path):
    project = built.copy(tmp_path / "probe").parent
    scenario = project / "scenarios/vault"
    scenario.mkdir(parents=True)
    (scenario / "main.tf").write_text(HEADER + block("vault", "one", name="one", code=4711))
    steps = '[[step]]\nname = "create"\n[[step]]\nname = "destroy"\ndestroy = true\n'
    (scenario / "scenario.toml").write_text('format = 2\nprovider = "../../tfwasm.toml"\n' + steps)

    tfwasm("test", "--record", cwd=project, **api.environment(), **built.cache).ok()

    assert_lacks(scenario, 4711, SERIAL)
    tfwasm("test", cwd=project, **built.cache).ok()


def test_a_replay_that_differs_shows_no_secret(probe, tmp_path):
    def vault(name):
        return block("vault", "one", name=name, password=GIVEN["password"])

    probe(vault("before")).apply(TFWASM_RECORD=str(tmp_path / "cassette")).ok()

    run = probe(vault("after"), online=False).apply(TFWASM_REPLAY=str(tmp_path / "cassette"))

    assert traces(GIVEN["password"], run.fails('+ "name": "after"').text) == []


def test_the_debug_log_shows_each_request_beside_its_own_response(api, probe):
    names = [f"thing_{number}" for number in range(5)]
    together = threading.Barrier(len(names))

    def meet(request, forward):
        together.wait(PATIENCE)
        return forward(request)

    Script(api, {name: {"POST": meet} for name in names})

    log = probe(things(names)).apply(TF_LOG="DEBUG").ok().err

    pairs = re.findall(r"create probe_thing: rest: POST /v1/thing\n> (.*)\n< 201 (.*\})", log)
    assert sorted((json.loads(sent)["name"], json.loads(got)["name"]) for sent, got in pairs) == [(n, n) for n in names]


def test_a_path_in_tfwasm_redact_is_refused_since_it_would_hide_nothing(probe):
    probe(vaults(**GIVEN)).run("plan", TFWASM_REDACT="data.probe_vault.note").fails("not NAME or TYPE.NAME")


def test_a_name_in_tfwasm_redact_that_matches_nothing_is_reported(probe):
    space = probe(things(["one"]))

    assert "probe_vault.ntoe, which matches nothing" in space.run("plan", TFWASM_REDACT="probe_vault.ntoe").ok().text
    assert "matches nothing" not in space.run("plan", TFWASM_REDACT="probe_vault.note").ok().text


def test_tfwasm_redact_hides_a_value_in_every_operation_and_only_the_owner_reads_a_cassette(probe, tmp_path):
    hidden = "a private shade-end"
    config = things(["one"], colour=hidden) + things(["two"], parent=hidden)
    config += block("request", "listing", mode="data", path="/v1/thing", depends_on=["probe_thing.one"])

    probe(config).apply(TFWASM_RECORD=str(tmp_path / "cassette"), TFWASM_REDACT="probe_thing.colour").ok()

    file = tmp_path / "cassette/probe.json"
    assert traces(hidden, file.read_text()) == []
    assert file.stat().st_mode & 0o777 == 0o600


def test_a_short_secret_is_hidden_where_the_api_quotes_it(api, probe):
    Script(api, {"one": {"POST": refuse(400, "The PIN 4x7 is too short")}})

    run = probe(block("vault", "one", name="one", pin="4x7")).apply().fails("is too short")

    assert "4x7" not in run.err


def test_a_guard_shows_only_the_part_that_differs(api, probe):
    Script(api, {"one": {"GET": amended(parent="login hunter2 --quiet")}})

    errors = diagnostics(probe(things(["one"], parent="login hunter2 --Quiet")).apply("-json"))

    assert "Quiet" in errors["one"] and "hunter2" not in errors["one"]


def test_a_secret_in_a_body_that_is_not_text_is_hidden_and_the_cassette_still_replays(api, probe, tmp_path):
    hidden, folder = "a private word-end", tmp_path / "cassette"
    api.fault = lambda *_: Response(200, b"\xff\xfe" + hidden.encode() + b"\xff")
    config = block("request", "one", mode="data", path="/echo", headers={"x-trace": hidden})

    probe(config).apply(TFWASM_RECORD=str(folder), TFWASM_REDACT="headers").ok()

    recorded = (folder / "probe.json").read_text()
    assert traces(hidden, recorded) == []
    assert base64.b64encode(b"\xff\xfe__secret_1__\xff").decode() in recorded
    probe(config, online=False).apply(TFWASM_REPLAY=str(folder), TFWASM_REDACT="headers").ok()


def test_a_plugin_cannot_send_a_credentials_placeholder_anywhere(api, probe):
    space = probe(block("request", "one", method="POST", path="/echo", body='{"text": "__credential__"}'))

    space.apply().fails("was not sent", "placeholder")

    assert api.requests == []


def test_a_credential_that_the_user_configured_reads_back(api, probe):
    space = probe(things(["one"], parent=f"token={TOKEN}"))

    space.converge()

    assert [each["parent"] for each in api.stored("thing").values()] == [f"token={TOKEN}"]
