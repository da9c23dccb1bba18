"""A reply is read by a voice that knows its language, or not read and not paid for."""

import pytest

from bot.domain.cards import Voice
from bot.errors import VoiceUnavailable
from bot.providers.speech import piper, voices
from tests.cogs.images.support import balance
from tests.cogs.server import refused
from tests.cogs.voice.conftest import all_read, notices, recordings
from tests.cogs.voice.test_recordings import agree


@pytest.fixture
def configured():
    return {"voice": True, "voice_message_price": 2, "daily_credits": 10}


@pytest.fixture
def hub(monkeypatch):
    """Of the voices that are not English, it has the Russian ones, played by an English model."""
    download, on_disk, asked = piper.download, piper.on_disk, []

    def fetch(voice, *given):
        asked.append(voice.name)
        if not voice.name.startswith(("en", "ru")):
            raise VoiceUnavailable(voice.name, "the model hub does not offer it.")
        return download(
            voice if voice.name[:2] == "en" else Voice(name="en_US-john-medium"), *given
        )

    monkeypatch.setattr(piper, "download", fetch)
    monkeypatch.setattr(piper, "on_disk", lambda v, at: v.name[:2] == "en" and on_disk(v, at))
    monkeypatch.setattr(voices, "find_spec", lambda _: None)
    return asked


async def test_it_is_read_by_a_stand_in_or_not_paid_for(server, hub):
    alice, thread = server.alice, await server.play()
    await server.exchange(thread, "Hello", "*彼女は笑った。*「今日は寒いですね。」")
    answer = await alice.command(thread, "voice say")
    refused(answer, "does not speak Japanese", "piper-tts[ja]")
    assert "costs" not in answer.text

    await agree(server, alice, await alice.command(thread, "story settings", read_aloud="on"))
    await server.exchange(thread, "Hallo", "*Sie seufzt und geht zu der Tür.* „Setz dich.“")
    await all_read(server, thread)
    [notice] = notices(thread, "🔇")
    assert "does not speak German" in notice and "Nothing is charged" in notice
    assert not recordings(thread) and await balance(server) == 10

    await server.exchange(thread, "Привет", "— Садись, — сказала она.")
    await all_read(server, thread)
    assert hub[-1] == "ru_RU-irina-medium"
    assert len(recordings(thread)) == 1 and await balance(server) == 8
