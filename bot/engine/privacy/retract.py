"""Takes out of a story's readings, states and summaries what they drew from some of its turns."""

from collections.abc import Callable, Container, Sequence
from dataclasses import replace

from bot.domain.state import Edit, Reading, State, fold
from bot.domain.turns import MAX_UNREAD_BEATS, Kind, Turn
from bot.store import payers, retractions, states, turns
from bot.store.db.interface import Database, Reader, Writer, write_alone
from bot.tasks import slices

# Until a beat has been read again, each reply has to fold all the beats after it.
RECENT_BEATS = 100


class Retraction:
    """Each beat that holds a changed turn loses its words, and the latest are read again.

    Older ones, and those with nothing left to read, keep the steps that they moved relationships
    by. Every later state is folded anew.
    """

    def __init__(
        self,
        story: Sequence[Turn],
        changed: Container[int],
        payer_id: int,
        *,
        suspect: Container[int] = (),
        clean: Callable[[Turn, str], str] = lambda _, text: text,
        erased_user: int | None = None,
    ) -> None:
        """The words of other records go through `clean`, if their turn is later or `suspect`."""
        self._story_id, self._newest_id = story[0].story_id, story[-1].id
        self._payer_id, self._clean, self._erased_user = payer_id, clean, erased_user
        # For each turn, on its path: the last changed depth, and the last turn to close a beat.
        self._changed_at: dict[int | None, int] = {}
        self._closed_by: dict[int | None, int | None] = {}
        readable: set[int | None] = set()  # turns up to which their beat has something left
        for turn in story:
            if turn.id in changed:
                self._changed_at[turn.id] = turn.depth
            elif turn.parent_id in self._changed_at:
                self._changed_at[turn.id] = self._changed_at[turn.parent_id]
            closed_by = turn.id if turn.closes_beat else self._closed_by.get(turn.parent_id)
            self._closed_by[turn.id] = closed_by
            if (turn.spoken and turn.text and turn.id not in changed) or (
                turn.depth > turn.beat_start and turn.parent_id in readable
            ):
                readable.add(turn.id)
        reached = (t for t in story if t.id in self._changed_at or t.id in suspect)
        self._closing = sorted((t for t in reached if t.closes_beat), key=lambda t: t.depth)
        worth_reading = [
            last.id
            for last in self._closing
            if last.beat > self._closing[-1].beat - RECENT_BEATS
            if last.id in readable and self._holds_a_change(last, last.beat_start)
        ]
        self._read_again = set(worth_reading[-MAX_UNREAD_BEATS:])

    async def run(self, db: Database) -> None:
        """Earliest first, so that what the state worker adds meanwhile is clean or still ahead."""
        async for some in slices(self._closing):
            async with write_alone(db) as tx:
                unread = [last.id for last in some if last.id in self._read_again]
                await retractions.drop_readings(tx, unread)
                await self._fold_anew(tx, some)
                dropped = await self._clean_summaries(tx, {last.id: last for last in some})
                owed = {*((each, 0) for each in unread), *dropped}
                await payers.owe_rework(tx, self._story_id, owed, self._payer_id)
                await turns.note_change(tx, self._story_id)

    async def finish(self, tx: Writer) -> None:
        """For the beats played and read during `run`. Nudge the state worker afterwards."""
        await retractions.drop_after(tx, self._story_id, self._newest_id)
        await turns.note_change(tx, self._story_id)

    def _holds_a_change(self, last: Turn, first_depth: int) -> bool:
        return self._changed_at.get(last.id, -1) >= first_depth

    def _left(self, last: Turn, first_depth: int, text: str) -> str:
        return "" if self._holds_a_change(last, first_depth) else self._clean(last, text)

    async def _fold_anew(self, tx: Writer, closing: Sequence[Turn]) -> None:
        """After a beat that is unread, states are left to the state worker."""
        ids, previous = [t.id for t in closing], [self._closed_by.get(t.parent_id) for t in closing]
        readings = await retractions.readings(tx, ids)
        after: dict[int | None, State] = {None: await states.first_state(tx, self._story_id)}
        after.update(await retractions.states(tx, [each for each in {*previous} - {*ids} if each]))
        rows = []
        for last, before in zip(closing, previous, strict=True):
            if last.id in readings:
                reading = self._cleaned(last, readings[last.id])
                if before in after:
                    after[last.id] = fold(after[before], [reading, await _edit(tx, last)])
                rows.append((last.id, reading, after.get(last.id)))
        await retractions.rewrite_readings(tx, rows)

    def _cleaned(self, last: Turn, reading: Reading) -> Reading:
        def left(text: str) -> str:
            return self._left(last, last.beat_start, text)

        added = {
            field: tuple(text for text in texts if left(text) == text)
            for field, texts in reading.added.items()
        }
        return reading.but(
            happened=left(reading.happened),
            added={field: texts for field, texts in added.items() if texts},
            shifts=tuple(
                each.reworded(left)
                for each in reading.shifts
                if each.pair.user_id != self._erased_user
            ),
        )

    async def _clean_summaries(self, tx: Writer, closing: dict[int, Turn]) -> list[tuple[int, int]]:
        """Returns the turn and the level of each that is to be made again."""
        reworded, dropped = [], []
        for old in await retractions.summaries(tx, list(closing)):
            left = self._left(closing[old.turn_id], old.first_depth, old.text)
            if (old.text and not left) if old.span.level else old.turn_id in self._read_again:
                dropped.append((old.turn_id, old.span.level))
            elif left != old.text:
                reworded.append(replace(old, text=left))
        await retractions.rewrite_summaries(tx, reworded)
        await retractions.drop_summaries(tx, dropped)
        return dropped


async def _edit(tx: Reader, last: Turn) -> Edit | None:
    """As it now stands, since its words may have just been erased."""
    if last.kind is not Kind.EDIT:
        return None
    return Edit.of(await turns.get(tx, last.id), await turns.setup(tx, last.setup_id))
