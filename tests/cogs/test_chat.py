"""The chat style, as it is played in Discord."""

import io
import time
import zipfile

from bot.domain import pieces
from bot.domain.local_time import local
from tests.cogs.cards import card, runner
from tests.cogs.commands.test_reports import press, report, staffed
from tests.cogs.server import said
from tests.crashes.support import bots_post, caught_up, crash

THREE = "ha. no way!\nwhen was this?\ntell me"
PIECES = THREE.split("\n")
TEXTER = card(extensions={"greenroom": {"style": "chat"}})


async def dm_chat(server):
    dm = server.alice.dm
    answer = await server.do(dm, "play", character="Maud")
    assert "now a chat" in (await server.alice.click(answer.message, "Make it a chat")).text
    return dm


async def thread_chat(server):
    thread = await server.play()
    await server.do(thread, "story settings", style="chat")
    return thread


def texts(dm):
    return [each.content for each in dm.messages if each.author.bot and each.flags]


def typed_last(server):
    return server.discord.requests[-1].path.endswith("/typing")


async def post(server, place, text, reply):
    await server.exchange(place, text, reply)
    return next(each for each in reversed(place.messages) if each.content == text)


async def test_a_dm_is_offered_a_chat_whose_pieces_are_one_reply(server):
    alice, dm = server.alice, await dm_chat(server)
    await server.exchange(dm, "lol", THREE)
    assert texts(dm) == PIECES and dm.typing_count >= 2
    assert not any(each.buttons or each.embeds or each.edited_at for each in dm.messages[-3:])

    server.model.say("Oh. Really?")
    await server.do(dm, "retry")
    assert texts(dm) == ["Oh.", "Really?"]
    await server.press(dm.messages[-1], "Previous", lambda: texts(dm) == PIECES)
    assert [bool(each.buttons) for each in dm.messages[-3:]] == [False, False, True]

    first = dm.messages[-3]
    await server.exchange(dm, "today", "Well. Fine.")
    form = (await alice.menu(first, "Edit reply")).modal
    assert form.fields["Reply"] == THREE
    await alice.submit(form, {"Reply": "One. Two. Six. Ten. End. Fin."})
    assert texts(dm) == ["One. Two.", "Six. Ten.", "End. Fin.", "Well.", "Fine."]
    await server.do(dm, "undo")
    assert texts(dm)[3:] == []
    await server.do(dm, "redo")
    assert texts(dm)[3:] == ["Well.", "Fine."]

    await server.do(dm, "play", character="Ulgrim")
    assert not (await server.timeline(dm)).settings.is_chat and not server.discord.refusals


async def test_an_answer_to_the_first_piece_hurries_the_rest_and_comes_after_them(
    server, monkeypatch
):
    channel, bob = server.channel, server.bob
    answer = await runner(server)("admin bind", character="Maud")
    other = server.guild.add_member("cy", manage_guild=True)
    again = await other.command(channel, "admin bind", character="Maud")
    assert (
        answer.message.buttons
        and "a chat" in (await other.click(again.message, "Make it a chat")).text
    )
    await server.settled(channel)
    monkeypatch.setattr(pieces, "SHORTEST_TYPING", 600)
    monkeypatch.setattr(pieces, "LONGEST_TYPING", 600)
    server.model.say(THREE, "So I hear.")
    await bob.say(channel, "Maud, I quit")
    await server.discord.until(lambda: said(channel) and typed_last(server))
    first = channel.messages[-1]
    assert said(channel) == PIECES[:1]
    await bob.react(first, "😂")
    await bob.say(channel, "yes way", reply_to=first)
    await server.discord.until(lambda: said(channel) == [*PIECES, "So I hear."])
    assert server.prompt.index(THREE) < server.prompt.index("yes way")
    assert "Bob has just reacted with 😂 to Maud's message “ha. no way!”" in server.prompt


async def test_a_crash_between_pieces_loses_none_and_doubles_none(server):
    dm = await dm_chat(server)
    server.model.say(THREE)
    async with crash(server, lambda r: bots_post(r) and r.body.get("content") == PIECES[1]):
        await server.alice.say(dm, "guess what")
    await caught_up(server, dm)
    assert texts(dm) == PIECES and len(server.model.replies) == 1

    turned = await post(server, dm, "k", "👍")
    async with crash(server, lambda r: "Undone" in str(r.body)):
        await server.alice.command(dm, "undo")
        await server.discord.until(lambda: not turned.reactions)
    await caught_up(server, dm)
    assert texts(dm) == PIECES and not turned.reactions


async def test_removing_one_piece_removes_the_reply(server):
    desk, mo = await staffed(server)
    thread = await thread_chat(server)
    await server.exchange(thread, "Hi", THREE)
    await report(server.bob, thread.messages[-2])
    assert THREE in desk.messages[0].text
    await press(mo, desk.messages[0], "Remove")
    await server.discord.until(lambda: not said(thread))


async def test_a_reaction_is_a_turn_and_an_occasional_one(server):
    bot, thread = server.discord.bot, await thread_chat(server)
    night = await post(server, thread, "ok night", "❤")
    assert night.reactions == {"❤️": [bot]} and not said(thread)
    await server.do(thread, "undo")
    assert not night.reactions
    await server.do(thread, "redo")
    assert night.reactions == {"❤️": [bot]}

    server.model.say("Sleep well.")
    await server.do(thread, "retry")
    assert not night.reactions and said(thread) == ["Sleep well."]
    assert "one emoji" not in server.prompt
    assert (await post(server, thread, "k", "👍")).reactions and "one emoji" in server.prompt
    assert not (await post(server, thread, "cool", "😎")).reactions
    assert said(thread)[-1] == "😎" and "Answer in words" in server.prompt

    server.model.say("👍")
    assert not (await post(server, thread, "you still there", "Yes.")).reactions
    assert said(thread)[-2:] == ["😎", "Yes."] and not server.discord.refusals


async def test_where_the_bot_may_not_react_it_sends_the_emoji(server):
    thread = await thread_chat(server)
    await server.channel.deny_bot("add_reactions")
    assert not (await post(server, thread, "k", "👍")).reactions
    assert said(thread) == ["👍"] and not server.discord.refusals
    await server.do(thread, "undo")
    assert not said(thread)


async def test_only_players_reactions_are_seen_and_they_are_theirs_to_erase(server):
    alice, bob, thread = server.alice, server.bob, await thread_chat(server)
    reply = await server.exchange(thread, "Hi", "Morning.")
    await bob.react(reply, "🤡")
    await server.seat(thread, bob)
    await bob.react(reply, ":blob_wave:")
    await alice.react(reply, "👎")
    await alice.unreact(reply, "👎")
    await server.do(thread, "privacy optout")
    await alice.react(reply, "🙄")
    await server.exchange(thread, "Hello", "You too.", by=bob)
    assert "Bob has just reacted with :blob_wave:" in server.prompt
    assert not {*"🤡👎🙄"} & {*server.prompt} and len(server.model.replies) == 2

    (file,) = (await server.engine.privacy.data_export.export(bob.id)).files
    with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
        assert b"blob_wave" in b"".join(map(archive.read, archive.namelist()))
    await server.engine.privacy.erasing.erase(bob.id)
    async with server.engine.db.read() as tx:
        assert not await tx.all("SELECT * FROM reactions")


async def test_a_reaction_goes_with_its_turn_and_stays_on_its_branch(server):
    alice, thread = server.alice, await thread_chat(server)
    reply = await server.exchange(thread, "Hi", "Morning.")
    await alice.menu(reply, "Branch from here")
    await server.settled(branch := server.channel.threads[-1])
    await alice.react(reply, "🌞")
    assert "🌞" not in await server.heard(branch) and "🌞" in await server.heard(thread)
    await server.do(thread, "undo")
    await server.do(thread, "undo")
    assert "🌞" not in await server.heard(thread)


async def test_a_card_prefers_a_chat_and_the_players_choice_wins(server):
    run = runner(server)
    await run("character install", file=TEXTER)
    thread = await server.play("Pell")
    panel = await server.do(thread, "story settings", timezone="tokyo")
    assert "**Style in force:** Chat" in panel.text
    before = time.time()
    await server.exchange(thread, "Hi", "Hey. You.")
    assert said(thread) == ["Hey.", "You."] and "Tokyo" not in server.prompt
    assert any(f"{local(at, 'tokyo'):%Y, %H:%M}" in server.prompt for at in (before, time.time()))

    await server.seat(thread, server.bob)
    await server.exchange(thread, "Hi", by=server.bob)
    assert "does not know the time of day" in server.prompt
    await server.do(thread, "story settings", style="scene")
    assert (await server.exchange(thread, "Hi", "Hey. You.")).content == "Hey. You."
    assert "In case it comes up" not in server.prompt

    panel = (await run("character edit", name="Pell", tags="lamps")).message
    form = (await server.admin.click(panel, "Instructions")).modal
    assert form.fields["Style"] == "chat"
    answer = await server.admin.submit(form, {"Style": "sms"})
    await server.discord.until(lambda: "chat, scene, novel" in answer.text)
    await run("character install", file=card(extensions={"greenroom": {"style": "novel"}}))
    assert (await server.timeline(thread)).settings.cards_style == "chat"
    await server.alice.click((await server.do(thread, "story upgrade")).message, "Upgrade")
    await server._until_stored(thread, lambda timeline: timeline.settings.cards_style == "novel")
