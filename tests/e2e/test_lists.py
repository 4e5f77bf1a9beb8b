"""Every bundled list finds what its scenario made, and what is generated from that only imports."""

import json
import shutil
import tomllib

import pytest

import clouds
from tasks.terraform import PROVIDERS, ROOT, replaced_by

SCENARIOS = sorted(f"{each.parent.parent.name}/{each.parent.name}" for each in (ROOT / "tests/scenarios").glob("*/*/main.tf"))
# No API returns these required arguments, so the user must fill them in.
UNRETURNED = {
    "aws_lb_trust_store": "ca_certificates_bundle_s3",
    "aws_lb_trust_store_revocation": "revocations_s3",
    "fly_secret": "value_wo",
    "stackit_loadbalancer_observability_credential": "password",
    "stackit_loadbalancer_credential": "password",
}


def listed_types(provider):
    plugins = tomllib.loads((ROOT / f"providers/{provider}.toml").read_text())["plugins"].values()
    return {name for plugin in plugins for name in plugin.get("lists", [])}


def list_blocks(provider, schemas, state):
    """One for each type and parent in the state, with only the required arguments."""
    blocks = set()
    for resource in state["resources"]:
        schema = schemas.get(resource["type"]) if resource["mode"] == "managed" else None
        for instance in resource["instances"] if schema else []:
            required = [name for name, each in schema["block"].get("attributes", {}).items() if each.get("required")]
            blocks.add((resource["type"], "".join(f"{name} = {json.dumps(instance['attributes'][name])}\n" for name in required)))
    return "".join(
        f'list "{kind}" "n{number}" {{\nprovider = {provider}\n' + (f"config {{\n{arguments}}}\n" if arguments else "") + "}\n"
        for number, (kind, arguments) in enumerate(sorted(blocks))
    )


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_a_query_finds_each_object_and_its_plan_only_imports(workspace, scenario):
    provider, folder = scenario.partition("/")[0], ROOT / "tests/scenarios" / scenario
    described = tomllib.loads((folder / "scenario.toml").read_text())
    config = (folder / "main.tf").read_text()
    header = f'terraform {{\n required_providers {{\n {provider} = {{ source = "{replaced_by(provider)}" }}\n }}\n}}\n'
    with clouds.load(described["cloud"]) as cloud:
        made = workspace(provider, cloud, config.replace(f"tfwasm.local/tfwasm/{provider}", replaced_by(provider)))
        shutil.copytree(folder, made.folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("main.tf", "cassettes"))
        (made.folder / "step.auto.tfvars.json").write_text(json.dumps(described["step"][0].get("vars", {})))
        made.apply().ok()
        state = json.loads(made.state.read_text())
        [schemas] = json.loads(made.run("providers", "schema", "-json").ok().out)["provider_schemas"].values()

        start = config.find(f'provider "{provider}"')
        block = config[start : config.index("\n}", start) + 2] if start >= 0 and "}" not in config[start:].partition("\n")[0] else config[start:].partition("\n")[0] if start >= 0 else ""
        space = workspace(provider, cloud, header + block + "\n" + "".join(f"{line}\n" for line in config.splitlines() if line.startswith("variable") and line.endswith("}")))
        (space.folder / "all.tfquery.hcl").write_text(list_blocks(provider, schemas["list_resource_schemas"], state))
        events = [json.loads(line) for line in space.run("query", "-json", "-generate-config-out=found.tf").ok().out.splitlines()]
        found = [event["list_resource_found"] for event in events if event["type"] == "list_resource_found"]
        for resource in state["resources"]:
            if resource["mode"] == "managed" and resource["type"] in listed_types(provider):
                own = [each["identity"] for each in found if each["resource_type"] == resource["type"]]
                assert len(own) >= len(resource["instances"]), resource["type"]

        whole = [each for each in found if each["resource_type"] not in UNRETURNED]
        (space.folder / "found.tf").write_text("".join(f"{each['config']}\n{each['import_config']}\n" for each in whole))
        plan = space.run("plan")
        assert f"Plan: {len(whole)} to import, 0 to add, 0 to change, 0 to destroy" in plan.ok().text, "\n".join(line for line in plan.out.splitlines() if line.strip()[:2] in ("+ ", "- ", "~ ", "-/") or "will be updated" in line or "must be" in line)
        assert "Warning" not in plan.out, plan.out[plan.out.index("Warning") :]
        cloud.requests.clear()


@pytest.mark.parametrize("provider", PROVIDERS)
def test_those_scenarios_have_every_type_that_has_a_list(provider):
    text = "".join((ROOT / "tests/scenarios" / each / "main.tf").read_text() for each in SCENARIOS if each.startswith(provider))
    assert [name for name in listed_types(provider) if f'resource "{name.replace("_alb", "_lb")}"' not in text] == []
