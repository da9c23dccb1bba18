"""Several characters in one scene."""

from tests.cogs.server import refused


def speakers(thread, count):
    return [message.author_name for message in thread.messages if message.webhook_id][-count:]


async def test_whoever_is_addressed_answers_under_their_own_name_and_picture(server):
    thread = await server.play()
    maud = thread.messages[-1]
    await server.do(thread, "cast add", character="Tolly")
    tolly = await server.exchange(thread, "Tolly, is Maud honest?", "Quite.\nMaud: PUPPET")
    assert (tolly.author_name, tolly.content) == ("Tolly", "Quite.")
    assert tolly.avatar_url != maud.avatar_url and len(server.model.replies) == 1

    await server.alice.say(thread, "And you?", reply_to=maud)
    await server.model.until(lambda: len(server.model.replies) == 2)
    await server.settled(thread)
    assert speakers(thread, 1) == ["Maud Ferrow"] and "Tolly: Quite." in server.prompt


async def test_a_second_character_follows_only_when_addressed_and_the_round_is_bounded(server):
    thread = await server.play()
    for name in ("Tolly", "Ziba", "Idris"):
        await server.do(thread, "cast add", character=name)
    server.model.say('"Tolly, tell her."', '"Ziba, you tell her."', '"Idris, you. Maud, no?"')
    await server.exchange(thread, "Maud, what happened?")
    assert speakers(thread, 3) == ["Maud Ferrow", "Tolly", "Ziba Rahimi"]
    assert len(server.model.replies) == 3
    await server.do(thread, "undo")
    assert speakers(thread, 9) == ["Maud Ferrow"]


async def test_a_character_knows_only_what_it_was_there_for(server):
    thread = await server.play()
    await server.exchange(thread, "The password is BEFORE.")
    await server.do(thread, "cast add", character="Tolly")
    await server.do(thread, "cast speak", character="Tolly")
    assert "just come into the scene" in server.prompt and "BEFORE" not in server.prompt
    await server.exchange(thread, "Tolly, remember DURING.")
    await server.do(thread, "cast remove", character="Tolly")
    await server.exchange(thread, "The new password is AWAY.")
    await server.do(thread, "cast add", character="Tolly")
    assert "Tolly returns" in thread.messages[-1].content
    await server.exchange(thread, "Tolly, welcome back.")
    assert [word in server.prompt for word in ("BEFORE", "DURING", "AWAY")] == [False, True, False]
    await server.exchange(thread, "Maud, and you?")
    assert all(word in server.prompt for word in ("BEFORE", "DURING", "AWAY"))


async def test_the_narrator_takes_directions_and_stays_out_of_the_catalogue(server):
    thread = await server.play()
    assert not await server.alice.autocomplete(thread, "play", "character", "Narrator")
    await server.do(thread, "cast add", character="narrator")
    await server.do(thread, "ooc", text="a storm breaks")
    assert speakers(thread, 1) == ["Narrator"] and "bit parts" in server.prompt


async def test_cast_refusals_say_what_to_do_instead(server):
    thread, alice = await server.play(), server.alice
    refused(await alice.command(thread, "cast remove", character="Maud Ferrow"), "/cast add")
    refused(await alice.command(thread, "cast add", character="Maud"), "already", "/cast speak")
    refused(await alice.command(thread, "cast speak", character="Nobody"), "/cast list")
    refused(await server.bob.command(thread, "cast add", character="Tolly"), "/story join")
    for name in ("Tolly", "Ziba", "Idris", "Ines", "Lorna", "Bisi", "Florian"):
        await server.do(thread, "cast add", character=name)
    refused(await alice.command(thread, "cast add", character="Winston"), "full", "/cast remove")
