"""What every route works on: the state, the knobs and the ways to refuse."""

from clouds.fastly.state import State
from clouds.kit import Cloud


class Refusal(Exception):
    def __init__(self, status: int, msg: str, detail: str | None = None) -> None:
        super().__init__(msg)
        self.status = status
        self.body = {"msg": msg, **({"detail": detail} if detail else {})}


def bad_request(detail: str) -> Refusal:
    return Refusal(400, "Bad request", detail)


def not_found(record: str, key: str) -> Refusal:
    return Refusal(404, "Record not found", f"Couldn't find {record} '{key}'")


def duplicate(record: str, name: str) -> Refusal:
    return Refusal(409, "Duplicate record", f"Duplicate {record}: '{name}'")


class Account(Cloud):
    state: State

    def __init__(self) -> None:
        super().__init__()
        self.state = State()
        self.token: str | None = None
        self.hidden_services: set[str] = set()
        self.foreign_domains: set[str] = set()
        self.rejected_vcl: set[str] = set()
        self.check_references = False
        self.activation_warning: str | None = None
        self.staging_locks = False
        self.clone_hidden_for = 0
        self.writes_per_hour = 1000
