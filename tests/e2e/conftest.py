import itertools

import pytest

from tasks.terraform import Workspace, install, replaced_by


@pytest.fixture(scope="session")
def mirror(tmp_path_factory):
    """Installs a bundled provider, once, under the address of the one that it replaces."""
    mirrors = {}

    def installed(provider):
        if provider not in mirrors:
            source = replaced_by(provider)
            mirrors[provider] = install(provider, tmp_path_factory.mktemp(provider), source)
        return mirrors[provider]

    return installed


@pytest.fixture
def workspace(mirror, tmp_path):
    """`workspace("aws", cloud, config)` gives an initialised Workspace that points at an open stand-in."""
    numbers = itertools.count()

    def make(provider, cloud, config, cli="terraform"):
        return Workspace(tmp_path / f"workspace-{next(numbers)}", config, mirror(provider), cloud, cli)

    return make
