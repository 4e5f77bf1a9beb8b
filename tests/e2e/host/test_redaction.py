"""Planted secrets are in no cassette, log or error, in any encoding."""

import json
import re
import threading

from clouds.probe import ISSUED, SESSION, TOKEN
from e2e.host.support import PATIENCE, Script, block, diagnostics, things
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
