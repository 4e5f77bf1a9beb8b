"""A fake of Compute Engine, Cloud DNS and Google's token endpoints. Any project id works.

A Compute write is checked at once, but takes effect only when its operation is DONE. Until then the target shows a
passing status. Fields that the API's documents do not list are refused, so that a misspelt one cannot go unnoticed.
Error messages are our own wording where no real reply was observed; statuses and reasons are what to rely on.

Knobs, as plain attributes:

    operation_polls   how many requests for an operation or its target see it unfinished (1)
    early_waits       how many `/wait` calls on an operation return before it is DONE (0)
    late_conflicts    whether a disk or address in use is reported by the operation, and not at once (False)
    change_polls      how many polls of a DNS change or zone operation see it pending (0; the write always does)
    failures          {"instances.insert": "QUOTA_EXCEEDED"}: the next such operation ends DONE with that error code
    page_size         the most items on a page, whatever `maxResults` says (500)
    token_lifetime    the seconds that issued tokens claim to last (3600)
    token_uses        after how many API calls an issued token gets 401 (None: never); see also `revoke_tokens()`
    images            {"project/family": [image names, newest last]}; append a name to release an image
    snapshots         {name: size in GB}, in every project ("example-snapshot")
    networks          the networks of every project, each with a like-named subnetwork per region ("default", "other")
    access_config_name   what an unnamed access config is called ("external-nat"; "External NAT" is also seen)
    forbidden_accounts   service accounts that nobody may impersonate
    is_virtual_machine   whether GCE_METADATA_HOST, which always points here, answers as a metadata server (False)

`state.resources` holds Compute's objects by path and `state.zones` the DNS zones. `state.grants` says how each issued
token was got, for whom and with which scopes. `call()` makes a change behind Terraform's back, and the `write_*`
methods make credential files that point here.
"""

import json
from typing import Any

from clouds.google import compute, dns, operations, tokens
from clouds.google.credentials import CredentialFiles
from clouds.google.errors import Refusal
from clouds.google.model import ACCESS_TOKEN, PROJECT
from clouds.kit import Request, Response, reply


class StandIn(CredentialFiles):
    variable_prefixes = ("GOOGLE_", "GCLOUD_", "CLOUDSDK_", "GCE_METADATA_", "USER_PROJECT_OVERRIDE")

    def environment(self) -> dict[str, str]:
        return {
            "GOOGLE_COMPUTE_CUSTOM_ENDPOINT": f"{self.url}/compute/v1/",
            "GOOGLE_DNS_CUSTOM_ENDPOINT": f"{self.url}/dns/v1/",
            "GOOGLE_IAM_CREDENTIALS_CUSTOM_ENDPOINT": f"{self.url}/iamcredentials/v1/",
            "TFWASM_GOOGLE_STS_TOKEN_URL": f"{self.url}/sts/v1/token",
            "GCE_METADATA_HOST": self.url.removeprefix("http://"),
            "GOOGLE_OAUTH_ACCESS_TOKEN": ACCESS_TOKEN,
            "GOOGLE_PROJECT": PROJECT,
        }

    def objects(self) -> list[str]:
        kinds = {"instances": "instance", "addresses": "address", "disks": "disk"}
        return [f"{kinds[path.split('/')[4]]} {path}" for path in compute.visible(self)] + dns.objects(self)

    def handle(self, request: Request) -> Response:
        try:
            if self.is_virtual_machine and request.segments[0] in ("", "computeMetadata"):
                return reply(200, tokens.metadata(self, request), {"Metadata-Flavor": "Google"})
            return reply(200, self._route(request))
        except Refusal as refusal:
            return refusal.response()

    def _route(self, request: Request) -> Any:
        match request.method, request.segments:
            case "POST", ["token"]:
                return tokens.grant(self, request)
            case "POST", ["sts", "v1", "token"]:
                return tokens.exchange(self, request)
            case "GET", ["subject-token"]:
                return tokens.subject_token(request)
            case "POST", ["iamcredentials", "v1", "projects", "-", "serviceAccounts", action]:
                return tokens.impersonate(self, request, action)
            case _, ["compute", "v1", "projects", project, _, *_] if project:
                return compute.route(self, request, tokens.authenticate(self, request))
            case _, ["dns", "v1", "projects", project, "managedZones", *_] if project:
                return dns.route(self, request, tokens.authenticate(self, request))
        raise Refusal.no_route(request)

    def revoke_tokens(self) -> None:
        """Expires every token issued so far. The one in `environment()` stays good."""
        for grant in self.state.grants.values():
            grant.revoked = True

    def call(self, method: str, target: str, body: Any = None) -> Any:
        """Makes an unlogged request, such as "compute/v1/projects/…", finishes its operation and returns the answer."""
        headers = {"authorization": f"Bearer {ACCESS_TOKEN}", "content-type": "application/json"}
        content = b"" if body is None else json.dumps(body).encode()
        with self._one_at_a_time:
            answer = self._route(Request(method, f"/{target}", headers, content))
            if answer.get("kind") != "compute#operation":
                return answer
            operation = self.state.operations[answer["name"]]
            operations.finish(self, operation)
            return operation.shown
