"""`install`, `uninstall` and `list`."""

import hashlib
import json
import resource
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from e2e.host.support import (
    HEADER,
    PATIENCE,
    Held,
    Script,
    assert_tracked,
    component,
    finished,
    in_space,
    tfwasm,
    things,
)

ORIGINAL = ["--source", "acme/probe", "--version", "2.0.0"]


def contents(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def package(mirror):
    [folder] = mirror.glob("*/*/*/*/*")
    return folder


@pytest.fixture
def edited(built, tmp_path):
    """The manifest of a provider that differs from the usual one."""
    manifest = built.copy(tmp_path / "edited")
    manifest.write_text(manifest.read_text().replace('"north"', '"south"'))
    return manifest


@pytest.mark.parametrize("cli", ["terraform", "tofu"])
def test_both_clis_find_what_is_installed_with_no_settings(built, probe, cli):
    space = probe("", cli, header="")
    del space.environment["TF_CLI_CONFIG_FILE"]
    (space.folder / "home").mkdir(exist_ok=True)

    for_user = in_space(space, "install", built.faulty).ok()
    for_project = in_space(space, "install", built.faulty, "--mirror", "terraform.d/plugins", *ORIGINAL).ok()

    assert 'probe = { source = "tfwasm.local/tfwasm/probe", version = "0.1.0" }' in for_user.out
    assert 'probe = { source = "acme/probe", version = "2.0.0" }' in for_project.out
    both = HEADER.replace("  }\n", '    acme = { source = "acme/probe", version = "2.0.0" }\n  }\n')
    space.write(both + things(["own"]) + 'resource "probe_thing" "other" { provider = acme }\n')
    space.run("init").ok()
    space.apply().ok()
    assert len(space.instances()) == 2

    listed = in_space(space, "list").ok().out
    for address in ("registry.terraform.io/acme/probe 2", "registry.opentofu.org/acme/probe 2", "tfwasm/probe 0.1.0"):
        assert address in listed
    in_space(space, "uninstall", "probe").ok()
    assert contents(space.folder / "home/.terraform.d/plugins") == {}
    assert "tfwasm.local" not in in_space(space, "list").ok().out


def test_uninstall_removes_only_what_is_named(built, tmp_path):
    at = ["--mirror", tmp_path]
    for version in ("1.0.0", "2.0.0"):
        built.run("install", built.faulty, *at, "--source", "example.com/acme/probe", "--version", version).ok()
    built.run("install", built.faulty, *at).ok()
    foreign = tmp_path / "example.com/acme/probe/3.0.0/linux_amd64/terraform-provider-probe"
    foreign.parent.mkdir(parents=True)
    foreign.touch()

    def left():
        return sorted(path.name for path in tmp_path.glob("*/*/*/*"))

    built.run("uninstall", "probe", *at, "--version", "3.0.0").fails("no such tfwasm package", "tfwasm list")
    built.run("uninstall", "probe", *at, "--version", "1.0.0").ok()
    assert left() == ["0.1.0", "2.0.0", "3.0.0"]
    built.run("uninstall", "probe", *at, "--source", "example.com/acme/probe").ok()
    assert left() == ["0.1.0", "3.0.0"]
    built.run("uninstall", "tfwasm.local/tfwasm/probe", *at).ok()
    assert left() == ["3.0.0"]
    assert "No provider is installed" in built.run("list", *at).ok().out


def test_changing_an_installed_version_needs_force(built, edited, tmp_path):
    mirror = shutil.copytree(built.mirror, tmp_path / "mirror")

    assert "Already installed" in built.run("install", built.faulty, "--mirror", mirror).ok().out
    built.run("install", edited, "--mirror", mirror).fails("--force", "--version", ".terraform.lock.hcl")
    assert contents(mirror) == contents(built.mirror)

    assert ".terraform.lock.hcl" in built.run("install", edited, "--mirror", mirror, "--force").ok().out
    assert "south" in (package(mirror) / "tfwasm.toml").read_text()


def test_a_manifest_saved_on_windows_gives_the_same_package(built, tmp_path):
    manifest = built.copy(tmp_path / "provider")
    manifest.write_text(manifest.read_text(), encoding="utf-8-sig", newline="\r\n")

    built.run("install", manifest, "--mirror", tmp_path / "mirror").ok()

    assert contents(tmp_path / "mirror") == contents(built.mirror)


def test_a_damaged_cache_is_made_again(built, tmp_path):
    cache = {"XDG_CACHE_HOME": str(shutil.copytree(built.cache["XDG_CACHE_HOME"], tmp_path / "cache"))}
    digest = hashlib.sha256(component(built.faulty, "reports").read_bytes()).hexdigest()
    (entry,) = (tmp_path / "cache").rglob(f"{digest}-*")
    entry.write_bytes(entry.read_bytes()[:1000])

    tfwasm("install", built.faulty, "--mirror", tmp_path / "mirror", **cache).ok()

    assert contents(tmp_path / "mirror") == contents(built.mirror)


def test_a_name_that_is_both_bundled_and_a_folder_is_refused(built, tmp_path):
    built.copy(tmp_path / "fly")
    tfwasm("inspect", "fly", cwd=tmp_path).fails("Write ./fly")


def test_bad_input_gives_the_cause_and_installs_nothing(built, tmp_path):
    manifest, mirror = built.copy(tmp_path / "provider"), tmp_path / "mirror"
    sound = manifest.read_text()

    def install(*options):
        return built.run("install", manifest, "--mirror", mirror, *options)

    for old, new, cause in [
        ('name = "probe"', 'name = "probe', "string"),
        ("burst = 2", "burts = 2", "unknown field `burts`"),
        ('version = "0.1.0"', 'version = "1"', "1.2.3"),
        ('"read GET /scarce"', '"get /scarce"', "`read`, `repeatable`, `write` or `ephemeral`"),
        ('"repeatable PATCH', '"read PATCH', "is not a read"),
        ('visible = ["zone"]', 'visible = ["token"]', "credential"),
        ('visible = ["zone"]', 'sensitive = ["zome"]', "`zome` is not in `visible`"),
        ('= "request_timeout"', '= "request_timeot"', "is in neither [provider] nor [environment]"),
        ('operations = ["GET /scarce"]', 'operations = ["GET /scrace"]', "no plugin is granted"),
    ]:
        manifest.write_text(sound.replace(old, new))
        install().fails("tfwasm.toml", f"line {sound[: sound.index(old)].count(chr(10)) + 1}", cause)
    manifest.write_text(sound.replace("format = 2", "format = 3"))
    install().fails("format 3", "upgrade tfwasm")
    manifest.write_text(sound.replace('crate = "', 'wasm = "../outside.wasm"\ncrate = "'))
    shutil.copy(component(built.faulty, "probe"), tmp_path / "outside.wasm")
    install().fails("outside.wasm", "below")

    manifest.write_text(sound)
    wasm = component(manifest.parent, "reports")
    for content, cause in [
        (b"#!/bin/sh\n", "not WebAssembly"),
        (b"\0asm\x01\0\0\0", "core module"),
        (b"\0asm\x0d\0\x01\0", "not a tfwasm plugin"),
        (wasm.read_bytes()[:5000], "not a valid component"),
    ]:
        wasm.write_bytes(content)
        install().fails("reports", cause)
    wasm.unlink()
    install().fails("reports", "tfwasm build")

    install("--source", "../../probe").fails("not a source address")
    built.run("install", manifest, *ORIGINAL, HOME=str(mirror)).fails("--source needs --mirror")
    built.run("install", "nothing", "--mirror", mirror).fails("bundled provider")
    assert not mirror.exists()


@pytest.mark.parametrize("on_full_disk", [signal.SIG_IGN, signal.SIG_DFL], ids=["refused", "killed"])
def test_a_full_destination_leaves_no_half_installed_package(built, edited, tmp_path, on_full_disk):
    def limit():
        signal.signal(signal.SIGXFSZ, on_full_disk)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 22, 1 << 22))

    mirror = shutil.copytree(built.mirror, tmp_path / "mirror")
    for options in (["--force"], ORIGINAL):
        command = [shutil.which("tfwasm"), "install", edited, "--mirror", mirror, *options]
        done = subprocess.run(command, env=built.cache, preexec_fn=limit, capture_output=True, text=True)
        assert done.returncode == -signal.SIGXFSZ or "cannot install into" in done.stderr, done.stderr
        assert contents(package(mirror)) == contents(package(built.mirror))

    if on_full_disk == signal.SIG_DFL:
        built.run("install", built.faulty, "--mirror", mirror).ok()
    assert contents(mirror) == contents(built.mirror)


def test_an_unwritable_destination_is_named(built, tmp_path):
    (tmp_path / "registry.opentofu.org").touch()

    built.run("install", built.faulty, "--mirror", tmp_path, *ORIGINAL).fails("cannot install into", str(tmp_path))

    assert list(contents(tmp_path)) == ["registry.opentofu.org"]


def test_of_installs_at_once_one_wins_whole(built, edited, tmp_path):
    mirror, manifests = tmp_path / "mirror", [built.faulty / "tfwasm.toml", edited] * 2

    with ThreadPoolExecutor(len(manifests)) as pool:
        runs = list(pool.map(lambda manifest: built.run("install", manifest, "--mirror", mirror), manifests))

    assert sum(run.out.startswith("Installed") for run in runs) == 1
    built.run("install", edited, "--mirror", tmp_path / "other").ok()
    assert contents(mirror) in (contents(built.mirror), contents(tmp_path / "other"))
    for manifest, run in zip(manifests, runs, strict=True):
        run.ok() if manifest.read_text() == (package(mirror) / "tfwasm.toml").read_text() else run.fails("--force")


@pytest.mark.parametrize("file", ["tfwasm.json", "probe.cwasm"])
def test_a_damaged_package_says_how_to_reinstall_it(built, probe, tmp_path, file):
    mirror = shutil.copytree(built.mirror, tmp_path / "mirror")
    damaged = package(mirror) / file
    damaged.write_bytes(damaged.read_bytes()[:1000])

    probe(things(["one"]), mirror=mirror).run("validate").fails("damaged", "tfwasm install", "--force")

    built.run("install", built.faulty, "--mirror", mirror, "--force").ok()
    assert contents(mirror) == contents(built.mirror)
    damaged.unlink()
    assert "damaged" in built.run("list", "--mirror", mirror).ok().out
    built.run("uninstall", "probe", "--mirror", mirror).ok()


def test_the_stored_answers_about_schemas_are_the_ones_that_would_be_made(built, probe, tmp_path):
    mirror = shutil.copytree(built.mirror, tmp_path / "mirror")
    answers = list(package(mirror).glob("*.pb"))
    assert len(answers) == 2
    for answer in answers:
        answer.write_bytes(b"")

    spaces = [probe(things(["one"]), mirror=each) for each in (built.mirror, mirror)]
    stored, made = (json.loads(space.run("providers", "schema", "-json").ok().out) for space in spaces)

    assert stored == made
    [schemas] = stored["provider_schemas"].values()
    assert "probe_thing" in schemas["resource_schemas"]
    assert schemas["resource_identity_schemas"]


def with_edited_schema(built, tmp_path, change):
    mirror = shutil.copytree(built.mirror, tmp_path / "mirror")
    file = package(mirror) / "tfwasm.json"
    index = json.loads(file.read_text())
    change(index["plugins"]["probe"]["schemas"]["resources"]["probe_thing"])
    file.write_text(json.dumps(index))
    return mirror


def test_stored_answers_are_used_only_with_the_index_that_they_were_made_from(built, probe, tmp_path):
    extra = {"type": "number", "mode": "optional", "local": True}
    mirror = with_edited_schema(built, tmp_path, lambda schema: schema["attributes"].update(ratio=extra))

    spaces = [probe(things(["one"]), mirror=each) for each in (built.mirror, mirror)]
    intact, changed = (space.run("providers", "schema", "-json", TF_LOG="DEBUG").ok() for space in spaces)

    assert "every schema is read" not in intact.err
    assert "every schema is read" in changed.err
    assert '"ratio"' not in intact.out
    assert '"ratio"' in changed.out


def test_a_damaged_schema_is_named_with_the_remedy(built, probe, tmp_path):
    mirror = with_edited_schema(built, tmp_path, lambda schema: schema.update(attributes=7))

    probe(things(["one"]), mirror=mirror).run("validate").fails("is damaged", "probe_thing", "--force")


def test_a_running_provider_survives_the_rewriting_of_its_package(api, built, probe, tmp_path):
    mirror, held = shutil.copytree(built.mirror, tmp_path / "mirror"), Held()
    Script(api, {"one": {"POST": held}})
    space = probe(things(["one"]), mirror=mirror)
    process = space.start("apply", "-auto-approve")
    assert held.arrived.wait(PATIENCE)

    # `init` unzips over a cached package in place, which first cuts each file short.
    (package(mirror) / "probe.cwasm").write_bytes(b"")
    held.released.set()

    finished(process).ok()
    assert_tracked(api, space)


def test_another_providers_name_never_goes_into_a_shared_plugin_cache(built, tmp_path):
    project, home = tmp_path / "project", tmp_path / "home"
    project.mkdir()
    home.mkdir()
    (home / "cli.tfrc").write_text('plugin_cache_dir = "$HOME/cache"\n')

    def install(version, **variables):
        options = ["--mirror", project / "terraform.d/plugins", "--source", "acme/probe", "--version", version]
        return built.run("install", built.faulty, *options, cwd=project, HOME=str(home), **variables)

    install("2.0.0", TF_PLUGIN_CACHE_DIR=str(home / "cache")).fails("TF_PLUGIN_CACHE_DIR", "2.0.0+tfwasm")
    install("2.0.0", TF_CLI_CONFIG_FILE=str(home / "cli.tfrc")).fails("`plugin_cache_dir`", "cli.tfrc")
    assert contents(project) == {}
    install("2.0.0+tfwasm", TF_PLUGIN_CACHE_DIR=str(home / "cache")).ok()
    install("2.0.0", TF_PLUGIN_CACHE_DIR=str(project / "terraform.d/cache")).ok()
