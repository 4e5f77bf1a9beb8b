"""The API's messages, read and written as a protobuf gateway does.

A shape is a type, a dict of members, or a one-element list. Reading drops every zero value, because the server cannot
tell one from an absent member; an empty message stays.
"""

import re
from decimal import Decimal
from typing import Any

from clouds.kit import Request
from clouds.stackit.errors import Refusal, require
from clouds.stackit.state import EmptyForm, Json

UUID = r"[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}"


class Duration(str):
    """Seconds, as "3s"."""


_PUSH = {"credentialsRef": str, "pushUrl": str}
_GROUP = {"id": str, "name": str}
CREDENTIAL: Json = {"displayName": str, "username": str, "password": str}
POOL: Json = {
    "name": str,
    "targetPort": int,
    "targets": [{"displayName": str, "ip": str}],
    "activeHealthCheck": {
        "timeout": Duration,
        "interval": Duration,
        "intervalJitter": Duration,
        "healthyThreshold": int,
        "unhealthyThreshold": int,
        "altPort": int,
        "httpHealthChecks": {
            "okStatuses": [str],
            "path": str,
            "tls": {"customCa": str, "enabled": bool, "skipCertificateValidation": bool},
        },
    },
    "sessionPersistence": {"useSourceIpAddress": bool},
}
BALANCER: Json = {
    "name": str,
    "version": str,
    "externalAddress": str,
    "privateAddress": str,
    "options": {
        "privateNetworkOnly": bool,
        "ephemeralAddress": bool,
        "accessControl": {"allowedSourceRanges": [str]},
        "observability": {"logs": _PUSH, "metrics": _PUSH},
    },
    "networks": [{"networkId": str, "role": str}],
    "listeners": [
        {
            "displayName": str,
            "name": str,
            "port": int,
            "protocol": str,
            "targetPool": str,
            "serverNameIndicators": [{"name": str}],
            "tcp": {"idleTimeout": Duration},
            "udp": {"idleTimeout": Duration},
        }
    ],
    "targetPools": [POOL],
    "status": str,
    "errors": [{"type": str, "description": str}],
    "planId": str,
    "region": str,
    "labels": dict,
    "disableTargetSecurityGroupAssignment": bool,
    "targetSecurityGroup": _GROUP,
    "loadBalancerSecurityGroup": _GROUP,
}


def read(request: Request, shape: Json) -> Json:
    try:
        message: Json = _read(request.json(), shape, "body")
    except ValueError as error:
        raise Refusal(400, f"the body is not JSON: {error}") from None
    return message


def _read(value: Any, shape: Any, path: str) -> Any:
    if isinstance(shape, dict):
        require(isinstance(value, dict), path, "must be an object")
        message = {}
        for name, member in value.items():
            member_path = f"{path}.{name}".removeprefix("body.")
            require(name in shape, member_path, "unknown field")
            if member is not None and ((kept := _read(member, shape[name], member_path)) or _is_message(shape[name])):
                message[name] = kept
        return message
    if isinstance(shape, list):
        require(isinstance(value, list), path, "must be an array")
        return [_read(item, shape[0], f"{path}[{index}]") for index, item in enumerate(value)]
    if shape is Duration:
        return _duration(value, path)
    require(type(value) is shape, path, f"must be of type {shape.__name__}")
    return value


def _is_message(shape: Any) -> bool:
    return isinstance(shape, dict)


def _duration(value: Any, path: str) -> str:
    """Protobuf writes 0, 3, 6 or 9 decimals, so "1.5s" comes back as "1.500s"."""
    well_formed = isinstance(value, str) and re.fullmatch(r"-?(0|[1-9][0-9]{0,11})(\.[0-9]{1,9})?s", value)
    require(well_formed, path, 'must be a duration in seconds, such as "3s"')
    return re.sub(r"(000)+$", "", f"{seconds(value):.9f}").removesuffix(".") + "s"


def seconds(duration: str) -> Decimal:
    return Decimal(duration.removesuffix("s"))


def render(value: Any, shape: Any, form: EmptyForm) -> Any:
    """Writes empty members in one of four forms.

    "absent" leaves them out and "null" makes them null. "zero" spells all of them out, messages included.
    "observed" is the mix in the one captured reply: "", false and [] are spelled out, `tcp` and `udp` are null,
    and the rest is absent.
    """
    if isinstance(shape, list):
        return [render(item, shape[0], form) for item in value]
    if not _is_message(shape):
        return value
    message = {}
    for name, member in shape.items():
        if name in value and (form in ("observed", "zero") or not _is_empty(value[name], member)):
            message[name] = render(value[name], member, form)
        elif form == "null" or (form == "observed" and name in ("tcp", "udp")):
            message[name] = None
        elif form == "zero" or (form == "observed" and (member in (str, bool, dict) or isinstance(member, list))):
            message[name] = _zero(member)
    return message


def listing(name: str, items: list[Json], form: EmptyForm) -> Json:
    """A message of one list, whose items are already rendered."""
    message: Json = render({name: items}, {name: [object]}, form)
    return message


def _is_empty(value: Any, shape: Any) -> bool:
    return all(_is_empty(member, shape[name]) for name, member in value.items()) if _is_message(shape) else not value


def _zero(shape: Any) -> Any:
    if _is_message(shape):
        return render({}, shape, "zero")
    return [] if isinstance(shape, list) else "0s" if shape is Duration else shape()
