"""What applies to every request: the key, the rate limit and the watch for overlaps."""

import re
import threading
import time
from typing import Any

from clouds.fastly import blocks, domains, products, services, tls
from clouds.fastly.account import Account, Refusal
from clouds.fastly.state import NOW_SECONDS
from clouds.kit import Request, Response, reply

HOUR = 3600
ROUTES = {
    "service": services.route,
    "rate-limiters": blocks.route_limiter,
    "enabled-products": products.route,
    "domain-management": domains.route,
    "tls": tls.route,
}


class StandIn(Account):
    variable_prefixes = ("FASTLY_",)

    def __init__(self) -> None:
        super().__init__()
        self.overlaps: list[tuple[Request, Request]] = []
        self._in_flight: dict[int, Request] = {}
        self._watch = threading.Lock()

    def environment(self) -> dict[str, str]:
        return {"FASTLY_API_KEY": self.token or "example-fastly-key", "FASTLY_API_URL": self.url}

    def objects(self) -> list[str]:
        return [
            *(f"service {service.id}" for service in self.state.live_services),
            *(f"domain {domain}" for domain in self.state.domains),
            *(f"subscription {subscription}" for subscription in self.state.subscriptions),
        ]

    def plant(self, service_id: str, kind: str, name: str, **fields: Any) -> None:
        service = self.state.services[service_id]
        version = service.active_version or service.versions[-1]
        version.of_kind(kind)[name] = {**blocks.blank(self, kind), **fields, "name": name}
        blocks.make_room(service, kind, version.blocks[kind][name])

    def answer(self, request: Request) -> Response | None:
        if not re.match("/service/(?!search$).", request.path):
            return super().answer(request)
        with self._watch:
            rivals = [other for other in self._in_flight.values() if other.segments[1] == request.segments[1]]
            self.overlaps += [(other, request) for other in rivals]
            self._in_flight[id(request)] = request
        try:
            return super().answer(request)
        finally:
            with self._watch:
                del self._in_flight[id(request)]

    def handle(self, request: Request) -> Response:
        key = request.headers.get("fastly-key", "")
        if not re.fullmatch(r"\S+", key) or self.token not in (None, key):
            return reply(401, {"msg": "Provided credentials are missing or invalid"})
        if request.method == "GET":
            return self._route(request)
        reset = (int(time.time() if self.limited else NOW_SECONDS) // HOUR + 1) * HOUR
        if self.limited:
            self.state.writes[reset] += 1
        remaining = self.writes_per_hour - self.state.writes[reset]
        response = self._route(request) if remaining >= 0 else reply(429, {"msg": "Too many requests"})
        response.headers |= {"Fastly-RateLimit-Remaining": str(max(remaining, 0)), "Fastly-RateLimit-Reset": str(reset)}
        return response

    def _route(self, request: Request) -> Response:
        is_routed = request.segments[0] in ROUTES
        try:
            response = ROUTES[request.segments[0]](self, request, request.segments[1:]) if is_routed else None
        except Refusal as refusal:
            return reply(refusal.status, refusal.body)
        return response or reply(404, {"msg": "Route not found"})
