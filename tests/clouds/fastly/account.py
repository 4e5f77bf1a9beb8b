"""What every route works on: the state, the knobs and the ways to refuse."""

from clouds.fastly.state import Json, State
from clouds.kit import Cloud


class Refusal(Exception):
    def __init__(self, status: int, msg: str, detail: str | None = None) -> None:
        super().__init__(msg)
        self.status = status
        self.body: Json = {"msg": msg, **({"detail": detail} if detail else {})}


class ListedRefusal(Refusal):
    """The form of the newer APIs, for domains and TLS."""

    def __init__(self, status: int, title: str, detail: str) -> None:
        super().__init__(status, title)
        self.body = {"errors": [{"title": title, "detail": detail}]}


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
        self.check_references = True
        self.classic_domains = True
        self.unentitled: set[str] = set()
        self.search_answers_400 = False
        self.activation_unstages = False
        self.polls_until_issued = 2
        self.activation_warning: str | None = None
        self.staging_locks = False
        self.clone_hidden_for = 0
        self.writes_per_hour = 1000
