"""What the records say at one turn. None of this waits for the chronicler or calls a model."""

import asyncio

from bot.domain.realms import Actor
from bot.domain.setups import Setup
from bot.domain.state import State
from bot.domain.state_edits import Edit
from bot.domain.state_readings import Reading, fold
from bot.domain.state_relationships import Pair
from bot.domain.summaries import Summary, top_level
from bot.domain.timelines import Timeline
from bot.domain.turns import LONGEST_BEAT
from bot.prompt.layout import Layout
from bot.prompt.state import choose_summaries, describe_state
from bot.prompt.story import Story
from bot.store import states, summaries, timelines, turns
from bot.store.db.interface import Database, Reader

STAYS_TOLD = 4  # a character's latest
TIMELINES_SEARCHED = 100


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
    """The state and the summaries, as a prompt has them."""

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
    stays = [stay for stay in story.setup.stays if stay.character_id == story.character_id]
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
