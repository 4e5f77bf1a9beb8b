"""A fake of STACKIT's network load balancer API (v2) and its token endpoints.

Knobs, as attributes of the stand-in:

    bad_addresses       public or target addresses that give STATUS_ERROR after a 200 (192.0.2.66, 203.0.113.66)
    pending_reads       how many reads show STATUS_PENDING after a create or an update (2)
    keeps_errors        whether `errors` stay after an update until it has settled; no source tells (False)
    exclusive_addresses whether a new balancer fails on a public address that another has; assumed (False)
    terminating_reads   how many reads show STATUS_TERMINATING after a delete (1)
    empty_form          how empty values are sent: "observed", "absent", "null" or "zero" (see `messages.render`)
    fills_idle_timeouts whether listeners come back with the default idle timeout spelled out (False)
    max_balancers       the quota of a project in a region (10); past it, a create answers 429
    max_credentials     the same for credentials (10)
    page_size           the length of a page when the request names none (100)
    forbidden_projects  project ids that answer 403
    token_lifetime      in seconds, as the token and `expires_in` state it (3600)
    token_requests      how many requests a token serves before it answers 401 (None: no limit)

`expire_tokens()` ends every issued token, `touch(name)` makes a client's version stale, and `write_key(path)` saves
a service account key. `auth.LONG_LIVED_TOKEN` and `auth.FEDERATED_TOKEN` serve the two other ways to log in.

No error body of this API has been observed, so the messages are ours. Where the documents are silent, the fake
refuses: unknown members, a listener's `name`, and deleting a credential that a balancer uses.
"""

import json
import re
from pathlib import Path

from clouds.kit import Cloud, Request, Response, reply
from clouds.stackit import auth, keys, messages
from clouds.stackit.balancers import Balancers, plans
from clouds.stackit.credentials import Credentials
from clouds.stackit.errors import Refusal, require
from clouds.stackit.state import Json, Knobs, State

_REGIONS = ("eu01", "eu02")


class StandIn(Cloud, Knobs):
    variable_prefixes = ("STACKIT_",)
    state: State

    def __init__(self) -> None:
        Cloud.__init__(self)
        Knobs.__init__(self)
        self.state = State()
        self._tokens = auth.Tokens(self)
        self._answered = 0

    def stop_target(self, address: str) -> None:
        """Switches a server off, which its balancers report as their own error.

        Source: the reply in stackitcloud/terraform-provider-stackit issue 265. That a later stop counts is assumed.
        """
        self.bad_addresses.add(address)
        for project in self.state.projects.values():
            for balancer in project.balancers.values():
                Balancers(self.state, project, self).settle(balancer)

    def environment(self) -> dict[str, str]:
        return {
            "STACKIT_SERVICE_ACCOUNT_KEY": json.dumps(keys.key_file()),
            "STACKIT_TOKEN_BASEURL": f"{self.url}/token",
            "STACKIT_IDP_TOKEN_ENDPOINT": f"{self.url}/oauth/v2/token",
            "STACKIT_LOADBALANCER_CUSTOM_ENDPOINT": self.url,
        }

    def write_key(self, path: Path, *, private_key: keys.Encoding | None = "pkcs8") -> Path:
        """Saves a key that names this token endpoint. With no private key in it, use `keys.private_pem`."""
        key = keys.key_file(private_key)
        key["credentials"]["tokenEndpoint"] = f"{self.url}/token"
        path.write_text(json.dumps(key, indent=2) + "\n")
        return path

    def expire_tokens(self) -> None:
        self._tokens.expire()

    def touch(self, name: str) -> None:
        """Gives the balancer a new version, as someone else's update would."""
        for project in self.state.projects.values():
            if name in project.balancers:
                project.balancers[name].value["version"] = self.state.next_version()

    def objects(self) -> list[str]:
        projects = self.state.projects.values()
        balancers = [f"load-balancer {name}" for project in projects for name in project.balancers]
        return balancers + [f"credential {reference}" for project in projects for reference in project.credentials]

    def handle(self, request: Request) -> Response:
        response = self._respond(request)
        self._answered += 1
        response.headers["x-trace-id"] = f"{self._answered:032x}"
        return response

    def _respond(self, request: Request) -> Response:
        if (request.method, request.path) == ("POST", "/token"):
            return self._tokens.for_key(request)
        if (request.method, request.path) == ("POST", "/oauth/v2/token"):
            return self._tokens.for_workload(request)
        if objection := self._tokens.objection(request):
            return Response(401, objection.encode(), {"Content-Type": "text/plain"})
        try:
            return reply(200, self._route(request))
        except Refusal as refusal:
            return refusal.response()

    def _route(self, request: Request) -> Json:
        match request.method, request.segments:
            case "GET", ["v2", "regions", region, "plans"] if region in _REGIONS:
                return plans(region)
            case _, ["v2", "projects", project_id, "regions", region, *route]:
                require(re.fullmatch(messages.UUID, project_id), "projectId", "must be a UUID")
                require(region in _REGIONS, "region", f"must be one of {', '.join(_REGIONS)}")
                if project_id in self.forbidden_projects:
                    raise Refusal(403, f"no access to project {project_id}")
                return self._route_in_project(request, project_id, region, route)
        raise Refusal(404, "Not Found")

    def _route_in_project(self, request: Request, project_id: str, region: str, route: list[str]) -> Json:
        project = self.state.project(project_id, region)
        balancers, credentials = Balancers(self.state, project, self), Credentials(self.state, project, self)
        match request.method, route:
            case "GET", ["load-balancers"]:
                return balancers.page(request.query)
            case "POST", ["load-balancers"]:
                return balancers.create(messages.read(request, messages.BALANCER))
            case "GET", ["load-balancers", name]:
                return balancers.get(name)
            case "PUT", ["load-balancers", name]:
                return balancers.update(name, messages.read(request, messages.BALANCER))
            case "DELETE", ["load-balancers", name]:
                return balancers.delete(name)
            case "PUT", ["load-balancers", name, "target-pools", pool]:
                return balancers.replace_pool(name, pool, messages.read(request, messages.POOL))
            case "GET", ["credentials"]:
                return credentials.all()
            case "POST", ["credentials"]:
                return credentials.create(messages.read(request, messages.CREDENTIAL))
            case "GET", ["credentials", reference]:
                return credentials.get(reference)
            case "PUT", ["credentials", reference]:
                return credentials.update(reference, messages.read(request, messages.CREDENTIAL))
            case "DELETE", ["credentials", reference]:
                return credentials.delete(reference)
            case "GET", ["quota"]:
                return {
                    "projectId": project_id,
                    "region": region,
                    "maxLoadBalancers": self.max_balancers,
                    "usedLoadBalancers": len(project.balancers),
                    "maxCredentials": self.max_credentials,
                    "usedCredentials": len(project.credentials),
                }
        raise Refusal(404, "Not Found")
