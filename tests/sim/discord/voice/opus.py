"""A client's codec: mono Opus in frames of 20 ms."""

import av
import numpy as np

from bot.domain.speech import SAMPLE_BYTES, Audio

RATE, FRAME_SAMPLES, FRAME_SECONDS = 48_000, 960, 0.02
FULL_SCALE = 2**15


def encode(audio):
    codec = av.CodecContext.create("libopus", "w")
    codec.sample_rate, codec.layout, codec.format, codec.bit_rate = RATE, "mono", "s16", 64_000
    # libopus adds its error correction only when it expects loss.
    codec.options = {"application": "voip", "frame_duration": "20", "fec": "1", "packet_loss": "15"}
    samples = resampled(audio, RATE).samples.ljust(FRAME_SAMPLES * SAMPLE_BYTES, b"\0")
    packets = [*codec.encode(_frame(Audio(samples, RATE))), *codec.encode(None)]
    return [bytes(packet) for packet in packets]


class Decoder:
    def __init__(self):
        self._codec = av.CodecContext.create("libopus", "r")
        self._codec.sample_rate, self._codec.layout = RATE, "mono"

    def decode(self, frame):
        return _samples(self._codec.decode(av.Packet(frame)))


def resampled(audio, rate):
    if audio.rate == rate or not audio.samples:
        return Audio(audio.samples, rate)
    resampler = av.AudioResampler("s16", "mono", rate)
    return Audio(_samples([*resampler.resample(_frame(audio)), *resampler.resample(None)]), rate)


def level(samples):
    """The root mean square, from 0 to 1."""
    wave = np.frombuffer(samples, "<i2") / FULL_SCALE
    return float(np.sqrt(np.mean(wave**2))) if samples else 0.0


def _frame(audio):
    frame = av.AudioFrame.from_ndarray(np.frombuffer(audio.samples, "<i2")[None], "s16", "mono")
    frame.sample_rate, frame.pts = audio.rate, 0
    return frame


def _samples(frames):
    return b"".join(frame.to_ndarray().tobytes() for frame in frames)
