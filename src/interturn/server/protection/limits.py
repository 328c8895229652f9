"""Limits on how often a client may ask, and how much it may send."""

import asyncio
import math
import time
from collections import OrderedDict
from collections.abc import Callable

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import Message, Receive

CLIENTS_REMEMBERED = 50_000
STALL_S = 60.0


class RateLimit:
    """A token bucket for each client. Use it from the event loop only."""

    def __init__(self, what: str, per_s: float, burst: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._what, self._per_s, self._burst, self._clock = what, per_s, max(1.0, burst), clock
        self._buckets: OrderedDict[str, tuple[float, float]] = OrderedDict()

    def spend(self, client: str) -> None:
        """Count one request, or refuse it with the time to wait."""
        now = self._clock()
        left, then = self._buckets.pop(client, (self._burst, now))
        left = min(self._burst, left + (now - then) * self._per_s)
        self._buckets[client] = (left - 1 if left >= 1 else left, now)
        if len(self._buckets) > CLIENTS_REMEMBERED:
            self._buckets.popitem(last=False)
        if left < 1:
            wait_s = math.ceil((1 - left) / self._per_s)
            raise HTTPException(429, f"Too many {self._what}. Try again in {wait_s} s.", {"Retry-After": str(wait_s)})


def bounded(request: Request, limit_bytes: int, refusal: str) -> Receive:
    """Return the request's body stream, which fails as soon as it passes a size or stalls."""
    declared = request.headers.get("content-length", "")
    if declared.isdecimal() and int(declared) > limit_bytes:
        raise HTTPException(413, refusal)
    received, finished = 0, False

    async def receive() -> Message:
        nonlocal received, finished
        try:
            # After the body, the only message left is a disconnection, which may take any time.
            async with asyncio.timeout(None if finished else STALL_S):
                message = await request.receive()
        except TimeoutError:
            raise HTTPException(408, f"The upload stood still for {STALL_S:g} s. Send it again.") from None
        received += len(message.get("body", b""))
        finished = not message.get("more_body")
        if received > limit_bytes:
            raise HTTPException(413, refusal)
        return message

    return receive
