"""Makes a scenario fit for a real account: unique names, and the account's own values for our fakes' made-up ones."""

import re
import tomllib
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tasks import recordings

_STEP_KEYS = {"name", "vars", "destroy", "targets", "changes", "outputs", "error", "import", "behind_back"}

# What exists only in a fake. A scenario that names one runs only if `--set` gives a real one.
_MADE_UP = {
    "aws": [
        r"arn:aws:[\w-]+:[\w-]*:123456789012:[\w/:.-]*\w",
        r"\b(?:ipam-pool|pl|eipalloc|eni|i|nat|pcx|tgw|vgw|vpce)-[0-9a-f]{2,17}\b",
        r'bucket\s+= (?:.* \? )?"([\w.-]+)"',
        r'bucket\s+= .* : "([\w.-]+)"',
    ],
    "fastly": [r"\bexample\.com\b"],
    "fly": [r"\bexample-org\b"],
    "google": [r"\b(?:example|host)-project\b", r"\bexample-snapshot\b", r'"(other|pods|batch)"'],
    "stackit": [r"\b00000000-0000-4000-8000-\d{12}\b", r"\b203\.0\.113\.\d+\b"],
}
# The arguments that name an object in its account, and the types whose names count only within their parent.
_NAMES = ("name", "function_name", "display_name")
_NAMED_WITHIN_PARENT = r"google_dns_record_set|aws_route53_record|fly_(volume|secret|machine)"
_REFUSALS = {
    r"ABANDON|\b(skip_destroy|prevent_destroy)\s+= (?!false)": "it keeps an object from being destroyed",
    r'(?m)^resource "aws_default_': "it adopts an object that it did not create",
    r"(?m)^import \{": "it imports an object that it did not create",
    r'(?m)^  (app|managed_zone|zone_id|service_id|security_group_id|vpc_id)\s+= ("[^$]|data\.|var\.)': (
        "it works inside an app, zone or network that it did not create"
    ),
    r'(?m)^module "': "the names in a module cannot be made unique",
}


class Skipped(Exception):
    """Why a scenario cannot run on a real account."""


@dataclass
class Scenario:
    folder: Path
    files: dict[str, bytes]  # by relative path
    steps: list[dict[str, Any]]
    creates: Counter[str]  # how many objects of each type, replacements included


def prepare(folder: Path, provider: str, prefix: str, values: Mapping[str, str]) -> Scenario:
    paths = [path for path in sorted(folder.rglob("*")) if path.is_file()]
    files = {str(path.relative_to(folder)): path.read_bytes() for path in paths}
    files = {name: content for name, content in files.items() if not name.startswith(("cassettes/", "."))}
    texts = {name: content.decode() for name, content in files.items() if name.endswith((".tf", "scenario.toml"))}
    _refuse_unfit("\n".join(texts.values()), provider, values)
    for name, text in texts.items():
        text = _with_values(text, values)
        if provider == "fastly":  # where a domain belongs to one service in the world
            text = text.replace(values.get("example.com", "\0"), f"{prefix}.{values.get('example.com')}")
        files[name] = (_with_unique_names(text, provider, prefix) if name.endswith(".tf") else text).encode()

    steps = tomllib.loads(files.pop("scenario.toml").decode())["step"]
    for step in steps:
        if unknown := step.keys() - _STEP_KEYS:
            raise Skipped(f"the step {step['name']} has `{min(unknown)}`, which this task does not know")
        if any("{" not in form for form in step.get("import", {}).values()):
            raise Skipped(f"the step {step['name']} imports a fixed id")
    cassettes = list(folder.glob(f"cassettes/*/{provider}.json"))
    if not cassettes:
        raise Skipped("it has no recording to compare with")
    operations = [operation for file in cassettes for operation in recordings.operations(file)]
    return Scenario(folder, files, steps, Counter(each["type"] for each in operations if each["kind"] == "create"))


def _refuse_unfit(text: str, provider: str, values: Mapping[str, str]) -> None:
    for pattern, reason in _REFUSALS.items():
        if re.search(pattern, text):
            raise Skipped(reason)
    text = re.sub(r"(?m)^outputs = .*", "", text)  # which are not checked
    made_up = {found for pattern in _MADE_UP.get(provider, []) for found in re.findall(pattern, text)}
    if missing := sorted(made_up - values.keys()):
        raise Skipped(f"it needs your own {' '.join(f'--set {name}=...' for name in missing)}")


def _with_values(text: str, values: Mapping[str, str]) -> str:
    if not values:
        return text
    # Only inside a string, where a quote, a slash or such comes first, so that no HCL name is touched.
    olds = "|".join(map(re.escape, sorted(values, key=len, reverse=True)))
    return re.sub(rf'(?<=["/@.:])({olds})(?![\w-])', lambda found: values[found[1]], text)


def _with_unique_names(config: str, provider: str, prefix: str) -> str:
    """Relies on the layout that `terraform fmt` gives."""
    lines, kind = [], ""
    for line in config.splitlines():
        if re.match(r"\w", line):
            opening = re.match(rf'(?:resource|data) "({provider}_\w+)"', line)
            kind = opening[1] if opening and not re.fullmatch(_NAMED_WITHIN_PARENT, opening[1]) else ""
            if kind and re.search(rf"\{{.*\b({'|'.join(_NAMES)})\s*=", line):
                raise Skipped(f"the name of a {kind} is not on a line of its own")
        named = re.fullmatch(rf"(  (?:{'|'.join(_NAMES)})\s*= )(.*)", line)
        # A name that comes from another resource is unique already.
        if kind and named and not re.search(rf"\b{provider}_\w+\.", named[2]):
            name = named[2]
            if name.startswith("<<") or "#" in name or name.count("(") != name.count(")"):
                raise Skipped(f"the name of a {kind} is not one plain line")
            line = f'{named[1]}({name}) == null ? null : format("{prefix}-%s", {name})'
        lines.append(line)
    return "\n".join(lines) + "\n"
