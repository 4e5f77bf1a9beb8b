"""The OpenStack fake, checked against what the real servers answer."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from clouds.openstack import accounts
from clouds.openstack_fake import StandIn, keystone

USER = {"name": accounts.USER, "domain": {"name": "Default"}}
SCOPE = {"project": {"name": accounts.PROJECT, "domain": {"id": "default"}}}
GROUPS, RULES = "network/v2.0/security-groups", "network/v2.0/security-group-rules"
NOVA_GROUPS, NOVA_RULES = "compute/v2.1/os-security-groups", "compute/v2.1/os-security-group-rules"


@pytest.fixture
def cloud():
    with StandIn() as cloud:
        yield cloud


def log_in(cloud, method, details, scope=None):
    auth = {"identity": {"methods": [method], method: details}} | ({"scope": scope} if scope else {})
    return requests.post(cloud.environment()["OS_AUTH_URL"] + "/auth/tokens", json={"auth": auth})


def call(cloud, method, path, body=None, region="RegionOne", token=None):
    headers = {"X-Auth-Token": token or cloud.issue_token()}
    return requests.request(method, f"{cloud.url}/{region}/public/{path}", json=body, headers=headers)


def new_group(cloud, name="web"):
    return call(cloud, "POST", GROUPS, {"security_group": {"name": name}}).json()["security_group"]["id"]


def new_rule(cloud, group, **fields):
    return call(
        cloud, "POST", RULES, {"security_group_rule": {"security_group_id": group, "direction": "ingress", **fields}}
    )


def test_logins(cloud):
    password = {"user": USER | {"password": accounts.PASSWORD}}
    credential = {"id": keystone.CREDENTIAL_ID, "secret": accounts.CREDENTIAL_SECRET}
    unscoped = log_in(cloud, "password", password)
    assert "catalog" not in unscoped.json()["token"]
    for answer in (
        log_in(cloud, "password", password, SCOPE),
        log_in(cloud, "token", {"id": unscoped.headers["X-Subject-Token"]}, SCOPE),
        log_in(cloud, "application_credential", credential),
    ):
        assert [len(service["endpoints"]) for service in answer.json()["token"]["catalog"]] == [6, 6, 6]
    assert log_in(cloud, "application_credential", credential, SCOPE).status_code == 401
    assert log_in(cloud, "password", {"user": USER | {"password": "wrong"}}, SCOPE).status_code == 401
    assert log_in(cloud, "password", {"user": {"name": accounts.USER, "password": "x"}}).status_code == 400


def test_a_token_outlives_a_restore_but_not_a_revocation(cloud):
    before = cloud.snapshot()
    token, first = cloud.issue_token(), new_group(cloud)
    cloud.restore(before)
    assert call(cloud, "GET", f"{GROUPS}/{first}", token=token).status_code == 404
    assert new_group(cloud) == first
    cloud.revoke_tokens()
    assert call(cloud, "GET", GROUPS, token=token).json()["error"]["code"] == 401


def test_regions_are_separate(cloud):
    assert call(cloud, "GET", f"{GROUPS}/{new_group(cloud)}", region="RegionTwo").status_code == 404


def test_neutron_rewrites_a_rule_and_nova_shows_the_same_one(cloud):
    group = new_group(cloud)
    sent = {"protocol": "TCP", "port_range_min": 1, "port_range_max": 65535, "remote_ip_prefix": "2001:DB8:0:0::/48"}
    rule = new_rule(cloud, group, ethertype="IPv6", **sent).json()["security_group_rule"]
    assert [rule[name] for name in sent] == ["tcp", None, None, "2001:db8::/48"]
    [shown] = call(cloud, "GET", f"{NOVA_GROUPS}/{group}").json()["security_group"]["rules"]
    assert (shown["id"], shown["from_port"], shown["to_port"]) == (rule["id"], 1, 65535)
    assert cloud.objects() == [f"security-group {group}", f"security-group-rule {rule['id']}"]


def test_duplicates(cloud):
    group = new_group(cloud)
    first = new_rule(cloud, group, protocol="tcp", remote_ip_prefix="0.0.0.0/0").json()["security_group_rule"]
    assert first["id"] in new_rule(cloud, group, protocol="6").json()["NeutronError"]["message"]
    for protocol, refusal in (("tcp", "badRequest"), ("TCP", "forbidden")):
        again = {"parent_group_id": group, "ip_protocol": protocol, "from_port": 1, "to_port": 65535}
        assert refusal in call(cloud, "POST", NOVA_RULES, {"security_group_rule": again}).json()


def test_a_delete_waits_for_ports_and_takes_referring_rules_along(cloud):
    kept, gone = new_group(cloud), new_group(cloud)
    assert new_rule(cloud, kept, remote_group_id=gone).status_code == 201
    cloud.groups_in_use[gone] = 1
    assert [call(cloud, "DELETE", f"{GROUPS}/{gone}").status_code for _ in range(3)] == [409, 204, 404]
    assert cloud.objects() == [f"security-group {kept}"]


def test_only_overlapping_rule_writes_to_one_group_conflict(cloud):
    group, other = new_group(cloud), new_group(cloud)
    arrived, release = threading.Event(), threading.Event()

    def hold_the_first(request, forward):
        if not arrived.is_set():
            arrived.set()
            release.wait(30)
        return forward(request)

    cloud.rule_conflicts, cloud.fault = True, hold_the_first
    with ThreadPoolExecutor() as pool:
        first = pool.submit(new_rule, cloud, group, protocol="tcp")
        assert arrived.wait(30)
        meanwhile = [new_rule(cloud, target, protocol="udp").status_code for target in (group, other)]
        release.set()
    assert (first.result().status_code, meanwhile) == (201, [409, 201])
    assert new_rule(cloud, group, protocol="udp").status_code == 201
