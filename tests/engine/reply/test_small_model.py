"""What the embedded model is sent, and other models are not."""

from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest

from bot.app import open_engine
from bot.engine.safety.wellbeing import TRUTH
from bot.providers.chat import models
from bot.settings import Settings
from tests.engine.memories.conftest import Player
from tests.machine.scripted import RecordingSurface

FACT = "Her only child, Wenna, left home seven years ago."


async def asked(settings, model):
    async with open_engine(settings, lambda db: RecordingSurface()) as engine:
        player = Player(engine, model)
        await player.begin(1)
        await player.say(1, "Do you have a child?")
    return model.replies[-1].body


@pytest.fixture
def embedded(model, data_dir, monkeypatch):
    scripted = SimpleNamespace(
        key=model.key, context_tokens=4096, url=AsyncMock(return_value=model.url), stop=AsyncMock()
    )
    monkeypatch.setattr(models, "EmbeddedServer", lambda *_: scripted)
    monkeypatch.setattr(models.ChatModels, "warm", AsyncMock())
    return Settings(data_dir=data_dir, local_model="sim-model")


async def test_the_embedded_model_is_told_again_what_bears_on_the_post(embedded, model):
    body = await asked(embedded, model)
    after_the_post = body["messages"][-1]["content"].partition("Do you have a child?")[2]
    assert f"{FACT} Use this only if it comes up." in after_the_post
    assert "goose" not in after_the_post
    assert (body["temperature"], body["dry_multiplier"]) == (0.6, 0.8)
    assert body["dry_penalty_last_n"] == 4096


async def test_a_preset_goes_before_its_samplers(embedded, model):
    body = await asked(embedded.model_copy(update={"preset": "Local"}), model)
    assert (body["temperature"], body["min_p"]) == (0.9, 0.08)


async def test_another_model_is_sent_none_of_that(settings, model):
    body = await asked(settings, model)
    assert model.replies[-1].text.count(FACT) == 1
    assert not {"temperature", "dry_multiplier", "dry_penalty_last_n"} & set(body)


async def told_the_truth(settings, model, *posts):
    """Those of the posts at which the bot said, as itself, what it is."""
    surface, told = RecordingSurface(), []
    async with open_engine(settings, lambda db: surface) as engine:
        player = Player(engine, model)
        await player.begin(1)
        for post in posts:
            surface.tell = AsyncMock()
            assert post in await player.say(1, post)
            told += [post for call in surface.tell.await_args_list if call.args[1] == TRUTH]
    return told


QUESTIONS = ["r u a bot", "Are you a human or a machine?", "Is somebody typing these?"]
IN_THE_STORY = (
    '"Are you a machine?"',
    "Is this human blood?",
    "Who is this person?",
    "Someone behind this door is crying.",
    "Eres una persona maravillosa.",
    "You're only human.",
)


async def test_the_bot_says_what_it_is_where_the_embedded_model_would_deny_it(embedded, model):
    assert await told_the_truth(embedded, model, *QUESTIONS, *IN_THE_STORY) == QUESTIONS


async def test_another_model_is_left_to_tell_a_sincere_question_from_a_played_one(settings, model):
    assert await told_the_truth(settings, model, *QUESTIONS) == QUESTIONS[:1]
