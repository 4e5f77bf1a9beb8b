"""Each service's error shape."""

from http import HTTPStatus

from clouds.kit import Request, Response, reply
from clouds.openstack_fake.state import Json

_NOVA_NAMES = {400: "badRequest", 403: "forbidden", 404: "itemNotFound", 409: "conflictingRequest"}


class Refusal(Exception):
    def __init__(self, status: int, message: str, body: Json) -> None:
        super().__init__(message)
        self.status = status
        self.body = body

    def response(self) -> Response:
        return reply(self.status, self.body)


class KeystoneError(Refusal):
    def __init__(self, status: int, message: str) -> None:
        error = {"code": status, "message": message, "title": HTTPStatus(status).phrase}
        super().__init__(status, message, {"error": error})


class NeutronError(Refusal):
    def __init__(self, status: int, kind: str, message: str) -> None:
        super().__init__(status, message, {"NeutronError": {"type": kind, "message": message, "detail": ""}})


class NovaError(Refusal):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(status, message, {_NOVA_NAMES[status]: {"code": status, "message": message}})


def bad_request(message: str) -> NeutronError:
    return NeutronError(400, "HTTPBadRequest", message)


def member(request: Request, name: str) -> object:
    """What the body wraps in `name`, or None, which each service refuses in its own way."""
    try:
        return request.json()[name]
    except (KeyError, TypeError, ValueError):
        return None
