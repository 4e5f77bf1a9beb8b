"""What every stand-in shares: a loopback server, a request log, fault injection and control routes.

Control routes, for tests in another process:

    GET  /_fake/objects    what exists, as a list of "kind id" strings
    POST /_fake/snapshot   remembers the state; answers its number
    POST /_fake/restore/N  returns to snapshot N
    POST /_fake/unlimited  turns off whatever depends on the wall clock, such as rate limits
    POST /_fake/fail/HOW/N lets N requests pass, then fails one: `refused` with a 403; or it has its effect, and its
                           answer is `lost` or `garbled`; or it is lost, and all later ones get a 503 (`outage`)
    POST /_fake/mend       ends that; answers the requests since, in a few words each
"""

import copy
import http.server
import json
import sys
import threading
import urllib.parse
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self


@dataclass
class Request:
    method: str
    target: str  # the path and query as they were sent
    headers: dict[str, str]  # with lower-case names
    body: bytes

    @property
    def path(self) -> str:
        return self.target.partition("?")[0]

    @property
    def segments(self) -> list[str]:
        return [urllib.parse.unquote(part) for part in self.path.split("/")[1:]]

    @property
    def query(self) -> dict[str, str]:
        return dict(urllib.parse.parse_qsl(self.target.partition("?")[2], keep_blank_values=True))

    @property
    def form(self) -> dict[str, str]:
        return dict(urllib.parse.parse_qsl(self.body.decode(), keep_blank_values=True))

    def json(self) -> Any:
        return json.loads(self.body) if self.body else None


@dataclass
class Response:
    status: int
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)


def reply(status: int, value: Any, headers: Mapping[str, str] | None = None) -> Response:
    """A JSON response."""
    return Response(status, json.dumps(value).encode(), {"Content-Type": "application/json", **(headers or {})})


Forward = Callable[[Request], Response]
# Answers in the cloud's place, and may call `forward` first. None closes the connection unanswered.
Fault = Callable[[Request, Forward], Response | None]


class Failing:
    """The fault of `/_fake/fail`."""

    def __init__(self, how: str, after: int) -> None:
        self.how, self.passing = how, iter(range(after, -1, -1))

    def __call__(self, request: Request, forward: Forward) -> Response | None:
        match next(self.passing, None), self.how:
            case 0, "refused":
                return Response(403, b"Refused")
            case 0, "lost" | "outage":
                forward(request)
                return None
            case 0, "garbled":
                answer = forward(request)
                return Response(answer.status, answer.body[: len(answer.body) // 2], answer.headers)
            case None, "outage":
                return Response(503, b"Unavailable")
        return forward(request)


class Cloud:
    """A stand-in, serving while it is open as a context manager."""

    origin = "fake"  # what cassettes recorded from it say; "emulator" for someone else's software
    # Variables with these prefixes could name a real account, so commands do not inherit them.
    variable_prefixes: tuple[str, ...] = ()
    state: Any = None  # all that requests can change

    def __init__(self) -> None:
        self.requests: list[Request] = []
        self.fault: Fault | None = None
        self.limited = True
        self.url = ""
        self._snapshots: list[Any] = []
        self._one_at_a_time = threading.RLock()

    def handle(self, request: Request) -> Response:
        raise NotImplementedError

    def environment(self) -> dict[str, str]:
        """The variables that point a provider here, credentials included."""
        raise NotImplementedError

    def objects(self) -> list[str]:
        """Every live object that a request made, as "kind id"."""
        raise NotImplementedError

    def parts(self) -> list[str]:
        """In the same form, what lies inside an object and may also be a resource of its own."""
        return []

    def snapshot(self) -> Any:
        return copy.deepcopy(self.state)

    def restore(self, snapshot: Any) -> None:
        self.state = copy.deepcopy(snapshot)

    def pointed_at_me(self, inherited: Mapping[str, str]) -> dict[str, str]:
        kept = {name: value for name, value in inherited.items() if not name.startswith(self.variable_prefixes)}
        # A stand-in's delays pass by number of requests, so the host's waits can be short.
        ours = {"TFWASM_ORIGIN": self.origin, "TFWASM_STAND_IN": self.url, "TFWASM_WAIT_SCALE": "0.01"}
        return {**kept, **ours, **self.environment()}

    def forward(self, request: Request) -> Response:
        with self._one_at_a_time:
            return self.handle(request)

    def answer(self, request: Request) -> Response | None:
        if request.path.startswith("/_fake/"):
            with self._one_at_a_time:
                return self._control(request.segments[1:])
        self.requests.append(request)
        return self.fault(request, self.forward) if self.fault else self.forward(request)

    def _control(self, route: list[str]) -> Response:
        match route:
            case ["objects"]:
                return reply(200, sorted(self.objects() + self.parts()))
            case ["snapshot"]:
                self._snapshots.append(self.snapshot())
                return reply(200, len(self._snapshots) - 1)
            case ["restore", number]:
                self.restore(self._snapshots[int(number)])
            case ["unlimited"]:
                self.limited = False
            case ["fail", how, after]:
                self.fault, self.requests = Failing(how, int(after)), []
            case ["mend"]:
                self.fault = None
                return reply(200, [each.form.get("Action") or f"{each.method} {each.path}" for each in self.requests])
            case _:
                return reply(404, "no such control route")
        return reply(200, None)

    def __enter__(self) -> Self:
        self._server = _Server(self)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()


class _Server(http.server.ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, cloud: Cloud) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.cloud = cloud

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Server

    def serve(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        response = self.server.cloud.answer(Request(self.command, self.path, headers, body))
        if response is None:
            self.close_connection = True
            return
        self.send_response_only(response.status)
        for name, value in {**response.headers, "Content-Length": str(len(response.body))}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(response.body)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = do_CONNECT = serve
