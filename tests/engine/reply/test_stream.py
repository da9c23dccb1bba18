import asyncio

import pytest

from bot.engine.reply.stream import buffered
from bot.errors import Blocked
from bot.prompt.cleanup.cleaner import ReplyCleaner


@pytest.fixture
def cleaner():
    return ReplyCleaner(["Maud"], ["Alice"])


async def test_first_words_show_at_once_and_gathered_ones_are_not_lost(cleaner):
    shown = []
    async with buffered(cleaner, shown.append) as feed:
        for chunk in ("She nods.", " Then", " she goes."):
            feed.add(chunk, rest=3600)
    assert shown == ["She nods."]
    assert cleaner.finish(cut=False) == "She nods. Then she goes."


async def test_a_silent_model_is_hung_up_on_once_a_late_look_finds_the_end(cleaner):
    shown = []
    async with buffered(cleaner, shown.append) as feed:
        for chunk in ("She nods.", " Twice.\nAlice: Hello"):
            feed.add(chunk, rest=0.01)
        await asyncio.Event().wait()
    assert shown[-1] == "She nods. Twice."


async def test_a_refusal_at_a_late_look_reaches_the_writer(cleaner):
    def show(text):
        if "Twice" in text:
            raise Blocked("No.")

    with pytest.raises(Blocked):
        async with buffered(cleaner, show) as feed:
            for chunk in ("She nods.", " Twice."):
                feed.add(chunk, rest=0.01)
            await asyncio.Event().wait()
