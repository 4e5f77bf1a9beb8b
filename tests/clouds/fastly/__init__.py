"""A stateful fake of Fastly's API for services and their versions.

Domains, backends, S3 logging, VCL and snippets are checked field by field. Other kinds of block (see `kinds.py`)
are stored as sent. As in the observed replies, /details lists no loggers: each kind has to be asked for.
Validation does not compile VCL. It wants balanced braces and, if there are VCL files, a main one.

Knobs, as attributes of `StandIn`:

    token               the only key accepted; None accepts any
    hidden_services     ids that the key may not see, which answer 404
    foreign_domains     names that other customers hold
    rejected_vcl        texts that fail validation when a VCL file or a snippet holds one
    check_references    True makes validation fail on a condition or health check that does not exist
    activation_warning  the `msg` of an activation that succeeds (None)
    staging_locks       True makes staging lock a version, as activation does
    clone_hidden_for    how many requests do not find a new clone (0)
    writes_per_hour     the rate limit (1000)
    limited             False turns the rate limit off

`plant(service_id, kind, name, **fields)` puts a block into the active version, or else the latest, locked or not.
`overlaps` lists the pairs of requests for one service that were in flight together. Answers are nearly instant, so
to give an overlap its chance, set a `fault` that pauses before it forwards.
"""

from clouds.fastly.server import StandIn

__all__ = ["StandIn"]
