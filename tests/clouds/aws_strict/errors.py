"""Refusals, as AWS words them."""

INVALID = "ValidationError"  # EC2 says InvalidParameterValue instead


class AwsError(Exception):
    def __init__(self, code: str, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.code, self.message, self.status = code, message, status


def require(condition: object, message: str, code: str = INVALID) -> None:
    if not condition:
        raise AwsError(code, message)
