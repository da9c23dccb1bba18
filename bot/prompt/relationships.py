"""A relationship, in words that give a character something to play."""

from bisect import bisect_right
from dataclasses import dataclass

from bot.domain.arcs import USUAL
from bot.domain.relationships import BY_HAND, Note, Relationship
from bot.prompt.render import render

LOW = 12  # a measure under this is felt as its opposite
LEANING = 25  # between warmth and trust
STRAINS = (50, 80)


@dataclass
class Told:
    """What is said of one relationship. The lists lose their first items to make room."""

    char: str
    user: str
    bond: Relationship
    moments: list[str]
    lately: list[str]
    unspoken: list[tuple[str, str]]

    @classmethod
    def of(cls, char: str, user: str, bond: Relationship) -> "Told":
        moments = [each.text for each in bond.moments if each.text != _text(bond.wrong)]
        said = {"", BY_HAND, _text(bond.wrong), *moments}
        lately = [each.text for each in bond.reasons[-1:] if each.text not in said]
        notes = {"holds_back": bond.holds_back, "wants": bond.wants}
        unspoken = [(name, note.text) for name, note in notes.items() if note]
        return cls(char, user, bond, moments, lately, unspoken)

    @property
    def shown(self) -> str:
        """What its player may read too."""
        bond, stance = self.bond, _stance(self.bond)
        in_arc = stance in ("arc", "rebuilding")
        return render(
            "relationship",
            char=self.char,
            user=self.user,
            stance=stance,
            kind=bond.kind,
            chapter=bond.felt_chapter,
            fallen=bool(stance) and not bond.mending and _has_fallen(bond),
            leaning=_leaning(bond) if in_arc else "",
            strain=0 if bond.mending else bisect_right(STRAINS, bond.tension),
            wrong=_text(bond.wrong),
            moments=self.moments,
            lately="".join(self.lately),
        )

    @property
    def hidden(self) -> str:
        """It is drawn from the card, and would spoil the story."""
        notes = {"wants": "", "holds_back": ""} | dict(self.unspoken)
        return render("unspoken", char=self.char, user=self.user, **notes) if self.unspoken else ""


def _stance(bond: Relationship) -> str:
    if bond.mending:
        return "still " * (bond.mended >= bond.mending) + ("betrayed" if bond.betrayed else "hurt")
    if not (bond.started or bond.chapter > 1 or {"warmth", "trust"} & {*bond.by_hand}):
        # The card may make them old friends, so only the change is told.
        change = bond.warmth + bond.trust - USUAL["warmth"] - USUAL["trust"]
        return "warmed" if change > 0 else "cooled" if change < 0 else ""
    if bond.felt_chapter > 1:
        return "rebuilding" if bond.felt_chapter == 2 and _has_fallen(bond) else "arc"
    if leaning := _leaning(bond):
        return f"{leaning} alone"
    cold, suspicious = bond.warmth < LOW, bond.trust < LOW
    if (cold or suspicious) and bond.kind != "enemy":
        return "hostile" if cold and suspicious else "cold" if cold else "suspicious"
    if _has_fallen(bond):
        return "distant"
    return "arc" if bond.is_played or bond.by_hand or bond.kind != "open" else ""


def _has_fallen(bond: Relationship) -> bool:
    return bond.felt_chapter < max(bond.chapter, bond.best_chapter)


def _leaning(bond: Relationship) -> str:
    gap = bond.warmth - bond.trust
    if gap >= LEANING:
        return "warmth"
    return "trust" if -gap >= LEANING else ""


def _text(note: Note | None) -> str:
    return note.text if note else ""
