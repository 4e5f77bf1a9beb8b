"""`./x live PROVIDER [SCENARIO...]`"""

import argparse
import os
import re
import secrets
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

from tasks import live, recordings
from tasks.live import shapes
from tasks.live.prepare import Scenario, Skipped, prepare
from tasks.live.run import Interrupts, Run, say
from tasks.terraform import PROVIDERS, ROOT, install, replaced_by


def main() -> int:
    options = parse_arguments()
    provider, prefix = options.provider, f"tw{secrets.token_hex(3)}"
    values = dict(options.set)
    if provider == "google" and os.environ.get("GOOGLE_PROJECT"):
        values.setdefault("example-project", os.environ["GOOGLE_PROJECT"])

    chosen, skipped = [], []
    for folder in options.folders:
        try:
            chosen.append(prepare(folder, provider, prefix, values))
        except Skipped as reason:
            skipped.append(f"{folder.name}: skipped, because {reason}")
            say(skipped[-1])
    if not chosen:
        say("No scenario can run.")
        return 1
    announce(chosen, provider, prefix)
    if not options.yes and not is_confirmed():
        say("Nothing was created.")
        return 1

    report = options.report or ROOT / "target/live" / f"{provider}-{prefix}.txt"
    report.parent.mkdir(parents=True, exist_ok=True)
    lines = [f"{provider} against {target(provider)}", *skipped]
    report.write_text("")  # so that a bad path fails before anything is made
    is_clean = run_all(chosen, provider, lines)
    report.write_text("\n".join(lines) + "\n")
    say("\n".join(["", *lines, "", f"This report is in {report}. It holds no value from any reply."]))
    return 0 if is_clean else 1


def parse_arguments() -> argparse.Namespace:
    def pair(text: str) -> tuple[str, str]:
        if not (found := re.fullmatch(r"([^=]+)=([\w@/:.+-]+)", text)):
            raise argparse.ArgumentTypeError("write OLD=NEW, with no spaces or quotes in NEW")
        return found[1], found[2]

    parser = argparse.ArgumentParser(prog="./x live", description=live.__doc__)
    parser.add_argument("provider", choices=PROVIDERS)
    parser.add_argument("scenarios", nargs="*", metavar="SCENARIO", help="a name or a folder; by default all")
    parser.add_argument("--yes", action="store_true", help="do not ask before creating anything")
    parser.add_argument("--set", action="append", default=[], type=pair, metavar="OLD=NEW", help="use your own value")
    parser.add_argument("--report", type=Path, help="where to write the report; by default in target/live")
    options = parser.parse_intermixed_args()
    home = recordings.SCENARIOS / options.provider
    named = [Path(name) if "/" in name else home / name for name in options.scenarios]
    options.folders = named or sorted(file.parent for file in home.glob("*/scenario.toml"))
    for folder in options.folders:
        if not (folder / "scenario.toml").exists():
            parser.error(f"{folder} has no scenario.toml")
    return options


def target(provider: str) -> str:
    is_local = "TFWASM_STAND_IN" in os.environ
    return "a server on loopback" if is_local else f"the real {provider} account that your environment points at"


def announce(scenarios: list[Scenario], provider: str, prefix: str) -> None:
    say(f"\nThis creates the following in {target(provider)}, which may cost money. Names begin with {prefix}.")
    for scenario in scenarios:
        objects = ", ".join(f"{count} {kind}" for kind, count in sorted(scenario.creates.items()))
        say(f"  {scenario.folder.name}: {objects or 'nothing'}")
    say("Each scenario's objects are destroyed before the next begins.")


def is_confirmed() -> bool:
    try:
        return input("Type yes to go on: ").strip() == "yes"
    except (EOFError, KeyboardInterrupt):
        return False


def run_all(scenarios: list[Scenario], provider: str, report: list[str]) -> bool:
    """Adds to the report. Answers whether every step went as recorded and nothing is left."""
    scratch = Path(tempfile.mkdtemp(prefix="tfwasm-live-"))
    mirror = install(provider, scratch / "mirror", replaced_by(provider))
    interrupts, is_clean, keeps_states = Interrupts(), True, False
    for number, scenario in enumerate(scenarios):
        name = scenario.folder.name
        if interrupts.count:
            report.append(f"{name}: not run, because of the interrupt")
            continue
        say(name)
        run = Run(scenario, scratch / f"{number}-{name}", mirror, interrupts)
        outcome = run.run()
        replies = list(recordings.exchanges(run.cassettes, provider))
        # A step that was not reached would make its replies' members look missing.
        reached = [scenario.folder / "cassettes" / step.name for step in run.cassettes.glob("*")]
        recorded = [exchange for folder in reached for exchange in recordings.exchanges(folder, provider)]
        differences = shapes.differences(recorded, replies)
        shutil.rmtree(run.cassettes, ignore_errors=True)
        report.append(f"{name}: {len(replies)} replies, {len(differences)} differences in shape")
        report += [f"  {line}" for line in outcome.findings + differences]
        report += [f"  {address} MAY EXIST: its create got no answer, so look for it" for address in outcome.unseen]
        is_clean &= not (outcome.findings or outcome.left or outcome.unseen)
        if outcome.left:
            keeps_states = True
            report.append(f"  {len(outcome.left)} objects were NOT DESTROYED; their ids were printed")
            say("\n".join(["NOT DESTROYED:", *(f"  {each}" for each in outcome.left)]))
            for state in sorted(run.folder.glob("*.tfstate")):
                command = f"TF_CLI_CONFIG_FILE=cli.tfrc terraform destroy -state={state.name}"
                say(f"To try again: cd {shlex.quote(str(run.folder))} && {command}")
    if not keeps_states:
        shutil.rmtree(scratch)
    return is_clean and not interrupts.count


sys.exit(main())
