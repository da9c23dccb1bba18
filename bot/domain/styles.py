"""The styles that a story can be written in: telling them apart, and holding a text to one."""

import re

from bot.domain.dialogue import BLANK, Span, blanked, parts_of, story_only
from bot.domain.markup import CODE
from bot.domain.speech import speakable
from bot.domain.story_settings import Style

READ = 2000  # characters of a sample

_ACTION = re.compile(r"(?<![*\w])\*[^\s*][^*\n]{0,600}? [^*\n]{1,600}\*")
_STARS = re.compile(
    rf"""{CODE}|\\\*|https?://[^\s*]+|(?<=[A-Za-z0-9])\*+(?=[A-Za-z0-9])|(?<=\d )\*(?= \d)"""
    r"|(?P<rule>^ ?(?:\* ?){3,9}$)|(?P<bullet>^\* (?=\S))|(?P<stars>\*+)",
    re.DOTALL | re.MULTILINE,
)
_GAP = re.compile(rf"[{BLANK} ]+")


def is_scene(text: str) -> bool:
    """Whether it has both actions in asterisks and speech in quotes."""
    text = text[:READ]
    return ('"' in text or "“" in text) and bool(_ACTION.search(text))


def in_style(text: str, style: Style, *, whole: bool = True) -> str:
    """A reply, for a model that has gone by the earlier ones instead of by what it was asked."""
    if style not in ("novel", "chat"):
        return text
    text = text if whole else text.removesuffix(" *")  # an action is beginning
    held = without_asterisks(text).strip() if style == "novel" else _only_words(text)
    return held or (text if whole else "")


def said_aloud(text: str, style: Style, *, narrate: bool) -> str:
    """What has no marks at all is narration in a novel, and speech in a chat."""
    if style == "novel" and not (narrate or parts_of(story_only(text)).marked):
        return ""
    return speakable(in_style(text, "chat"), True) if style == "chat" else speakable(text, narrate)


def without_asterisks(text: str) -> str:
    """Those in code, in sums and inside words are no markup, and stay."""
    return _STARS.sub(_unstarred, text) if "*" in text else text


def _unstarred(found: re.Match[str]) -> str:
    return {"rule": "⁂", "bullet": "- ", "stars": ""}.get(found.lastgroup or "", found[0])


def _only_words(text: str) -> str:
    """Without actions in italics, or the quotes around speech. Unmarked words may be either."""
    parts = parts_of(story_only(text))
    upright = blanked(text, parts.italics)
    rest = blanked(text, [(start, end) for start, end in parts.told if upright[start] == BLANK])
    marks: list[Span] = []
    for start, end in parts.quotes:
        before, after = rest[max(0, start - 4) : start].rstrip(" "), rest[end : end + 4].lstrip(" ")
        if {before[-1:], after[:1]} <= {"", "\n", BLANK}:  # not a word that is being quoted
            closed = end - start > 1 and rest[end - 1] in '"”»」'
            marks += [(start, start + 1), (end - closed, end)]
    rest = blanked(rest, marks)
    if rest == text:
        return text
    lines = (_GAP.sub(" ", line).strip() if BLANK in line else line for line in rest.split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()
