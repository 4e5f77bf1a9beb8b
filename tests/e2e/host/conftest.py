import fcntl
import itertools
import os
import re
import shutil

import pytest

from clouds.probe import StandIn
from e2e.host.support import HEADER, TARGET, Built, mirror_of_officials, official_null, tfwasm
from tasks.terraform import ROOT, Workspace

PLUGINS = ROOT / "tests" / "plugins"


def build(built):
    manifest = (PLUGINS / "tfwasm.toml").read_text()
    mended = manifest.replace('crate = "reports"', 'crate = "mended"')
    for folder, text in [(built.faulty, manifest), (built.mended, mended)]:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "tfwasm.toml").write_text(re.sub('^crate = "', f'crate = "{PLUGINS}/', text, flags=re.M))
        tfwasm("build", folder, CARGO_TARGET_DIR=TARGET, **built.cache).ok()
    shutil.copy(PLUGINS / "null.toml", built.faulty)
    built.extras.mkdir()
    extras = (PLUGINS / "extras/tfwasm.toml").read_text().replace('crate = "."', f'crate = "{PLUGINS}/extras"')
    (built.extras / "null.toml").write_text(extras)
    tfwasm("build", built.extras / "null.toml", CARGO_TARGET_DIR=TARGET, **built.cache).ok()
    tfwasm("install", built.faulty, "--mirror", built.mirror, **built.cache).ok()


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """The test provider, built and installed by whichever worker asks first."""
    own = tmp_path_factory.getbasetemp()
    shared = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own
    built = Built(shared / "probe")
    with (shared / "probe.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not built.mirror.exists():
            build(built)
    return built


@pytest.fixture(scope="session")
def officials(tmp_path_factory):
    return mirror_of_officials(tmp_path_factory.mktemp("officials"))


@pytest.fixture(scope="session")
def extras(built, tmp_path_factory):
    """Mirrors of the provider in tests/plugins/extras, by how it is installed."""
    mirrors = {}
    for how, options in {"alone": [], "overlay": ["--over", official_null()]}.items():
        mirrors[how] = tmp_path_factory.mktemp(how) / "mirror"
        built.run(
            "install", built.extras / "null.toml", "--mirror", mirrors[how], "--source", "hashicorp/null", *options
        ).ok()
    return mirrors


@pytest.fixture
def api():
    with StandIn() as cloud:
        yield cloud


@pytest.fixture
def probe(built, api, tmp_path):
    """`probe(config)` gives an initialised Workspace that points at `api`, or with `online=False` at nothing."""
    numbers = itertools.count()

    def make(config, cli="terraform", online=True, mirror=built.mirror, header=HEADER):
        space = Workspace(tmp_path / f"space-{next(numbers)}", header, mirror, api if online else None, cli)
        (space.folder / "main.tf").rename(space.folder / "versions.tf")
        space.write(config)
        space.environment.update(built.cache, TFWASM_WAIT_SCALE="0")
        return space

    return make
