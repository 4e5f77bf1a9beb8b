"""Times whole Terraform commands, and watches their providers through /proc."""

import contextlib
import os
import statistics
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from clouds.kit import Cloud, Forward, Request, Response
from tasks.terraform import Workspace

RUNS = 5


@dataclass
class Figures:
    seconds: float
    mebibytes: float  # the peak of the largest provider process
    provider_seconds: float  # the CPU time of all of them, to the last look at each
    calls: int


class FromMemory:
    """A fault that answers a repeated request as before, so that the stand-in's own speed is not measured."""

    def __init__(self) -> None:
        self.latency = 0.0
        self.answers: dict[bytes, Response] = {}

    def __call__(self, request: Request, forward: Forward) -> Response:
        time.sleep(self.latency)
        if request.body not in self.answers:
            self.answers[request.body] = forward(request)
        return self.answers[request.body]


def descendants(process: Path) -> list[Path]:
    listed = (children.read_text().split() for children in process.glob("task/*/children"))
    children = [Path("/proc", pid) for pids in listed for pid in pids]
    return children + [below for child in children for below in descendants(child)]


def watch(space: Workspace, command: list[str]) -> tuple[float, float]:
    terraform = space.start(*command)
    reading = threading.Thread(target=terraform.communicate)
    reading.start()
    peak, spent = 0.0, {}
    while reading.is_alive():
        with contextlib.suppress(OSError, IndexError):
            for process in descendants(Path(f"/proc/{terraform.pid}")):
                # Until its exec, a child is a copy of Terraform.
                if Path(os.readlink(process / "exe")).name != "terraform":
                    peak = max(peak, int((process / "status").read_text().split("VmHWM:")[1].split()[0]) / 1024)
                    for thread in process.glob("task/*/schedstat"):
                        spent[thread] = int(thread.read_text().split()[0]) / 1e9
        time.sleep(0.002)
    return peak, sum(spent.values())


def measure(spaces: dict[str, Workspace], command: list[str], cloud: Cloud) -> dict[str, Figures]:
    """The contenders run in turn. Watching slows a command, so it has a run of its own, after a warm-up."""
    times: dict[str, list[float]] = {name: [] for name in spaces}
    calls = {}
    for _ in range(1 + RUNS):
        for name, space in spaces.items():
            cloud.requests.clear()
            began = time.perf_counter()
            space.run(*command).ok()
            times[name].append(time.perf_counter() - began)
            calls[name] = len(cloud.requests)
    return {
        name: Figures(statistics.median(times[name][1:]), *watch(space, command), calls[name])
        for name, space in spaces.items()
    }
