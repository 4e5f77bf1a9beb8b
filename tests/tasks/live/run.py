"""Takes one scenario through Terraform, and destroys what it made whatever happens.

`tfwasm test --record` does not serve here: it stops at an output that holds a fake's value, and after a failure it
destroys nothing and keeps no recording.
"""

import json
import os
import re
import signal
import subprocess
import traceback
from dataclasses import dataclass, field
from pathlib import Path
from types import FrameType
from typing import Any

from tasks.live.prepare import Scenario
from tasks.terraform import Workspace

# These could send the run to another state, or put its traffic in a log.
_NOT_INHERITED = ("TF_CLI_", "TF_DATA_DIR", "TF_WORKSPACE", "TF_VAR_", "TF_LOG", "TFWASM_RECORD", "TFWASM_REPLAY")


class Interrupts:
    """Ctrl-C ends a step gracefully, so that its state is saved. It takes two more to end a destroy."""

    def __init__(self) -> None:
        self.count = 0
        self.is_destroying = False
        self.process: subprocess.Popen[str] | None = None
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, self._handle)

    @property
    def gives_up(self) -> bool:
        return self.count >= 3

    def _handle(self, _number: int, _frame: FrameType | None) -> None:
        self.count += 1
        # Terraform takes a second signal for an order to exit without saving.
        if self.process and self.count == (3 if self.is_destroying else 1):
            self.process.send_signal(signal.SIGINT)
        if not self.gives_up:
            say(f"Stopping, and destroying what was made. {3 - self.count} more Ctrl-C give that up.")


def say(text: str) -> None:
    """Goes on when the terminal has closed, since the destroy must."""
    try:
        os.write(1, f"{text}\n".encode())
    except OSError:
        return


@dataclass
class Outcome:
    findings: list[str] = field(default_factory=list)  # for the report: our own words and Terraform's addresses only
    left: list[str] = field(default_factory=list)  # what a state still holds
    unseen: list[str] = field(default_factory=list)  # what a create with no answer may have made


@dataclass
class _Events:
    changes: dict[str, str]
    errors: list[str]


class Run:
    def __init__(self, scenario: Scenario, folder: Path, mirror: Path, interrupts: Interrupts) -> None:
        self.scenario, self.folder, self.interrupts = scenario, folder, interrupts
        self.cassettes = folder / "cassettes"
        self.outcome = Outcome()
        self.variables: dict[str, Any] = {}
        for name, content in scenario.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        self.space = Workspace(folder, scenario.files.get("main.tf", b"").decode(), mirror, None)
        # The user's home may hold the credentials.
        own = {name: value for name, value in self.space.environment.items() if name != "HOME"}
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(_NOT_INHERITED)}
        self.space.environment = inherited | own

    def run(self) -> Outcome:
        try:
            for step in self.scenario.steps:
                if self.interrupts.count:
                    self.outcome.findings.append(f"interrupted before the step {step['name']}")
                    break
                say(f"  {step['name']}")
                if not self._step(step):
                    break
        except Exception:
            self.outcome.findings.append("this task itself failed; its error was printed")
            say(traceback.format_exc())
        self._clean_up()
        return self.outcome

    def _step(self, step: dict[str, Any]) -> bool:
        """Whether the next step can follow."""
        name, variables = step["name"], self.variables | step.get("vars", {})
        self._set(variables)
        # A value that reads back otherwise shows in the next plan, and need not keep the later steps from running.
        self.space.environment["TFWASM_GUARDS"] = "" if "error" in step else "warn"
        arguments = ["-destroy"] * step.get("destroy", False) + [f"-target={each}" for each in step.get("targets", [])]
        # These steps lose sight of objects for a while, so their other state is kept until it is safe to drop.
        spare = self.folder / f"{name}.tfstate"
        if step.get("behind_back"):
            spare.write_bytes(self.space.state.read_bytes())
            events = self._terraform("apply", "-auto-approve", f"-state={spare.name}", *arguments)
            if _ids(spare) <= _ids(self.space.state):
                spare.unlink()
            return self._accept(step, events)
        self.variables = variables
        if step.get("import"):
            spare.write_bytes(self.space.state.read_bytes())
            self._forget(step["import"])
        events = self._terraform("apply", "-auto-approve", *arguments, cassette=name)
        (self.folder / "imports.tf.json").unlink(missing_ok=True)
        if not events.errors:
            spare.unlink(missing_ok=True)
        if not self._accept(step, events):
            return False
        if step.get("changes", events.changes) != events.changes:
            self.outcome.findings.append(f"the step {name} planned {events.changes}, not {step['changes']}")
        if not step.keys() & {"destroy", "targets", "error"} and not self.interrupts.count:
            again = self._terraform("plan", cassette=f"{name}.plan")
            if again.changes:
                self.outcome.findings.append(f"the plan after the step {name} is not empty: {again.changes}")
            return self._accept({"name": f"{name}.plan"}, again)
        return True

    def _accept(self, step: dict[str, Any], events: _Events) -> bool:
        if "error" in step and any(step["error"] in error for error in events.errors):
            return True
        if events.errors:
            self.outcome.findings.append(f"the step {step['name']} failed; its errors were printed")
            say("\n".join(events.errors))
        elif "error" in step:
            self.outcome.findings.append(f"the step {step['name']} succeeded, and should have been refused")
        return not events.errors

    def _set(self, variables: dict[str, Any]) -> None:
        (self.folder / "live.auto.tfvars.json").write_text(json.dumps(variables))

    def _forget(self, imports: dict[str, str]) -> None:
        instances = self.space.instances()
        blocks = [{"to": to, "id": _filled(form, instances[to])} for to, form in imports.items()]
        (self.folder / "imports.tf.json").write_text(json.dumps({"import": blocks}))
        self.space.run("state", "rm", *imports).ok()

    def _terraform(self, *arguments: str, cassette: str | None = None) -> _Events:
        recording = {"TFWASM_RECORD": str(self.cassettes / cassette)} if cassette else {}
        process = self.interrupts.process = self.space.start(*arguments, "-json", **recording)
        out, err = process.communicate()
        self.interrupts.process = None
        events = _Events({}, [])
        for event in (json.loads(line) for line in out.splitlines() if line.startswith("{")):
            if event["type"] == "planned_change" and event["change"]["action"] != "read":
                events.changes[event["change"]["resource"]["addr"]] = event["change"]["action"]
            elif event["type"] == "diagnostic" and event["diagnostic"]["severity"] == "error":
                address, summary, detail = (
                    event["diagnostic"].get(key, "") for key in ("address", "summary", "detail")
                )
                events.errors.append(f"{address}: {summary}: {detail}".removeprefix(": "))
                if "may exist that is not in the state" in detail:
                    self.outcome.unseen.append(address)
        if process.returncode and not events.errors:
            events.errors.append(err.strip() or "Terraform was interrupted")
        return events

    def _clean_up(self) -> None:
        self.interrupts.is_destroying = True
        (self.folder / "imports.tf.json").unlink(missing_ok=True)
        self._set(self.variables)
        self._destroy()
        # A step in the middle may have turned on a protection that the scenario's last values turn off.
        last: dict[str, Any] = {}
        for step in self.scenario.steps:
            last |= {} if step.get("behind_back") else step.get("vars", {})
        if (held := _objects(self.space.state)) and last != self.variables and not self.interrupts.gives_up:
            self._set(last)
            self._terraform("apply", "-auto-approve", *(f"-target={address}" for address in held))
        errors = self._destroy()
        for state in self.folder.glob("*.tfstate"):
            self.outcome.left += [f"{address} ({name})" for address, name in _objects(state).items()]
        if errors:
            say("\n".join(errors))
        self.interrupts.is_destroying = False

    def _destroy(self) -> list[str]:
        errors = []
        # The current state goes first, since an older one may hold a protection that has been lifted.
        for state in sorted(self.folder.glob("*.tfstate"), key=lambda state: state != self.space.state):
            if _objects(state) and not self.interrupts.gives_up:
                say("  destroying what is left")
                errors += self._terraform("apply", "-auto-approve", "-destroy", f"-state={state.name}").errors
        return errors


def _filled(form: str, attributes: dict[str, Any]) -> str:
    return re.sub(r"\{(\w+)\*?\}", lambda found: str(attributes[found[1]]), form)


def _objects(state: Path) -> dict[str, str]:
    """The id of each object in the cloud, by its address."""
    resources = json.loads(state.read_text() or "{}").get("resources", []) if state.exists() else []
    found = {}
    for resource in resources:
        if resource["mode"] == "managed" and resource["type"] != "terraform_data":
            for instance in resource["instances"]:
                index = f"[{json.dumps(instance['index_key'])}]" if "index_key" in instance else ""
                name = instance["attributes"].get("id") or instance["attributes"].get("name")
                found[f"{resource['type']}.{resource['name']}{index}"] = str(name)
    return found


def _ids(state: Path) -> set[str]:
    return set(_objects(state).values())
