"""Plugins serve the routed types, and a native provider the rest."""

import json
import os
import shutil
import signal
import threading
import time

import pytest

from e2e.host.reports import CONFIGS
from e2e.host.support import (
    PATIENCE,
    Held,
    Script,
    amended,
    assert_said,
    assert_tracked,
    children,
    component,
    diagnostics,
    finished,
    in_space,
    official_null,
    processes,
    respelled,
    things,
)

NULL = 'terraform {\n required_providers {\n null = { source = "hashicorp/null" }\n }\n}\n'
AS_NULL = ["--source", "hashicorp/null"]
ROUTED = 'resource "null_resource" "first" {}\n'
# The native provider is needed before, and again after, the plugin creates `second`.
MIXED = f"""{ROUTED}
data "null_data_source" "before" {{ inputs = {{ id = null_resource.first.id }} }}
resource "null_resource" "second" {{ triggers = data.null_data_source.before.outputs }}
data "null_data_source" "after" {{ inputs = {{ id = null_resource.second.id }} }}
resource "null_resource" "third" {{ triggers = {{ id = null_resource.second.id }} }}
"""


@pytest.fixture(scope="module")
def over_null(built, tmp_path_factory):
    mirror = tmp_path_factory.mktemp("null") / "mirror"
    run = built.run("install", built.faulty / "null.toml", "--mirror", mirror, *AS_NULL, "--over", official_null())
    assert "not sandboxed" in run.ok().out
    return mirror


@pytest.fixture
def null(probe, over_null):
    return lambda config, cli="terraform": probe(config, cli, mirror=over_null, header=NULL)


def native_of(terraform):
    [host] = children(terraform.pid)
    [native] = children(host)
    return host, native


def held_at_second(api):
    held = Held()
    api.fault = lambda request, forward: held(request, forward) if b"triggers" in request.body else forward(request)
    return held


@pytest.mark.parametrize("cli", ["terraform", "terraform-1.5", "tofu"])
def test_values_pass_between_a_plugin_and_hashicorp_null(api, null, cli):
    space = null(MIXED, cli)

    run = space.apply().ok()

    assert "Deprecated" in run.text, "the native provider's own warning"
    made = api.stored("null_resource")
    assert made["null_resource-0002"]["triggers"] == {"id": "null_resource-0001"}
    assert space.instances()["data.null_data_source.after"]["outputs"] == {"id": "null_resource-0002"}
    assert space.plan() == {}
    space.destroy().ok()
    assert made == {}


@pytest.mark.parametrize("cli", ["terraform", "tofu"])
def test_routed_types_alone_never_start_the_native_provider(api, null, tmp_path, cli):
    space = null(ROUTED, cli)
    # Nothing could be started from an empty folder.
    space.environment["TFWASM_NATIVE_DIR"] = str(tmp_path / "empty")

    space.converge()

    assert len(api.objects()) == 1
    space.write(MIXED)
    space.run("plan").fails("native provider is missing", "tfwasm install --over", "TFWASM_NATIVE_DIR")


def test_inspect_shows_who_serves_each_type(null):
    space = null(ROUTED)

    [shown] = json.loads(in_space(space, "inspect", "--json").ok().out)["providers"]

    served = {label: each["served_by"] for label, each in shown["types"].items()}
    assert served == {"null_resource": "plugin", "data.null_data_source": "native"}
    text = in_space(space, "inspect", "--all").ok().text
    assert "data.null_data_source native" in text and "not sandboxed" in text


def test_replay_serves_routed_types_and_native_ones(null, tmp_path):
    cassette = str(tmp_path / "cassette")
    recorded, replayed = null(MIXED), null(MIXED)
    recorded.apply(TFWASM_RECORD=cassette).ok()

    replayed.apply(TFWASM_REPLAY=cassette).ok()
    assert replayed.instances() == recorded.instances()
    null(ROUTED).apply(TFWASM_REPLAY=cassette).ok()


def test_a_native_provider_that_has_changed_is_not_run(null, over_null, tmp_path):
    space = null(MIXED)
    [kept] = shutil.copytree(over_null.with_name("tfwasm-native"), tmp_path / "native").glob("[!.]*")
    space.environment["TFWASM_NATIVE_DIR"] = str(kept.parent)
    space.run("validate").ok()
    before = kept.stat()

    with kept.open("r+b") as file:
        file.write(b"#")
    os.utime(kept, ns=(before.st_atime_ns, before.st_mtime_ns))

    space.run("validate").fails("has changed", "tfwasm install --over")


def test_when_the_child_crashes_the_resources_of_plugins_reach_the_state(api, null):
    space, held = null(MIXED), held_at_second(api)
    process = space.start("apply", "-auto-approve", "-json")
    assert held.arrived.wait(PATIENCE)

    os.kill(native_of(process)[1], signal.SIGABRT)
    held.released.set()

    assert_said(diagnostics(finished(process)), {"after": ["native provider", "Its last output", "SIGABRT: abort"]})
    assert {f"null_resource.{name}" for name in ("first", "second", "third")} <= space.instances().keys()


@pytest.mark.parametrize("killed", ["nobody", "host", "terraform"])
def test_the_child_is_never_left_behind(api, null, killed):
    space, held = null(MIXED), held_at_second(api)
    process = space.start("apply", "-auto-approve")
    assert held.arrived.wait(PATIENCE)
    host, native = native_of(process)

    if killed != "nobody":
        os.kill(host if killed == "host" else process.pid, signal.SIGKILL)
    held.released.set()
    finished(process)

    give_up = time.monotonic() + PATIENCE
    while {host, native} & processes().keys():
        assert time.monotonic() < give_up
        time.sleep(0.05)


def test_what_cannot_be_overlaid_is_refused_at_install(built, tmp_path):
    manifest, mirror = built.copy(tmp_path / "provider").with_name("null.toml"), tmp_path / "mirror"
    script = tmp_path / "script"
    script.write_text("#!/bin/sh\necho usage: script >&2\nexit 2\n")

    def install(native, *options, manifest=manifest):
        return built.run("install", manifest, "--mirror", mirror, "--over", native, *options)

    remedy = "Give --over the provider's executable"
    install(tmp_path / "missing").fails("missing", "No such file", remedy)
    install(tmp_path).fails("not a file", remedy)
    install(script).fails("Permission denied", remedy)
    script.chmod(0o755)
    install(script).fails("did not start as a provider", "usage: script", remedy)
    install(next(built.mirror.rglob("terraform-provider-*"))).fails("is a tfwasm package")
    install(official_null(), "--route", "null_nothing").fails("no plugin has the type null_nothing")
    install(official_null(), manifest=built.faulty).fails("has none of the routed types")

    wasm = component(manifest.parent, "probe")
    triggers = '"triggers": {"type": ["map", "string"]'
    changes = [('"version": 0', '"version": 1'), (triggers, triggers.replace("map", "set"))]
    wasm.write_bytes(respelled(wasm.read_bytes(), *changes))
    install(official_null()).fails("null_resource", "state version is 1, and must be 0", '`triggers` is ["set"')
    assert not mirror.exists() and not mirror.with_name("tfwasm-native").exists()


@pytest.fixture(scope="module")
def over_probe(built, tmp_path_factory):
    """One mended type over the faulty provider, which a script passes off as a native one of protocol 6."""
    folder = tmp_path_factory.mktemp("over")
    provider = next(built.mirror.rglob("terraform-provider-*"))
    (folder / "native").write_text(f'#!/bin/sh\nTFWASM_REPLAY=$NATIVE_REPLAY exec "{provider}"\n')
    (folder / "native").chmod(0o755)
    over = ["--over", folder / "native", "--route", "probe_target_group"]
    built.run("install", built.mended, "--mirror", folder / "mirror", *over).ok()
    return folder / "mirror"


def test_settings_identities_logs_and_diagnostics_pass_through_protocol_6(api, probe, over_probe):
    api.create("thing", {"name": "theirs", "zone": "south"})
    config = f"""{CONFIGS["aws"]}{CONFIGS["google"]}
        provider "probe" {{
          alias = "south"
          zone  = "south"
        }}
        resource "probe_thing" "imported" {{ provider = probe.south }}
        import {{
          to       = probe_thing.imported
          identity = {{ id = "thing-0001" }}
        }}
        resource "probe_thing" "aliased" {{ provider = probe.south }}
    """
    space = probe(config, mirror=over_probe)

    run = space.apply("-json", TF_LOG="DEBUG")

    assert_said(diagnostics(run), {"google": "network_ip"})
    assert [each["zone"] for each in api.stored("thing").values()] == ["south"] * 2
    assert "create probe_thing: rest: POST /v1/thing" in run.err
    assert_tracked(api, space)


def test_a_native_provider_that_cannot_be_configured_fails_only_its_own_types(probe, over_probe):
    space = probe(CONFIGS["aws"] + things(["one", "two"]), mirror=over_probe)

    run = space.run("plan", "-json", NATIVE_REPLAY="nowhere").fails("Cannot configure", "nowhere/probe.json")

    assert diagnostics(run).keys() == {"one", "two"}


def test_stop_reaches_the_native_provider(api, probe, over_probe):
    polling, pending = threading.Event(), amended(pending=True)
    Script(api, {"slow": {"POST": pending, "GET": lambda *exchange: polling.set() or pending(*exchange)}})
    space = probe(things(["slow"]), mirror=over_probe)
    process = space.start("apply", "-auto-approve", TFWASM_WAIT_SCALE="1")
    assert polling.wait(PATIENCE)

    os.killpg(process.pid, signal.SIGINT)

    finished(process).fails("Terraform was interrupted")
    assert_tracked(api, space)


def test_a_credential_that_only_the_native_provider_would_use_is_refused(built, probe, tmp_path, over_probe):
    manifest = built.copy(tmp_path / "provider")
    manifest.write_text(manifest.read_text().replace('token = { type = "string", sensitive = true }\n', ""))
    built.run("install", manifest, "--mirror", tmp_path / "mirror", "--over", over_probe.with_name("native")).ok()

    space = probe('provider "probe" { token = "another" }\n' + things(["one"]), mirror=tmp_path / "mirror")

    space.run("plan").fails("`token`", "one identity")
