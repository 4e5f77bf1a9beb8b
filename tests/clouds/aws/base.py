"""What both AWS fakes share: credentials, variables, and ways for a test to look inside."""

import functools
import urllib.parse
from typing import Any

import botocore.session
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from botocore.exceptions import ClientError
from botocore.parsers import create_parser
from botocore.serialize import create_serializer

from clouds.kit import Cloud, Request

ACCOUNT = "123456789012"
REGION = "us-east-1"
ACCESS_KEY = "AKIATFWASMTESTKEY000"
SECRET_KEY = "tfwasm/test+secret/0123456789abcdefghijk"


@functools.cache
def service_model(service: str) -> Any:
    return botocore.session.get_session().get_service_model(service)


class AwsCloud(Cloud):
    variable_prefixes = ("AWS_", "TF_AWS_")

    def environment(self) -> dict[str, str]:
        return {
            "AWS_ENDPOINT_URL": self.url,
            "AWS_ACCESS_KEY_ID": ACCESS_KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
            "AWS_REGION": REGION,
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": "/dev/null",
            "AWS_SHARED_CREDENTIALS_FILE": "/dev/null",
        }

    def call(self, service: str, action: str, *, region: str = REGION, **params: Any) -> dict[str, Any]:
        """Calls a service by botocore's name, past the log and any fault. An error raises botocore's ClientError."""
        model = service_model(service)
        operation = model.operation_model(action)
        sent = create_serializer(model.protocol, include_validation=False).serialize_to_request(params, operation)
        body = urllib.parse.urlencode(sent["body"]).encode() if isinstance(sent["body"], dict) else sent["body"]
        query = urllib.parse.urlencode(sent["query_string"], quote_via=urllib.parse.quote)
        target = sent["url_path"] + (f"?{query}" if query else "")
        signed = AWSRequest(
            sent["method"], self.url + target, {**sent["headers"], "Host": self.url.partition("//")[2]}, body
        )
        SigV4Auth(Credentials(ACCESS_KEY, SECRET_KEY), model.signing_name, region).add_auth(signed)
        response = self.forward(
            Request(sent["method"], target, {k.lower(): v for k, v in signed.headers.items()}, body)
        )
        result: dict[str, Any] = create_parser(model.protocol).parse(
            {"status_code": response.status, "headers": response.headers, "body": response.body}, operation.output_shape
        )
        if response.status >= 300:
            raise ClientError(result, action)
        del result["ResponseMetadata"]
        return result

    def actions(self, *names: str) -> list[tuple[str, dict[str, str]]]:
        """The logged calls in order, as (action, parameters as sent); only those named, if any are."""
        calls = [{**request.query, **request.form} for request in self.requests]
        return [
            (call["Action"], {key: value for key, value in call.items() if key not in ("Action", "Version")})
            for call in calls
            if "Action" in call and (not names or call["Action"] in names)
        ]
