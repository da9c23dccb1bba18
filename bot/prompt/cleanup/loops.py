"""Finds where a model began to repeat itself without end.

A chant or a refrain repeats too, but soon stops. So only the length of a run tells them apart.
"""

from collections.abc import Sequence

from bot.domain.message_splitting import SENTENCE_END

# A run is a loop once it has so many copies and so many characters.
Limits = Sequence[tuple[int, int]]
LOOP: Limits = ((12, 240), (3, 700))
LOOP_AT_LIMIT: Limits = ((6, 100), (3, 240))  # one that was still going when the tokens ran out

LONGEST_UNIT = 2000
STEP = 40  # the text is probed at every so many characters, wherever its chunks ended
_PROBE = 24
_SHORT_UNIT, _COPIES_KEPT = 12, 3


def before_loop(text: str, start: int = 0) -> str | None:
    """`text` up to its first loop's second round, or None. Up to `start` it is known to be fine."""
    for end in range(start - start % STEP + STEP, len(text) + 1, STEP):
        if unit := _unit(text, end, LOOP):
            return _cut_short(text, end, unit)
    return None


def before_last_loop(text: str) -> str | None:
    """The same for a reply that the token limit ended, which takes less proof."""
    unit = _unit(text, len(text), LOOP_AT_LIMIT)
    return _cut_short(text, len(text), unit) if unit else None


def _unit(text: str, end: int, limits: Limits) -> int:
    """The length of what loops up to `end`, or 0."""
    if end <= _PROBE:
        return 0
    found = text.rfind(text[end - _PROBE : end], max(0, end - LONGEST_UNIT), end - 1)
    if found < 0:
        return 0
    unit = end - _PROBE - found
    if unit == 1 or not any(map(str.isalpha, text[end - unit : end])):
        limits = LOOP[-1:]  # a scream, a rule, a bar or a map
    run = min(max(copies * unit, length) for copies, length in limits)
    is_loop = run <= end and text[end - run : end - unit] == text[end - run + unit : end]
    return unit if is_loop else 0


def _cut_short(text: str, end: int, unit: int) -> str:
    start = end - unit
    while start and text[start - 1] == text[start - 1 + unit]:
        start -= 1
    kept = start + unit * (_COPIES_KEPT if unit < _SHORT_UNIT else 1)
    # The run may begin with the last letters of what came before it, so its round is finished.
    next_round = text[kept - 1 : kept + unit + 1]
    ends = [found.end() for found in SENTENCE_END.finditer(next_round) if unit > 1][:1]
    ends += [at] if (at := next_round.find("\n")) >= 0 else []
    if ends:
        return text[: kept - 1 + min(ends)].rstrip()
    kept += max(0, next_round.find(" ") - 1)
    text = text[:kept].rstrip(" ,;:、，-")
    return text + "…" if text[-1:].isalnum() else text
