"""The endpoints that issue access tokens, and the check of a token on every other call."""

import base64
import datetime
import functools
import json
import re
import time

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import padding, rsa

from clouds.google import bodies
from clouds.google.errors import OAuthRefusal, Refusal
from clouds.google.model import ACCESS_TOKEN, PROJECT, USER, Google, Grant, Json, uuid_of
from clouds.kit import Request

SERVICE_ACCOUNT = f"terraform@{PROJECT}.iam.gserviceaccount.com"
KEY_ID = "0123456789abcdef0123456789abcdef01234567"
CLIENT = {"client_id": "fake-client.apps.googleusercontent.com", "client_secret": "fake-client-secret"}
REFRESH_TOKEN = "1//fake+refresh-token"
AUDIENCE = "//iam.googleapis.com/projects/123456789012/locations/global/workloadIdentityPools/pool/providers/oidc"
SUBJECT_TOKEN = "fake-subject-token"
SUBJECT_TOKEN_TYPE = "urn:ietf:params:oauth:token-type:jwt"
SUBJECT_HEADER = {"x-subject-secret": "fake-subject-secret"}

_ACCESS_TOKEN_TYPE = "urn:ietf:params:oauth:token-type:access_token"
_SCOPE = "https://www.googleapis.com/auth/"
_API_SCOPES = {"compute": "compute", "dns": "ndev.clouddns.readwrite", "iamcredentials": "iam"}
_CLOCK_SKEW = 300


@functools.cache
def signing_key() -> rsa.RSAPrivateKey:
    """Made on first use, so that no private key is ever committed."""
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


def authenticate(cloud: Google, request: Request) -> str:
    """Who is calling."""
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    if scheme != "Bearer":
        raise Refusal(401, "required", "Request is missing required authentication credential.")
    if token == ACCESS_TOKEN:
        return USER
    held = cloud.state.grants.get(token)
    if not held or held.revoked or (cloud.token_uses is not None and held.uses >= cloud.token_uses):
        raise Refusal(401, "authError", "Request had invalid authentication credentials.")
    if not {_SCOPE + "cloud-platform", _SCOPE + _API_SCOPES[request.segments[0]]} & set(held.scopes):
        raise Refusal(403, "insufficientPermissions", "Request had insufficient authentication scopes.")
    held.uses += 1
    return held.identity


def _issue(cloud: Google, kind: str, identity: str, scopes: list[str]) -> Json:
    token = f"ya29.{uuid_of(('token', len(cloud.state.grants)))}"
    cloud.state.grants[token] = Grant(kind, identity, scopes)
    return {"access_token": token, "expires_in": cloud.token_lifetime, "token_type": "Bearer"}


def _parameters(request: Request) -> Json:
    """From a form, or from JSON with names in either case."""
    kind = request.headers.get("content-type", "").partition(";")[0]
    try:
        if kind == "application/x-www-form-urlencoded":
            return request.form
        if kind == "application/json" and isinstance(body := request.json(), dict):
            return {re.sub("(?=[A-Z])", "_", key).lower(): value for key, value in body.items()}
    except ValueError:
        pass
    raise OAuthRefusal(400, "invalid_request", "The body must be a form or a JSON object.")


def grant(cloud: Google, request: Request) -> Json:
    given = _parameters(request)
    match given.get("grant_type"):
        case "urn:ietf:params:oauth:grant-type:jwt-bearer":
            return _issue(cloud, "jwt-bearer", SERVICE_ACCOUNT, _asserted_scopes(cloud, str(given.get("assertion"))))
        case "refresh_token":
            return _refresh(cloud, request, given)
    raise OAuthRefusal(400, "unsupported_grant_type", f"Invalid grant_type: {given.get('grant_type', '')}")


def _refresh(cloud: Google, request: Request, given: Json) -> Json:
    basic = "Basic " + base64.b64encode(":".join(CLIENT.values()).encode()).decode()
    if request.headers.get("authorization") != basic and any(given.get(key) != CLIENT[key] for key in CLIENT):
        raise OAuthRefusal(401, "invalid_client", "The OAuth client was not found.")
    if given.get("refresh_token") != REFRESH_TOKEN:
        raise OAuthRefusal(400, "invalid_grant", "Token has been expired or revoked.")
    return _issue(cloud, "refresh_token", USER, [_SCOPE + "cloud-platform", _SCOPE + "userinfo.email"])


def _asserted_scopes(cloud: Google, assertion: str) -> list[str]:
    try:
        if not re.fullmatch(r"[\w-]+\.[\w-]+\.[\w-]+", assertion):
            raise ValueError("not three parts of unpadded base64url")
        head, payload, signature = (base64.urlsafe_b64decode(part + "==") for part in assertion.split("."))
        signed = assertion.rpartition(".")[0].encode()
        signing_key().public_key().verify(signature, signed, padding.PKCS1v15(), hashes.SHA256())
        header, claims = json.loads(head), json.loads(payload)
    except (ValueError, InvalidSignature) as error:
        raise OAuthRefusal(400, "invalid_grant", "Invalid JWT Signature.") from error
    if header.get("alg") != "RS256" or header.get("kid", KEY_ID) != KEY_ID:
        raise OAuthRefusal(400, "invalid_grant", "Invalid JWT Signature.")
    if claims.get("iss") != SERVICE_ACCOUNT:
        raise OAuthRefusal(400, "invalid_grant", "Invalid grant: account not found")
    if claims.get("aud") not in ("https://oauth2.googleapis.com/token", f"{cloud.url}/token"):
        raise OAuthRefusal(400, "invalid_grant", "Invalid JWT: Failed audience check.")
    issued, expires = claims.get("iat", 0), claims.get("exp", 0)
    timely = not cloud.limited or issued - _CLOCK_SKEW <= time.time() <= expires + _CLOCK_SKEW
    if not timely or not 0 < expires - issued <= 3600 + _CLOCK_SKEW:
        raise OAuthRefusal(
            400, "invalid_grant", "Invalid JWT: Token must be short-lived and in a reasonable timeframe."
        )
    if not isinstance(scope := claims.get("scope"), str) or not scope:
        raise OAuthRefusal(400, "invalid_scope", "Invalid OAuth scope or ID token audience provided.")
    return scope.split()


def exchange(cloud: Google, request: Request) -> Json:
    given = _parameters(request)
    if given.get("grant_type") == "refresh_token":
        return _refresh(cloud, request, given)
    for key, expected, error in (
        ("grant_type", "urn:ietf:params:oauth:grant-type:token-exchange", "unsupported_grant_type"),
        ("audience", AUDIENCE, "invalid_target"),
        ("requested_token_type", _ACCESS_TOKEN_TYPE, "invalid_request"),
        ("subject_token_type", SUBJECT_TOKEN_TYPE, "invalid_request"),
        ("subject_token", SUBJECT_TOKEN, "invalid_grant"),
    ):
        if given.get(key) != expected:
            raise OAuthRefusal(400, error, f'Invalid value for "{key}".')
    if not given.get("scope"):
        raise OAuthRefusal(400, "invalid_request", "Scope(s) must be provided.")
    token = _issue(cloud, "token-exchange", f"principal:{AUDIENCE}", given["scope"].split())
    return {**token, "issued_token_type": _ACCESS_TOKEN_TYPE}


def subject_token(request: Request) -> Json:
    """Plays the identity provider of an external account whose credential source is a URL."""
    if not SUBJECT_HEADER.items() <= request.headers.items():
        raise OAuthRefusal(401, "invalid_request", "The credential source's headers were not sent.")
    return {"id_token": SUBJECT_TOKEN}


def metadata(cloud: Google, request: Request) -> Json:
    """Plays the metadata server of a virtual machine that has a service account."""
    if request.headers.get("metadata-flavor") != "Google":
        raise Refusal(403, "forbidden", "Missing Metadata-Flavor:Google header.")
    if request.path == "/":
        return {}
    if request.path != "/computeMetadata/v1/instance/service-accounts/default/token":
        raise Refusal.no_route(request)
    return _issue(cloud, "metadata", SERVICE_ACCOUNT, request.query.get("scopes", _SCOPE + "cloud-platform").split(","))


def impersonate(cloud: Google, request: Request, action: str) -> Json:
    account, _, verb = action.rpartition(":")
    if verb != "generateAccessToken":
        raise Refusal.no_route(request)
    authenticate(cloud, request)
    body = bodies.read(request, {"scope": [str], "delegates": [str], "lifetime": str})
    delegates = [re.fullmatch("projects/-/serviceAccounts/(.+)", name) for name in body.get("delegates", [])]
    lifetime = re.fullmatch(r"(\d+)(\.\d+)?s", body.get("lifetime", "3600s"))
    if not body.get("scope") or not all(delegates) or not lifetime or int(lifetime[1]) > 43200:
        raise Refusal(400, "badRequest", "Request contains an invalid argument: check scope, delegates and lifetime.")
    for name in (account, *(found[1] for found in delegates if found)):
        if name in cloud.forbidden_accounts or not name.endswith(".gserviceaccount.com"):
            message = "Permission 'iam.serviceAccounts.getAccessToken' denied on resource (or it may not exist)."
            raise Refusal(403, "forbidden", message)
    # The client compares this with its own clock. The fake never does.
    seconds = min(int(lifetime[1]), cloud.token_lifetime)
    expiry = datetime.datetime.now(datetime.UTC) + datetime.timedelta(seconds=seconds)
    token = _issue(cloud, "impersonation", account, body["scope"])["access_token"]
    return {"accessToken": token, "expireTime": expiry.strftime("%Y-%m-%dT%H:%M:%SZ")}
