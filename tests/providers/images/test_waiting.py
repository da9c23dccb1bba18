import asyncio
from contextlib import aclosing
from dataclasses import replace

import pytest

from bot.domain.budgets import Payer, paid_by
from bot.engine.budgets.meter import BudgetMeter
from bot.errors import LimitReached
from bot.fair_queue import PICTURES
from bot.providers.images.service import open_images
from bot.settings import Settings
from bot.store.db.open import open_database
from tests.sim.images import ImageSim


def ask(images, realm, prompt, said=None):
    with paid_by(Payer(realm, 1)):
        return asyncio.create_task(images.invent(prompt, ([] if said is None else said).append))


async def test_servers_take_turns_and_are_told_their_place(start):
    sim, images = await start("sdcpp")
    sim.hold.clear()
    said = []
    tasks = [ask(images, "guild:1", name) for name in ("a1", "a2")]
    tasks += [ask(images, "guild:1", "a3", said), ask(images, "guild:2", "b1")]
    await sim.until(lambda: sim.requests)
    sim.hold.set()
    await asyncio.gather(*tasks)
    assert [each.prompt for each in sim.requests] == ["a1", "b1", "a2", "a3"]
    assert said[-3:] == ["Waiting behind 2 others", "Waiting behind 1 other", "Drawing"]


async def test_a_full_line_refuses_one_server_and_not_the_next(start, till):
    sim, images = await start("sdcpp")
    sim.hold.clear()
    tasks = [ask(images, "guild:1", "a") for _ in range(1 + 8)]
    with pytest.raises(LimitReached, match="Too many pictures"):
        await ask(images, "guild:1", "one more")
    other = ask(images, "guild:2", "b")
    for task in reversed(tasks):
        task.cancel()
    sim.hold.set()
    await other
    assert sum(1 for _, _, written in till.charged if written) == 2  # waiting costs nothing


async def test_a_wait_has_an_end(start, monkeypatch):
    monkeypatch.setattr(
        "bot.providers.images.service.PICTURES", replace(PICTURES, longest_wait=0.05)
    )
    sim, images = await start("sdcpp")
    sim.hold.clear()
    first = ask(images, "guild:1", "a")
    with pytest.raises(LimitReached):
        await ask(images, "guild:2", "b")
    sim.hold.set()
    await first
    await images.invent("c")


async def test_a_spent_budget_stops_the_request(tmp_path):
    async with ImageSim("comfyui") as sim, open_database(tmp_path / "greenroom.db") as db:
        settings = Settings(**sim.settings, server_daily_tokens=6000)
        async with (
            aclosing(BudgetMeter(settings, db)) as meter,
            open_images(settings, meter) as images,
        ):
            await ask(images, "guild:1", "first")
            with pytest.raises(LimitReached, match="server's daily limit"):
                await ask(images, "guild:1", "second")
        assert len(sim.requests) == 1
