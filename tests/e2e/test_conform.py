"""`./x conform`: our AWS cassettes fit botocore's models, and the check sees what does not fit."""

import json

import pytest

from tasks import conform

EC2 = {"Action": "DescribeVpcs", "Version": "2016-11-15"}
ELB = {"Action": "DescribeListeners", "Version": "2015-12-01"}
ZONE = "<CreateHostedZoneRequest><Name>a.</Name>{}</CreateHostedZoneRequest>"


def faults(folder, provider, operation, request, response, **options):
    exchange = {"operation": operation, "request": {"method": "POST", "path": "/"} | request, "response": response}
    (folder / f"{provider}.json").write_text(json.dumps({"operations": [{"exchanges": [exchange]}]}))
    result = conform.check(provider, folder, **options)
    assert result.checked == 1
    return {fault.removeprefix(f"{operation}: ") for fault in result.faults}


def test_every_aws_exchange_fits_botocores_model():
    result = conform.check("aws")
    assert (result.faults, result.skipped) == ({}, {})
    assert result.checked > 1000


@pytest.mark.parametrize(
    ("operation", "sent", "response", "expected"),
    [
        (
            "DescribeVpcs",
            {"service": "ec2", "form": EC2 | {"VpcIds.1": "a", "Filter.1.Name": "b", "MaxResults": "many"}},
            {"status": 200, "text": "<R><vpcSet><item><state>ready</state><cidr/></item></vpcSet></R>"},
            {
                "request.<VpcIds> is not described",
                "request.MaxResults is 'many', which is no integer",
                "reply.Vpcs[].State is 'ready', which is none of its listed values",
                "reply.Vpcs[].cidr is not described",
            },
        ),
        (
            "DescribeListeners",
            {"service": "elbv2", "form": ELB | {"ListenerArns.1": "a", "PageSize": "401"}},
            {"status": 400, "text": "<ErrorResponse><Error><Code>RuleNotFound</Code></Error></ErrorResponse>"},
            {
                "request.ListenerArns is object, not array",
                "request.PageSize is 401, which is out of range",
                "the error RuleNotFound is not described",
            },
        ),
        (
            "POST /2013-04-01/hostedzone",
            {"service": "route53", "path": "/2013-04-01/hostedzone", "text": ZONE.format("<Comment/>")},
            {
                "status": 400,
                "text": "<ErrorResponse><Error><Code>HostedZoneAlreadyExists</Code></Error></ErrorResponse>",
            },
            {
                "request.CallerReference is required, and missing",
                "request.Comment is not described",
                "the error HostedZoneAlreadyExists has the status 400, not 409",
            },
        ),
        (
            "GET /2015-03-31/functions/{name}",
            {"service": "lambda", "method": "GET", "path": "/2015-03-31/functions/f", "query": {"Version": "1"}},
            {"status": 201, "json": {"Configuration": {"MemorySize": "128"}}},
            {
                "query.Version is not described",
                "the status is 201, not 200",
                "reply.Configuration.MemorySize is string, not integer",
            },
        ),
        (
            "ListIPSets",
            {"service": "wafv2", "json": {"Scope": "GLOBAL"}},
            {"status": 200, "json": {"IPSets": [{"Arn": "a"}]}},
            {"request.Scope is 'GLOBAL', which is none of its listed values", "reply.IPSets[].Arn is not described"},
        ),
    ],
    ids=["ec2", "query", "rest-xml", "rest-json", "json"],
)
def test_each_aws_protocol_shows_what_does_not_fit(tmp_path, operation, sent, response, expected):
    assert faults(tmp_path, "aws", operation, sent, response) == expected


def test_an_openapi_document_and_a_graphql_schema_show_what_does_not_fit(tmp_path):
    def body(**properties):
        return {"content": {"application/json": {"schema": {"properties": properties}}}}

    post = {"requestBody": body(name={"type": "string"}), "responses": {"200": body(size={"$ref": "#/x/Size"})}}
    document = {"servers": [{"url": "https://example.com/v1"}], "paths": {"/apps/{app}": {"post": post}}}
    apis = tmp_path / "apis"
    (apis / "fly").mkdir(parents=True)
    document["components"] = {"schemas": {"Size": {"type": "integer"}}}
    (apis / "fly/machines.openapi.json").write_text(json.dumps(document))
    (apis / "fly/schema.graphql").write_text("type Query { size(name: String!): Int }")

    sent = {"service": "machines", "path": "/v1/apps/a", "json": {"nam": "a"}}
    found = faults(tmp_path, "fly", "POST /v1/apps/{app}", sent, {"status": 200, "json": {"size": "1"}}, apis=apis)
    assert found == {"request.nam is not described", "reply.size is string, not integer"}

    for query, size, fault in [("sise", 1, "the query is not valid"), ("size", "1", "the reply has other fields")]:
        sent = {"service": "graphql", "json": {"query": f'{{ {query}(name: "a") }}'}}
        answer = {"status": 200, "json": {"data": {"size": size}}}
        [found] = faults(tmp_path, "fly", "query size", sent, answer, apis=apis)
        assert found.startswith(fault)


def test_a_missing_document_is_skipped_by_name(tmp_path):
    result = conform.check("stackit", apis=tmp_path)
    assert (result.checked, list(result.skipped)) == (
        0,
        [f"{tmp_path}/stackit/load-balancer.v2.openapi.json is not there"],
    )
