"""The API's declared error shape, which carries a gRPC code."""

from clouds.kit import Response, reply

_GRPC_CODES = {400: 3, 403: 7, 404: 5, 409: 6, 410: 11, 429: 8}
ABORTED = 10


class Refusal(Exception):
    def __init__(self, status: int, message: str, code: int | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.code = code or _GRPC_CODES[status]

    def response(self) -> Response:
        return reply(self.status, {"code": self.code, "message": str(self), "details": []})


def require(condition: object, member: str, demand: str) -> None:
    if not condition:
        raise Refusal(400, f"invalid {member}: {demand}")
