"""`adopt`, `sync` and `leave`, on hashicorp/null with the provider in tests/plugins/extras."""

import os
import shutil
import signal
import subprocess
import tomllib

import pytest

from e2e.host.support import in_space, requiring

LOCK, FILE = ".terraform.lock.hcl", "tfwasm.providers.toml"
ROUTED = (
    'data "null_data_source" "it" { inputs = { a = "b" } }\noutput "a" { value = data.null_data_source.it.outputs.a }\n'
)
NATIVE = 'resource "null_resource" "it" {}\n'
UNUSED = 'resource "null_resource" "none" { count = 0 }\n'


@pytest.fixture
def module(probe, officials, built):
    def make(config=ROUTED + NATIVE + UNUSED, cli="terraform"):
        space = probe(config, cli, mirror=officials, header=requiring("null"))
        space.environment["TFWASM_PROVIDERS"] = str(built.extras)
        space.apply().ok()
        return space

    return make


def git(space, *arguments):
    who = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    return subprocess.check_output(["git", *who, *arguments], cwd=space.folder, env=space.environment, text=True)


def cloned(space, folder):
    """The same workspace, in a fresh clone under an empty home."""
    git(space, "init", "-q")
    git(space, "add", "-A")
    git(space, "commit", "-qm", "Adopt")
    git(space, "clone", "-q", ".", folder)
    clone = object.__new__(type(space))
    vars(clone).update(vars(space), folder=folder, state=folder / space.state.name)
    clone.environment = {**space.environment, "HOME": str(folder.parent / "empty")}
    return clone


def runs_tfwasm(space):
    """Whether an empty plan, with no `init`, goes through tfwasm."""
    shutil.rmtree(space.folder.parent / "tape", ignore_errors=True)
    assert space.plan(TFWASM_RECORD=str(space.folder.parent / "tape")) == {}
    return (space.folder.parent / "tape").exists()


def files(space):
    return {path: path.stat().st_mtime_ns for path in space.folder.rglob("*") if path.is_file()}


def recorded(space):
    return tomllib.loads((space.folder / FILE).read_text())["providers"]["null"]


@pytest.mark.parametrize("cli", ["terraform", "tofu"])
def test_a_team_adopts_syncs_and_leaves(module, cli, tmp_path):
    space = module(cli=cli)
    lock, state = (space.folder / LOCK).read_bytes(), space.state.read_bytes()
    assert (
        "an overlay on hashicorp/null 3.3.0, and serves 1 of the 2 types" in in_space(space, "adopt", "null").ok().out
    )
    assert space.state.read_bytes() == state and recorded(space)["routes"] == ["data.null_data_source"]
    assert runs_tfwasm(space)
    space.run("init").ok()
    assert runs_tfwasm(space)

    clone = cloned(space, tmp_path / "clone")
    assert sum((space.folder / name).stat().st_size for name in git(space, "ls-files").split()) < 1 << 20
    in_space(clone, "sync").ok()
    assert runs_tfwasm(clone) and git(clone, "status", "--porcelain") == ""
    before = files(clone)
    assert "Everything is in place" in in_space(clone, "sync").ok().out
    assert files(clone) == before

    for each in (space, clone):
        in_space(each, "leave", "null").ok()
        assert (each.folder / LOCK).read_bytes() == lock and not (each.folder / FILE).exists()
        assert not runs_tfwasm(each)


def test_a_colleague_who_forgets_sync_gets_the_original_and_sync_follows_a_departure(module, tmp_path):
    space = module()
    in_space(space, "adopt", "null").ok()
    clone = cloned(space, tmp_path / "clone")
    clone.run("init").ok()
    assert not runs_tfwasm(clone)
    in_space(clone, "sync").ok()

    in_space(space, "leave", "null").ok()
    git(space, "commit", "-qam", "Leave")
    git(clone, "pull", "-q")
    clone.run("plan").fails("checksums")
    assert "the original again" in in_space(clone, "sync").ok().out
    assert not runs_tfwasm(clone)


def test_a_replacement_is_chosen_unless_any_block_needs_the_original(module, tmp_path):
    in_space(unused := module(ROUTED + UNUSED), "adopt", "null").ok()
    assert recorded(unused)["routes"] == ["data.null_data_source"]

    space = module(ROUTED)
    lock = (space.folder / LOCK).read_bytes()
    assert "now replaces hashicorp/null" in in_space(space, "adopt", "null").ok().out
    clone = cloned(space, tmp_path / "clone")
    in_space(clone, "sync").ok()
    assert runs_tfwasm(clone) and not (clone.folder / ".terraform/tfwasm-native").exists()
    in_space(clone, "leave", "null").ok()
    assert (clone.folder / LOCK).read_bytes() == lock and not runs_tfwasm(clone)

    space.write(ROUTED + UNUSED)
    in_space(space, "sync").fails("has no `null_resource`", "tfwasm adopt null")
    in_space(space, "adopt", "null").ok()
    assert runs_tfwasm(space)


def test_a_shared_cache_an_exact_pin_and_another_platforms_hash_all_hold(module, tmp_path):
    space = module()
    (cache := tmp_path / "cache").mkdir()
    (space.folder / "versions.tf").write_text(requiring("null").replace('null" }', 'null", version = "3.3.0" }'))
    shutil.rmtree(space.folder / ".terraform")
    space.environment["TF_PLUGIN_CACHE_DIR"] = str(cache)
    space.run("init").ok()
    in_space(space, "adopt", "null").ok()
    foreign = "h1:" + "A" * 43 + "="
    (space.folder / FILE).write_text(f'{(space.folder / FILE).read_text()}darwin_arm64 = "{foreign}"\n')
    (space.folder / LOCK).write_text((space.folder / LOCK).read_text().replace('"h1:', f'"{foreign}",\n    "h1:', 1))
    in_space(space, "sync").ok()
    space.run("init", "-upgrade").ok()
    assert runs_tfwasm(space) and foreign in (space.folder / LOCK).read_text()
    assert not list(cache.rglob("tfwasm*"))
    in_space(space, "leave", "null").ok()
    assert foreign not in (space.folder / LOCK).read_text()


def test_sync_follows_the_routes_and_an_upgrade_of_the_original(module, officials, tmp_path):
    space = module()
    in_space(space, "adopt", "null").ok()
    text = (space.folder / FILE).read_text().replace('"data.null_data_source"', '"null_note"')
    (space.folder / FILE).write_text("\ufeff" + text.replace("\n", "\r\n"))
    in_space(space, "sync").ok()
    shown = in_space(space, "inspect").ok().out
    assert "null_note" in shown and "data.null_data_source" not in shown

    newer = shutil.copytree(officials, tmp_path / "newer")
    place = newer / "registry.terraform.io/hashicorp/null"
    shutil.copytree(place / "3.3.0", place / "3.4.0")
    (space.folder / "cli.tfrc").write_text((space.folder / "cli.tfrc").read_text().replace(str(officials), str(newer)))
    space.run("init", "-upgrade").ok()
    in_space(space, "sync").ok()
    assert "3.4.0" in (space.folder / FILE).read_text() and runs_tfwasm(space)


def test_plans_that_differ_change_nothing(module):
    space = module(ROUTED + 'resource "null_resource" "it" { triggers = { id = data.null_data_source.it.id } }')
    before = files(space)
    in_space(space, "adopt", "null").fails("null_resource.it: the original plans no-op, and tfwasm plans", "--skip")
    assert files(space) == before


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("format = 1", "format = 9", "upgrade tfwasm"),
        ('tfwasm = "0', 'tfwasm = "9', "upgrade tfwasm"),
        ("routes =", "routes", "cannot be used"),
        ("routes =", 'native = "./evil"\nroutes =', "unknown field `native`"),
        ('"hashicorp/null"', '"evil/null"', "lacks"),
        ("providers.null", 'providers."./null"', "another provider"),
        ('hashes = ["h1:', 'hashes = ["h1:x', "does not vouch for"),
        ('"data.null_data_source"', '"null_nothing"', "no plugin has"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused_by_name(module, old, new, said):
    space = module()
    in_space(space, "adopt", "null").ok()
    text = (space.folder / FILE).read_text()
    assert old in text
    (space.folder / FILE).write_text(text.replace(old, new))
    in_space(space, "sync").fails(FILE, said)
    assert runs_tfwasm(space)


def test_the_file_cannot_add_a_hash_to_the_lock_file(module):
    space = module()
    in_space(space, "adopt", "null").ok()
    lock, text = (space.folder / LOCK).read_text(), (space.folder / FILE).read_text()
    (space.folder / FILE).write_text(f'{text}darwin_arm64 = "h1:{"A" * 43}="\n')
    in_space(space, "sync").ok()
    assert (space.folder / LOCK).read_text() == lock and (space.folder / FILE).read_text() == text


def test_sync_follows_no_link_out_of_the_module(module, tmp_path):
    space = module()
    in_space(space, "adopt", "null").ok()
    clone = cloned(space, tmp_path / "clone")
    (outside := tmp_path / "outside").write_text("theirs")
    for folder in ("tfwasm-native", "tfwasm/adopted"):
        (clone.folder / ".terraform" / folder).mkdir(parents=True)
    (clone.folder / ".terraform/tfwasm-native/.gitignore").symlink_to(outside)
    (link := clone.folder / ".terraform/tfwasm/adopted/null").symlink_to(tmp_path)
    in_space(clone, "sync").fails("is a link")
    link.unlink()
    in_space(clone, "sync").ok()
    assert outside.read_text() == "theirs"


def test_sync_runs_no_program_that_the_lock_file_does_not_vouch_for(module, tmp_path):
    space = module()
    in_space(space, "adopt", "null").ok()
    clone = cloned(space, tmp_path / "clone")
    for folder in (clone.folder / ".terraform/tfwasm/adopted/null/original", clone.folder / ".terraform/tfwasm-native"):
        folder.mkdir(parents=True)
        (folder / "terraform-provider-null").write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
        (folder / "terraform-provider-null").chmod(0o755)
    in_space(clone, "sync").ok()
    assert runs_tfwasm(clone) and not (tmp_path / "ran").exists()


def test_each_command_can_be_killed_at_each_of_its_steps_and_run_again(module, tmp_path):
    space = module()
    lock = (space.folder / LOCK).read_bytes()
    # It kills its caller in place of its Nth run.
    (cli := tmp_path / "killer").write_text(
        f"#!/bin/sh\necho >>{tmp_path}/runs\n"
        f'[ "$(wc -l <{tmp_path}/runs)" -ne "$N" ] || kill -9 $PPID\nexec terraform "$@"\n'
    )
    cli.chmod(0o755)

    def until_it_ends(prepare, *command):
        for step in range(1, 10):
            prepare()
            (tmp_path / "runs").write_text("")
            code = in_space(space, *command, "--cli", cli, N=str(step), TMPDIR=str(tmp_path)).code
            yield code == 0
            if code == 0:
                assert step > 1
                return
            assert code == -signal.SIGKILL

    for has_ended in until_it_ends(lambda: None, "adopt", "null"):
        assert runs_tfwasm(space) == has_ended and ((space.folder / LOCK).read_bytes() != lock) == has_ended
    for _ in until_it_ends(lambda: shutil.rmtree(space.folder / ".terraform"), "sync"):
        in_space(space, "sync").ok()
        assert runs_tfwasm(space)
    for has_ended in until_it_ends(lambda: None, "leave", "null"):
        assert runs_tfwasm(space) != has_ended
    assert (space.folder / LOCK).read_bytes() == lock


def test_outside_a_module_each_command_says_what_to_do(module):
    space = module()
    in_space(space, "sync").fails(FILE, "tfwasm adopt")
    in_space(space, "adopt", "aws").fails("has no aws provider", "init")
    in_space(space, "adopt", "nimbus").fails("not a bundled provider")
    os.remove(space.folder / LOCK)
    in_space(space, "leave", "null").fails("root module")
