"""One reply, from the inbox to the player."""

import asyncio
import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from cachetools import LRUCache

from bot.domain.budgets import paid_by
from bot.domain.cards import voice_of
from bot.domain.safety.filter import judge
from bot.domain.setups import Character, Setup
from bot.domain.timelines import PendingReply, Timeline
from bot.domain.turns import JOINS_IN, UNPROMPTED, Kind, Turn, TurnContent, next_turn
from bot.engine.budgets.rate_limit import RateLimiter, payer_of
from bot.engine.calls.call import ActiveCalls
from bot.engine.catalogue.versions import Versions
from bot.engine.events import Events
from bot.engine.reply.context import PromptContext, speaker_for
from bot.engine.reply.display import TurnDisplay
from bot.engine.reply.failures import ReplyFailures
from bot.engine.reply.overhearing import Overhearing
from bot.engine.reply.proxies import wear_personas
from bot.engine.reply.speakers import SpeakerSelector
from bot.engine.reply.stream import ReplyStreamer, Written
from bot.engine.reply.waiting import Waiting
from bot.engine.reply.worker import Attempt, Interrupted
from bot.engine.safety.filters import Filters, StreamFilter, reason
from bot.engine.turns import RECENT, setup_of, take_in
from bot.engine.writing_first.sending import FirstMessages, note_sent
from bot.errors import NotFound
from bot.metrics import counted_reply
from bot.prompt.story import Prompt
from bot.prompt.token_budget import calibrated
from bot.store import payers, timelines, turns
from bot.store.db import interface
from bot.store.db.interface import Database

PROMPTS_KEPT = 200
_MOVED_ON = (Interrupted, NotFound, timelines.Stale)


class ReplyPipeline:
    def __init__(
        self,
        db: Database,
        versions: Versions,
        context: PromptContext,
        streamer: ReplyStreamer,
        display: TurnDisplay,
        selector: SpeakerSelector,
        waiting: Waiting,
        filters: Filters,
        rate_limiter: RateLimiter,
        active_calls: ActiveCalls,
        failures: ReplyFailures,
        overhearing: Overhearing,
        firsts: FirstMessages,
        events: Events,
    ) -> None:
        self._db = db
        self._active_calls = active_calls
        self._failures = failures
        self._overhearing = overhearing
        self._firsts = firsts
        self._filters = filters
        self._versions = versions
        self._context = context
        self._streamer = streamer
        self._display = display
        self._selector = selector
        self._waiting = waiting
        self._rate_limiter = rate_limiter
        self._events = events
        self.prompts: LRUCache[int, Prompt] = LRUCache(PROMPTS_KEPT)  # by the reply's turn

    async def answer(self, timeline_id: int, attempt: Attempt) -> None:
        """Does whatever the timeline is owed. A failure is told to the player, never raised."""
        timeline = None
        try:
            timeline = await self._db.reading(timelines.get, timeline_id)
            if timeline.place is None:
                await self._waiting.over(timeline_id)
                return
            timeline = await self._firsts.without_stale(timeline)
            # A take that Discord refuses must not stand in the way of the next one.
            if timeline.undelivered and not (timeline.pending and timeline.pending.retake):
                await self._catch_up(timeline)
            timeline = await self._db.writing(_take_in, timeline_id)
            while timeline.pending and not timeline.paused:
                if pending := await self._when_due(timeline, timeline.pending, attempt):
                    with paid_by(payer_of(timeline, pending)), counted_reply(timeline, *_MOVED_ON):
                        await self._reply(timeline, pending, attempt)
                timeline = await self._db.writing(_take_in, timeline_id)
        except (Interrupted, timelines.Stale):
            return  # whoever changed the story wakes it again
        except NotFound:
            pass
        except Exception as error:
            await self._failures.report(timeline_id, timeline, error)
        await self._waiting.over(timeline_id)

    async def _catch_up(self, timeline: Timeline) -> None:
        """A story may have been moved to a stricter place than its latest reply was written for."""
        async with self._db.read() as tx:
            latest = await turns.latest_by_character(tx, timeline.id)
        in_force = await self._filters.ratings.of_story(timeline)
        notice = in_force.stopped
        if latest and (topic := judge(latest.text, in_force.rules)):
            notice = f"The latest reply is not shown here: {reason(topic, in_force)}."
        if notice:
            await self._display.surface.tell(timeline, notice)
            await self._display.delivered(timeline)
        else:
            await self._display.catch_up(timeline)

    async def _when_due(
        self, timeline: Timeline, owed: PendingReply, attempt: Attempt
    ) -> PendingReply | None:
        attempt.rest()
        decision = await self._selector.decide(timeline, owed)
        if decision.renamed and await wear_personas(self._db, timeline, attempt):
            self._events.timeline_changed(timeline)
            return None  # it is still owed, and is decided afresh
        if decision.pending is None:
            await self._db.writing(timelines.owe, timeline.id, None)
            return None
        pending, held_until = decision.pending, owed.not_before
        if decision.wait_until:
            held_until = await self._waiting.for_all(timeline, owed, decision.wait_until, attempt)
        await self._waiting.over(timeline.id)
        if (wait := held_until - time.time()) > 0:
            await attempt.write(asyncio.sleep(wait))
        await attempt.write(self._rate_limiter.pace(timeline, pending))
        return pending

    async def _reply(self, timeline: Timeline, pending: PendingReply, attempt: Attempt) -> None:
        setup, head, posters = await self._db.reading(_moment, timeline)
        if pending.retake:
            pending = pending.but(reason=head.reason)
        field = _why_unasked(pending, head)
        character = speaker_for(setup, pending)
        loaded = await self._versions.load_character(setup, character)
        card = loaded.card
        in_force = await self._filters.ratings.of_story(timeline, setup)
        in_force.require_cast()
        if not head.text:  # the model writes a first scene that was only a picture
            await self._display.show_cards_pictures(timeline, head)
        live = await self._active_calls.call_for(timeline, in_force.rules.rating)
        names = [card.called, card.name]
        overheard = None
        if timeline.binding:
            overheard = await attempt.write(
                self._overhearing.for_reply(timeline, pending, head, character.id, in_force)
            )
            posters |= {each.name for each in overheard.all_lines} if overheard else set()
        others = _others(setup, character, posters, names)

        written = Written("", None)

        async def write(show: Callable[[str], None]) -> str:
            nonlocal written
            async with StreamFilter(self._filters, in_force, show) as stream_filter:
                written = await self._streamer.write(
                    prompt, names, others, stream_filter.update, aloud=bool(live)
                )
                await stream_filter.finish(f"{written.text}\n{written.for_model}".strip())
            return written.text

        # What is said in a call is not typed.
        place = (
            replace(timeline, settings=timeline.settings.but(style="scene")) if live else timeline
        )
        async with self._display.surface.stream_reply(place, loaded.speaker) as streaming:
            attempt.streaming = streaming
            prompt = await attempt.write(
                self._context.prompt(
                    timeline,
                    pending,
                    in_force.rules,
                    aloud=live is not None,
                    whispers=field in ("", UNPROMPTED),  # or it might choose one as its subject
                    overheard=overheard,
                )
            )
            routed = self._rate_limiter.route(prompt, head, pending)
            prompt, is_usual_model = routed, routed is prompt
            if live:
                narrate = timeline.settings.actions == "narrate"
                attempt.streaming = spoken_reply = live.spoken_reply(
                    voice_of(card), streaming, narrate=narrate
                )
                text = await attempt.write(spoken_reply.deliver(write))
            elif pending.reason:
                text = await attempt.write(self._firsts.write(timeline, pending, write))
            else:
                text = await attempt.write(write(streaming.update))
            if is_usual_model:
                scale = calibrated(prompt.carried.token_scale, written.scale)
                prompt = replace(prompt, carried=prompt.carried.but(token_scale=scale))
            content = TurnContent(
                Kind.REPLY, card.called, text, time.time(), field=field, character_id=character.id
            )
            if text == written.text:  # in a call, only what was heard is kept
                content = replace(content, for_model=written.for_model)
            await self._overhearing.confirm(timeline, pending)
            turn = await self._commit(timeline, head, pending, content, prompt)
            await streaming.finish(await self._display.turn_to_show(place, turn))
        if pending.retake:
            await self._display.strike_other_takes(timeline, turn)
        await self._display.delivered(timeline, turn)

    async def _commit(
        self,
        timeline: Timeline,
        head: Turn,
        pending: PendingReply,
        content: TurnContent,
        prompt: Prompt,
    ) -> Turn:
        alone = pending.reason and not pending.speakers[1:]  # a first message sets off no others
        following = None if alone else await self._selector.after(timeline, pending, content.text)

        async def extend(tx: interface.Writer) -> tuple[Timeline, Turn]:
            parent = (
                await turns.get(tx, head.parent_id) if pending.retake and head.parent_id else head
            )
            turn = next_turn(parent, content, carried=prompt.carried)
            extended = await timelines.extend(tx, timeline, turn)
            await payers.note_turns(tx, [turn.id], payer_of(timeline, pending).user_id)
            await timelines.set_undelivered(tx, timeline.id, True)
            if pending.first_try:
                await note_sent(tx, timeline, extended, pending)
            if following:
                await timelines.owe(tx, timeline.id, following)
            return extended, turn

        timeline, turn = await self._db.writing(extend)
        self._overhearing.rooms.spoke(timeline, turn, pending.asker)
        if not (prompt.has_whispers or prompt.has_overheard):  # these are for /story prompt
            self.prompts[turn.id] = prompt
        self._events.timeline_changed(timeline)
        return turn


def _why_unasked(pending: PendingReply, head: Turn) -> str:
    """The `field` of the reply. Another take keeps that of the last."""
    if pending.retake and head.is_unprompted:
        return head.field
    if not pending.unprompted:
        return ""
    return JOINS_IN if pending.joins_in else pending.reason or UNPROMPTED


async def _take_in(tx: interface.Writer, timeline_id: int) -> Timeline:
    """Where a post would begin a wait for all, the round that is under way ends first."""
    timeline = await timelines.get(tx, timeline_id)
    if timeline.pending and timeline.pending.spoken and timeline.settings.turns == "wait for all":
        return timeline
    return await take_in(tx, timeline_id)


async def _moment(tx: interface.Reader, timeline: Timeline) -> tuple[Setup, Turn, set[str]]:
    posters = await turns.posters(tx, timeline.id, timeline.depth - RECENT)
    return await setup_of(tx, timeline), await turns.get(tx, timeline.head_id), posters


def _others(
    setup: Setup, character: Character, posters: set[str], names: Sequence[str]
) -> list[str]:
    others = [player.name for player in setup.players]
    others += [each.name for each in setup.cast if each != character]
    # A proxy, or a persona since changed, posts under a name that the setup does not hold.
    return others + sorted(posters - {*others, *names, ""})
