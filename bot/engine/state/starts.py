"""Where each relationship starts: as an earlier story left it, or else as the card says."""

from collections.abc import Mapping

from bot.domain.arcs import Start
from bot.domain.cards import Card
from bot.domain.realms import Realm
from bot.domain.relationships import Pair, Relationship
from bot.domain.setups import Setup
from bot.domain.state import State
from bot.domain.timelines import Timeline
from bot.engine.state.folding import state_at
from bot.errors import NotFound
from bot.store import states, timelines, turns
from bot.store.db.interface import Reader

TIMELINES_SEARCHED = 20  # of those that the character has been in


async def inherited(tx: Reader, realm: Realm, pair: Pair, story_id: int) -> Relationship | None:
    """As the pair stood where it last played, other than in that story."""
    searched = (realm, pair.user_id, pair.character_id, story_id, TIMELINES_SEARCHED)
    for timeline_id in await states.played_with(tx, *searched):
        if bond := await left_in(tx, await timelines.get(tx, timeline_id), pair):
            return bond
    return None


async def left_in(tx: Reader, timeline: Timeline, pair: Pair) -> Relationship | None:
    """Without any words. None if they did not meet there, or met too briefly to count."""
    if not (await turns.setup_at(tx, timeline.head_id)).player(pair.user_id):
        return None
    state = await state_at(tx, timeline, timeline.depth)
    if all(each.pair != pair for each in state.relationships):
        return Relationship(pair=pair) if await _opened_it(tx, timeline, pair) else None
    bond = state.relationship(pair)
    return Relationship(pair=pair, started=bond.started, **dict(bond.as_start))


async def starts_of(
    tx: Reader, timeline: Timeline, setup: Setup, state: State, cards: Mapping[int, Card]
) -> dict[Pair, Start]:
    """For the pairs that have had no beat yet. The start of any other is for a model to read."""
    found = {}
    for player in setup.players:
        for character_id, card in cards.items():
            bond = state.relationship(pair := Pair.of(player, character_id))
            if bond.started:
                continue
            start = card.relationship
            if start and start.first_chapter > 1 and player is not setup.players[0]:
                start = None  # a card's {{user}} is one player, and the others are not her husband
            if not bond.is_played and await _brings_own(tx, timeline, setup, pair):
                earlier = await inherited(tx, timeline.realm, pair, timeline.story_id)
                if earlier and (earlier.started or earlier.is_played or earlier.by_hand):
                    start = earlier.begun(start).as_start
            if start:
                found[pair] = start
    return found


async def _opened_it(tx: Reader, timeline: Timeline, pair: Pair) -> bool:
    """As that persona: the player may have switched since, or be posting by proxy."""
    if not (root := await turns.on_path(tx, timeline.id, 0, 0)):
        raise NotFound(turns.DELETED)
    first = await turns.setup(tx, root[0].setup_id)
    return any(Pair.of(first.players[0], each.id) == pair for each in first.cast)


async def _brings_own(tx: Reader, timeline: Timeline, setup: Setup, pair: Pair) -> bool:
    """/play has seen to the first pair, and a bound character is the server's."""
    if timeline.binding:
        return not setup.was_present(pair.character_id, 0)
    return not await _opened_it(tx, timeline, pair)
