"""Reading a story's state, and correcting it by hand: /story status and /story set."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import shorten

from bot.domain.names import pick
from bot.domain.realms import Actor
from bot.domain.relationships import Pair, Relationship
from bot.domain.setups import Character, Player, Setup
from bot.domain.state import (
    MAX_ITEM,
    RELATIONSHIP_FIELDS,
    WORLD_FIELDS,
    Edit,
    Reading,
    State,
    checked_value,
    field_named,
    fold,
)
from bot.domain.summaries import Summary, top_level
from bot.domain.timelines import Timeline
from bot.domain.turns import LONGEST_BEAT, Kind, TurnContent
from bot.engine.access import as_player
from bot.engine.events import Events
from bot.engine.reply.worker import TimelineWorkers
from bot.engine.safety.filters import Filters
from bot.engine.stories.players import persona_of
from bot.engine.surface import Surface
from bot.engine.transfer.visibility import readable_from
from bot.engine.turns import append, setup_of, take_in
from bot.errors import Refusal
from bot.prompt.layout import Layout
from bot.prompt.state import choose_summaries, describe_state
from bot.prompt.story import Story
from bot.store import states, summaries, timelines, turns
from bot.store.db.interface import Database, Reader
from bot.store.states import first_state, history, is_behind

STAYS_TOLD = 4  # a character's latest
TIMELINES_SEARCHED = 100

CHART_POINTS = 40


async def state_at(tx: Reader, timeline: Timeline, depth: int) -> State:
    """The last snapshot, and then edits and any readings that a correction left unfolded."""
    state, changes = await _unfolded_at(tx, timeline, depth)
    return await asyncio.to_thread(fold, state, changes) if changes else state


async def _unfolded_at(
    tx: Reader, timeline: Timeline, depth: int
) -> tuple[State, list[Reading | Edit | None]]:
    after, state = await states.latest(tx, timeline, depth)
    later = await states.unfolded(tx, timeline.id, after, depth, depth + 1, known_only=True)
    return state, [change for beat in later for change in (beat.reading, beat.edit)]


async def records_for(
    db: Database, timeline: Timeline, story: Story, layout: Layout
) -> tuple[str, list[str]]:
    """The state and the summaries, as a prompt has them. It waits for no worker or model."""

    async def read(tx: Reader) -> tuple[State, list[Reading | Edit | None], list[str]]:
        state, changes = await _unfolded_at(tx, timeline, story.head.depth)
        return state, changes, await _summaries(tx, timeline, story, layout)

    state, changes, told = await db.reading(read)
    state = await asyncio.to_thread(fold, state, changes) if changes else state
    return describe_state(story, state, layout.shares.state), told


async def _summaries(tx: Reader, timeline: Timeline, story: Story, layout: Layout) -> list[str]:
    """Of the beats that begin before the window, as far as the character wholly witnessed them."""
    start = layout.carried.window_start
    if not start:
        return []
    beats = await summaries.beats_before(tx, timeline.id, start)
    end = min(story.head.depth, start + LONGEST_BEAT)
    stays = story.setup.stays_known(story.character_id)
    found: list[Summary] = []
    for stay in stays[-STAYS_TOLD:]:
        last = end if stay.last is None else min(end, stay.last)
        found += await summaries.at_edges(tx, timeline, stay.first, last, top_level(beats))
    before_window = [each for each in found if each.span.beat < beats]
    return choose_summaries(before_window, layout.shares.summaries)


async def inherited(tx: Reader, actor: Actor, setup: Setup) -> State:
    """The values, without the reasons, that each pair had in the timeline where it last played."""
    player, state = setup.player(actor.user_id) or setup.players[0], State()
    wanted = {Pair.of(player, character.id) for character in setup.cast}
    played = [t for t in await timelines.of_owner(tx, actor.realm, actor.user_id) if t.depth]
    for timeline in played[:TIMELINES_SEARCHED]:
        if not wanted:
            break
        then = await turns.setup_at(tx, timeline.head_id)
        met = {Pair.of(each, stay.character_id) for each in then.players for stay in then.stays}
        for pair in sorted(wanted & met):
            bond = (await state_at(tx, timeline, timeline.depth)).relationship(pair)
            state = state.with_relationship(bond.but(reasons=()))
        wanted -= met
    return state


@dataclass(frozen=True)
class StatusReport:
    """The state as one player is shown it: the world, and their own relationships."""

    timeline: Timeline
    player: Player
    world: dict[str, list[str]]  # by label; only the fields that hold something
    bonds: Sequence[tuple[Character, Relationship]]  # the one that was asked about comes first
    course: Sequence[Relationship]  # of that one, from the first scene to now
    behind: bool  # the latest turns are still to be read

    @property
    def advice(self) -> str:
        waiting = "The latest turns are still being read. " if self.behind else ""
        return f"{waiting}/story set corrects any of this."


class Status:
    def __init__(
        self,
        db: Database,
        workers: TimelineWorkers,
        surface: Surface,
        filters: Filters,
        events: Events,
    ) -> None:
        self._db = db
        self._surface = surface
        self._filters = filters
        self._workers = workers
        self._events = events

    async def of(self, timeline: Timeline, depth: int | None = None) -> State:
        async with self._db.read() as tx:
            return await state_at(tx, timeline, timeline.depth if depth is None else depth)

    async def report(
        self, actor: Actor, place_id: int, character: str | None = None
    ) -> StatusReport:
        async with self._db.read() as tx:
            timeline = await as_player(tx, actor, place_id)
            head = await turns.get(tx, timeline.head_id)
            setup = await setup_of(tx, timeline)
            first = _named(setup, character) if character else setup.acquaintances[0]
            state = await state_at(tx, timeline, timeline.depth)
            start = await first_state(tx, timeline.story_id)
            past = await history(tx, timeline, head.beat // CHART_POINTS + 1)
            since = await readable_from(tx, actor.user_id, timeline)
            behind = await is_behind(tx, timeline.id)
            player = setup.player(actor.user_id) or Player(
                user_id=actor.user_id, persona=await persona_of(tx, actor)
            )
        cast = sorted(setup.acquaintances, key=lambda each: each != first)
        states = [start, *past] if past and past[-1] == state else [start, *past, state]
        seen = state.seen(lambda depth: depth >= since)
        return StatusReport(
            timeline=timeline,
            player=player,
            world={label: seen.texts(f) for f, label in WORLD_FIELDS.items() if seen.items(f)},
            bonds=[(each, state.relationship(Pair.of(player, each.id))) for each in cast],
            course=[each.relationship(Pair.of(player, first.id)) for each in states],
            behind=behind,
        )

    async def cast(self, actor: Actor, place_id: int) -> Sequence[Character]:
        async with self._db.read() as tx:
            return (await setup_of(tx, await as_player(tx, actor, place_id))).acquaintances

    async def set(
        self, actor: Actor, place_id: int, field: str, value: str, character: str | None = None
    ) -> str:
        """Adds the turn that sets a field, and says what the field now holds."""
        field = field_named(field)
        async with self._db.read() as tx:
            timeline = await as_player(tx, actor, place_id)
            await _edit(tx, timeline, actor, field, value, character)
        await self._filters.said(timeline, value, by=actor.user_id)
        async with self._workers.hold(timeline.id), self._db.write() as tx:
            timeline = await take_in(tx, timeline.id)
            content = await _edit(tx, timeline, actor, field, value, character)
            # It may be the first thing that a newcomer does, before the path knows of them.
            setup, setup_id = await setup_of(tx, timeline), None
            if setup != await turns.setup_at(tx, timeline.head_id):
                setup_id = await turns.add_setup(tx, timeline.story_id, setup)
            timeline = await append(tx, timeline, content, setup_id)
            now = await _holds(tx, timeline, content)
        self._events.timeline_changed(timeline)
        if len(setup.players) > 1:  # a relationship's figures are that player's alone to see
            what = f"their {field}."
            if field not in RELATIONSHIP_FIELDS:
                short = shorten(content.text, MAX_ITEM, placeholder="…")
                what = f"{WORLD_FIELDS[field].lower()}: {short}"
            await self._surface.tell(timeline, f"✏️ {content.speaker} corrects {what}")
        return now


def _named(setup: Setup, name: str) -> Character:
    return pick(
        setup.acquaintances,
        name,
        lambda c: c.name,
        what="character",
        see="/story status",
        loose=True,
    )


async def _edit(
    tx: Reader, timeline: Timeline, actor: Actor, field: str, value: str, character: str | None
) -> TurnContent:
    setup = await setup_of(tx, timeline)
    value = checked_value(field, value, await state_at(tx, timeline, timeline.depth))
    player, about = setup.player(actor.user_id), None
    if field in RELATIONSHIP_FIELDS:
        if player is None:
            raise Refusal(f"Only someone who plays in this story has a {field} to set.")
        if not character and len(setup.acquaintances) > 1:
            names = ", ".join(each.name for each in setup.acquaintances)
            raise Refusal(f"Say which character's {field} you mean: {names}.")
        about = (_named(setup, character) if character else setup.acquaintances[0]).id
    name = player.name if player else actor.name
    return TurnContent(
        Kind.EDIT, name, value, time.time(), actor.user_id, field=field, character_id=about
    )


async def _holds(tx: Reader, timeline: Timeline, content: TurnContent) -> str:
    if character := (await setup_of(tx, timeline)).character(content.character_id):
        return f"{content.field.capitalize()} with {character.name}: {content.text}"
    texts = (await state_at(tx, timeline, timeline.depth)).texts(content.field)
    return f"{WORLD_FIELDS[content.field]}: {'; '.join(texts) or 'none'}"
