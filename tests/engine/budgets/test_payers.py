from contextlib import aclosing

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from bot.domain.budgets import OPERATOR, Ceilings, paid_by
from bot.domain.chat import ChatRequest, Message
from bot.engine.authoring.publishing import Author
from bot.errors import LimitReached
from bot.providers.moderation import ModerationEndpoint
from tests.engine.budgets.conftest import ADMIN, ANN, BEN, TAVERN, configure


async def test_a_call_that_nobody_pays_for_is_not_made(metered, model):
    request = ChatRequest((Message("system", "Rules."), Message("user", "Hello.")), 50)
    with pytest.raises(RuntimeError, match="payer"):
        await metered.engine.models.complete(request)
    assert not model.requests


async def test_an_author_pays_for_a_draft_and_its_test_reply(metered, model):
    model.answer('{"name": "Wren", "description": "A ferry keeper."}')
    draft, _ = await metered.engine.authoring.assistant.generate(Author(ADMIN), "a ferry keeper")
    await metered.engine.authoring.assistant.test_reply(ADMIN, draft.id, "Hello.")
    spent = await metered.spent(TAVERN, ADMIN.user_id)
    assert (spent.calls, spent.tokens) == (len(model.requests), metered.billed) and model.replies


async def test_a_guest_pays_for_what_they_ask_for(metered):
    engine, place = metered.engine, ANN.user_id
    await metered.begin(ANN)
    await engine.stories.players.invite(ANN, place, BEN.user_id)
    await engine.reply.intake.hear(BEN, place, 1, "May I come in?")
    await metered.settled(ANN)
    for ask in (engine.stories.steering.retry, engine.stories.steering.carry_on):
        await ask(BEN, place)
        await metered.settled(ANN)
    await engine.reply.narrator.answer(BEN, place, "Where are we?")
    assert (await metered.spent(TAVERN, BEN.user_id)).calls == 4
    assert (await metered.spent(TAVERN, ANN.user_id)).calls == 0


@configure(guard_model="guard")
async def test_a_text_that_the_guard_has_no_room_to_check_is_refused_with_the_reason(
    metered, model
):
    await metered.engine.budgets.allowances.set(ADMIN, "member", Ceilings(daily_tokens=1))
    with pytest.raises(LimitReached, match=r"could not be checked.*Your daily limit"):
        await metered.begin(ANN)
    assert not model.requests


async def test_the_moderation_endpoint_is_metered(metered):
    async def judge(_):
        return web.json_response({"results": [{"categories": {}}]})

    app = web.Application()
    app.router.add_post("/moderations", judge)
    async with TestServer(app) as server:
        url = str(server.make_url("")).rstrip("/")
        async with aclosing(ModerationEndpoint(url, None, "m", metered.meter)) as endpoint:
            with paid_by(OPERATOR):
                await endpoint.flags(["a" * 35, "b" * 35])
    assert (await metered.spent()).tokens == 20
