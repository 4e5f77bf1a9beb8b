"""Objects as GraphQL shows them. A field that takes arguments is a function, which graphql-core calls."""

import base64
from collections.abc import Callable

from clouds.fly import checks
from clouds.fly.account import Account, Refusal
from clouds.fly.state import NOW, Address, App, Certificate, Json


def connection(fly: Account, nodes: list[Json]) -> Callable[..., Json]:
    cursors = [base64.b64encode(str(position + 1).encode()).decode() for position in range(len(nodes))]

    def page(_: object, first: int | None = None, after: str | None = None) -> Json:
        if (after is not None and after not in cursors) or (first or 0) < 0:
            raise Refusal(400, "Invalid paging arguments")
        start = 0 if after is None else cursors.index(after) + 1
        end = start + (fly.page_size if first is None else min(first, fly.page_size))
        shown = cursors[start:end]
        return {
            "nodes": nodes[start:end],
            "edges": [{"cursor": cursor, "node": node} for cursor, node in zip(shown, nodes[start:end], strict=True)],
            "totalCount": len(nodes),
            "pageInfo": {
                "hasNextPage": end < len(nodes),
                "hasPreviousPage": start > 0,
                "startCursor": shown[0] if shown else None,
                "endCursor": shown[-1] if shown else None,
            },
        }

    return page


def found(nodes: list[Json], field: str, value: str | None, kind: str) -> Json:
    for node in nodes:
        if node[field] == value:
            return node
    raise Refusal(404, f"Could not find {kind}".strip())


def organization(fly: Account, slug: str) -> Json:
    identity = f"ExampleOrgId{fly.organization_number(slug):018}"
    return {"id": identity, "slug": slug, "rawSlug": slug, "name": fly.organizations[slug], "paidPlan": False}


def address(fly: Account, held: Address) -> Json:
    return {
        "id": held.id,
        "address": held.address,
        "type": held.type,
        "region": held.region if fly.address_regions else None,
        "serviceName": held.service_name,
        "network": None if held.network is None else {"name": held.network},
        "createdAt": NOW,
    }


def certificate(owner: App, held: Certificate) -> Json:
    domain = held.hostname.removeprefix("*.")
    name, target = f"_acme-challenge.{domain}", f"{domain}.{owner.number:05}.flydns.net"
    return {
        "id": held.id,
        "hostname": held.hostname,
        "check": held.configured,
        "isConfigured": held.configured,
        "isWildcard": domain != held.hostname,
        "clientStatus": "Ready" if held.configured else "Awaiting configuration",
        "dnsValidationHostname": name,
        "dnsValidationTarget": target,
        "dnsValidationInstructions": f"CNAME {name} => {target}.",
        "createdAt": NOW,
    }


def app(fly: Account, held: App) -> Json:
    addresses = [address(fly, each) for each in held.addresses.values()]
    certificates = [certificate(held, each) for each in held.certificates.values()]
    results = [each for machine in held.live_machines for each in checks.results(fly, machine)]
    release = {"id": f"ExampleReleaseId{held.release}", "version": held.release, "status": "complete"}
    return {
        "id": held.name,
        "internalNumericId": held.number,
        "name": held.name,
        "organization": organization(fly, held.organization),
        # flyctl, agent/remote.go: what REST calls "default" has no name here.
        "network": "" if held.network == "default" else held.network,
        "hostname": f"{held.name}.fly.dev",
        "appUrl": next((f"https://{each['address']}" for each in addresses if each["type"] == "v4"), None),
        "status": held.status,
        "deployed": held.status == "deployed",
        "createdAt": NOW,
        "currentRelease": release if held.release else None,
        "healthChecks": connection(fly, results),
        "sharedIpAddress": held.shared_address,
        "ipAddress": lambda _, address: found(addresses, "address", address, "IPAssignment"),
        "ipAddresses": connection(fly, addresses),
        "certificates": connection(fly, certificates),
        "certificate": lambda _, hostname: found(certificates, "hostname", hostname, "AppCertificate"),
    }
