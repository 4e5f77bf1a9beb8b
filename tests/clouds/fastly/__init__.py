"""A stateful fake of Fastly's API: services, their versions and contents, products, domains and TLS.

It follows the real replies that go-fastly has recorded, which comments name by their file; `compare.py` holds it to
them. Blocks are checked field by field, except some loggers (see `kinds.py`), which are stored as sent. As in the
recordings, /details lists no loggers: each kind has to be asked for. Validation does not compile VCL. It wants balanced
braces and, if there are VCL files, a main one.

Knobs, as attributes of `StandIn`:

    token                the only key accepted; None accepts any
    hidden_services      ids that the key may not see, which answer 404
    foreign_domains      names that other customers hold
    classic_domains      False refuses `domain` blocks, as in an account opened since 16 September 2025
    unentitled           products that the account may neither enable nor disable
    rejected_vcl         texts that fail validation when a VCL file or a snippet holds one
    check_references     False lets a block name another that does not exist
    search_answers_400   True makes a search for a missing service answer 400, not 404
    activation_warning   the `msg` of an activation that succeeds (None)
    activation_unstages  True takes a version out of staging once it is active
    staging_locks        True makes staging lock a version, as activation does
    clone_hidden_for     how many requests do not find a new clone (0)
    polls_until_issued   how many polls a TLS subscription stays pending for (2)
    writes_per_hour      the rate limit (1000)
    limited              False turns the rate limit off

`plant(service_id, kind, name, **fields)` puts a block into the active version, or else the latest, locked or not.
`overlaps` lists the pairs of requests for one service that were in flight together. Answers are nearly instant, so
to give an overlap its chance, set a `fault` that pauses before it forwards.
"""

from clouds.fastly.server import StandIn

__all__ = ["StandIn"]
