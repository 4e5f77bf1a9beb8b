"""A stateful fake of Fly.io: GraphQL at /graphql and the Machines API under /v1. Certificates are GraphQL only.

Time passes for an object when a request names it, so delays do not depend on the wall clock or on other objects.
A lease loses one second with each request for its machine. A wait never blocks: the machine comes to rest at once,
and the answer is 408 unless it rests in the wanted state.

Knobs, as attributes of `StandIn`:

    token              the only token accepted, as a user would paste it; None accepts any well-formed one
    bad_token_status   GraphQL's HTTP status for a bad token (200)
    organizations      slug to display name; only `example-org`
    foreign_apps       names that other customers hold: taken, 403 in REST, NOT_FOUND in GraphQL
    app_hidden_for     how many requests do not find a new app (1)
    hidden_app_status  what REST answers meanwhile (404; Fly also answers 401)
    page_size          the most nodes in a GraphQL page (2)
    address_regions    False makes addresses come back with no region
    passing_for        how many requests see a machine in a passing state (1)
    slow_waits         how many waits run out after each change of a machine's state (0)
    volume_bound_for   how many requests find a volume still bound after its machine has gone (1)
    full_regions       regions with no room for a machine or a volume
    failing_images     images whose machines end up `failed`
    late_images        image to the number of times that it is refused with MANIFEST_UNKNOWN
    limited            False turns the rate limits off

To plant drift, change `state.apps[NAME]`; see `state.py`.
"""

from clouds.fly.server import StandIn

__all__ = ["StandIn"]
