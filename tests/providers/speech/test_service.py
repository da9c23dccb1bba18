import asyncio
import re
import threading

import numpy as np
import pytest

from bot.domain.cards import Voice
from bot.domain.speech import Audio
from bot.errors import BadFile, ModelError, Refusal, VoiceUnavailable
from bot.providers.speech import service, whisper
from bot.providers.speech.codecs import decode, to_audio, to_ogg, to_wave
from bot.providers.speech.detector import spoken_pieces
from bot.providers.speech.service import Speech, open_speech
from bot.settings import Settings
from tests.providers.speech.conftest import JOHN, LINDA, tone
from tests.sim.hub import HubSim

# Piper never says a thing twice in quite the same way, so only clear words are looked for.
SENTENCE = "Good morning, please open the window and tell me a story about the mountain."
CLEAR = {"morning", "open", "window", "story", "mountain"}


def words(text):
    return re.findall(r"\w+", text.lower())


def voiced_pitch(audio):
    """The median fundamental of the loud frames, by autocorrelation."""
    wave = to_wave(audio.samples)
    frames = wave[: len(wave) // 800 * 800].reshape(-1, 800)
    loud = frames[frames.std(axis=1) > wave.std()]
    lags = [40 + np.correlate(each, each, "full")[839:1000].argmax() for each in loud]
    return audio.rate / np.median(lags)


async def test_what_is_said_starts_at_once_and_survives_ogg(speech):
    audio = await speech.say(SENTENCE.replace("open the window", "[[open the window]]"), LINDA)
    assert audio.rate == 48_000
    assert np.abs(to_wave(audio.samples)[:2400]).max() > 0.015
    heard = words(await speech.transcribe(await decode(await to_ogg(audio), 30), names=["Mara"]))
    assert len(CLEAR.intersection(heard)) >= 4
    assert heard.count("morning") <= 1 and "mara" not in heard
    assert (await speech.say("… 🙂 *", LINDA)).samples == b""


async def test_pace_and_pitch(speech):
    plain, quick, high = [
        await speech.say(SENTENCE, LINDA.model_copy(update=change), 16_000)
        for change in ({}, {"pace": 2}, {"pitch": 6})
    ]
    assert quick.seconds < 0.8 * plain.seconds < high.seconds < 1.25 * plain.seconds
    assert voiced_pitch(high) > 1.15 * voiced_pitch(plain)


async def test_noise_is_no_words_but_thanks_are(speech):
    noise = np.random.default_rng(1).normal(0, 0.2, 32_000)
    cough = noise * np.exp(-np.arange(32_000) / 1500)
    sounds = (
        Audio(b""),
        Audio(b"\0" * 64_001),
        tone(2),
        *(to_audio(w, 16_000) for w in (noise, cough)),
    )
    for sound in sounds:
        assert await speech.transcribe(sound, names=["Mara"], urgent=True) == ""
    thanks = await speech.say("Thank you.", LINDA)
    assert words(await speech.transcribe(thanks, urgent=True)).count("thank") == 1


async def test_a_long_message_is_cut_at_pauses_and_does_not_hold_up_a_call(speech, monkeypatch):
    said = await speech.say(SENTENCE, LINDA, 16_000)
    unbroken = spoken_pieces(Audio((said.samples + bytes(16_000)) * 20))
    assert max(piece.seconds for piece in unbroken) < 30
    assert sum(piece.seconds for piece in unbroken) > 19.5 * said.seconds

    real, begun, gate = whisper.Whisper.transcribe, threading.Event(), threading.Event()

    def held_the_first_time(*given):
        if not begun.is_set():
            begun.set()
            gate.wait()
        return real(*given)

    monkeypatch.setattr(whisper.Whisper, "transcribe", held_the_first_time)
    await speech.prepare_hearing()
    long = Audio(said.samples + bytes(32_000 * 285) + said.samples)
    message = asyncio.create_task(speech.transcribe(long))
    try:
        assert await asyncio.to_thread(begun.wait, 120)
        assert CLEAR.intersection(words(await speech.transcribe(said, urgent=True)))
        assert (await speech.say("Yes.", LINDA, urgent=True)).samples
        assert len(await speech.detector().hear(bytes(1024))) == 1
    finally:
        gate.set()
    assert max(map(words(await message).count, CLEAR)) == 2


async def test_a_detector_follows_a_stream_however_it_is_cut(speech):
    samples = bytes(32_768) + (await speech.say("Is anybody there?", JOHN, 16_000)).samples
    whole, detector, streamed = await speech.detector().hear(samples), speech.detector(), []
    for at in range(0, len(samples), 641):
        streamed += await detector.hear(samples[at : at + 641])
    assert len(whole) == len(samples) // 1024
    assert streamed == pytest.approx(whole, abs=1e-3)
    assert max(whole[:32]) < 0.2 and np.median(whole[32:]) > 0.8


async def test_limits_and_impossible_voices(speech):
    with pytest.raises(BadFile, match="5 minutes"):
        await speech.transcribe(Audio(bytes(32_000 * 301)))
    with pytest.raises(Refusal, match="12,000 characters"):
        await speech.say("a" * 12_001, JOHN)
    for voice, cause in {
        Voice(name="../../en_US-john-medium"): "no voice of that name",
        Voice(name=JOHN.name, speaker=3): "only speaker 0",
        Voice(engine="remote", name="alloy"): "this bot has none",
    }.items():
        with pytest.raises(VoiceUnavailable, match=f"{re.escape(voice.name)} .*{cause}"):
            await speech.say("Hello.", voice)


async def test_what_the_hub_lacks_or_garbles_is_reported(tmp_path, monkeypatch):
    file = "rhasspy/piper-voices/pt/pt_PT/tugão/medium/pt_PT-tugão-medium.onnx"
    settings = Settings(voice=True, cache_dir=tmp_path, local_transcription_model="owner/model")
    tasks = []
    async with HubSim() as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        hub.files = {file: b"junk", f"{file}.json": b"{}"}
        async with open_speech(settings, lambda task, *_: tasks.append(task)) as speech:
            with pytest.raises(VoiceUnavailable, match="does not offer"):
                await speech.prepare(JOHN)
            with pytest.raises(VoiceUnavailable, match="damaged") as caught:
                await speech.prepare(Voice(name="pt_PT-tugão-medium"))
            assert str(tmp_path) in caught.value.remedy and "tugão" in tasks[-1]

            with pytest.raises(ModelError) as caught:
                await speech.prepare_hearing()
            assert "GREENROOM_LOCAL_TRANSCRIPTION_MODEL" in caught.value.remedy
            for name in ("config.json", "tokenizer.json", "vocabulary.json", "model.bin"):
                hub.files[f"owner/model/{name}"] = b'{"suppress_ids": []}'
            with pytest.raises(ModelError) as caught:
                await speech.prepare_hearing()
            assert "no usable Whisper model" in caught.value.remedy


async def test_without_voice_a_player_is_told_how_to_get_it(monkeypatch):
    off = Speech(Settings())
    with pytest.raises(Refusal, match="GREENROOM_VOICE=true"):
        await off.say("Hello.", JOHN)
    monkeypatch.setattr(service, "_EXTRA", ("not_installed",))
    async with open_speech(Settings(voice=True)) as missing:
        with pytest.raises(Refusal, match="voice extra"):
            missing.require()
    assert not (off.enabled or missing.enabled)
