"""Asking for replies other than by posting: /retry, /continue, /roll and other takes."""

import time

from bot.domain.dice import Roll, roll
from bot.domain.messages import check_length
from bot.domain.realms import Actor
from bot.domain.timelines import PendingReply, Timeline
from bot.domain.turns import ROLL, Kind, Turn, TurnContent, pictures_since, unanswered
from bot.engine.access import (
    as_player,
    as_rewinder,
    note_stepping_in,
    require_own_doings,
)
from bot.engine.budgets.rate_limit import ask_for, note_roles
from bot.engine.reply.display import TurnDisplay
from bot.engine.reply.worker import TimelineWorkers
from bot.engine.safety.filters import Filters
from bot.engine.safety.ratings import require_unstopped
from bot.engine.safety.wellbeing import Wellbeing
from bot.engine.stories.players import sit_down
from bot.engine.turns import add_post, append, recent, setup_of, take_in
from bot.errors import Refusal
from bot.store import checkpoints, timelines, turns
from bot.store.db.interface import Database, Reader, Writer

MAX_HINT = 500


async def plan_retry(
    tx: Writer, actor: Actor, timeline: Timeline
) -> tuple[PendingReply, list[Turn], str]:
    """The reply to ask for, the turns to strike, and a notice if there is one."""
    path = await recent(tx, timeline)
    last = next((turn for turn in reversed(path) if turn.spoken), path[0])
    if unanswered(path) or not last.text:
        return PendingReply(), [], ""
    if last.kind is not Kind.REPLY or last.parent_id is None:
        raise Refusal(
            "The first scene is the author's own. Write something first, "
            "or choose another greeting in /play."
        )
    await require_own_doings(tx, actor, timeline, last.depth, answered=True)
    pending = PendingReply(speakers=(last.character_id or 0,))
    pictures, notice = await set_pictures_aside(tx, timeline, last)
    since = [t for t in path if t.depth > last.depth and not t.kind.traits.incidental]
    if not since:
        if last.id != timeline.head_id:
            await timelines.move(tx, timeline, last)
        return pending.but(retake=True), pictures, notice

    # Settings made since the reply should shape its next take, so they move in front of it.
    before, now = await turns.setup(tx, last.setup_id), await setup_of(tx, timeline)
    if before.stays != now.stays or any(turn.kind is Kind.MEMORY for turn in since):
        raise Refusal("The story has changed since that reply. /undo that first, or /continue.")
    timeline = await timelines.move(tx, timeline, await turns.get(tx, last.parent_id))
    for turn in since:
        timeline = await append(tx, timeline, turn.content, turn.setup_id)
    return pending.but(unprompted=last.is_unprompted), [last, *pictures], notice


async def set_pictures_aside(tx: Writer, timeline: Timeline, reply: Turn) -> tuple[list[Turn], str]:
    """Those that go with a take that is being left, and a notice of how to get them back."""
    pictures = [each for each in pictures_since(await recent(tx, timeline), reply) if each.text]
    if not pictures:
        return [], ""
    head = await turns.get(tx, timeline.head_id)
    saved = await checkpoints.add_automatic(tx, head, "Pictured take", timeline.id)
    return pictures, f"The picture goes with its take. /checkpoint restore “{saved}” returns to it."


def require_unpaused(timeline: Timeline) -> None:
    if timeline.paused:
        raise Refusal("The story is paused. Anyone at the table can resume it with /pause.")


def require_idle(timeline: Timeline) -> None:
    require_unpaused(timeline)
    if timeline.pending is not None and timeline.pending.not_before <= time.time():
        raise Refusal("A reply is already on its way.")


async def require_latest(tx: Reader, timeline: Timeline, reply_id: int | None) -> None:
    """A button names the reply that it stood under, so a second click does nothing more."""
    if reply_id is not None:
        spoken = [turn for turn in await recent(tx, timeline) if turn.spoken and turn.text]
        if not spoken or spoken[-1].id != reply_id:
            raise Refusal("The story has moved on from that reply, so nothing was changed.")


class Steering:
    def __init__(
        self,
        db: Database,
        workers: TimelineWorkers,
        display: TurnDisplay,
        filters: Filters,
        wellbeing: Wellbeing,
    ) -> None:
        self._db = db
        self._wellbeing = wellbeing
        self._filters = filters
        self._workers = workers
        self._display = display

    async def retry(
        self, actor: Actor, place_id: int, hint: str = "", reply_id: int | None = None
    ) -> None:
        """Another take of the latest reply, or the reply that never came."""
        hint = check_length(hint, MAX_HINT)
        async with self._db.read() as tx:
            timeline = await as_rewinder(tx, actor, place_id)
            require_idle(timeline)
            await require_unstopped(tx, timeline)
        await self._wellbeing.listen(timeline, actor.user_id, hint)
        await self._filters.said(timeline, hint, by=actor.user_id)
        async with self._workers.hold(timeline.id):
            async with self._db.write() as tx:
                timeline = await take_in(tx, timeline.id)
                await require_latest(tx, timeline, reply_id)
                pending, struck, notice = await plan_retry(tx, actor, timeline)
                await note_stepping_in(tx, actor, timeline, "retry")
                await ask_for(tx, actor, timeline, pending.but(hint=hint))
            await self._display.surface.strike(timeline, struck)
            if notice:
                await self._display.surface.tell(timeline, notice)

    async def carry_on(self, actor: Actor, place_id: int, reply_id: int | None = None) -> None:
        async with self._db.read() as tx:
            timeline = await as_player(tx, actor, place_id)
            require_idle(timeline)
            await require_unstopped(tx, timeline)
        async with self._workers.hold(timeline.id), self._db.write() as tx:
            timeline = await take_in(tx, timeline.id)
            await require_latest(tx, timeline, reply_id)
            path = await recent(tx, timeline)
            speakers = [turn.character_id or 0 for turn in path if turn.by_character][-1:]
            pending = (
                PendingReply()
                if unanswered(path)
                else PendingReply(speakers=tuple(speakers), unprompted=True)
            )
            await ask_for(tx, actor, timeline, pending)

    async def try_again(
        self, actor: Actor, place_id: int, head_id: int, pending: PendingReply
    ) -> None:
        """Asks once more for a reply that failed when `head_id` was the head."""
        async with self._db.write() as tx:
            timeline = await as_player(tx, actor, place_id)
            require_idle(timeline)
            if not timeline.undelivered:
                if timeline.head_id != head_id:
                    raise Refusal("The story has moved on since then. Just keep playing.")
                await ask_for(tx, actor, timeline, pending)
        self._workers.wake(timeline.id)

    async def roll(self, actor: Actor, place_id: int, dice: str) -> Roll:
        """The result is a post, so another take of the reply meets the same one."""
        async with self._db.read() as tx:
            timeline = await as_player(tx, actor, place_id)
            require_unpaused(timeline)
            await require_unstopped(tx, timeline)
        result = roll(dice)
        text = f"{result.expression}: {result.detail} = {result.total}"
        async with self._workers.hold(timeline.id):
            async with self._db.write() as tx:
                timeline = await take_in(tx, timeline.id)
                await sit_down(tx, actor, timeline)
                content = TurnContent(Kind.POST, "", text, time.time(), actor.user_id, field=ROLL)
                await note_roles(tx, actor)
                timeline = await add_post(tx, timeline, content, PendingReply(asked=False))
                name = (await turns.get(tx, timeline.head_id)).speaker
            await self._display.surface.tell(timeline, f"🎲 {name} rolls {text}", aloud=True)
        return result
