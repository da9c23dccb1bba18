"""Swapping the first scene for another greeting, and opening in the story's language."""

import json

from tests.cogs.server import refused

PIP = {
    "name": "Pip",
    "description": "The weather is {{getvar::sky}}.",
    "first_mes": "{{setvar::sky::wet}}It is raining on the roof, {{user}}.",
    "alternate_greetings": ["<StartScreen>", "{{setvar::sky::dry}}The sun is out. <!-- A PLOT -->"],
}


async def with_pip(server):
    file = ("pip.json", json.dumps(PIP).encode())
    await server.admin.command(server.channel, "character install", file=file)
    return await server.play("Pip")


def scene(thread):
    (message,) = (each for each in thread.messages if each.webhook_id)
    return message


async def test_the_greeting_is_swapped_until_play_begins(server):
    thread = await with_pip(server)
    await server.do(thread, "ooc", text="Keep it light.", standing=True)
    first = scene(thread)
    await server.press(first, "Another greeting (1/3)", lambda: "sun" in first.content)
    assert first.content == "The sun is out." and first.buttons[0].label == "Another greeting (3/3)"
    refused(await server.do(thread, "retry"), "another greeting")

    heard = await server.heard(thread)
    assert "The weather is dry." in heard and "A PLOT" in heard and "raining" not in heard
    await server.discord.until(lambda: not first.buttons)
    await server.do(thread, "undo")
    assert not first.buttons


async def test_the_first_scene_is_in_the_storys_language_and_opens_whatever_happens(server):
    thread, asked = await with_pip(server), []

    def translator(request):
        asked.append(request.text)
        return "Il pleut." if "raining" in request.text else "Il fait beau."

    server.model.answerer = translator
    await server.do(thread, "story settings", language="English")
    assert not asked
    await server.do(thread, "story settings", language="French")
    first = scene(thread)
    assert first.content == "Il pleut." and "into French" in asked[0]
    await server.press(first, "Another greeting (1/3)", lambda: first.content == "Il fait beau.")
    assert "A PLOT" not in asked[1]
    heard = await server.heard(thread)
    assert "Il fait beau.\n<!-- A PLOT -->" in heard and "sun" not in heard

    assert scene(await server.play("Pip")).content == "Il pleut."
    server.model.answerer = lambda _: "I'm sorry, but I can't help with that."
    assert scene(await server.play("Pip")).content == "It is raining on the roof, Alice."
    await server.do(thread, "story settings", language="auto")
    assert first.content == "Il fait beau."
