"""One reply, from the inbox to the screen."""

import asyncio
import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from cachetools import LRUCache

from bot.domain.budgets import paid_by
from bot.domain.cards import voice_of
from bot.domain.safety.filter import judge
from bot.domain.setups import Character, Setup
from bot.domain.timelines import Call, Timeline
from bot.domain.turns import UNPROMPTED, Kind, Line, Turn, next_turn
from bot.engine.budgets.rate_limit import Turnstile, payer_of
from bot.engine.calls.call import Switchboard
from bot.engine.catalogue.versions import Versions
from bot.engine.reply.context import Scenes, speaker_for
from bot.engine.reply.display import Screen
from bot.engine.reply.failures import Setbacks
from bot.engine.reply.speakers import Floor
from bot.engine.reply.stream import Writer
from bot.engine.reply.worker import Attempt, Interrupted
from bot.engine.safety.filters import Filters, Gate, reason
from bot.engine.turns import RECENT, setup_of, take_in
from bot.errors import NotFound
from bot.metrics import counted_reply
from bot.prompt.story import Prompt
from bot.store import payers, timelines, turns
from bot.store.db import interface
from bot.store.db.interface import Database

PROMPTS_KEPT = 200
_MOVED_ON = (Interrupted, NotFound, timelines.Stale)


class Replies:
    def __init__(
        self,
        db: Database,
        versions: Versions,
        scenes: Scenes,
        writer: Writer,
        screen: Screen,
        floor: Floor,
        filters: Filters,
        turnstile: Turnstile,
        switchboard: Switchboard,
        setbacks: Setbacks,
        on_reply: Callable[[Timeline], None],
    ) -> None:
        self._db = db
        self._switchboard = switchboard
        self._setbacks = setbacks
        self._filters = filters
        self._versions = versions
        self._scenes = scenes
        self._writer = writer
        self._screen = screen
        self._floor = floor
        self._turnstile = turnstile
        self._on_reply = on_reply
        self.prompts: LRUCache[int, Prompt] = LRUCache(PROMPTS_KEPT)  # by the reply's turn

    async def answer(self, timeline_id: int, attempt: Attempt) -> None:
        """Does whatever the timeline is owed. A failure is told to the player, never raised."""
        timeline = None
        try:
            timeline = await self._db.reading(timelines.get, timeline_id)
            if timeline.place is None:
                return
            # A take that Discord refuses must not stand in the way of the next one.
            if timeline.undelivered and not (timeline.call and timeline.call.retake):
                await self._catch_up(timeline)
            timeline = await self._db.writing(take_in, timeline_id)
            while timeline.call and not timeline.paused:
                if call := await self._when_due(timeline, timeline.call, attempt):
                    with paid_by(payer_of(timeline, call)), counted_reply(timeline, *_MOVED_ON):
                        await self._reply(timeline, call, attempt)
                timeline = await self._db.writing(take_in, timeline_id)
        except _MOVED_ON:
            pass  # whoever changed the story wakes it again
        except Exception as error:
            await self._setbacks.report(timeline_id, timeline, error)

    async def _catch_up(self, timeline: Timeline) -> None:
        """A story may have been moved to a stricter place than its latest reply was written for."""
        async with self._db.read() as tx:
            latest = await turns.latest_by_character(tx, timeline.id)
        in_force = await self._filters.ratings.of_story(timeline)
        notice = in_force.stopped
        if latest and (topic := judge(latest.text, in_force.rules)):
            notice = f"The latest reply is not shown here: {reason(topic, in_force)}."
        if notice:
            await self._screen.stage.tell(timeline, notice)
            await self._screen.delivered(timeline)
        else:
            await self._screen.catch_up(timeline)

    async def _when_due(self, timeline: Timeline, owed: Call, attempt: Attempt) -> Call | None:
        attempt.rest()
        call = await self._floor.decide(timeline, owed)
        if call is None or call.not_before != owed.not_before:
            async with self._db.write() as tx:
                await timelines.owe(tx, timeline.id, call and owed.but(not_before=call.not_before))
        if call and (wait := call.not_before - time.time()) > 0:
            await attempt.write(asyncio.sleep(wait))
        if call:
            await attempt.write(self._turnstile.pace(timeline, call))
        return call

    async def _reply(self, timeline: Timeline, call: Call, attempt: Attempt) -> None:
        setup, head, posters = await self._db.reading(_moment, timeline)
        character = speaker_for(setup, call)
        production = await self._versions.production(setup, character)
        card = production.card
        in_force = await self._filters.ratings.of_story(timeline, setup)
        in_force.require_cast()
        live = await self._switchboard.call_for(timeline, in_force.rules.rating)
        names = [card.called, card.name]
        others = _others(setup, character, posters, names)

        async def write(show: Callable[[str], None]) -> str:
            async with Gate(self._filters, in_force, show) as gate:
                text = await self._writer.write(
                    prompt, names, others, gate.update, aloud=bool(live)
                )
                await gate.finish(text)
            return text

        async with self._screen.stage.draft(timeline, production.speaker) as draft:
            attempt.draft = draft
            prompt = await attempt.write(
                self._scenes.prompt(timeline, call, in_force.rules, aloud=live is not None)
            )
            prompt = self._turnstile.route(prompt, head, call)
            if live:
                narrate = timeline.settings.actions == "narrate"
                attempt.draft = utterance = live.utterance(voice_of(card), draft, narrate=narrate)
                text = await attempt.write(utterance.deliver(write))
            else:
                text = await attempt.write(write(draft.update))
            unprompted = call.unprompted or (call.retake and head.field == UNPROMPTED)
            line = Line(Kind.REPLY, card.called, text, time.time(), character_id=character.id)
            line = replace(line, field=UNPROMPTED) if unprompted else line
            turn = await self._commit(timeline, head, call, line, prompt)
            await draft.finish(await self._screen.said(timeline, turn))
        if call.retake:
            await self._screen.strike_other_takes(timeline, turn)
        await self._screen.delivered(timeline, turn)

    async def _commit(
        self, timeline: Timeline, head: Turn, call: Call, line: Line, prompt: Prompt
    ) -> Turn:
        following = await self._floor.after(timeline, call, line.text)

        async def extend(tx: interface.Writer) -> tuple[Timeline, Turn]:
            parent = await turns.get(tx, head.parent_id) if call.retake and head.parent_id else head
            turn = next_turn(parent, line, carried=prompt.carried)
            extended = await timelines.extend(tx, timeline, turn)
            await payers.note_turns(tx, [turn.id], payer_of(timeline, call).user_id)
            await timelines.set_undelivered(tx, timeline.id, True)
            if following:
                await timelines.owe(tx, timeline.id, following)
            return extended, turn

        timeline, turn = await self._db.writing(extend)
        self.prompts[turn.id] = prompt
        self._on_reply(timeline)
        return turn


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
