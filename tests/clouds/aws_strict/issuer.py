"""Where credentials come from besides STS: single sign-on, a container's endpoint and instance metadata."""

import datetime
from typing import Any

from clouds.aws.base import ACCOUNT
from clouds.aws_strict.server import StandIn
from clouds.kit import Cloud, Request, Response, reply

SSO_TOKEN = "sso-access-token-0123456789"
SSO_REFRESH_TOKEN = "sso-refresh-token-0123456789"
CONTAINER_TOKEN = "container-token-0123456789"
METADATA_TOKEN = "metadata-token-0123456789"
ROLES = "/latest/meta-data/iam/security-credentials/"


class Issuer(Cloud):
    """Hands out sessions that `aws` accepts. Their role is "container", "instance", or the one asked of SSO."""

    def __init__(self, aws: StandIn) -> None:
        super().__init__()
        self.aws = aws

    def session(self, role: str, account: str = ACCOUNT) -> dict[str, Any]:
        arn = f"arn:aws:iam::{account}:role/{role}"
        issued: dict[str, Any] = self.aws.call("sts", "AssumeRole", RoleArn=arn, RoleSessionName="issued")[
            "Credentials"
        ]
        return issued

    def handle(self, request: Request) -> Response:
        if request.path.startswith("/latest/"):
            return self._metadata(request)
        if request.path == "/container" and request.headers.get("authorization") == CONTAINER_TOKEN:
            return self._keys("container")
        if request.path == "/token" and request.json()["refreshToken"] == SSO_REFRESH_TOKEN:
            return reply(200, {"accessToken": SSO_TOKEN, "tokenType": "Bearer", "expiresIn": 3600})
        if request.path == "/federation/credentials" and request.headers.get("x-amz-sso_bearer_token") == SSO_TOKEN:
            session = self.session(request.query["role_name"], request.query["account_id"])
            session["Expiration"] = int(session["Expiration"].timestamp() * 1000)
            return reply(200, {"roleCredentials": {k[0].lower() + k[1:]: v for k, v in session.items()}})
        return reply(401, {"message": "The token is invalid"}, {"x-amzn-ErrorType": "UnauthorizedException"})

    def _metadata(self, request: Request) -> Response:
        if (request.method, request.path) == ("PUT", "/latest/api/token"):
            lifetime = "x-aws-ec2-metadata-token-ttl-seconds"
            return Response(200, METADATA_TOKEN.encode(), {lifetime: request.headers[lifetime]})
        if request.headers.get("x-aws-ec2-metadata-token") != METADATA_TOKEN:
            return Response(401)
        if request.path == f"{ROLES}instance":
            return self._keys("instance")
        text = {ROLES: b"instance", "/latest/meta-data/placement/region": b"ap-south-1"}.get(request.path)
        return Response(200, text) if text else Response(404)

    def _keys(self, role: str) -> Response:
        session = self.session(role)
        session["Token"] = session.pop("SessionToken")
        session["Expiration"] = session["Expiration"].astimezone(datetime.UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        return reply(200, {"Code": "Success", **session})
