"""Notes that every reply of a story follows."""

from collections.abc import Callable, Sequence

from bot.domain.messages import check_length
from bot.domain.names import name_key
from bot.domain.realms import Actor
from bot.domain.timelines import Timeline
from bot.engine.access import (
    as_director,
    as_player,
    story_at,
)
from bot.engine.reply.worker import TimelineWorkers
from bot.engine.safety.filters import Filters
from bot.engine.safety.wellbeing import Wellbeing
from bot.engine.surface import Surface
from bot.engine.turns import change_setup, setup_of, take_in
from bot.errors import NotFound, Refusal
from bot.store.db.interface import Database

MAX_NOTES = 10
MAX_NOTE, MAX_TOGETHER = 1000, 2000  # characters
CLEARING = ("clear", "none", "off")
ALL = "all"
NO_NOTES = "This story has no standing notes."


def numbered(notes: Sequence[str]) -> list[str]:
    return [f"{number}. {note}" for number, note in enumerate(notes, 1)]


def _with_note(notes: Sequence[str], new: str) -> Sequence[str]:
    if name_key(new) in map(name_key, notes):
        return notes
    if len(notes) >= MAX_NOTES:
        raise Refusal(
            f"A story can have {MAX_NOTES} standing notes, so that one was not added. "
            "Make room with /notes remove."
        )
    if (length := sum(map(len, notes)) + len(new)) > MAX_TOGETHER:
        raise Refusal(
            f"With that note they would have {length:,} characters together, and the most is "
            f"{MAX_TOGETHER:,}. Shorten it, or make room with /notes remove."
        )
    return [*notes, new]


def _find(notes: Sequence[str], typed: str) -> str:
    """By its number, its text, its line in the list, or words that only it has."""
    if not notes:
        raise NotFound(NO_NOTES)
    key = name_key(typed)
    for number, note in enumerate(notes, 1):
        if key in (str(number), f"{number}.", name_key(note)):
            return note
    key = name_key(typed.removesuffix("…"))  # as a long choice is cut short
    lines = dict(zip(notes, map(name_key, numbered(notes)), strict=True))
    found = [note for note, line in lines.items() if key and not key.isdigit() and key in line]
    if len(found) != 1:
        cause = "More than one standing note fits" if found else "No standing note fits"
        raise NotFound(f"{cause} that, so none was removed. Give its number from /notes list.")
    return found[0]


class StandingNotes:
    def __init__(
        self,
        db: Database,
        workers: TimelineWorkers,
        surface: Surface,
        filters: Filters,
        wellbeing: Wellbeing,
    ) -> None:
        self._db = db
        self._workers = workers
        self._surface = surface
        self._filters = filters
        self._wellbeing = wellbeing

    async def in_force(self, actor: Actor, place_id: int) -> Sequence[str]:
        async with self._db.read() as tx:
            timeline = await story_at(tx, actor, place_id)
            if not timeline.binding:  # a channel's notes were told to the whole channel
                await as_player(tx, actor, place_id)
            return (await setup_of(tx, timeline)).standing_notes

    async def add(self, actor: Actor, place_id: int, text: str) -> Sequence[str]:
        """Returns the notes now in force. The word "clear" removes them all."""
        text = " ".join(check_length(text, MAX_NOTE).split())
        timeline = await self._db.reading(as_director, actor, place_id)
        if text.lower().strip(".") in CLEARING:
            return await self._clear(actor, timeline)
        if not text:
            raise Refusal("Say what every reply should keep to, such as “keep it eerie”.")
        await self._wellbeing.listen(timeline, actor.user_id, text, aside=True)
        await self._filters.said(timeline, text, by=actor.user_id)
        # A refusal is not to interrupt a reply.
        _with_note((await self._db.reading(setup_of, timeline)).standing_notes, text)
        what, notice = f"the standing note “{text}”", f"Standing note: {text}"
        return await self._change(actor, timeline, what, notice, lambda n: _with_note(n, text))

    async def remove(self, actor: Actor, place_id: int, which: str) -> Sequence[str]:
        """Returns the notes that are left."""
        timeline = await self._db.reading(as_director, actor, place_id)
        if which.strip().lower() == ALL:
            return await self._clear(actor, timeline)
        gone = _find((await self._db.reading(setup_of, timeline)).standing_notes, which)
        notice = f"This note no longer stands: {gone}"
        # The turn does not quote it, or it would outlast the erasure of its author.
        return await self._change(
            actor,
            timeline,
            "removing a standing note",
            notice,
            lambda notes: [note for note in notes if note != gone],
        )

    async def _clear(self, actor: Actor, timeline: Timeline) -> Sequence[str]:
        what, notice = "clearing the standing notes", "The standing notes are cleared."
        return await self._change(actor, timeline, what, notice, lambda _: [])

    async def _change(
        self,
        actor: Actor,
        timeline: Timeline,
        what: str,
        notice: str,
        change: Callable[[Sequence[str]], Sequence[str]],
    ) -> Sequence[str]:
        async with self._workers.hold(timeline.id):
            async with self._db.write() as tx:
                timeline = await take_in(tx, timeline.id)
                setup = await setup_of(tx, timeline)
                notes = change(setup.standing_notes)
                if notes == setup.standing_notes:
                    return notes
                timeline = await change_setup(tx, timeline, actor, what, setup.with_notes(notes))
            if len(setup.players) > 1:
                notice += f" ({(setup.player(actor.user_id) or actor).name})"
            await self._surface.tell(timeline, f"📌 {notice}")
        return notes
