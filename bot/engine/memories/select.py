"""Which memories a character has in mind for one reply."""

from collections.abc import Sequence

from bot.domain.base import DAY
from bot.domain.memories import Owner, Telling, standing
from bot.domain.setups import Setup
from bot.domain.timelines import Timeline
from bot.engine.surface import Surface
from bot.prompt import token_budget
from bot.prompt.render import render
from bot.prompt.story import Story
from bot.recall.service import Recall
from bot.store import memories, seats
from bot.store.db.interface import Database, Reader

RELEVANT = 6
SCENE_TURNS = 4
FIRST_REPLIES = 4  # the first scene included
LATEST = 3
JUST_KEPT = 8  # turns
WORTH_ASKING = 90 * DAY


async def is_alone(db: Database, surface: Surface, timeline: Timeline, setup: Setup) -> bool:
    """Someone who was only invited, has left or has never written may still be reading."""
    if timeline.place is None or not timeline.place.private or len(setup.players) > 1:
        return False
    player = {setup.players[0].user_id}
    known = await db.reading(seats.known, timeline.id)
    return known <= player and await surface.only_read_by(timeline, player)


async def recallable(
    db: Database, surface: Surface, timeline: Timeline, setup: Setup, character_id: int, depth: int
) -> list[Telling]:
    """All that the character may be reminded of at that depth. Ranking only chooses among them."""

    async def read(tx: Reader, *, alone: bool) -> list[Telling]:
        found = []
        for player in setup.players:
            owner = Owner(timeline.realm, player.user_id, player.persona.id)
            anywhere = alone or await memories.consents(tx, timeline, player.user_id)
            found += standing(
                await memories.recallable(
                    tx, owner, character_id, timeline, depth, anywhere=anywhere
                )
            )
        return found

    if timeline.place and timeline.place.private and len(setup.players) == 1:
        everything = await db.reading(read, alone=True)  # with none, the surface is not asked
        if not everything or await is_alone(db, surface, timeline, setup):
            return everything
    return await db.reading(read, alone=False)


async def memories_for(
    db: Database,
    recall: Recall,
    timeline: Timeline,
    story: Story,
    known: Sequence[Telling],
    tokens: int,
) -> list[str]:
    """Pinned ones, then one to ask about, those that bear on the scene, and the latest."""
    depth = story.head.depth
    if not known:
        return []
    over = [t for t in known if t.due_at and 0 <= story.now - t.due_at <= WORTH_ASKING]
    ids = [each.memory_id for each in over]
    raised = (
        await db.reading(memories.raised, ids, story.character_id, timeline, depth) if ids else ()
    )
    due = next((each for each in over if each.memory_id not in raised), None)
    loose = [each for each in known if not each.pinned]
    scene = story.conversation[-SCENE_TURNS:]
    ranked = await recall.relevant([each.text for each in loose], scene, RELEVANT)
    wanted = [due] if due in loose else []
    wanted += [loose[index] for index, _ in ranked] + _latest(loose, story)

    def line(told: Telling) -> str:
        player = story.setup.player(told.owner.user_id) or story.setup.players[0]
        return render("memory", memory=told, now=story.now, ask=told == due, user=player.name)

    pinned = [line(each) for each in known if each.pinned]
    room = tokens - token_budget.ITEM_TOKENS * len(pinned)
    shrunk = token_budget.shrink({text: text for text in pinned}, room)
    lines = [shrunk[text] for text in pinned if shrunk[text]]
    lines = token_budget.fitting([*lines, *dict.fromkeys(map(line, wanted))], tokens)
    if due and line(due) in lines:
        async with db.write() as tx:
            await memories.cue(tx, due, story.head, story.now)
    return lines


def _latest(known: Sequence[Telling], story: Story) -> list[Telling]:
    """A new story has nothing yet to match, and what was just kept should be noticed."""
    just_now = {turn.id for turn in story.turns[-JUST_KEPT:]}
    beginning = story.head.carried.replies < FIRST_REPLIES
    kept = [each for each in known if each.kept and (beginning or each.turn_id in just_now)]
    return sorted(kept, key=lambda each: -each.at)[:LATEST]
