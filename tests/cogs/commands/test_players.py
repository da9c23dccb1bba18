"""Several players in one story."""

import pytest

from tests.cogs.server import refused, said


async def offered(server, thread, label):
    def find():
        return [m for m in thread.messages if label in [b.label for b in m.buttons]]

    return (await server.discord.until(find))[-1]


async def test_a_newcomer_is_offered_a_seat_once_and_the_owner_approves(server):
    thread, alice, bob = await server.play(), server.alice, server.bob
    await bob.command(server.channel, "persona create", name="Brick", boundaries="No SPIDERS.")
    await bob.say(thread, "CHATTER")
    offer = await offered(server, thread, "Join")
    await bob.say(thread, "more CHATTER")
    refused(await bob.command(thread, "undo"), "/story join", "/play")

    await bob.click(offer, "Join")
    question = await offered(server, thread, "Approve")
    assert question.pings == {alice} and not question.ephemeral
    refusal = await (await bob.click(question, "Approve")).followed_up()
    assert refusal.ephemeral and "only its owner" in refusal.text
    await server.press(question, "Approve", lambda: not question.buttons)

    assert "No SPIDERS." in await server.heard(thread)
    await server.exchange(thread, "Evening.", by=bob)
    assert "Brick: Evening." in server.prompt and "CHATTER" not in server.prompt
    assert thread.transcript().count("Want a seat?") == 1 and not server.discord.refusals


async def test_solo_open_and_declined(server):
    thread, alice, bob = await server.play(), server.alice, server.bob
    await server.do(thread, "story settings", joining="solo")
    refused(await bob.command(thread, "story join"), "solo", "/play")
    refused(await alice.command(thread, "story invite", user=bob), "/story settings")

    await server.do(thread, "story settings", joining="open")
    assert "You are in" in (await bob.command(thread, "story join")).text
    refused(await bob.command(thread, "story settings", joining="invited"), "only its owner")
    refused(await alice.command(thread, "story settings", joining="solo"), "/story leave")
    await server.do(thread, "story leave", user=bob)
    refused(await bob.command(thread, "story join"), "invitation")


async def test_an_invitation_opens_a_private_thread_and_writing_takes_it_up(server):
    thread = await server.play(private=True)
    await server.do(thread, "story invite", user=server.bob)
    assert thread.messages[-1].pings == {server.bob}
    await server.exchange(thread, "Here I am.", by=server.bob)
    assert "Bob: Here I am." in server.prompt


async def test_ownership_passes_on_and_a_departure_is_not_rewound(server):
    thread, alice, bob = await server.play(), server.alice, server.bob
    refused(await alice.command(thread, "story leave"), "/story delete")
    await server.do(thread, "checkpoint save", name="start")
    await server.seat(thread, bob)
    refused(await bob.command(thread, "story leave", user=alice), "owner or a moderator")
    await server.exchange(thread, "Goodbye.")
    await server.do(thread, "story leave")
    assert "now belongs to Bob" in thread.messages[-1].content

    await server.do(thread, "checkpoint restore", by=bob, name="start")
    await alice.say(thread, "CHATTER")
    await server.exchange(thread, "Just me.", by=bob)
    assert "roleplay with Bob." in server.prompt and "CHATTER" not in server.prompt
    await server.do(thread, "undo", by=bob)
    assert "first scene" in (await server.do(thread, "undo", by=bob)).text


async def test_rewinding_across_another_players_words_takes_the_owner_or_a_moderator(server):
    moderator = server.guild.add_member("mod", manage_messages=True)
    thread, bob = await server.play(), server.bob
    await server.seat(thread, bob)
    await server.do(thread, "checkpoint save", by=bob, name="start")
    reply = await server.exchange(thread, "Mine.", "Hers.")
    for command, options in (
        ("undo", {}),
        ("retry", {}),
        ("checkpoint restore", {"name": "start"}),
    ):
        refused(await bob.command(thread, command, **options), "another player's words", "Branch")

    await server.exchange(thread, "My own.", "His.", by=bob)
    await server.do(thread, "retry", by=bob)
    await server.do(thread, "undo", by=bob)
    assert said(thread) == ["Hers."]

    await bob.menu(reply, "Branch from here")
    branch = server.channel.threads[-1]
    await server.exchange(branch, "Elsewhere.", by=bob)
    assert (await server.timeline(branch)).owner_id == bob.id
    await server.do(thread, "undo", by=moderator)
    assert said(thread) == []


async def test_the_owner_cannot_read_other_players_memories_in_the_prompt(server):
    thread = await server.play()
    await server.seat(thread, server.bob)
    await server.do(thread, "memory add", by=server.bob, text="Bob fears the HERON.")
    await server.exchange(thread, "Do you see that heron?", by=server.bob)
    assert "HERON" in server.prompt
    shown = (await server.alice.command(thread, "story prompt")).message
    assert b"HERON" not in shown.attachments[0].data


async def test_waiting_for_all_gives_one_reply_to_the_whole_round(server):
    thread, bob = await server.play(), server.bob
    await server.seat(thread, bob)
    await server.do(thread, "story settings", turns="wait for all")
    await server.alice.say(thread, "First.")
    await server.held(thread)
    await server.exchange(thread, "Second.", by=bob)
    assert len(server.model.replies) == 1 and "First." in server.prompt

    await server.do(thread, "story settings", wait_seconds=1)
    assert (await server.exchange(thread, "Anyone?", "At last.")).content == "At last."


async def test_only_when_asked_listens_until_a_name_or_a_command(server):
    thread = await server.play()
    await server.do(thread, "story settings", turns="only when asked")
    revision = (await server.timeline(thread)).revision
    await server.alice.say(thread, "I wonder whether Maud is honest.")
    await server.revised(thread, revision + 1)
    assert not server.model.replies
    await server.exchange(thread, "Maud, are you?")
    assert "I wonder" in server.prompt and len(server.model.replies) == 1


async def test_anyone_at_the_table_pauses_and_resumes(server):
    thread, bob = await server.play(), server.bob
    refused(await bob.command(thread, "pause"), "/story join")
    await server.seat(thread, bob)
    await server.do(thread, "pause", by=bob)
    await server.alice.say(thread, "are you OKAY?")
    refused(await server.alice.command(thread, "continue"), "paused", "/pause")
    await server.restart()
    await server.do(thread, "pause")
    assert "OKAY" not in await server.heard(thread) and len(server.model.replies) == 1


async def test_cont_holds_the_reply_for_the_rest(server):
    thread = await server.play()
    await server.alice.say(thread, "The first half (cont)")
    await server.held(thread)
    await server.exchange(thread, "and the second.")
    assert len(server.model.replies) == 1 and "The first half\n" in server.prompt


async def test_a_roll_is_binding_and_a_retry_does_not_reroll_it(server):
    thread = await server.play()
    refused(await server.alice.command(thread, "roll", dice="99999999d99999999"))
    total = (await server.do(thread, "roll", dice="20d100+3")).text.split()[-1].strip(".")
    assert f"= {total}" in thread.messages[-2].content
    first = server.prompt
    await server.do(thread, "retry")
    assert f"= {total}. This result is final" in first and server.prompt == first


@pytest.mark.parametrize("answers", ["everything", "when addressed"])
async def test_a_bound_channel_answers_as_its_admin_chose(server, answers):
    channel, bob = server.channel, server.bob
    refused(await bob.command(channel, "admin bind", character="Maud", force=True), "Manage Server")
    await server.do(channel, "admin bind", by=server.admin, character="Maud", answers=answers)
    refused(await bob.command(channel, "continue"), "Write in it first")
    await server.alice.say(channel, "Fine WEATHER.")
    await bob.say(channel, "Maud, a room?")
    await server.model.until(lambda: server.model.replies and "Bob: Maud, a room?" in server.prompt)
    await server.settled(channel)
    assert channel.messages[-1].author_name == "Maud Ferrow"
    assert ("WEATHER" in server.prompt) == (answers == "everything")

    await server.admin.command(channel, "admin unbind")
    assert await server.timeline(channel) is None
    assert "in #general" in (await server.admin.command(channel, "story list")).text


async def test_admins_choose_where_stories_are_opened(server):
    stage = server.guild.add_channel("stage")
    await server.restart()
    await server.admin.command(stage, "admin settings", play_channel=stage)
    refused(await server.alice.command(server.channel, "play", character="Maud"), "Try #stage")
    await server.play(channel=stage)
    await server.admin.command(stage, "admin settings", play_anywhere=True)
    await server.play()


async def test_a_guest_finds_the_story_in_their_list(server):
    thread = await server.play()
    await server.alice.command(thread, "story invite", user=server.bob)
    assert "no stories" in (await server.bob.command(server.channel, "story list")).text
    await server.bob.command(thread, "story join")
    listing = (await server.bob.command(server.channel, "story list")).text
    assert "as a guest" in listing and f"<#{thread.id}>" in listing
