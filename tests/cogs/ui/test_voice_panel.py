"""The builder's Voice section."""

import pytest

from bot.domain.cards import Card, Voice
from bot.domain.realms import Actor, server_realm
from bot.engine.authoring.publishing import Author
from bot.engine.turns import setup_of
from bot.providers.speech import codecs
from bot.providers.speech.service import missing_packages
from tests.cogs.cards import card, press, runner
from tests.cogs.server import refused
from tests.cogs.ui.test_builder import fill
from tests.sim.speech import SpeechSim

needs_the_extra = pytest.mark.skipif(bool(missing_packages()), reason="needs the voice extra")


@pytest.fixture
async def endpoint():
    async with SpeechSim() as sim:
        yield sim


@pytest.fixture
def voice_on():
    return True


@pytest.fixture
def configured(endpoint, voice_on):
    return {"voice": voice_on, **endpoint.settings}


async def voice_panel(server, command="character edit", by=None, **options):
    panel = (await runner(server, by)(command, **options)).message
    await press(server, by or server.admin, panel, "Voice", until="Voice: ")
    return panel


async def choose(server, panel, label, until, by=None):
    await (by or server.admin).choose(panel, label)
    await server.discord.until(lambda: until in panel.text)


async def voice_in(server, thread):
    async with server.engine.db.read() as tx:
        [character] = (await setup_of(tx, await server.timeline(thread))).cast
    return (await server.engine.catalogue.versions.load(Card, character.version)).definition.voice


@pytest.mark.parametrize("voice_on", [False])
async def test_a_new_voice_waits_for_publishing_and_then_for_each_storys_upgrade(server):
    admin, running = server.admin, await server.play("Maud")
    before = await voice_in(server, running)
    panel = await voice_panel(server, name="Maud", tags="river")
    refused(await admin.click(panel, "Hear a sample"), "switched off", "scripts/start")

    await server.restart()
    await choose(server, panel, "John: American, male", until="john-medium (Piper)")
    await fill(server, panel, "Adjust", {"Pace": "9"}, until="pace is a number from 0.5 to 2")
    typed = {"Name": "de_DE-mls-medium", "Speaker": "7", "Pace": "0.8", "Pitch": "+1.5"}
    await fill(server, panel, "Adjust", typed, "speaker 7, 20% slower, 1.5 semitones higher")
    assert await voice_in(server, await server.play("Maud", by=server.bob)) == before

    await press(server, admin, panel, "Back", until="Greeting")
    await press(server, admin, panel, "Publish", until="version 2")
    assert await voice_in(server, running) == before
    offer = await server.alice.command(running, "story upgrade")
    assert "voice" in offer.text
    await press(server, server.alice, offer.message, "Upgrade", until="Upgraded.")
    chosen = Voice(name="de_DE-mls-medium", speaker=7, pace=0.8, pitch=1.5)
    assert await voice_in(server, running) == chosen
    assert not server.discord.refusals


@needs_the_extra
async def test_a_member_hears_their_characters_opening_words_within_their_budget(server, endpoint):
    run, alice = runner(server), server.alice
    await run("admin settings", member_characters=True)
    greeting = '*He trims the wick.* "Evening, {{user}}. Mind the **step**."'
    panel = await voice_panel(server, "mycharacter create", alice, name="Pell", greeting=greeting)
    await choose(server, panel, "nova: from the speech server", "nova (speech endpoint)", alice)
    answer = await alice.click(panel, "Hear a sample")
    [file], [asked] = answer.message.attachments, endpoint.spoken
    assert (asked["voice"], asked["input"]) == ("nova", "Evening, Alice. Mind the step.")
    assert answer.ephemeral and file.data.startswith(b"OggS")
    assert 1.5 <= (await codecs.decode(file.data, 10)).seconds <= 2

    await run("admin budget", scope="each member", daily_tokens=len(asked["input"]) + 1)
    refused(await alice.click(panel, "Hear a sample"), "Your daily limit")
    assert len(endpoint.spoken) == 1


@needs_the_extra
async def test_a_sample_has_words_for_any_card_and_never_swaps_a_missing_voice(server, endpoint):
    voice = {"greenroom": {"voice": {"engine": "remote", "name": "alloy"}}}
    actor = Actor(server_realm(server.guild.id), server.admin.id, "Admin", manages_realm=True)
    for greeting, words in [
        ("*Rain falls.*", "Rain falls."),
        ("Come in. " * 500, " ".join(["Come in."] * 22)),
        ("", "Hello. I am Pell."),
    ]:
        await runner(server)("character install", file=card(first_mes=greeting, extensions=voice))
        draft = await server.engine.authoring.drafts.edit(Author(actor), "Pell")
        assert (await server.engine.authoring.voice_samples.sample(actor, draft.id)).words == words

    panel = await voice_panel(server, name="Pell", tags="night")
    await fill(server, panel, "Adjust", {"Name": "ghost"}, "ghost (speech endpoint)")
    endpoint.spoken.clear()
    answer = await server.admin.click(panel, "Hear a sample")
    refused(answer, "The voice ghost is unavailable")
    assert not answer.message.attachments and not endpoint.spoken
