"""A real Gitea on loopback, behind the usual request log. It makes no outbound call, and gives two items a page."""

import http.client
import os
import pwd
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any, NoReturn, Self

from clouds.kit import Cloud, Request, Response

USER, PASSWORD = "owner", "test-password-1"
SETTINGS = """
RUN_MODE = prod
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = {url}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = {data}/gitea.db
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[cron]
ENABLED = false
[cron.update_checker]
ENABLED = false
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
[mailer]
ENABLED = false
[mirror]
ENABLED = false
[repository]
DISABLE_MIGRATIONS = true
[webhook]
ALLOWED_HOST_LIST = loopback
[openid]
ENABLE_OPENID_SIGNIN = false
[actions]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[api]
MAX_RESPONSE_ITEMS = 2
"""


class StandIn(Cloud):
    origin = "live"
    variable_prefixes = ("GITEA_",)

    def __enter__(self) -> Self:
        super().__enter__()
        self._data = Path(tempfile.mkdtemp(prefix="gitea", dir="/tmp"))
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._port = free.getsockname()[1]
        (self._data / "app.ini").write_text(SETTINGS.format(port=self._port, url=self.url, data=self._data))
        # Gitea refuses to run as root, and another user may be unable to reach the tools' folder.
        shutil.copy(os.environ["GITEA"], self._data / "gitea")
        self._user = pwd.getpwuid(os.getuid()) if os.getuid() else pwd.getpwnam("nobody")
        for path in [self._data, *self._data.iterdir()]:
            os.chown(path, self._user.pw_uid, -1)
        self._finish("migrate")
        account = ["--username", USER, "--password", PASSWORD, "--email", "owner@example.invalid"]
        self._finish("admin", "user", "create", "--admin", "--must-change-password=false", *account)
        self.token = self._finish("admin", "user", "generate-access-token", "-u", USER, "--scopes", "all", "--raw")
        self._process = self._start("web", stdout=subprocess.DEVNULL)
        while not self._is_up():
            assert self._process.poll() is None, "Gitea did not start"
            time.sleep(0.1)
        return self

    def __exit__(self, *_: object) -> None:
        super().__exit__()
        self._process.kill()
        self._process.wait()
        shutil.rmtree(self._data, ignore_errors=True)

    def _start(self, *arguments: str, stdout: int) -> subprocess.Popen[str]:
        command = ["./gitea", "-w", str(self._data), "-c", "app.ini", *arguments]
        variables = {"HOME": str(self._data), "USER": self._user.pw_name, "PATH": os.defpath}
        user: dict[str, Any] = {} if os.getuid() else {"user": self._user.pw_uid, "group": self._user.pw_gid}
        return subprocess.Popen(command, cwd=self._data, env=variables, text=True, stdout=stdout, **user)

    def _finish(self, *arguments: str) -> str:
        """Gives the last word that the command printed."""
        process = self._start(*arguments, stdout=subprocess.PIPE)
        printed = process.communicate()[0]
        assert process.returncode == 0, printed
        return "".join(printed.split()[-1:])

    def _is_up(self) -> bool:
        try:
            return self.handle(Request("GET", "/api/healthz", {}, b"")).status == 200
        except ConnectionError:
            return False

    def environment(self) -> dict[str, str]:
        return {"GITEA_URL": self.url, "GITEA_TOKEN": self.token, "GITEA_USERNAME": USER, "GITEA_PASSWORD": PASSWORD}

    def handle(self, request: Request) -> Response:
        connection = http.client.HTTPConnection("127.0.0.1", self._port)
        connection.request(request.method, request.target, request.body, request.headers)
        answer = connection.getresponse()
        headers = {k: v for k, v in answer.getheaders() if k.lower() not in ("content-length", "transfer-encoding")}
        response = Response(answer.status, answer.read(), headers)
        connection.close()
        return response

    def ask(self, method: str, path: str, body: bytes = b"") -> Response:
        """As its administrator, below `/api/v1`."""
        headers = {"authorization": f"token {self.token}", "content-type": "application/json"}
        return self.handle(Request(method, f"/api/v1{path}", headers, body))

    def snapshot(self) -> NoReturn:
        raise NotImplementedError("Gitea has no snapshots")
