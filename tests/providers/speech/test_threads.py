import asyncio
import threading

import pytest

from bot.errors import Refusal
from bot.providers.speech import threads
from bot.providers.speech.threads import MOST_WAITING, Downloads, Lane


async def test_a_full_lane_refuses_and_cancelled_work_is_dropped():
    lane, gate, done = Lane("test"), threading.Event(), []
    first = asyncio.create_task(lane.run(gate.wait))
    rest = [asyncio.create_task(lane.run(lambda: done.append(1))) for _ in range(MOST_WAITING - 1)]
    await asyncio.sleep(0)
    try:
        with pytest.raises(Refusal, match="Too much"):
            await lane.run(int)
        for task in rest[1:]:
            task.cancel()
        await asyncio.wait(rest[1:])
    finally:
        gate.set()
    await asyncio.gather(first, rest[0], lane.run(int))
    assert done == [1]


async def test_patient_work_gives_way_but_not_for_ever(monkeypatch):
    live, gate, order = Lane("live"), threading.Event(), []
    patient = Lane("patient", gives_way_to=(live,))
    call = asyncio.create_task(live.run(lambda: gate.wait() and order.append("call")))
    await asyncio.sleep(0)
    try:
        monkeypatch.setattr(threads, "_GIVE_WAY_SECONDS", 100)
        message = asyncio.create_task(patient.run(lambda: order.append("message")))
        await asyncio.sleep(0)
        monkeypatch.setattr(threads, "_GIVE_WAY_SECONDS", 0.01)
        await patient.run(lambda: order.append("tired of waiting"))
    finally:
        gate.set()
    await asyncio.gather(call, message)
    assert order == ["tired of waiting", "call", "message"]


async def test_a_download_is_shared_and_outlives_a_waiter():
    downloads, gate = Downloads(), threading.Event()
    first = asyncio.create_task(downloads.run("a", lambda: gate.wait() and "first"))
    second = asyncio.create_task(downloads.run("a", lambda: "second"))
    await asyncio.sleep(0)
    first.cancel()
    gate.set()
    assert await second == "first"
