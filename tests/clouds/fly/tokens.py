"""Fly's rules for the Authorization header."""

import re

MACAROON = ("fm1r_", "fm1a_", "fm2_")
# "Bearer FlyV1" is what following Fly's documents sends.
HEADER = re.compile(r"(Bearer FlyV1|Bearer|FlyV1) ([^\s,]+(?:,[^\s,]+)*)")


def _sorted_by_kind(tokens: str) -> tuple[list[str], list[str]]:
    parts = [part.strip() for part in tokens.split(",")]
    macaroons = [part for part in parts if part.startswith(MACAROON)]
    return macaroons, [part for part in parts if part not in macaroons]


def accepted(header: str, required: str | None, *, graphql: bool) -> bool:
    match = HEADER.fullmatch(header)
    if not match or match[2] in ("Bearer", "FlyV1"):
        return False
    scheme, tokens = match.groups()
    macaroons, user_tokens = _sorted_by_kind(tokens)
    if scheme != "Bearer" and not macaroons:
        return False
    if scheme == "FlyV1" and tokens.split(",") != macaroons + (user_tokens if graphql else []):
        return False
    if required is None:
        return True
    needed_macaroons, needed_user_tokens = _sorted_by_kind(re.sub(r"(?i)^((bearer|flyv1) +)+", "", required.strip()))
    # The later macaroons discharge the first, so all are needed.
    return macaroons == needed_macaroons if needed_macaroons else user_tokens == needed_user_tokens
