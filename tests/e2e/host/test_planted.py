"""Each bug that is planted in tests/plugins/planted is found, and the sound type beside them is not accused."""

import json
import os
import shutil

import pytest

from e2e.host.support import TARGET, tfwasm
from tasks.terraform import ROOT, Workspace

SOURCE = ROOT / "tests/plugins/planted"
HEADER = (SOURCE / "scenario/main.tf").read_text().partition("variable")[0]
PLANTED = {
    ("planted_undeleted", "", "not_deleted"),
    ("planted_echoed", "name", "not_read"),
    ("planted_unpaged", "", "first_page_only"),
    ("planted_repeated", "", "not_repeatable"),
    ("planted_unchanged", "passphrase", "not_updated"),
    ("planted_stale", "revision", "stale_output"),
    ("planted_leaked", "issued", "not_sensitive"),
}


@pytest.fixture(scope="module")
def planted(built, tmp_path_factory):
    folder = tmp_path_factory.mktemp("planted")
    (folder / "tfwasm.toml").write_text((SOURCE / "tfwasm.toml").read_text().replace('"."', f'"{SOURCE}"'))
    built.run("build", folder, CARGO_TARGET_DIR=TARGET).ok()
    return folder


@pytest.fixture
def project(planted, tmp_path):
    folder = shutil.copytree(planted, tmp_path / "project")
    shutil.copytree(SOURCE / "scenario", folder / "scenario")
    (folder / "scenario/scenario.toml.in").rename(folder / "scenario/scenario.toml")
    return folder


@pytest.fixture
def record(built, api, project):
    return lambda: built.run("test", "--record", project, environment=api.pointed_at_me(os.environ))


def findings(built, project):
    found = json.loads(built.run("check", "--json", project).out)["findings"]
    assert not any("`local`" in each["fix"] for each in found)
    return {(each["type"], each["attribute"], each["fault"]) for each in found}


def cassettes(project):
    return {str(file.relative_to(project)): file.read_text() for file in project.glob("scenario/cassettes/*/*")}


def test_they_are_found_in_the_recordings_of_the_first_release(built, project):
    assert {json.loads(text)["format"] for text in cassettes(project).values()} == {1}
    built.run("test", project).ok()

    assert findings(built, project) == PLANTED


def test_they_are_found_in_new_recordings_and_recording_again_changes_no_line(built, api, project, record):
    record().ok()
    first = cassettes(project)
    assert findings(built, project) == PLANTED

    api.state.kinds.clear()
    record().ok()

    assert cassettes(project) == first


def test_a_failed_recording_destroys_what_it_made_and_keeps_the_cassettes(api, project, record):
    steps, before = project / "scenario/scenario.toml", cassettes(project)
    steps.write_text(steps.read_text().replace('name = "update"', 'name = "update"\nchanges = {}'))

    assert "What the scenario had made has been destroyed" in record().out
    assert [each.split()[0] for each in api.objects()] == ["account_undeleted"]
    assert cassettes(project) == before


@pytest.fixture
def space(planted, built, api, tmp_path):
    tfwasm("install", planted, "--mirror", tmp_path / "mirror", **built.cache).ok()
    return Workspace(tmp_path / "space", HEADER, tmp_path / "mirror", api)


def test_a_delete_that_sends_nothing_does_not_pass_in_silence(space):
    space.write(HEADER + 'resource "planted_undeleted" "this" { name = "kept" }')
    space.apply().ok()

    assert "A destroyed planted_undeleted still exists" in space.destroy().ok().text


def test_a_version_sends_its_secret_and_an_import_replaces_nothing_over_what_the_api_does_not_tell(api, space):
    def account(version, more=""):
        secret = f'passphrase = "secret-{version}"\npassphrase_version = {version}'
        return f'{HEADER}resource "planted_sound" "this" {{\nname = "a"\nwith_samples = true\n{secret}\n}}\n{more}'

    space.write(account(1))
    space.converge()
    space.write(account(2))
    space.converge()
    ((key, stored),) = api.stored("account_sound").items()
    assert stored["passphrase"] == "secret-2"

    space.state.unlink()
    space.write(account(2, f'import {{\nto = planted_sound.this\nid = "{key}"\n}}'))
    assert space.plan() == {"planted_sound.this": "update"}
    space.converge()
    assert api.objects() == [f"account_sound {key}"]

    space.write(account(2).replace("true", "false"))
    assert space.plan() == {"planted_sound.this": "replace"}
