"""A player's message as a surface hands it over, parted into speech and out-of-character text."""

import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field, replace

from bot.domain.asides import Meaning, is_chatter, meaning_of
from bot.domain.turns import MAX_POST
from bot.errors import Refusal

_LABEL = r"(?:ooc|o\.o\.c\.?|out of character(?=[*_]{0,3}:))[*_]{0,3}"
_COLON, _DASH = r"\s{0,3}[:：]", r"(?: ?[-–—,]{1,2}(?=[\s*_])| ?[–—])"
_OPENING = re.compile(
    r"(?P<code>```.*?```|`[^`\n]+`|https?://[^\s(\[]+)"
    # A label with no brackets around its words, which run to the end of the line.
    r"|(?P<bare>(?:^[ \t>#-]{0,8}|(?<=[.!?…\"”*_]) )(?P<marks>[*_|]{0,4})"
    rf"(?:{_LABEL}(?:{_COLON}|{_DASH})|[(\[]ooc[)\]][*_]{{0,3}}:?(?=[*_ ]{{0,4}}\w)))"
    rf"|(?P<ooc>[(\[（]{{1,2}} ?[*_]{{0,3}}(?:{_LABEL}(?:{_COLON}|{_DASH})|ooc ))"
    r"|^[ \t]*//[^\n]*"
    r"|\(\((?:[^()]|(?<![:;])\([^()]*\)|(?<=[:;])[()])*\)\)"  # may hold brackets and smileys
    r"|^\(\((?! ?ooc)[^()]*\Z",
    re.IGNORECASE | re.MULTILINE | re.DOTALL,
)
_BARE_WORDS = re.compile(r"[*_]{0,3}\s*(?P<words>[^\n]*?)(?: B?IC:|$)", re.MULTILINE)
_CONTINUES = re.compile(r"[(\[](?:c|cont|cont['’]?d|continued)\.{0,3}[)\]]\Z", re.IGNORECASE)
_BRACKETS = {"(": "()（）", "（": "()（）", "[": "[]"}
_GAP = "\0"

ASIDES_READ = 5  # of one post, for other players' names
MAX_PICTURES = 2  # kept from one message, and sent in one request
PROXY_DELETES_WITHIN = 120  # seconds; a later deletion is a person's

Download = Callable[[], Awaitable[bytes | None]]
ToPlayer = Callable[[str], bool]  # whether an aside is said to another player


@dataclass(frozen=True)
class ParsedPost:
    """A player's message, parted into speech and what is out of character."""

    speech: str
    directions: tuple[str, ...] = ()
    questions: tuple[str, ...] = ()  # whatever the narrator is to read
    continues: bool = False  # it ended with "(cont)", so more is coming
    table_talk: tuple[str, ...] = field(default=(), compare=False)  # no part of the story
    asides: tuple[str, ...] = field(default=(), compare=False)  # the directions and questions
    # Those of the questions that go to the story, unless the narrator says that they should not.
    undecided: tuple[str, ...] = field(default=(), compare=False)

    @property
    def direction(self) -> str:
        """Where the narrator is not asked, as after an edit."""
        return " ".join(self.directions or self.undecided)


def parse_post(text: str, to_player: ToPlayer | None = None) -> ParsedPost:
    """`(OOC: ...)` and `OOC: ...` are asides. `((...))`, `//` lines and "brb" are dropped."""
    text, continues = _CONTINUES.subn("", text.replace(_GAP, "").rstrip())
    speech, asides, table_talk = _parted(text)
    if is_chatter(speech):
        speech, table_talk = "", [*table_talk, speech]
    meant = {aside: meaning_of(aside) for aside in asides if aside}

    def those(*meanings: Meaning) -> tuple[str, ...]:
        return tuple(aside for aside, meaning in meant.items() if meaning in meanings)

    if to_player:
        unsure = those(Meaning.STATEMENT, Meaning.UNCLEAR, Meaning.QUESTION)[:ASIDES_READ]
        meant |= dict.fromkeys(filter(to_player, unsure), Meaning.CHATTER)
    directing = [Meaning.DIRECTION, Meaning.BOTH]
    asking = [Meaning.QUESTION, Meaning.BOTH, Meaning.UNCLEAR]
    undecided = those(Meaning.STATEMENT, Meaning.UNCLEAR)
    if speech or those(*directing):  # a reply is coming, and cannot wait for the narrator
        directing += [Meaning.STATEMENT, Meaning.UNCLEAR]
        undecided = ()
    else:
        asking.append(Meaning.STATEMENT)
    return ParsedPost(
        speech,
        those(*directing),
        those(*asking),
        bool(continues),
        (*table_talk, *those(Meaning.CHATTER)),
        those(*directing, *asking),
        undecided,
    )


def _parted(text: str) -> tuple[str, list[str], list[str]]:
    """The speech, the asides and the table talk."""
    speech = ""
    asides, table_talk = [], []
    at = 0
    while opening := _OPENING.search(text, at):
        speech += text[at : opening.start()]
        at = opening.end()
        if opening["bare"] and (line := _BARE_WORDS.match(text, at)):
            asides.append(line["words"].strip().rstrip(opening["marks"]).strip())
            speech, at = speech + _GAP, line.end()
        elif opening["ooc"]:
            end = _closing(text, opening.start())
            inside = text[at:end].lstrip("*_").strip()
            if opening[0][1] in _BRACKETS and end < len(text):
                inside = inside.removesuffix(")" if opening[0][1] == "(" else "]").strip()
            asides.append(inside)
            speech, at = speech + _GAP, end + 1
        else:
            speech += opening["code"] or _GAP
            table_talk += [] if opening["code"] else [opening[0]]
    return _close_gaps(speech + text[at:]), asides, table_talk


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
    dictated: bool = False  # a recogniser wrote it, so it is all speech

    def check(self) -> None:
        check_length(self.text + self.enclosed)

    def parse(self, to_player: ToPlayer | None = None) -> ParsedPost:
        """What is enclosed is never read as a direction, and goes unheard with table talk."""
        if self.dictated:
            return ParsedPost(self.text)
        post = parse_post(self.text[: MAX_POST + 1], to_player)
        if self.enclosed and is_chatter(self.text):  # such as "lol", with a picture
            post = ParsedPost(self.text.strip())
        if self.text.strip() and not (post.speech or post.direction or post.continues):
            return post
        if self.enclosed and post.undecided:  # it gets a reply, which cannot wait for the narrator
            post = ParsedPost("", post.undecided, continues=post.continues)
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
    reply_to_user: int | None = None  # who wrote `reply_to`, which may be stored nowhere
