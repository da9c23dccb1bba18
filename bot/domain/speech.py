"""Sound, which of a reply's words are said aloud, and where speech pauses and ends."""

import re
from dataclasses import dataclass

import regex

from bot.domain.dialogue import BLANK, blanked, closing_mark, parts_of, story_only, without_markup
from bot.domain.message_splitting import close_markup

HEARING_RATE = 16_000  # what recognisers and speech detectors take
SAMPLE_BYTES = 2

# The fewest words before a comma ends the first, the second and any later clause. The first is
# short so that sound comes early, and each buys the time to make a longer one.
_FEWEST_WORDS = (1, 3, 10)
_MOST_WORDS = (8, 16, 40)
_CLAUSE_WORD = re.compile(rf"[^\s{BLANK}—。！？，、]+[—。！？，、]*")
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


_MARKS = regex.compile(
    r"""[*_`~|\\\[\]"＂“”„«»‹›‚「」『』]|(?<!\w)(?:‘|'(?=\p{Lu}))|‘(?!\w)|(?<=^|[*_\0] )[—–―]""",
    regex.MULTILINE,
)
# The truth about being an AI is said aloud, even where a model writes it as an aside.
_ASIDE = regex.compile(
    r"\[(?:(?i:ooc|note): ?)?(?P<words>[^\[\]\n]{1,600}+)\]"
    r"|\((?:(?i:ooc|note): ?)?(?P<words>[^()\n]{1,600}+)\)"
)
_OF_BEING_AN_AI = regex.compile(
    r"(?<![A-Za-z])(?:AI|A\.I|IA|KI|ИИ)(?![A-Za-z])|人工知能|人工智能|인공지능"
    r"|(?i:language model|chatbot|artificial intelligence|inteligencia artificial"
    r"|not (?:a )?(?:human|real person))"
)
_WORD_CHARACTER = regex.compile(r"\w")


def speakable(text: str, narrate: bool = False) -> str:
    """Without markup, and without actions unless they are to be narrated. It may be empty."""
    return spoken_words(voiced(text, narrate))


def voiced(text: str, narrate: bool) -> str:
    """`text`, place for place, with BLANK for whatever is not said."""
    written, text = without_markup(text), story_only(text)
    parts = parts_of(text)
    sounds = list(text if narrate else blanked(text, parts.told))
    for start, end in parts.italics if narrate else ():
        if _WORD_CHARACTER.match(text[start:end].rstrip("*_")[-1:]) and text[end - 1] in "*_":
            sounds[end - 1] = "."
    for edge in (at for start, end in parts.quotes for at in (start, end - 1)):
        if sounds[edge] in "'’":  # anywhere else it is an apostrophe
            sounds[edge] = BLANK
    for aside in _ASIDE.finditer(written):
        if _OF_BEING_AN_AI.search(aside["words"]):
            sounds[slice(*aside.span("words"))] = aside["words"]
    return _MARKS.sub(lambda match: " " if match[0] == "_" else BLANK, "".join(sounds))


def spoken_words(sounds: str) -> str:
    """A stretch of `voiced`, as plain text."""
    joined = regex.sub(rf"(?<=[\w,.!?…;:]){BLANK}{{3,}}(?=\w)", " ", sounds).replace(BLANK, "")
    words = regex.sub(r" (?=[,.;](?: |$))", "", " ".join(joined.split()))
    return words if _WORD_CHARACTER.search(words) else ""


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
    return close_markup(said) + closing_mark(line)


# What a transcript says about whether its speaker has finished. The words are English.


def has_words(transcript: str) -> bool:
    """A hum or a clearing of the throat is no turn."""
    return not all(_FILLER.fullmatch(word) for word in _WORD.findall(transcript.lower()))


def sounds_unfinished(transcript: str) -> bool:
    words = _WORD.findall(transcript.lower())
    if not words or transcript.endswith(("?", "!")):
        return False
    return transcript.endswith((",", "...", "…", "-", "—")) or bool(_LEADS_ON.fullmatch(words[-1]))
