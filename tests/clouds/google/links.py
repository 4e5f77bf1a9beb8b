"""Names, and references between Compute's resources."""

import re

from clouds.google.errors import invalid
from clouds.google.model import Json, Write, numeric_id

LINK = "https://www.googleapis.com/compute/v1/"
NAME = r"[a-z](?:[-a-z0-9]{0,61}[a-z0-9])?"


def check_name(field: str, name: str) -> None:
    if not re.fullmatch(NAME, name):
        raise invalid(field, name, f"Must be a match of regex '(?:{NAME})'")


def relative(link: str) -> str:
    return link.removeprefix(LINK)


def last(link: str) -> str:
    return link.rpartition("/")[2]


def resolve(write: Write, field: str, reference: str, pattern: str) -> str:
    """The path that a full or partial URL names. A bare name is not a URL."""
    host = r"https://(?:www|compute)\.googleapis\.com/compute/(?:v1|beta)/"
    found = re.fullmatch(rf"(?:(?:{host}|/)?projects/([^/]+)/)?({pattern})", reference)
    if not found:
        raise invalid(field, reference, "The URL is malformed.")
    return f"projects/{found[1] or write.project}/{found[2]}"


def zonal(write: Write, field: str, reference: str, collection: str) -> str:
    path = resolve(write, field, reference, f"zones/[^/]+/{collection}/[^/]+")
    if path.split("/")[3] != write.place:
        raise invalid(field, reference, f"Must be in zone '{write.place}'.")
    return path


def identity(write: Write, kind: str, path: str) -> Json:
    """The fields that every new resource gets."""
    _, _, scope, _, _, name = path.split("/")
    return {
        "kind": f"compute#{kind}",
        "id": numeric_id((write.serial, path)),
        "creationTimestamp": write.now,
        "name": name,
        "selfLink": LINK + path,
        scope.removesuffix("s"): LINK + path.rsplit("/", 2)[0],
    }
