"""Asking for replies other than by posting: /retry, /continue, /roll and other takes."""

import time

from bot.domain.dice import Roll, roll
from bot.domain.messages import check_length
from bot.domain.realms import Actor
from bot.domain.timelines import PendingReply, Timeline
from bot.domain.turns import ROLL, Kind, TurnContent, unanswered
from bot.domain.whispers import is_unseen
from bot.engine.access import (
    as_player,
    as_rewinder,
    note_stepping_in,
)
from bot.engine.budgets.rate_limit import ask_for, note_roles
from bot.engine.reply.display import TurnDisplay
from bot.engine.reply.worker import TimelineWorkers
from bot.engine.safety.filters import Filters
from bot.engine.safety.ratings import require_unstopped
from bot.engine.safety.wellbeing import Wellbeing
from bot.engine.stories.players import sit_down
from bot.engine.stories.retries import plan_retry
from bot.engine.turns import add_post, in_scene, is_among, recent, take_in
from bot.errors import Refusal
from bot.store import turns
from bot.store.db.interface import Database, Reader

MAX_HINT = 500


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
        latest = [turn for turn in await recent(tx, timeline) if turn.spoken and turn.text][-1:]
        if not await is_among(tx, reply_id, latest):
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
        self,
        actor: Actor,
        place_id: int,
        hint: str = "",
        reply_id: int | None = None,
        character: str | None = None,
    ) -> None:
        """Another take of the latest reply or of that character's, or the reply that never came."""
        hint = check_length(hint, MAX_HINT)
        async with self._db.read() as tx:
            timeline = await as_rewinder(tx, actor, place_id)
            require_idle(timeline)
            await require_unstopped(tx, timeline)
            whose = await in_scene(tx, timeline, character) if character else None
        await self._wellbeing.listen(timeline, actor.user_id, hint)
        await self._filters.said(timeline, hint, by=actor.user_id)
        async with self._workers.hold(timeline.id):
            async with self._db.write() as tx:
                timeline = await take_in(tx, timeline.id)
                await require_latest(tx, timeline, reply_id)
                retry = await plan_retry(tx, actor, timeline, whose)
                await note_stepping_in(tx, actor, timeline, "retry")
                await ask_for(tx, actor, timeline, retry.pending.but(hint=hint))
            await self._display.surface.strike(timeline, retry.struck)
            if retry.notice:
                await self._display.surface.tell(timeline, retry.notice)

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
                path = await recent(tx, timeline)
                seen = max((at for at, turn in enumerate(path) if not is_unseen(turn)), default=0)
                if not await is_among(tx, head_id, path[seen:]):
                    raise Refusal("The story has moved on since then. Just keep playing.")
                if pending.retake and path[-1].is_private:
                    pending = (await plan_retry(tx, actor, timeline, None)).pending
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
