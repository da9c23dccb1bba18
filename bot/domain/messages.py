"""A player's message as a surface hands it over, parted into speech and out-of-character text."""

import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field, replace

from bot.domain.turns import MAX_POST
from bot.errors import Refusal

_OPENING = re.compile(
    r"(?P<code>```.*?```|`[^`\n]+`|https?://[^\s(\[]+)"
    r"|(?P<ooc>[(\[（]{1,2} ?ooc(?:\s*[:：]|\s*[-–—,](?=\s)))"
    r"|^[ \t]*//[^\n]*"
    r"|\(\((?:[^()]|(?<![:;])\([^()]*\)|(?<=[:;])[()])*\)\)"  # may hold brackets and smileys
    r"|^\(\((?! ?ooc)[^()]*\Z",
    re.IGNORECASE | re.MULTILINE | re.DOTALL,
)
_CONTINUES = re.compile(r"[(\[](?:c|cont|cont['’]?d|continued)\.{0,3}[)\]]\Z", re.IGNORECASE)
_BRACKETS = {"(": "()（）", "（": "()（）", "[": "[]"}
_GAP = "\0"

_FILLER = r"(?:(?:hey|hi|ok|okay|so|um|hmm|wait|sorry|also|and|but|btw|actually|just)\b[\s,.!]*)*"
_INQUIRY = re.compile(
    _FILLER + r"(?:please |(?:can|could|would|will) you (?:please )?)?"
    r"(?:(?:tell|remind) (?:me|us)\b(?! a story)|explain\b|clarify\b|recap\b|summari[sz]e\b)"
)
_REQUEST = re.compile(
    _FILLER + r"(?:(?:can|could|shall|may|might) (?:we|you)|(?:would|will) you"
    r"|(?:can|could) i (?:get|have)|(?:do you )?mind|do you think (?:we|you) could"
    r"|(?:can|could) (?:\w+ ){1,2}(?:please|maybe|be (?:more|less|a bit|a little))"
    r"|(?:how|what) about|what if|why (?:don't (?:we|you)|not)|any chance|let'?s|please|maybe"
    r"|(?:is it|would it be) (?:ok|okay|alright|possible)"
    r"|skip|make|keep|stop|write|continue|go|add|give|bring|slow|speed|move|use|try|describe"
    r"|switch|more|less|shorter|longer)\b"
)
_ASKS_WITHOUT_A_MARK = re.compile(
    _FILLER + r"(?:(?:what|who|whose|which|where|why|how|when)"
    r"(?:'s| is| are| was| were| do| does| did| has| have| am)"
    r"|how (?:many|much|long|old|far)|what (?:time|day|happened)"
    r"|does|did|is|are|was|am|do (?:i|you|we|they))\b"
)
_SENTENCE = re.compile(r"[^.!?。！？؟\n]+[.!?。！？؟]*")

MAX_PICTURES = 2  # kept from one message, and sent in one request
PROXY_DELETES_WITHIN = 120  # seconds; a later deletion is a person's

Download = Callable[[], Awaitable[bytes | None]]


@dataclass(frozen=True)
class ParsedPost:
    """A player's message, parted into speech and what is out of character."""

    speech: str
    directions: tuple[str, ...] = ()
    questions: tuple[str, ...] = ()
    continues: bool = False  # it ended with "(cont)", so more is coming
    table_talk: tuple[str, ...] = field(default=(), compare=False)  # no part of the story


def parse_post(text: str) -> ParsedPost:
    """`(OOC: ...)` and `[OOC: ...]` are asides. `((...))` and `//` lines are dropped."""
    text, continues = _CONTINUES.subn("", text.replace(_GAP, "").rstrip())
    speech = ""
    narrator, table_talk = [], []
    at = 0
    while opening := _OPENING.search(text, at):
        speech += text[at : opening.start()]
        at = opening.end()
        if opening["ooc"]:
            start = opening.start()
            end = _closing(text, start)
            inside = text[at:end].strip()
            if opening[0][1] in _BRACKETS and end < len(text):
                inside = inside.removesuffix(")" if opening[0][1] == "(" else "]").strip()
            narrator.append(inside)
            speech, at = speech + _GAP, end + 1
        else:
            speech += opening["code"] or _GAP
            table_talk += [] if opening["code"] else [opening[0]]
    return ParsedPost(
        _close_gaps(speech + text[at:]),
        tuple(aside for aside in narrator if aside and not is_question(aside)),
        tuple(aside for aside in narrator if is_question(aside)),
        bool(continues),
        tuple(table_talk),
    )


def is_question(text: str) -> bool:
    """Whether an aside wants an answer, not a change to the story.

    Polite requests are known in English only. In other languages a question mark decides.
    """
    sentences = [found.strip(' *_"') for found in _SENTENCE.findall(text.lower().replace("’", "'"))]
    asks = False
    for sentence in sentences:
        if _INQUIRY.match(sentence):
            asks = True
        elif _REQUEST.match(sentence) or re.search(r", (?:ok|okay|please|alright)\?", sentence):
            return False
        elif sentence.rstrip("!").endswith(("?", "？", "؟")) or _ASKS_WITHOUT_A_MARK.match(
            sentence
        ):
            asks = True
    return asks


def _closing(text: str, start: int) -> int:
    """Where the bracket at `start` closes; the end of the text if it never does."""
    brackets = _BRACKETS[text[start]]
    depth = 0
    last = len(text)
    for at in range(start, len(text)):
        if (kind := brackets.find(text[at])) < 0:
            continue
        opens = kind % 2 == 0
        is_smiley = text[max(at - 2, 0) : at] in (" :", " ;")
        if is_smiley:  # it closes the aside only if nothing else does
            last = last if opens else at
        else:
            depth += 1 if opens else -1
        if not depth:
            return at
    return last


def _close_gaps(speech: str) -> str:
    """Join the speech around what was removed, leaving no stray spaces or empty markup."""
    speech = re.sub(rf"(?<![^\s])([*_]{{1,3}}){_GAP}\1(?![^\s])", _GAP, speech)
    lines = []
    for line in speech.split("\n"):
        if _GAP not in line:
            lines.append(line)
        elif joined := " ".join(filter(None, map(str.strip, line.split(_GAP)))):
            lines.append(re.sub(r" (?=[,.!?](?:\s|$)|\*+$)", "", joined))
    return "\n".join(lines).strip()


def check_length(text: str, limit: int = MAX_POST) -> str:
    if len(text) > limit:
        raise Refusal(f"That has {len(text):,} characters, and the most is {limit:,}. Shorten it.")
    return text.replace("\0", "").strip()


@dataclass(frozen=True)
class Content:
    text: str
    enclosed: str = ""  # its stickers, files and forwarded messages, in words
    pictures: Mapping[int, Download] = field(default_factory=dict)  # by attachment

    def check(self) -> None:
        check_length(self.text + self.enclosed)

    def parse(self) -> ParsedPost:
        """What is enclosed is never read as a direction, and goes unheard with table talk."""
        post = parse_post(self.text[: MAX_POST + 1])
        if self.text.strip() and not (post.speech or post.directions or post.continues):
            return post
        speech = f"{post.speech}\n{self.enclosed}".replace("\0", "").strip()
        return replace(post, speech=speech)


@dataclass(frozen=True)
class Repost:
    """A proxy bot's copy of a message."""

    message_id: int
    name: str
    original_removed: bool


@dataclass(frozen=True)
class Posted:
    message_id: int
    content: Content
    at: float  # when it arrived, so before any download
    reply_to: int | None = None
    mentions_bot: bool = False
    repost: Repost | None = None  # `content` is then the repost's
    in_call: bool = False  # it has no message yet, and no proxy bot will repost it
