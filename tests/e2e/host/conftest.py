import fcntl
import itertools
import os
import re
import shutil

import pytest

from clouds.probe import StandIn
from e2e.host.support import HEADER, TARGET, Built, tfwasm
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
