"""Sound, which of a reply's words are said aloud, and where speech pauses and ends."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import regex

from bot.domain.message_splitting import close_markup

HEARING_RATE = 16_000  # what recognisers and speech detectors take
SAMPLE_BYTES = 2

SILENT = "\0"  # stands for a character that is not said

# The fewest words before a comma ends the first, the second and any later clause. The first is
# short so that sound comes early, and each buys the time to make a longer one.
_FEWEST_WORDS = (1, 3, 10)
_MOST_WORDS = (8, 16, 40)
_CLAUSE_WORD = re.compile(rf"[^\s{SILENT}—。！？，、]+[—。！？，、]*")
_TITLE = re.compile(r"(?:Mrs?|Ms|Dr|St|Mt|Prof|Capt|Sgt|Lt|vs|e\.g|i\.e|[A-HJ-Z])\.")
# Markup that has begun, and whose meaning waits on its end.
_UNDECIDED = re.compile(r"(?:\[[^\]\n]*\]?|\(\([^\n)]*\)?|<[^\s>]*|~~[^~\n]*~?|(?<!\w)_[^_\n]*)\Z")

_WORD = re.compile(r"[\w']+")
_FILLER = re.compile(r"[hm]{2,}|u+[hm]+|e+r+m*|a+h+|huh|ahem|ugh")
# Recognisers put a full stop after anything, but few sentences end on one of these.
_LEADS_ON = re.compile(
    r"a|an|the|my|your|our|their|its|and|but|or|nor|because|if|unless|until|although|whether"
    r"|while|than|of|to|with|from|into|onto|at|as|very|i|i'm|i'll|i'd|i've|we|we're|they|he|she"
    r"|u+[hm]+|e+r+m*"
)


@dataclass(frozen=True, repr=False)
class Audio:
    """Mono sound as little-endian 16-bit samples. It lives in memory alone."""

    samples: bytes
    rate: int = HEARING_RATE

    @property
    def seconds(self) -> float:
        return len(self.samples) / SAMPLE_BYTES / self.rate


_NEVER_SAID = regex.compile(
    r"""
      ```.*?(?:```|\Z) | \|\|.*?(?:\|\||\Z) | ~~[^\n]*?~~  # code, spoilers, what is struck out
    | \(\([^\n]*?\)\)                                      # out of character
    | \[(?=[^\[\]\n]*\]\(<?https?:) | \]\(<?https?:[^\s)]*\)
    | \[[^\[\]\n]*\](?!\()                                 # guidance, and stage directions
    | <(?:[@\#:/]|\w{1,2}:)[^<>\n]*> | </?[a-z]{1,10}\ ?/?>  # mentions, emoji, times, tags
    | <?https?://[^\s*"”]*
    | ^[ \t]{0,8}(?:(?:-?\#{1,3}|>{1,3}|[-*•])[ \t]+)+ | ^[-=*_]{3,}$
    | :[a-z_]{2,32}:
    | [\p{Extended_Pictographic}\p{Emoji_Modifier}\p{Regional_Indicator}\uFE0F\u200D\u20E3]
    """,
    regex.VERBOSE | regex.DOTALL | regex.MULTILINE,
)
_LEANING = regex.compile(
    r"""
      (?<![*\\])\*(?:\*\*)?+(?![\s*]) (?:[^*]|\*\*[^*\n]+\*\*)+? (?:\*(?:\*\*)?(?!\*)|\n\n|\Z)
    | (?<![\w\\])_(?![\s_]) [^_\n]+ _(?!\w)
    """,
    regex.VERBOSE,
)
_QUOTED = regex.compile(r'"[^"\n]*(?:"|$)|[“„«「][^“”»」\n]*(?:[“”»」]|$)', regex.MULTILINE)
_DIALOGUE_END = regex.compile(r'[,.!?…—。！？-][*_ ]?["“”»」]?\Z')
_MARKS = regex.compile(r'[*_`~|\\\[\]"“”„«»「」]')
_WORD_CHARACTER = regex.compile(r"\w")
_MOST_STRESSED_WORDS = 3


def speakable(text: str, narrate: bool = False) -> str:
    """Without markup, and without actions unless they are to be narrated. It may be empty."""
    return spoken_words(voiced(text, narrate))


def voiced(text: str, narrate: bool) -> str:
    """`text`, place for place, with SILENT for whatever is not said."""
    text = _NEVER_SAID.sub(lambda match: SILENT * len(match[0]), text)
    sounds = list(text)
    actions = list(_actions(text))
    for start, end in actions:
        if not narrate:
            sounds[start:end] = SILENT * (end - start)
        elif _WORD_CHARACTER.match(text[start:end].rstrip("*_")[-1:]):
            sounds[end - 1] = "." if text[end - 1] in "*_" else text[end - 1]
    if not narrate:
        for start, end in _narration("".join(sounds)):
            sounds[start:end] = SILENT * (end - start)
    return _MARKS.sub(lambda match: " " if match[0] == "_" else SILENT, "".join(sounds))


def spoken_words(sounds: str) -> str:
    """A stretch of `voiced`, as plain text."""
    joined = regex.sub(rf"(?<=[\w,.!?…;:]){SILENT}{{3,}}(?=\w)", " ", sounds).replace(SILENT, "")
    words = regex.sub(r" (?=[,.;](?: |$))", "", " ".join(joined.split()))
    return words if _WORD_CHARACTER.search(words) else ""


def _actions(text: str) -> Iterator[tuple[int, int]]:
    """Italics, unless they stress a few words in the middle of speech."""
    quotes = [match.span() for match in _QUOTED.finditer(text)]
    for match in _LEANING.finditer(text):
        start, end = match.span()
        before, after = text[max(0, start - 4) : start].rstrip(" "), text[end : end + 4].lstrip(" ")
        quoted = any(first < start and end < last for first, last in quotes)
        runs_on = after[:1].islower() or after[:1] in tuple(",.!?…—'’")
        mid_sentence = before[-1:].isalnum() and (quoted or runs_on or after[:2] == "I ")
        short = len(match[0].split()) <= _MOST_STRESSED_WORDS
        whole_quote = quoted and before[-1:] in tuple('"“') and after[:1] in tuple('"”')
        if not (whole_quote or (short and (mid_sentence or (quoted and runs_on)))):
            yield start, end


def _narration(text: str) -> Iterator[tuple[int, int]]:
    """Where a reply puts its dialogue in quotes, all the rest is narration."""
    quotes = list(_QUOTED.finditer(text))
    if any(_DIALOGUE_END.search(quote[0]) for quote in quotes):
        edges = [0, *(edge for quote in quotes for edge in quote.span()), len(text)]
        yield from zip(edges[::2], edges[1::2], strict=True)


# A reply cut into pieces that can be said while the rest is still being written.


@dataclass(frozen=True)
class Clause:
    words: str
    word_ends: tuple[int, ...]  # places in the reply
    start: int

    @property
    def end(self) -> int:
        return self.word_ends[-1]


def next_clause(
    text: str, start: int, number: int, *, narrate: bool, finished: bool
) -> Clause | None:
    """The one that follows `start`, counted from 0. None until it is whole, or if none is left."""
    if not finished:
        text = text[: _decided(text)]
    sounds, step = voiced(text, narrate), min(number, len(_FEWEST_WORDS) - 1)
    ends: list[int] = []
    for word in _CLAUSE_WORD.finditer(sounds, start):
        ends.append(word.end())
        whole = finished or word.end() < len(sounds)
        full_stop = word[0][-1] in "!?。！？" or (
            whole and word[0][-1] in ".…" and not _TITLE.fullmatch(word[0])
        )
        comma = word[0][-1] in ",;:—，、" and (whole or word[0][-2:-1].isalpha())
        paused = comma and len(ends) >= _FEWEST_WORDS[step]
        long = whole and (len(ends) >= _MOST_WORDS[step] or sounds.startswith("\n", word.end()))
        if (full_stop or paused or long) and (words := spoken_words(sounds[start : word.end()])):
            return Clause(words, tuple(ends), start)
    words = spoken_words(sounds[start:]) if finished else ""
    return Clause(words, tuple(ends), start) if words else None


def _decided(text: str) -> int:
    """How much of an unfinished reply will sound the same whatever follows."""
    undecided = _UNDECIDED.search(text)
    return undecided.start() if undecided else len(text)


def reached(clause: Clause, share: float) -> int:
    """The place in the reply after the last word that was heard, with `share` of it played."""
    words = clause.words.split()
    letters = share * len(clause.words)
    heard = sum(len(" ".join(words[: count + 1])) <= letters + 1 for count in range(len(words)))
    count = round(heard / len(words) * len(clause.word_ends))
    return clause.word_ends[count - 1] if count else clause.start


def broken_off(text: str, end: int) -> str:
    """The reply up to that place, as one who is interrupted would have said it."""
    said = text[:end].rstrip()
    if not said:
        return ""
    if said[-1] not in ".!?…—。！？":
        said = said.rstrip(",;:，、") + "—"
    line = said.rpartition("\n")[2]
    closer = '"' if line.count('"') % 2 else "”" if line.count("“") > line.count("”") else ""
    return close_markup(said) + closer


# What a transcript says about whether its speaker has finished. The words are English.


def has_words(transcript: str) -> bool:
    """A hum or a clearing of the throat is no turn."""
    return not all(_FILLER.fullmatch(word) for word in _WORD.findall(transcript.lower()))


def sounds_unfinished(transcript: str) -> bool:
    words = _WORD.findall(transcript.lower())
    if not words or transcript.endswith(("?", "!")):
        return False
    return transcript.endswith((",", "...", "…", "-", "—")) or bool(_LEADS_ON.fullmatch(words[-1]))
