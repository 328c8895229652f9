"""One commit, or one query, for many requests."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from interturn.server.health import database_away

Item = TypeVar("Item")
Result = TypeVar("Result")
HELD_UP_S = 1.0
"""A batch that takes longer is waiting for a lock, and other motors go on without it."""
GIVE_UP_S = 45.0


@dataclass(eq=False)
class _Request(Generic[Item, Result]):
    motor: str | None
    item: Item
    answer: asyncio.Future[Result]


@dataclass
class _Batch:
    began_s: float
    motors: set[str]
    timer: asyncio.TimerHandle
    held_up: bool = False


class Batcher(Generic[Item, Result]):
    """Lets the requests that arrive during one batch share the next. None ever waits for company."""

    def __init__(self, work: Callable[[list[Item]], Awaitable[list[Result]]], *, size: int, at_once: int) -> None:
        self._work, self._size, self._at_once = work, size, at_once
        self._waiting: list[_Request[Item, Result]] = []
        self._running: dict[asyncio.Task[None], _Batch] = {}
        self._called = False

    async def submit(self, motor: str | None, item: Item) -> Result:
        """Return the item's result. Two batches never run at once with the same `motor`."""
        loop = asyncio.get_running_loop()
        request = _Request[Item, Result](motor, item, loop.create_future())
        self._waiting.append(request)
        if not self._called:
            self._called = True
            loop.call_soon(self._dispatch)
        try:
            async with asyncio.timeout(GIVE_UP_S):
                return await request.answer
        except TimeoutError:  # It may be stored yet. Its logger sends it again, and it is stored once.
            raise database_away() from None

    def longest_wait_s(self) -> float:
        """Return for how long the oldest unfinished batch has run."""
        return max((time.monotonic() - batch.began_s for batch in self._running.values()), default=0.0)

    def _dispatch(self) -> None:
        """Start the next batch if it is due: on a new request, and when a batch has ended or is held up."""
        self._called, now_s = False, time.monotonic()
        if len(self._running) >= self._at_once or any(not batch.held_up for batch in self._running.values()):
            return
        held = {motor for batch in self._running.values() for motor in batch.motors}
        self._waiting = [request for request in self._waiting if not request.answer.done()]
        if requests := [request for request in self._waiting if request.motor not in held][: self._size]:
            taken = set(requests)
            self._waiting = [request for request in self._waiting if request not in taken]
            task = asyncio.create_task(self._run(requests))
            timer = asyncio.get_running_loop().call_later(HELD_UP_S, self._pass_by, task)
            self._running[task] = _Batch(now_s, {each.motor for each in requests if each.motor is not None}, timer)
            task.add_done_callback(self._finish)

    def _pass_by(self, task: asyncio.Task[None]) -> None:
        self._running[task].held_up = True
        self._dispatch()

    def _finish(self, task: asyncio.Task[None]) -> None:
        self._running.pop(task).timer.cancel()
        self._dispatch()

    async def _run(self, batch: list[_Request[Item, Result]]) -> None:
        try:
            results = await self._work([request.item for request in batch])
        except Exception as error:
            for request in batch:
                if not request.answer.done():
                    request.answer.set_exception(error)
        else:
            for request, result in zip(batch, results, strict=True):
                if not request.answer.done():
                    request.answer.set_result(result)
