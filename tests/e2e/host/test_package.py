"""`tfwasm package`, and the network mirror that it writes."""

import json
import re
import shutil

import pytest

from clouds.aws.fronts import tls
from clouds.kit import Cloud, Response
from e2e.host.support import HEADER, things

NAMED = ["--source", "acme/probe", "--version", "2.0.0"]
FOLDER = "registry.terraform.io/acme/probe"


class Files(Cloud):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder

    def handle(self, request):
        file = self.folder.joinpath(*request.segments)
        kind = "application/json" if file.suffix == ".json" else "application/zip"
        return Response(200, file.read_bytes(), {"Content-Type": kind}) if file.is_file() else Response(404)


def archives(mirror):
    return json.loads((mirror / FOLDER / "2.0.0.json").read_text())["archives"]


@pytest.fixture(scope="module")
def packaged(built, tmp_path_factory):
    """A mirror, and the hash that the command printed."""
    mirror = tmp_path_factory.mktemp("package") / "mirror"
    run = built.run("package", built.faulty, "--out", mirror, *NAMED).ok()
    return mirror, re.search(r"h1:\S+", run.out)[0]


@pytest.mark.parametrize("cli", ["terraform", "tofu"])
def test_init_installs_from_the_mirror_and_locks_the_printed_hash(api, probe, packaged, tmp_path, cli):
    mirror, printed = packaged
    space = probe("", cli, header="")
    space.write(HEADER.replace("tfwasm.local/tfwasm", "acme") + things(["one"]))

    with Files(mirror) as files, tls(files.url, tmp_path / "authority.pem") as url:
        (space.folder / "cli.tfrc").write_text(f'provider_installation {{\n network_mirror {{ url = "{url}/" }}\n}}\n')
        space.run("init", SSL_CERT_FILE=str(tmp_path / "authority.pem")).ok()

    assert re.findall(r'"(h1:\S+)"', (space.folder / ".terraform.lock.hcl").read_text()) == [printed]
    space.apply().ok()
    assert len(api.objects()) == 1


def test_the_same_input_gives_the_same_zip_and_platforms_merge(built, packaged, tmp_path):
    mirror, printed = packaged
    foreign = shutil.copytree(mirror, tmp_path / "foreign")
    for archive in foreign.rglob("*.zip"):
        archive.rename(archive.with_name("terraform-provider-probe_2.0.0_freebsd_arm.zip"))
    elsewhere, merged = built.copy(tmp_path / "elsewhere"), tmp_path / "merged"

    run = built.run("package", elsewhere, "--out", merged, "--merge", foreign, *NAMED).ok()

    assert printed in run.out
    [(platform, own)] = archives(mirror).items()
    assert archives(merged) == {
        platform: own,
        "freebsd_arm": {**own, "url": "terraform-provider-probe_2.0.0_freebsd_arm.zip"},
    }
    assert json.loads((merged / FOLDER / "index.json").read_text()) == {"versions": {"2.0.0": {}}}


def test_a_published_zip_is_not_changed_and_a_broken_one_is_not_merged(built, packaged, tmp_path):
    mirror, edited = shutil.copytree(packaged[0], tmp_path / "mirror"), built.copy(tmp_path / "edited")
    edited.write_text(edited.read_text().replace('"north"', '"south"'))
    broken = tmp_path / "broken" / FOLDER / "terraform-provider-probe_2.0.0_freebsd_arm.zip"
    broken.parent.mkdir(parents=True)
    broken.write_text("<html>")

    built.run("package", edited, "--out", mirror, *NAMED).fails("--force", "lock file")
    built.run("package", edited, "--out", mirror, "--force", "--merge", tmp_path / "broken", *NAMED).fails(str(broken))

    assert archives(mirror) == archives(packaged[0])
    assert {each.name: each.read_bytes() for each in (mirror / FOLDER).iterdir()} == {
        each.name: each.read_bytes() for each in (packaged[0] / FOLDER).iterdir()
    }
