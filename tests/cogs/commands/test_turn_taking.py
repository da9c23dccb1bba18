"""Who answers, when nobody does, and what becomes of a round."""

import asyncio

from tests.cogs.inbound.support import digested
from tests.cogs.server import refused, said
from tests.sim.model import Reply


def speakers(thread):
    return [message.author_name.split()[0] for message in thread.messages if message.webhook_id][1:]


def waiting(thread):
    return [message for message in thread.messages if "Waiting for" in message.content]


async def unanswered(server, thread, person, text, **options):
    before = (await server.timeline(thread)).revision, len(server.model.replies)
    message = await person.say(thread, text, **options)
    await server.revised(thread, before[0] + 1)
    assert len(server.model.replies) == before[1], text
    return message


async def table(server, *characters, **settings):
    thread = await server.play()
    await server.seat(thread, server.bob)
    await server.exchange(thread, "Evening.", "Hm.", by=server.bob)
    for name in characters:
        await server.do(thread, "cast add", character=name)
    if settings:
        await server.do(thread, "story settings", **settings)
    return thread


async def test_each_player_carries_on_with_whoever_they_were_talking_to(server):
    thread, bob = await table(server, "Tolly", "Narrator"), server.bob
    await server.exchange(thread, "Tolly, a word.")
    await server.exchange(thread, "Is the ferry running?", by=bob)
    await server.exchange(thread, "Who owns the boat?")
    await server.do(thread, "ooc", text="a storm breaks")
    await server.exchange(thread, "And since when?")
    assert speakers(thread) == ["Maud", "Tolly", "Maud", "Tolly", "Narrator", "Tolly"]


async def test_characters_stay_out_of_lines_between_players(server):
    thread, alice, bob = await table(server), server.alice, server.bob
    await unanswered(server, thread, alice, "Bob, have you got the KEY?")
    await unanswered(server, thread, bob, "In my boot.")
    await server.exchange(thread, "Bob, I think Maud's listening.")
    assert "KEY" in server.prompt and "boot" in server.prompt
    post = thread.messages[-2]
    await unanswered(server, thread, bob, "Then whisper.", reply_to=post)
    await server.do(thread, "continue")
    await server.exchange(thread, '"Two rooms, please." *I glance at Bob.*')
    assert len(server.model.replies) == 4


async def interrupt(server, thread, post, interruption):
    """Bob writes while the first reply to Alice's post is in view, and unfinished."""
    go_on, before = asyncio.Event(), len(speakers(thread))
    server.model.say(Reply(["*She thinks it over.* ", "Aye."], hold=go_on, hold_after=1))
    await server.alice.say(thread, post)
    await server.discord.until(lambda: len(speakers(thread)) > before)
    message = await server.bob.say(thread, interruption)
    await digested(server)
    assert await server.engine.reply.intake.message_counts(message.id)
    go_on.set()


async def test_a_post_in_mid_round_drops_no_speaker(server):
    thread = await table(server, "Tolly", "Ziba", "Idris", turns="only when asked")
    await interrupt(server, thread, "Maud, Tolly and Ziba, is it true?", "Idris, you too.")
    await server.settled(thread)
    assert speakers(thread)[1:] == ["Maud", "Tolly", "Ziba", "Idris"]

    await server.do(thread, "story settings", turns="wait for all")
    await server.bob.say(thread, "Well?")
    await interrupt(server, thread, "Maud and Tolly, go on.", "My turn.")
    await server.discord.until(lambda: len(speakers(thread)) == 7 and waiting(thread))
    assert speakers(thread)[5:] == ["Maud", "Tolly"] and "Alice" in waiting(thread)[0].content


async def test_a_retry_redoes_any_reply_of_the_round_and_those_after_it(server):
    thread, bob = await table(server, "Tolly", "Ziba"), server.bob
    server.model.say("Maud ONE.", "Tolly ONE.", "Ziba ONE.", "Tolly TWO.", "Ziba TWO.")
    await server.exchange(thread, "Maud, Tolly and Ziba, who did it?")
    refused(await bob.command(thread, "retry", character="Tolly"), "another player's words")
    await server.do(thread, "retry", character="Tolly", hint="be SHIFTY")
    assert said(thread)[1:] == ["Maud ONE.", "Tolly TWO.", "Ziba TWO."]
    tolly, ziba = (request.text for request in server.model.replies[-2:])
    assert "SHIFTY" in tolly and "Tolly ONE" not in tolly and "Ziba ONE" not in tolly
    assert "SHIFTY" not in ziba and "Tolly TWO" in ziba
    assert "Tolly tries again, and Ziba will answer afresh." in thread.transcript()

    await server.do(thread, "checkpoint restore", name="Before retry")
    await server.exchange(thread, "Maud, is that so?")
    assert "Ziba ONE" in server.prompt and "TWO" not in server.prompt
    refused(await server.alice.command(thread, "retry", character="Ziba"), "/cast speak")


async def test_one_line_shows_who_is_awaited_and_nobody_waits_for_one_who_left(server, monkeypatch):
    carol = server.guild.add_member("carol", nick="*Carol*")
    thread = await table(server, turns="wait for all")
    await server.seat(thread, carol)
    await server.alice.say(thread, "First.")
    (line,) = await server.discord.until(lambda: waiting(thread))
    assert r"Bob and \*Carol\*" in line.content and not line.pings
    await server.bob.say(thread, "Second.")
    await server.discord.until(lambda: "Bob" not in line.content)
    await server.restart()
    await server.discord.until(lambda: line.deleted and waiting(thread))
    await server.exchange(thread, "Third.", by=carol)
    assert not waiting(thread)

    await server.alice.say(thread, "Again.")
    await server.discord.until(lambda: waiting(thread))
    await server.do(thread, "undo")
    assert not waiting(thread)

    monkeypatch.setattr("bot.engine.reply.waiting.FIRST_LOOK_SECONDS", 0.02)
    carol.leave_server(server.guild)
    await server.alice.say(thread, "Anyone?")
    await server.discord.until(lambda: waiting(thread))
    assert "Waiting for Bob." in waiting(thread)[0].content
    await server.bob.remove_from_thread(thread, server.bob)
    await server.discord.until(lambda: len(said(thread)) == 3 and not waiting(thread))
