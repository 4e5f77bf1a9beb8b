"""A plugin that misbehaves fails its own resource, and nothing else."""

import threading

from clouds.kit import Response, reply
from clouds.probe import StandIn
from e2e.host.support import (
    PATIENCE,
    Script,
    assert_said,
    assert_tracked,
    block,
    diagnostics,
    refuse,
    tainted,
    then,
    things,
)

MISCHIEF = {
    "endless_loop": "limit of 10 seconds of CPU time",
    "deep_recursion": "overflowed its stack",
    "runaway_memory": "limit of 256 MiB of memory",
    "trap": "The plugin probe crashed",
    "endless_sleep": "Timed out after 20m",
    "many_host_calls": "limit of 100000 times",
    "log_flood": "logged more than the limit of 1 MiB",
    "many_diagnostics": "limit of 100 diagnostics",
    "many_requests": "limit of 10000 requests",
    "huge_request": "request is larger than the limit of 16 MiB",
    "huge_path": "larger than the limit of 64 KiB",
    "huge_response": "response is larger than the limit of 16 MiB",
    "endless_download": "limit of 512 MiB",
    "cyclic_value": "not a tree",
    "index_out_of_range": "not a tree",
    "no_nodes": "not a tree",
    "doubling_value": "not a tree",
    "deep_value": "limit of 64",
    "many_nodes": "limit of 1000000 nodes",
    "huge_text": "limit of 64 MiB",
    "huge_number": "malformed",
    "long_message": "word word",
    "wrong_type": "`size` is not a number",
    "stray_attribute": "`weight` is not in the schema",
    "unknown_value": "unknown value",
    "null_object": "no object",
}


def misfits(names):
    return "".join(block("misfit", name, name=name) for name in names)


def test_each_misbehaviour_fails_one_resource_and_keeps_its_object(api, probe):
    later = 'resource "probe_thing" "later" { parent = probe_thing.sound.id }\n'
    space = probe(misfits(MISCHIEF) + things(["sound"]) + later)

    errors = diagnostics(space.apply("-json"))

    assert_tracked(api, space)
    assert len(api.objects()) == len(MISCHIEF) + 2
    assert tainted(space) == set(MISCHIEF)
    assert max(map(len, errors.values())) < 5000
    assert not [request for request in api.requests if request.path == "/echo"]
    assert_said(errors, {name: [phrase, "terraform untaint"] for name, phrase in MISCHIEF.items()})
    space.destroy("-refresh=false").ok()
    assert api.objects() == []


def test_no_terminal_escape_reaches_the_user(api, probe):
    hostile = "before\x1b[2J\x07\x9b1A\u202eafter"
    answer = Response(400, hostile.encode(), {"X-Request-Id": "id\x9b1A"})
    Script(api, {"refused": {"POST": lambda *_: answer}})
    names = ["escapes", "escapes_in_panic", "stray_escapes"]
    space = probe(misfits(names) + things(["refused"]))

    run = space.apply("-json", TF_LOG_PROVIDER="DEBUG")

    errors = diagnostics(run)
    assert_said(
        errors, {"escapes": "after", "escapes_in_panic": "crashed", "stray_escapes": "after", "refused": "after"}
    )
    shown = "".join([*errors.values(), diagnostics(run, "warning")["escapes"], run.err])
    assert "before" in run.err
    assert not set(shown) & set("\x1b\x07\r\x9b\u202e")


def test_a_redirect_is_not_followed(api, probe):
    with StandIn() as elsewhere:
        moved = {"Location": f"{elsewhere.url}/v1/thing"}
        plays = {f"write_{status}": {"POST": refuse(status, "Moved", moved)} for status in (301, 302, 303, 307, 308)}
        plays["read"] = {"find": refuse(307, "Moved", moved)}
        plays["see_other"] = {"POST": then(reply(303, {}, moved))}
        Script(api, plays)
        space = probe(things([*plays, "sound"]))

        assert_said(diagnostics(space.apply("-json")), dict.fromkeys(plays, "redirect"))

        assert elsewhere.requests == []
        assert list(space.instances()) == ["probe_thing.see_other", "probe_thing.sound"]


def test_requests_sent_together_are_parallel_up_to_the_limit(api, probe):
    together, lock, in_flight, most = threading.Barrier(16), threading.Lock(), 0, 0

    def hold(request, forward):
        nonlocal in_flight, most
        with lock:
            in_flight += 1
            most = max(most, in_flight)
        together.wait(PATIENCE)
        with lock:
            in_flight -= 1
        return forward(request)

    api.fault = hold
    probe(block("request", "many", path="/echo", copies=64)).apply().ok()
    assert (len(api.requests), most) == (64, 16)
