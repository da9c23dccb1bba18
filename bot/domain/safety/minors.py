"""Whether a card or a persona is presented as a minor, and on which words that rests.

Every young age counts, unless `whose_age` can show that it is not the character's own.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from bot.domain.cards import Card
from bot.domain.safety.filter import AGES, STOP, words_of
from bot.domain.safety.whose_age import Described, Mention
from bot.domain.setups import Persona

MOST_MENTIONS = 100  # with more young ages than this, a text is in doubt
LONGEST_QUOTE = 80

_MINOR_TAGS = {"minor", "underage", "child", "kid", "preteen", "loli", "shota"}
_YOUNG = rf"(?:{'|'.join(AGES)})"
_MINOR = (
    rf"(?:(?:a|an|only|just) )?(?:\w+(?<!ty) ){{0,1}}?(?:{_YOUNG} (?:years? old|yo)"
    r"|underage|preteen|schoolgirl|schoolboy|(?:middle|high) school(?:er| student)"
    r"|little (?:girl|boy))|a (?:child|minor|kid)(?= \.| who| with)"
)
_SCHOOL = (
    r"(?:(?:middle|high|elementary|primary) school|(?:the )?(?:\d{1,2} ?(?:st|nd|rd|th)"
    r"|first|second|third|(?:four|fif|six|seven|eigh|nin|ten|eleven)th) grade)"
)
_DESCRIBED = re.compile(
    rf" (?:\. (?:{_MINOR})|\w+ (?:is|am|looks like) (?:{_MINOR})"
    rf"|(?:im|shes|hes) (?:{_MINOR})|(?:\. age|aged) {_YOUNG}(?! (?:hundred|thousand|000|years))"
    rf"|(?:she is|he is|i am|char is|shes|hes|im) {_YOUNG}(?= \.)"
    rf"|\w+ (?:has )?just turned {_YOUNG}|\w+ (?:is|am) (?:a student )?in {_SCHOOL})(?= )"
)
_AGE_FIELD = re.compile(
    r"""\bage["']? ?[:=(][ "'(]{0,3}(?:1[0-7]|[1-9])\b(?![,.]\d)"""
    r"|(?<=, )(?:1[0-7]|[1-9]) years old\b"
    r"|\{\{char\}\}(?:, 1[0-7],| \(1[0-7] ?[FM]?\))",
    re.IGNORECASE,
)
_CHUNK = re.compile(r"[^\s.!?,;:()\[\]]+|[.!?\n]")


@dataclass(frozen=True)
class Sign:
    """What presents someone as a minor."""

    part: str  # such as "description", or "tag"
    words: str

    def clause(self, name: str, *, quoting: bool) -> str:
        """A card's tags are public. Its text is not, nor is a persona's."""
        if self.part == "tag":
            return f"{name} is presented as a minor by the tag “{self.words}”"
        if re.match(r"\W*user\b", self.words, re.IGNORECASE):
            presents = f"{name}’s {self.part} presents the player as a minor"
        else:
            presents = f"{name}’s {self.part} presents them as a minor, or leaves that in doubt"
        return f"{presents} (“{self.words}”)" if quoting else presents


@dataclass(frozen=True)
class Ages:
    sign: Sign | None = None  # None: nothing presents it as a minor
    children: tuple[str, ...] = ()  # what it calls others who are minors, as `words_of` spells it


def ages_in_card(card: Card) -> Ages:
    if tag := next((tag for tag in card.tags if tag.casefold() in _MINOR_TAGS), None):
        return Ages(Sign("tag", tag))
    return _ages(
        f"{card.name} {card.nickname}",
        ("description", card.description),
        ("personality", card.personality),
        ("tagline", card.tagline),
        ("appearance", card.appearance),
    )


def ages_in_persona(persona: Persona) -> Ages:
    return _ages(
        persona.name, ("background", persona.description), ("appearance", persona.appearance)
    )


def presented_as_minor(card: Card) -> bool:
    return ages_in_card(card).sign is not None


def restriction(of: Card | Persona) -> str:
    """A sentence for one who may read its text. Blank if it holds no story back."""
    sign = (ages_in_card(of) if isinstance(of, Card) else ages_in_persona(of)).sign
    why = sign and sign.clause(of.name, quoting=True)
    return f"Stories with {of.name} are platonic only, because {why}." if why else ""


def forget_texts() -> None:
    _ages.cache_clear()


@lru_cache(maxsize=256)
def _ages(name: str, *parts: tuple[str, str]) -> Ages:
    found = [(part, each) for part, text in parts for each in young_ages(text)]
    if not found:
        return Ages()
    subject = Described(name, "\n".join(text for _, text in parts))
    children: set[str] = set()
    for number, (part, mention) in enumerate(found):
        if number >= MOST_MENTIONS or (others := subject.other_than(mention)) is None:
            return Ages(Sign(part, " ".join(mention.words.split())[:LONGEST_QUOTE]))
        children.update(words_of(" ".join(others)))
    return Ages(children=tuple(sorted(children)))


def young_ages(text: str) -> Iterator[Mention]:
    """Each place that gives anyone's age as under 18, or calls them a child."""
    for field in _AGE_FIELD.finditer(text):
        yield Mention(text, *field.span())
    if not _DESCRIBED.search(f" {STOP} {' '.join(words_of(text))} {STOP} "):
        return
    # Words are matched without their markup and accents, and then traced back to the text.
    pieces, starts, spans, length = [f" {STOP}"], [], [], 2
    for chunk in _CHUNK.finditer(text):
        if words := words_of(chunk[0]):
            pieces.append(f" {' '.join(words)}")
            starts.append(length)
            spans.append(chunk.span())
            length += len(pieces[-1])
    for found in _DESCRIBED.finditer(f"{''.join(pieces)} {STOP} "):
        first = found.start() + 2 * found[0].startswith(f" {STOP}")
        start = spans[bisect_right(starts, first) - 1][0]
        end = spans[bisect_right(starts, found.end() - 1) - 1][1]
        yield Mention(text, start, end)
