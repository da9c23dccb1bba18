"""Cuts long work into pieces that end at natural pauses."""

import re
import textwrap

from bot.domain.speech_audio import HEARING_RATE, SAMPLE_BYTES, Audio
from bot.providers.speech.detector import WINDOW, Silero

_SENTENCE_END = re.compile(r"(?<=[.!?…])\s+|(?<=[。！？])|\n")
_WINDOW_SECONDS = WINDOW / HEARING_RATE
_SPEECH = 0.5
_LEAST_WINDOWS = 3  # of speech, to be a word
_MARGIN = round(0.3 / _WINDOW_SECONDS)
_LONGEST = round(28 / _WINDOW_SECONDS)  # Whisper hears 30 seconds at once


def text_pieces(text: str, longest: int) -> list[str]:
    """Whole sentences where they fit. What holds no letter or digit has no sound."""
    pieces: list[str] = []
    for sentence in _SENTENCE_END.split(text):
        printable = "".join(each if each.isprintable() else " " for each in sentence)
        for part in textwrap.wrap(printable, longest):
            if pieces and len(pieces[-1]) + len(part) < longest:
                pieces[-1] += f" {part}"
            else:
                pieces.append(part)
    return [piece for piece in pieces if any(each.isalnum() for each in piece)]


def spoken_pieces(audio: Audio) -> list[Audio]:
    """The stretches of 16 kHz audio in which somebody speaks. It blocks."""
    size, second = WINDOW * SAMPLE_BYTES, HEARING_RATE * SAMPLE_BYTES
    silero, padded = Silero(), audio.samples + bytes(size)
    blocks = (padded[at : at + 10 * second] for at in range(0, len(padded), 10 * second))
    chances = [chance for block in blocks for chance in silero.hear(block)]
    return [Audio(audio.samples[start * size : end * size]) for start, end in _spans(chances)]


def _spans(chances: list[float]) -> list[tuple[int, int]]:
    spans, end = [], 0
    while speech := [at for at in range(end, len(chances)) if chances[at] >= _SPEECH]:
        start = max(end, speech[0] - _MARGIN)
        end = len(chances)
        if speech[-1] + _MARGIN - start > _LONGEST:
            late = range(start + _LONGEST // 2, start + _LONGEST)
            end = min(late, key=lambda at: sum(chances[at - _MARGIN // 2 : at + _MARGIN // 2]))
        if len(within := [at for at in speech if at < end]) >= _LEAST_WINDOWS:
            spans.append((start, min(end, within[-1] + _MARGIN)))
    return spans
