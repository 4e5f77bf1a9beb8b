"""Makes one of each file that users store, for `./x freeze`."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

from clouds import shop
from clouds.kit import Cloud, Request, Response
from tasks.terraform import ROOT, Workspace, install

ACME = "tfwasm.local/tfwasm/acme"
MODULE = """terraform {
  required_providers {
    null = { source = "hashicorp/null" }
  }
}

data "null_data_source" "it" { inputs = { a = "b" } }
resource "null_resource" "it" { triggers = data.null_data_source.it.outputs }
"""
TEST = """run "create" {
  assert {
    condition     = null_resource.it.triggers.a == "b"
    error_message = "The trigger is wrong."
  }
}
"""


class Killer(Cloud):
    """Kills the command that sends it a request."""

    command: subprocess.Popen[str]

    def environment(self) -> dict[str, str]:
        return {"ACME_URL": self.url, "ACME_TOKEN": "a-token-for-the-test"}

    def handle(self, request: Request) -> Response:
        os.killpg(self.command.pid, signal.SIGKILL)
        return Response(500)


def run(folder: Path, environment: dict[str, str], *arguments: str | Path) -> None:
    subprocess.run(["tfwasm", *arguments], cwd=folder, env=environment, check=True, stdout=subprocess.DEVNULL)


def package_and_journal(acme: Path, out: Path, scratch: Path) -> None:
    """A package without its native code, and the note of a create that was killed."""
    mirror = install(acme, scratch / "packages", ACME)
    (out / "package").mkdir(parents=True)
    for name in ("tfwasm.json", "tfwasm.toml"):
        shutil.copy(next(mirror.rglob(name)), out / "package")
    with Killer() as killer:
        space = Workspace(scratch / "killed", (acme / "scenarios/note/main.tf").read_text(), mirror, killer)
        killer.command = space.start("apply", "-auto-approve")
        killer.command.communicate()
    shutil.copytree(space.folder / ".terraform/tfwasm/journal", out / "journal")


def mappings(out: Path, scratch: Path) -> None:
    """A provider from a document, with what `learn` found, its scenarios and their cassettes."""
    with shop.StandIn() as cloud:
        environment = cloud.pointed_at_me(os.environ)
        run(scratch, environment, "new", "shop", "--openapi", shop.DOCUMENT)
        run(scratch / "shop", environment, "learn", "--yes")
        run(scratch / "shop", environment, "test", "--record")
    shutil.copytree(scratch / "shop", out / "shop", ignore=shutil.ignore_patterns(".*", "target", "README.md"))
    shutil.copy(shop.DOCUMENT, out / "shop")


def module(out: Path, scratch: Path) -> None:
    """A module with recorded tests, and the file that `adopt` writes."""
    extras, providers = ROOT / "tests/plugins/extras", scratch / "providers"
    providers.mkdir()
    manifest = (extras / "tfwasm.toml").read_text().replace('crate = "."', f"crate = {json.dumps(str(extras))}")
    (providers / "null.toml").write_text(manifest)
    space = Workspace(scratch / "module", MODULE, Path(os.environ["TFWASM_OFFICIAL_PLUGINS"]), None)
    (space.folder / "tests").mkdir()
    (space.folder / "tests/main.tftest.hcl").write_text(TEST)
    run(space.folder, space.environment, "test", "--module", "--record")
    run(providers, dict(os.environ), "build", "null.toml")
    run(space.folder, {**space.environment, "TFWASM_PROVIDERS": str(providers)}, "adopt", "null")
    shutil.copytree(space.folder / "tests", out / "module/tests")
    for name in ("main.tf", "tfwasm.providers.toml"):
        shutil.copy(space.folder / name, out / "module")
