import numpy as np
import pytest

from bot.domain.cards import Voice
from bot.providers.speech.codecs import to_audio, to_wave
from bot.providers.speech.service import open_speech
from bot.settings import Settings

JOHN = Voice(name="en_US-john-medium")
LINDA = Voice(name="en_US-ljspeech-medium")


@pytest.fixture
async def speech():
    async with open_speech(Settings(voice=True)) as speech:
        yield speech


def tone(seconds, rate=16_000, hertz=440):
    return to_audio(0.4 * np.sin(2 * np.pi * hertz * np.arange(int(seconds * rate)) / rate), rate)


def pitch_of(audio):
    wave = to_wave(audio.samples)
    return np.abs(np.fft.rfft(wave)).argmax() * audio.rate / len(wave)
