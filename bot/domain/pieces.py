"""A reply in a chat, as the few messages that a person would send it in."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import regex

from bot.domain.markup import CODE
from bot.domain.message_splitting import SENTENCE_END, close_markup, split_message
from bot.domain.quotes import closing_quotes
from bot.domain.turns import Turn

MOST_PIECES = 4
MOST_UNASKED = 2  # of a first message, since each makes a phone buzz
LONGEST_PIECE = 1800  # which leaves room for a name above it
LONG_LINE = 160  # where the model has broken its lines, only such a one is split further
SHORTEST_TYPING, LONGEST_TYPING, SECONDS_A_CHARACTER = 0.75, 4.0, 0.02

_LISTED = r"(?:[-*•>]|\d{1,3}[.)]|-?\#{1,3})[ ]"
_WHOLE = regex.compile(
    "|".join(
        (
            CODE,
            r"\\.|<?https?://\S+|^>>> .*",
            rf"\n*+^[ ]{{0,8}}{_LISTED}[^\n]*+",  # with what leads up to it
            r"(?P<mark>\|\||~~|\*\*|__)(?=\S).{1,2000}?(?P=mark)",
            r"(?<![a-zA-Z\d])\*(?=\S)[^*]{1,2000}+\*|\b_(?=\S)[^_]{1,2000}+_\b",
            r'(?<!\d)"[^"]{1,2000}+"|(?<!\w)[\'‘](?=\w)[^\n]{1,300}?[\'’](?!\w)',
            *(
                rf"(?<![:;])\{left}[^\{left}\{right}]{{1,2000}}+\{right}"
                for left, right in ("“”", "„“", "«»", "»«", "「」", "『』", "（）", "()", "[]")
            ),
        )
    ),
    regex.DOTALL | regex.MULTILINE,
)
_LINE_END = regex.compile(r"(?<=\S)(?=[^\S\n]*+\n)")
_NO_SENTENCE = regex.compile(
    r"(?:(?<![\w'’])(?:\p{Lu}|\d{1,3}|vs|etc|ca|approx|[Pp]rof|[JS]r|[DdMm]rs?|[Ss]t|[Mm]s|Mt)"
    r"|\.\pL)\.\Z"
)
# These belong to the sentence before them.
_AFTERTHOUGHT = regex.compile(
    r"(?:[ ]?(?:[\p{Extended_Pictographic}\p{Emoji_Modifier}\p{Regional_Indicator}\uFE0F\u200D]"
    r"|(?:[:;]-?[()DPp3]|<3|[xX]D|lol|haha)(?=\s|\Z)))*+"
)
_NEXT = regex.compile(rf"\s*+(?P<listed>{_LISTED})?(?P<first>.?)")


def pieces_of(text: str, most: int = MOST_PIECES) -> list[str]:
    """No more than `most`, unless Discord's limit makes more. The same text gives the same ones."""
    text, start = text.strip(), 0
    pieces = []
    for end in _spread(_breaks(text), len(text), most):
        piece = text[start:end].strip()
        if piece and close_markup(piece) == piece and not closing_quotes(piece):
            pieces.append(piece)
            start = end
    return [part for each in (*pieces, text[start:]) for part in split_message(each, LONGEST_PIECE)]


def pieces_of_turn(turn: Turn, most: int = MOST_PIECES) -> list[str]:
    return pieces_of(turn.text, min(most, MOST_UNASKED) if turn.reason else most)


def typing_seconds(piece: str) -> float:
    return min(SHORTEST_TYPING + len(piece) * SECONDS_A_CHARACTER, LONGEST_TYPING)


def _breaks(text: str) -> list[int]:
    inside = bytearray(len(text) + 1)
    for span in _WHOLE.finditer(text):
        start = span.start() + (span[0][0] != "\n")
        inside[start : span.end()] = b"\1" * (span.end() - start)
    lines = [found.start() for found in _LINE_END.finditer(text) if not inside[found.start()]]
    if len(lines) >= MOST_PIECES - 1:
        return lines
    sentences = (
        at
        for start, end in pairwise([0, *lines, len(text)])
        if not lines or end - start > LONG_LINE
        for at in _sentence_ends(text, start, end)
        if not inside[at]
    )
    return sorted({*lines, *sentences})


def _sentence_ends(text: str, start: int, end: int) -> Iterator[int]:
    for found in SENTENCE_END.finditer(text, start, end):
        before, after = text[max(0, found.end() - 10) : found.end()], found.end()
        at = trailing.end() if (trailing := _AFTERTHOUGHT.match(text, after, end)) else after
        following = _NEXT.match(text, at, end)
        if not (following and following["first"]) or following["listed"]:
            continue
        # As in "well... maybe", or after a quotation.
        runs_on = following["first"].islower() and (before[-1] not in ".!?" or before[-2:] == "..")
        if not (runs_on or following["first"] in "とっ" or _NO_SENTENCE.search(before)):
            yield at


def _spread(breaks: Sequence[int], length: int, most: int) -> Sequence[int]:
    """Of too many, those that make the most even pieces."""
    if len(breaks) < most:
        return breaks
    evenly = (length * n / most for n in range(1, most))
    return sorted({min(breaks, key=lambda at: abs(at - best)) for best in evenly})
