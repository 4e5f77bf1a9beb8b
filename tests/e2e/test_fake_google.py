"""The fake of Google's APIs is as awkward as the real ones."""

import base64
import json
import time
import urllib.parse

import pytest
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding

from clouds.google import StandIn
from clouds.google.model import ACCESS_TOKEN
from clouds.kit import Request

ZONE = "compute/v1/projects/p/zones/us-west1-b"
REGION = "compute/v1/projects/p/regions/us-west1"
VM = f"{ZONE}/instances/vm"
DNS = "dns/v1/projects/p/managedZones"
SCOPE = "https://www.googleapis.com/auth/cloud-platform"


@pytest.fixture
def cloud():
    return StandIn()


def send(cloud, method, target, body=None, token=ACCESS_TOKEN):
    headers = {"authorization": f"Bearer {token}", "content-type": "application/json"}
    content = json.dumps(body).encode() if body else b""
    response = cloud.answer(Request(method, "/" + target.lstrip("/"), headers, content))
    return response.status, json.loads(response.body)


def reason(answer):
    return answer[0], answer[1]["error"]["errors"][0]["reason"]


def instance(**access_config):
    image = "projects/debian-cloud/global/images/family/debian-12"
    return {
        "name": "vm",
        "machineType": "zones/us-west1-b/machineTypes/e2-small",
        "disks": [{"boot": True, "autoDelete": True, "initializeParams": {"sourceImage": image}}],
        "networkInterfaces": [{"accessConfigs": [access_config]}],
    }


def public_ip(cloud):
    return cloud.call("GET", VM)["networkInterfaces"][0]["accessConfigs"][0].get("natIP")


def test_addresses_appear_only_when_the_operation_is_done(cloud):
    _, operation = send(cloud, "POST", f"{ZONE}/instances", instance())
    assert operation["selfLink"].startswith("https://www.googleapis.com/")
    assert public_ip(cloud) is None
    snapshot = cloud.snapshot()
    for _ in range(2):
        assert send(cloud, "GET", f"{ZONE}/operations/{operation['name']}")[1]["status"] == "DONE"
        assert public_ip(cloud) == "203.0.113.1"
        cloud.restore(snapshot)


def test_a_failed_operation_is_done_and_leaves_nothing(cloud):
    cloud.failures["instances.insert"] = "QUOTA_EXCEEDED"
    cloud.early_waits = 1
    wait = f"{ZONE}/operations/{send(cloud, 'POST', f'{ZONE}/instances', instance())[1]['name']}/wait"
    assert send(cloud, "POST", wait)[1]["status"] != "DONE"
    status, done = send(cloud, "POST", wait)
    assert (status, done["status"], done["error"]["errors"][0]["code"]) == (200, "DONE", "QUOTA_EXCEEDED")
    assert cloud.objects() == []


def test_a_request_id_makes_a_retry_safe(cloud):
    target = f"{ZONE}/disks?requestId=5f0c1f0e-7d0b-4a52-9d59-0d6f4f0f6a11"
    assert len({send(cloud, "POST", target, {"name": "d"})[1]["name"] for _ in range(2)}) == 1
    assert reason(send(cloud, "POST", f"{ZONE}/disks", {"name": "d"})) == (409, "alreadyExists")


def test_a_stale_fingerprint_is_refused(cloud):
    cloud.call("POST", f"{ZONE}/instances", instance())
    tags = {"items": ["web"], "fingerprint": "42WmSpB8rSM="}
    assert "error" not in cloud.call("POST", f"{VM}/setTags", tags)
    assert reason(send(cloud, "POST", f"{VM}/setTags", tags)) == (412, "conditionNotMet")


@pytest.mark.parametrize("reserved", [False, True])
def test_only_a_reserved_address_survives_a_restart(cloud, reserved):
    cloud.call("POST", f"{REGION}/addresses", {"name": "a"})
    config = {"natIP": cloud.call("GET", f"{REGION}/addresses/a")["address"]} if reserved else {}
    cloud.call("POST", f"{ZONE}/instances", instance(**config))
    before, larger = public_ip(cloud), {"machineType": "zones/us-west1-b/machineTypes/e2-medium"}
    assert send(cloud, "POST", f"{VM}/setMachineType", larger)[0] == 400
    cloud.call("POST", f"{VM}/stop")
    assert public_ip(cloud) == (before if reserved else None)
    cloud.call("POST", f"{VM}/setMachineType", larger)
    cloud.call("POST", f"{VM}/start")
    assert public_ip(cloud) == (before if reserved else "203.0.113.3")


def test_a_disk_names_the_concrete_image_and_cannot_go_while_attached(cloud):
    cloud.call("POST", f"{ZONE}/instances", instance())
    assert cloud.call("GET", f"{ZONE}/disks/vm")["sourceImage"].endswith("/debian-12-bookworm-v20260609")
    assert reason(send(cloud, "DELETE", f"{ZONE}/disks/vm")) == (400, "resourceInUseByAnotherResource")
    cloud.call("DELETE", VM)
    assert cloud.objects() == []


def test_dns_changes_are_exact_and_atomic_and_lists_are_paged(cloud):
    cloud.call("POST", DNS, {"name": "z", "dnsName": "example.com.", "description": ""})
    text = {"name": "example.com.", "type": "TXT", "ttl": 60, "rrdatas": ["two words"]}
    blank = {"name": "www.example.com.", "type": "A", "ttl": 60, "rrdatas": [""]}
    assert reason(send(cloud, "POST", f"{DNS}/z/changes", {"additions": [text, blank]})) == (400, "invalid")
    assert cloud.call("GET", f"{DNS}/z/rrsets?name=example.com.&type=TXT")["rrsets"] == []
    assert cloud.call("POST", f"{DNS}/z/changes", {"additions": [text]})["status"] == "pending"
    assert send(cloud, "POST", f"{DNS}/z/changes", {"deletions": [text | {"ttl": 61}]})[0] == 412
    assert reason(send(cloud, "DELETE", f"{DNS}/z")) == (400, "containerNotEmpty")
    cloud.page_size = 2
    token = urllib.parse.quote(cloud.call("GET", f"{DNS}/z/rrsets")["nextPageToken"])
    [found] = cloud.call("GET", f"{DNS}/z/rrsets?pageToken={token}")["rrsets"]
    assert found["rrdatas"] == ['"two" "words"']


def test_a_signed_assertion_buys_a_token_that_can_expire(cloud, tmp_path):
    def encode(data):
        return base64.urlsafe_b64encode(data).decode().rstrip("=")

    account = json.loads(cloud.write_service_account(tmp_path / "key.json").read_text())
    key, now = serialization.load_pem_private_key(account["private_key"].encode(), None), int(time.time())
    claims = {"iss": account["client_email"], "scope": SCOPE, "aud": account["token_uri"], "iat": now, "exp": now + 60}
    text = ".".join(encode(json.dumps(part).encode()) for part in ({"alg": "RS256"}, claims))

    def trade(signed):
        signature = encode(key.sign(signed.encode(), padding.PKCS1v15(), hashes.SHA256()))
        form = {"grant_type": "urn:ietf:params:oauth:grant-type:jwt-bearer", "assertion": f"{text}.{signature}"}
        return send(cloud, "POST", account["token_uri"], form)[1]

    assert trade("something else")["error"] == "invalid_grant"
    cloud.token_uses = 1
    token = trade(text)["access_token"]
    assert [send(cloud, "GET", ZONE, token=token)[0] for _ in range(2)] == [200, 401]


def test_an_external_account_impersonates(cloud, tmp_path):
    robot = "robot@p.iam.gserviceaccount.com"
    file = json.loads(cloud.write_external_account(tmp_path / "external.json", impersonate=robot).read_text())
    form = {
        "grantType": "urn:ietf:params:oauth:grant-type:token-exchange",
        "requestedTokenType": "urn:ietf:params:oauth:token-type:access_token",
        "subjectToken": (tmp_path / "external.subject").read_text(),
        "subjectTokenType": file["subject_token_type"],
        "audience": file["audience"],
        "scope": SCOPE,
    }
    federated = send(cloud, "POST", file["token_url"], form)[1]["access_token"]
    _, answer = send(cloud, "POST", file["service_account_impersonation_url"], {"scope": [SCOPE]}, federated)
    assert send(cloud, "POST", f"{ZONE}/disks", {"name": "d"}, answer["accessToken"])[1]["user"] == robot


def test_the_api_converts_a_type_brings_ssds_and_refuses_what_the_real_one_does(cloud):
    cloud.call("POST", f"{ZONE}/instances", instance() | {"machineType": "zones/us-west1-b/machineTypes/custom-2-7680"})
    assert cloud.call("GET", VM)["machineType"].endswith("/n1-standard-2")

    def set_alias(block):
        fingerprint = cloud.call("GET", VM)["networkInterfaces"][0]["fingerprint"]
        body = {"fingerprint": fingerprint, "aliasIpRanges": [{"ipCidrRange": block}]}
        return "PATCH", f"{VM}/updateNetworkInterface?networkInterface=nic0", body

    cloud.call(*set_alias("10.138.1.0/28"))
    assert reason(send(cloud, *set_alias("10.138.2.0/28"))) == (400, "invalid")

    large = {"name": "large", "machineType": "zones/us-west1-b/machineTypes/z3-highmem-88"}
    cloud.call("POST", f"{ZONE}/instances", instance() | large)
    assert len(cloud.call("GET", f"{ZONE}/instances/large")["disks"]) == 13
    assert reason(send(cloud, "POST", f"{ZONE}/instances/large/stop")) == (400, "badRequest")
