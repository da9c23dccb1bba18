"""The styles that a story can be written in: telling them apart, and holding a text to one."""

import re

from bot.domain.dialogue import parts_of, story_only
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


def is_scene(text: str) -> bool:
    """Whether it has both actions in asterisks and speech in quotes."""
    text = text[:READ]
    return ('"' in text or "“" in text) and bool(_ACTION.search(text))


def in_style(text: str, style: Style, *, whole: bool = True) -> str:
    """A reply, for a model that has gone by the earlier ones instead of by what it was asked.

    Only marks are taken out. A chat is left alone, since what is in italics may be speech.
    """
    if style != "novel":
        return text
    text = text if whole else text.removesuffix(" *")  # an action is beginning
    held = without_asterisks(text).strip()
    return held or (text if whole else "")


def said_aloud(text: str, style: Style, *, narrate: bool) -> str:
    """What has no marks at all is narration in a novel, and speech in a chat."""
    if style == "novel" and not (narrate or parts_of(story_only(text)).marked):
        return ""
    return speakable(text, narrate or style == "chat")


def without_asterisks(text: str) -> str:
    """Those in code, in sums and inside words are no markup, and stay."""
    return _STARS.sub(_unstarred, text) if "*" in text else text


def _unstarred(found: re.Match[str]) -> str:
    return {"rule": "⁂", "bullet": "- ", "stars": ""}.get(found.lastgroup or "", found[0])
