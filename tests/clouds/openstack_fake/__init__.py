"""A fake of Keystone, and of security groups in Neutron and Nova, modelled on the servers that `openstack` runs.

Keystone is at /identity. The catalog has two regions, each with its own groups, and three interfaces, at
/REGION/INTERFACE/network and /REGION/INTERFACE/compute/v2.1: a request's path shows which endpoint a client chose.
Names and secrets are in `clouds.openstack.accounts`, and ids in `keystone`.
`objects()` leaves out what Neutron makes by itself: the default group, and a new group's two egress rules.

Knobs, as attributes of the stand-in:

    rule_conflicts  whether a rule write answers 409 while another to its group is under way (False)
    groups_in_use   group id: how many deletes are refused because a port uses the group
    address_groups  the ids that a rule may give as `remote_address_group_id` (none)
    max_groups      the quota of a region, the default group included (10)
    max_rules       the same for rules (100)
    page_size       the longest page that Neutron sends (None: no limit)
    token_lifetime  in seconds, as `expires_at` states it (3600)
    token_requests  how many requests a token serves before it answers 401 (None: no limit)

`revoke_tokens()` ends every issued token, and `issue_token()` gives one for OS_TOKEN.
"""

import contextlib
import threading
import time

from clouds.kit import Cloud, Request, Response
from clouds.openstack import accounts
from clouds.openstack_fake import keystone, neutron, nova
from clouds.openstack_fake.errors import KeystoneError, NeutronError, NovaError, Refusal
from clouds.openstack_fake.state import INTERFACES, REGIONS, Knobs, State
from clouds.openstack_fake.store import Store

# Long enough for parallel writes to meet. A client that writes in turn passes however long it is.
_RULE_WRITE_SECONDS = 0.05


class StandIn(Cloud, Knobs):
    variable_prefixes = ("OS_",)
    state: State

    def __init__(self) -> None:
        Cloud.__init__(self)
        Knobs.__init__(self)
        self.state = State()
        for region in REGIONS:
            Store(self.state, region, self).add_group({"name": "default", "description": "Default security group"})
        self._keystone = keystone.Keystone(self)
        self._rule_writers: dict[str, threading.Lock] = {}
        self._answered = 0

    def environment(self) -> dict[str, str]:
        return accounts.variables(f"{self.url}/identity/v3")

    def issue_token(self, *, scoped: bool = True) -> str:
        return self._keystone.issue(keystone.Token(["password"], scoped))

    def revoke_tokens(self) -> None:
        self._keystone.revoke_all()

    def objects(self) -> list[str]:
        found = []
        for region in self.state.regions.values():
            found += [f"security-group {key}" for key, group in region.groups.items() if group["name"] != "default"]
            found += [
                f"security-group-rule {key}" for key, rule in region.rules.items() if rule["description"] is not None
            ]
        return found

    def answer(self, request: Request) -> Response | None:
        group = self._group_of_rule_write(request) if self.rule_conflicts and self.limited else None
        if group is None:
            return super().answer(request)
        writer = self._rule_writers.setdefault(group, threading.Lock())
        if not writer.acquire(blocking=False):
            self.requests.append(request)
            message = f"Security group {group} is being changed by another request."
            if "compute" in request.segments:
                return NovaError(409, message).response()
            return NeutronError(409, "SecurityGroupConflict", message).response()
        try:
            time.sleep(_RULE_WRITE_SECONDS)
            return super().answer(request)
        finally:
            writer.release()

    def _group_of_rule_write(self, request: Request) -> str | None:
        with self._one_at_a_time, contextlib.suppress(LookupError, TypeError, ValueError):
            match request.method, request.segments:
                case "POST", [*_, "security-group-rules"]:
                    return str(request.json()["security_group_rule"]["security_group_id"])
                case "POST", [*_, "os-security-group-rules"]:
                    return str(request.json()["security_group_rule"]["parent_group_id"])
                case "DELETE", [region, *_, "security-group-rules" | "os-security-group-rules", rule]:
                    return str(self.state.regions[region].rules[rule]["security_group_id"])
        return None

    def handle(self, request: Request) -> Response:
        # Links lead back the way that the client came, which may be through a TLS front.
        origin = f"{request.headers.get('x-forwarded-proto', 'http')}://{request.headers.get('host')}"
        try:
            response = self._route(request, origin)
        except Refusal as refusal:
            response = refusal.response()
        if response.status == 401:
            response.headers["WWW-Authenticate"] = f'Keystone uri="{origin}/identity/v3"'
        self._answered += 1
        response.headers["x-openstack-request-id"] = f"req-00000000-0000-4000-8000-{self._answered:012x}"
        return response

    def _route(self, request: Request, origin: str) -> Response:
        segments = request.segments
        match segments[:-1] if segments[-1:] == [""] else segments:
            case ["identity", *route]:
                return self._keystone.handle(request, route, origin)
            case [region, interface, service, *route] if region in REGIONS and interface in INTERFACES:
                base, store = f"{origin}/{region}/{interface}/{service}", Store(self.state, region, self)
                match service, route:
                    case "network", []:
                        return neutron.versions(base)
                    case "network", ["v2.0", *route]:
                        return neutron.handle(request, route, store, self._keystone.admit(request), origin)
                    case "compute", ["v2.1"]:
                        return nova.version(base)
                    case "compute", ["v2.1", *route]:
                        return nova.handle(request, route, store, self._keystone.admit(request))
        raise KeystoneError(404, "The resource could not be found.")
