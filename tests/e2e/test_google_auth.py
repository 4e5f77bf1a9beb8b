"""Each source of Google credentials, on the fake. GCE_METADATA_HOST always points there too."""

import base64
import json

import pytest

from clouds.google import StandIn, tokens
from clouds.google.model import ACCESS_TOKEN, USER

ROBOT = "robot@example-project.iam.gserviceaccount.com"
REQUIRED = 'terraform {\n  required_providers {\n    google = { source = "hashicorp/google" }\n  }\n}\n'


@pytest.fixture
def cloud():
    with StandIn() as stand_in:
        yield stand_in


def config(**providers):
    """A provider for each keyword, with that body, and a DNS zone of the same name that it makes."""
    text = REQUIRED
    for name, body in providers.items():
        text += f'provider "google" {{\n alias = "{name}"\n {body}\n}}\n'
        text += f'resource "google_dns_managed_zone" "{name}" {{\n provider = google.{name}\n'
        text += f' name = "{name}"\n dns_name = "example.com."\n}}\n'
    return text


def creation(cloud, zone):
    made = (sent for sent in cloud.requests if sent.method == "POST" and sent.path.endswith("/managedZones"))
    return next(sent for sent in made if sent.json()["name"] == zone)


def caller(cloud, zone):
    token = creation(cloud, zone).headers["authorization"].removeprefix("Bearer ")
    grant = cloud.state.grants.get(token)
    return (grant.kind, grant.identity) if grant else token


def test_each_kind_of_credentials_in_the_block_beats_the_variables(workspace, cloud, tmp_path):
    key = cloud.write_service_account(tmp_path / "key.json")
    windows = tmp_path / "windows.json"
    windows.write_bytes(b"\xef\xbb\xbf" + key.read_bytes().replace(b"\n", b"\r\n"))
    (tmp_path / "token").write_text(f"{ACCESS_TOKEN}\n")
    files = {
        "windows": windows,
        "user": cloud.write_authorized_user(tmp_path / "user.json"),
        "federated": cloud.write_external_account(tmp_path / "federated.json"),
        "fetched": cloud.write_external_account(tmp_path / "fetched.json", from_url=True, impersonate=ROBOT),
        "workforce": cloud.write_external_user(tmp_path / "workforce.json"),
        "borrowed": cloud.write_impersonated(tmp_path / "borrowed.json", ROBOT),
    }
    external = f'audience = "{tokens.AUDIENCE}"\n identity_token = "{tokens.SUBJECT_TOKEN}"'
    text = config(
        **{name: f'credentials = "{path}"' for name, path in files.items()},
        inline=f'credentials = file("{key}")\n user_project_override = true\n request_reason = "audit"',
        bare=f'access_token = "{tmp_path / "token"}"',
        acting=f'credentials = "{key}"\n impersonate_service_account = "{ROBOT}"',
        block=f'external_credentials {{\n {external}\n service_account_email = "{ROBOT}"\n }}',
    )
    traces = {"TF_LOG_PROVIDER": "DEBUG", "TFWASM_RECORD": str(tmp_path / "recording")}
    log = workspace("google", cloud, text).apply(GOOGLE_OAUTH_ACCESS_TOKEN="wrong", **traces).ok().text
    recorded = (tmp_path / "recording/google.json").read_text()

    assert caller(cloud, "windows") == caller(cloud, "inline") == ("jwt-bearer", tokens.SERVICE_ACCOUNT)
    assert caller(cloud, "user") == caller(cloud, "workforce") == ("refresh_token", USER)
    assert caller(cloud, "federated") == ("token-exchange", f"principal:{tokens.AUDIENCE}")
    assert {caller(cloud, name) for name in ("fetched", "borrowed", "acting", "block")} == {("impersonation", ROBOT)}
    assert caller(cloud, "bare") == ACCESS_TOKEN
    headers = creation(cloud, "inline").headers
    assert (headers["x-goog-user-project"], headers["x-goog-request-reason"]) == ("example-project", "audit")
    assert "x-goog-user-project" not in creation(cloud, "user").headers
    assert "managedZones" in log and "managedZones" in recorded
    for secret in "ya29.", "PRIVATE KEY", tokens.REFRESH_TOKEN, tokens.SUBJECT_TOKEN:
        assert secret not in log + recorded


def test_the_default_chain_in_order_and_a_new_token_after_a_401(workspace, cloud, tmp_path):
    stack = workspace("google", cloud, config(nothing=""))
    del stack.environment["GOOGLE_OAUTH_ACCESS_TOKEN"]
    places = ["GOOGLE_OAUTH_ACCESS_TOKEN", "GOOGLE_CREDENTIALS", "GOOGLE_APPLICATION_CREDENTIALS", "metadata server"]
    stack.apply().fails("There are no Google credentials", "application_default_credentials.json", *places)

    cloud.is_virtual_machine, cloud.token_uses = True, 1
    stack.write(config(machine=""))
    stack.apply().ok()
    assert caller(cloud, "machine") == ("metadata", tokens.SERVICE_ACCOUNT)
    assert len(cloud.state.grants) == 3

    cloud.token_uses = None
    gcloud = stack.folder / "home/.config/gcloud"
    gcloud.mkdir(parents=True)
    cloud.write_authorized_user(gcloud / "application_default_credentials.json")
    stack.write(config(gcloud=""))
    stack.state.unlink()
    stack.apply().ok()
    assert caller(cloud, "gcloud") == ("refresh_token", USER)

    stack.write(config(named=""))
    stack.state.unlink()
    stack.apply(GOOGLE_APPLICATION_CREDENTIALS=str(cloud.write_service_account(tmp_path / "key.json"))).ok()
    assert caller(cloud, "named") == ("jwt-bearer", tokens.SERVICE_ACCOUNT)


def test_bad_credentials_are_named_and_never_shown(workspace, cloud, tmp_path):
    encoded = base64.b64encode(cloud.write_service_account(tmp_path / "key.json").read_bytes()).decode()
    (tmp_path / "encoded").write_text(encoded)
    cloud.forbidden_accounts.add(ROBOT)
    files = {
        "missing": "absent.json",
        "keyless": cloud.write_service_account(tmp_path / "keyless.json", private_key="hunter2-hunter2"),
        "revoked": cloud.write_authorized_user(tmp_path / "revoked.json", refresh_token="hunter2-hunter2"),
        "program": cloud.write_external_account(tmp_path / "program.json", credential_source={"executable": {}}),
    }
    text = config(
        **{name: f'credentials = "{path}"' for name, path in files.items()},
        encoded=f'credentials = file("{tmp_path / "encoded"}")',
        forbidden=f'impersonate_service_account = "{ROBOT}"',
    )
    run = workspace("google", cloud, text).apply()
    run.fails(
        "key file that `credentials` in the provider block names: cannot open absent.json",
        "not an RSA private key",
        "expired or revoked",
        "a `file` or a `url`",
        "neither JSON nor a path",
        "roles/iam.serviceAccountTokenCreator",
    )
    assert "hunter2" not in run.text
    assert encoded[:40] not in run.text
    assert cloud.objects() == []


def test_a_key_that_is_saved_or_named_wrongly_is_never_shown(workspace, cloud, tmp_path):
    key = cloud.write_service_account(tmp_path / "key.json").read_text()
    packed, line = base64.b64encode(key.encode()).decode(), json.loads(key)["private_key"].splitlines()[3]
    (tmp_path / "quoted.json").write_text(json.dumps(key))
    (tmp_path / "packed.json").write_text(json.dumps(packed))
    space = workspace("google", cloud, config(one=""))
    del space.environment["GOOGLE_OAUTH_ACCESS_TOKEN"]

    for variable in ("GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_CREDENTIALS"):
        for value in (str(tmp_path / "quoted.json"), str(tmp_path / "packed.json"), packed, json.dumps(key)):
            shown = "".join(space.apply(**{variable: value}).fails(variable).text.split())
            assert line not in shown and packed[400:440] not in shown


def test_the_metadata_server_is_never_asked_through_a_proxy(workspace, cloud):
    cloud.is_virtual_machine = True
    space = workspace("google", cloud, config(machine=""))
    del space.environment["GOOGLE_OAUTH_ACCESS_TOKEN"]

    # The fake is the proxy too. What comes to it as a proxy has a whole URL for its path.
    space.apply(HTTP_PROXY=cloud.url)

    asked = [request.target for request in cloud.requests if request.headers.get("metadata-flavor")]
    assert any("token" in target for target in asked)
    assert not any(target.startswith("http") for target in asked)
