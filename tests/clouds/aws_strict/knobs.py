"""What a test may set. The package's docstring explains each."""

from clouds.aws.base import ACCESS_KEY, SECRET_KEY, AwsCloud


class Knobs(AwsCloud):
    def __init__(self) -> None:
        super().__init__()
        self.page_size = 400
        self.invisible_for = 0
        self.stale_for = 0
        self.listings_stale_for = 0
        self.egress_hidden_for = 0
        self.certificate_unknown_for = 0
        self.provisioning_for = 0
        self.provisioning_fails = ""
        self.draining_for = 0
        self.interfaces_linger_for = 0
        self.lambda_interfaces: dict[str, int] = {}
        self.unavailable: list[str] = []
        self.account_tags: dict[str, str] = {}
        self.unsupported: set[str] = set()
        self.throttle_next = 0
        self.throttle_every = 0
        self.session_lasts_for: int | None = None
        self.credentials = {ACCESS_KEY: SECRET_KEY}
        self.external_ids: dict[str, str] = {}
        self.any_text = False
        self.missing: set[str] = set()
        self.s3_entries: dict[str, int] = {}
