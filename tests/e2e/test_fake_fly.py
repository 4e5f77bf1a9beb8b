"""The fake of Fly has the awkward behaviours that plugins must cope with."""

import json

import pytest

from clouds.fly import StandIn
from clouds.kit import Request

APP = "/v1/apps/web"
TOO_SMALL = {"guest": {"cpu_kind": "shared", "cpus": 2, "memory_mb": 256}}


def call(fly, method, target, body=None, **headers):
    headers = {"authorization": "Bearer fo1_a", "content-type": "application/json", **headers}
    response = fly.answer(Request(method, target, headers, b"" if body is None else json.dumps(body).encode()))
    assert response.headers["Fly-Request-Id"]
    return response.status, json.loads(response.body or "null")


def query(fly, document, **variables):
    status, body = call(fly, "POST", "/graphql", {"query": document, "variables": variables})
    assert status == 200
    return body


def launch(fly, **config):
    status, machine = call(fly, "POST", f"{APP}/machines", {"region": "ord", "config": {"image": "nginx", **config}})
    assert status == 200, machine
    return f"{APP}/machines/{machine['id']}", machine


@pytest.fixture
def fly():
    cloud = StandIn()
    cloud.limited = False
    cloud.app_hidden_for = 0
    assert call(cloud, "POST", "/v1/apps", {"name": "web", "org_slug": "example-org"})[0] == 201
    return cloud


def test_a_new_app_is_not_found_at_first():
    fly = StandIn()
    organization = query(fly, "{ organizations { nodes { id } } }")["data"]["organizations"]["nodes"][0]["id"]
    query(
        fly,
        'mutation($id: ID!) { createApp(input: {name: "web", organizationId: $id}) { app { id } } }',
        id=organization,
    )
    missed = query(fly, '{ app(name: "web") { id } }')
    assert (missed["data"], missed["errors"][0]["extensions"]) == ({"app": None}, {"code": "NOT_FOUND"})
    assert query(fly, '{ app(name: "web") { id appUrl } }') == {"data": {"app": {"id": "web", "appUrl": None}}}


def test_an_invalid_query_is_refused_inside_a_200(fly):
    assert list(query(fly, '{ app(name: "web") { colour } }')) == ["errors"]


def test_addresses_come_in_pages_without_the_shared_one(fly):
    for kind in "v4", "v6", "private_v6", "shared_v4":
        query(
            fly,
            'mutation($kind: IPAddressType!) { allocateIpAddress(input: {appId: "web", type: $kind}) { app { id } } }',
            kind=kind,
        )
    listing = """query($after: String) { app(name: "web") {
        ipAddresses(first: 50, after: $after) { nodes { type } pageInfo { hasNextPage endCursor } } } }"""
    first = query(fly, listing)["data"]["app"]["ipAddresses"]
    last = query(fly, listing, after=first["pageInfo"]["endCursor"])["data"]["app"]["ipAddresses"]
    assert [node["type"] for node in first["nodes"] + last["nodes"]] == ["v4", "v6", "private_v6"]
    assert (first["pageInfo"]["hasNextPage"], last["pageInfo"]["hasNextPage"]) == (True, False)
    assert [each["shared"] for each in call(fly, "GET", f"{APP}/ip_assignments")[1]["ips"]] == [False] * 3 + [True]
    assert query(fly, '{ app(name: "web") { ipAddress(address: "") { id } } }')["errors"][0]["path"] == [
        "app",
        "ipAddress",
    ]
    query(fly, 'mutation { releaseIpAddress(input: {ipAddressId: "ip_0000000000000001"}) { app { id } } }')
    assert "address 203.0.113.10" not in fly.objects() and len(fly.objects()) == 4


def test_an_app_takes_what_it_holds_with_it(fly):
    query(fly, 'mutation { addCertificate(appId: "web", hostname: "*.example.com") { certificate { id check } } }')
    assert fly.objects() == ["app web", "certificate web/*.example.com"]
    machine, _ = launch(fly)
    query(fly, 'mutation { deleteApp(appId: "web") { organization { id } } }')
    assert (fly.objects(), call(fly, "GET", machine)[0]) == ([], 404)


@pytest.mark.parametrize(
    ("required", "header", "status"),
    [
        (None, "Bearer FlyV1 fm2_a", 200),
        (None, "Bearer ", 401),
        (None, "Bearer Bearer fo1_a", 401),
        (None, "FlyV1 fo1_a", 401),
        (None, "FlyV1 fm2_a,fo1_a", 401),
        ("FlyV1 fm2_a, fm2_b,fo1_a\n", "FlyV1 fm2_a,fm2_b", 200),
        ("FlyV1 fm2_a,fm2_b", "FlyV1 fm2_a", 401),
    ],
)
def test_token_rules(fly, required, header, status):
    fly.token = required
    assert call(fly, "GET", APP, authorization=header)[0] == status


def test_a_config_comes_back_in_flys_form(fly):
    service = {"protocol": "tcp", "internal_port": 80, "autostop": "off", "ports": [{"port": 80, "handlers": []}]}
    config = launch(fly, env={}, auto_destroy=False, services=[service])[1]["config"]
    assert sorted(config) == ["dns", "guest", "image", "init", "restart", "services"]
    assert (config["services"][0]["autostop"], config["services"][0]["ports"]) == (False, [{"port": 80}])


@pytest.mark.parametrize("config", [{"cpus": 8}, {"guest": {"cpus": "8"}}, {"image": ""}, TOO_SMALL])
def test_a_bad_config_is_refused(fly, config):
    assert call(fly, "POST", f"{APP}/machines", {"config": {"image": "nginx", **config}})[0] == 400


def test_a_lease_guards_changes(fly):
    fly.slow_waits = 2
    machine, created = launch(fly)
    assert [call(fly, "GET", f"{machine}/wait")[0] for _ in range(3)] == [408, 408, 200]
    nonce = {"fly-machine-lease-nonce": call(fly, "POST", f"{machine}/lease?ttl=2")[1]["data"]["nonce"]}
    update = {"config": {"image": "httpd"}}
    assert call(fly, "POST", machine, update)[0] == 409
    assert call(fly, "POST", machine, update, **nonce)[1]["instance_id"] != created["instance_id"]
    assert call(fly, "DELETE", f"{machine}/lease", **nonce) == (404, {"error": "lease not found"})


def test_a_volume_stays_bound_after_its_machine_is_destroyed(fly):
    volume = call(fly, "POST", f"{APP}/volumes", {"name": "data", "region": "ord", "size_gb": 2})[1]["id"]
    assert call(fly, "PUT", f"{APP}/volumes/{volume}/extend", {"size_gb": 1})[0] == 400
    machine, _ = launch(fly, mounts=[{"volume": volume, "path": "/data"}])
    assert call(fly, "DELETE", machine)[0] == 412
    assert call(fly, "DELETE", f"{machine}?force=true")[0] == 200
    assert [call(fly, "GET", machine)[1]["state"] for _ in range(2)] == ["destroying", "destroyed"]
    assert [call(fly, "DELETE", f"{APP}/volumes/{volume}")[0] for _ in range(2)] == [412, 200]
    assert call(fly, "GET", f"{APP}/volumes/{volume}")[1]["state"] == "pending_destroy"
    assert fly.objects() == ["app web"]


def test_secrets_show_digests_and_versions(fly):
    first = call(fly, "POST", f"{APP}/secrets/KEY", {"value": "one"})[1]
    second = call(fly, "POST", f"{APP}/secrets", {"values": {"KEY": "two"}})[1]
    assert (first["version"], second["version"]) == (1, 2)
    assert "value" not in first and first["digest"] != second["secrets"][0]["digest"]
    call(fly, "POST", f"{APP}/secrets", {"values": {"KEY": None}})
    assert call(fly, "GET", f"{APP}/secrets/KEY")[0] == 404


def test_a_burst_is_rate_limited(fly, monkeypatch):
    monkeypatch.setattr("clouds.fly.limits.time.monotonic", lambda: 0.0)
    fly.limited = True
    assert [call(fly, "GET", APP)[0] for _ in range(4)] == [200, 200, 200, 429]
