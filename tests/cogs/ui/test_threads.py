"""Opening a story's thread, under each of Discord's rules for threads."""

import asyncio
from unittest.mock import AsyncMock

import pytest

from bot.errors import StorageError
from bot.store import timelines
from tests.cogs.server import refused, said
from tests.sim.discord import ProxyBot

ADD_MEMBER = r"/thread-members/\d+$"


@pytest.mark.parametrize(
    ("granted", "creators_may", "closed"),
    [
        ((), set(), False),
        ((), {"set invitable"}, True),
        ((), {"set invitable", "add"}, True),
        (("manage_threads",), set(), True),
    ],
)
async def test_a_private_story_opens_and_takes_guests(server, granted, creators_may, closed):
    await server.guild.grant_bot(*granted)
    server.discord.thread_creators_may = creators_may
    thread = await server.play(private=True)
    assert server.alice in thread.members and thread.invitable != closed

    await server.seat(thread, server.bob)
    assert server.bob in thread.members and thread.invitable != closed
    assert (await server.exchange(thread, "Hello.", "Well?", by=server.bob)).content == "Well?"


async def test_a_private_story_opens_where_moderation_needs_2fa(server, caplog):
    await server.guild.grant_bot("manage_threads")
    server.guild.requires_2fa = True
    thread = await server.play(private=True)
    assert "Well?" in (await server.exchange(thread, "Hello.", "Well?")).text
    assert "two-factor" in caplog.text and "allow Manage Webhooks" not in caplog.text


@pytest.mark.parametrize("private", [False, True])
@pytest.mark.parametrize("granted", [(), ("manage_threads",)])
async def test_a_thread_that_cannot_be_entered_is_not_left_behind(server, granted, private):
    await server.guild.grant_bot(*granted)
    server.discord.fail_next("PUT", ADD_MEMBER, 403, code=50001)
    answer = await server.alice.command(server.channel, "play", character="Maud", private=private)
    refused(answer, "Discord would not let me")
    assert [each.archived for each in server.channel.threads] == ([] if granted else [True])
    assert not server.channel.listed


async def test_nor_is_one_whose_story_could_not_be_stored(server, monkeypatch):
    await server.guild.grant_bot("manage_threads")
    monkeypatch.setattr(timelines, "add", AsyncMock(side_effect=StorageError("The disk is full.")))
    refused(await server.alice.command(server.channel, "play", character="Maud"), "disk is full")
    assert not server.channel.threads


async def test_manage_threads_is_no_way_past_a_lock(server):
    await server.guild.grant_bot("manage_threads")
    thread = await server.play()
    reply = await server.exchange(thread, "Hello.", "Well?")
    await thread.lock()
    shown = thread.transcript()
    await server.alice.click(reply, "Continue")
    await server.discord.until(lambda: not _handling())
    await server.settled(thread)
    assert thread.transcript() == shown


def _handling():
    return any(task.get_name().startswith("discord-ui-") for task in asyncio.all_tasks())


@pytest.mark.parametrize(
    ("private", "flag", "name", "instead"),
    [
        (False, "create_public_threads", "Create Public Threads", "private:True"),
        (True, "create_private_threads", "Create Private Threads", "a DM"),
    ],
)
async def test_nobody_opens_a_thread_through_the_bot_that_they_could_not_themselves(
    server, private, flag, name, instead
):
    alice, channel = server.alice, server.channel
    thread, closed = [await server.play(private=private) for _ in range(2)]
    await server.do(thread, "checkpoint save", name="start")
    file = (await server.do(thread, "story export", format="json")).message.attachments[0]
    await closed.delete()
    await channel.deny(alice, flag)

    listed = (await alice.command(channel, "story list")).message
    for attempt in (
        alice.command(channel, "play", character="Maud", private=private),
        alice.command(thread, "checkpoint branch", name="start"),
        alice.command(channel, "story import", file=(file.filename, file.data), private=private),
        alice.choose(listed, *listed.selects[0].options),
    ):
        refused(await attempt, name, instead)
    assert channel.threads == [thread]

    await server.play(private=not private)
    await server.play(by=server.bob, private=private)
    assert (await server.exchange(thread, "Still here.", "Good.")).content == "Good."


@pytest.fixture
async def lobby(server):
    """A forum post, since a command cannot be used in the forum itself."""
    return await server.bob.create_thread(server.guild.add_channel("tales", kind="forum"), "Lobby")


async def test_a_forum_post_needs_the_right_to_post(server, lobby):
    await lobby.parent.deny(server.alice, "create_public_threads")  # which forums ignore
    await server.alice.command(lobby, "play", character="Maud")
    await lobby.parent.deny(server.alice, "send_messages")
    refused(await server.alice.command(lobby, "play", character="Maud"), "Create Posts")
    assert len(lobby.parent.threads) == 2


async def test_a_forum_that_requires_a_tag(server, lobby):
    forum = lobby.parent
    await forum.require_tag("News", "Fantasy", "Noir", moderated=["News"])
    await server.alice.command(lobby, "play", character="Maud")
    assert forum.threads[-1].tags == ["Fantasy"]

    lobby.update(tag_ids=[forum.tags[0]["id"], forum.tags[2]["id"]])
    await server.alice.command(lobby, "play", character="Maud")
    assert forum.threads[-1].tags == ["Noir"]

    await forum.require_tag("News", moderated=["News"])
    refused(await server.alice.command(lobby, "play", character="Maud"), "tag", "server admin")


async def test_a_title_that_automod_refuses_is_left_off_the_thread(server):
    server.guild.blocked_words = ["Maud"]
    assert (await server.play()).name == "A story"

    server.guild.blocked_words.append("story")
    answer = await server.alice.command(server.channel, "play", character="Maud")
    refused(answer, "AutoMod", "title")


async def test_the_owner_brings_a_proxy_bot_into_a_private_story(server):
    proxy = ProxyBot(server.discord)
    server.guild.add_member(proxy.user)
    thread = await server.play(private=True)
    await server.seat(thread, server.bob)
    refused(await server.bob.command(thread, "story invite", user=proxy.user))
    assert proxy.user not in thread.members

    answer = await server.alice.command(thread, "story invite", user=proxy.user)
    assert "can read everything" in answer.text
    server.model.reply_with = "Well met."
    await proxy.say(server.alice, thread, "Hello there.", "Vex")
    await server.discord.until(lambda: "Well met." in said(thread))
