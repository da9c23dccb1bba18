import asyncio
from dataclasses import replace
from types import SimpleNamespace

import pytest

from bot.engine.budgets import credits
from bot.errors import ModelError, NotAllowed, Refusal
from tests.engine.budgets.conftest import ADMIN, ANN, BEN, INN


async def balance(metered, actor=ANN):
    return (await metered.engine.budgets.credits.ledger(actor)).balance


async def test_only_what_was_delivered_is_paid_for(metered):
    bank, begun = metered.engine.budgets.credits, asyncio.Event()
    await bank.grant(ADMIN, ANN.user_id, 10)
    assert (await bank.quote(ANN, "picture", 3)).balance == 10
    async with bank.spending(ANN, "picture", 3):
        pass
    with pytest.raises(ModelError):
        async with bank.spending(ANN, "picture", 3):
            raise ModelError("No picture came.")

    async def never_ends():
        begun.clear()
        async with bank.spending(ANN, "call", 5):
            begun.set()
            await asyncio.Event().wait()

    for crashes in (False, True):
        task = asyncio.create_task(never_ends())
        await asyncio.sleep(0)
        await begun.wait()
        assert await balance(metered) == 2
        if crashes:
            await bank.refund_unfinished()
            assert await balance(metered) == 7
        task.cancel()
        await asyncio.wait([task])
        assert await balance(metered) == 7

    await metered.begin(ANN)
    await metered.play(ANN)
    ledger = await bank.ledger(ANN)
    assert [entry.amount for entry in reversed(ledger.entries)] == [10, -3, -3, 3, -5, 5, -5, 5]
    assert ledger.balance == 7 and ledger.entries[0].reason == "call refunded"


async def test_spending_at_once_never_overdraws(metered):
    bank = metered.engine.budgets.credits
    await bank.grant(ADMIN, ANN.user_id, 10)

    async def buy():
        async with bank.spending(ANN, "picture", 3):
            await asyncio.sleep(0)

    ends = await asyncio.gather(*(buy() for _ in range(20)), return_exceptions=True)
    assert ends.count(None) == 3 and await balance(metered) == 1
    with pytest.raises(Refusal, match="costs 3 credits, and you have 1"):
        await bank.quote(ANN, "picture", 3)
    with pytest.raises(Refusal, match="only 1 credit,"):
        await bank.grant(ADMIN, ANN.user_id, -2)
    for forbidden in (bank.grant(BEN, 2, 5), bank.set_refill(BEN, 5), bank.ledger(BEN, 1)):
        with pytest.raises(NotAllowed):
            await forbidden


async def test_the_refill_tops_up_once_a_day_in_its_own_server(metered, monkeypatch):
    bank, now = metered.engine.budgets.credits, 0
    monkeypatch.setattr(credits, "time", SimpleNamespace(time=lambda: now))
    await bank.set_refill(ADMIN, 5)
    await bank.grant(ADMIN, BEN.user_id, 4)
    async with bank.spending(ANN, "picture", 4):
        pass
    assert [await balance(metered), await balance(metered, replace(ANN, realm=INN))] == [1, 0]
    now = 3 * 86_400
    assert [await balance(metered), await balance(metered, BEN)] == [5, 9]
