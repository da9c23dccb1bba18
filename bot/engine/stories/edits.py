"""Edits and deletions. They change a turn's text on every branch, and drop what came of it."""

import time
from collections.abc import Sequence
from dataclasses import replace

from bot.domain.messages import PROXY_DELETES_WITHIN, Content, check_length
from bot.domain.realms import Actor
from bot.domain.setups import Standing
from bot.domain.timelines import Timeline
from bot.domain.turns import Kind, Turn, next_turn, unanswered
from bot.domain.whispers import only_unseen_after
from bot.engine.access import as_rewinder, is_welcome, note_stepping_in, require_own_doings
from bot.engine.events import Events
from bot.engine.memories.forget import drop_derived
from bot.engine.reply.display import TurnDisplay
from bot.engine.reply.worker import TimelineWorkers
from bot.engine.safety.filters import Filters
from bot.engine.safety.wellbeing import Wellbeing
from bot.engine.stories.checkpoints import turn_shown_by
from bot.engine.stories.kept_whispers import move_keeping
from bot.engine.turns import parsed, recent, take_in
from bot.errors import NotAllowed, Refusal
from bot.store import (
    editors,
    images,
    inbox,
    messages,
    payers,
    recall_index,
    reports,
    seats,
    states,
    stops,
    timelines,
    trees,
    turns,
    whispers,
)
from bot.store.db.interface import Database, Reader, Writer
from bot.store.inbox import InboxMessage

_SHARED = (
    "That reply is also part of another player's story, so it cannot be rewritten here. "
    "Use Branch from here on it, and edit it there."
)


class Edits:
    def __init__(
        self,
        db: Database,
        workers: TimelineWorkers,
        display: TurnDisplay,
        filters: Filters,
        wellbeing: Wellbeing,
        events: Events,
    ) -> None:
        self._db = db
        self._wellbeing = wellbeing
        self._filters = filters
        self._workers = workers
        self._display = display
        self._events = events

    async def message_edited(self, message_id: int, content: Content | str) -> None:
        content = Content(content) if isinstance(content, str) else content
        async with self._db.read() as tx:
            incoming = await inbox.get(tx, message_id)
            if incoming and not await _may_edit(tx, incoming):
                return
        if incoming and incoming.shown_by == message_id:
            content.check()
            async with self._db.read() as tx:
                timeline = await timelines.get(tx, incoming.timeline_id)
                post = await parsed(tx, timeline, incoming.author_id, content, None)
            await self._wellbeing.listen(timeline, incoming.author_id, content.text)
            refused = "That edit was kept out of the story, which still has the earlier words"
            await self._filters.said(
                timeline, post.speech, post.direction, by=incoming.author_id, outcome=refused
            )
            kept = list(content.pictures) if post.speech else []
            await self._reword(incoming.message_id, post.speech, post.direction, kept)

    async def message_deleted(self, message_id: int) -> None:
        """For a person's act. The bot's own deletions must not be passed on."""
        async with self._db.read() as tx:
            post, incoming = await messages.get(tx, message_id), await inbox.get(tx, message_id)
            turn = await turns.get(tx, post.turn_id) if post and post.turn_id else None
            pictured = await messages.shows_picture(tx, message_id)
        if incoming:
            await self._post_deleted(incoming, message_id)
        elif post and turn:
            await self._correct_reply(post.timeline_id, turn, "")
        elif pictured:
            async with self._db.write() as tx:
                await messages.forget_picture(tx, message_id)

    async def editable_reply(self, actor: Actor, place_id: int, message_id: int | None) -> Turn:
        """The reply that a message shows, or with no message the latest one."""
        async with self._db.read() as tx:
            timeline = await as_rewinder(tx, actor, place_id)
            turn = await (
                turn_shown_by(tx, timeline, message_id)
                if message_id
                else turns.latest_by_character(tx, timeline.id)
            )
            if turn and turn.kind is Kind.PICTURE:
                raise Refusal("A picture cannot be edited. /undo it, or ask for another /picture.")
            if turn is None or not turn.by_character:
                raise Refusal("That is not a character's reply. Edit your own posts as usual.")
            if not await turns.is_on_path(tx, timeline.id, turn):
                raise Refusal("That reply is no longer part of the story.")
            await require_own_doings(tx, actor, timeline, turn.depth, answered=True)
        return turn

    async def edit_reply(
        self, actor: Actor, place_id: int, message_id: int | None, text: str
    ) -> None:
        """The latest reply gets a take of the player's own. An older one is corrected in place."""
        old = await self.editable_reply(actor, place_id, message_id)
        if not (text := check_length(text)):
            raise Refusal("A reply cannot be empty. To take it back, use /undo.")
        if text == old.text:
            return
        async with self._db.read() as tx:
            timeline = await as_rewinder(tx, actor, place_id)
        await self._filters.said(timeline, text, by=actor.user_id)
        async with self._workers.hold(timeline.id):
            async with self._db.write() as tx:
                timeline, new = await take_in(tx, timeline.id), None
                kept = only_unseen_after(await recent(tx, timeline), old)
                if kept is not None and old.parent_id:
                    parent = await turns.get(tx, old.parent_id)
                    content = replace(old.content, text=text, for_model="", at=time.time())
                    new = replace(next_turn(parent, content), carried=old.carried)
                    timeline = await timelines.extend(tx, timeline, new)
                    timeline = await move_keeping(tx, timeline, new, kept)
                    await editors.add(tx, new.id, actor.user_id, old.id)
                    await payers.note_turns(tx, [new.id], actor.user_id)
                    await timelines.set_undelivered(tx, timeline.id, True)
                    await note_stepping_in(tx, actor, timeline, "edit a reply")
            if new:
                self._events.timeline_changed(timeline)
                await self._display.swap(timeline, old, new)
                await self._display.delivered(timeline)
                return
        async with self._db.read() as reader:
            await _require_own_on_every_branch(reader, actor, old)
        await self._correct_reply(timeline.id, old, text, actor)

    async def _post_deleted(self, incoming: InboxMessage, message_id: int) -> None:
        if incoming.message_id == message_id and time.time() < incoming.at + PROXY_DELETES_WITHIN:
            async with self._db.write() as tx:
                await inbox.mark_removed(tx, message_id)
            incoming = replace(incoming, removed=True)
        if incoming.shown_by == message_id:
            await self._reword(incoming.message_id, "", "", ())

    async def _reword(
        self, message_id: int, text: str, direction: str, pictures: Sequence[int]
    ) -> None:
        async with self._db.write() as tx:
            await inbox.keep_pictures(tx, message_id, pictures)
            await inbox.reword(tx, message_id, text, direction)
            incoming = await inbox.get(tx, message_id)
            turn = await turns.get(tx, incoming.turn_id) if incoming and incoming.turn_id else None
        # Discord also reports an edit when it has merely unfurled a link.
        if incoming and turn and (turn.text, turn.direction) != (text, direction):
            async with self._workers.hold(incoming.timeline_id):
                await self._correct(turn, text, direction)

    async def _correct_reply(
        self, timeline_id: int, turn: Turn, text: str, editor: Actor | None = None
    ) -> None:
        async with self._workers.hold(timeline_id):
            for timeline in await self._correct(turn, text, "", editor):
                if text:
                    await self._display.swap(timeline, turn, replace(turn, text=text))
                else:
                    await self._display.surface.strike(timeline, [turn])

    async def _correct(
        self, turn: Turn, text: str, direction: str, editor: Actor | None = None
    ) -> Sequence[Timeline]:
        """Returns the timelines that have a place and hold the turn."""
        async with self._db.write() as tx:
            holding = await correct(tx, turn, text, direction, editor.user_id if editor else None)
            if editor:
                await editors.add(tx, turn.id, editor.user_id, turn.id)
                for timeline in holding:
                    await note_stepping_in(tx, editor, timeline, "edit a reply")
        self.announce(holding)
        return [timeline for timeline in holding if timeline.place]

    def announce(self, corrected: Sequence[Timeline]) -> None:
        for timeline in corrected:
            self._events.timeline_changed(timeline)
            self._workers.wake(timeline.id)  # a reply under way there is now stale


async def correct(
    tx: Writer, turn: Turn, text: str, direction: str, by: int | None = None
) -> list[Timeline]:
    """Returns the timelines that hold the turn, to `announce` after the commit."""
    if turn.kind.traits.incidental:  # nothing is derived from it
        await turns.correct(tx, turn, text, direction)
        await images.drop_blanked(tx, turn.story_id)
    elif turn.is_private:
        for copy in await whispers.copies(tx, turn):
            await turns.correct(tx, copy, text, direction)
            await stops.forget_words(tx, copy.id)
    else:
        await drop_derived(tx, turn)
        await turns.correct(tx, turn, text, direction)
        await recall_index.forget_turns(tx, [turn])
        await states.forget_turn(tx, turn, by)
    holding = [
        timeline
        for timeline in await timelines.of_story(tx, turn.story_id)
        if await turns.is_on_path(tx, timeline.id, turn)
    ]
    for timeline in holding:
        await _drop_idle_reply(tx, timeline, turn)
    return holding


async def _may_edit(tx: Reader, incoming: InboxMessage) -> bool:
    """An edit is no way round a block or a removal, nor brings back what a moderator removed."""
    if await reports.was_removed(tx, incoming.message_id, incoming.repost_id):
        return False
    seat = await seats.get(tx, incoming.timeline_id, incoming.author_id)
    if seat and seat.standing is Standing.DECLINED:
        return False
    realm = (await timelines.get(tx, incoming.timeline_id)).realm
    return await is_welcome(tx, Actor(realm, incoming.author_id, ""))


async def _require_own_on_every_branch(tx: Reader, actor: Actor, turn: Turn) -> None:
    """Owning a branch gives no right to rewrite the story that it was taken from."""
    if actor.moderates:
        return
    home_id, first = await trees.home_timeline(tx, turn), turn
    for timeline in await timelines.of_story(tx, turn.story_id):
        holds = await turns.is_on_path(tx, timeline.id, turn)
        if holds:
            await require_own_doings(tx, actor, timeline, turn.depth, answered=True)
            depth = await turns.latest_post_depth(tx, timeline.id, turn.depth) or turn.depth
            (first,) = await turns.on_path(tx, timeline.id, depth, depth)
        away_from_home = timeline.id == home_id and timeline.owner_id != actor.user_id
        if away_from_home and not (holds and await seats.plays(tx, timeline, actor.user_id)):
            raise NotAllowed(_SHARED)
    if await trees.others_built_on(tx, first, actor.user_id):
        raise NotAllowed(_SHARED)


async def _drop_idle_reply(tx: Writer, timeline: Timeline, corrected: Turn) -> None:
    """No reply is owed to a post that has been deleted."""
    if (
        timeline.pending
        and corrected.id == timeline.head_id
        and not corrected.kind.traits.incidental
        and not unanswered(await recent(tx, timeline))
    ):
        await timelines.owe(tx, timeline.id, None)


async def drop_deleted_partial_reply(tx: Writer, message_id: int) -> list[Timeline]:
    """A reply that somebody deletes before it is finished is not shown again.

    Nothing may be writing the reply. Returns the timelines to `announce` after the commit.
    """
    partial_reply = await messages.live_partial_reply(tx, message_id)
    if partial_reply is None:
        return []
    await messages.condemn(tx, await messages.partial_replies(tx, partial_reply.timeline_id))
    timeline = await timelines.get(tx, partial_reply.timeline_id)
    stored = timeline.undelivered and not (timeline.pending and timeline.pending.retake)
    if stored and (turn := await turns.latest_by_character(tx, timeline.id)):
        await timelines.set_undelivered(tx, timeline.id, False)
        return await correct(tx, turn, "", "")
    await timelines.owe(tx, timeline.id, None)
    return []
