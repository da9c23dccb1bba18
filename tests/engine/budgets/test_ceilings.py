import asyncio
import json
from dataclasses import replace

import pytest

from bot.domain.budgets import Ceilings
from bot.domain.realms import Actor, dm_realm
from bot.domain.timelines import PendingReply
from bot.errors import LimitReached, NotAllowed, Refusal
from tests.engine.budgets.conftest import ADMIN, ANN, BEN, INN, TAVERN, configure
from tests.sim.model import Reply

PRICES = {"price_input": 2, "price_output": 2}


@pytest.mark.parametrize(
    ("configured", "named"),
    [
        ({"server_daily_tokens": 30_000}, "This server's daily limit of 30,000 tokens"),
        ({"operator_monthly_money": "0.06", **PRICES}, "The whole bot's monthly limit has"),
    ],
)
async def test_fifty_players_at_once_cannot_pass_a_ceiling(house, model, named):
    players = [Actor(TAVERN, number, f"Player {number}") for number in range(1, 51)]
    for player in players:
        await house.begin(player)
    release = asyncio.Event()
    model.say(*[Reply("She nods. " * 40, hold=release)] * 50)

    await asyncio.gather(*map(house.post, players))
    # Nothing is settled until every player has been let through or refused.
    await model.until(lambda: len(model.replies) + len(house.refusals) == 50, timeout=120)
    assert (await house.spent()).tokens <= 30_000
    release.set()
    await asyncio.gather(*map(house.settled, players))

    assert 1 < len(model.replies) < 50
    assert all(named in each and "00:00 UTC" in each for each in house.refusals)
    assert (await house.spent()).tokens == (await house.spent(TAVERN)).tokens == house.billed
    assert 0 < house.billed <= 30_000
    assert sum([(await house.spent(TAVERN, p.user_id)).tokens for p in players]) == house.billed


async def test_rewinding_and_deleting_refund_nothing(house):
    engine, place = house.engine, ANN.user_id
    await house.begin(ANN)
    await engine.stories.checkpoints.save(ANN, place, "start")
    await house.play(ANN)
    await house.play(ANN)
    await engine.stories.steering.retry(ANN, place)
    await house.settled(ANN)
    spent, depth = await house.spent(TAVERN, ANN.user_id), (await house.timeline(ANN)).depth
    assert (spent.calls, spent.tokens) == (3, house.billed)

    await engine.stories.rewinding.undo(ANN, place)
    assert (await house.timeline(ANN)).depth < depth
    _, start = await engine.stories.checkpoints.find(ANN, place, "start")
    await engine.stories.rewinding.restore(ANN, place, start, "start")
    assert (await house.timeline(ANN)).depth == 0
    await house.settled(ANN)
    await engine.stories.deletion.delete(ANN, (await house.timeline(ANN)).id)

    assert await house.timeline(ANN) is None
    assert await house.spent(TAVERN, ANN.user_id) == await house.spent() == spent


async def test_a_post_at_the_limit_is_answered_after_the_reset(house, model):
    await house.engine.budgets.allowances.set(ADMIN, "member", Ceilings(daily_tokens=10_000))
    await house.begin(ANN)
    await house.begin(BEN)
    model.say(Reply("Well met.", usage=(1000, 8500)))
    await house.play(ANN)
    await house.play(ANN, "KEPT WORDS")
    await house.play(BEN)
    [refusal] = house.refusals
    assert refusal.startswith("Your daily limit of 10,000 tokens") and len(model.replies) == 2
    with pytest.raises(LimitReached):
        await house.engine.reply.narrator.answer(ANN, ANN.user_id, "Who is she?")

    house.meter.clock = lambda: house.surface.failures[0].until
    head = (await house.timeline(ANN)).head_id
    await house.engine.stories.steering.try_again(ANN, ANN.user_id, head, PendingReply())
    await house.settled(ANN)
    assert "KEPT WORDS" in model.replies[2].text


async def test_a_role_is_remembered_from_the_latest_action(house, model):
    allowances = house.engine.budgets.allowances
    await allowances.set(ADMIN, "member", Ceilings(daily_tokens=0))
    await allowances.set(ADMIN, 7, Ceilings(daily_tokens=50_000))
    await allowances.set(ADMIN, 8, Ceilings(daily_tokens=10))
    await house.begin(replace(ANN, role_ids=frozenset({8})))
    await house.play(replace(ANN, role_ids=frozenset({7, 8, 9})))
    assert len(model.replies) == 1 and not house.refusals
    await house.play(replace(ANN, role_ids=frozenset({8})))
    await house.play(ANN)
    assert [each.split(" has")[0] for each in house.refusals] == [
        "Your daily limit of 10 tokens",
        "Your daily limit of 0 tokens",
    ]


async def test_admins_alone_set_figures_and_cannot_raise_the_servers(house):
    allowances = house.engine.budgets.allowances
    with pytest.raises(NotAllowed):
        await allowances.set(ANN, "member", Ceilings(daily_tokens=1))
    with pytest.raises(NotAllowed):
        await allowances.stats(ANN)
    with pytest.raises(Refusal, match="only lower"):
        await allowances.set(ADMIN, "server", Ceilings(daily_tokens=10_000_001))
    with pytest.raises(Refusal, match="no prices"):
        await allowances.set(ADMIN, "server", Ceilings(daily_money=1))
    await allowances.set(ADMIN, "server", Ceilings(daily_tokens=5))
    both = await allowances.set(ADMIN, "server", Ceilings(monthly_tokens=6))
    assert both.server == Ceilings(daily_tokens=5, monthly_tokens=6)
    elsewhere = await allowances.usage(replace(ANN, realm=INN))
    reset = await allowances.set(ADMIN, "server", Ceilings(), reset=True)
    assert reset.server == elsewhere["server"].ceilings != both.server


async def test_background_work_waits_at_a_limit_and_keeps_its_tries(house, model):
    await house.begin(ANN)
    for _ in range(4):
        await house.play(ANN)
    await house.engine.budgets.allowances.set(ADMIN, "server", Ceilings(daily_tokens=1))
    for _ in range(5):
        await house.engine.state.worker.settled()
    assert model.requests == model.replies

    await house.engine.budgets.allowances.set(ADMIN, "server", Ceilings(), reset=True)
    model.answer(json.dumps({"location": "the cellar"}))
    await house.engine.state.worker.settled()
    assert "the cellar" in str(await house.engine.state.status.of(await house.timeline(ANN)))
    own = (await house.spent(TAVERN, ANN.user_id)).tokens
    assert own == (await house.spent(TAVERN)).tokens == house.billed


@configure(rate_burst=20, rate_per_minute=0.001)
async def test_a_burst_of_twenty_passes_and_the_next_post_waits(house, model):
    await house.begin(ANN)
    await house.begin(BEN)
    for _ in range(20):
        await house.play(ANN)
    assert len(model.replies) == 20 and not [t for t in house.surface.told if "⏳" in t]
    await house.post(ANN, "One more.")
    await model.until(lambda: any("is kept" in text for text in house.surface.told))
    with pytest.raises(Refusal, match="requests a minute"):
        await house.engine.reply.narrator.answer(ANN, ANN.user_id, "Why?")
    await house.play(BEN)
    assert len(model.requests) == 21 and "One more." not in model.replies[-1].text


@configure(rate_burst=1, rate_per_minute=120)
async def test_a_post_past_the_rate_is_answered_when_it_allows(house, model):
    await house.begin(ANN)
    for post in ("First.", "Second.", "Third."):
        await house.play(ANN, post)
    assert "Third." in model.replies[2].text and not house.refusals


@configure(utility_model="cheap", route_simple_turns=True)
async def test_only_short_simple_posts_go_to_the_cheaper_model(house, model):
    model.models.append("cheap")
    await house.begin(ANN)
    await house.play(ANN, "*I nod.*")
    account = await house.engine.stories.prompt_reports.latest(ANN, ANN.user_id)
    assert "Model: cheap" in account.lines
    await house.engine.stories.steering.retry(ANN, ANN.user_id)
    await house.settled(ANN)
    await house.play(ANN, "Who took it?")
    await house.play(ANN, "I cross the room " * 6)
    assert [request.model for request in model.replies] == ["cheap", *["sim-model"] * 3]


@configure(allowed_servers="1")
async def test_only_listed_servers_are_served(house, model):
    await house.begin(ANN)
    for outsider in (replace(BEN, realm=INN), Actor(dm_realm(3), 3, "Cy")):
        await house.begin(outsider)
        with pytest.raises(LimitReached, match="GREENROOM_ALLOWED_SERVERS"):
            await house.post(outsider)
        await house.engine.stories.steering.carry_on(outsider, outsider.user_id)
        await house.settled(outsider)
    assert not model.requests and len(house.refusals) == 2
    await house.play(ANN)
    assert len(model.replies) == 1
