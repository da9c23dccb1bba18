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
async def test_fifty_players_at_once_cannot_pass_a_ceiling(metered, model, named):
    players = [Actor(TAVERN, number, f"Player {number}") for number in range(1, 51)]
    for player in players:
        await metered.begin(player)
    release = asyncio.Event()
    model.say(*[Reply("She nods. " * 40, hold=release)] * 50)

    await asyncio.gather(*map(metered.post, players))
    # Nothing is settled until every player has been let through or refused.
    await model.until(lambda: len(model.replies) + len(metered.refusals) == 50, timeout=120)
    assert (await metered.spent()).tokens <= 30_000
    release.set()
    await asyncio.gather(*map(metered.settled, players))

    assert 1 < len(model.replies) < 50
    assert all(named in each and "00:00 UTC" in each for each in metered.refusals)
    assert (await metered.spent()).tokens == (await metered.spent(TAVERN)).tokens == metered.billed
    assert 0 < metered.billed <= 30_000
    assert sum([(await metered.spent(TAVERN, p.user_id)).tokens for p in players]) == metered.billed


async def test_rewinding_and_deleting_refund_nothing(metered):
    engine, place = metered.engine, ANN.user_id
    await metered.begin(ANN)
    await engine.stories.checkpoints.save(ANN, place, "start")
    await metered.play(ANN)
    await metered.play(ANN)
    await engine.stories.steering.retry(ANN, place)
    await metered.settled(ANN)
    spent, depth = await metered.spent(TAVERN, ANN.user_id), (await metered.timeline(ANN)).depth
    assert (spent.calls, spent.tokens) == (3, metered.billed)

    await engine.stories.rewinding.undo(ANN, place)
    assert (await metered.timeline(ANN)).depth < depth
    _, start = await engine.stories.checkpoints.find(ANN, place, "start")
    await engine.stories.rewinding.restore(ANN, place, start, "start")
    assert (await metered.timeline(ANN)).depth == 0
    await metered.settled(ANN)
    await engine.stories.deletion.delete(ANN, (await metered.timeline(ANN)).id)

    assert await metered.timeline(ANN) is None
    assert await metered.spent(TAVERN, ANN.user_id) == await metered.spent() == spent


async def test_a_post_at_the_limit_is_answered_after_the_reset(metered, model):
    await metered.engine.budgets.allowances.set(ADMIN, "member", Ceilings(daily_tokens=10_000))
    await metered.begin(ANN)
    await metered.begin(BEN)
    model.say(Reply("Well met.", usage=(1000, 8500)))
    await metered.play(ANN)
    await metered.play(ANN, "KEPT WORDS")
    await metered.play(BEN)
    [refusal] = metered.refusals
    assert refusal.startswith("Your daily limit of 10,000 tokens") and len(model.replies) == 2
    with pytest.raises(LimitReached):
        await metered.engine.reply.narrator.answer(ANN, ANN.user_id, "Who is she?")

    metered.meter.clock = lambda: metered.surface.failures[0].until
    head = (await metered.timeline(ANN)).head_id
    await metered.engine.stories.steering.try_again(ANN, ANN.user_id, head, PendingReply())
    await metered.settled(ANN)
    assert "KEPT WORDS" in model.replies[2].text


async def test_a_role_is_remembered_from_the_latest_action(metered, model):
    allowances = metered.engine.budgets.allowances
    await allowances.set(ADMIN, "member", Ceilings(daily_tokens=0))
    await allowances.set(ADMIN, 7, Ceilings(daily_tokens=50_000))
    await allowances.set(ADMIN, 8, Ceilings(daily_tokens=10))
    await metered.begin(replace(ANN, role_ids=frozenset({8})))
    await metered.play(replace(ANN, role_ids=frozenset({7, 8, 9})))
    assert len(model.replies) == 1 and not metered.refusals
    await metered.play(replace(ANN, role_ids=frozenset({8})))
    await metered.play(ANN)
    assert [each.split(" has")[0] for each in metered.refusals] == [
        "Your daily limit of 10 tokens",
        "Your daily limit of 0 tokens",
    ]


async def test_admins_alone_set_figures_and_cannot_raise_the_servers(metered):
    allowances = metered.engine.budgets.allowances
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


async def test_background_work_waits_at_a_limit_and_keeps_its_tries(metered, model):
    await metered.begin(ANN)
    for _ in range(4):
        await metered.play(ANN)
    await metered.engine.budgets.allowances.set(ADMIN, "server", Ceilings(daily_tokens=1))
    for _ in range(5):
        await metered.engine.state.worker.settled()
    assert model.requests == model.replies

    await metered.engine.budgets.allowances.set(ADMIN, "server", Ceilings(), reset=True)
    model.answer(json.dumps({"location": "the cellar"}))
    await metered.engine.state.worker.settled()
    assert "the cellar" in str(await metered.engine.state.status.of(await metered.timeline(ANN)))
    own = (await metered.spent(TAVERN, ANN.user_id)).tokens
    assert own == (await metered.spent(TAVERN)).tokens == metered.billed


@configure(rate_burst=20, rate_per_minute=0.001)
async def test_a_burst_of_twenty_passes_and_the_next_post_waits(metered, model):
    await metered.begin(ANN)
    await metered.begin(BEN)
    for _ in range(20):
        await metered.play(ANN)
    assert len(model.replies) == 20 and not [t for t in metered.surface.told if "⏳" in t]
    await metered.post(ANN, "One more.")
    await model.until(lambda: any("is kept" in text for text in metered.surface.told))
    with pytest.raises(Refusal, match="requests a minute"):
        await metered.engine.reply.narrator.answer(ANN, ANN.user_id, "Why?")
    await metered.play(BEN)
    assert len(model.requests) == 21 and "One more." not in model.replies[-1].text


@configure(rate_burst=1, rate_per_minute=120)
async def test_a_post_past_the_rate_is_answered_when_it_allows(metered, model):
    await metered.begin(ANN)
    for post in ("First.", "Second.", "Third."):
        await metered.play(ANN, post)
    assert "Third." in model.replies[2].text and not metered.refusals


@configure(utility_model="cheap", route_simple_turns=True)
async def test_only_short_simple_posts_go_to_the_cheaper_model(metered, model):
    model.models.append("cheap")
    await metered.begin(ANN)
    await metered.play(ANN, "*I nod.*")
    account = await metered.engine.stories.prompt_reports.latest(ANN, ANN.user_id)
    assert "Model: cheap" in account.lines
    await metered.engine.stories.steering.retry(ANN, ANN.user_id)
    await metered.settled(ANN)
    await metered.play(ANN, "Who took it?")
    await metered.play(ANN, "I cross the room " * 6)
    assert [request.model for request in model.replies] == ["cheap", *["sim-model"] * 3]


@configure(allowed_servers="1")
async def test_only_listed_servers_are_served(metered, model):
    await metered.begin(ANN)
    for outsider in (replace(BEN, realm=INN), Actor(dm_realm(3), 3, "Cy")):
        await metered.begin(outsider)
        with pytest.raises(LimitReached, match="GREENROOM_ALLOWED_SERVERS"):
            await metered.post(outsider)
        await metered.engine.stories.steering.carry_on(outsider, outsider.user_id)
        await metered.settled(outsider)
    assert not model.requests and len(metered.refusals) == 2
    await metered.play(ANN)
    assert len(model.replies) == 1
