"""`./x live`, with a fake in the real cloud's place."""

import json
import os
import shutil
import signal
import subprocess
import sys

import pytest

from clouds.google import StandIn
from clouds.google.model import ACCESS_TOKEN
from clouds.kit import Response, reply
from tasks.live.prepare import Skipped, prepare
from tasks.recordings import SCENARIOS
from tasks.terraform import PROVIDERS


@pytest.fixture
def cloud():
    with StandIn() as cloud:
        yield cloud


@pytest.fixture
def live(cloud, tmp_path):
    def start(*arguments):
        environment = cloud.pointed_at_me(os.environ) | {"TMPDIR": str(tmp_path), "GOOGLE_PROJECT": "my-project"}
        command = [sys.executable, "-m", "tasks.live", "google", "--report", tmp_path / "report.txt", *arguments]
        return subprocess.Popen(command, env=environment, text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    return start


def test_it_says_what_it_would_create_and_skip_and_makes_nothing_without_a_yes(cloud, live):
    process = live("disk", "address", "--set", "other=second")
    said, _ = process.communicate("no\n")
    assert "disk: skipped, because it needs your own --set example-snapshot=..." in said
    assert "address: 2 google_compute_address" in said
    assert (process.returncode, cloud.requests) == (1, [])


def test_it_reports_shapes_and_no_value_and_leaves_the_cassettes_alone(cloud, live, tmp_path):
    def differ(request, forward):
        answer = forward(request)
        body = json.loads(answer.body)
        if body.get("kind") != "compute#address":
            return answer
        del body["status"]
        return reply(200, body | {"owner": {"key": "hunter2"}, "id": int(body["id"]), "hunter2-8f3a": 1})

    folder = shutil.copytree(SCENARIOS / "google/address", tmp_path / "address")
    (folder / "scenario.toml").write_text('step = [{ name = "create", outputs = { address = "of the fake" } }]')
    cassettes = {file: file.read_bytes() for file in folder.rglob("*.json")}
    cloud.fault = lambda request, forward: differ(request, forward) if "-main" in request.path else forward(request)
    process = live(folder, "--yes", "--set", "other=other")
    process.communicate()
    assert process.returncode == 0
    report = (tmp_path / "report.txt").read_text()
    for line in ("owner is new (object)", "status is only in our recordings", "id is number, and text in our"):
        assert f"GET /projects/{{project}}/regions/{{region}}/addresses/{{name}} (200): {line}" in report
    assert not any(value in report for value in ("hunter2", ACCESS_TOKEN, "my-project"))
    names = {request.json()["name"] for request in cloud.requests if request.path.endswith("/addresses")}
    assert len(names) == 1 and names != {"main"} and all("/my-project/" in each.path for each in cloud.requests)
    assert cloud.objects() == [] and cassettes == {file: file.read_bytes() for file in cassettes}


def test_ctrl_c_destroys_what_was_made_and_names_what_it_cannot(cloud, live):
    def interrupt_and_keep_the_zone(request, forward):
        if request.path.endswith("/changes") and request.json()["additions"]:
            process.send_signal(signal.SIGINT)
        return Response(403, b"Refused") if request.method == "DELETE" else forward(request)

    cloud.fault = interrupt_and_keep_the_zone
    process = live("dns", "address", "--yes", "--set", "other=other")
    said, _ = process.communicate()
    [zone] = cloud.objects()
    assert f"NOT DESTROYED:\n  google_dns_managed_zone.main ({zone.split()[1]})\n" in said
    assert "address: not run" in said and process.returncode == 1


@pytest.mark.parametrize("provider", PROVIDERS)
def test_every_scenario_is_valid_with_unique_names_or_says_why_it_is_skipped(provider):
    for file in (SCENARIOS / provider).glob("*/scenario.toml"):
        try:
            scenario = prepare(file.parent, provider, "tw1", {"example-org": "org", "example-project": "project"})
        except Skipped as reason:
            assert any(cause in str(reason) for cause in ("--set", "did not create", "destroyed", "fixed id")), file
        else:
            assert scenario.creates, file
            subprocess.run(["terraform", "fmt", "-"], input=scenario.files["main.tf"], check=True, capture_output=True)


def test_a_failed_import_or_a_protection_in_the_middle_leaves_nothing(cloud, live, tmp_path):
    folder = tmp_path / "protected"
    shutil.copytree(SCENARIOS / "google/address/cassettes", folder / "cassettes")
    (folder / "main.tf").write_text(
        'terraform {\n  required_providers {\n    google = { source = "hashicorp/google" }\n  }\n}\n'
        'variable "policy" { default = "PREVENT" }\n'
        + "".join(
            f'resource "google_compute_address" "{name}" {{\n  name = "{name}"\n  region = "us-west1"\n  {more}\n}}\n'
            for name, more in [("kept", "deletion_policy = var.policy"), ("forgotten", "")]
        )
    )
    (folder / "scenario.toml").write_text(
        'step = [{ name = "create" },'
        ' { name = "import", import = { "google_compute_address.forgotten" = "x/{name}" } },'
        ' { name = "unprotect", vars = { policy = "DELETE" } }]'
    )
    process = live(str(folder), "--yes")
    said, _ = process.communicate()
    assert "the step import failed" in said and "NOT DESTROYED" not in said
    assert (process.returncode, cloud.objects()) == (1, [])
