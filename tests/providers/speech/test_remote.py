from contextlib import asynccontextmanager

import pytest

from bot.domain.budgets import Tab, Usage
from bot.domain.cards import Voice
from bot.domain.speech import Audio
from bot.errors import LimitReached, ModelError, VoiceUnavailable
from bot.providers.speech import remote
from bot.providers.speech.service import open_speech
from bot.settings import Settings
from tests.providers.speech.conftest import JOHN, pitch_of
from tests.sim.speech import SpeechSim

ALLOY = Voice(engine="remote", name="alloy")


class Ledger:
    def __init__(self):
        self.charges, self.spent = [], False

    @asynccontextmanager
    async def request(self, model, most):
        if self.spent:
            raise LimitReached("Spent.", 0)
        tab = Tab()
        try:
            yield tab
        finally:
            self.charges.append((model, tab.used))


@pytest.fixture
async def sim():
    async with SpeechSim() as sim:
        yield sim


@pytest.fixture
def ledger():
    return Ledger()


@pytest.fixture
async def speech(sim, ledger, configured):
    settings = Settings(voice=True, **sim.settings, **configured)
    async with open_speech(settings, meter=ledger) as speech:
        yield speech


async def test_pace_and_pitch_are_independent_and_characters_are_charged(speech, sim, ledger):
    text = "Forty characters make two seconds of it."
    audio = await speech.say(text, ALLOY.model_copy(update={"pace": 2, "pitch": 6}))
    assert audio.rate == 48_000
    assert audio.seconds == pytest.approx(1.15, abs=0.03)  # with the closing pause
    assert pitch_of(audio) == pytest.approx(440 * 2**0.5, abs=3)
    assert ledger.charges == [("tts-1", Usage(40))]
    assert speech.choices()[0].voice == ALLOY


async def test_long_text_goes_in_whole_sentences(speech, sim):
    text = " ".join(f"This is sentence {number}." for number in range(60))
    await speech.say(text, ALLOY.model_copy(update={"pace": 2}), 24_000)
    first, second = (request["input"] for request in sim.spoken)
    assert first.endswith(".") and f"{first} {second}" == text


@pytest.mark.parametrize(
    ("configured", "field"),
    [({}, "language"), ({"transcription_model": "gpt-transcribe"}, "languages[]")],
)
async def test_only_speech_is_sent_with_its_hints(speech, sim, ledger, field):
    assert await speech.transcribe(Audio(bytes(64_000))) == ""
    assert not sim.heard
    said = await speech.say("Is anybody there tonight?", JOHN, 16_000)
    audio = Audio(bytes(160_000) + said.samples + bytes(160_000))
    assert await speech.transcribe(audio, language="French", names=["Zoë"]) == "Hello there."
    [form] = sim.heard
    assert (form[field], form["prompt"]) == ("fr", "Zoë.")
    assert form["seconds"] < said.seconds + 1
    assert ledger.charges[0][1].read == pytest.approx(10 * form["seconds"], abs=1)

    sim.transcript = "[BLANK_AUDIO]"
    assert await speech.transcribe(audio) == ""
    sim.faults.append(b'{"text": null}')
    with pytest.raises(ModelError, match="no transcript"):
        await speech.transcribe(audio)


@pytest.mark.parametrize(
    ("fault", "cause", "remedy", "charged"),
    [
        (401, "HTTP 401", "GREENROOM_SPEECH_API_KEY", 0),
        (429, "HTTP 429", "out of credit", 0),
        (b"<html>", "no audio", "GREENROOM_SPEECH_BASE_URL", 3),
        ("stall", "too long", "overloaded", 3),
    ],
)
async def test_failures_name_the_voice(
    speech, sim, ledger, monkeypatch, fault, cause, remedy, charged
):
    monkeypatch.setattr(remote, "URGENT_TIMEOUT_SECONDS", 0.1)
    sim.faults.append(fault)
    with pytest.raises(VoiceUnavailable, match=f"alloy.*{cause}") as caught:
        await speech.say("Hi.", ALLOY, urgent=fault == "stall")
    assert remedy in caught.value.remedy
    assert ledger.charges == [("tts-1", Usage(charged))]


async def test_nothing_is_swapped_in_or_sent_past_a_limit(speech, sim, ledger):
    with pytest.raises(VoiceUnavailable, match=r"nobody.*no such voice"):
        await speech.say("Hi.", Voice(engine="remote", name="nobody"))
    ledger.spent = True
    with pytest.raises(LimitReached):
        await speech.say("Hi.", ALLOY)
    assert not sim.spoken
    ledger.spent = False
    await sim.stop()
    with pytest.raises(VoiceUnavailable, match="cannot be reached"):
        await speech.say("Hi.", ALLOY)
