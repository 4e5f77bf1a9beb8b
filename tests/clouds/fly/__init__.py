"""A stateful fake of Fly.io: GraphQL at /graphql and the Machines API under /v1. Certificates are GraphQL only.

Time passes for an object when a request names it, so delays do not depend on the wall clock or on other objects.
A lease loses one second with each request for its machine, and five more with each that it refuses. A wait never
blocks: the machine comes to rest at once, and the answer is 408 unless it rests in the wanted state. A volume has its
first daily snapshot from the start.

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
    crashing_images    images whose machines start, exit with code 1 and stop
    unhealthy_images   image to the output with which its health checks fail
    unchecked_for      how many requests see no results of checks after a machine has started (1)
    machine_hidden_for how many requests do not find a new machine (0)
    shows_old_run      True makes an updated machine read as `stopped` before it starts again
    stale_secret_reads how many reads show a secret as it was before a write (0)
    spare_memory       the megabytes free on the host of a volume that was made with no `compute` (2048)
    late_images        image to the number of times that it is refused with MANIFEST_UNKNOWN
    limited            False turns the rate limits off

To plant drift, change `state.apps[NAME]`; see `state.py`. `placement.migrate` moves a machine as Fly does, and a
machine's or volume's `host_status` takes its host down. A comment gives the source of each fact that is not in Fly's
API descriptions, or says that it is assumed.
"""

from clouds.fly.server import StandIn

__all__ = ["StandIn"]
