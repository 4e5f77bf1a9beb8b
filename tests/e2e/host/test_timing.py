"""Timeouts, retries, locks and interruption. These tests count and order requests, and never measure time."""

import itertools
import os
import re
import signal
import threading

from e2e.host.support import (
    PATIENCE,
    Held,
    Script,
    amended,
    assert_said,
    assert_tracked,
    block,
    children,
    diagnostics,
    finished,
    first,
    refuse,
    tainted,
    things,
)

PENDING = {"POST": amended(pending=True), "GET": amended(pending=True)}


def with_timeout(name, limit):
    return f'resource "probe_thing" "{name}" {{\n name = "{name}"\n timeouts {{ create = "{limit}" }}\n}}\n'


def test_timeouts_and_retry_after_bound_the_waiting(api, probe):
    plays = {
        "short": PENDING,
        "long": PENDING,
        "ready_in_time": {**PENDING, "GET": first(5, amended(pending=True))},
        "told_to_wait": {"POST": refuse(429, "SlowDown", {"Retry-After": "700"})},
        "told_a_date": {"POST": refuse(429, "SlowDown", {"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"})},
        "told_nonsense": {"POST": first(2, refuse(429, "SlowDown", {"Retry-After": "-1e99"}))},
        "never_accepted": {"POST": refuse(429, "SlowDown")},
        "accepted_late": {"POST": first(30, refuse(429, "SlowDown"))},
    }
    script = Script(api, plays)
    limits = dict.fromkeys(plays.keys() - {"never_accepted"}, "30m") | {"short": "2m", "long": "8m"}
    space = probe("".join(itertools.starmap(with_timeout, limits.items())) + things(["never_accepted"]))

    errors = diagnostics(space.apply("-json"))

    assert_said(
        errors,
        {
            "short": ["Timed out after 2m", "the object to be ready", "`timeouts`"],
            "long": "Timed out after 8m",
            "told_to_wait": ["Timed out after 30m", "SlowDown"],
            "told_a_date": "Timed out after 30m",
            "never_accepted": "SlowDown",
        },
    )
    assert script.count("short", "GET") < script.count("long", "GET") < 200
    assert [script.count(name, "POST") for name in ("told_to_wait", "told_a_date", "never_accepted")] == [3, 1, 9]
    assert tainted(space) == {"short", "long"}
    assert_tracked(api, space)


def test_a_request_that_is_never_answered_times_out_and_its_object_is_found(api, probe):
    held = Held()
    script = Script(api, {"slow": {"POST": held}})
    space = probe('provider "probe" { request_timeout = "3s" }\n' + things(["slow"]))

    space.apply().fails("timed out")
    held.released.set()

    assert script.count("slow", "POST") == 1
    assert_tracked(api, space)


def test_a_lock_keeps_operations_apart_and_others_run_together(api, probe):
    locked, free = [f"locked_{n}" for n in range(5)], [f"free_{n}" for n in range(3)]
    together = threading.Barrier(len(free))

    def meet(request, forward):
        together.wait(PATIENCE)
        return forward(request)

    plays = {name: {"POST": meet} for name in free}
    plays |= {name: {"GET": first(5, amended(size=None))} for name in locked}
    plays["locked_0"] = {"PATCH": refuse(403)}
    script = Script(api, plays)
    space = probe(things(locked, lock="one", size=1) + things(free))

    assert_said(diagnostics(space.apply("-json")), {"locked_0": "403"})

    turns = [name for name, step in script.seen if name in locked and step != "find"]
    assert sorted(name for name, _ in itertools.groupby(turns)) == locked


def test_ctrl_c_ends_every_wait_and_cancels_no_write(api, probe):
    in_flight, polling, burst, scarce = Held(), threading.Event(), threading.Event(), itertools.count(1)

    def poll(request, forward):
        polling.set()
        return PENDING["GET"](request, forward)

    def spend(request, forward):
        if next(scarce) == 2:
            burst.set()
        return forward(request)

    script = Script(
        api, {"in_flight": {"POST": in_flight}, "polling": {**PENDING, "GET": poll}, "/scarce": {"GET": spend}}
    )
    space = probe(
        things(["in_flight", "polling"], colour="red") + block("request", "limited", path="/scarce", copies=5)
    )
    process = space.start("apply", "-auto-approve", "-json", TFWASM_WAIT_SCALE="1")
    assert all(event.wait(PATIENCE) for event in (in_flight.arrived, polling, burst))

    os.killpg(process.pid, signal.SIGINT)
    # The write is answered only once the host has acted on the interruption.
    assert any('"apply_errored"' in line for line in process.stdout)
    in_flight.released.set()

    assert finished(process).code == 1
    assert script.count("/scarce", "GET") == 2, "the rate limit allows a burst of two"
    assert len(api.objects()) == 2
    assert_tracked(api, space)
    api.fault = None
    space.write(things(["in_flight", "polling"], colour="red"))
    space.converge()
    assert_tracked(api, space)


def test_the_plan_after_a_killed_create_names_the_object_until_it_is_imported(api, probe):
    after_checkpoint, before_answer = Held(), Held()
    Script(api, {"known": {"PATCH": after_checkpoint}, "unanswered": {"POST": before_answer}})
    config = things(["known", "unanswered"], size=3)
    space = probe(config)
    process = space.start("apply", "-auto-approve")
    assert after_checkpoint.arrived.wait(PATIENCE) and before_answer.arrived.wait(PATIENCE)

    [provider] = children(process.pid)
    os.kill(provider, signal.SIGKILL)
    assert finished(process).code == 1
    api.fault = None
    after_checkpoint.released.set()
    before_answer.released.set()

    ids = {each["name"]: id for id, each in api.stored("thing").items()}
    assert space.instances() == {}
    plan = space.run("plan").ok()
    assert "unanswered" in diagnostics(space.run("plan", "-json"), "warning").popitem()[1]
    printed = re.search(r"import \{.*?\}", plan.out, re.S)
    assert printed and ids["known"] in printed[0], plan.out

    by_hand = f'import {{\n to = probe_thing.unanswered\n id = "{ids["unanswered"]}"\n}}\n'
    space.write(f"{config}{printed[0].replace('NAME', 'known')}\n{by_hand}")
    space.apply().ok()
    assert "left behind" not in space.run("plan", "-detailed-exitcode").ok().text
    assert_tracked(api, space)


def test_the_guards_can_be_made_warnings(api, probe):
    Script(api, {"respelled": {"GET": amended(colour="#ff0000")}, "blank": {"GET": amended(address="")}})
    space = probe(things(["respelled", "blank"], colour="red"))

    run = space.apply("-json", TFWASM_GUARDS="warn").ok()

    assert_said(diagnostics(run, "warning"), {"respelled": "`colour`", "blank": "`address`"})
    assert tainted(space) == set()
    refresh = space.run("plan", "-json").ok()
    assert_said(diagnostics(refresh, "warning"), {"blank": "`address`"})


def test_a_carried_computed_value_may_change_on_a_non_legacy_type(api, probe):
    space = probe(things(["one"], colour="red"))
    space.apply().ok()
    space.write(things(["one"], colour="blue"))

    space.apply().ok()
    assert space.instances()["probe_thing.one"]["revision"] == 1

    space.apply("-refresh-only").ok()
    assert space.instances()["probe_thing.one"]["revision"] == 2
