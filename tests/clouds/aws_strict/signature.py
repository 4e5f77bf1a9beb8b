"""Verifies Signature Version 4, and says who is calling."""

import hashlib
import hmac
import re
import urllib.parse

from clouds.aws.base import ACCOUNT, REGION, service_model
from clouds.aws_strict.errors import AwsError
from clouds.aws_strict.knobs import Knobs
from clouds.aws_strict.store import Caller, State
from clouds.kit import Request

AUTHORIZATION = re.compile(
    r"AWS4-HMAC-SHA256 Credential=([^/]+)/(\d{8}/([^/]+)/([^/]+)/aws4_request), ?"
    r"SignedHeaders=([^,]+), ?Signature=([0-9a-f]+)"
)
ANONYMOUS = Caller(ACCOUNT, REGION, "", "")


def authenticate(knobs: Knobs, state: State, service: str, request: Request) -> Caller:
    def refuse(code: str, message: str) -> AwsError:
        return AwsError("AuthFailure", message, 401) if service == "ec2" else AwsError(code, message, 403)

    if "authorization" not in request.headers:
        raise refuse("MissingAuthenticationToken", "Request is missing Authentication Token")
    parts = AUTHORIZATION.fullmatch(request.headers["authorization"])
    if not parts:
        raise refuse("IncompleteSignature", "The Authorization header is not a Signature Version 4")
    key, scope, region, signed_service, names, signature = parts.groups()
    signed = names.split(";")
    if "host" not in signed or not {*signed, "x-amz-date"} <= request.headers.keys():
        raise refuse("IncompleteSignature", "Host must be signed, and X-Amz-Date and every signed header sent")
    session = state.sessions.get(key, {})
    secret = session.get("SecretAccessKey") or knobs.credentials.get(key)
    if not secret or request.headers.get("x-amz-security-token") != session.get("SessionToken"):
        raise refuse("InvalidClientTokenId", "The security token included in the request is invalid.")
    if signed_service != (expected := service_model(service).signing_name):
        raise refuse("SignatureDoesNotMatch", f"Credential should be scoped to correct service: '{expected}'.")
    if request.headers["x-amz-date"][:8] != scope[:8] or signature != _sign(request, secret, scope, signed):
        raise refuse("SignatureDoesNotMatch", "The request signature we calculated does not match the one provided.")
    if not session:
        return Caller(ACCOUNT, region, "user/tester", "AIDATFWASMTESTUSER000")
    if session["requests_left"] is not None:
        if session["requests_left"] == 0:
            code, status = ("RequestExpired", 400) if service == "ec2" else ("ExpiredToken", 403)
            raise AwsError(code, "The security token included in the request is expired", status)
        session["requests_left"] -= 1
    return Caller(session["account"], region, session["principal"], session["user_id"])


def _sign(request: Request, secret: str, scope: str, signed: list[str]) -> str:
    query = sorted((urllib.parse.quote(k, safe=""), urllib.parse.quote(v, safe="")) for k, v in request.query.items())
    canonical = [
        request.method,
        urllib.parse.quote(request.path),
        "&".join(f"{name}={value}" for name, value in query),
        "".join(f"{name}:{' '.join(request.headers[name].split())}\n" for name in sorted(signed)),
        ";".join(sorted(signed)),
        hashlib.sha256(request.body).hexdigest(),
    ]
    hashed = hashlib.sha256("\n".join(canonical).encode()).hexdigest()
    key = f"AWS4{secret}".encode()
    for part in [*scope.split("/"), f"AWS4-HMAC-SHA256\n{request.headers['x-amz-date']}\n{scope}\n{hashed}"]:
        key = hmac.digest(key, part.encode(), "sha256")
    return key.hex()
