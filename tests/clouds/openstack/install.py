"""Installs the servers and prepares their databases, once for each recipe."""

import fcntl
import os
import shutil
import subprocess
import sys
import zlib
from pathlib import Path

from clouds.openstack import accounts, seed, servers, settings

_VERSIONS = {"keystone": "30.0.0", "neutron": "29.0.0", "nova": "34.0.0"}
_RECIPE = ("accounts.py", "install.py", "seed.py", "settings.py")
_NOT_YET = "http://127.0.0.1"  # every start writes the real addresses
_NEUTRON_TABLES = """
import sqlalchemy
from neutron.db.migration.models import head
head.get_metadata().create_all(sqlalchemy.create_engine("sqlite:///neutron.db"))
"""


def ensure() -> tuple[Path, Path]:
    """The servers' virtual environment, and a folder of databases to copy."""
    if "TFWASM_TOOLS" not in os.environ:
        raise RuntimeError("TFWASM_TOOLS is not set: start OpenStack through ./x")
    release = "-".join(name + version for name, version in _VERSIONS.items())
    home = Path(os.environ["TFWASM_TOOLS"]).absolute() / f"openstack-{release}"
    home.mkdir(parents=True, exist_ok=True)
    recipe = zlib.crc32(b"".join(Path(__file__).with_name(name).read_bytes() for name in _RECIPE))
    venv, prepared = home / "venv", home / f"prepared-{recipe}"
    with (home / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (venv / ".ready").exists():
            print("installing Keystone, Neutron and Nova (once; a few minutes)", file=sys.stderr)
            _install(venv)
        if not prepared.exists():
            print("preparing OpenStack's databases (once; a few minutes)", file=sys.stderr)
            draft = home / "draft"
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            _prepare(venv, draft)
            draft.rename(prepared)
    return venv, prepared


def _install(venv: Path) -> None:
    packages = [f"{name}=={version}" for name, version in _VERSIONS.items()]
    _run(venv.parent, None, sys.executable, "-m", "venv", "--clear", str(venv))
    _run(venv.parent, None, f"{venv}/bin/pip", "install", "--prefer-binary", *packages)
    (venv / ".ready").touch()


def _prepare(venv: Path, folder: Path) -> None:
    settings.write(venv, folder, public_url=_NOT_YET, identity_url=_NOT_YET, network_url=_NOT_YET)
    keystone = ["keystone-manage", "--config-file=keystone.conf"]
    nova = ["nova-manage", "--config-file=nova.conf"]
    owner = [f"--keystone-user={os.getuid()}", f"--keystone-group={os.getgid()}"]
    bootstrap = [
        *keystone,
        "bootstrap",
        f"--bootstrap-password={accounts.ADMIN_PASSWORD}",
        f"--bootstrap-region-id={accounts.REGION}",
        f"--bootstrap-public-url={_NOT_YET}",
        f"--bootstrap-internal-url={_NOT_YET}",
    ]
    for command in (
        [*keystone, "db_sync"],
        [*keystone, "fernet_setup", *owner],
        [*keystone, "credential_setup", *owner],
        [*bootstrap, "--bootstrap-role-name=admin"],
        [*bootstrap, "--bootstrap-role-name=service"],  # or Neutron refuses Nova's calls
        ["python", "-c", _NEUTRON_TABLES],
        [*nova, "api_db", "sync"],
        [*nova, "db", "sync"],
    ):
        _run(folder, settings.environment(venv, folder), *command)
    with servers.running(venv, folder, _NOT_YET) as started:
        seed.fill(started)


def _run(folder: Path, environment: dict[str, str] | None, *command: str) -> None:
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(f"{' '.join(command)} failed:\n{(done.stdout + done.stderr)[-4000:]}")
