"""A story's records, with what its relationships start from and what earlier stories left."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from cachetools import TTLCache

from bot.domain.arcs import Start
from bot.domain.cards import Card
from bot.domain.earlier import Earlier
from bot.domain.relationships import Pair
from bot.domain.setups import Setup
from bot.domain.state import State, fold
from bot.domain.timelines import Timeline
from bot.domain.turns import LONGEST_BEAT
from bot.engine.catalogue.versions import Versions
from bot.engine.state.earlier import earlier_stories, witnessed_summaries
from bot.engine.state.starts import starts_of
from bot.engine.surface import Surface
from bot.prompt.layout import Layout
from bot.prompt.state import choose_summaries
from bot.prompt.story import Story
from bot.store import states, summaries
from bot.store.db.interface import Database, Reader

KEPT, KEPT_SECONDS = 1000, 600


@dataclass(frozen=True)
class Known:
    state: State  # with the starts, but without what the earlier stories leave
    starts: Mapping[Pair, Start]
    earlier: Sequence[Earlier]
    cards: Mapping[int, Card]  # of those whom players have relationships with


class Records:
    def __init__(self, db: Database, versions: Versions, surface: Surface) -> None:
        self._db = db
        self._versions = versions
        self._surface = surface
        self._looked_up: TTLCache[object, Mapping[Pair, Start]] = TTLCache(KEPT, KEPT_SECONDS)

    async def at(
        self, timeline: Timeline, setup: Setup, depth: int, character_id: int | None = None
    ) -> Known:
        state, changes = await self._db.reading(states.known, timeline, depth)
        state = await asyncio.to_thread(fold, state, changes) if changes else state
        return await self.around(timeline, setup, state, character_id)

    async def around(
        self, timeline: Timeline, setup: Setup, state: State, character_id: int | None = None
    ) -> Known:
        """Earlier stories are as that character knows them, or else the story's first."""
        cards = {
            each.id: (await self._versions.load_character(setup, each)).card
            for each in setup.acquaintances
        }
        starts = await self._starts(timeline, setup, state, cards, for_reply=bool(character_id))
        for pair, start in starts.items():
            state = state.with_relationship(state.relationship(pair).begun(start))
        knower = character_id or setup.stays[0].character_id
        earlier = await earlier_stories(self._db, self._surface, timeline, setup, knower)
        return Known(state, starts, earlier, cards)

    async def _starts(
        self,
        timeline: Timeline,
        setup: Setup,
        state: State,
        cards: Mapping[int, Card],
        *,
        for_reply: bool,
    ) -> Mapping[Pair, Start]:
        """A player who never posts has no first beat, and is not looked up for every reply."""
        pairs = (Pair.of(player, each) for player in setup.players for each in cards)
        if not (waiting := tuple(b for b in map(state.relationship, pairs) if not b.started)):
            return {}
        known = tuple((bond.pair, bond.is_played) for bond in waiting)
        key = (timeline.id, setup.cast, known)
        if not for_reply or (starts := self._looked_up.get(key)) is None:
            async with self._db.read() as tx:
                starts = await starts_of(tx, timeline, setup, state, cards)
            self._looked_up[key] = starts
        return starts

    async def summaries(self, timeline: Timeline, story: Story, layout: Layout) -> list[str]:
        """Of the beats that begin before the window."""
        if not layout.carried.window_start:
            return []
        return await self._db.reading(_before_window, timeline, story, layout)


async def _before_window(tx: Reader, timeline: Timeline, story: Story, layout: Layout) -> list[str]:
    start = layout.carried.window_start
    beats = await summaries.beats_before(tx, timeline.id, start)
    end = min(story.head.depth, start + LONGEST_BEAT)
    found = await witnessed_summaries(tx, timeline, story.setup, story.character_id, 0, end)
    return choose_summaries([s for s in found if s.span.beat < beats], layout.shares.summaries)
