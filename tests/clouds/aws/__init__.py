"""moto, unchanged and in this process. `clouds.aws_strict` is closer to AWS.

moto keeps its state in globals, so only one of these may be open in a process, and it has no snapshots.
"""

from clouds.aws.emulator import StandIn

__all__ = ["StandIn"]
