import base64
import json

import pytest

from clouds.kit import reply
from clouds.stackit import StandIn, auth, keys
from tasks.terraform import ROOT

REPORT = (ROOT / "examples/stackit/main.tf").read_text()
LOOKUP = """
data "stackit_loadbalancer" "example" {
  project_id = "00000000-0000-4000-8000-000000000001"
  name       = "example-lb"
}
"""
KEY, TOKEN, WORKLOAD = "/token", None, "/oauth/v2/token"


@pytest.fixture
def cloud():
    with StandIn() as cloud:
        yield cloud


@pytest.fixture
def plan(cloud, workspace):
    """Plans one read, with these provider arguments and no credentials but those given."""
    space = workspace("stackit", cloud, REPORT)
    space.apply().ok()
    space.state.unlink()
    del space.environment["STACKIT_SERVICE_ACCOUNT_KEY"]

    def run(block=None, **variables):
        arguments = "".join(f"{name} = {json.dumps(value, default=str)}\n" for name, value in (block or {}).items())
        space.write(REPORT.partition('provider "')[0] + f'provider "stackit" {{\n{arguments}}}\n' + LOOKUP)
        cloud.requests.clear()
        return space.run("plan", **{name: str(value) for name, value in variables.items()})

    return run


def login(cloud):
    return next((request.path for request in cloud.requests if request.method == "POST"), None)


def saved_on_windows(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\ufeff" + text + "\n", newline="\r\n")
    return path


def test_credentials_are_tried_in_the_documented_order(cloud, plan, tmp_path):
    key = saved_on_windows(tmp_path / "key.json", json.dumps(keys.key_file(), indent=1))
    public_half = cloud.write_key(tmp_path / "public.json", private_key=None)
    private = saved_on_windows(tmp_path / "private.pem", keys.private_pem("pkcs1"))
    federated = saved_on_windows(tmp_path / "oidc", auth.FEDERATED_TOKEN)
    entries = {"STACKIT_SERVICE_ACCOUNT_KEY_PATH": str(key), "STACKIT_SERVICE_ACCOUNT_KEY": "wrong"}
    saved_on_windows(tmp_path / "home/.stackit/credentials.json", json.dumps(entries))
    tokens = saved_on_windows(tmp_path / "t.json", json.dumps({"STACKIT_SERVICE_ACCOUNT_TOKEN": auth.LONG_LIVED_TOKEN}))
    workload = {"STACKIT_FEDERATED_TOKEN_FILE": federated, "STACKIT_SERVICE_ACCOUNT_EMAIL": keys.EMAIL}
    federated_block = {"service_account_federated_token": auth.FEDERATED_TOKEN, "service_account_email": keys.EMAIL}
    cases = [
        (WORKLOAD, federated_block | {"service_account_key": "wrong"}, {}),
        (KEY, {"service_account_key": key.read_text(), "service_account_key_path": "wrong"}, workload),
        # The key names its own token endpoint.
        (KEY, {"service_account_key_path": public_half, "private_key_path": private}, {"STACKIT_TOKEN_BASEURL": ""}),
        (TOKEN, {"service_account_token": auth.LONG_LIVED_TOKEN + "\n"}, {"STACKIT_SERVICE_ACCOUNT_KEY_PATH": key}),
        (WORKLOAD, {}, workload | {"STACKIT_SERVICE_ACCOUNT_KEY_PATH": key}),
        (KEY, {}, {"STACKIT_SERVICE_ACCOUNT_KEY_PATH": key, "STACKIT_SERVICE_ACCOUNT_KEY": "wrong"}),
        (KEY, {}, {"HOME": tmp_path / "home", "STACKIT_SERVICE_ACCOUNT_TOKEN": "wrong"}),
        (TOKEN, {}, {"HOME": tmp_path / "home", "STACKIT_CREDENTIALS_PATH": tokens}),
    ]
    for expected, block, variables in cases:
        plan(block, **variables).ok()
        assert login(cloud) == expected, (block.keys(), variables.keys())


def test_a_ci_job_requests_its_own_oidc_token(cloud, plan):
    def issuers(request, forward):
        match request.method, request.path, request.query, request.headers.get("authorization"):
            case "GET", "/github", {"job": "1", "audience": "sts.accounts.stackit.cloud"}, "Bearer job-secret":
                return reply(200, {"value": auth.FEDERATED_TOKEN})
            case "POST", "/azure", {"api-version": _}, "Bearer job-secret":
                return reply(200, {"oidcToken": auth.FEDERATED_TOKEN})
        return forward(request)

    cloud.fault = issuers
    github = {
        "ACTIONS_ID_TOKEN_REQUEST_URL": f"{cloud.url}/github?job=1",
        "ACTIONS_ID_TOKEN_REQUEST_TOKEN": "job-secret",
    }
    azure = {"SYSTEM_OIDCREQUESTURI": f"{cloud.url}/azure", "SYSTEM_ACCESSTOKEN": "job-secret"}
    for path, variables in ("/github", github), ("/azure", azure):
        plan({"service_account_email": keys.EMAIL}, STACKIT_USE_OIDC="1", **variables).ok()
        assert [request.path for request in cloud.requests[:2]] == [path, WORKLOAD]


def test_a_missing_expired_or_malformed_key_names_where_it_came_from(cloud, plan, tmp_path):
    whole, variable = json.dumps(keys.key_file()), "the variable STACKIT_SERVICE_ACCOUNT_KEY"
    expired = keys.key_file() | {"validUntil": "2020-01-01T00:00:00.000+00:00"}
    expired["credentials"]["kid"] = "withdrawn"
    (tmp_path / "old.json").write_text(json.dumps(expired))
    cases = [
        ({}, {}, ["STACKIT_SERVICE_ACCOUNT_KEY_PATH", ".stackit/credentials.json"]),
        ({"service_account_key_path": "absent.json"}, {}, ["`service_account_key_path`", "absent.json"]),
        ({}, {"STACKIT_SERVICE_ACCOUNT_KEY_PATH": whole}, [f"{variable}_PATH", "holds a key"]),
        ({}, {"STACKIT_SERVICE_ACCOUNT_KEY": whole[:-9]}, [variable, "malformed"]),
        ({}, {"STACKIT_SERVICE_ACCOUNT_KEY": json.dumps(keys.key_file(None))}, [variable, "no private key"]),
        ({"private_key": "rubbish"}, {"STACKIT_SERVICE_ACCOUNT_KEY": whole}, ["`private_key` in the provider", "PEM"]),
        ({"service_account_key_path": tmp_path / "old.json"}, {}, ["old.json", "expired at 2020", "was not found"]),
        ({}, {"STACKIT_SERVICE_ACCOUNT_TOKEN": auth.sign({"exp": 86400})}, ["ACCOUNT_TOKEN expired at 1970-01-02"]),
    ]
    for block, variables, phrases in cases:
        assert "PRIVATE KEY" not in plan(block, **variables).fails(*phrases).text


def test_a_packed_key_in_place_of_a_path_is_never_shown(plan):
    packed = base64.b64encode(json.dumps(keys.key_file()).encode()).decode()

    run = plan({}, STACKIT_SERVICE_ACCOUNT_KEY_PATH=packed).fails("STACKIT_SERVICE_ACCOUNT_KEY_PATH")

    assert packed[:40] not in "".join(run.text.split())


@pytest.mark.parametrize("knob", [{"token_requests": 4}, {"token_lifetime": 0}], ids=["refused", "lapsed"])
def test_a_token_is_renewed_in_the_middle_of_a_wait(cloud, workspace, knob):
    vars(cloud).update(knob, pending_reads=6)
    workspace("stackit", cloud, REPORT).apply().ok()
    posts = [request.segments[-1] for request in cloud.requests if request.method == "POST"]
    assert posts.count("load-balancers") == 1
    assert posts[posts.index("load-balancers") :].count("token") >= 2
