"""Terraform must be told the same schemas by us as by hashicorp/aws."""

import json

import pytest

from tasks.terraform import ROOT, Workspace

ADDRESS = "registry.terraform.io/hashicorp/aws"
OFFICIAL = json.loads((ROOT / "tests/compat/aws/schema.json").read_text())["provider_schemas"][ADDRESS]
CLASSIC_ELB = {"aws_lb_cookie_stickiness_policy", "aws_lb_ssl_negotiation_policy"}
SECTIONS = ("resource_schemas", "data_source_schemas", "resource_identity_schemas")


@pytest.fixture(scope="module")
def ours(mirror, tmp_path_factory):
    space = Workspace(tmp_path_factory.mktemp("schema"), 'provider "aws" {}', mirror("aws"), None)
    return json.loads(space.run("providers", "schema", "-json").ok().out)["provider_schemas"][ADDRESS]


def facts(schema, path=""):
    """Every statement in a schema by its path, less the prose. An attribute named `description` is not prose."""
    found = {}
    for key, value in schema.items():
        if isinstance(value, dict):
            found |= {f"{path}/{key}": "present", **facts(value, f"{path}/{key}")}
        elif key not in ("description", "description_kind", "deprecation_message"):
            found[f"{path}/{key}"] = value
    return found


def test_the_provider_block(ours):
    assert facts(ours["provider"]) == facts(OFFICIAL["provider"])


@pytest.mark.parametrize("section", SECTIONS)
def test_the_same_types(ours, section):
    assert ours.get(section, {}).keys() == OFFICIAL[section].keys() - CLASSIC_ELB


@pytest.mark.parametrize(
    ("section", "name"),
    [(section, name) for section in SECTIONS for name in OFFICIAL[section] if name not in CLASSIC_ELB],
)
def test_a_type(ours, section, name):
    assert facts(ours[section][name]) == facts(OFFICIAL[section][name])
