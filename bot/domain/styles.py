"""The styles that a story can be written in: telling them apart, and holding a text to one."""

import re

from bot.domain.cards import Card
from bot.domain.dialogue import parts_of, story_only
from bot.domain.markup import CODE
from bot.domain.reactions import is_emoji
from bot.domain.speech import speakable
from bot.domain.story_settings import Style

READ = 2000  # characters of a sample

_ACTION = re.compile(r"(?<![*\w])\*[^\s*][^*\n]{0,600}? [^*\n]{1,600}\*")
_STARS = re.compile(
    rf"""{CODE}|\\\*|https?://[^\s*]+|(?<=[A-Za-z0-9])\*+(?=[A-Za-z0-9])|(?<=\d )\*(?= \d)"""
    r"|(?P<rule>^ ?(?:\* ?){3,9}$)|(?P<bullet>^\* (?=\S))|(?P<stars>\*+)",
    re.DOTALL | re.MULTILINE,
)
_PART = r"""\*[^*\n]{1,1000}+\*|["“](?P<said>[^"“”]{1,2000}+)["”]"""
_ONLY_PARTS = re.compile(rf"(?:{_PART}|[\s\u200d\u2600-\u27bf\ufe0f\U0001f000-\U0001faff])++")
_NARRATED = re.compile(
    r"""^\*[^\s*][^*\n]{19,1000}+\*"""
    r"""|[.,!?—]["”] (?:s?he|they|[A-Z]\w{1,20}) (?:sa(?:id|ys)|\w+ed)\b"""
    r"""|^["“][^"“”\n]{1,600}[.,!?—]["”]\s++\w""",
    re.MULTILINE,
)
# How models that have met other bots write a reaction.
_REACTS = re.compile(
    r"[\[<(*_]{1,2}react(?:s|ed|ion)?(?: with)?[:=> ]{1,3}(?P<emoji>[^\w\s\]<>)*]{1,16})"
    r"(?:</react(?:ion)?)?[\]>)*_]{1,2}",
    re.IGNORECASE,
)
# A stage direction, or a copy of one of the prompt's notes.
_BRACKETED = re.compile(
    rf"(?P<code>{CODE})|^\[[^\[\]\n]{{1,80}}\]$"
    r"| ?\[(?:[^\s\[\]]{1,40}+ ){2,60}+[^\s\[\]]{1,40}+\](?!\()",
    re.DOTALL | re.MULTILINE,
)
_TO_THE_PLAYER = re.compile(r"\b(?:ooc|out of character|ai|i|me|you|your|please)\b", re.IGNORECASE)
_TEXTING_TAGS = frozenset(("texting", "text message", "text messages", "sms", "chat style"))
_ASKS_FOR_TEXTS = re.compile(
    r"\b(?:(?:like|as|only (?:in|by|via|through|over)) "
    r"(?:a |short |casual )*(?:text|chat|sms) messag"
    r"|(?:texting|text[ -]message|sms)[ -](?:style|format)|(?:is|are) texting (?:with )?\{\{user)",
    re.IGNORECASE,
)
_NEGATES = re.compile(r"\b(?:never|not|no|avoid)\b|n['’]t\b", re.IGNORECASE)
_SLANG = re.compile(r"\b(?:u|ur|lol|lmao|omg|wyd|idk|btw|rn|tbh|hey+y|hi+i)\b")


def preferred_style(card: Card) -> Style:
    """What its author chose, or a chat for one that is plainly written as texting."""
    if card.style:
        return card.style
    greeting = "".join(card.greetings[:1])[:READ]
    if is_narrated(greeting) or _ACTION.search(greeting):
        return "as written"
    texts = (card.system_prompt, card.post_history, card.speaking_style, card.scenario)
    asks = any(
        _ASKS_FOR_TEXTS.search(sentence) and not _NEGATES.search(sentence)
        for text in (*texts, card.description)
        for sentence in re.split(r"[.\n]", text[: 4 * READ])
    )
    tagged = not _TEXTING_TAGS.isdisjoint(tag.lower() for tag in card.tags)
    typed = greeting[:1].islower() and _SLANG.search(greeting)
    return "chat" if asks or tagged or typed else "as written"


def is_narrated(text: str) -> bool:
    """Whether it is surely a scene or prose, and no message."""
    return is_scene(text) or bool(_NARRATED.search(text[:READ]))


def speech_only(text: str) -> str:
    """Of a text that is only actions, quoted speech and emoji. Any other is left alone."""
    if not (_ONLY_PARTS.fullmatch(text) and any(p["said"] for p in re.finditer(_PART, text))):
        return text
    said = re.sub(_PART, lambda part: re.sub(r",\Z", ".", part["said"] or ""), text)
    return "\n".join(filter(None, (" ".join(line.split()) for line in said.split("\n")))) or text


def is_scene(text: str) -> bool:
    """Whether it has both actions in asterisks and speech in quotes."""
    text = text[:READ]
    return ('"' in text or "“" in text) and bool(_ACTION.search(text))


def in_style(text: str, style: Style, *, whole: bool = True) -> str:
    """A reply, for a model that has gone by the earlier ones instead of by what it was asked.

    Of a novel, only marks are taken out. In a chat, what is in italics may be speech.
    """
    if style == "chat" and whole:
        text = _REACTS.sub(_emoji_alone, text)
        return speech_only(_BRACKETED.sub(_unless_meant, text).strip() or text)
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


def _unless_meant(found: re.Match[str]) -> str:
    """What is said to the real player must reach them."""
    return found[0] if found["code"] or _TO_THE_PLAYER.search(found[0]) else ""


def _emoji_alone(found: re.Match[str]) -> str:
    return found["emoji"] if is_emoji(found["emoji"]) else found[0]


def _unstarred(found: re.Match[str]) -> str:
    return {"rule": "⁂", "bullet": "- ", "stars": ""}.get(found.lastgroup or "", found[0])
