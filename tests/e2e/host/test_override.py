"""An override mends one type in one project, and is refused unless it is pinned, trusted and fits."""

import hashlib
import json
import shutil

import pytest

from e2e.host.reports import CONFIGS
from e2e.host.support import assert_said, block, component, diagnostics, in_space, respelled, things

TYPE = "probe_target_group"


def digest(wasm):
    return hashlib.sha256(wasm).hexdigest()


def served(space):
    return json.loads(in_space(space, "inspect", "--json").ok().out)["providers"][0]["types"]


@pytest.mark.parametrize("cli", ["terraform", "tofu"])
def test_aws_35010_is_caught_and_an_override_mends_that_one_type(api, built, probe, cli):
    space, mended = probe(CONFIGS["aws"] + things(["other"]), cli), component(built.mended, "reports")
    lock, before = (space.folder / ".terraform.lock.hcl").read_text(), served(space)
    space.apply().fails("`ip_address_type`", "ipv4")

    in_space(space, "override", TYPE, mended).ok()
    assert f"{TYPE} is overridden" in space.apply().ok().text

    assert f"{TYPE} is overridden" in space.run("plan", "-detailed-exitcode").ok().text
    assert [group["ip_address_type"] for group in api.stored("target_group").values()] == ["ipv6"]
    assert (space.folder / ".terraform.lock.hcl").read_text() == lock
    pinned = digest(mended.read_bytes())
    assert served(space) == before | {TYPE: {"served_by": "override", "plugin": "reports", "sha256": pinned}}
    assert f"{pinned} (trusted)" in in_space(space, "override", "--list").ok().out

    # The new component has a mended probe_instance too, but that type was not overridden.
    space.write(CONFIGS["aws"] + things(["other"]) + CONFIGS["google"])
    assert_said(diagnostics(space.apply("-json")), {"google": "network_ip"})

    in_space(space, "override", "--remove", TYPE).ok()
    assert not list(space.folder.glob("tfwasm*"))
    assert "overridden" not in space.destroy().ok().text
    in_space(space, "override", "--remove", TYPE).fails("is not overridden")


def test_an_override_that_came_with_the_checkout_must_be_trusted(api, built, probe, tmp_path):
    space, mended = probe(CONFIGS["aws"]), component(built.mended, "reports")
    in_space(space, "override", TYPE, mended, HOME=str(tmp_path / "someone-else")).ok()

    space.run("plan").fails("not trusted", f"tfwasm override --trust {TYPE}", "TFWASM_TRUST")
    assert "(not trusted)" in in_space(space, "override").ok().out

    space.run("validate", TFWASM_TRUST=f"{'0' * 64}, {digest(mended.read_bytes()).upper()}\n").ok()
    in_space(space, "override", "--trust", TYPE).ok()
    space.run("validate").ok()


def test_apply_refuses_an_override_that_its_plan_did_not_use(api, built, probe):
    space = probe(CONFIGS["aws"])
    space.apply("-refresh-only").ok()
    space.run("plan", "-out=without").ok()
    in_space(space, "override", TYPE, component(built.mended, "reports")).ok()

    for _ in range(2):
        space.run("apply", "without").fails("overrides have changed", "Make the plan again")

    assert api.requests == []
    space.run("plan", "-out=with").ok()
    space.run("apply", "with").ok()


@pytest.mark.parametrize("cli", ["terraform", "tofu"])
def test_a_saved_plan_applies_elsewhere_only_with_the_same_overrides(api, built, probe, cli):
    planner, same, plain = (probe(CONFIGS["aws"], cli) for _ in range(3))
    for space in (planner, same):
        in_space(space, "override", TYPE, component(built.mended, "reports")).ok()
    planner.run("plan", "-out=saved").ok()
    for space in (same, plain):
        shutil.copy(planner.folder / "saved", space.folder)

    plain.run("apply", "saved").fails("overrides have changed")
    assert api.objects() == []
    same.run("apply", "saved").ok()


def test_an_override_has_only_the_rights_of_the_plugin_that_it_replaces(api, built, probe, tmp_path):
    manifest = built.copy(tmp_path / "narrow")
    manifest.write_text(manifest.read_text().replace('"write POST /v1/{kind}",\n  "repeatable DELETE', '"write DELETE'))
    built.run("install", manifest, "--mirror", tmp_path / "mirror").ok()
    space = probe(CONFIGS["aws"], mirror=tmp_path / "mirror")
    in_space(space, "override", TYPE, component(built.mended, "reports")).ok()

    space.apply().fails("does not grant", "[plugins.reports]")

    assert api.requests == []


def test_a_bad_override_is_refused_before_anything_is_planned(api, built, probe):
    space, label = probe(block("nameless", "one")), "probe_nameless"
    space.apply().ok()
    api.requests.clear()
    sound, file = component(built.faulty, "probe").read_bytes(), space.folder / "fix.wasm"

    def plan(pinned, wasm="fix.wasm", label=label, format=1, provider="probe"):
        entry = f'[types.{label}]\nprovider = "{provider}"\nwasm = "{wasm}"\nsha256 = "{pinned}"\n'
        (space.folder / "tfwasm.overrides.toml").write_text(f"format = {format}\n{entry}")
        return space.run("plan", TFWASM_TRUST=pinned)

    misfit = respelled(
        sound,
        ('"version": 0', '"version": 1'),
        ('"colour": {"type": "string"}', '"colour": {"type": "number"}'),
        ('"address": {"type": "string", "mode": "computed"}', '"abdress": {"type": "string", "mode": "required"}'),
    )
    differences = ["state version is 1", "`colour` is", "`address` is missing", "`abdress` is new"]
    for wasm, phrases in [
        (b"not a component", ["not WebAssembly", "tfwasm build"]),
        (respelled(sound, ("resources@1.1.0", "resources@2.0.0")), ["version 2.0.0 of the WIT", "Build it again"]),
        (component(built.mended, "reports").read_bytes(), ["does not have that type"]),
        (misfit, [*differences, "may add only optional attributes"]),
    ]:
        file.write_bytes(wasm)
        in_space(space, "override", label, file).fails(label, *phrases)
        plan(digest(wasm)).fails(label, *phrases)
    assert not (space.folder / "tfwasm-overrides").exists()

    file.write_bytes(sound)
    in_space(space, "override", "probe_nothing", file).fails("no tfwasm provider of this folder has that type")
    plan("0" * 64).fails(digest(sound), f"tfwasm override {label} FILE")
    plan("abc").fails("64 hex digits")
    plan(digest(sound), wasm="gone.wasm").fails("gone.wasm", f"tfwasm override --remove {label}")
    plan(digest(sound), wasm=component(built.faulty, "probe")).fails("below")
    plan(digest(sound), label="probe_nothing").fails("tfwasm override --remove probe_nothing")
    plan(digest(sound), format=2).fails("tfwasm.overrides.toml", "upgrade tfwasm")
    assert api.requests == []
    assert f"The override of {label} is not used here" in plan(digest(sound), provider="porbe").ok().text


def test_an_override_may_add_an_optional_attribute(api, built, probe):
    space = probe(block("nameless", "one", tint=True))
    # The white space in the schema's text makes room for it.
    old = '"version": 0,\n    "import": ["{id}"],\n    "attributes": {\n      '
    new = '"import":["{id}"],"attributes":{"tint":{"type":"bool"},'
    wider = respelled(component(built.faulty, "probe").read_bytes(), (old, new.ljust(len(old))))
    (space.folder / "wider.wasm").write_bytes(wider)

    in_space(space, "override", "probe_nameless", "wider.wasm").ok()
    space.converge()

    assert [each["tint"] for each in api.stored("nameless").values()] == [True]
