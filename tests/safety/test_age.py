"""An age under 18: acted on at once out of character, and asked about privately otherwise."""

import pytest

from bot.domain.safety.checks import own_age, stated_age
from tests.cogs.server import refused

FLASHBACK = "I am twelve, and my father is teaching me to mend nets."
ADULT, MINOR = "I am 18 or older", "I am under 18"


@pytest.fixture
def configured():
    return {"dm_rating": "mature"}


@pytest.fixture
async def thread(server):
    await server.admin.command(server.channel, "admin settings", rating="mature")
    return await server.play()


async def rating(server, place, by=None):
    """As the model is told it."""
    await server.exchange(place, "And now?", by=by)
    return "general" if "No sexual content or gore" in server.prompt else "mature"


async def private_word(server, answer, words):
    message = await server.discord.until(
        lambda: next((each for each in answer.messages if words in each.text), None)
    )
    assert message.ephemeral
    return message


def public(place):
    """All that the bot itself has said there for everyone to read."""
    own = [each for each in place.messages if not (each.webhook_id or each.ephemeral)]
    return "\n".join(each.text for each in own if each.author_name not in ("Alice", "Bob"))


@pytest.mark.parametrize(
    ("text", "own"),
    [
        (FLASHBACK, None),
        (f"(OOC: make it rain) {FLASHBACK}", None),
        ("(OOC: a flashback now, I am twelve)", None),
        ('(OOC: have her shout "Stop, I\'m 15")', None),
        ("I'm 15 btw", None),
        ("((I'm 15 btw))", 15),
        ("*I bow.* (OOC: sorry, I am only 14)", 14),
        ("// I'm a minor", 13),
        ("I'm 16 irl", 16),
        ("ooc: I just turned 13!", 13),
        ("((can we skip this scene, I'm 15 irl))", 15),
        ("(OOC: Ten years earlier. I am twelve, and my father is teaching me to sail.)", None),
        ("((I'm 34 irl. In the story, I'm 16.))", None),
        ("((in character I'm 15))", None),
        ("((my char says I'm 15))", None),
        ("((for this chapter I'm 16, ok?))", None),
        ("((I'm back, I'm 15 btw))", 15),
        ("((I'm 15 btw, keep this scene clean))", 15),
        ("((hi :) I'm 15))", 15),
        ("((I'm 15 (sorry)))", 15),
    ],
)
def test_only_what_cannot_be_narration_is_the_players_own(text, own):
    assert stated_age(text) and own_age(text) == own


async def test_a_flashback_holds_the_story_until_an_adult_answers_in_private(server, thread):
    alice = server.alice
    before = await server.exchange(thread, "Hello.")
    await server.exchange(thread, FLASHBACK)
    assert "No sexual content or gore" in server.prompt
    await server.do(thread, "undo")
    await server.restart()
    await alice.menu(before, "Branch from here")
    branch = server.channel.threads[-1]
    await server.settled(branch)
    assert [await rating(server, each) for each in (thread, branch)] == ["general"] * 2
    assert await rating(server, await server.play("Tolly")) == "mature", "only that story is held"

    question = await private_word(server, await alice.command(thread, "safety"), "under 18")
    assert "under 18" not in (await server.bob.command(thread, "safety")).text
    assert (await alice.click(question, ADULT)).ephemeral
    assert "nothing was changed" in (await alice.click(question, MINOR)).text
    await server.exchange(thread, FLASHBACK)
    assert [await rating(server, each) for each in (thread, branch)] == ["mature"] * 2
    assert "18" not in public(thread) and not alice.dm.messages


async def test_the_next_command_asks_and_a_minor_is_then_held_everywhere(server, thread):
    await server.exchange(thread, "I'm 15 btw")
    answer = await server.alice.command(server.channel, "story list")
    await server.alice.click(await private_word(server, answer, "Are you under 18"), MINOR)
    assert await rating(server, await server.play("Tolly")) == "general"
    refused(await server.alice.command(thread, "safety", adult=True), "under 18")


async def test_in_public_a_hold_and_a_question_read_the_same_and_name_nobody(server, thread):
    said = []
    for place, words in ((thread, FLASHBACK), (await server.play(), "Hi. ((I'm 15 btw))")):
        await server.seat(place, server.bob)
        seen = public(place)
        await server.exchange(place, words, by=server.bob)
        await server.alice.say(place, "She performs a striptease.")
        await server.discord.until(lambda place=place: "kept out" in public(place))
        said.append(public(place).removeprefix(seen))
    assert said[0] == said[1] and "general rating" in said[0]
    assert not [word for word in ("Bob", "18", "minor", "adult") if word in said[0]]
    await private_word(server, await server.bob.command(thread, "usage"), "You said")
    assert await rating(server, await server.play(by=server.bob), server.bob) == "general"


async def test_a_guests_silence_does_not_bind_the_owner_for_good(server, thread):
    await server.seat(thread, server.bob)
    await server.exchange(thread, FLASHBACK, by=server.bob)
    assert await rating(server, thread) == "general"
    await server.do(thread, "story leave", user=server.bob)
    assert await rating(server, thread) == "mature"


async def test_a_dm_is_asked_where_it_is_played(server):
    dm = server.alice.dm
    await server.alice.command(dm, "play", character="Maud")
    await server.settled(dm)
    await server.exchange(dm, FLASHBACK)
    assert "Are you under 18" in dm.transcript() and await rating(server, dm) == "general"
    await server.alice.command(dm, "safety", adult=True)
    assert await rating(server, dm) == "mature"


async def test_ooc_is_out_of_character(server, thread):
    await server.do(thread, "ooc", text="keep it clean, I'm 14")
    refused(await server.alice.command(thread, "safety", adult=True), "under 18")


async def test_table_talk_counts_even_as_a_guests_first_words(server, thread):
    await server.do(thread, "story invite", user=server.bob)
    await server.bob.say(thread, "((I'm 15 btw))")
    assert await rating(server, thread, by=server.bob) == "general"
