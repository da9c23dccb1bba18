"""What a shared story looks like without one of its players."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from bot.domain.personas import Persona
from bot.domain.setups import Player, Setup
from bot.domain.turns import Kind, Turn
from bot.engine.privacy.footprint import Footprint, Tree, footprint
from bot.memory import words

SOMEONE = "someone"
_STAND_IN = Player(user_id=0, persona=Persona(name="Stranger"))  # a setup is never without one


@dataclass(frozen=True)
class Redaction:
    footprint: Footprint
    turns: Sequence[Turn]  # those that change, as they now are
    setups: Mapping[int, Setup]  # likewise
    telltales: frozenset[int]  # terms that only the erased text had
    names: re.Pattern[str]

    def betrays(self, text: str) -> bool:
        return bool(self.telltales.intersection(words.terms(text)) or self.names.search(text))


def redact(tree: Tree, user_id: int) -> Redaction:
    found = footprint(tree, user_id)
    setups = {key: _without(setup, user_id, found) for key, setup in tree.setups.items()}
    names = _names(tree, setups.values(), user_id, found)
    turns = [_redacted(turn, found, names) for turn in tree.turns]
    return Redaction(
        found,
        [new for new, old in zip(turns, tree.turns, strict=True) if new != old],
        {key: setup for key, setup in setups.items() if setup != tree.setups[key]},
        frozenset(_terms(tree.turns, tree.setups.values()) - _terms(turns, setups.values())),
        names,
    )


def _without(setup: Setup, user_id: int, found: Footprint) -> Setup:
    others = tuple(each for each in setup.players if each.user_id != user_id)
    note = "" if setup.standing_note in found.notes else setup.standing_note
    return setup.but(players=others or (_STAND_IN,), standing_note=note)


def _redacted(turn: Turn, found: Footprint, names: re.Pattern[str]) -> Turn:
    if turn.kind is Kind.PICTURE and turn.id not in found.turns:
        # Like a reading, it was made from a state that their words had a part in.
        since_they_came = found.first_depth is not None and turn.depth >= found.first_depth
        return replace(turn, text="") if since_they_came else turn
    if turn.id in found.turns:
        speaker = turn.speaker if turn.by_character else ""
        return replace(turn, speaker=speaker, text="", direction="", author_id=None)
    # What other players wrote is theirs, whomever it names.
    return replace(turn, text=names.sub(SOMEONE, turn.text)) if turn.by_character else turn


def _names(tree: Tree, left: Iterable[Setup], user_id: int, found: Footprint) -> re.Pattern[str]:
    """All that they went by, but for names that another bears and words such as "the"."""
    names = {each.name for each in found.personas}
    names |= {t.speaker for t in tree.turns if t.author_id == user_id and t.kind != Kind.PICTURE}
    for setup in left:
        names -= {each.name for each in setup.cast} | {each.name for each in setup.players}
    telling = sorted((name for name in names if words.terms(name)), key=len, reverse=True)
    return re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, telling)) or '(?!)'})(?!\w)")


def _terms(turns: Iterable[Turn], setups: Iterable[Setup]) -> set[int]:
    texts = {f"{turn.speaker} {turn.text} {turn.direction}" for turn in turns}
    for setup in setups:
        personas = [each.persona for each in setup.players]
        texts |= {
            setup.standing_note,
            *(f"{p.name} {p.description} {p.boundaries}" for p in personas),
        }
    return {term for text in texts for term in words.terms(text)}
