"""A refresh shares its reads, and that never costs correctness or the small case."""

import json
import threading

import pytest

from clouds.kit import reply
from clouds.probe import PAGE
from e2e.host.support import requiring, tfwasm

COUNT = 40


def config(count):
    return f'resource "null_note" "it" {{\n count = {count}\n name = "note ${{count.index}}"\n}}\n'


def is_listing(request):
    return request.segments == ["v1", "note"] and request.method == "GET"


def in_large_pages(api, size=25):
    def answer(request, forward):
        if not is_listing(request):
            return forward(request)
        start = (int(request.query["page"]) - 1) * size
        return reply(200, list(api.stored("note").values())[start : start + size])

    return answer


@pytest.fixture
def applied(probe, extras, api):
    def make(count):
        space = probe(config(count), mirror=extras["alone"], header=requiring("null"))
        space.apply().ok()
        api.requests.clear()
        api.fault = in_large_pages(api)
        return space

    return make


def test_pages_of_a_listing_answer_most_reads_and_drift_still_shows(applied, api):
    space = applied(COUNT)
    ids = {address: held["id"] for address, held in space.instances().items()}
    api.stored("note")[ids["null_note.it[7]"]]["colour"] = "red"
    del api.stored("note")[ids["null_note.it[31]"]]
    assert space.plan() == {"null_note.it[7]": "update", "null_note.it[31]": "create"}
    assert {each.query["page"] for each in api.requests if is_listing(each)} >= {"1", "2"}
    assert len(api.requests) < COUNT * 0.7
    assert f"/v1/note/{ids['null_note.it[31]']}" in [each.path for each in api.requests], "only its own read says gone"


def test_an_object_that_a_listing_lacks_is_read_by_itself(applied, api):
    space = applied(COUNT)
    api.fault = lambda request, forward: reply(200, []) if is_listing(request) else forward(request)
    assert space.plan() == {}


@pytest.mark.parametrize("answer", [reply(403, {}), reply(500, {}), reply(200, "no list"), None])
def test_a_listing_that_fails_is_tried_once(applied, api, answer):
    space = applied(COUNT)
    api.fault = lambda request, forward: answer if is_listing(request) else forward(request)
    assert space.plan() == {}
    assert len(list(filter(is_listing, api.requests))) == 1


def test_a_small_state_in_a_large_account_lists_nothing(applied, api):
    space = applied(5)
    for number in range(5000):
        api.create("note", {"name": f"other {number}"})
    assert space.plan() == {}
    assert len(api.requests) == 5 and not any(map(is_listing, api.requests))


def test_a_state_that_is_a_small_part_of_its_account_stops_listing(applied, api):
    for number in range(5000):
        api.create("note", {"name": f"other {number}"})
    assert applied(COUNT).plan() == {}
    assert len(api.requests) <= COUNT + 3


def test_a_write_is_read_back_from_the_api_and_not_from_a_stale_listing(applied, api):
    space = applied(COUNT)
    stale = json.loads(json.dumps(list(api.stored("note").values())))
    api.fault = lambda request, forward: reply(200, stale) if is_listing(request) else forward(request)
    space.write(config(COUNT).replace("\n}", '\n colour = "red"\n}'))
    space.apply().ok()
    assert {held["colour"] for held in space.instances().values()} == {"red"}
    first_write = next(place for place, each in enumerate(api.requests) if each.method == "PATCH")
    assert not any(map(is_listing, api.requests[first_write:]))


def test_a_write_during_a_refresh_is_seen_by_the_next_plan_and_nothing_is_taken_for_gone(applied, api):
    space, paged, once = applied(COUNT), in_large_pages(api), threading.Lock()

    def meddle(request, forward):
        answer = paged(request, forward)
        # Every later element moves up by one, so the next page skips a live object.
        if is_listing(request) and once.acquire(blocking=False):
            del api.stored("note")[next(iter(api.stored("note")))]
        return answer

    api.fault = meddle
    assert len(space.plan()) <= 1
    assert list(space.plan().values()) == ["create"]


def test_a_cassette_has_each_objects_own_read(applied, api, tmp_path):
    space = applied(COUNT)
    space.run("plan", TFWASM_RECORD=str(tmp_path / "tape")).ok()
    assert len(api.requests) == COUNT and not any(map(is_listing, api.requests))
    assert space.plan(TFWASM_REPLAY=str(tmp_path / "tape")) == {}


@pytest.mark.parametrize("is_faulty", [False, True])
def test_check_reports_a_listing_that_gives_another_state(built, api, tmp_path, is_faulty):
    steps = '[[step]]\nname = "create"\n[[step]]\nname = "destroy"\ndestroy = true\n'
    (tmp_path / "scenario.toml").write_text(f'format = 2\nprovider = "{built.extras}/null.toml"\n{steps}')
    header = requiring("null").replace("hashicorp", "tfwasm.local/tfwasm")
    (tmp_path / "main.tf").write_text(header + config(PAGE + 1).replace("\n}", '\n remark = "kept"\n}'))

    def abridged(request, forward):
        answer = forward(request)
        return (
            reply(200, [{**each, "remark": None} for each in json.loads(answer.body)])
            if is_listing(request)
            else answer
        )

    api.fault = abridged if is_faulty else None
    tfwasm("test", "--record", tmp_path, **api.environment(), **built.cache).ok()
    findings = json.loads(built.run("check", "--json", tmp_path).out)["findings"]
    assert [each["attribute"] for each in findings if each["fault"] == "listed_otherwise"] == ["remark"] * is_faulty
