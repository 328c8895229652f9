"""Requests share batches, and a batch that hangs holds up only its own motors."""

import asyncio

import pytest

from interturn.server import batcher
from interturn.server.batcher import Batcher


def test_requests_that_arrive_together_share_a_batch_and_get_their_own_answers():
    batches = []

    async def double(items):
        batches.append(items)
        return [2 * item for item in items]

    async def ask():
        shared = Batcher(double, size=3, at_once=1)
        return await asyncio.gather(*(shared.submit(None, item) for item in range(5)))

    assert asyncio.run(ask()) == [0, 2, 4, 6, 8]
    assert batches == [[0, 1, 2], [3, 4]]


def test_other_motors_pass_a_batch_that_hangs_and_its_own_motor_waits(monkeypatch):
    monkeypatch.setattr(batcher, "HELD_UP_S", 0.01)
    begun = []

    async def ask():
        lock = asyncio.Event()

        async def work(items):
            begun.extend(items)
            if items == ["a1"]:
                await lock.wait()
            return items

        shared = Batcher(work, size=1, at_once=2)
        first, second = (asyncio.create_task(shared.submit("a", item)) for item in ("a1", "a2"))
        await asyncio.sleep(0)
        assert [await shared.submit("b", item) for item in ("b1", "b2")] == ["b1", "b2"]
        lock.set()
        assert (await first, await second) == ("a1", "a2")

    asyncio.run(ask())
    assert begun == ["a1", "b1", "b2", "a2"]


def test_a_failure_reaches_every_request_of_its_batch_and_no_later_one():
    async def work(items):
        return [1 / item for item in items]

    async def ask():
        shared = Batcher(work, size=9, at_once=1)
        for request in [asyncio.create_task(shared.submit(None, item)) for item in (0, 1)]:
            with pytest.raises(ZeroDivisionError):
                await request
        return await shared.submit(None, 2)

    assert asyncio.run(ask()) == 0.5
