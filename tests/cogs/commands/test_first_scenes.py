"""Swapping the first scene for another greeting, and opening in the story's language."""

import base64
import json

from tests.cogs.cards import picture
from tests.cogs.server import refused

MAP = f"![a map](data:image/jpeg;base64,{base64.b64encode(picture()[1]).decode()})"
PIP = {
    "name": "Pip",
    "description": "The weather is {{getvar::sky}}.",
    "first_mes": "{{setvar::sky::wet}}It is raining on the roof, {{user}}." + MAP,
    "alternate_greetings": ["<StartScreen>", "{{setvar::sky::dry}}The sun is out. <!-- A PLOT -->"],
}


async def with_pip(server):
    file = ("pip.json", json.dumps(PIP).encode())
    await server.admin.command(server.channel, "character install", file=file)
    return await server.play("Pip")


def scene(thread):
    (message,) = (each for each in thread.messages if each.webhook_id and each.content)
    return message


def pictures(thread):
    return sum(len(each.attachments) for each in thread.messages if each.webhook_id)


async def test_the_greeting_is_swapped_and_translated_until_play_begins(server):
    thread = await with_pip(server)
    await server.do(thread, "ooc", text="Keep it light.", standing=True)
    first = scene(thread)
    assert pictures(thread) == 1
    await server.press(first, "Another greeting (1/3)", lambda: not pictures(thread))
    assert first.content == "The sun is out." and first.buttons[0].label == "Another greeting (3/3)"
    refused(await server.do(thread, "retry"), "another greeting")

    heard = await server.heard(thread)
    assert "The weather is dry." in heard and "A PLOT" in heard and "raining" not in heard
    await server.discord.until(lambda: not first.buttons)
    await server.do(thread, "undo")
    assert not first.buttons

    thread, asked = await server.play("Pip"), []

    def translator(request):
        asked.append(request.text)
        return "Il pleut." if "raining" in request.text else "Il fait beau."

    server.model.answerer = translator
    await server.do(thread, "story settings", language="English")
    assert not asked
    await server.do(thread, "story settings", language="French")
    first = scene(thread)
    assert first.content == "Il pleut." and "into French" in asked[0] and pictures(thread) == 1
    await server.press(first, "Another greeting (1/3)", lambda: first.content == "Il fait beau.")
    assert "A PLOT" not in asked[1]
    heard = await server.heard(thread)
    assert "Il fait beau.\n<!-- A PLOT -->" in heard and "sun" not in heard

    assert scene(await server.play("Pip")).content == "Il pleut."
    server.model.answerer = lambda _: "I'm sorry, but I can't help with that."
    await server.do(thread, "story settings", style="chat")
    answer = await server.alice.command(server.channel, "play", character="Pip")
    await server.settled(last := server.channel.threads[-1])
    assert scene(last).content == "It is raining on the roof, Alice."
    assert "could not be put into French" in answer.text
    assert "as you would in any chat" in last.transcript()
    await server.do(thread, "story settings", language="auto")
    assert first.content == "Il fait beau."
