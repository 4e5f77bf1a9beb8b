"""Sends each request to its API."""

from clouds.fly import addresses, apps, graph, limits, machines, secrets, tokens, volumes
from clouds.fly.account import Account, Refusal
from clouds.kit import Request, Response, reply

WITHIN_AN_APP = {
    "machines": machines.route,
    "volumes": volumes.route,
    "secrets": secrets.route,
    "ip_assignments": addresses.route,
}


class StandIn(Account):
    variable_prefixes = ("FLY_",)

    def environment(self) -> dict[str, str]:
        endpoints = dict.fromkeys(["FLY_API_BASE_URL", "FLY_HTTP_ENDPOINT", "FLY_FLAPS_BASE_URL"], self.url)
        return {"FLY_API_TOKEN": self.token or "fo1_example-token", **endpoints}

    def objects(self) -> list[str]:
        live = []
        for app in self.state.apps.values():
            live += [f"app {app.name}"]
            live += [f"address {address}" for address in [*app.addresses, app.shared_address] if address]
            live += [f"certificate {app.name}/{hostname}" for hostname in app.certificates]
            live += [f"volume {volume.id}" for volume in app.live_volumes]
            live += [f"machine {machine.id}" for machine in app.live_machines]
            live += [f"secret {app.name}/{name}" for name in app.secrets]
        return live

    def handle(self, request: Request) -> Response:
        try:
            response = self._route(request) or Response(404, b"404 page not found\n", {"Content-Type": "text/plain"})
        except Refusal as refusal:
            code = {"status": refusal.code} if refusal.code else {}
            response = reply(refusal.status, {"error": str(refusal), **code})
        response.headers["Fly-Request-Id"] = f"01H{self.state.next('request'):023}-ord"
        return response

    def _route(self, request: Request) -> Response | None:
        authorization = request.headers.get("authorization", "")
        if (request.method, request.path) == ("POST", "/graphql"):
            if tokens.accepted(authorization, self.token, graphql=True):
                return graph.answer(self, request)
            error = {"message": "You must be authenticated to view this.", "extensions": {"code": "UNAUTHORIZED"}}
            return reply(self.bad_token_status, {"errors": [error]})
        if request.segments[:2] != ["v1", "apps"]:
            return None
        if not tokens.accepted(authorization, self.token, graphql=False):
            raise Refusal(401, "Authenticate: token validation error")
        limits.spend(self, request.method, request.segments[1:])
        match request.segments[2:]:
            case [name, kind, *path] if kind in WITHIN_AN_APP:
                return WITHIN_AN_APP[kind](self, apps.find(self, name), request, path)
            case path:
                return apps.route(self, request, path)
