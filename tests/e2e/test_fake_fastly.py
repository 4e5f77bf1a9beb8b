"""The fake of Fastly has the awkward behaviours that plugins must cope with."""

import json
import urllib.parse

import pytest

from clouds.fastly import StandIn
from clouds.kit import Request

ID = "ExampleService00000001"
SERVICE = f"/service/{ID}"
FIRST = f"{SERVICE}/version/1"


def send(fastly, method, target, **form):
    headers = {"fastly-key": "key", "content-type": "application/x-www-form-urlencoded"}
    return fastly.answer(Request(method, target, headers, urllib.parse.urlencode(form).encode()))


def ok(fastly, method, target, **form):
    response = send(fastly, method, target, **form)
    assert response.status == 200, response.body
    return json.loads(response.body)


@pytest.fixture
def fastly():
    cloud = StandIn()
    assert ok(cloud, "POST", "/service", name="example")["id"] == ID
    return cloud


def test_some_numbers_are_strings(fastly):
    logger = ok(fastly, "POST", f"{FIRST}/logging/s3", name="log", bucket_name="logs", period=12)
    assert [logger[name] for name in ("period", "gzip_level", "version", "file_max_bytes")] == ["12", "0", "1", 0]
    backend = ok(fastly, "POST", f"{FIRST}/backend", name="docs", address="docs.example.com")
    assert (backend["port"], backend["version"]) == (80, 1)


def test_an_update_keeps_what_is_omitted_and_clears_what_is_empty(fastly):
    ok(fastly, "POST", f"{FIRST}/healthcheck", name="up")
    ok(fastly, "POST", f"{FIRST}/backend", name="a/b c", address="192.0.2.1", healthcheck="up", shield="here")
    backend = ok(fastly, "PUT", f"{FIRST}/backend/a%2Fb%20c", healthcheck="")
    assert (backend["healthcheck"], backend["shield"], backend["ipv4"]) == (None, "here", "192.0.2.1")


@pytest.mark.parametrize(
    ("kind", "form"),
    [
        ("backend", {"address": "not a host"}),
        ("backend", {"address": "example.com", "port": "eighty"}),
        ("backend", {"address": "example.com", "colour": "red"}),
        ("backend", {"address": "example.com", "healthcheck": "missing"}),
        ("logging/s3", {"bucket_name": "logs", "placement": ""}),
        ("logging/s3", {"bucket_name": "logs", "iam_role": "arn:aws:iam::1:role/a", "access_key": "key"}),
        ("logging/s3", {"bucket_name": "logs", "compression_codec": "zstd", "gzip_level": 1}),
    ],
)
def test_a_bad_block_is_refused_and_not_stored(fastly, kind, form):
    assert send(fastly, "POST", f"{FIRST}/{kind}", name="bad", **form).status == 400
    assert ok(fastly, "GET", f"{FIRST}/{kind}") == []


def test_an_active_version_is_locked_and_its_clone_keeps_every_block(fastly):
    ok(fastly, "POST", f"{FIRST}/http3")
    ok(fastly, "PUT", f"{FIRST}/activate")
    fastly.plant(ID, "condition", "is-api", statement="req.url")
    fastly.plant(ID, "logging/syslog", "audit")
    assert send(fastly, "POST", f"{FIRST}/domain", name="example.com").status == 422
    assert ok(fastly, "PUT", f"{FIRST}/clone")["number"] == 2
    ok(fastly, "POST", f"{SERVICE}/version/2/domain", name="example.com")
    ok(fastly, "GET", f"{SERVICE}/version/2/http3")
    ok(fastly, "PUT", f"{SERVICE}/version/2/activate/staging")
    details = ok(fastly, "GET", f"{SERVICE}/details")
    assert (details["active_version"]["domains"], details["version"]["conditions"][0]["name"]) == ([], "is-api")
    assert details["environments"][0]["active_version"] == 2
    assert len(ok(fastly, "GET", f"{SERVICE}/version/2/logging/syslog")) == 1


def test_validation_fails_inside_a_200(fastly):
    ok(fastly, "POST", f"{FIRST}/vcl", name="main", main=1, content='sub vcl_recv { # }\n error 200 "}";')
    assert ok(fastly, "GET", f"{FIRST}/validate")["status"] == "error"
    assert send(fastly, "PUT", f"{FIRST}/activate").status == 400
    ok(fastly, "PUT", f"{FIRST}/vcl/main", content="sub vcl_recv {\n#FASTLY recv\n}\n")
    assert ok(fastly, "GET", f"{FIRST}/validate")["status"] == "ok"


def test_a_deleted_service_still_answers(fastly):
    ok(fastly, "PUT", f"{FIRST}/activate")
    assert send(fastly, "DELETE", SERVICE).status == 400
    ok(fastly, "PUT", f"{FIRST}/deactivate")
    ok(fastly, "DELETE", SERVICE)
    assert ok(fastly, "GET", f"{SERVICE}/details")["deleted_at"]
    assert (send(fastly, "DELETE", SERVICE).status, fastly.objects()) == (400, [])


def test_writes_are_rate_limited(fastly, monkeypatch):
    monkeypatch.setattr("clouds.fastly.server.time.time", lambda: 10.0)
    fastly.writes_per_hour = 1
    last, refused = (send(fastly, "PUT", SERVICE, comment="new") for _ in range(2))
    assert (last.status, last.headers["Fastly-RateLimit-Remaining"]) == (200, "0")
    assert (refused.status, refused.headers["Fastly-RateLimit-Reset"]) == (429, "3600")


def test_a_wrong_key_is_refused(fastly):
    fastly.token = "another"
    assert send(fastly, "GET", SERVICE).status == 401


def test_overlaps_are_seen_within_one_service(fastly):
    def interrupt(request, forward):
        fastly.fault = None
        send(fastly, "GET", "/service/another")
        send(fastly, "GET", FIRST)
        return forward(request)

    fastly.fault = interrupt
    ok(fastly, "GET", SERVICE)
    ok(fastly, "GET", SERVICE)
    assert [(first.path, second.path) for first, second in fastly.overlaps] == [(SERVICE, FIRST)]


def test_http3_and_a_product_that_are_off_answer_as_recorded(fastly):
    http3 = send(fastly, "GET", f"{FIRST}/http3")
    assert (http3.status, json.loads(http3.body)) == (404, {"msg": "Not found"})
    product = send(fastly, "GET", f"/enabled-products/v1/websockets/services/{ID}")
    assert (product.status, json.loads(product.body)["title"]) == (400, "no product on service")


def test_a_block_that_another_names_cannot_be_removed(fastly):
    ok(fastly, "POST", f"{FIRST}/condition", name="c", type="CACHE", statement="true")
    assert ok(fastly, "POST", f"{FIRST}/gzip", name="g", cache_condition="c")["extensions"].startswith("css js")
    assert send(fastly, "DELETE", f"{FIRST}/condition/c").status == 400


def test_a_clone_gives_a_rate_limiter_a_new_id_and_a_dictionary_none(fastly):
    lists = {"client_key[]": "client.ip", "http_methods[]": "GET"}
    limiter = ok(fastly, "POST", f"{FIRST}/rate-limiters", name="r", action="log_only", **lists)
    dictionary = ok(fastly, "POST", f"{FIRST}/dictionary", name="d")
    ok(fastly, "PUT", f"{FIRST}/activate")
    ok(fastly, "PUT", f"{FIRST}/clone")
    assert send(fastly, "DELETE", f"/rate-limiters/{limiter['id']}").status == 422
    assert ok(fastly, "GET", f"{SERVICE}/version/2/rate-limiters")[0]["id"] != limiter["id"]
    assert ok(fastly, "GET", f"{SERVICE}/version/2/dictionary")[0]["id"] == dictionary["id"]
