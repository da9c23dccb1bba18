"""How much one member may open, import and store."""

import asyncio
import json

import pytest

from bot.engine.authoring import publishing
from tests.cogs.cards import card
from tests.cogs.commands.test_own_acts import confirm
from tests.cogs.server import refused


def chat(messages=3, text="Evening."):
    lines = [{"user_name": "Alice", "character_name": "Maud Ferrow", "chat_metadata": {}}]
    for number in range(messages):
        name = "Alice" if number % 2 else "Maud Ferrow"
        lines.append({"name": name, "is_user": bool(number % 2), "mes": text})
    return "chat.jsonl", "\n".join(map(json.dumps, lines)).encode()


async def test_a_burst_passes_and_a_flood_does_not(server):
    alice, channel = server.alice, server.channel
    answers = await asyncio.gather(
        *(alice.command(channel, "play", character="Maud") for _ in range(40))
    )
    assert len(channel.threads) == 25 == sum("is waiting" in each.text for each in answers)
    thread = channel.threads[0]
    await server.do(thread, "checkpoint save", name="fork")
    refused(await alice.command(thread, "checkpoint branch", name="fork"), "/story list", "5 min")
    refused(await alice.command(channel, "story import", file=chat()), "in a short time")
    await channel.threads[1].lock()
    listed = (await alice.command(channel, "story list")).message
    while not listed.selects:
        page = listed.embeds[0]["footer"]["text"]
        await alice.click(listed, "Next")
        await server.discord.until(lambda page=page: listed.embeds[0]["footer"]["text"] != page)
    refused(await alice.choose(listed, next(iter(listed.selects[0].options))), "in a short time")
    assert len(channel.threads) == 25
    await server.play(by=server.bob)


async def test_a_member_with_no_allowance_opens_nothing(server):
    await server.admin.command(server.channel, "admin budget", scope="each member", daily_tokens=0)
    refused(await server.alice.command(server.channel, "play", character="Maud"), "allowance")
    assert not server.channel.threads


@pytest.mark.parametrize("configured", [{"max_stories": 2, "imports_per_day": 2}])
async def test_stories_and_imports_are_counted(server):
    alice, channel = server.alice, server.channel
    for _ in range(2):
        assert "Imported" in (await alice.command(channel, "story import", file=chat())).text
    refused(await alice.command(channel, "play", character="Maud"), "2 stories", "/story delete")
    await confirm(server, alice, channel, "privacy erase", "Erase")
    await server.restart()
    await server.play()
    refused(
        await alice.command(channel, "story import", file=chat()), "2 stories a day", "23 hours"
    )


@pytest.mark.parametrize("configured", [{"max_stored_mb": 1}])
async def test_stored_bytes_are_counted_until_the_story_is_deleted(server):
    alice, channel, large = server.alice, server.channel, chat(300, "A long evening. " * 120)
    assert "Imported" in (await alice.command(channel, "story import", file=large)).text
    refused(await alice.command(channel, "story import", file=large), "1 MB", "/story delete")
    assert "Imported" in (await server.bob.command(channel, "story import", file=large)).text
    await confirm(server, alice, channel.threads[0], "story delete", "Delete")
    assert "Imported" in (await alice.command(channel, "story import", file=large)).text


async def test_a_members_characters_take_only_so_much_room(server, monkeypatch):
    monkeypatch.setattr(publishing, "MAX_MB_PER_MEMBER", 0.01)
    alice, channel = server.alice, server.channel
    await alice.command(channel, "mycharacter install", file=card("Pell", "Tall. " * 1000))
    again = card("Pell", "Tall. " * 1001)
    refused(await alice.command(channel, "mycharacter install", file=again), "0.01 MB", "delete")
    assert (
        "Version 2" not in (await alice.command(channel, "mycharacter versions", name="Pell")).text
    )
