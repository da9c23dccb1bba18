"""What a card, a note or a direction asks of the writing, as far as that can be read with no model.

It errs towards finding something. All that follows is that Greenroom leaves out its own defaults,
or gives a reply more room: no setting of a player's depends on it.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from threading import Lock

from cachetools import LRUCache, cached

LONG_REPLY, LONGEST_REPLY = 1600, 8000  # tokens
FEWEST_WORDS = 20  # "three words" is as likely to be part of the story

_WORD = re.compile(r"[^\W\d_]+")
_OF_WRITING = frozenset(
    """reply replies respond responds response responses message messages posts output outputs
    paragraph paragraphs tokens length lengthy verbose verbosity wordy concise
    brevity terse prose narrate narrates narrating narration narrative dialogue monologue write
    writing format formats formatted formatting markdown asterisk asterisks italic italics quotes
    quotation tense pov roleplay roleplays roleplaying rp ooc novel novella literate texting texts
    chat chats chatting sms emoji emojis emote emotes screenplay verse rhyme rhymes lowercase
    wordcount""".split()  # noqa: SIM905
)
_ENGLISH = frozenset(
    "the and of to is are with her his their she he they you that it has who for not".split()  # noqa: SIM905
)

_NUMBERS = dict(
    zip(
        "one two three four five six seven eight nine ten eleven twelve".split(),  # noqa: SIM905
        range(1, 13),
        strict=True,
    ),
    **{"single": 1, "fifteen": 15, "twenty": 20, "dozen": 12, "hundred": 500, "thousand": 2000},
    **dict(zip("一二三四五六七八九十", range(1, 11), strict=True)),
)
_PARAGRAPH = (
    r"(?:par[aáà]gra(?:ph|f)|párrafo|abs[aä]tz|alinea|akapit|абзац|параграф|kappale|styck|odstav"
    r"|bekezdés|段落|문단|단락|فقر|ย่อหน้า|đoạn văn)"
)
# What one of each takes at most, in tokens.
_UNITS = {"paragraph": 250, "sentence": 50, "word": 2, "token": 1, "page": 900}
_AMOUNT = re.compile(
    rf"""(?<![a-z\d])(?P<number>\d{{1,2}}[,.]\d{{3}}|\d{{1,5}}k?|{"|".join(_NUMBERS)})(?![a-z\d])
    \+?[ -]?(?:[^\W\d]{{1,15}},?\ ){{0,2}}?[个個つの개]{{0,2}}\ ?
    (?: (?P<paragraph>{_PARAGRAPH.replace(" ", "[ ]")}|paras?\b|段)
      | (?P<sentence>sentence|s[aä]tz|frase|phrases|oraci|zda[nń]|предложени|句|문장)
      | (?P<word>words?\b|wörter|worte|palabra|palavra|mots\b|parole|słów|слов|字|文字|단어)
      | (?P<token>tokens) | (?P<page>pages\b) )""",
    re.VERBOSE,
)
_REPLY = r"(?:repl(?:y|ies)|responses?|messages|posts|answers|outputs?)"
_LONG = r"(?:long(?:er)?|lengthy|verbose|detailed|elaborate|extensive|expansive)"
_SHORT = r"(?:short(?:er)?|brief(?:er|ly)?|concise|terse|snappy)"


def _said_of_replies(size: str) -> str:
    return (
        rf"\b{size},? (?:\w{{1,15}},? ){{0,2}}{_REPLY}\b"
        rf"|\b(?:{_REPLY}|(?:keep|make) (?:it|them|this)|write) (?:\w{{1,15}} ){{0,3}}{size}\b"
    )


_ASKS_LONG = re.compile(
    rf"{_PARAGRAPH}|{_said_of_replies(_LONG)}|\bat length\b|\bwrite (?:much |a lot )?more\b"
    r"|\A\W{0,9}(?:much |a bit )?longer\b|\bnovella\b|\b(?:novel|chapter)-length"
)
_ASKS_SHORT = re.compile(
    rf"{_said_of_replies(_SHORT)}|\bbe {_SHORT}\b|\A\W{{0,9}}(?:much |a bit )?shorter\b"
    r"|\bone-liners?\b|\b(?:one|single) line\b"
)
_FORM = re.compile(
    r"\basterisk|\bitalics\b|\bplain prose\b|\b(?:like|as) a novel\b|\bnovel[ -]style"
    r"|\b(?:like|as) (?:a )?(?:text|chat) messages?\b|\b(?:dialogue|speech) only"
)
_TENSE = re.compile(r"\b(?:past|present|future)[ -]tense")
_VIEW = re.compile(r"\b(?:first|second|third|1st|2nd|3rd)[ -]person|\bpov\b")


@dataclass(frozen=True)
class Asks:
    anything: bool = False  # it may say how to write
    tokens: int | None = None  # room for the length that it names, if it names one
    form: bool = False
    tense: bool = False


# Each reply asks about the same texts. They go by their hashes, so that nobody's words are kept.
@cached(LRUCache(10_000), key=lambda text: (hash(text), len(text)), lock=Lock())
def asks_of(text: str) -> Asks:
    text = text.lower()
    words = _WORD.findall(text)
    if not words:
        return Asks()
    of_writing = not _OF_WRITING.isdisjoint(words)
    tokens = max(_lengths(text, of_writing), default=None)
    form, tense = bool(_FORM.search(text)), bool(_TENSE.search(text))
    named = tokens is not None or form or tense or bool(_VIEW.search(text))
    return Asks(named or of_writing or not _is_english(words), tokens, form, tense)


def together(asks: Iterable[Asks]) -> Asks:
    found = [each for each in asks if each.anything]
    return Asks(
        bool(found),
        max((each.tokens for each in found if each.tokens is not None), default=None),
        any(each.form for each in found),
        any(each.tense for each in found),
    )


def _lengths(text: str, of_writing: bool) -> Iterator[int]:
    for found in _AMOUNT.finditer(text):
        digits = re.sub("[,.]", "", found["number"]).replace("k", "000")
        number, unit = _NUMBERS.get(found["number"]) or int(digits), found.lastgroup or ""
        of_story = {"word": number < FEWEST_WORDS, "page": not of_writing}
        if not of_story.get(unit):
            yield min(number * _UNITS[unit], LONGEST_REPLY)
    rest = _AMOUNT.sub("", text)
    if _ASKS_LONG.search(rest):
        yield LONG_REPLY
    if _ASKS_SHORT.search(rest):
        yield 0


def _is_english(words: list[str]) -> bool:
    """What is in another language may ask anything."""
    foreign = sum(not word.isascii() for word in words)
    common = sum(word in _ENGLISH for word in words)
    return foreign * 10 <= len(words) and common >= len(words) // 16
