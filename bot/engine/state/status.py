"""Reading a story's state, and correcting it by hand: /story status and /story set."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import shorten

from bot.domain.earlier import Earlier, carried_on
from bot.domain.names import pick
from bot.domain.realms import Actor
from bot.domain.relationships import Pair, Relationship
from bot.domain.setups import Character, Player, Setup
from bot.domain.state import (
    MAX_ITEM,
    RELATIONSHIP_FIELDS,
    WORLD_FIELDS,
    State,
    checked_value,
    field_named,
)
from bot.domain.timelines import Timeline
from bot.domain.turns import Kind, TurnContent
from bot.engine.access import as_player
from bot.engine.events import Events
from bot.engine.reply.worker import TimelineWorkers
from bot.engine.safety.filters import Filters
from bot.engine.state.folding import state_at
from bot.engine.state.records import Records
from bot.engine.stories.players import persona_of
from bot.engine.surface import Surface
from bot.engine.transfer.visibility import readable_from
from bot.engine.turns import append, setup_of, take_in
from bot.errors import Refusal
from bot.store import turns
from bot.store.db.interface import Database, Reader
from bot.store.states import first_state, history, is_behind

CHART_POINTS = 40
NOT_STARTED = "The card has not been read for where you start, so these are a guess."


@dataclass(frozen=True)
class StatusReport:
    """The state as one player is shown it: the world, and their own relationships."""

    timeline: Timeline
    player: Player
    world: dict[str, list[str]]  # by label; only the fields that hold something
    bonds: Sequence[tuple[Character, Relationship]]  # the one that was asked about comes first
    course: Sequence[Relationship]  # of that one, from the first scene to now
    behind: bool  # the latest turns are still to be read

    def lines(self, bond: Relationship) -> list[str]:
        """How one relationship stands. Not what the character wants or hides: that is for play."""
        if not (bond.started or bond.is_played or bond.by_hand or bond.reasons):
            return [bond.standing, bond.values_told, NOT_STARTED]
        lines = [bond.standing + f" ({bond.kind})" * (bond.kind != "open"), bond.values_told]
        if bond.mending:
            wrong = f": {bond.wrong.text}" if bond.wrong else "."
            lines.append(f"{'Being mended' if bond.mended else 'To be mended'}{wrong}")
        return lines

    def details(self, bond: Relationship) -> list[str]:
        """The latest first."""
        shown = {each.text for each in bond.reasons} | {bond.wrong.text if bond.wrong else ""}
        moments = (f"Remembered: {m.text}" for m in reversed(bond.moments) if m.text not in shown)
        return [*(each.told for each in reversed(bond.reasons)), *moments]

    @property
    def advice(self) -> str:
        waiting = "The latest turns are still being read. " if self.behind else ""
        return f"{waiting}/story set corrects any of this."


class Status:
    def __init__(
        self,
        db: Database,
        workers: TimelineWorkers,
        records: Records,
        surface: Surface,
        filters: Filters,
        events: Events,
    ) -> None:
        self._db = db
        self._records = records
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
            start = await first_state(tx, timeline.story_id)
            past = await history(tx, timeline, head.beat // CHART_POINTS + 1)
            since = await readable_from(tx, actor.user_id, timeline)
            behind = await is_behind(tx, timeline.id)
            player = setup.player(actor.user_id) or Player(
                user_id=actor.user_id, persona=await persona_of(tx, actor)
            )
        known = await self._records.at(timeline, setup, timeline.depth)
        state, pair = known.state, Pair.of(player, first.id)
        seen = carried_on(state.seen(lambda depth: depth >= since), known.earlier)
        cast = sorted(setup.acquaintances, key=lambda each: each != first)
        course = [each.relationship(pair) for each in (start, *past)]
        if not past or course[-1] != state.relationship(pair):
            course.append(state.relationship(pair))
        # What came before the start was known is drawn at the first values that count from it.
        begun = next((each for each in course if each.started), None)
        course = [
            begun if begun and not (each.started or each.is_played) else each for each in course
        ]
        return StatusReport(
            timeline=timeline,
            player=player,
            world={label: seen.texts(f) for f, label in WORLD_FIELDS.items() if seen.items(f)},
            bonds=[(each, seen.relationship(Pair.of(player, each.id))) for each in cast],
            course=course,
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
            setup = await setup_of(tx, timeline)
        known = await self._records.at(timeline, setup, timeline.depth)
        value = checked_value(field, value, carried_on(known.state, known.earlier))
        _edit(setup, actor, field, value, character)
        await self._filters.said(timeline, value, by=actor.user_id)
        async with self._workers.hold(timeline.id), self._db.write() as tx:
            timeline = await take_in(tx, timeline.id)
            # It may be the first thing that a newcomer does, before the path knows of them.
            setup, setup_id = await setup_of(tx, timeline), None
            content = _edit(setup, actor, field, value, character)
            if setup != await turns.setup_at(tx, timeline.head_id):
                setup_id = await turns.add_setup(tx, timeline.story_id, setup)
            timeline = await append(tx, timeline, content, setup_id)
            now = await _holds(tx, timeline, content, known.earlier)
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


def _edit(setup: Setup, actor: Actor, field: str, value: str, character: str | None) -> TurnContent:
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


async def _holds(
    tx: Reader, timeline: Timeline, content: TurnContent, earlier: Sequence[Earlier]
) -> str:
    if character := (await setup_of(tx, timeline)).character(content.character_id):
        return f"{content.field.capitalize()} with {character.name}: {content.text}"
    texts = carried_on(await state_at(tx, timeline, timeline.depth), earlier).texts(content.field)
    return f"{WORLD_FIELDS[content.field]}: {'; '.join(texts) or 'none'}"
