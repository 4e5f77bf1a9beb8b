"""What users made and stored with each release works in this version. Never change tests/released to pass."""

import json
import re
import shutil
import tomllib

import pytest

import clouds
from e2e.host.support import TARGET, tfwasm
from tasks.freeze import CLOUDS, RELEASED, flags, outline
from tasks.terraform import ROOT, Workspace, install

each_release = pytest.mark.parametrize("release", sorted(RELEASED.iterdir()), ids=lambda release: release.name)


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
    mirror = install(kept, tmp_path / "mirror", "tfwasm.local/tfwasm/acme")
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
