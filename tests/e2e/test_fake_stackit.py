"""The STACKIT fake, checked with STACKIT's own client and with plain requests."""

import time

import pytest
import requests
from stackit.core.configuration import Configuration
from stackit.loadbalancer import CreateLoadBalancerPayload, DefaultApi
from stackit.loadbalancer.exceptions import NotFoundException

from clouds.stackit import StandIn, auth, keys

PROJECT = "00000000-0000-4000-8000-000000000001"


def balancer(**changes):
    return {
        "name": "web",
        "externalAddress": "203.0.113.7",
        "networks": [{"networkId": "00000000-0000-4000-8000-000000000002", "role": "ROLE_LISTENERS_AND_TARGETS"}],
        "listeners": [{"port": 80, "protocol": "PROTOCOL_TCP", "targetPool": "pool"}],
        "targetPools": [pool()],
    } | changes


def pool(**changes):
    return {"name": "pool", "targetPort": 8080, "targets": [{"displayName": "a", "ip": "192.0.2.10"}]} | changes


@pytest.fixture
def cloud():
    with StandIn() as cloud:
        yield cloud


def call(cloud, method, path, body=None, token=auth.LONG_LIVED_TOKEN):
    url = f"{cloud.url}/v2/projects/{PROJECT}/regions/eu01/{path}"
    return requests.request(method, url, json=body, headers={"Authorization": f"Bearer {token}"})


def assertion(**changes):
    now = int(time.time())
    return auth.sign({**keys.CLAIMS, "jti": "1", "iat": now, "exp": now + 600, **changes})


def log_in(cloud, signed):
    return requests.post(f"{cloud.url}/token", data={"grant_type": auth.KEY_GRANT, "assertion": signed})


def test_stackits_client_logs_in_and_creates_reads_and_deletes(cloud, tmp_path, monkeypatch):
    monkeypatch.setattr("os.environ", cloud.pointed_at_me({"HOME": str(tmp_path)}))
    key = cloud.write_key(tmp_path / "key.json")
    api = DefaultApi(
        Configuration(
            service_account_key_path=str(key), custom_endpoint=cloud.url, custom_token_endpoint=f"{cloud.url}/token"
        )
    )
    api.create_load_balancer(PROJECT, "eu01", CreateLoadBalancerPayload.from_dict(balancer()))
    assert cloud.requests[0].form["grant_type"] == auth.KEY_GRANT

    reads = [api.get_load_balancer(PROJECT, "eu01", "web") for _ in range(3)]
    assert [read.status for read in reads] == ["STATUS_PENDING", "STATUS_PENDING", "STATUS_READY"]
    assert reads[-1].listeners[0].display_name == "tcp-80"
    assert cloud.objects() == ["load-balancer web"]

    api.delete_load_balancer(PROJECT, "eu01", "web")
    assert api.get_load_balancer(PROJECT, "eu01", "web").status == "STATUS_TERMINATING"
    with pytest.raises(NotFoundException):
        api.get_load_balancer(PROJECT, "eu01", "web")
    assert cloud.objects() == []


def test_bad_assertions_are_refused(cloud):
    forged = assertion().rpartition(".")[0] + "." + assertion(jti="2").rpartition(".")[2]
    for signed, reason in [(forged, "signature"), (assertion(exp=1), "expired"), (assertion(aud=["x"]), "aud")]:
        answer = log_in(cloud, signed)
        assert answer.status_code == 400 and reason in answer.json()["message"]


def test_a_token_ends_by_use_and_outlives_a_restore(cloud):
    cloud.token_requests = 2
    before = cloud.snapshot()
    token = log_in(cloud, assertion()).json()["access_token"]
    cloud.restore(before)
    assert [call(cloud, "GET", "quota", token=token).status_code for _ in range(3)] == [200, 200, 401]


def test_workload_identity(cloud):
    url = cloud.environment()["STACKIT_IDP_TOKEN_ENDPOINT"]
    form = {
        "grant_type": "client_credentials",
        "client_id": keys.EMAIL,
        "client_assertion_type": auth.WORKLOAD_ASSERTION,
    }
    assert requests.post(url, data=form | {"client_assertion": "other"}).status_code == 401
    token = requests.post(url, data=form | {"client_assertion": auth.FEDERATED_TOKEN}).json()["access_token"]
    assert call(cloud, "GET", "quota", token=token).status_code == 200


def test_a_bad_address_shows_only_after_the_create(cloud):
    cloud.pending_reads = 0
    assert call(cloud, "POST", "load-balancers", balancer(externalAddress="203.0.113.66")).json()["errors"] == []
    read = call(cloud, "GET", "load-balancers/web").json()
    assert (read["status"], read["errors"][0]["type"]) == ("STATUS_ERROR", "TYPE_FIP_NOT_CONFIGURED")


def test_an_update_needs_the_current_version_and_replaces_everything(cloud):
    version = call(cloud, "POST", "load-balancers", balancer(labels={"a": "b"})).json()["version"]
    moved = balancer(version=version, externalAddress="203.0.113.8")
    assert call(cloud, "PUT", "load-balancers/web", moved).status_code == 400
    assert call(cloud, "PUT", "load-balancers/web", balancer(version=version)).json()["labels"] == {}
    assert call(cloud, "PUT", "load-balancers/web", balancer(version=version)).status_code == 409


def test_a_pool_is_replaced_and_its_durations_normalised(cloud):
    call(cloud, "POST", "load-balancers", balancer())
    changed = pool(activeHealthCheck={"timeout": "1.5s", "interval": "1000.0s"})
    assert call(cloud, "PUT", "load-balancers/web/target-pools/pool", changed).status_code == 200
    health = call(cloud, "GET", "load-balancers/web").json()["targetPools"][0]["activeHealthCheck"]
    assert health == {"timeout": "1.500s", "interval": "1000s"}


@pytest.mark.parametrize(
    "form, address, persistence",
    [("observed", "", "-"), ("absent", "-", "-"), ("null", None, None), ("zero", "", {"useSourceIpAddress": False})],
)
def test_empty_forms(cloud, form, address, persistence):
    cloud.empty_form = form
    made = call(cloud, "POST", "load-balancers", balancer()).json()
    assert made.get("privateAddress", "-") == address
    assert made["targetPools"][0].get("sessionPersistence", "-") == persistence


def test_quota_and_pages(cloud):
    cloud.max_balancers = 2
    answers = [call(cloud, "POST", "load-balancers", balancer(name=name)) for name in "aabc"]
    assert [answer.status_code for answer in answers] == [200, 409, 200, 429]
    assert answers[-1].headers["x-trace-id"]
    first = call(cloud, "GET", "load-balancers?pageSize=1").json()
    last = call(cloud, "GET", f"load-balancers?pageSize=1&pageId={first['nextPageId']}").json()
    assert [found["name"] for found in first["loadBalancers"] + last["loadBalancers"]] == ["a", "b"]
    assert "nextPageId" not in last


def test_a_credential_hides_its_password_and_stays_while_in_use(cloud):
    made = call(cloud, "POST", "credentials", {"displayName": "logs", "username": "u", "password": "p"}).json()
    assert "password" not in made["credential"]
    reference = made["credential"]["credentialsRef"]
    logs = {"credentialsRef": reference, "pushUrl": "https://logs.example/push"}
    call(cloud, "POST", "load-balancers", balancer(options={"observability": {"logs": logs}}))
    assert call(cloud, "DELETE", f"credentials/{reference}").status_code == 400
    assert cloud.objects() == ["load-balancer web", f"credential {reference}"]
