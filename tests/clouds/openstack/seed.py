"""Fills new databases: the catalog, an ordinary user, and the rules that every new group gets."""

import json
from typing import Any

from clouds.kit import Request, Response
from clouds.openstack import accounts
from clouds.openstack.servers import Servers


class _Client:
    def __init__(self, servers: Servers, user: str, password: str, project: str) -> None:
        self._servers = servers
        self._headers = {"content-type": "application/json"}
        domain = {"id": "default"}
        identity = {
            "methods": ["password"],
            "password": {"user": {"name": user, "domain": domain, "password": password}},
        }
        auth = {"identity": identity, "scope": {"project": {"name": project, "domain": domain}}}
        login = self.send("POST", "/identity/v3/auth/tokens", {"auth": auth})
        self._headers["x-auth-token"] = login.headers["X-Subject-Token"]

    def send(self, method: str, target: str, body: Any = None) -> Response:
        request = Request(method, target, self._headers, json.dumps(body).encode() if body else b"")
        response = self._servers.send(request.segments[0], request)
        if response.status >= 300:
            raise RuntimeError(f"preparing OpenStack: {method} {target} gave {response.status}: {response.body!r}")
        return response

    def create(self, target: str, kind: str, **fields: object) -> str:
        return str(json.loads(self.send("POST", target, {kind: fields}).body)[kind]["id"])


def fill(servers: Servers) -> None:
    admin = _Client(servers, "admin", accounts.ADMIN_PASSWORD, "admin")
    for kind, name in (("network", "neutron"), ("compute", "nova")):
        service = admin.create("/identity/v3/services", "service", type=kind, name=name)
        place = {"interface": "public", "region_id": accounts.REGION, "url": servers.url(kind)}
        admin.create("/identity/v3/endpoints", "endpoint", service_id=service, **place)

    project = admin.create("/identity/v3/projects", "project", name=accounts.PROJECT, domain_id="default")
    user = admin.create(
        "/identity/v3/users", "user", name=accounts.USER, password=accounts.PASSWORD, domain_id="default"
    )
    role = json.loads(admin.send("GET", "/identity/v3/roles?name=member").body)["roles"][0]["id"]
    admin.send("PUT", f"/identity/v3/projects/{project}/users/{user}/roles/{role}")

    # Neutron's migrations would insert these, but they do not run on SQLite.
    for ethertype in ("IPv4", "IPv6"):
        admin.create(
            "/network/v2.0/default-security-group-rules",
            "default_security_group_rule",
            direction="egress",
            ethertype=ethertype,
            used_in_default_sg=True,
            used_in_non_default_sg=True,
        )

    member = _Client(servers, accounts.USER, accounts.PASSWORD, accounts.PROJECT)
    member.create(
        f"/identity/v3/users/{user}/application_credentials",
        "application_credential",
        name=accounts.CREDENTIAL_NAME,
        secret=accounts.CREDENTIAL_SECRET,
    )
    # Makes the project's default group, and proves that Nova reaches Neutron.
    member.send("GET", "/compute/v2.1/os-security-groups")
