"""TLS subscriptions, as in go-fastly's recordings under `tls_subscription/`, all of which are of pending ones.

Assumed from the original provider: a subscription can be changed only while it is pending or issued, and once it is
issued a change or a delete needs `force`. The fake sees no DNS, so it issues a certificate once a client has polled
`polls_until_issued` times. A read that asks for the challenges is no poll.
"""

from clouds.fastly.account import Account, ListedRefusal
from clouds.fastly.state import Json
from clouds.kit import Request, Response, reply

MEDIA_TYPE = "application/vnd.api+json"
CONFIGURATION = "ExampleConfiguration01"
TIMES = dict.fromkeys(["created_at", "updated_at"], "2026-01-01T00:00:00.000Z")


def route(fastly: Account, request: Request, path: list[str]) -> Response | None:
    subscriptions = fastly.state.subscriptions
    match request.method, path:
        case "GET", ["subscriptions"]:
            # go-fastly's comments say that a filter works only with this header.
            domain = (
                request.query.get("filter[tls_domains.id]") if request.headers.get("accept") == MEDIA_TYPE else None
            )
            found = [each for each in subscriptions.values() if domain in (None, *each["domains"])]
            return reply(200, _list([_shown(each) for each in found]))
        case "GET", ["activations"]:
            certificate = request.query.get("filter[tls_certificate.id]")
            found = [each for each in subscriptions.values() if each["certificate"] == certificate]
            return reply(200, _list([_activation(each, domain) for each in found for domain in each["domains"]]))
        case "POST", ["subscriptions"]:
            sent = _sent(request, {"configuration": CONFIGURATION})
            authority = request.json()["data"].get("attributes", {}).get("certificate_authority", "certainly")
            new = fastly.state.new_id("Tls")
            status = {"state": "pending", "certificate": None, "polls": 0}
            subscriptions[new] = {"id": new, "authority": authority, **sent, **status}
            return reply(201, _with_challenges(subscriptions[new]))
        case _, ["subscriptions", key] if key not in subscriptions:
            raise ListedRefusal(404, "Not found", "The subscription you requested was not found")
        case "GET", ["subscriptions", key] if request.query.get("include") == "tls_authorizations":
            return reply(200, _with_challenges(subscriptions[key]))
        case "GET", ["subscriptions", key]:
            _poll(fastly, subscriptions[key])
            return reply(200, {"data": _shown(subscriptions[key])})
        case "PATCH" | "DELETE", ["subscriptions", key] if subscriptions[key]["certificate"] and not _forced(request):
            raise ListedRefusal(400, "Bad request", "Subscription has active domains")
        case "PATCH", ["subscriptions", key]:
            if subscriptions[key]["state"] not in ("pending", "issued"):
                raise ListedRefusal(400, "Bad request", "Subscription cannot be updated in its current state")
            subscriptions[key] |= _sent(request, subscriptions[key])
            return reply(200, _with_challenges(subscriptions[key]))
        case "DELETE", ["subscriptions", key]:
            del subscriptions[key]
            return Response(204)
    return None


def _forced(request: Request) -> bool:
    return request.query.get("force") == "true"


def _poll(fastly: Account, subscription: Json) -> None:
    subscription["polls"] += 1
    if subscription["state"] in ("pending", "processing") and subscription["polls"] >= fastly.polls_until_issued:
        subscription["state"] = "issued"
        subscription["certificate"] = subscription["certificate"] or fastly.state.new_id("Cert")


def _sent(request: Request, held: Json) -> Json:
    if request.headers.get("content-type") != MEDIA_TYPE:
        raise ListedRefusal(415, "Unsupported media type", f"The body must be {MEDIA_TYPE}")
    related = {name: each["data"] for name, each in request.json()["data"]["relationships"].items()}
    domains = [each["id"] for each in related.get("tls_domain", [])]
    common_name = related.get("common_name", {}).get("id", domains[0] if domains else None)
    if common_name not in domains or not all(domains):
        raise ListedRefusal(400, "Bad request", "The common name must be one of the domains")
    configuration = related.get("tls_configuration", {}).get("id", held["configuration"])
    return {"domains": domains, "common_name": common_name, "configuration": configuration}


def _list(data: list[Json]) -> Json:
    links = dict.fromkeys(["self", "first", "last"], "") | dict.fromkeys(["prev", "next"])
    meta = {"per_page": 100, "current_page": 1, "record_count": len(data), "total_pages": 1}
    return {"data": data, "links": links, "meta": meta}


def _one(kind: str, key: str) -> Json:
    return {"data": {"id": key, "type": kind}}


def _many(kind: str, keys: list[str]) -> Json:
    return {"data": [{"id": key, "type": kind} for key in keys]}


def _shown(subscription: Json) -> Json:
    state, certificate = subscription["state"], subscription["certificate"]
    order = {"certificate_authority": subscription["authority"], "state": state, "has_active_order": state != "issued"}
    return {
        "id": subscription["id"],
        "type": "tls_subscription",
        "attributes": {**order, **TIMES},
        "relationships": {
            "tls_authorizations": _many("tls_authorization", [f"for-{name}" for name in subscription["domains"]]),
            "tls_certificates": _many("tls_certificate", [certificate] if certificate else []),
            "tls_domains": _many("tls_domain", subscription["domains"]),
            "common_name": _one("tls_domain", subscription["common_name"]),
            "tls_configuration": _one("tls_configuration", subscription["configuration"]),
        },
    }


def _activation(subscription: Json, domain: str) -> Json:
    """A test sets `served_with` to move the domains to another configuration, as Fastly's control panel can."""
    configuration = subscription.get("served_with", subscription["configuration"])
    related = {"tls_certificate": subscription["certificate"], "tls_configuration": configuration, "tls_domain": domain}
    relationships = {kind: _one(kind, key) for kind, key in related.items()}
    return {"id": f"of-{domain}", "type": "tls_activation", "attributes": TIMES, "relationships": relationships}


def _with_challenges(subscription: Json) -> Json:
    return {"data": _shown(subscription), "included": [_authorization(name) for name in subscription["domains"]]}


def _authorization(domain: str) -> Json:
    base = domain.removeprefix("*.")
    records = [
        ("managed-dns", "CNAME", f"_acme-challenge.{base}", [f"{base.replace('.', '-')}.fastly-validations.com"]),
        ("managed-http-cname", "CNAME", domain, ["t.sni.global.fastly.net"]),
        ("managed-http-a", "A", domain, ["192.0.2.1", "192.0.2.2"]),
    ]
    challenges = [dict(zip(["type", "record_type", "record_name", "values"], each, strict=True)) for each in records]
    others = dict.fromkeys(["globalsign_email_challenge", "self_managed_http_challenge"], {"data": None})
    return {
        "id": f"for-{domain}",
        "type": "tls_authorization",
        "attributes": {"challenges": challenges, "state": "pending", "warnings": None, **TIMES},
        "relationships": {"tls_domain": _one("tls_domain", domain), **others},
    }
