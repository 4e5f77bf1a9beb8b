"""AWS's published read quotas, as token buckets before the fake."""

import threading
import time

from clouds.kit import Forward, Request, Response
from tasks.bench.measure import FromMemory

ELB = "2015-12-01"
ELB_REFUSAL = b"<ErrorResponse><Error><Code>Throttling</Code><Message>Rate exceeded</Message></Error></ErrorResponse>"
EC2_REFUSAL = b"<Response><Errors><Error><Code>RequestLimitExceeded</Code></Error></Errors></Response>"


class Quota:
    """Load balancing allows 40 reads and then 10 a second, and EC2 100 and then 20 for each action."""

    def __init__(self, memory: FromMemory) -> None:
        self.memory, self.lock, self.answered, self.throttled = memory, threading.Lock(), 0, 0
        self.buckets: dict[str, tuple[float, float]] = {}

    def admits(self, bucket: str, burst: int, rate: int) -> bool:
        with self.lock:
            now = time.monotonic()
            tokens, then = self.buckets.get(bucket, (burst, now))
            tokens = min(burst, tokens + (now - then) * rate)
            has_room = tokens >= 1
            self.buckets[bucket] = (tokens - has_room, now)
            self.answered += has_room
            self.throttled += not has_room
            return has_room

    def __call__(self, request: Request, forward: Forward) -> Response:
        is_elb = request.form.get("Version") == ELB
        if self.admits(ELB, 40, 10) if is_elb else self.admits(request.form["Action"], 100, 20):
            return self.memory(request, forward)
        time.sleep(self.memory.latency)
        return Response(400, ELB_REFUSAL) if is_elb else Response(503, EC2_REFUSAL)
