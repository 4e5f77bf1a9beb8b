"""Runs the real Terraform or OpenTofu in a folder of its own, away from the user's settings."""

import json
import os
import subprocess
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from clouds.kit import Cloud

ROOT = Path(__file__).resolve().parents[2]
PROVIDERS = sorted(file.stem for file in (ROOT / "providers").glob("*.toml"))
REGISTRIES = {"terraform": "registry.terraform.io", "tofu": "registry.opentofu.org"}


def executable(cli: str) -> str:
    """`cli` is "terraform", "terraform-1.5" or "tofu"."""
    return os.environ["TERRAFORM_1_5"] if cli == "terraform-1.5" else cli


def replaced_by(provider: str) -> str:
    """The address that a bundled provider stands in for."""
    return str(tomllib.loads((ROOT / "providers" / f"{provider}.toml").read_text())["replaces"])


def install(provider: str | Path, mirror: Path, source: str, version: str = "1.0.0", *options: str | Path) -> Path:
    """Installs under `source`, such as "hashicorp/aws", for both CLIs."""
    command = ["tfwasm", "install", provider, "--mirror", mirror, "--source", source, "--version", version, *options]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return mirror


@dataclass
class Run:
    code: int
    out: str
    err: str

    @property
    def text(self) -> str:
        """All output on one line, since Terraform wraps its messages."""
        return " ".join((self.out + self.err).split())

    def ok(self) -> "Run":
        assert self.code == 0, f"exit {self.code}\n{self.out[-4000:]}{self.err[-4000:]}"
        return self

    def fails(self, *phrases: str) -> "Run":
        assert self.code == 1, f"exit {self.code}\n{self.out[-4000:]}{self.err[-4000:]}"
        for phrase in phrases:
            assert phrase in self.text, f"no {phrase!r} in\n{self.out[-2000:]}{self.err[-4000:]}"
        return self


class Workspace:
    """One configuration against one mirror. Keyword arguments of the commands are environment variables."""

    def __init__(self, folder: Path, config: str, mirror: Path, cloud: Cloud | None, cli: str = "terraform") -> None:
        self.folder, self.cli = folder, cli
        self.state = folder / "terraform.tfstate"
        folder.mkdir(parents=True, exist_ok=True)
        self.write(config)
        (folder / "cli.tfrc").write_text(f'provider_installation {{\n  filesystem_mirror {{ path = "{mirror}" }}\n}}\n')
        own = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder / "home"),
            "TF_CLI_CONFIG_FILE": str(folder / "cli.tfrc"),
            "TF_CLI_ARGS": "-no-color",
            "TF_INPUT": "0",
            "CHECKPOINT_DISABLE": "1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        self.environment = cloud.pointed_at_me(own) if cloud else own
        self.run("init").ok()

    def write(self, config: str) -> None:
        (self.folder / "main.tf").write_text(config)

    def start(self, *arguments: str, **variables: str) -> subprocess.Popen[str]:
        return subprocess.Popen(
            [executable(self.cli), *arguments],
            cwd=self.folder,
            env={**self.environment, **variables},
            text=True,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )

    def run(self, *arguments: str, **variables: str) -> Run:
        process = self.start(*arguments, **variables)
        try:
            out, err = process.communicate(timeout=600)
        except BaseException:
            os.killpg(process.pid, 9)
            raise
        return Run(process.returncode, out, err)

    def apply(self, *arguments: str, **variables: str) -> Run:
        return self.run("apply", "-auto-approve", *arguments, **variables)

    def destroy(self, *arguments: str, **variables: str) -> Run:
        return self.apply("-destroy", *arguments, **variables)

    def plan(self, *arguments: str, **variables: str) -> dict[str, str]:
        """The planned action for each address that has one: "create", "update", "replace", "delete"..."""
        events = [json.loads(line) for line in self.run("plan", "-json", *arguments, **variables).ok().out.splitlines()]
        changes = [event["change"] for event in events if event["type"] == "planned_change"]
        return {change["resource"]["addr"]: change["action"] for change in changes if change["action"] != "read"}

    def converge(self, **variables: str) -> None:
        """Applies, and requires the next plan to be empty."""
        self.apply(**variables).ok()
        self.run("plan", "-detailed-exitcode", **variables).ok()

    def _stored(self) -> Any:
        return json.loads(self.state.read_text() or "{}") if self.state.exists() else {}

    def outputs(self) -> dict[str, Any]:
        return {name: output["value"] for name, output in self._stored()["outputs"].items()}

    def instances(self) -> dict[str, Any]:
        """The attributes of each instance in the state, by address: `aws_vpc.main`, `data.aws_lb.web[0]`."""
        found = {}
        for resource in self._stored().get("resources", []):
            address = f"{'data.' if resource['mode'] == 'data' else ''}{resource['type']}.{resource['name']}"
            for instance in resource["instances"]:
                index = f"[{json.dumps(instance['index_key'])}]" if "index_key" in instance else ""
                found[address + index] = instance["attributes"]
        return found
