"""What a character in a sequel knows of the stories before it."""

from bot.domain.earlier import Earlier
from bot.domain.sequels import STORIES_KNOWN, Follows
from bot.domain.setups import Player, Setup
from bot.domain.summaries import Summary, top_level
from bot.domain.timelines import Timeline
from bot.engine.memories.select import is_alone
from bot.engine.state.folding import state_at
from bot.engine.surface import Surface
from bot.errors import NotFound
from bot.store import memories, states, stops, summaries, timelines, turns, whispers
from bot.store.db.interface import Database, Reader

STAYS_TOLD = 4  # a character's latest
LAST_TURNS = 4


async def earlier_stories(
    db: Database, surface: Surface, timeline: Timeline, setup: Setup, character_id: int
) -> list[Earlier]:
    """Oldest first, and only what the character witnessed, and this story's readers may hear."""
    if (player := next((each for each in setup.players if each.follows), None)) is None:
        return []
    if setup.is_narrator(character_id):
        character_id = setup.stays[0].character_id
    alone = await is_alone(db, surface, timeline, setup)
    audience = timeline.place.audience if timeline.place else None
    found: list[Earlier] = []
    async with db.read() as tx:
        consents = await memories.consents(tx, timeline, player.user_id)
        while player and (link := player.follows) and len(found) < STORIES_KNOWN:
            if (first := link.open_from(audience, alone=alone, consents=consents)) is None:
                break
            try:
                before = await timelines.get(tx, link.timeline_id)
            except NotFound:  # it has been deleted
                break
            if await stops.of_timeline(tx, before):
                break
            story, player = await _story(tx, before, link, player, character_id, first)
            found.insert(0, story)
    return found


async def _story(
    tx: Reader, timeline: Timeline, link: Follows, player: Player, character_id: int, first: int
) -> tuple[Earlier, Player | None]:
    """With the player as they were there, who may follow another in turn."""
    end = await turns.get(tx, await states.last_until(tx, timeline.id, link.turn_id))
    setup = await turns.setup(tx, end.setup_id)

    def knows(depth: int) -> bool:
        return depth >= first and setup.witnessed(character_id, depth)

    told = await witnessed_summaries(tx, timeline, setup, character_id, first, end.depth)
    last = await states.readable(tx, timeline.id, end.depth - 2 * LAST_TURNS, end.depth)
    last = [turn for turn in last if turn.by_character or turn.author_id == player.user_id]
    ending = [turn for turn in last if turn.text and knows(turn.depth)][-LAST_TURNS:]
    state = (await state_at(tx, timeline, end.depth)).seen(knows)
    private = await whispers.of_character(tx, timeline.id, character_id, first, end.depth)
    private = [turn for turn in private if turn.author_id == player.user_id]
    return Earlier(told, ending, state, private), setup.player(player.user_id)


async def witnessed_summaries(
    tx: Reader, timeline: Timeline, setup: Setup, character_id: int, first: int, last: int
) -> list[Summary]:
    """Enough to tell all between two depths that the character was wholly there for."""
    level = top_level(await summaries.beats_before(tx, timeline.id, last + 1))
    found: list[Summary] = []
    for stay in setup.stays_known(character_id)[-STAYS_TOLD:]:
        end = last if stay.last is None else min(last, stay.last)
        found += await summaries.at_edges(tx, timeline, max(first, stay.first), end, level)
    return found
