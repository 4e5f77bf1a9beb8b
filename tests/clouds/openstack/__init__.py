"""The real Keystone, Neutron and Nova, on SQLite, under /identity, /network and /compute of one address.

Requests pass through the stand-in, so its log, faults and snapshots work as they do for a fake. The first start
installs the servers under $TFWASM_TOOLS and takes minutes; later ones copy the databases that it prepared.
`objects()` leaves out what Neutron makes by itself: the default group, and a new group's two egress rules.
The user also has an application credential: `accounts.CREDENTIAL_NAME` and `accounts.CREDENTIAL_SECRET`.
"""

import contextlib
import shutil
import sqlite3
import tempfile
from pathlib import Path
from typing import Self

from clouds.kit import Cloud, Request, Response, reply
from clouds.openstack import accounts, install, servers

_OBJECTS = """
    SELECT 'security-group ' || id FROM securitygroups WHERE name != 'default'
    UNION ALL
    SELECT 'security-group-rule ' || rule.id FROM securitygrouprules rule
    JOIN standardattributes details ON details.id = rule.standard_attr_id
    WHERE details.description IS NOT NULL
"""  # Only the rules that Neutron itself puts in a group have no description at all.


class StandIn(Cloud):
    origin = "emulator"
    variable_prefixes = ("OS_",)

    def __enter__(self) -> Self:
        venv, prepared = install.ensure()
        with contextlib.ExitStack() as stack:
            self._folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tfwasm-openstack-")))
            shutil.copytree(prepared, self._folder, dirs_exist_ok=True)
            super().__enter__()
            stack.callback(super().__exit__)
            self._servers = stack.enter_context(servers.running(venv, self._folder, self.url))
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def environment(self) -> dict[str, str]:
        return accounts.variables(f"{self.url}/identity/v3")

    def handle(self, request: Request) -> Response:
        service = request.path.removeprefix("/").partition("/")[0]
        if service not in self._servers.ports:
            return reply(404, f"the services are under {', '.join(self._servers.ports)}")
        return self._servers.send(service, request)

    def objects(self) -> list[str]:
        with self._neutron_database() as database:
            return [row[0] for row in database.execute(_OBJECTS)]

    def snapshot(self) -> sqlite3.Connection:
        copy = sqlite3.connect(":memory:", check_same_thread=False)
        with self._neutron_database() as database:
            database.backup(copy)
        return copy

    def restore(self, snapshot: sqlite3.Connection) -> None:
        with self._neutron_database() as database:
            snapshot.backup(database)

    def _neutron_database(self) -> contextlib.closing[sqlite3.Connection]:
        """Nova keeps its groups here too."""
        return contextlib.closing(sqlite3.connect(self._folder / "neutron.db"))
