"""Moving a timeline's head through its tree. All that the story knows moves with it."""

from collections.abc import Sequence

from bot.domain.realms import Actor
from bot.domain.timelines import PendingReply, Timeline
from bot.domain.turns import Turn, describe, describe_run, unanswered
from bot.domain.whispers import copy_of, is_unseen
from bot.engine.access import as_rewinder, note_stepping_in, require_own_doings
from bot.engine.budgets.rate_limit import ask_for
from bot.engine.events import Events
from bot.engine.reply.display import TurnDisplay
from bot.engine.reply.worker import TimelineWorkers
from bot.engine.stories.kept_whispers import move_keeping
from bot.engine.stories.retries import set_pictures_aside
from bot.engine.stories.steering import require_idle, require_latest
from bot.engine.stories.undoing import plan_undo, require_could_read, require_own_run
from bot.engine.turns import recent, take_in
from bot.errors import Refusal
from bot.store import checkpoints, messages, timelines, trees, turns
from bot.store.db.interface import Database, Reader


class Rewinding:
    def __init__(
        self,
        db: Database,
        workers: TimelineWorkers,
        display: TurnDisplay,
        events: Events,
    ) -> None:
        self._db = db
        self._workers = workers
        self._display = display
        self._events = events

    async def undo(
        self,
        actor: Actor,
        place_id: int,
        reply_id: int | None = None,
        whisper_id: int | None = None,
    ) -> str:
        """Returns a notice for the actor alone, where the others are not to be told."""
        async with self._db.read() as tx:
            timeline = await as_rewinder(tx, actor, place_id)
            await plan_undo(tx, actor, timeline, reply_id, whisper_id)
        async with self._workers.hold(timeline.id):
            async with self._db.write() as tx:
                timeline = await take_in(tx, timeline.id)
                owed = timeline.pending
                if owed and (owed.retake or owed.unprompted) and not whisper_id:
                    await require_latest(tx, timeline, reply_id)
                    await timelines.owe(tx, timeline.id, None)  # asking was the last action
                    return ""
                gone, kept, head = await plan_undo(tx, actor, timeline, reply_id, whisper_id)
                if head is None:
                    raise Refusal("This is the first scene, so there is nothing to undo.")
                await note_stepping_in(tx, actor, timeline, "undo")
                redo = (*timeline.redo, timeline.head_id)
                timeline = await move_keeping(tx, timeline, head, kept, redo)
                await timelines.set_undelivered(tx, timeline.id, True)
                if _is_beside_the_scene(gone):  # it may have come between a post and its reply
                    await timelines.owe(tx, timeline.id, owed)
            self._events.timeline_changed(timeline)
            await self._display.surface.strike(timeline, gone)
            undone = f"↩ Undone: {describe_run(gone)}."
            notice = f"{undone} It is out of the story; /redo brings it back."
            untold = await self._tell_unless_own(actor, timeline, gone, notice)
            await self._display.show_latest(timeline)
        return untold

    async def redo(self, actor: Actor, place_id: int) -> str:
        """Returns a notice, as `undo` does."""
        nothing = Refusal("There is nothing to redo. It follows /undo, until the story goes on.")
        async with self._db.read() as tx:
            timeline = await as_rewinder(tx, actor, place_id)
        if not timeline.redo:
            raise nothing
        async with self._workers.hold(timeline.id):
            async with self._db.write() as tx:
                before = await take_in(tx, timeline.id)
                if not before.redo:
                    raise nothing
                await note_stepping_in(tx, actor, before, "redo")
                head = await turns.get(tx, before.redo[-1])
                fork = await turns.fork_depth(tx, before.id, head)
                kept = await turns.on_path(tx, before.id, fork, before.depth)  # by the undo
                timeline = await move_keeping(tx, before, head, kept, before.redo[:-1])
                back = await turns.on_path(tx, timeline.id, fork, timeline.depth)
                back = [turn for turn in back if not copy_of(turn, kept)]
                await require_own_run(tx, actor, timeline, back)
                await timelines.set_undelivered(tx, timeline.id, True)
                if unanswered(back):
                    await ask_for(tx, actor, timeline, PendingReply())
                elif _is_beside_the_scene(back) and before.pending and not before.pending.retake:
                    await timelines.owe(tx, timeline.id, before.pending)
            self._events.timeline_changed(timeline)
            notice = f"↪ Back in the story: {describe_run(back)}."
            untold = await self._tell_unless_own(actor, timeline, back, notice)
            for turn in back:
                if (turn.kind.traits.shown or turn.to_player) and turn.text:
                    await self._display.show(timeline, turn)
            await self._display.delivered(timeline)
        return untold

    async def _tell_unless_own(
        self, actor: Actor, timeline: Timeline, run: Sequence[Turn], notice: str
    ) -> str:
        """Their own whisper is nobody else's business, so its notice is returned instead."""
        if all(map(is_unseen, run)) and run[-1].author_id == actor.user_id:
            return notice
        await self._display.surface.tell(timeline, notice)
        return ""

    async def step_take(
        self, actor: Actor, place_id: int, step: int, reply_id: int | None = None
    ) -> None:
        """Shows the previous (-1) or the next (1) take of the latest reply."""
        async with self._db.read() as tx:
            timeline = await as_rewinder(tx, actor, place_id)
            require_idle(timeline)
        async with self._workers.hold(timeline.id):
            async with self._db.write() as tx:
                timeline = await take_in(tx, timeline.id)
                await require_latest(tx, timeline, reply_id)
                path = await recent(tx, timeline)
                seen = [t for t in path if not (t.kind.traits.incidental or is_unseen(t))]
                old = seen[-1] if seen else path[0]
                if not old.by_character:
                    raise Refusal("The story has changed since that reply. /undo that first.")
                takes = await trees.takes(tx, timeline, old)
                if not 0 <= (wanted := takes.index(old.id) + step) < len(takes):
                    raise Refusal("There is no such take. /retry writes another.")
                await require_own_doings(tx, actor, timeline, old.depth, answered=True)
                await note_stepping_in(tx, actor, timeline, "change take")
                new = await turns.get(tx, takes[wanted])
                pictures, notice = await set_pictures_aside(tx, timeline, old)
                kept = [turn for turn in path if turn.depth > old.depth and is_unseen(turn)]
                timeline = await move_keeping(tx, timeline, new, kept)
                await timelines.set_undelivered(tx, timeline.id, True)
            self._events.timeline_changed(timeline)
            await self._display.swap(timeline, old, new)
            if pictures:
                await self._display.surface.strike(timeline, pictures)
                await self._display.surface.tell(timeline, notice)
            await self._display.delivered(timeline)

    async def restore(self, actor: Actor, place_id: int, turn: Turn, to: str) -> str:
        """Goes to any turn of the story. Returns the checkpoint that holds what was left."""
        async with self._db.read() as tx:
            timeline = await as_rewinder(tx, actor, place_id)
            await _require_may_go_to(tx, actor, timeline, turn)
        async with self._workers.hold(timeline.id):
            async with self._db.write() as tx:
                timeline = await take_in(tx, timeline.id)
                if timeline.head_id == turn.id:
                    raise Refusal("The story is already there, so nothing was changed.")
                fork = await _require_may_go_to(tx, actor, timeline, turn)
                await note_stepping_in(tx, actor, timeline, "rewind")
                left = await turns.get(tx, timeline.head_id)
                saved = await checkpoints.add_automatic(tx, left, "Before restore", timeline.id)
                timeline = await timelines.move(tx, timeline, turn)
                await require_own_doings(tx, actor, timeline, fork)  # of what comes back
                await messages.cut(tx, timeline.id)  # or after a crash they would count as undone
                await timelines.set_undelivered(tx, timeline.id, True)
                if waiting := unanswered(await recent(tx, timeline)):
                    await ask_for(tx, actor, timeline, PendingReply())
            self._events.timeline_changed(timeline)
            notice = f"The story goes back to {to}. What was left is saved as “{saved}”."
            await self._display.surface.tell(timeline, notice, cut=True)
            await self._display.show_latest(timeline)
            if waiting:
                await self._display.surface.tell(timeline, f"Then came {describe(waiting[-1])}.")
        return saved


def _is_beside_the_scene(run: Sequence[Turn]) -> bool:
    return run[0].kind.traits.incidental or all(map(is_unseen, run))


async def _require_may_go_to(tx: Reader, actor: Actor, timeline: Timeline, turn: Turn) -> int:
    """Returns the depth from which the path would change."""
    fork = 0
    if actor.user_id != timeline.owner_id:  # who may go anywhere, and is spared the walk
        fork = await turns.fork_depth(tx, timeline.id, turn)
        await require_own_doings(tx, actor, timeline, fork)
    await require_could_read(tx, actor, timeline, turn)
    return fork
