"""Issues access tokens, and checks them."""

import base64
import json
import re
import time
from dataclasses import dataclass

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import padding

from clouds.kit import Request, Response, reply
from clouds.stackit import keys
from clouds.stackit.state import Json, Knobs

LONG_LIVED_TOKEN = "stackit-long-lived-token"
FEDERATED_TOKEN = "stackit-federated-token"
KEY_GRANT = "urn:ietf:params:oauth:grant-type:jwt-bearer"
WORKLOAD_ASSERTION = "urn:schwarz:params:oauth:client-assertion-type:workload-jwt"
_CLOCK_SKEW_SECONDS = 60


def sign(claims: Json, key_id: str = keys.KEY_ID) -> str:
    header = {"alg": "RS512", "typ": "JWT", "kid": key_id}
    signed = b".".join(_encode(json.dumps(part).encode()) for part in (header, claims))
    return (signed + b"." + _encode(keys.pair().sign(signed, padding.PKCS1v15(), hashes.SHA512()))).decode()


def _encode(data: bytes) -> bytes:
    return base64.urlsafe_b64encode(data).rstrip(b"=")


def _verify(assertion: str) -> None:
    """Raises ValueError with the reason for refusing it."""
    _demand(re.fullmatch(r"[\w-]+\.[\w-]+\.[\w-]+", assertion, re.ASCII), "The assertion is not a JWT")
    header_json, claims_json, signature = (base64.urlsafe_b64decode(part + "==") for part in assertion.split("."))
    header, claims = json.loads(header_json), json.loads(claims_json)
    _demand(isinstance(header, dict) and isinstance(claims, dict), "The assertion is not a JWT")
    _demand(header.get("alg") == "RS512", "The assertion must be signed with RS512")
    _demand(header.get("kid") == keys.KEY_ID, f"Key with kid {header.get('kid')} was not found")
    try:
        signed = assertion.rpartition(".")[0].encode()
        keys.pair().public_key().verify(signature, signed, padding.PKCS1v15(), hashes.SHA512())
    except InvalidSignature:
        raise ValueError("The signature does not match the key") from None
    for name, value in keys.CLAIMS.items():
        _demand(claims.get(name) == value, f"Claim {name} does not match the key")
    for name, kind in (("jti", str), ("iat", int), ("exp", int)):
        _demand(isinstance(claims.get(name), kind), f"Claim {name} is missing")
    _demand(claims["iat"] <= time.time() + _CLOCK_SKEW_SECONDS, "The assertion is not valid yet")
    _demand(claims["exp"] > time.time(), "The assertion has expired")


def _demand(condition: object, reason: str) -> None:
    if not condition:
        raise ValueError(reason)


def _form(request: Request) -> dict[str, str]:
    is_form = request.headers.get("content-type", "").startswith("application/x-www-form-urlencoded")
    return request.form if is_form else {}


@dataclass
class _Issued:
    served: int = 0
    expired: bool = False


class Tokens:
    """A token ends by use or by `expire`. Its stated lifetime is for the client alone, so no test races a clock."""

    def __init__(self, knobs: Knobs) -> None:
        self._knobs = knobs
        self._issued: dict[str, _Issued] = {}
        self._refresh_tokens: set[str] = set()

    def for_key(self, request: Request) -> Response:
        form = _form(request)
        try:
            if form.get("grant_type") == "refresh_token":
                _demand(form.get("refresh_token") in self._refresh_tokens, "The refresh token is not valid")
                self._refresh_tokens.remove(form["refresh_token"])
            else:
                _demand(form.get("grant_type") == KEY_GRANT, "The form needs a supported grant_type")
                _verify(form.get("assertion", ""))
        except ValueError as error:
            body = {"timeStamp": "2026-01-01T00:00:00.000000000", "path": "/token", "status": 400}
            return reply(400, {**body, "error": "Bad Request", "message": str(error)})
        refresh_token = self._mint("refresh")
        self._refresh_tokens.add(refresh_token)
        return reply(200, {**self._grant(), "scope": "", "refresh_token": refresh_token})

    def for_workload(self, request: Request) -> Response:
        form = _form(request)
        if form.get("grant_type") != "client_credentials":
            return reply(400, {"error": "unsupported_grant_type"})
        expected = {
            "client_id": keys.EMAIL,
            "client_assertion_type": WORKLOAD_ASSERTION,
            "client_assertion": FEDERATED_TOKEN,
        }
        for name, value in expected.items():
            if form.get(name) != value:
                return reply(401, {"error": "invalid_client", "error_description": f"{name} is not accepted"})
        return reply(200, self._grant())

    def objection(self, request: Request) -> str | None:
        """Why the request is not let in."""
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme != "Bearer":
            return "Jwt is missing"
        if token == LONG_LIVED_TOKEN:
            return None
        if token not in self._issued:
            return "Jwks doesn't have key to match kid or alg from Jwt"
        issued, limit = self._issued[token], self._knobs.token_requests
        issued.served += 1
        return "Jwt is expired" if issued.expired or (limit is not None and issued.served > limit) else None

    def expire(self) -> None:
        for issued in self._issued.values():
            issued.expired = True

    def _grant(self) -> Json:
        token = self._mint("access")
        self._issued[token] = _Issued()
        return {"access_token": token, "token_type": "Bearer", "expires_in": self._knobs.token_lifetime}

    def _mint(self, use: str) -> str:
        now = int(time.time())
        claims = {"sub": keys.CLAIMS["sub"], "email": keys.EMAIL, "jti": f"{use}-{len(self._issued)}"}
        return sign({**claims, "iat": now, "exp": now + self._knobs.token_lifetime}, key_id="issuer")
