"""`tfwasm inspect` tells what a user is about to trust."""

import hashlib
import json
import tomllib

from e2e.host.support import component, in_space


def test_inspect_shows_every_type_digest_and_grant(built, probe):
    plugins = tomllib.loads((built.faulty / "tfwasm.toml").read_text())["plugins"]
    space = probe("")

    [shown] = json.loads(in_space(space, "inspect", "--json").ok().out)["providers"]
    text = in_space(space, "inspect").ok().text

    assert shown["plugins"] == {name: plugin["allow"] for name, plugin in plugins.items()}
    types = {}
    for name, plugin in plugins.items():
        digest = hashlib.sha256(component(built.faulty, name).read_bytes()).hexdigest()
        for label in plugin["resources"] + [f"data.{each}" for each in plugin.get("data_sources", [])]:
            types[label] = {"served_by": "plugin", "plugin": name, "sha256": digest}
            assert f"{label} plugin {name} sha256:{digest}" in text
        assert all(f"{service}: {grant}" in text for service, grants in plugin["allow"].items() for grant in grants)
    assert shown["types"] == types
    assert (shown["environment"], shown["visible_settings"]) == ({"token": ["PROBE_TOKEN"]}, ["zone"])
    assert "PROBE_TOKEN" in text and "$PROBE_URL" in text and "credential-end" not in text

    for provider in (built.faulty, *built.mirror.glob("*/*/*/*/*")):
        assert json.loads(built.run("inspect", provider, "--json").ok().out)["providers"] == [shown]


def test_inspect_with_nothing_to_show_says_what_to_do(built, tmp_path):
    built.run("inspect", cwd=tmp_path).fails("terraform init", "tfwasm inspect aws")
