"""Cuts lists into pages."""

import base64

from clouds.google.errors import invalid
from clouds.google.model import Google, Json


def page(cloud: Google, query: dict[str, str], key: str, items: list[Json]) -> Json:
    asked = query.get("maxResults", "0")
    if not asked.isdecimal():
        raise invalid("maxResults", asked, "Must be a whole number.")
    if query.get("filter"):
        raise invalid("filter", query["filter"], "This fake does not filter.")
    token = query.get("pageToken")
    start = next((at for at in range(len(items) + 1) if _token(at) == token), None) if token else 0
    if start is None:
        raise invalid("pageToken", token, "Not a token of this list.")
    end = start + min(int(asked) or cloud.page_size, cloud.page_size)
    return {key: items[start:end], **({"nextPageToken": _token(end)} if end < len(items) else {})}


def _token(offset: int) -> str:
    # Begins with "++//", so that it must be escaped in a query.
    return base64.b64encode(b"\xfb\xef\xff" + str(offset).encode()).decode()
