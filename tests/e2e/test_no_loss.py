"""The host's rules against losing data and objects, on the bundled providers."""

import json

import pytest

import clouds
from clouds.kit import Response
from tasks.freeze import CLOUDS, RELEASED
from tasks.terraform import PROVIDERS, replaced_by

# What gateways and web frameworks answer for a path that they do not route.
FOREIGN = [
    b"",
    b"404 page not found\n",
    b'{"message":"no Route matched with those values"}',
    b'{"status":404,"error":"Not Found","path":"/x"}',
    b'{"error":{"code":404,"message":"Method not found.","status":"NOT_FOUND"}}',
]
each_cli = pytest.mark.parametrize("cli", ["terraform", "tofu"])


def required(provider):
    return f'terraform {{\n required_providers {{\n {provider} = {{ source = "{replaced_by(provider)}" }}\n }}\n}}\n'


def machine(arguments):
    return f"""{required("fly")}
        resource "fly_app" "app" {{
          name = "example-app"
          org  = "example-org"
        }}
        resource "fly_machine" "scaler" {{
          app    = fly_app.app.name
          region = "ord"
          name   = "scaler"
          {arguments}
        }}
    """


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_404_of_a_gateway_removes_nothing_from_the_state(workspace, provider):
    kept = RELEASED / "0.1.0/providers" / provider
    with clouds.load(CLOUDS.get(provider, provider)) as cloud:
        cloud.limited = False
        space = workspace(provider, cloud, (kept / "main.tf").read_text())
        space.state.write_text((kept / "state.json").read_text())
        managed = {address for address in space.instances() if not address.startswith("data.")}

        for body in FOREIGN:
            cloud.fault = lambda request, forward, body=body: (
                forward(request) if "token" in request.path else Response(404, body)
            )
            for options in ([], ["-refresh=false"]):
                space.destroy(*options).fails("404")
                assert managed <= space.instances().keys(), body


def test_an_update_keeps_the_providers_token_where_someone_else_has_put_it(workspace, tmp_path):
    with clouds.load("fly") as cloud:
        cloud.token, cloud.limited = "fo1_example-token-0123456789", False
        space = workspace("fly", cloud, machine('image = "nginx:1"'))
        space.apply().ok()
        [live] = cloud.state.apps["example-app"].live_machines
        live.config["env"] = {"FLY_API_TOKEN": cloud.token}
        space.write(machine('image = "nginx:2"'))

        run = space.apply(TF_LOG="DEBUG", TFWASM_RECORD=str(tmp_path / "cassette")).ok()

        assert (live.config["image"], live.config["env"]) == ("nginx:2", {"FLY_API_TOKEN": cloud.token})
        assert cloud.token not in run.text + space.state.read_text() + (tmp_path / "cassette/fly.json").read_text()


@each_cli
def test_a_state_with_older_names_and_the_same_version_plans_empty(workspace, cli):
    with clouds.load("fly") as cloud:
        space = workspace("fly", cloud, machine('image = "nginx"\n memory = 512'), cli)
        space.apply().ok()
        state = json.loads(space.state.read_text())
        stored = state["resources"][1]["instances"][0]["attributes"]
        for new, old in {"memory": "memorymb", "private_ip": "privateip", "cpu_type": "cputype"}.items():
            stored[old] = stored.pop(new)
        space.state.write_text(json.dumps(state))

        assert space.plan("-refresh=false") == {}


@each_cli
def test_a_state_with_the_originals_newer_identity_plans_empty(workspace, cli):
    config = f"""{required("google")}
        resource "google_dns_managed_zone" "zone" {{
          name     = "zone"
          dns_name = "example.test."
        }}
        resource "google_dns_record_set" "record" {{
          managed_zone = google_dns_managed_zone.zone.name
          name         = "a.example.test."
          type         = "A"
          ttl          = 60
          rrdatas      = ["192.0.2.1"]
        }}
    """
    with clouds.load("google") as cloud:
        space = workspace("google", cloud, config, cli)
        space.apply().ok()
        state = json.loads(space.state.read_text())
        [record] = state["resources"][1]["instances"]
        identity = {name: record["attributes"][name] for name in ("project", "managed_zone", "name", "type")}
        record.update(identity_schema_version=1, identity=identity)
        space.state.write_text(json.dumps(state))

        assert space.plan() == {}


def test_an_empty_tag_is_a_tag_and_a_null_one_is_none(workspace):
    with clouds.load("aws_strict") as cloud:
        space = workspace("aws", cloud, required("aws"))
        for value, expected in [("null", []), ('""', [{"Key": "a", "Value": ""}]), ("null", [])]:
            space.write(f'resource "aws_vpc" "one" {{\n cidr_block = "10.0.0.0/16"\n tags = {{ a = {value} }}\n}}\n')
            space.converge()
            [vpc] = [each for each in cloud.call("ec2", "DescribeVpcs")["Vpcs"] if not each["IsDefault"]]
            assert vpc.get("Tags", []) == expected


def test_flyctls_file_is_never_quoted(workspace, tmp_path):
    (tmp_path / "config.yml").write_text("access_token:fm2_planted\n")
    with clouds.load("fly") as cloud:
        space = workspace("fly", cloud, machine('image = "nginx"'))

        run = space.apply(FLY_API_TOKEN="", FLY_CONFIG_DIR=str(tmp_path)).fails("config.yml is malformed")

    assert "planted" not in run.text
