"""Whatever the API does, what exists is in the state, nothing is made twice, and no wrong result is a success."""

import itertools
import json
from dataclasses import replace

from clouds.kit import Response, reply
from e2e.host.support import (
    Script,
    amended,
    assert_said,
    assert_tracked,
    block,
    diagnostics,
    first,
    refuse,
    tainted,
    then,
    things,
)

PAGE = b"<!DOCTYPE html><html><body>Sign in to the proxy</body></html>"
DENIED = refuse(403, "AccessDenied", {"X-Request-Id": "request-17"})


def page(status):
    return lambda *_: Response(status, PAGE, {"Content-Type": "text/html"})


def ignoring(name):
    def fault(request, forward):
        kept = {key: value for key, value in request.json().items() if key != name}
        return forward(replace(request, body=json.dumps(kept).encode()))

    return fault


def names(api):
    return sorted(each["name"] for each in api.stored("thing").values())


def by_name(space, attribute):
    return {each["name"]: each[attribute] for each in space.instances().values()}


def test_transient_failures_do_not_fail_a_create(api, probe):
    def throttled():
        return first(2, refuse(400, "Throttling"))

    plays = {
        "throttled": {step: throttled() for step in ("find", "POST", "PATCH", "GET")},
        "too_many_requests": {"POST": first(3, refuse(429))},
        "not_visible_yet": {"GET": first(3, refuse(404, "NotFound"))},
        "read_fails_at_first": {"find": first(2, refuse(503)), "GET": first(2, then(None))},
        "second_answer_lost": {"PATCH": first(1, then(None))},
        "stale_read": {"GET": first(3, amended(size=None))},
        "address_comes_late": {"GET": first(3, amended(address=""))},
        "respelled": {"GET": amended(colour="RED")},
    }
    script = Script(api, plays)
    space = probe(things(plays, colour="red", size=3))

    run = space.apply("-json")

    assert_said(diagnostics(run) | diagnostics(run, "warning"), {})
    assert names(api) == sorted(plays)
    assert set(by_name(space, "colour").values()) == {"red"}
    assert [script.count(name, "GET") for name in ("not_visible_yet", "stale_read", "address_comes_late")] == [4] * 3
    assert space.plan() == {}
    assert_tracked(api, space)


def test_a_create_that_fails_loses_nothing_and_doubles_nothing(api, probe):
    late = itertools.count()

    def found_late(request, forward):
        return reply(200, []) if next(late) < 3 else forward(request)

    made = {
        "second_call_refused": ({"PATCH": DENIED}, ["AccessDenied", "PATCH /v1/thing/", "403", "request-17"]),
        "answer_lost": ({"POST": then(None)}, "POST /v1/thing"),
        "answer_lost_and_found_late": ({"POST": then(None), "find": found_late}, "POST /v1/thing"),
        "answer_garbled": ({"POST": then(Response(201, b'{"id": "thi'))}, "POST /v1/thing"),
        "answer_empty": ({"POST": then(Response(201))}, "POST /v1/thing"),
        "answer_without_id": ({"POST": then(reply(201, {}))}, "Cannot create"),
        "answer_is_an_error": ({"POST": then(reply(500, {"error": "Internal"}))}, "Internal"),
        "answer_is_a_page": ({"POST": then(Response(200, PAGE))}, "web page"),
        "argument_ignored": (
            {"POST": ignoring("colour"), "PATCH": ignoring("colour")},
            '`colour` was planned as "red"',
        ),
        "no_address": ({"GET": amended(address="")}, "`address` has no value"),
        "read_refused": ({"GET": DENIED}, "AccessDenied"),
        "never_visible": ({"GET": refuse(404, "NotFound")}, "cannot find the object"),
    }
    not_made = {
        "refused": ({"POST": DENIED}, "AccessDenied"),
        "look_up_refused": ({"find": DENIED}, "AccessDenied"),
        "failed_without_effect": ({"POST": refuse(500)}, "may exist"),
    }
    cases = made | not_made
    script = Script(api, {name: play for name, (play, _) in cases.items()})
    space = probe(things(cases, colour="red", size=3))

    errors = diagnostics(space.apply("-json"))

    assert_said(errors, {name: phrases for name, (_, phrases) in cases.items()})
    assert "may exist" not in errors["refused"]
    assert max(script.count(name, "POST") for name in cases) == 1
    assert names(api) == sorted(made)
    assert_tracked(api, space)
    assert tainted(space) == set(made)
    assert by_name(space, "colour")["argument_ignored"] is None

    api.fault = None
    space.converge()
    assert names(api) == sorted(cases)
    assert_tracked(api, space)
    assert "left behind" not in space.run("plan").ok().text


def test_an_argument_that_only_an_update_can_set_is_sent_once_more(api, probe):
    script = Script(api, {"late": {"POST": ignoring("colour")}})
    space = probe(things(["late"], colour="red"))

    space.converge()

    assert [script.count("late", step) for step in ("POST", "PATCH")] == [1, 1]
    assert by_name(space, "colour") == {"late": "red"}


def test_a_guard_that_objects_to_a_create_says_how_to_keep_the_object(api, probe):
    Script(api, {"one": {"GET": amended(colour="blue")}})

    probe(things(["one"], colour="red")).apply().fails("the next apply replaces it", "terraform untaint")


def test_a_value_that_nobody_asked_for_is_only_a_warning(api, probe):
    Script(api, {"one": {"GET": amended(colour="grey")}})
    space = probe(things(["one"]))

    assert_said(diagnostics(space.apply("-json").ok(), "warning"), {"one": ["`colour`", "drift"]})
    assert tainted(space) == set()


def test_a_delete_is_read_back(api, probe):
    space = probe(things(["stays", "lingers"]))
    space.apply().ok()
    [lingering] = [dict(each) for each in api.stored("thing").values() if each["name"] == "lingers"]
    reads = first(3, lambda *_: reply(200, lingering))

    def fault(request, forward):
        if request.path.endswith(lingering["id"]):
            return reads(request, forward) if request.method == "GET" else forward(request)
        return reply(200, {}) if request.method == "DELETE" else forward(request)

    api.fault = fault

    space.destroy("-refresh=false").fails("still there after its delete")

    assert names(api) == ["stays"]
    assert_tracked(api, space)


def test_a_create_with_no_name_to_look_up_is_not_sent_again(api, probe):
    Script(api, {"nameless": {"POST": first(1, then(None))}})
    space = probe(block("nameless", "lost"))

    space.apply().fails("may exist", "POST /v1/nameless")

    assert len(api.objects()) == 1
    assert "may have created" in space.run("plan").ok().text


def test_a_create_takes_over_nothing(api, probe):
    api.create("thing", {"name": "theirs"})
    copies = block("thing", "twin", count=4, name="twin")
    space = probe(things(["theirs"]) + copies)

    errors = diagnostics(space.apply("-json"))

    assert_said({"theirs": errors.pop("theirs")}, {"theirs": ["already exists", "import {", 'id = "thing-0001"']})
    assert ["already exists" in error for error in errors.values()] == [True] * 3
    assert names(api) == ["theirs", "twin"]
    assert list(by_name(space, "id")) == ["twin"]


def test_a_create_waits_for_terraform_to_start_the_delete_that_frees_its_name(api, probe):
    holds_it_back = """
        resource "terraform_data" "first" {
          depends_on = [probe_thing.old]
          provisioner "local-exec" {
            when    = destroy
            command = "sleep 0.5"
          }
        }
    """
    space = probe(block("thing", "old", name="one") + holds_it_back)
    space.apply().ok()
    [old] = api.stored("thing")
    space.write(block("thing", "new", name="one"))

    space.apply().ok()

    assert names(api) == ["one"]
    assert old not in api.stored("thing")


def test_after_a_failed_update_the_state_holds_the_truth(api, probe):
    plays = {
        "refused": {"PATCH": DENIED},
        "refused_and_unreadable": {"PATCH": DENIED, "GET": DENIED},
        "done_but_failed": {"PATCH": then(reply(500, {"error": "Internal"}))},
        "half_done": {"PATCH": ignoring("size")},
        "stale_read": {"GET": first(3, amended(colour="red"))},
    }
    space = probe(things(plays, colour="red", size=1))
    space.apply().ok()
    space.write(things(plays, colour="blue", size=2))
    Script(api, plays)

    errors = diagnostics(space.apply("-json", "-refresh=false"))

    expected = {"refused": "AccessDenied", "refused_and_unreadable": "AccessDenied", "done_but_failed": "Internal"}
    assert_said(errors, {**expected, "half_done": "`size` was planned as 2, but reads back as 1"})
    for attribute in ("colour", "size"):
        assert by_name(space, attribute) == {each["name"]: each[attribute] for each in api.stored("thing").values()}
    assert tainted(space) == set()
    api.fault = None
    space.converge()
    assert {(each["colour"], each["size"]) for each in api.stored("thing").values()} == {("blue", 2)}


def test_only_the_word_of_the_api_removes_an_object_from_the_state(api, probe):
    cases = {
        "denied": (DENIED, "AccessDenied"),
        "unauthorized": (refuse(401, "Expired"), "Expired"),
        "broken": (refuse(500, "Internal"), "Internal"),
        "silent": (then(None), "did not answer"),
        "page": (page(200), "web page"),
        "page_not_found": (page(404), "web page"),
        "garbled": (then(Response(200, b'{"id')), "GET /v1/thing/"),
        "any_error_is_gone": (DENIED, "AccessDenied"),
    }
    misfit = block("misfit", "any_error_is_gone", name="any_error_is_gone")
    space = probe(things(cases.keys() - {"any_error_is_gone"}) + misfit)
    space.apply().ok()
    before = space.instances()
    Script(api, {name: {"GET": fault} for name, (fault, _) in cases.items()})

    errors = diagnostics(space.apply("-refresh-only", "-json"))

    assert_said(errors, {name: phrase for name, (_, phrase) in cases.items()})
    assert space.instances() == before


def test_an_object_that_someone_else_deleted_is_made_again_or_counts_as_destroyed(api, probe):
    space = probe(things(["first", "second"]))
    space.apply().ok()
    del api.stored("thing")[by_name(space, "id")["first"]]

    space.apply().ok()
    assert names(api) == ["first", "second"]
    assert_tracked(api, space)

    api.stored("thing").clear()
    space.destroy("-refresh=false").ok()
    assert space.instances() == {}


def test_a_failed_delete_keeps_exactly_what_still_exists(api, probe):
    plays = {
        "refused": {"DELETE": DENIED},
        "broken": {"DELETE": refuse(500, "Internal")},
        "page_not_found": {"DELETE": page(404)},
        "answer_lost": {"DELETE": first(1, then(None))},
        "answer_garbled": {"DELETE": then(Response(200, b'{"id'))},
    }
    space = probe(things(plays))
    space.apply().ok()
    Script(api, plays)

    # Terraform gives the diagnostics of a destroy no address.
    [errors] = diagnostics(space.destroy("-json")).values()

    assert errors.count("Cannot delete") == 3
    assert all(phrase in errors for phrase in ("AccessDenied", "Internal", "web page"))
    assert names(api) == ["broken", "page_not_found", "refused"]
    assert_tracked(api, space)


def test_a_missing_credential_or_endpoint_gives_the_remedy(api, probe):
    space = probe(things(["one"]))
    space.apply(PROBE_TOKEN="").fails("`token` in the provider block or PROBE_TOKEN")
    space.apply(PROBE_URL="127.0.0.1").fails("PROBE_URL", "is not a URL")
    assert api.requests == []
    space.apply(PROBE_TOKEN=space.environment["PROBE_TOKEN"] + "\r\n").ok()
