"""Seeded damage to each file that users write. Whatever comes of it, tfwasm ends by itself and says why."""

import json
import random
import re
import shutil

import pytest

from clouds.shop import DOCUMENT
from e2e.host.support import tfwasm
from tasks.terraform import ROOT

ROUNDS = 40
ODD = ['""', "{}", "[]", "-1", "1e999", "null", "true", '"{"', '"/*"', '"${a.b}"', '"#/"', "9" * 30, '"é\\u001b[2J"']
LOCK = 'provider "registry.terraform.io/hashicorp/aws" {\n  version = "6.46.0"\n  hashes = [\n    "h1:a=",\n  ]\n}\n'
ADOPTED = """format = 1
tfwasm = "0.2.0"
[providers.aws]
source = "hashicorp/aws"
version = "6.46.0"
hashes = ["h1:a="]
routes = ["aws_vpc"]
packages = { linux_amd64 = "h1:b=" }
"""


def damaged(text, chance):
    """Mostly in ways that still parse, so that the damage gets past the parser."""
    for _ in range(chance.randint(1, 3)):
        words = list(re.finditer(r'"[^"\n]*"|[\w./-]+', text))
        word, other = chance.choice(words), chance.choice(words)[0]
        cut = word[0][: chance.randrange(len(word[0]))] + word[0][-1]
        text = text[: word.start()] + chance.choice([chance.choice(ODD), other, other, cut]) + text[word.end() :]
    return text


def survives(file, *command, cwd):
    whole, chance = file.read_text(), random.Random(file.name)
    for _ in range(ROUNDS):
        file.write_text(text := damaged(whole, chance))
        run = tfwasm(*command, cwd=cwd)
        assert run.code == 0 or run.code in (1, 3) and run.text, f"exit {run.code} for\n{text}"
        assert "\x1b[2J" not in run.text, text
        shutil.rmtree(cwd / "made", ignore_errors=True)


def test_an_openapi_document(tmp_path):
    shutil.copy(DOCUMENT, tmp_path)
    survives(tmp_path / DOCUMENT.name, "new", "made", "--openapi", DOCUMENT.name, cwd=tmp_path)


@pytest.mark.parametrize("name", ["tfwasm.toml", "mappings/shelf.toml"])
def test_a_manifest_and_a_mapping(tmp_path, name):
    tfwasm("new", "shop", "--openapi", DOCUMENT, cwd=tmp_path).ok()
    survives(tmp_path / "shop" / name, "docs", "shop", "--out", "made", cwd=tmp_path)


@pytest.mark.parametrize("name", ["scenario.toml", "cassettes/update/acme.json"])
def test_a_scenario_and_a_cassette(tmp_path, name):
    shutil.copytree(ROOT / "tests/released/0.1.0/acme", tmp_path, dirs_exist_ok=True)
    survives(tmp_path / "scenarios/note" / name, "test", cwd=tmp_path)


@pytest.mark.parametrize("name", ["tfwasm.providers.toml", ".terraform.lock.hcl"])
def test_what_adopt_writes(tmp_path, name):
    (tmp_path / "main.tf.json").write_text(json.dumps({}))
    (tmp_path / ".terraform.lock.hcl").write_text(LOCK)
    (tmp_path / "tfwasm.providers.toml").write_text(ADOPTED)
    # The command gets as far as `init`, which then fails and fetches nothing.
    survives(tmp_path / name, "leave", "aws", "--cli", "false", cwd=tmp_path)
