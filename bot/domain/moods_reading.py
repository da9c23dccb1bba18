"""A character's mood, read from its own words with no model."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from bot.domain import moods
from bot.domain.moods_faces import Mood

OPENING_WORDS = 16
OPENING_CHARACTERS = 200  # for scripts without spaces
ENDING_CHARACTERS = 400

_FLEETING = (Mood.SURPRISED, Mood.PUZZLED)
_WHOLE_WORD = re.compile(r"\S+\s")
_SENTENCE = re.compile(r'(?P<mark>["“”])|[^"“”*.!?…\n]+(?P<stop>[.!?…]*)')
_NEGATED = re.compile(
    r"(?:\b(?:not|no|never|without|hardly|nor|stops?|stopped)|n't)"
    r" (?!help\b)(?:(?!but\b|and\b)\w+ ){0,2}$",
    re.I,
)
_UNDONE = re.compile(
    r" (?:\w+ )?(?:fad|falter|vanish|drop|slip|die[sd]|disappear|drain|melt|ebb|gone)"
    r"| (?:bitterly|humou?rless|mirthless|without|that doesn't|doesn't reach)",
    re.I,
)
_HOLLOW = re.compile(r"\b(?:forc\w+|fak\w+|bitter|hollow|thin|tight|cold|grim) (?:a )?$", re.I)
_CLAUSE = r"(?:^|[,;:—] ?|\b(?:as|when|while|and|but|that|if|how|because|are|were|do|did) )"
_YOU = rf"{_CLAUSE}(?:you|your)\b|\b(?:makes?|made|sees?|hears?|watch\w*) you\b"
_YOURS = re.compile(r"\byour (?:\w+ )?$", re.I)
_I = re.compile(r"\b(?:I|me)\b(?:(?!\b(?:you|he|she|they|it|who)\b).)*$", re.I)
_BYSTANDER = re.compile(r"The (?:\w+ ){1,2}|(?!(?:The|Then|And|With) )[A-Z]\w+(?<!ly) ")


@dataclass(frozen=True)
class _Sentence:
    text: str
    spoken: bool
    whole: bool


def opening_mood(text: str, names: Sequence[str]) -> Mood | None:
    """From the first sentence of the opening words that shows one."""
    return next(_moods(_sentences(_opening(text)), names), None)


def is_settled(text: str, names: Sequence[str]) -> bool:
    """Whether `opening_mood` will stay as it is, however the text goes on."""
    opening = _opening(text)
    whole = [sentence for sentence in _sentences(opening) if sentence.whole]
    return len(opening) < len(text) or any(_moods(whole, names))


def lingering_mood(text: str, names: Sequence[str]) -> Mood | None:
    """The mood that a reply ends in, if it is one that lasts."""
    moods = list(_moods(_sentences(text, len(text) - ENDING_CHARACTERS), names))
    return moods[-1] if moods and moods[-1] not in _FLEETING else None


def _opening(text: str) -> str:
    text = text[:OPENING_CHARACTERS]
    last = next(islice(_WHOLE_WORD.finditer(text), OPENING_WORDS - 1, None), None)
    return text[: last.end() - 1] if last else text


def _sentences(text: str, start: int = 0) -> list[_Sentence]:
    found, spoken = [], False
    for match in _SENTENCE.finditer(text.replace("\u2019", "'")):
        if mark := match["mark"]:
            spoken = mark == "“" or (mark == '"' and not spoken)
        elif match.end() > start:
            words = match[0].strip(" _")[:ENDING_CHARACTERS]
            found.append(_Sentence(words, spoken, match.end() < len(text)))
    return found


def _moods(sentences: Sequence[_Sentence], names: Sequence[str]) -> Iterator[Mood]:
    own = [re.escape(word) for name in names for word in name.split() if word.lower() != "the"]
    self = re.compile(rf"\b(?:{'|'.join(['I|my|she|he|they|her|his|their', *own])})\b", re.I)
    for sentence in sentences:
        if mood := next((m for m in moods.PRECEDENCE if _shows(sentence, m, self)), None):
            yield mood


def _shows(sentence: _Sentence, mood: Mood, self: re.Pattern[str]) -> bool:
    text = sentence.text
    cry = moods.CRIES[mood].search(text)
    # Speech without quotation marks cannot be told from narration, except by how it begins.
    if cry and (sentence.spoken or cry.start() == 0) and not _NEGATED.search(text[: cry.start()]):
        return True
    for words in (moods.FEELINGS,) if sentence.spoken else (moods.FEELINGS, moods.GESTURES):
        for sign in words[mood].finditer(text):
            before, after = text[: sign.start()], text[sign.end() :]
            denied = _NEGATED.search(before) or _HOLLOW.search(before) or _UNDONE.match(after)
            mine = _I.search(before) if sentence.spoken else _is_own(before, after, self)
            if mine and not denied and not _YOURS.search(before):
                return True
    return False


def _is_own(before: str, after: str, self: re.Pattern[str]) -> bool:
    """Whether the narrated sign between these words is the character's."""
    mine = max((match.end() for match in self.finditer(before)), default=-1)
    yours = max((match.end() for match in re.finditer(_YOU, before, re.I)), default=-1)
    if max(mine, yours) >= 0:
        return mine > yours
    if _BYSTANDER.fullmatch(before):  # "The guard laughs", but "The smile reaches her eyes"
        return False
    return not before or before.startswith(("A ", "With ")) or bool(self.search(after))
