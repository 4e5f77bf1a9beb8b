"""Terraform must be told the same schemas by us as by hashicorp/aws, and AWS's names must be botocore's."""

import json
import re
import tomllib

import pytest

from clouds.aws.base import service_model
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
    # A list needs an identity, so each resource has one here.
    official = OFFICIAL["resource_schemas" if section == "resource_identity_schemas" else section]
    assert ours.get(section, {}).keys() == official.keys() - CLASSIC_ELB


@pytest.mark.parametrize(
    ("section", "name"),
    [(section, name) for section in SECTIONS for name in OFFICIAL[section] if name not in CLASSIC_ELB],
)
def test_a_type(ours, section, name):
    assert facts(ours[section][name]) == facts(OFFICIAL[section][name])


def shape_of(operation):
    """An action as it is, or a method and path without its query and the names of its parts."""
    return re.sub(r"\{\w+\}", "{}", operation.partition("?")[0]).rstrip("/")


def test_every_granted_action_and_every_elbv2_error_code_is_in_the_models():
    manifest = tomllib.loads((ROOT / "providers/aws.toml").read_text())
    for plugin in manifest["plugins"].values():
        for service, grants in plugin.get("allow", {}).items():
            model = service_model(service)
            routes = [model.operation_model(name).http for name in model.operation_names]
            known = {*model.operation_names, *(shape_of(f"{each['method']} {each['requestUri']}") for each in routes)}
            # A grant may be narrower than the model, by naming one value of a part.
            patterns = "|".join(re.escape(each).replace(re.escape("{}"), "[^/]+") for each in known)
            assert [grant for grant in grants if not re.fullmatch(patterns, shape_of(grant.partition(" ")[2]))] == []

    source = "".join(path.read_text() for path in (ROOT / "plugins/aws-elb/src").rglob("*.rs"))
    lists = re.findall(r"(?:not_found: |NOT_FOUND: .* = |IN_USE: &str = |gone_on\(|has_code\()(.*?)[\]);]", source)
    codes = set(re.findall(r'"(\w+)"', "".join(lists)))
    codes |= set(re.findall(r"<Code>(\w+)", str(manifest["services"]["elbv2"]["retry"])))
    assert {"TargetGroupNotFound", "PriorityInUse", "InvalidTarget", "ResourceInUse"} <= codes
    of_every_service = {"AccessDenied", "InvalidAction", "RequestLimitExceeded", "Throttling"}
    assert codes - {shape.error_code for shape in service_model("elbv2").error_shapes} == of_every_service
