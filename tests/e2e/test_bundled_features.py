"""The bundled functions, ephemeral resource and actions."""

import json

import pytest

import clouds
from clouds.google import tokens
from e2e import fastly_kit, fly_kit
from e2e.host.support import tfwasm

BOTH = pytest.mark.parametrize("cli", ["terraform", "tofu"])
ROBOT = "robot@example-project.iam.gserviceaccount.com"
ARNS = """
terraform {
  required_providers {
    aws = { source = "hashicorp/aws" }
  }
}
variable "arn" { default = "arn:aws:logs:eu-west-1:123456789012:log-group:/a/b:*" }
output "parts" { value = provider::aws::arn_parse(var.arn) }
output "built" { value = provider::aws::arn_build("aws", "s3", "", "", "bucket/key") }
"""
BORROWED = f"""
terraform {{
  required_providers {{
    google = {{ source = "hashicorp/google" }}
  }}
}}
ephemeral "google_service_account_access_token" "robot" {{
  target_service_account = "{ROBOT}"
  scopes                 = ["cloud-platform"]
}}
provider "google" {{
  alias        = "robot"
  access_token = ephemeral.google_service_account_access_token.robot.access_token
}}
resource "google_dns_managed_zone" "it" {{
  provider = google.robot
  name     = "it"
  dns_name = "example.com."
}}
"""
PURGES = """
action "fastly_purge" "keys" {
  config {
    service_id     = fastly_service_vcl.s.id
    surrogate_keys = [for n in range(300) : "key-${n}"]
    soft           = true
  }
}
action "fastly_purge" "all" {
  config {
    service_id = fastly_service_vcl.s.id
    all        = true
  }
}
"""
RESTART = 'action "fly_machine_restart" "m" {\n config {\n app = fly_app.a.name\n id = fly_machine.m.id\n }\n}\n'
STEPS = """
format = 2
provider = "fly"
[[step]]
name = "create"
[[step]]
name = "restart"
invoke = "action.fly_machine_restart.m"
[[step]]
name = "query"
query = 1
[[step]]
name = "destroy"
destroy = true
"""


@BOTH
def test_an_arn_is_parsed_and_built_with_no_credentials(workspace, cli):
    space = workspace("aws", None, ARNS, cli)
    space.apply().ok()

    parts = {"partition": "aws", "service": "logs", "region": "eu-west-1", "account_id": "123456789012"}
    assert space.outputs() == {"parts": {**parts, "resource": "log-group:/a/b:*"}, "built": "arn:aws:s3:::bucket/key"}
    space.apply("-var=arn=logs").fails('"arn"', "it must be arn:PARTITION")


@BOTH
def test_a_borrowed_token_configures_another_provider_and_is_kept_nowhere(workspace, cli, tmp_path):
    with clouds.load("google") as cloud:
        space = workspace("google", cloud, BORROWED, cli)
        log = space.apply(TF_LOG_PROVIDER="DEBUG", TFWASM_RECORD=str(tmp_path / "tape")).ok().text

        [made] = [each for each in cloud.requests if each.method == "POST" and each.path.endswith("/managedZones")]
        token = made.headers["authorization"].removeprefix("Bearer ")
        assert cloud.state.grants[token].identity == ROBOT != tokens.SERVICE_ACCOUNT
        assert token not in log + space.state.read_text() + (tmp_path / "tape/google.json").read_text()


def test_a_purge_is_sent_in_batches_that_fastly_takes(workspace):
    with clouds.load("fastly") as cloud:
        space = workspace("fastly", cloud, fastly_kit.config(fastly_kit.backend()) + PURGES)
        space.apply().ok()

        assert "Purging 44 of 300" in space.apply("-invoke=action.fastly_purge.keys").ok().text
        space.apply("-invoke=action.fastly_purge.all").ok()

        *batches, whole = [each for each in cloud.requests if "/purge" in each.path]
        assert [key for each in batches for key in each.json()["surrogate_keys"]] == [f"key-{n}" for n in range(300)]
        assert all(each.headers["fastly-soft-purge"] == "1" for each in batches) and whole.path.endswith("/purge_all")


def test_a_scenario_records_and_replays_a_restart_and_a_query(tmp_path):
    config = (fly_kit.APP + fly_kit.machine() + RESTART).replace("andrewbaxter/fly", "tfwasm.local/tfwasm/fly")
    (tmp_path / "main.tf").write_text(config)
    (tmp_path / "all.tfquery.hcl").write_text(
        'list "fly_machine" "all" {\n provider = fly\n config { app = "example-app" }\n}\n'
    )
    (tmp_path / "scenario.toml").write_text(STEPS)
    with clouds.load("fly") as cloud:
        tfwasm("test", "--record", tmp_path, **cloud.pointed_at_me({})).ok()
        assert sum(each.path.endswith("/restart") for each in cloud.requests) == 1

    for options in [], ["--terraform"]:
        assert "1 passed" in tfwasm("test", *options, tmp_path).ok().out
    (tmp_path / "scenario.toml").write_text(STEPS.replace("query = 1", "query = 2"))
    assert "found 1 objects, not 2" in tfwasm("test", "--terraform", tmp_path).out
    kinds = {each["kind"] for each in json.loads((tmp_path / "cassettes/restart/fly.json").read_text())["operations"]}
    assert "invoke" in kinds
