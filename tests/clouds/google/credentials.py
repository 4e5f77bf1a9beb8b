"""Credential files whose endpoints are the fake's. Each method returns its path; keywords replace fields."""

import json
from pathlib import Path

from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from clouds.google import tokens
from clouds.google.model import PROJECT, Google, Json


class CredentialFiles(Google):
    def write_service_account(self, path: Path, **changes: object) -> Path:
        key = tokens.signing_key().private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
        fields = {
            "type": "service_account",
            "project_id": PROJECT,
            "private_key_id": tokens.KEY_ID,
            "private_key": key.decode(),
            "client_email": tokens.SERVICE_ACCOUNT,
            "client_id": "100000000000000000001",
            "token_uri": f"{self.url}/token",
        }
        return _write(path, fields | changes)

    def write_authorized_user(self, path: Path, **changes: object) -> Path:
        """Unlike gcloud's, the file has a `token_uri`. Use it only with a client that honours that."""
        return _write(path, self._user() | changes)

    def write_external_account(
        self, path: Path, *, from_url: bool = False, impersonate: str | None = None, **changes: object
    ) -> Path:
        """The subject token is in a file beside `path`, or else served as JSON at a URL that needs a header."""
        source: Json
        if from_url:
            form = {"type": "json", "subject_token_field_name": "id_token"}
            source = {"url": f"{self.url}/subject-token", "headers": tokens.SUBJECT_HEADER, "format": form}
        else:
            subject = path.with_suffix(".subject")
            subject.write_text(tokens.SUBJECT_TOKEN)
            source = {"file": str(subject.resolve())}
        fields: Json = {
            "type": "external_account",
            "audience": tokens.AUDIENCE,
            "subject_token_type": tokens.SUBJECT_TOKEN_TYPE,
            "token_url": f"{self.url}/sts/v1/token",
            "credential_source": source,
        }
        if impersonate:
            fields["service_account_impersonation_url"] = self._impersonation_url(impersonate)
        return _write(path, fields | changes)

    def write_external_user(self, path: Path, **changes: object) -> Path:
        fields = {
            "type": "external_account_authorized_user",
            "audience": tokens.AUDIENCE,
            "refresh_token": tokens.REFRESH_TOKEN,
            "token_url": f"{self.url}/sts/v1/token",
        }
        return _write(path, fields | tokens.CLIENT | changes)

    def write_impersonated(self, path: Path, account: str, **changes: object) -> Path:
        fields = {
            "type": "impersonated_service_account",
            "service_account_impersonation_url": self._impersonation_url(account),
            "source_credentials": self._user(),
            "delegates": [],
        }
        return _write(path, fields | changes)

    def _user(self) -> Json:
        endpoint = f"{self.url}/token"
        return {
            "type": "authorized_user",
            **tokens.CLIENT,
            "refresh_token": tokens.REFRESH_TOKEN,
            "token_uri": endpoint,
        }

    def _impersonation_url(self, account: str) -> str:
        return f"{self.url}/iamcredentials/v1/projects/-/serviceAccounts/{account}:generateAccessToken"


def _write(path: Path, fields: Json) -> Path:
    path.write_text(json.dumps(fields, indent=2))
    return path
