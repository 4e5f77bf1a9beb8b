"""Logins, tokens and the catalog, for one user with one project."""

import datetime
from dataclasses import dataclass, field

from clouds.kit import Request, Response, reply
from clouds.openstack import accounts
from clouds.openstack_fake.errors import KeystoneError, member
from clouds.openstack_fake.state import INTERFACES, PROJECT_ID, REGIONS, Json, Knobs

USER_ID = "000000000000400080000000000000b2"
CREDENTIAL_ID = "000000000000400080000000000000b3"
_DOMAIN = {"id": "default", "name": "Default"}
_USER = {"domain": _DOMAIN, "id": USER_ID, "name": accounts.USER}
_PROJECT = {"domain": _DOMAIN, "id": PROJECT_ID, "name": accounts.PROJECT}
_SERVICES = {"identity": "keystone", "network": "neutron", "compute": "nova"}
_TIME = "%Y-%m-%dT%H:%M:%S.000000Z"


@dataclass
class Token:
    methods: list[str]
    scoped: bool
    served: int = 0
    revoked: bool = False
    issued_at: datetime.datetime = field(default_factory=lambda: datetime.datetime.now(datetime.UTC))


class Keystone:
    """A token ends by use or by revocation. Its stated lifetime is for the client alone, so no test races a clock."""

    def __init__(self, knobs: Knobs) -> None:
        self._knobs = knobs
        self._tokens: dict[str, Token] = {}

    def handle(self, request: Request, route: list[str], origin: str) -> Response:
        match request.method, route:
            case "GET", []:
                return reply(300, {"versions": {"values": [_version(origin)]}}, {"Location": f"{origin}/identity/v3/"})
            case "GET", ["v3"]:
                return reply(200, {"version": _version(origin)})
            case "POST", ["v3", "auth", "tokens"]:
                return self._describe(201, self.issue(self._log_in(member(request, "auth"))), origin)
            case "GET", ["v3", "auth", "tokens"]:
                self.admit(request)
                return self._describe(200, request.headers.get("x-subject-token", ""), origin)
            case "DELETE", ["v3", "auth", "tokens"]:
                self.admit(request)
                self._find(request.headers.get("x-subject-token", "")).revoked = True
                return Response(204)
        raise KeystoneError(404, "The resource could not be found.")

    def issue(self, token: Token) -> str:
        text = f"gAAAAA-fake-keystone-token-{len(self._tokens):06}"
        self._tokens[text] = token
        return text

    def revoke_all(self) -> None:
        for token in self._tokens.values():
            token.revoked = True

    def admit(self, request: Request) -> Token:
        token, limit = self._tokens.get(request.headers.get("x-auth-token", "")), self._knobs.token_requests
        if token is None or token.revoked or (limit is not None and token.served >= limit):
            raise _unauthorized()
        token.served += 1
        return token

    def _find(self, text: object) -> Token:
        token = self._tokens.get(str(text))
        if token is None or token.revoked:
            raise KeystoneError(404, "Failed to validate token" if token else "Could not recognize Fernet token")
        return token

    def _log_in(self, auth: object) -> Token:
        if not isinstance(auth, dict):
            raise _expected("auth", "request body")
        identity, scope = _part(auth, "identity", "auth"), auth.get("scope")
        match identity.get("methods"):
            case ["password"]:
                user = _part(_part(identity, "password", "identity"), "user", "password")
                _check_named(user, _USER, "identity/password/user")
                _allow(user.get("password") == accounts.PASSWORD)
                methods = ["password"]
            case ["token"]:
                earlier = self._find(_part(identity, "token", "identity").get("id"))
                if "application_credential" in earlier.methods:
                    raise KeystoneError(403, "A token from an application credential cannot be exchanged.")
                methods = ["token", "password"]
            case ["application_credential"]:
                _check_credential(_part(identity, "application_credential", "identity"), scope)
                return Token(["application_credential"], scoped=True)
            case _:
                raise _unauthorized()
        if scope is None or scope == "unscoped":
            return Token(methods, scoped=False)
        _allow("project" in _part(auth, "scope", "auth"))
        _check_named(_part(scope, "project", "scope"), _PROJECT, "scope/project")
        return Token(methods, scoped=True)

    def _describe(self, status: int, text: str, origin: str) -> Response:
        token = self._find(text)
        body: Json = {
            "methods": token.methods,
            "user": {**_USER, "password_expires_at": None},
            "audit_ids": [f"audit-{text[-6:]}"],
            "expires_at": (token.issued_at + datetime.timedelta(seconds=self._knobs.token_lifetime)).strftime(_TIME),
            "issued_at": token.issued_at.strftime(_TIME),
        }
        if token.scoped:
            roles = [{"id": f"{number:032x}", "name": name} for number, name in enumerate(("member", "reader"), 1)]
            body |= {"project": _PROJECT, "is_domain": False, "roles": roles, "catalog": _catalog(origin)}
        if "application_credential" in token.methods:
            body["application_credential"] = {"id": CREDENTIAL_ID, "name": accounts.CREDENTIAL_NAME, "restricted": True}
        return reply(status, {"token": body}, {"X-Subject-Token": text})


def _check_credential(credential: Json, scope: object) -> None:
    if not credential.get("id"):
        user = _part(credential, "user", "application credential")
        _check_named(user, _USER, "identity/application_credential/user")
        _allow(credential.get("name") == accounts.CREDENTIAL_NAME)
    elif credential["id"] != CREDENTIAL_ID:
        raise KeystoneError(404, f"Could not find Application Credential: {credential['id']}.")
    _allow(credential.get("secret") == accounts.CREDENTIAL_SECRET)
    if scope is not None:
        reason = "Application credentials cannot request a scope."
        refusal = KeystoneError(401, f"Error authenticating with application credential: {reason}")
        refusal.body["error"]["identity"] = {}
        raise refusal


def _check_named(given: Json, known: Json, path: str) -> None:
    """An id is enough. A name needs its domain."""
    key = next((key for key in ("id", "name") if given.get(key)), None)
    if key is None:
        raise KeystoneError(400, f"Invalid input for field {path}: id or name must be present.")
    if key == "name" and "domain" in known:
        _check_named(_part(given, "domain", path.rpartition("/")[2]), known["domain"], f"{path}/domain")
    _allow(given[key] == known[key])


def _part(whole: Json, name: str, where: str) -> Json:
    part = whole.get(name)
    if not isinstance(part, dict):
        raise _expected(name, where)
    return part


def _expected(name: str, where: str) -> KeystoneError:
    return KeystoneError(400, f"Expecting to find {name} in {where}.")


def _allow(condition: bool) -> None:
    if not condition:
        raise _unauthorized()


def _unauthorized() -> KeystoneError:
    return KeystoneError(401, "The request you have made requires authentication.")


def _version(origin: str) -> Json:
    return {
        "id": "v3.14",
        "status": "stable",
        "updated": "2020-04-07T00:00:00Z",
        "links": [{"rel": "self", "href": f"{origin}/identity/v3/"}],
        "media-types": [{"base": "application/json", "type": "application/vnd.openstack.identity-v3+json"}],
    }


def _catalog(origin: str) -> list[Json]:
    def endpoint(kind: str, region: str, interface: str) -> Json:
        path = "identity/v3" if kind == "identity" else f"{region}/{interface}/{kind}"
        url = f"{origin}/{path}{'/v2.1' if kind == 'compute' else ''}"
        return {
            "id": f"{kind}-{region}-{interface}",
            "interface": interface,
            "region_id": region,
            "url": url,
            "region": region,
        }

    return [
        {
            "endpoints": [endpoint(kind, region, interface) for region in REGIONS for interface in INTERFACES],
            "id": kind,
            "type": kind,
            "name": name,
        }
        for kind, name in _SERVICES.items()
    ]
