"""The compatibility corpus: what hashicorp/aws 6.46.0 plans and stores, held against ours on moto.

Each case's `expected.json` and `official.tfstate` were recorded from that provider on moto.
"""

import json
import shutil

import pytest

from clouds.aws import StandIn
from tasks.terraform import ROOT

CORPUS = ROOT / "tests/compat/aws"
CASES = sorted(path.name for path in (CORPUS / "cases").iterdir())
NEED_LIVE_OBJECTS = {"tags", "lookup-and-import", "module-companions"}


def applied(space, step):
    events = [json.loads(line) for line in space.apply("-json", TF_VAR_step=step).ok().out.splitlines()]
    changes = [event["change"] for event in events if event["type"] == "planned_change"]
    return {change["resource"]["addr"]: change["action"] for change in changes if change["action"] != "read"}


@pytest.mark.parametrize("case", CASES)
def test_case_gives_the_official_actions_and_outputs(workspace, case):
    folder = CORPUS / "cases" / case
    expected = json.loads((folder / "expected.json").read_text())
    with StandIn() as cloud:
        space = workspace("aws", cloud, (folder / "main.tf").read_text())
        if case not in NEED_LIVE_OBJECTS:
            shutil.copyfile(folder / "official.tfstate", space.state)
            assert space.plan("-refresh=false") == {}
            space.state.unlink()
        for step in "12":
            assert applied(space, step) == expected[f"step{step}"]["changes"]
            assert space.outputs() == expected[f"step{step}"]["outputs"]
            space.run("plan", "-detailed-exitcode", TF_VAR_step=step).ok()
        if imports := expected.get("plan_only_imports"):
            assert space.plan(TF_VAR_step="2", TF_VAR_plan_only_imports="true") == imports["changes"]
        space.destroy(TF_VAR_step="2").ok()
        assert cloud.objects() == []
