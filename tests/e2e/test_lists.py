"""Every bundled list finds what a scenario made, and what is generated from that only imports."""

import json
import re
import shutil
import tomllib

import pytest

import clouds
from tasks.terraform import PROVIDERS, ROOT, replaced_by

# No API returns a required argument of these, so the user must fill it in.
UNRETURNED = {
    "aws_lb_trust_store",
    "aws_lb_trust_store_revocation",
    "fly_secret",
    "stackit_loadbalancer_observability_credential",
    "stackit_loadbalancer_credential",
}


def listed_types(provider):
    plugins = tomllib.loads((ROOT / f"providers/{provider}.toml").read_text())["plugins"].values()
    return {name.replace("_alb", "_lb") for plugin in plugins for name in plugin.get("lists", [])}


def covering_scenarios(provider):
    """Few scenarios that have every listed type between them, each with the types that it adds."""
    files = sorted((ROOT / "tests/scenarios" / provider).glob("*/main.tf"))
    types = {file.parent.name: set(re.findall(r'^resource "(\w+)"', file.read_text(), re.M)) for file in files}
    lacking = listed_types(provider)
    while lacking:
        best = max(types, key=lambda name: len(types[name] & lacking))
        assert types[best] & lacking, f"no scenario has {lacking}"
        yield pytest.param(provider, best, id=f"{provider}-{best}")
        lacking -= types[best]


def list_blocks(provider, schemas, state):
    """One for each type, parent and region in the state."""
    blocks = set()
    for resource in state["resources"]:
        schema = schemas.get(resource["type"]) if resource["mode"] == "managed" else None
        for instance in resource["instances"] if schema else []:
            arguments = schema["block"].get("attributes", {}).items()
            needed = [name for name, each in arguments if each.get("required") or name == "region"]
            lines = [f"{name} = {json.dumps(instance['attributes'].get(name))}\n" for name in needed]
            blocks.add((resource["type"], f"config {{\n{''.join(lines)}}}\n" if lines else ""))
    return "".join(
        f'list "{kind}" "n{at}" {{\nprovider = {provider}\n{config}}}\n'
        for at, (kind, config) in enumerate(sorted(blocks))
    )


@pytest.mark.parametrize(
    ("provider", "scenario"), [each for provider in PROVIDERS for each in covering_scenarios(provider)]
)
def test_a_query_finds_each_object_and_its_plan_only_imports(workspace, provider, scenario):
    folder, source = ROOT / "tests/scenarios" / provider / scenario, replaced_by(provider)
    described = tomllib.loads((folder / "scenario.toml").read_text())
    config = (folder / "main.tf").read_text().replace(f"tfwasm.local/tfwasm/{provider}", source)
    with clouds.load(described["cloud"]) as cloud:
        made = workspace(provider, cloud, config)
        shutil.copytree(folder, made.folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("main.tf", "cassettes"))
        variables = json.dumps(described["step"][0].get("vars", {}))
        (made.folder / "step.auto.tfvars.json").write_text(variables)
        made.apply().ok()
        state = json.loads(made.state.read_text())
        schemas = json.loads(made.run("providers", "schema", "-json").ok().out)["provider_schemas"]

        settings = re.findall(r"^(?:terraform|provider|variable) (?:.*\}$|(?s:.*?)^\})", config, re.M)
        header = f'terraform {{\n required_providers {{\n {provider} = {{ source = "{source}" }}\n }}\n}}\n'
        space = workspace(provider, cloud, "\n".join(settings) + "\n" + header * ("required_providers" not in config))
        (space.folder / "step.auto.tfvars.json").write_text(variables)
        lists = schemas[f"registry.terraform.io/{source}" if source.count("/") == 1 else source][
            "list_resource_schemas"
        ]
        (space.folder / "all.tfquery.hcl").write_text(list_blocks(provider, lists, state))
        events = map(json.loads, space.run("query", "-json", "-generate-config-out=found.tf").ok().out.splitlines())
        found = [event["list_resource_found"] for event in events if event["type"] == "list_resource_found"]
        for resource in state["resources"]:
            if resource["mode"] == "managed" and resource["type"] in lists:
                own = [each for each in found if each["resource_type"] == resource["type"]]
                assert len(own) >= len(resource["instances"]), resource["type"]

        # Terraform writes no sensitive value into a configuration.
        whole = [each for each in found if each["resource_type"] not in UNRETURNED and not needs_a_secret(each, state)]
        (space.folder / "found.tf").write_text(
            "".join(f"{each['config']}\n{each['import_config']}\n" for each in whole)
        )
        plan = space.run("plan").ok()
        expected = f"Plan: {len(whole)} to import, 0 to add, 0 to change, 0 to destroy" if whole else "No changes"
        assert expected in plan.text, "\n".join(re.findall(r"^ *(?:[-+~] |# ).*", plan.out, re.M))


def needs_a_secret(found, state):
    left_out = re.findall(r"(\w+) += null # sensitive", found["config"])
    stored = json.dumps([each["instances"] for each in state["resources"] if each["type"] == found["resource_type"]])
    return any(re.search(rf'"{name}": (\{{"|"[^"])', stored) for name in left_out)
