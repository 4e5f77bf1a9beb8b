"""The API receives only what the manifest grants, judged as the server would parse it."""

import json

from clouds.probe import TOKEN
from e2e.host.support import assert_said, block, diagnostics
from e2e.host.traces import traces

FORM = {"content-type": "application/x-www-form-urlencoded"}


def action(body, **more):
    return {"service": "action", "method": "POST", "path": "/", "headers": FORM, "body": body, **more}


def posted(body, **more):
    headers = {"content-type": "application/json"}
    return {"service": "graphql", "method": "POST", "path": "/graphql", "headers": headers, "body": body, **more}


def graphql(document, **members):
    return posted(json.dumps({"query": document, **members}))


def header(name, value="x"):
    return {"path": "/echo", "headers": {name: value}}


GRANTED = {
    "rest": {"path": "/echo/a%20b", "headers": {"X-Trace": "1"}},
    "last_slash": {"service": "slashed", "path": "/echo/"},
    "query": {"path": "/echo", "query": {"text": "a&status=500#b"}},
    "action": action("Action=CountObjects&Note=Action%3DPurgeObjects"),
    "graphql": graphql("query { total: count ...more } fragment more on Query { count }"),
    "mutation": graphql("mutation { purge: touch }"),
}
PURGE = '"write mutation purge"'
REFUSED = {
    "path": ({"path": "/admin"}, '"read GET /admin" to `allow.rest` under [plugins.probe]'),
    "method": ({"method": "PUT", "path": "/echo"}, '"write PUT /echo"'),
    "method_in_lower_case": ({"method": "get", "path": "/echo"}, "does not grant"),
    "parameter": ({"path": "/echo", "query": {"_method": "DELETE"}}, '"read GET /echo?_method"'),
    "grant_of_another_plugin": ({"path": "/v1/ip", "query": {"address": "x"}}, "does not grant"),
    "service": ({"service": "billing", "path": "/echo"}, "[services.billing]"),
    "region": ({"path": "/echo", "region": "north.invalid/"}, "not the name of a region"),
    "dots": ({"path": "/echo/../admin"}, "dot segment"),
    "dots_last": ({"path": "/echo/.."}, "dot segment"),
    "dot": ({"path": "/v1/thing/."}, "dot segment"),
    "dots_encoded": ({"path": "/echo/%2e%2E"}, "dot segment"),
    "dots_encoded_twice": ({"path": "/echo/%252e%252e"}, "dot segment"),
    "dots_with_parameter": ({"path": "/echo/..%3Bx"}, "dot segment"),
    "slash_encoded": ({"path": "/echo/a%2Fb"}, "slash"),
    "slash_encoded_twice": ({"path": "/echo/a%252fb"}, "slash"),
    "backslash": ({"path": "/echo/a%5Cb"}, "slash"),
    "empty_segment": ({"method": "DELETE", "path": "/v1/thing/"}, "empty segment"),
    "last_slash_for_an_id": ({"service": "slashed", "path": "/v1/thing/"}, "does not grant"),
    "no_leading_slash": ({"path": "echo"}, "must start with /"),
    "query_in_path": ({"path": "/echo/a?status=500"}, "percent-encoded"),
    "fragment_in_path": ({"path": "/v1/thing/#"}, "percent-encoded"),
    "line_break_in_path": ({"path": "/echo/a%0D%0Ab"}, "control character"),
    "method_in_form": ({"method": "POST", "path": "/echo", "headers": FORM, "body": "_method=PUT"}, "`_method`"),
    "authorization": (header("Authorization"), "only the host"),
    "host": (header("HOST", "localhost"), "only the host"),
    "cookie": (header("Cookie"), "only the host"),
    "length": (header("Content-Length", "0"), "only the host"),
    "encoding": (header("Transfer-Encoding", "chunked"), "only the host"),
    "method_override": (header("X-HTTP-Method-Override", "DELETE"), "only the host"),
    "forwarded": (header("X-Forwarded-Host"), "only the host"),
    "unlisted_header": (header("X-Role"), "`request_headers` under [services.rest]"),
    "line_break_in_header": (header("X-Trace", "a\r\nX-Role: admin"), "line break"),
    "other_action": (action("Action=PurgeObjects"), '"write PurgeObjects" to `allow.action`'),
    "action_twice": (action("Action=CountObjects&Action=PurgeObjects"), "exactly one `Action`"),
    "action_in_lower_case": (action("Action=CountObjects&action=PurgeObjects"), "exactly one `Action`"),
    "action_encoded": (action("Action=CountObjects&%41ction=PurgeObjects"), "exactly one `Action`"),
    "action_after_semicolon": (action("Action=CountObjects&a=b;Action=PurgeObjects"), "percent-encoded"),
    "action_in_query": (action("Action=CountObjects", query={"Action": "PurgeObjects"}), "no query"),
    "action_at_another_path": (action("Action=CountObjects", path="/v1/thing"), "only a POST"),
    "other_field": (graphql("mutation { purge }"), PURGE),
    "alias": (graphql("mutation { touch: purge }"), PURGE),
    "second_field": (graphql("mutation { touch purge }"), PURGE),
    "fragment": (graphql("mutation { touch ...more } fragment more on Mutation { purge }"), PURGE),
    "inline_fragment": (graphql("mutation { touch ... on Mutation { ... { purge } } }"), PURGE),
    "cycle": (
        graphql("mutation { ...a } fragment a on Mutation { ...b } fragment b on Mutation { ...a purge }"),
        PURGE,
    ),
    "two_operations": (graphql("query A { count } mutation B { purge }", operationName="B"), "exactly one"),
    "subscription": (graphql("subscription { count }"), "exactly one"),
    "comment": (graphql("mutation { touch #\r purge \n}"), "comment"),
    "deep_document": (graphql("{ count" + " { a" * 5000 + " }" * 5001), "does not parse"),
    "batch": (posted('[{"query": "{ count }"}, {"query": "mutation { purge }"}]'), "one object"),
    "query_twice": (posted('{"query": "{ count }", "query": "mutation { purge }"}'), "one object"),
    "stored_query": (graphql("{ count }", extensions={"persistedQuery": {}}), "one object"),
}
WRITES = {
    "rest": {"method": "POST", "path": "/echo"},
    "action": action("Action=TouchObjects"),
    "graphql": graphql("mutation { count: touch }"),
}


def test_only_granted_requests_reach_the_api(api, probe):
    requests = {**GRANTED, **{name: request for name, (request, _) in REFUSED.items()}}
    space = probe("".join(block("request", name, **request) for name, request in requests.items()))

    errors = diagnostics(space.apply("-json"))

    assert_said(errors, {name: phrase for name, (_, phrase) in REFUSED.items()})
    assert len(api.requests) == len(GRANTED)
    answers = {address: each["answer"][:3] for address, each in space.instances().items()}
    assert answers == {f"probe_request.{name}": "200" for name in GRANTED}


def test_no_write_passes_outside_create_update_and_delete(api, probe):
    def writes(during, mode="resource"):
        return "".join(block("request", f"{during}_{style}", mode, during=during, **w) for style, w in WRITES.items())

    def refused(*steps):
        phrase = "writes are allowed only in create, update and delete"
        return {f"{step}_{style}": phrase for step in steps for style in WRITES}

    space = probe(writes("read"))
    assert_said(diagnostics(space.apply("-json")), refused("read"))

    space.write(writes("read") + writes("plan") + writes("create", "data"))
    assert_said(diagnostics(space.run("plan", "-json")), refused("read", "plan", "create"))

    space.write(block("request", "early", during="validate", path="/echo"))
    space.run("validate").fails("can reach nothing")
    assert api.requests == []


def test_a_credential_that_the_api_echoes_never_reaches_the_plugin(api, probe):
    space = probe("".join(block("request", f"s{code}", path="/echo", query={"status": code}) for code in (200, 400)))

    space.apply().ok()

    assert [request.headers["authorization"] for request in api.requests] == [f"Bearer {TOKEN}"] * 2
    for each in space.instances().values():
        assert "x-echo" in each["answer"] and "credential_packed" in each["answer"]
        assert traces(TOKEN, each["answer"]) == []
