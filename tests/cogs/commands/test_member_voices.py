"""A member cannot have the bot download a voice of their choosing."""

import pytest

from bot.domain.cards import Card, Voice
from bot.providers.speech import piper
from bot.store import drafts
from tests.cogs.cards import card, press, runner
from tests.cogs.server import refused
from tests.cogs.ui.test_builder import fill
from tests.cogs.ui.test_voice_panel import needs_the_extra, voice_in, voice_panel

GERMAN = "de_DE-mls-medium"


@pytest.fixture
def configured():
    return {"voice": True}


@pytest.fixture
async def downloads(server, monkeypatch):
    """The voices that were asked of the hub."""
    asked = []

    def download(voice, *_):
        asked.append(voice.name)
        raise piper.VoiceUnavailable(voice.name, "the test has no hub.")

    monkeypatch.setattr(piper, "download", download)
    await runner(server)("admin settings", member_characters=True)
    return asked


def voiced_card(name, **more):
    return card(name, extensions={"greenroom": {"voice": {"name": GERMAN}}, **more})


async def test_not_in_the_builder_until_an_admin_has_chosen_it(server, downloads):
    bob = server.bob
    panel = await voice_panel(server, "mycharacter create", bob, name="Pell", greeting="Hi.")
    await fill(server, panel, "Adjust", {"Name": GERMAN}, until="takes an admin", by=bob)
    await fill(server, panel, "Adjust", {"Name": "en_GB-cori-high"}, until="cori-high", by=bob)

    await runner(server)("character install", file=voiced_card("Greta"))
    await fill(server, panel, "Adjust", {"Name": GERMAN}, until="mls-medium (Piper)", by=bob)


@needs_the_extra
async def test_not_through_a_card(server, downloads):
    # The second copy of the name is stored, and must not pass for a voice in use.
    file = voiced_card("Pell", other={"voice": {"engine": "piper", "name": GERMAN}})
    for _ in range(2):
        answer = await runner(server, server.bob)("mycharacter install", file=file)
        assert "takes an admin" in answer.text
    thread = await server.play("Pell", by=server.bob)
    assert (await voice_in(server, thread)).name.startswith("en_US")

    await runner(server)("character install", file=voiced_card("Greta", first_mes='"Hallo."'))
    await server.bob.command(await server.play("Greta", by=server.bob), "voice say")
    assert downloads == [GERMAN]


@needs_the_extra
async def test_nor_through_a_draft_from_an_earlier_release(server, downloads):
    bob = server.bob
    panel = await voice_panel(server, "mycharacter create", bob, name="Pell", greeting="Hi.")
    async with server.engine.db.write() as tx:
        stored = Card(name="Pell", description="A lamplighter.", voice=Voice(name=GERMAN))
        draft_id = await tx.value("SELECT id FROM drafts")
        await drafts.save_text(tx, draft_id, "Pell", stored.to_json())
    refused(await bob.click(panel, "Hear a sample"), "takes an admin")
    await press(server, bob, panel, "Back", until="A lamplighter.")
    await press(server, bob, panel, "Publish", until="takes an admin")
    assert not downloads
