"""How a character stands with a persona, and how that may change."""

from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

from bot.domain.arcs import (
    CHAPTERS,
    LAST_CHAPTER,
    MEASURES,
    USUAL,
    Arc,
    Start,
    chapter_for,
    closeness,
)
from bot.domain.base import Value
from bot.domain.setups import Player
from bot.domain.story_settings import Pace

# What a beat may be to a relationship, beyond its steps.
TurningPoint = Literal["none", "milestone", "amends", "hurt", "betrayal"]

MAX_STEPS = 2  # in one beat
STEP: Mapping[Pace, int] = {"slow burn": 1, "natural": 2, "fast": 4}
CHAPTER_BEATS: Mapping[Pace, int] = {"slow burn": 12, "natural": 5, "fast": 2}
SLACK = 10  # how far under its threshold a chapter holds, so that one tiff does not end it

HURT = {"warmth": -10, "trust": -25, "tension": 30}
BETRAYED = {"warmth": 15, "trust": 5, "tension": 80}  # at best
MENDING = {"hurt": 1, "betrayal": 3}  # in chapters' worth of good beats
AMENDS = 2  # good beats

REASONS_KEPT = 3
MOMENTS_KEPT = 7
BY_HAND = "Set by hand"
_AT_FIRST = USUAL | {"chapter": 1}


class Pair(NamedTuple):
    user_id: int
    persona_id: int
    character_id: int

    @classmethod
    def of(cls, player: Player, character_id: int) -> "Pair":
        return cls(player.user_id, player.persona.identity, character_id)


class Shift(Value):
    """One beat that a pair shared, and what it changed between them, if anything."""

    pair: Pair
    start: Start | None = None  # in their first: where they stood before it
    warmth: int = 0
    trust: int = 0
    tension: int = 0
    reason: str = ""
    turning_point: TurningPoint = "none"
    kind: Arc | None = None
    wants: str = ""
    holds_back: str = ""

    def reworded(self, reword: Callable[[str], str]) -> "Shift":
        return self.but(**{name: reword(getattr(self, name)) for name in SHIFT_TEXTS})


SHIFT_TEXTS = ("reason", "wants", "holds_back")


class Note(Value):
    text: str
    depth: int  # where it came from, which says who witnessed it


class Reason(Note):
    moved: dict[str, int]  # by measure

    @property
    def told(self) -> str:
        moved = ", ".join(f"{measure} {by:+}" for measure, by in self.moved.items())
        return f"{self.text} ({moved})" if moved else self.text


class Relationship(Value):
    pair: Pair
    started: bool = False  # until then, its values count from a guess
    kind: Arc = "open"
    warmth: int = USUAL["warmth"]
    trust: int = USUAL["trust"]
    tension: int = USUAL["tension"]
    chapter: int = 1
    best_chapter: int = 1  # of those that it has fallen from
    beats: int = 0  # shared in this chapter
    mending: int = 0  # good beats that a wrong still needs
    mended: int = 0  # and those that it has had
    betrayed: bool = False  # that wrong is a betrayal
    by_hand: tuple[str, ...] = ()  # the fields that a player has set
    reasons: tuple[Reason, ...] = ()  # the latest last, like the moments
    moments: tuple[Note, ...] = ()
    wrong: Note | None = None
    wants: Note | None = None
    holds_back: Note | None = None

    @property
    def chapter_name(self) -> str:
        if self.mending:
            return "estranged" if self.betrayed else "hurt"
        if self.felt_chapter < self.chapter:
            return "drifting apart"
        if self.chapter == 1 < self.best_chapter:
            return "starting over"
        return CHAPTERS[self.kind][self.chapter - 1]

    @property
    def standing(self) -> str:
        return f"Chapter {self.chapter} of {LAST_CHAPTER}: {self.chapter_name}"

    @property
    def values_told(self) -> str:
        return " · ".join(f"{name.capitalize()} {value}" for name, value in self.measures.items())

    @property
    def measures(self) -> dict[str, int]:
        return {measure: getattr(self, measure) for measure in MEASURES}

    @property
    def closeness(self) -> int:
        return closeness(self.kind, self.warmth, self.trust)

    @property
    def is_played(self) -> bool:
        moved = {name for name, usual in _AT_FIRST.items() if getattr(self, name) != usual}
        return self.beats > 0 or not moved.issubset(self.by_hand)

    @property
    def felt_chapter(self) -> int:
        """The chapter that the values bear out. One set by hand needs only that none is low."""
        if "chapter" in self.by_hand and self.closeness >= USUAL["trust"]:
            return self.chapter
        least = chapter_for(self.closeness) - 1
        return max(least, min(self.chapter, chapter_for(self.closeness + SLACK)))

    @property
    def as_start(self) -> Start:
        """What passes to another story."""
        return Start(**self.model_dump(include=set(Start.model_fields)))

    def seen(self, witnessed: Callable[[int], bool]) -> "Relationship":
        notes = {"wrong": self.wrong, "wants": self.wants, "holds_back": self.holds_back}
        return self.but(
            reasons=tuple(each for each in self.reasons if witnessed(each.depth)),
            moments=tuple(each for each in self.moments if witnessed(each.depth)),
            **{name: None for name, note in notes.items() if note and not witnessed(note.depth)},
        )

    def after(self, earlier: "Relationship") -> "Relationship":
        """With the words that the story before has, where this one has none of its own yet."""
        goes_on = not self.moments
        return self.but(
            moments=_kept((*earlier.moments, *self.moments)),
            wrong=self.wrong or (earlier.wrong if self.mending else None),
            wants=self.wants or (earlier.wants if goes_on else None),
            holds_back=self.holds_back or (earlier.holds_back if goes_on else None),
        )

    def begun(self, start: Start | None) -> "Relationship":
        """What was set by hand stands, and so does what was earned before the start was known."""
        if start is None or self.started:
            return self
        values = start.measures | {"chapter": start.first_chapter}
        if self.is_played:
            for name, usual in _AT_FIRST.items():
                now = getattr(self, name)
                values[name] = max(now, values[name] - max(0, usual - now))
        values = {name: value for name, value in values.items() if name not in self.by_hand}
        kind = start.kind if self.kind == "open" else self.kind
        begun = self.but(**values, started=True, kind=kind, beats=self.beats or start.beats)
        if self.mending:  # a start does not undo a wrong
            return self.but(started=True, kind=kind, best_chapter=begun.chapter)
        history = start.model_dump(include={"mending", "mended", "betrayed", "best_chapter"})
        return begun.but(**history, by_hand=self.by_hand or start.by_hand)

    def shifted(self, shift: Shift, pace: Pace, depth: int, *, may_fall: bool) -> "Relationship":
        before = self.begun(shift.start)
        if shift.turning_point in MENDING:
            return before._wronged(shift, pace, depth)._noted(shift, depth)
        most = 1 if before.mending else MAX_STEPS
        values = {
            "warmth": before.warmth + STEP[pace] * max(-MAX_STEPS, min(most, shift.warmth)),
            "trust": before.trust + STEP[pace] * max(-MAX_STEPS, min(most, shift.trust)),
            "tension": before.tension + STEP[pace] * max(-MAX_STEPS, min(MAX_STEPS, shift.tension)),
        }
        after = before._moved_to(values, shift.reason, depth)._noted(shift, depth)
        if before.mending:
            return after._mended(shift)
        after = after.but(beats=after.beats + 1)
        if after.beats >= CHAPTER_BEATS[pace] and chapter_for(after.closeness) > after.chapter:
            return after._in_chapter(after.chapter + 1)
        if may_fall and after.closeness < before.closeness and after.felt_chapter < after.chapter:
            return after._fallen_to(after.chapter - 1)
        return after

    def set_by_hand(self, field: str, value: int, depth: int) -> "Relationship":
        """To raise it is to say that all is forgiven, or that the model misread the scene."""
        if field == "chapter":
            after = self._in_chapter(value)
        else:
            after = self._moved_to({field: value}, BY_HAND, depth)
        by_hand = {*self.by_hand, field}
        if field != "tension" and value > getattr(self, field):
            after = after.but(mending=0, betrayed=False, wrong=None)
        return after.but(by_hand=tuple(sorted(by_hand)))

    def _wronged(self, shift: Shift, pace: Pace, depth: int) -> "Relationship":
        values = {name: value + HURT[name] for name, value in self.measures.items()}
        if betrayal := shift.turning_point == "betrayal":
            values = {
                name: (max if name == "tension" else min)(value, BETRAYED[name])
                for name, value in values.items()
            }
        after = self._moved_to(values, shift.reason, depth)
        lesser = self.betrayed and not betrayal
        return after._fallen_to(min(self.chapter, chapter_for(after.closeness))).but(
            mending=max(self.mending, MENDING[shift.turning_point] * CHAPTER_BEATS[pace]),
            mended=0,
            betrayed=self.betrayed or betrayal,
            wrong=self.wrong if lesser else _note(shift.reason, depth),
            wants=None,  # those were of a happier time
            holds_back=None,
        )

    def _mended(self, shift: Shift) -> "Relationship":
        """Only good beats count, so waiting mends nothing."""
        good = min(shift.warmth, shift.trust) >= 0 and (
            shift.warmth > 0 or shift.trust > 0 or shift.tension < 0
        )
        if (left := self.mending - (AMENDS if shift.turning_point == "amends" else good)) > 0:
            return self.but(mending=left, mended=self.mended + self.mending - left)
        eased = min(self.tension, USUAL["tension"] + HURT["tension"])
        return self.but(mending=0, betrayed=False, wrong=None, tension=eased)

    def _noted(self, shift: Shift, depth: int) -> "Relationship":
        turned = shift.turning_point != "none"
        moments = self.moments
        if turned and (moment := _note(shift.reason, depth)):
            moments = _kept((*moments, moment))
        return self.but(
            moments=moments,
            kind=shift.kind if shift.kind and (turned or self.kind == "open") else self.kind,
            wants=_note(shift.wants, depth) or self.wants,
            # A turning point may well be the saying of it.
            holds_back=_note(shift.holds_back, depth) or (None if turned else self.holds_back),
        )

    def _moved_to(self, values: Mapping[str, int], why: str, depth: int) -> "Relationship":
        before = self.measures
        values = {name: max(0, min(100, value)) for name, value in values.items()}
        moved = {name: by for name, value in values.items() if (by := value - before[name])}
        if not moved:
            return self
        reasons = (*self.reasons, Reason(text=why, depth=depth, moved=moved))
        return self.but(**values, reasons=reasons[-REASONS_KEPT:])

    def _in_chapter(self, chapter: int) -> "Relationship":
        by_hand = tuple(each for each in self.by_hand if each != "chapter")
        return self.but(chapter=chapter, beats=0, by_hand=by_hand)

    def _fallen_to(self, chapter: int) -> "Relationship":
        best = max(self.best_chapter, self.chapter if chapter < self.chapter else 1)
        return self._in_chapter(chapter).but(best_chapter=best)


def _kept(moments: tuple[Note, ...]) -> tuple[Note, ...]:
    """The first, and the latest."""
    return moments if len(moments) <= MOMENTS_KEPT else (moments[0], *moments[1 - MOMENTS_KEPT :])


def _note(text: str, depth: int) -> Note | None:
    return Note(text=text, depth=depth) if text else None
