"""Runs the parts that are named, or all of them, and prints each as a Markdown table."""

import functools
import itertools
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from clouds.aws_strict import StandIn
from clouds.kit import Cloud
from tasks.bench import configs
from tasks.bench.chart import chart
from tasks.bench.measure import FromMemory, measure
from tasks.bench.quota import Quota
from tasks.terraform import ROOT, Workspace, install

PLAN = ["plan", "-detailed-exitcode"]
COMMANDS = {
    1: [("validate", ["validate"], 0.0), ("plan of 1", PLAN, 0.0)],
    200: [("plan of 200", PLAN, 0.0), ("plan of 200, API 50 ms away", PLAN, 0.05)],
}


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def head(*titles: str) -> None:
    print()
    row(*titles)
    row(*["---"] * len(titles))


class Bench:
    def __init__(self, scratch: Path) -> None:
        self.scratch, self.numbers = scratch, itertools.count()
        self.ours = install("aws", scratch / "ours", "hashicorp/aws", "6.46.0")

    @functools.cached_property
    def official(self) -> Path:
        """conda's build has debug information that HashiCorp's lacks, and Terraform would hash it."""
        mirror = Path(shutil.copytree(os.environ["TFWASM_OFFICIAL_PLUGINS"], self.scratch / "official"))
        subprocess.run(["strip", *mirror.glob("*/*/aws/*/*/terraform-provider-*")], check=True)
        return mirror

    def space(self, config: str, mirror: Path, cloud: Cloud, like: Workspace | None = None) -> Workspace:
        """Applied, or else with the state of another."""
        space = Workspace(self.scratch / str(next(self.numbers)), config, mirror, cloud)
        if like:
            shutil.copy(like.state, space.state)
        else:
            space.apply().ok()
        return space

    def compare(self) -> None:
        head("Command", "Provider", "Time", "Memory", "API calls")
        rows = {}
        for count, commands in COMMANDS.items():
            with StandIn() as cloud:
                ours = self.space(configs.target_groups(count), self.ours, cloud)
                spaces = {
                    "hashicorp/aws": self.space(configs.target_groups(count), self.official, cloud, ours),
                    "hashicorp/null": self.space(configs.nothings(count), self.official, cloud),
                    "tfwasm": ours,
                }
                cloud.fault = memory = FromMemory()
                for title, command, memory.latency in commands:
                    rows[title] = measure(spaces, command, cloud)
                    for name, took in rows[title].items():
                        row(title, name, f"{took.seconds:.2f} s", f"{took.mebibytes:.0f} MiB", took.calls)
        (ROOT / "docs" / "performance.svg").write_text(chart(rows))

    def quota(self) -> None:
        head("Resources", "Provider", "Time", "Calls answered", "Calls throttled")
        for scale in (1, 10):
            with StandIn() as cloud:
                ours = self.space(configs.estate(scale), self.ours, cloud)
                official = self.space(configs.estate(scale), self.official, cloud, ours)
                memory = FromMemory()
                memory.latency = 0.03
                for name, space in {"hashicorp/aws": official, "tfwasm": ours}.items():
                    cloud.fault = quota = Quota(memory)
                    began = time.perf_counter()
                    space.run(*PLAN, TFWASM_WAIT_SCALE="1").ok()
                    took = f"{time.perf_counter() - began:.1f} s"
                    row(f"{len(ours.instances()):,}", name, took, f"{quota.answered:,}", f"{quota.throttled:,}")

    def growth(self) -> None:
        head("Plan of", "Whole command", "tfwasm's CPU time", "tfwasm's memory", "API calls")
        kinds = [("resources", configs.target_groups, 2000), ("elements of a set", configs.rules, 1000)]
        for what, config, most in [*kinds, ("aliases", configs.aliases, 20)]:
            for count in (most // 10, most):
                with StandIn() as cloud:
                    space = self.space(config(count), self.ours, cloud)
                    cloud.fault = FromMemory()
                    took = measure({"": space}, PLAN, cloud)[""]
                times = [f"{seconds:.2f} s" for seconds in (took.seconds, took.provider_seconds)]
                row(f"{count:,} {what}", *times, f"{took.mebibytes:.0f} MiB", took.calls)

    def overlay(self) -> None:
        head("Plan of", "hashicorp/aws alone", "Through the overlay")
        native = next(self.official.glob("*/*/aws/*/*/terraform-provider-*"))
        over = install("aws", self.scratch / "over", "hashicorp/aws", "6.46.0", "--over", native)
        routed = configs.target_groups(1)
        for title, config in [("Only routed types", routed), ("Routed and native types", routed + configs.UNROUTED)]:
            with StandIn() as cloud:
                through = self.space(config, over, cloud)
                spaces = {"alone": self.space(config, self.official, cloud, through), "through": through}
                cloud.fault = FromMemory()
                row(title, *(f"{took.seconds:.2f} s" for took in measure(spaces, PLAN, cloud).values()))


PARTS = {"compare": Bench.compare, "quota": Bench.quota, "growth": Bench.growth, "overlay": Bench.overlay}

if not set(sys.argv[1:]) <= PARTS.keys():
    sys.exit(f"usage: ./x bench [{'|'.join(PARTS)}...]")
with tempfile.TemporaryDirectory(prefix="tfwasm-bench-") as folder:
    bench = Bench(Path(folder))
    for part in sys.argv[1:] or PARTS:
        PARTS[part](bench)
