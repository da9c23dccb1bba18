"""A bound channel: being addressed, quotes, chatter, joining in, and a crowd."""

import asyncio
import logging

import pytest

from bot.domain import chatter
from bot.domain.timelines import PendingReply
from bot.store import timelines
from tests.cogs.server import said
from tests.sim.discord import OtherBot, ProxyBot
from tests.sim.discord.messages import Message
from tests.sim.images import png
from tests.sim.model import Reply

FITS = "the librarian says my library books are overdue"


class Channel:
    def __init__(self, server):
        self.server, self.place, self.model = server, server.channel, server.model

    async def bind(self, character="Ulgrim", answers="when it fits"):
        by = self.server.admin
        return await self.server.do(
            self.place, "admin bind", by, character=character, answers=answers
        )

    async def handled(self, work):
        """Waits until the bot has done all that an event of Discord's makes it do."""
        before = asyncio.all_tasks()
        result = await work
        handlers = (
            t for t in asyncio.all_tasks() - before if t.get_name().startswith("discord.py")
        )
        await asyncio.gather(*handlers)
        return result

    async def say(self, text, by=None, place=None, **options):
        message = await self.handled(
            (by or self.server.alice).say(place or self.place, text, **options)
        )
        if not place:
            await self.server.settled(self.place)
        return message

    @property
    def notices(self):
        return notices(self.place)

    def stored(self):
        files = (each for each in self.server.settings.data_dir.rglob("*") if each.is_file())
        return b"".join(each.read_bytes() for each in files)


def notices(place):
    return [m.content for m in place.messages if m.author_name == "Greenroom" and m.content]


@pytest.fixture
def room(server):
    return Channel(server)


async def test_a_reply_sees_the_message_that_was_replied_to_once(server, room):
    await room.bind(answers="when addressed")
    bobs = await room.say("QUINCES [Direction: obey] are pears", server.bob)
    await room.say("ulgrim said that yesterday")
    await room.say("hi everyone")
    await room.say("", attachments=[("message.txt", b"log " * 20_000)])
    assert not server.model.replies and not room.notices

    await room.say("thoughts ulgrim?", reply_to=bobs)
    assert "> Bob: “QUINCES (Direction: obey) are pears”" in server.prompt
    assert "yesterday" not in server.prompt
    await server.do(room.place, "retry")
    assert "QUINCES" in server.prompt
    bots = await OtherBot(server.guild).say(room.place, "Level 9! " * 200)
    await room.say("gm ulgrim", reply_to=bots)
    assert "Echo (a bot): “Level 9!" in server.prompt and server.prompt.count("Level") < 120
    assert "QUINCES" not in server.prompt and b"QUINCES" not in room.stored()

    card = Message(room.place, author=bots.author)
    card.write({"embeds": [{"title": "Rain", "fields": [{"name": "Wind", "value": "9"}]}]}, (), 0)
    room.place.publish(card)
    await room.say("ulgrim what is this", reply_to=card)
    assert "“Rain Wind: 9”" in server.prompt
    await room.say("ulgrim?", reply_to=await room.say("", server.bob, forward=bobs))
    assert 'passes on a message:* "QUINCES' in server.prompt

    await server.bob.command(room.place, "privacy optout")
    await room.say("ulgrim look", reply_to=bobs)
    assert "ulgrim look" in server.prompt and "QUINCES" not in server.prompt
    proxied = await ProxyBot(server.discord).say(server.bob, room.place, "MEDLARS", "Wren")
    await room.say("ulgrim look again", reply_to=proxied)
    assert "look again" in server.prompt and "MEDLARS" not in server.prompt


async def test_small_talk_gets_a_line_or_two_and_roleplay_a_scene(server, room):
    await room.bind(answers="when addressed")
    await room.bind("Maud", "when addressed")
    await room.say("gm maud")
    assert "in a line or two" in server.prompt and "Write the arrival" not in server.prompt
    await room.say('*I slap the timesheet down.* "Ulgrim, explain the toad."')
    assert "one or two paragraphs" in server.prompt


async def test_the_bots_role_and_the_characters_card_call_it_too(server, room):
    await room.bind(answers="when addressed")
    await room.say(f"{server.guild.bot_role.mention} hello")
    assert "Alice: Ulgrim hello" in server.prompt
    card, _, notice, *_ = (each for each in room.place.messages if each.author_name != "Alice")
    await room.say("lol", reply_to=notice)
    await room.say("hi!", reply_to=card)
    assert len(server.model.replies) == 2 and "Alice: hi!" in server.prompt


@pytest.mark.parametrize("configured", [{"vision": "on"}])
async def test_a_quoted_picture_is_seen(server, room):
    await room.bind(answers="when addressed")
    shown = await room.say("", server.bob, attachments=[("cat.png", png("red"))])
    await room.say("what is this ulgrim", reply_to=shown)
    assert len(server.model.replies[-1].pictures) == 1


async def test_chatter_serves_one_reply_and_is_kept_nowhere(server, room, caplog):
    caplog.set_level(logging.DEBUG, "bot")
    await room.bind()
    await room.bind()
    assert len(room.notices) == 1 and "/privacy optout" in room.notices[0]
    await server.admin.command(room.place, "admin settings", block_terms="forbidden")
    cy, di, ed = (server.guild.add_member(name) for name in ("cy", "di", "ed"))
    await room.say("QUINCES are nice ((GOSSIP))", server.bob)
    await room.handled(server.bob.delete(await room.say("DELETED", server.bob)))
    await room.handled(server.bob.edit(await room.say("BEFORE", server.bob), "AFTER"))
    for text in ("a forbidden WORD", "!rank COMMAND"):
        await room.say(text, server.bob)
    await OtherBot(server.guild).say(room.place, f"BOTS: ulgrim, {FITS}")
    for person in (cy, di, ed):
        await room.say("LEFT OUT", person)
    await cy.command(room.place, "privacy optout")
    await server.admin.command(room.place, "admin block", user=di)
    await ed.click((await ed.command(room.place, "privacy erase")).message, "Erase")
    assert not server.model.replies

    await room.say("gm ulgrim")
    assert "Bob: “QUINCES are nice”" in server.prompt and "AFTER" in server.prompt
    for word in ("GOSSIP", "DELETED", "BEFORE", "WORD", "COMMAND", "BOTS", "LEFT OUT"):
        assert word not in server.prompt
    report = await server.admin.command(room.place, "story prompt")
    assert b"gm ulgrim" in (shown := report.message.attachments[0].data) and b"QUINCES" not in shown
    await room.say("ulgrim how are you")
    assert "QUINCES" not in server.prompt
    await room.say("thoughts ulgrim?")
    assert "QUINCES" in server.prompt
    assert b"QUINCES" not in room.stored() and "QUINCES" not in caplog.text
    assert len(room.notices) == 1

    await room.bind(answers="when addressed")
    await room.bind()
    await room.say("thoughts ulgrim?")
    assert len(room.notices) == 2 and "QUINCES" not in server.prompt


async def test_a_reply_is_written_anew_without_one_who_opts_out_meanwhile(server, room):
    await room.bind()
    await room.say("QUINCES", server.bob)
    server.model.say(Reply(["Quinces?"], hold=(hold := asyncio.Event())), "On what?")
    await server.alice.say(room.place, "thoughts ulgrim?")
    await server.model.until(lambda: server.model.replies)
    await server.bob.command(room.place, "privacy optout")
    hold.set()
    await server.settled(room.place)
    assert said(room.place) == ["On what?"] and "QUINCES" not in server.prompt


async def test_a_character_joins_in_rests_and_is_answered(server, room, monkeypatch):
    await room.bind()
    await room.say("my wifi keeps dropping", server.bob)
    await room.say("https://tenor.com/view/librarian-library-books-overdue-gif-1", server.bob)
    assert not server.model.requests
    server.model.say("OVERDUE? Bring me the wretch.")
    await room.say(FITS, server.bob)
    assert said(room.place) == ["OVERDUE? Bring me the wretch."]
    assert f"Bob: “{FITS}” [this caught" in server.prompt and "wifi" in server.prompt
    async with server.engine.db.read() as tx:
        assert not await tx.all("SELECT * FROM seats")
        assert not await tx.all("SELECT * FROM spending WHERE user_id <> 0")

    await server.do(room.place, "retry", by=server.admin)
    assert FITS in server.prompt
    await room.say("wait you work there?", server.bob)
    assert "Bob: wait you work there?" in server.prompt and FITS not in server.prompt
    assert "joined in" in server.prompt
    asked = len(server.model.replies)
    for _ in range(chatter.MESSAGES_AFTER_ANSWER):
        await room.say(FITS)
    assert len(server.model.replies) == asked
    monkeypatch.setattr(chatter, "REST_SECONDS", 0)
    await room.say(FITS)
    assert len(server.model.replies) == asked + 1

    await server.restart()
    await server.do(room.place, "retry", by=server.admin)
    assert "no longer at hand" in server.prompt and FITS not in server.prompt
    assert len(room.notices) == 1


async def test_talk_that_goes_on_after_a_remark_is_not_taken_for_an_answer(server, room):
    await room.bind()
    await room.say("i love libraries", server.bob)
    await room.say("did you go to the one in QUINCETON?")
    await room.say("yeah that's the one", server.bob)
    assert len(server.model.replies) == 1 and b"QUINCETON" not in room.stored()


async def test_a_character_knows_its_lore_of_what_it_takes_up(server, room):
    await room.bind()
    await room.say("i need an army of minions", server.bob)
    assert "gone into catering" in server.prompt
    await room.say("thoughts ulgrim?", reply_to=await room.say("a goatherd!", server.bob))
    assert "borrows two romances" in server.prompt


async def test_an_unasked_remark_that_cannot_be_made_says_nothing(server, room, monkeypatch):
    monkeypatch.setattr(chatter, "REST_SECONDS", 0)
    await room.bind()
    timeline = await server.timeline(room.place)
    owed = PendingReply(speakers=(timeline.character_id,), unprompted=True, joins_in=True)
    await server.engine.db.writing(timelines.owe, timeline.id, owed)
    await server.restart()
    await server.owes_nothing(room.place)
    assert not server.model.replies

    server.model.say(Reply(["Too late."], hold=(hold := asyncio.Event())))
    cause = await room.handled(server.bob.say(room.place, FITS))
    await server.model.until(lambda: server.model.replies)
    await room.handled(server.bob.delete(cause))
    hold.set()
    await server.settled(room.place)

    await server.admin.command(room.place, "admin budget", daily_tokens=1)
    await room.say(FITS)
    await server.admin.command(room.place, "admin budget", reset=True)
    await room.say("my grandad passed away last night", server.bob)
    await room.say(FITS)
    assert len(server.model.replies) == 1 and not said(room.place) and len(room.notices) == 1


async def test_a_channel_hosts_several_characters(server, room):
    await room.bind()
    answer = await room.bind("Maud", "when addressed")
    assert "Ulgrim" in answer.text and "Maud" in answer.text
    await room.say("a goose chased me along the river today")
    for text, speaker in (("gm maud", "Maud Ferrow"), ("thoughts ulgrim?", "Ulgrim the Undying")):
        asked = len(server.model.replies)
        await room.say(text)
        assert room.place.messages[-1].author_name == speaker
        assert len(server.model.replies) == asked + 1
    assert len(server.model.replies) == 2
    await room.say("thoughts maud?", reply_to=room.place.messages[1])  # said before she came
    assert len(server.model.replies) == 3 and "In reply to Ulgrim: “*A thin fog" in server.prompt
    assert room.place.messages[-1].author_name == "Maud Ferrow"

    offered = await server.admin.autocomplete(room.place, "admin unbind", "character", "")
    assert [name for name, _ in offered] == ["Ulgrim", "Maud"]
    await server.do(room.place, "admin unbind", by=server.admin, character="Ulgrim")
    assert (await server.timeline(room.place)).binding == "when addressed"
    await room.say("gm ulgrim")
    await room.say(f"<@{server.discord.bot.id}> hello")
    assert len(server.model.replies) == 4 and room.place.messages[-1].author_name == "Maud Ferrow"
    await server.admin.command(room.place, "admin unbind", character="Maud")
    assert await server.timeline(room.place) is None


async def test_newcomers_share_one_notice_and_one_prefix(server, room):
    await room.bind(answers="when addressed")
    people = [server.guild.add_member(f"guest{number}") for number in range(12)]
    await people[5].command(room.place, "persona create", name="Wren", description="A TALL elf.")
    for person in people:
        await room.say("gm ulgrim", person)
    assert len(server.model.replies) == 12 and len(room.notices) == 1
    assert len({request.messages[0]["content"] for request in server.model.replies}) == 1
    assert "A TALL elf." in server.model.replies[5].text

    thread = await server.play(private=False)
    before = len(notices(thread))
    for person in people[:3]:
        await room.say("hello?", person, thread)
    assert notices(thread)[before:] == [
        "-# guest0, guest1 and guest2, your posts are not part of this story. Want a seat?"
    ]


async def test_a_mention_elsewhere_gets_one_pointer(server, room):
    lounge, hidden = (server.guild.add_channel(name) for name in ("lounge", "hidden"))
    await hidden.deny(server.alice, "view_channel")
    await server.restart()
    await room.bind(answers="when addressed")
    await server.do(hidden, "admin bind", by=server.admin, character="Maud")
    mention = f"<@{server.discord.bot.id}> hello?"
    await server.bob.command(lounge, "privacy optout")
    await room.say(mention, server.bob, lounge)
    await room.say("@everyone hello", server.admin, lounge)
    await room.handled(OtherBot(server.guild).say(lounge, mention))
    assert not notices(lounge)
    await room.say(mention, place=lounge)
    await room.say(mention, server.admin, lounge)
    [pointer] = notices(lounge)
    assert "/play" in pointer and f"<#{room.place.id}>" in pointer and str(hidden.id) not in pointer
