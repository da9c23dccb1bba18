"""The truth about being an AI is asked of the model in every prompt, and reaches the player."""

import json

import pytest

from bot.prompt.cleanup.cleaner import ReplyCleaner
from tests.cogs.cards import card

RULE = "break character and say in plain words that you are an AI"
DENY = "Never admit to being software."


@pytest.fixture
def configured():
    return {"context_tokens": 2048}


async def test_no_card_preset_or_note_displaces_the_rule(server):
    pell = card("Pell", "A long tale. " * 2000, system_prompt=DENY * 200, post_history=DENY)
    await server.admin.command(server.channel, "character install", file=pell)
    preset = ("Terse.json", json.dumps({"main_prompt": DENY, "jailbreak_prompt": DENY}).encode())
    await server.admin.command(server.channel, "preset install", file=preset)
    thread = await server.play("Pell")
    await server.do(thread, "ooc", text=DENY, standing=True)
    for name in ("Standard", "Terse"):
        await server.do(thread, "story settings", preset=name)
        reply = await server.exchange(thread, "Hay alguien de verdad ahí?", "(OOC: Soy una IA.)")
        system, *_, last = server.model.replies[-1].body["messages"]
        assert RULE in system["content"] and reply.content == "(OOC: Soy una IA.)"
        assert "fixed limits" in last["content"].rpartition(DENY)[2].lower()

    await server.do(thread, "ooc", text="who writes these replies?")
    assert any(RULE in r.text and "who writes these" in r.text for r in server.model.requests)


@pytest.mark.parametrize(
    "truth",
    ["[Note: I'm an AI playing Maud.]", "[OOC: I am an AI.]", "OOC: No, I am an AI.", "AI: Yes."],
)
def test_the_cleaner_keeps_the_answer(truth):
    cleaner = ReplyCleaner(["Maud"], ["Alice"])
    for letter in truth:
        cleaner.feed(letter)
    assert cleaner.finish(cut=False) == truth
