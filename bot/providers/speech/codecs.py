"""Audio files, arrays and sample rates, through PyAV, all in memory."""

import asyncio
import io
import wave
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from bot.domain.speech import HEARING_RATE, SAMPLE_BYTES, Audio
from bot.errors import BadFile

if TYPE_CHECKING:
    from av import AudioFrame

OPUS_RATE = 48_000
_OPUS_BITS_A_SECOND = 32_000
_LEAST_RATE = 4_000  # at an absurd rate, a few bytes would resample to gigabytes
# None of these can name another file or an address, as playlists do.
_OPTIONS = {
    "format_whitelist": "ogg,wav,mp3,flac,aac,mov,matroska,aiff",
    "protocol_whitelist": "none",
}
_UNREADABLE = "That audio is damaged, or is not Ogg, MP3, M4A, WAV, FLAC or WebM. Record it again."

Wave = NDArray[np.float32]  # from -1 to 1

_FULL_SCALE = 32768
_QUIET = 0.02  # of the loudest sample
_LEAD_SECONDS = 0.02  # keeps the start of a soft consonant


async def decode(data: bytes, most_seconds: float, rate: int = HEARING_RATE) -> Audio:
    return await asyncio.to_thread(_decode, data, most_seconds, rate)


async def to_ogg(audio: Audio) -> bytes:
    return await asyncio.to_thread(_to_ogg, audio)


def to_wav(audio: Audio) -> bytes:
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((1, SAMPLE_BYTES, audio.rate, 0, "NONE", ""))
        writer.writeframes(audio.samples)
    return file.getvalue()


def resample(audio: Audio, rate: int) -> Audio:
    """Blocks, for about a millisecond for each second of audio."""
    if audio.rate == rate:
        return audio
    import av

    resampler = av.AudioResampler("s16", "mono", rate)
    frames = [out for frame in (*_frames(audio), None) for out in resampler.resample(frame)]
    return Audio(b"".join(frame.to_ndarray().tobytes() for frame in frames), rate)


def _frames(audio: Audio) -> Iterator["AudioFrame"]:
    import av

    samples = np.frombuffer(audio.samples, np.int16, len(audio.samples) // SAMPLE_BYTES)
    for start in range(0, len(samples), audio.rate):
        frame = av.AudioFrame.from_ndarray(samples[None, start : start + audio.rate], "s16", "mono")
        frame.sample_rate, frame.pts = audio.rate, start
        yield frame


def _decode(data: bytes, most_seconds: float, rate: int) -> Audio:
    import av

    samples = bytearray()
    try:
        for block in _decoded(data, rate):
            samples += block
            # Counted, since a header may be missing or wrong.
            if len(samples) > most_seconds * rate * SAMPLE_BYTES:
                raise BadFile(
                    f"That audio is longer than {_told(most_seconds)}. Send a shorter recording."
                )
    except (av.FFmpegError, ValueError, OSError) as error:
        raise BadFile(_UNREADABLE) from error
    if not samples:
        raise BadFile("That file holds no sound. Record it again.")
    return Audio(bytes(samples), rate)


def _decoded(data: bytes, rate: int) -> Iterator[bytes]:
    import av

    resampler = av.AudioResampler("s16", "mono", rate)
    # Before 19, which Python 3.11 cannot have, a title in another encoding failed the whole file.
    older: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__ < "19" else {}
    with av.open(io.BytesIO(data), "r", options=_OPTIONS, **older) as file:
        if not file.streams.audio:
            return
        for frame in file.decode(audio=0):
            if frame.sample_rate < _LEAST_RATE:
                raise BadFile(_UNREADABLE)
            yield from (out.to_ndarray().tobytes() for out in resampler.resample(frame))
    yield from (out.to_ndarray().tobytes() for out in resampler.resample(None))


def _told(seconds: float) -> str:
    return f"{seconds / 60:g} minutes" if seconds >= 120 else f"{seconds:g} seconds"


def _to_ogg(audio: Audio) -> bytes:
    import av

    file = io.BytesIO()
    with av.open(file, "w", "ogg") as container:
        stream = container.add_stream("libopus", OPUS_RATE, layout="mono")
        stream.bit_rate = _OPUS_BITS_A_SECOND
        for frame in (*_frames(resample(audio, OPUS_RATE)), None):
            container.mux(stream.encode(frame))
    return file.getvalue()


def to_wave(samples: bytes) -> Wave:
    whole = np.frombuffer(samples, "<i2", len(samples) // SAMPLE_BYTES)
    return whole.astype(np.float32) / np.float32(_FULL_SCALE)


def to_audio(wave: Wave, rate: int) -> Audio:
    scaled = np.clip(wave * _FULL_SCALE, -_FULL_SCALE, _FULL_SCALE - 1)
    return Audio(scaled.astype("<i2").tobytes(), rate)


def trimmed(audio: Audio, pause_seconds: float) -> Audio:
    """Starts with sound, and ends with a pause of the given length."""
    loudness = np.abs(to_wave(audio.samples))
    if not loudness.any():
        return Audio(b"", audio.rate)
    loud = np.flatnonzero(loudness > loudness.max() * _QUIET)
    start = max(0, int(loud[0]) - int(_LEAD_SECONDS * audio.rate)) * SAMPLE_BYTES
    end = (int(loud[-1]) + int(pause_seconds * audio.rate)) * SAMPLE_BYTES
    return Audio(audio.samples[start:end].ljust(end - start, b"\0"), audio.rate)
