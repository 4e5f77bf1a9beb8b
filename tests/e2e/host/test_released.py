"""What users made and stored with each release works in this version. Never change tests/released to pass."""

import json
import re
import shutil
import tomllib

import pytest

import clouds
from e2e.host.support import TARGET, in_space, tfwasm
from tasks.freeze import CLOUDS, RELEASED, flags, outline
from tasks.stored import ACME
from tasks.terraform import ROOT, Workspace, install

each_release = pytest.mark.parametrize("release", sorted(RELEASED.iterdir()), ids=lambda release: release.name)


def each_kept(part):
    """tests/stored has what 0.1.0 made and its own `freeze` did not keep."""
    found = sorted([*RELEASED.glob(f"*/{part}"), *ROOT.glob(f"tests/stored/*/{part}")])
    return pytest.mark.parametrize("kept", found, ids=lambda kept: kept.parent.name)


def lines(file):
    return set(file.read_text().splitlines())


def holds(now, then):
    """A later version may add attributes, and may lose none."""
    if isinstance(then, dict):
        return isinstance(now, dict) and all(name in now and holds(now[name], then[name]) for name in then)
    if isinstance(then, list):
        return isinstance(now, list) and len(now) == len(then) and all(any(holds(a, b) for a in now) for b in then)
    return now == then


@pytest.mark.parametrize("kept", sorted(RELEASED.glob("*/providers/*")), ids=lambda kept: "-".join(kept.parts[-3::2]))
def test_a_state_opens_whole_and_plans_empty_and_no_attribute_is_lost(workspace, kept):
    with clouds.load(CLOUDS.get(kept.name, kept.name)) as cloud:
        space = workspace(kept.name, cloud, (kept / "main.tf").read_text())
        shutil.copy(kept / "state.json", space.state)
        stored = space.instances()

        assert space.plan("-refresh=false", "-out=plan") == {}

    opened = json.loads(space.run("show", "-json", "plan").ok().out)["prior_state"]["values"]["root_module"]
    assert holds({each["address"]: each["values"] for each in opened["resources"]}, stored)
    assert lines(kept / "schema.txt") - outline(space) == set()


@each_release
def test_a_compiled_plugin_with_its_manifest_and_cassettes_replays_through_terraform(release):
    assert "1 passed" in tfwasm("test", "--terraform", release / "acme").ok().out


@each_release
def test_an_override_file_is_obeyed(release, tmp_path):
    kept = release / "acme"
    mirror = install(kept, tmp_path / "mirror", ACME)
    space = Workspace(tmp_path / "space", (kept / "scenarios/note/main.tf").read_text(), mirror, None)
    shutil.copy(kept / "tfwasm.overrides.toml", space.folder)
    pinned = tomllib.loads((kept / "tfwasm.overrides.toml").read_text())["types"]["acme_note"]
    (space.folder / pinned["wasm"]).parent.mkdir()
    shutil.copy(kept / "acme.wasm", space.folder / pinned["wasm"])

    assert "acme_note is overridden" in space.run("plan", TFWASM_TRUST=pinned["sha256"]).ok().text


@each_release
def test_a_plugins_source_builds_with_this_sdk(release, tmp_path, built):
    project = tmp_path / "kept"
    tfwasm("new", project).ok()
    shutil.copytree(release / "acme", project, dirs_exist_ok=True)
    (project / "acme.wasm").unlink()
    with (project / "tfwasm.toml").open("a") as manifest:
        manifest.write('crate = "."\n')

    tfwasm("build", project, CARGO_TARGET_DIR=TARGET, **built.cache).ok()
    tfwasm("test", project, **built.cache).ok()


@each_release
def test_every_flag_and_every_line_of_the_wit_is_still_there(release):
    def declarations(file):
        return {line.strip() for line in lines(file) if not re.match(r"\s*(//|package )", line)}

    assert lines(release / "flags.txt") - flags() == set()
    assert declarations(release / "plugin.wit") - declarations(ROOT / "wit/plugin.wit") == set()


@each_kept("package")
def test_a_package_is_read(kept):
    [provider] = json.loads(tfwasm("inspect", kept, "--json").ok().out)["providers"]

    assert list(provider["types"]) == ["acme_note"] and "write POST /v1/notes" in provider["plugins"]["acme"]["api"]


@each_kept("journal")
def test_a_journal_note_is_reported(kept, tmp_path):
    acme = RELEASED / kept.parent.name / "acme"
    config = (acme / "scenarios/note/main.tf").read_text()
    space = Workspace(tmp_path / "space", config, install(acme, tmp_path / "mirror", ACME), None)
    shutil.copytree(kept, space.folder / ".terraform/tfwasm/journal")

    said = space.run("plan", ACME_TOKEN="unused").ok().text

    assert "left behind" in said and "acme_note" in said


@each_kept("shop")
def test_mappings_replay_and_keep_what_was_learnt_when_their_document_is_read_again(kept, tmp_path):
    project = shutil.copytree(kept, tmp_path / "shop")
    assert "3 passed" in tfwasm("test", project).ok().out

    tfwasm("new", "shop", "--openapi", project / "openapi.yaml", cwd=tmp_path).ok()

    assert tomllib.loads((project / "mappings/shelf.toml").read_text())["attributes"]["colour"]["trim"] == "#"


@each_kept("module")
def test_a_modules_tests_replay_and_its_adoption_syncs(kept, built, officials, tmp_path):
    space = Workspace(tmp_path / "space", (kept / "main.tf").read_text(), officials, None)
    shutil.copytree(kept / "tests", space.folder / "tests")
    assert "1 passed" in in_space(space, "test", "--module").ok().out

    # The original's hashes are those of the platform that froze it.
    hashes = json.dumps(re.findall(r'"(h1:.*)"', (space.folder / ".terraform.lock.hcl").read_text()))
    adopted = re.sub(r"hashes = \[[^]]*]", f"hashes = {hashes}", (kept / "tfwasm.providers.toml").read_text())
    (space.folder / "tfwasm.providers.toml").write_text(adopted)
    assert "tfwasm serves" in in_space(space, "sync", TFWASM_PROVIDERS=str(built.extras)).ok().out
    space.converge()
