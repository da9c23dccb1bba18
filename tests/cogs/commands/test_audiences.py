"""What is a player's own reaches only the readers whom they chose."""

import pytest

from tests.cogs.commands.test_own_acts import confirm
from tests.cogs.commands.test_players_privacy import branch_off
from tests.cogs.memory import tell
from tests.cogs.server import refused


async def with_a_secret(server):
    alice = server.alice
    await alice.command(server.channel, "memory add", text="Alice fears HERONS.", character="Maud")
    await alice.command(server.channel, "memory pin", memory="1")
    thread = await server.play(private=True)
    assert "HERONS" in await server.heard(thread)
    return thread


async def added_and_silent(server, thread):
    await server.alice.add_to_thread(thread, server.bob)


async def opted_out(server, thread):
    await server.seat(thread, server.bob)
    await server.bob.command(thread, "privacy optout")


async def erased(server, thread):
    await server.seat(thread, server.bob)
    await confirm(server, server.bob, thread, "privacy erase", "Erase")


async def talking_during_a_pause(server, thread):
    await server.do(thread, "pause")
    await added_and_silent(server, thread)
    await server.bob.say(thread, "((Just looking.))")
    await server.do(thread, "pause")


@pytest.mark.parametrize("reader", [added_and_silent, opted_out, erased, talking_during_a_pause])
async def test_kept_memories_stay_out_of_a_private_thread_with_another_reader(server, reader):
    thread = await with_a_secret(server)
    await reader(server, thread)
    await server.discord.connected()
    assert "HERONS" not in await server.heard(thread)
    assert "Others can read" in (await server.alice.command(thread, "memory mode")).text
    await server.restart()
    assert "HERONS" not in await server.heard(thread)


async def shared_story(server):
    """Each player has a pinned memory in it, and a relationship that has a reason."""
    thread = await server.play()
    await server.seat(thread, server.bob)
    for player, word in ((server.alice, "HERONS"), (server.bob, "OTTERS")):
        await server.do(thread, "memory add", by=player, text=f"They fear {word}.")
        await player.command(thread, "memory pin", memory="1")
    feelings = [
        {"player": name, "reason": reason, "warmth": "more"}
        for name, reason in (("Alice", "HERREASON"), ("Bob", "HISREASON"))
    ]
    await server.exchange(thread, "Evening.", by=server.bob)
    await tell(server, thread, "Evening.", {"text": ""}, feelings=feelings)
    await server.exchange(thread, "Well?", "THE LAST REPLY.", by=server.bob)
    assert all(word in server.prompt for word in ("HERONS", "OTTERS", "HISREASON"))
    return thread


async def reopen(server, thread, channel):
    await thread.lock()
    listed = (await server.alice.command(channel, "story list")).message
    await server.alice.choose(listed, next(iter(listed.selects[0].options)))
    await server.settled(channel.threads[-1])
    return channel.threads[-1]


async def test_a_story_reopened_in_another_channel_shows_nothing_unasked(server):
    thread, bob = await shared_story(server), server.bob
    again = await reopen(server, thread, server.channel)
    assert "THE LAST REPLY." in again.transcript() and "OTTERS" in await server.heard(again)

    lobby = server.guild.add_channel("lobby")
    await server.discord.connected()
    await server.exchange(again, "Well?", "THE LAST REPLY.", by=bob)
    moved = await reopen(server, again, lobby)
    assert "LAST REPLY" not in moved.transcript() and "/story recap" in moved.transcript()
    prompt = await server.heard(moved)
    assert "HERONS" in prompt and "OTTERS" not in prompt and "HISREASON" not in prompt
    await server.exchange(moved, "Found you.", by=bob)
    assert "OTTERS" not in server.prompt
    await server.do(moved, "memory mode", by=bob, share_here=True)
    assert "OTTERS" in await server.heard(moved)


async def test_the_prompt_and_the_narrator_tell_a_player_only_of_their_own(server):
    thread = await shared_story(server)
    shown = (
        (await server.alice.command(thread, "story prompt")).message.attachments[0].data.decode()
    )
    assert "HERONS" in shown and "OTTERS" not in shown and "HISREASON" not in shown

    for player, own, others in (
        (server.alice, ["HERONS"], ["OTTERS", "HISREASON"]),
        (server.bob, ["OTTERS", "HISREASON"], ["HERONS", "HERREASON"]),
    ):
        await server.engine.state.worker.settled()
        server.model.answer("Nothing much.")
        await server.do(thread, "ooc", by=player, text="What do you know of us all?")
        asked = next(
            each.text for each in server.model.requests[::-1] if "narrator of" in each.text
        )
        assert all(word in asked for word in own) and not any(word in asked for word in others)


async def test_a_guest_of_a_branch_cannot_wind_back_into_the_private_story(server):
    thread, bob = await server.play(private=True), server.bob
    await server.exchange(thread, "MY SECRET.", "YOUR SECRET.")
    await server.do(thread, "checkpoint save", name="SECRET moment")
    await server.exchange(thread, "ANOTHER SECRET.", "Shown again.")
    branch = await branch_off(server, thread, server.alice)
    await server.seat(branch, bob)
    await server.exchange(branch, "Hello.", by=bob)
    assert "SECRET" not in (await bob.command(branch, "checkpoint list")).text
    await bob.menu(branch.messages[-2], "Branch from here")
    await server.settled(his := server.channel.threads[-1])
    before = len(his.messages)

    assert b"SECRET" not in (await bob.command(his, "story prompt")).message.attachments[0].data
    await server.do(his, "undo", by=bob)
    refused(await bob.command(his, "undo"), "before you came")
    assert not [each for each in his.messages[before:] if "SECRET" in each.text]
    assert "Undone" in (await server.do(branch, "undo")).text


async def moved_in_secret(server):
    thread, lobby = await server.play(), server.guild.add_channel("lobby")
    await server.exchange(thread, "MY SECRET.", "YOUR SECRET.")
    await server.discord.connected()
    return await reopen(server, thread, lobby), lobby


async def test_no_way_round_shows_the_new_channel_what_was_played_in_the_old(server):
    (moved, lobby), bob = await moved_in_secret(server), server.bob
    moved = await reopen(server, moved, lobby)
    await server.seat(moved, bob)
    export = await bob.command(moved, "story export", format="markdown")
    assert b"SECRET" not in export.message.attachments[0].data
    assert "SECRET" not in (await bob.command(moved, "story recap")).text
    await server.exchange(moved, "Hello.", by=bob)
    await server.do(moved, "undo", by=bob)
    reply = await server.exchange(moved, "In the open.", "For all to read.")
    for player in (bob, server.alice):
        await player.menu(reply, "Branch from here")
        await server.settled(lobby.threads[-1])
        assert "In the open." in lobby.threads[-1].transcript()
    assert not [thread for thread in lobby.threads if "SECRET" in thread.transcript()]
    assert "SECRET" in (await server.alice.command(moved, "story recap")).text


async def test_a_guests_memories_stay_behind_even_once_the_moved_story_is_his(server):
    thread, lobby, bob = await shared_story(server), server.guild.add_channel("lobby"), server.bob
    await server.discord.connected()
    moved = await reopen(server, thread, lobby)
    await bob.menu(await server.exchange(moved, "Found you.", by=bob), "Branch from here")
    await server.do(moved, "story leave")
    for place in (moved, lobby.threads[-1]):
        await server.exchange(place, "Mine now.", by=bob)
        assert "OTTERS" not in server.prompt


async def test_the_prompt_of_a_reply_that_a_removed_guest_was_there_for(server):
    bob, his = server.bob, await server.play(by=server.bob)
    await server.do(his, "memory add", by=bob, text="Bob fears OTTERS.")
    await bob.command(his, "memory pin", memory="1")
    thread = await server.play()
    await server.seat(thread, bob)
    await server.do(thread, "continue")
    assert "OTTERS" in server.prompt
    await server.do(thread, "story leave", user=bob)
    shown = await server.alice.command(thread, "story prompt")
    assert b"OTTERS" not in shown.message.attachments[0].data
