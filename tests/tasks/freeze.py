"""`./x freeze`: keeps what users of this version will have, in tests/released/VERSION, for every later one to pass."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import clouds
from tasks import stored
from tasks.terraform import PROVIDERS, ROOT, Workspace, install, replaced_by

RELEASED = ROOT / "tests" / "released"
CLOUDS = {"aws": "aws_strict", "openstack": "openstack_fake"}


def tfwasm(*arguments: str | Path, **options: Any) -> str:
    return str(subprocess.check_output(["tfwasm", *arguments], text=True, **options))


def flags() -> set[str]:
    """Each command with each of its flags."""
    commands = re.findall(r"^  ([a-z]+)  ", tfwasm("--help"), re.M)
    helps = {command: tfwasm(command, "--help") for command in commands if command != "help"}
    flag = re.compile(r"^ +(?:-\w, )?(--\S+)", re.M)
    return {f"{command} {found}" for command, text in helps.items() for found in flag.findall(text)}


def members(path: str, block: Any) -> Iterator[str]:
    for name, attribute in block.get("attributes", {}).items():
        nested = attribute.get("nested_type", {})
        shape = nested.get("nesting_mode") or json.dumps(attribute["type"], separators=(",", ":"))
        yield " ".join([f"{path}.{name}", shape, *(flag for flag in ("required", "sensitive") if flag in attribute)])
        yield from members(f"{path}.{name}", nested)
    for name, nested in block.get("block_types", {}).items():
        yield f"{path}.{name} {nested['nesting_mode']} block"
        yield from members(f"{path}.{name}", nested["block"])


def outline(space: Workspace) -> set[str]:
    """A line for each attribute and block that Terraform is told of."""
    (schemas,) = json.loads(space.run("providers", "schema", "-json").ok().out)["provider_schemas"].values()
    types = {"provider": schemas["provider"], **schemas["resource_schemas"]}
    types.update({f"data.{name}": schema for name, schema in schemas.get("data_source_schemas", {}).items()})
    return {line for name, schema in types.items() for line in members(name, schema["block"])}


def write_lines(file: Path, lines: set[str]) -> None:
    file.write_text("".join(f"{line}\n" for line in sorted(lines)))


def freeze_provider(name: str, folder: Path, scratch: Path) -> None:
    source = replaced_by(name)
    config = ROOT / "examples" / name / "main.tf"
    with clouds.load(CLOUDS.get(name, name)) as cloud:
        space = Workspace(scratch / name, config.read_text(), install(name, scratch / "mirror", source), cloud)
        space.converge()
    folder.mkdir(parents=True)
    shutil.copy(config, folder)
    shutil.copy(space.state, folder / "state.json")
    write_lines(folder / "schema.txt", outline(space))


def freeze_plugin(folder: Path, scratch: Path) -> None:
    """A provider of `tfwasm new`: its source, manifest, compiled plugin and cassettes, and an override by it."""
    made = scratch / "acme"
    tfwasm("new", made)
    # Panic messages would otherwise name this machine's folders.
    hidden = f"--remap-path-prefix={Path.home()}=home --remap-path-prefix={scratch}=."
    tfwasm("build", made, env={**os.environ, "RUSTFLAGS": hidden})
    for part in ("src", "scenarios"):
        shutil.copytree(made / part, folder / part)
    wasm = shutil.copy(made / "target/tfwasm/acme.wasm", folder)
    (folder / "tfwasm.toml").write_text((made / "tfwasm.toml").read_text().replace('crate = "."', 'wasm = "acme.wasm"'))
    mirror = install(folder, scratch / "mirror", stored.ACME)
    space = Workspace(scratch / "override", (made / "scenarios/note/main.tf").read_text(), mirror, None)
    tfwasm("override", "acme_note", wasm, cwd=space.folder, env=space.environment)
    shutil.copy(space.folder / "tfwasm.overrides.toml", folder)


if __name__ == "__main__":
    frozen = RELEASED / tfwasm("--version").split()[-1]
    if frozen.exists():
        sys.exit(f"{frozen} exists, and what a release left is never changed. Raise the version first.")
    with tempfile.TemporaryDirectory() as temporary:
        for provider in PROVIDERS:
            freeze_provider(provider, frozen / "providers" / provider, Path(temporary))
        freeze_plugin(frozen / "acme", Path(temporary))
        stored.package_and_journal(frozen / "acme", frozen, Path(temporary))
        stored.mappings(frozen, Path(temporary))
        stored.module(frozen, Path(temporary))
    write_lines(frozen / "flags.txt", flags())
    shutil.copy(ROOT / "wit/plugin.wit", frozen)
