"""The ways in which the APIs say no."""

from typing import Self

from clouds.kit import Request, Response, reply


class Refusal(Exception):
    def __init__(self, status: int, reason: str, message: str) -> None:
        super().__init__(message)
        self.status, self.reason, self.message = status, reason, message

    @classmethod
    def no_route(cls, request: Request) -> Self:
        # Not 404, which a client would take for an object that is gone.
        return cls(400, "badRequest", f"This fake has no method {request.method} {request.path}")

    def response(self) -> Response:
        detail = {"message": self.message, "domain": "global", "reason": self.reason}
        return reply(self.status, {"error": {"code": self.status, "message": self.message, "errors": [detail]}})


class LateRefusal(Refusal):
    """Seen only in the finished operation. Its reason is the error's code there."""


class OAuthRefusal(Refusal):
    def response(self) -> Response:
        return reply(self.status, {"error": self.reason, "error_description": self.message})


def not_found(path: str) -> Refusal:
    return Refusal(404, "notFound", f"The resource '{path}' was not found")


def already_exists(path: str) -> Refusal:
    return Refusal(409, "alreadyExists", f"The resource '{path}' already exists")


def not_ready(path: str) -> Refusal:
    return Refusal(400, "resourceNotReady", f"The resource '{path}' is not ready")


def in_use(kind: str, path: str, user: str) -> Refusal:
    message = f"The {kind} resource '{path}' is already being used by '{user}'"
    return Refusal(400, "resourceInUseByAnotherResource", message)


def invalid(field: str, value: object, why: str) -> Refusal:
    return Refusal(400, "invalid", f"Invalid value for field '{field}': '{value}'. {why}")


def required(field: str) -> Refusal:
    return Refusal(400, "required", f"Required field '{field}' not specified")


def dns_not_found(field: str, name: str) -> Refusal:
    return Refusal(404, "notFound", f"The '{field}' resource named '{name}' does not exist.")


def dns_exists(field: str, name: str) -> Refusal:
    return Refusal(409, "alreadyExists", f"The resource '{field}' named '{name}' already exists")


def dns_invalid(field: str, value: object) -> Refusal:
    return Refusal(400, "invalid", f"Invalid value for '{field}': '{value}'")


def dns_required(field: str) -> Refusal:
    return Refusal(400, "required", f"The '{field}' parameter is required but was missing.")
