"""Domains that belong to the account and not to a version, as in go-fastly's recordings under `domainmanagement/`.

Assumed: the body of a 404, and that a PATCH clears a field that it leaves out (go-fastly always sends both).
"""

from clouds.fastly import forms
from clouds.fastly.account import Account, ListedRefusal
from clouds.fastly.state import NOW, Json
from clouds.kit import Request, Response, reply

UPDATE = {"description": forms.text(cleared=""), "service_id": forms.never_blank(forms.text())}
CREATE = {**UPDATE, "fqdn": forms.text(r"(\*|[A-Za-z0-9-]+)(\.[A-Za-z0-9-]+)+")}


def route(fastly: Account, request: Request, path: list[str]) -> Response | None:
    domains = fastly.state.domains
    match request.method, path:
        case "GET", ["v1", "domains"]:
            return reply(200, _page(fastly, request))
        case "POST", ["v1", "domains"]:
            fields = _read(fastly, request, CREATE)
            fqdn = (fields["fqdn"] or "").lower()
            if not fqdn or fqdn in fastly.foreign_domains or any(each["fqdn"] == fqdn for each in domains.values()):
                raise ListedRefusal(400, "Invalid value for fqdn", "fqdn has already been taken")
            new = fastly.state.new_id("Domain")
            status = {"activated": False, "verified": False, "created_at": NOW, "updated_at": NOW}
            domains[new] = {"id": new, **fields, "fqdn": fqdn, **status}
            return reply(201, domains[new])
        case _, ["v1", "domains", domain] if domain not in domains:
            raise ListedRefusal(404, "Not found", "The domain was not found")
        case "GET", ["v1", "domains", domain]:
            return reply(200, domains[domain])
        case "PATCH", ["v1", "domains", domain]:
            domains[domain] |= _read(fastly, request, UPDATE)
            return reply(200, domains[domain])
        case "DELETE", ["v1", "domains", domain]:
            del domains[domain]
            return Response(204)
    return None


def _read(fastly: Account, request: Request, fields: forms.Fields) -> Json:
    sent = {**forms.defaults(fields), **forms.read(request, fields)}
    if sent["service_id"] not in (None, *(service.id for service in fastly.state.live_services)):
        raise ListedRefusal(400, "Invalid value for service_id", "service_id does not exist")
    return sent


def _page(fastly: Account, request: Request) -> Json:
    """`fqdn` matches any part of a name."""
    matching = [each for each in fastly.state.domains.values() if request.query.get("fqdn", "") in each["fqdn"]]
    start, limit = int(request.query.get("cursor", 0)), int(request.query.get("limit", 20))
    more = {"next_cursor": str(start + limit)} if start + limit < len(matching) else {}
    return {"data": matching[start : start + limit], "meta": {"total": len(matching), "limit": limit, **more}}
