"""What a shared story looks like without one of its players. Before they came, it is the same."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import regex

from bot.domain.base_value import Value
from bot.domain.setups import Player, Setup
from bot.domain.setups_personas import Persona
from bot.domain.turns import LONGEST_BEAT, Kind, Turn
from bot.engine.privacy.footprint import Footprint
from bot.recall import words
from bot.tasks import slices

SOMEONE = "someone"
NEAR = LONGEST_BEAT  # turns after their own, in which a word that they went by surely means them
_STAND_IN = Player(user_id=0, persona=Persona(name="Stranger"))  # a setup is never without one
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{words.UNSPACED}]]"
# Arabic and Hebrew join a letter to the front of a name, and Korean a particle to its end.
_BEFORE = rf"(?:(?<!{_LETTER})|(?<=(?<!{_LETTER})[وفبلكובלמכשה]))"
_AFTER = rf"(?![{_LETTER}--\p{{Hangul}}])"
_DECLINED = regex.compile(r"(\p{Cyrillic}{3,}?)[аяйь]?")
_FAMILY_FIRST = regex.compile(r"[\p{Han}\p{Hangul}]{3,5}")


class Clues(Value):
    """How their words are known elsewhere. It cannot be worked out once their turns are blank."""

    names: frozenset[str]
    new_names: frozenset[str]  # those that the story had no use for before they came
    telltales: frozenset[int] = frozenset()  # terms that only the erased text had


class Redaction:
    def __init__(self, footprint: Footprint, clues: Clues) -> None:
        self.footprint, self.clues = footprint, clues
        self._names, self._new_names = _pattern(clues.names), _pattern(clues.new_names)

    @classmethod
    async def of(cls, footprint: Footprint) -> "Redaction":
        before: list[Turn] = []
        since: list[Turn] = []
        for turn in footprint.story:
            (since if turn.id in footprint.acted_at else before).append(turn)
        used_before = await _terms([_words_of(turn) for turn in before])
        names = frozenset(_names(footprint))
        new_names = frozenset(n for n in names if not used_before.issuperset(words.terms(n)))
        redaction = cls(footprint, Clues(names=names, new_names=new_names))
        gone, kept = [], []
        async for some in slices(since):
            for old in some:
                kept.append(_words_of(new := redaction.turn(old)))
                gone += [_words_of(old)] if new != old else []
        for setup in footprint.setups.values():
            gone += _texts_of(setup)
            kept += _texts_of(redaction.setup(setup))
        telltales = await _terms(gone) - used_before - await _terms(kept)
        return cls(footprint, redaction.clues.but(telltales=frozenset(telltales)))

    def setup(self, setup: Setup) -> Setup:
        others = tuple(each for each in setup.players if each.user_id != self.footprint.user_id)
        note = "" if setup.standing_note in self.footprint.notes else setup.standing_note
        return setup.but(players=others or (_STAND_IN,), standing_note=note)

    def turn(self, turn: Turn) -> Turn:
        if turn.id in self.footprint.theirs:
            speaker = turn.speaker if turn.by_character else ""
            return replace(turn, speaker=speaker, text="", direction="")
        if turn.kind is Kind.PICTURE and turn.id in self.footprint.acted_at:
            # It may show them, and no part of a picture can be taken out.
            shown = self.footprint.seated_at(turn) or self.record(turn, turn.text) != turn.text
            return replace(turn, text="") if shown else turn
        # What other players wrote is theirs, whomever it names.
        return replace(turn, text=self.nameless(turn, turn.text)) if turn.by_character else turn

    def record(self, at: Turn, text: str) -> str:
        """What may stay of something that the model noted at a turn. Blank, if none of it."""
        text = self.nameless(at, text)
        return text if self.clues.telltales.isdisjoint(words.terms(text)) else ""

    def nameless(self, at: Turn, text: str) -> str:
        if (acted_at := self.footprint.acted_at.get(at.id)) is None:
            return text
        return (self._names if at.depth - acted_at <= NEAR else self._new_names).sub(SOMEONE, text)


def _names(footprint: Footprint) -> set[str]:
    """All that they went by, whole and word by word, but for what another is called and "the"."""
    user_id, setups = footprint.user_id, footprint.setups.values()
    whole = {each.name for each in footprint.personas}
    whole |= {
        t.speaker for t in footprint.story if t.author_id == user_id and t.kind != Kind.PICTURE
    }
    others = {each.name for setup in setups for each in setup.cast}
    others |= {each.name for setup in setups for each in setup.players if each.user_id != user_id}
    taken = {name.casefold() for name in _with_words(others)}
    return {n for n in _with_words(whole) if words.terms(n) and n.casefold() not in taken}


def _with_words(names: set[str]) -> set[str]:
    parts = {word for name in names for word in regex.findall(r"[\p{L}\p{M}]{2,}", name)}
    joined = [name for name in names if _FAMILY_FIRST.fullmatch(name)]
    return names | parts | {p for name in joined for p in (name[:-2], name[-2:]) if len(p) > 1}


def _pattern(names: Iterable[str]) -> regex.Pattern[str]:
    forms = {form for name in names for form in (name, name.title(), name.upper())}
    any_form = "|".join(map(_in_any_case, sorted(forms, key=len, reverse=True))) or "(?!)"
    return regex.compile(rf"(?V1){_BEFORE}(?:{any_form}){_AFTER}")


def _in_any_case(name: str) -> str:
    """Grammatical case, in which a Cyrillic name changes its ending."""
    if declined := _DECLINED.fullmatch(name):
        return f"{declined[1]}(?:[аяйьуюыиеіє]|[оеёє][йюм]|ов[іи])?|{name}"
    return regex.escape(name)


def _words_of(turn: Turn) -> str:
    return f"{turn.speaker} {turn.text} {turn.direction}"


def _texts_of(setup: Setup) -> list[str]:
    personas = [each.persona for each in setup.players]
    return [setup.standing_note, *(f"{p.name} {p.description} {p.boundaries}" for p in personas)]


async def _terms(texts: Sequence[str]) -> set[int]:
    seen: set[str] = set()  # a story has few different words, and making a term is the slow part
    terms: set[int] = set()
    async for some in slices(texts):
        new = set(" ".join(some).split()) - seen
        seen |= new
        terms.update(words.terms(" ".join(new)))
    return terms
