import numpy as np
import pytest
from faster_whisper.feature_extractor import FeatureExtractor

from bot.domain.speech import Audio
from bot.providers.speech import whisper
from bot.providers.speech.codecs import to_audio

NOISE = np.random.default_rng(1).normal(0, 0.2, 20_000).astype(np.float32)


@pytest.fixture
async def recogniser(speech):
    return await speech._recogniser()


def test_the_spectrogram_is_faster_whispers():
    theirs = FeatureExtractor()
    ours = whisper._spectrogram(NOISE, 3, theirs.mel_filters)
    np.testing.assert_allclose(ours, theirs(NOISE, 48_000 - len(NOISE)), atol=1e-4)


async def test_noise_that_passed_for_speech_is_still_no_words(recogniser):
    for sound in (Audio(bytes(32_000)), to_audio(NOISE, 16_000)):
        assert recogniser.guess(sound, "en", "", 3).text.strip()
        assert recogniser.transcribe(sound, "en", "", quick=True) == ""


async def test_a_loop_is_heard_again_in_the_whole_window(recogniser, monkeypatch):
    def guess(audio, language, hint, window):
        looped = window < whisper.FULL_SECONDS
        return whisper.Guess(" Who goes there?" * (3 if looped else 1), -0.1, 0, looped)

    monkeypatch.setattr(recogniser, "guess", guess)
    assert recogniser.transcribe(Audio(bytes(32_000)), "en", "", quick=True) == "Who goes there?"
