"""Starts, calls and stops the three server processes."""

import contextlib
import http.client
import socket
import sqlite3
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from clouds.kit import Request, Response
from clouds.openstack import settings

_MODULES = {"identity": "keystone.wsgi.api", "network": "neutron.wsgi.api", "compute": "nova.wsgi.osapi_compute"}
_PATHS = {"identity": "/identity/v3", "network": "/network", "compute": "/compute/v2.1"}
_PER_CONNECTION = {"connection", "content-length", "transfer-encoding"}
_PATIENCE_SECONDS = 600  # the first request waits for the imports, which are slow on a busy machine


@dataclass
class Servers:
    ports: dict[str, int]

    def url(self, service: str) -> str:
        return f"http://127.0.0.1:{self.ports[service]}{_PATHS[service]}"

    def send(self, service: str, request: Request) -> Response:
        """The client's Host header goes along, so that links in the answer lead back to the stand-in."""
        connection = http.client.HTTPConnection("127.0.0.1", self.ports[service], timeout=_PATIENCE_SECONDS)
        with contextlib.closing(connection):
            headers = {name: value for name, value in request.headers.items() if name not in _PER_CONNECTION}
            connection.request(request.method, request.target, request.body or None, headers)
            answer = connection.getresponse()
            kept = {name: value for name, value in answer.getheaders() if name.lower() not in _PER_CONNECTION}
            return Response(answer.status, answer.read(), kept)


@contextlib.contextmanager
def running(venv: Path, folder: Path, public_url: str) -> Iterator[Servers]:
    """Serves the databases in `folder`, with a catalog that sends clients to `public_url`."""
    with contextlib.ExitStack() as stack:
        # Bound here and inherited, so that nobody else can take a port in between.
        listeners = {service: stack.enter_context(socket.create_server(("127.0.0.1", 0))) for service in _MODULES}
        servers = Servers({service: listener.getsockname()[1] for service, listener in listeners.items()})
        identity_url, network_url = servers.url("identity"), servers.url("network")
        settings.write(venv, folder, public_url=public_url, identity_url=identity_url, network_url=network_url)
        _point_catalog(folder, public_url, identity_url)
        for service, listener in listeners.items():
            process = stack.enter_context(_start(venv, folder, service, listener))
            stack.callback(process.kill)
            listener.close()
        for service in _MODULES:
            _await(servers, service, folder)
        yield servers


def _point_catalog(folder: Path, public_url: str, identity_url: str) -> None:
    urls = [(public_url + path, "public", service) for service, path in _PATHS.items()]
    with contextlib.closing(sqlite3.connect(folder / "keystone.db")) as database, database:
        database.executemany(
            "UPDATE endpoint SET url = ? WHERE interface = ? AND service_id IN (SELECT id FROM service WHERE type = ?)",
            [*urls, (identity_url, "internal", "identity")],
        )


def _start(venv: Path, folder: Path, service: str, listener: socket.socket) -> subprocess.Popen[bytes]:
    script = Path(__file__).with_name("serve.py")
    with (folder / f"{service}.log").open("wb") as log:
        return subprocess.Popen(
            [venv / "bin/python", "-I", script, _MODULES[service], f"/{service}", str(listener.fileno())],
            cwd=folder,
            env=settings.environment(venv, folder),
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            pass_fds=[listener.fileno()],
            start_new_session=True,  # a command that gets Ctrl-C still needs its cloud
        )


def _await(servers: Servers, service: str, folder: Path) -> None:
    with contextlib.suppress(OSError):
        if servers.send(service, Request("GET", f"/{service}/", {}, b"")).status < 400:
            return
    log = (folder / f"{service}.log").read_text(errors="replace")
    raise RuntimeError(f"OpenStack's {service} service did not start. Its log ends:\n{log[-4000:]}")
