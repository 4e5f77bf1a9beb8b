"""What both APIs work on: the state, the knobs and the way to refuse."""

from clouds.fly.state import State
from clouds.kit import Cloud


class Refusal(Exception):
    """An error as REST gives it. GraphQL derives its own code from the status."""

    def __init__(self, status: int, message: str, code: str | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.code = code


class Account(Cloud):
    state: State

    def __init__(self) -> None:
        super().__init__()
        self.state = State()
        self.token: str | None = None
        self.bad_token_status = 200
        self.organizations = {"example-org": "Example Org"}
        self.foreign_apps: set[str] = set()
        self.app_hidden_for = 1
        self.hidden_app_status = 404
        self.page_size = 2
        self.address_regions = True
        self.passing_for = 1
        self.slow_waits = 0
        self.volume_bound_for = 1
        self.full_regions: set[str] = set()
        self.failing_images: set[str] = set()
        self.crashing_images: set[str] = set()
        self.unhealthy_images: dict[str, str] = {}
        self.unchecked_for = 1
        self.machine_hidden_for = 0
        self.shows_old_run = False
        self.stale_secret_reads = 0
        self.spare_memory = 2048
        self.late_images: dict[str, int] = {}

    def organization_number(self, slug: str) -> int:
        return list(self.organizations).index(slug) + 1
