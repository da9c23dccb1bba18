import asyncio

import pytest

from cogs.outbound import avatars
from tests.cogs.cards import runner
from tests.formats import builders as build
from tests.sim.model import Reply

FACES = {"joy": "lime", "Mirelle_angry": "red", "sadness": "blue"}
CHARX = build.expressive({name: build.picture(colour=each) for name, each in FACES.items()})
SEEN = {(0, 255, 0): "happy", (255, 0, 0): "angry", (0, 0, 255): "sad", (128, 128, 128): "portrait"}


async def install(server):
    await runner(server)("character install", file=("m.charx", CHARX))


@pytest.fixture
async def thread(server):
    await install(server)
    return await server.play("Mirelle")


def face(server, message):
    url = message.avatar_url if message.webhook_id else message.embeds[0]["author"]["icon_url"]
    return SEEN[build.opened(server.discord.cdn.file(url)).getpixel((0, 0))]


async def test_the_avatar_follows_the_mood_with_no_extra_message(server, thread):
    _, opening = thread.messages
    assert face(server, opening) == "portrait"
    for text, wanted in [
        ('*She grins.* "Tea?"', "happy"),
        ('*Mirelle glares.* "Out."', "angry"),
        ('"The door is there."', "angry"),
        ('"You look sad."', "portrait"),
        ("*She hugs you.*", "happy"),
    ]:
        assert face(server, await server.exchange(thread, "Well?", text)) == wanted, text
    assert len(thread.messages) == 12 and not server.discord.refusals


async def test_each_take_wears_its_own_face(server, thread):
    await server.exchange(thread, "Well?", "*She sobs.*")
    server.model.say("Tea is at four.")
    await server.do(thread, "retry")
    assert face(server, thread.messages[-1]) == "portrait"  # not the mood of the take before
    await server.restart()
    second = thread.messages[-1]
    await server.press(second, "Previous", lambda: second.deleted)
    assert face(server, thread.messages[-1]) == "sad" and len(thread.messages) == 4


async def test_the_mood_follows_a_restore_and_a_branch(server, thread):
    await server.exchange(thread, "Well?", "*She sobs.*")
    await server.do(thread, "checkpoint save", name="Tears")
    await server.exchange(thread, "Cheer up.", "*She grins.*")
    await server.do(thread, "checkpoint restore", name="Tears")
    assert face(server, await server.exchange(thread, "Tea?", "Tea is at four.")) == "sad"

    await server.exchange(thread, "No tea.", "*She glares.*")
    await server.do(thread, "checkpoint branch", name="Tears")
    [branch] = await server.discord.until(lambda: server.channel.threads[1:])
    await server.settled(branch)
    assert face(server, branch.messages[-1]) == "sad"
    assert face(server, await server.exchange(thread, "Tea?", "Tea is at five.")) == "angry"
    await thread.delete()  # and its title card with it
    assert face(server, await server.exchange(branch, "Tea?", "Tea is at six.")) == "sad"
    assert str(branch.id) in branch.messages[-1].avatar_url and not server.discord.refusals


@pytest.mark.parametrize(
    ("character", "words", "wait"),
    [("Mirelle", "*She sobs.* Oh", 600), ("Mirelle", "Tea is at", 0), ("Maud", "Tea is at", 600)],
    ids=["a sign", "time is up", "no expressions"],
)
async def test_the_first_words_show_before_the_rest(server, monkeypatch, character, words, wait):
    monkeypatch.setattr(avatars, "WAIT_SECONDS", wait)
    await install(server)
    thread, hold = await server.play(character), asyncio.Event()
    server.model.say(Reply([words, " four in the afternoon", " today."], hold=hold, hold_after=2))
    await server.alice.say(thread, "Well?")
    await server.discord.until(lambda: words in thread.messages[-1].text)
    assert "sobs" not in words or face(server, thread.messages[-1]) == "sad"
    hold.set()
    await server.settled(thread)


async def test_a_deleted_title_card_comes_back_with_the_faces(server, thread):
    card = thread.messages[0]
    await server.guild.add_member("mod", manage_messages=True).delete(card)
    await server.engine.stories.edits.message_deleted(card.id)  # in case the event is still to come
    assert face(server, await server.exchange(thread, "Well?", "*She sobs.*")) == "sad"


async def test_without_uploads_the_story_goes_on_with_one_title_card(server):
    await install(server)
    await server.channel.deny_bot("attach_files")
    thread = await server.play("Mirelle")
    reply = await server.exchange(thread, "Well?", "*She sobs.*")
    assert "/embed/avatars/" in reply.avatar_url and len(thread.messages) == 4


async def test_an_embed_in_a_dm_has_the_face_too(server, tmp_path):
    dm = server.alice.dm
    (folder := tmp_path / "cast").mkdir()
    (folder / "m.charx").write_bytes(CHARX)
    server.settings = server.settings.model_copy(update={"characters_dir": folder})
    await server.restart()
    await server.alice.command(dm, "play", character="Mirelle")
    await server.settled(dm)
    assert face(server, await server.exchange(dm, "Well?", "*She sobs.*")) == "sad"
