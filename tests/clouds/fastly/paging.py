"""Lists that come in numbered pages, with a `Link` header."""

import math
import urllib.parse

from clouds.fastly import forms
from clouds.fastly.account import Account
from clouds.fastly.state import Json
from clouds.kit import Request, Response, reply

PAGING = {
    "page": forms.number(1, low=1),
    "per_page": forms.number(20, low=1),
    "sort": forms.text(),
    "direction": forms.choice("ascend descend"),
}
LARGEST_PAGE = 100


def page(fastly: Account, request: Request, listed: list[Json]) -> Response:
    asked = {**forms.defaults(PAGING), **forms.parsed(request.query, PAGING)}
    number, size = asked["page"], min(asked["per_page"], LARGEST_PAGE)
    ordered = listed[:: -1 if asked["direction"] == "descend" else 1]
    last = math.ceil(len(listed) / size)
    links = [
        f'<{fastly.url}{request.path}?{urllib.parse.urlencode({**request.query, "page": target})}>; rel="{relation}"'
        for relation, target in (("last", last), ("next", number + 1))
    ]
    headers = {"Link": ", ".join(links)} if number < last else None
    return reply(200, ordered[(number - 1) * size : number * size], headers)
