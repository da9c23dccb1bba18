import io

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.domain.speech import Audio
from bot.errors import BadFile
from bot.providers.speech.codecs import decode, resample, to_ogg, to_wav
from tests.providers.speech.conftest import pitch_of, tone


def stereo_file(container, codec):
    file = io.BytesIO()
    both = np.frombuffer(tone(1, 48_000).samples, np.int16).repeat(2)[None]
    frame = av.AudioFrame.from_ndarray(both, "s16", "stereo")
    frame.sample_rate = 48_000
    with av.open(file, "w", container) as output:
        stream = output.add_stream(codec, 48_000)
        output.mux([*stream.encode(frame), *stream.encode(None)])
    return file.getvalue()


async def test_ogg_opus_keeps_length_and_pitch():
    data = await to_ogg(tone(2.5, 22_050))
    assert data.startswith(b"OggS") and b"OpusHead" in data[:100]
    audio = await decode(data, 3)
    assert audio.rate == 16_000
    assert audio.seconds == pytest.approx(2.5, abs=0.03)
    assert pitch_of(audio) == pytest.approx(440, abs=2)


@pytest.mark.parametrize(
    "kind", ["mp3 libmp3lame", "mp4 aac", "webm libopus", "flac flac", "wav pcm_s24le"]
)
async def test_common_formats_are_read(kind):
    audio = await decode(stereo_file(*kind.split()), 2)
    assert audio.seconds == pytest.approx(1, abs=0.1)
    assert pitch_of(audio) == pytest.approx(440, abs=3)


async def test_a_title_that_is_not_utf8_does_not_matter():
    wav, title = to_wav(tone(1)), b"INFOINAM\x06\0\0\0caf\xe9\0\0"
    tagged = wav[:36] + b"LIST" + len(title).to_bytes(4, "little") + title + wav[36:]
    assert (await decode(tagged, 2)).seconds == pytest.approx(1, abs=0.01)


def test_resampling_keeps_length_and_pitch():
    audio = resample(tone(2.5, 22_050), 48_000)
    assert audio.seconds == pytest.approx(2.5, abs=0.001)
    assert pitch_of(audio) == pytest.approx(440, abs=1)
    assert resample(Audio(b""), 48_000) == Audio(b"", 48_000)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "damaged"),
        (b"Dear diary. " * 100, "damaged"),
        (b"OggS" + bytes(500), "damaged"),
        (to_wav(Audio(bytes(2000), rate=1)), "damaged"),
        (to_wav(Audio(b"")), "no sound"),
        (to_wav(tone(3)), "longer than 2 seconds"),
    ],
    ids=range(6),
)
async def test_bad_files_are_refused_with_the_cause(data, cause):
    with pytest.raises(BadFile, match=cause):
        await decode(data, 2)


async def test_a_playlist_is_not_followed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "private.wav").write_bytes(to_wav(tone(1)))
    with pytest.raises(BadFile):
        await decode(b"ffconcat version 1.0\nfile private.wav\n", 5)


@settings(deadline=None, derandomize=True, max_examples=40)
@given(st.integers(0, 3000), st.binary(max_size=20), st.booleans())
async def test_damage_gives_audio_or_a_refusal(at, junk, cut):
    whole = await to_ogg(tone(1.1))
    try:
        audio = await decode(whole[:at] + junk + (b"" if cut else whole[at + len(junk) :]), 2)
    except BadFile:
        return
    assert 0 < audio.seconds <= 2
