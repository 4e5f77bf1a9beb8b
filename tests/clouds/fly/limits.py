"""The Machines API's rate limits: a token bucket for each action on each machine or app."""

import time

from clouds.fly.account import Account, Refusal


def spend(fly: Account, method: str, path: list[str]) -> None:
    if not fly.limited:
        return
    match method, path:
        case "GET", ["apps", _, "machines", _]:
            subject, per_second, burst = path, 5.0, 10
        case "DELETE", ["apps", _]:
            subject, per_second, burst = ["apps"], 100 / 60, 100
        case _, ["apps", app, kind, _, *action] if kind != "machines":
            subject, per_second, burst = ["apps", app, kind, "*", *action], 1.0, 3
        case _:
            subject, per_second, burst = path, 1.0, 3
    key = f"{method} {'/'.join(subject)}"
    now = time.monotonic()
    left, counted_at = fly.state.buckets.get(key, (burst, now))
    left = min(burst, left + (now - counted_at) * per_second)
    if left < 1:
        raise Refusal(429, "resource_exhausted: rate limit exceeded")
    fly.state.buckets[key] = (left - 1, now)
