"""Which memories a character has in mind for one reply."""

from collections.abc import Sequence
from itertools import zip_longest

from bot.domain.base import DAY
from bot.domain.chat import estimate_tokens
from bot.domain.memories import Owner, Telling, standing
from bot.domain.setups import Setup
from bot.domain.timelines import Timeline
from bot.engine.surface import Surface
from bot.prompt import token_budget
from bot.prompt.layout import Layout
from bot.prompt.players import renamed
from bot.prompt.render import render
from bot.prompt.story import Reminders, Story
from bot.recall.service import Recall, texts_of
from bot.store import memories, seats
from bot.store.db.interface import Database, Reader

RELEVANT = 10
LEAST_SCORE = 0.15  # a needless memory costs a line, and a missing one is a character who forgets
SCENE_TURNS = 4
BATCH = 30  # so many new ones cost more uncached than one change of the prefix does
SHORTEST_LINE = 8  # tokens
AGE_TOKENS = 16  # the most that a line adds to a memory's words
ASK_TOKENS = 25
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
            owner = Owner(timeline.realm, player.user_id, player.persona.identity)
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


def tokens_for(known: Sequence[Telling]) -> int:
    """What it would take to have them all in the prompt."""
    texts = (f"{each.text} {each.feeling}" for each in known)
    asking = ASK_TOKENS * any(each.due_at for each in known)
    return sum(map(estimate_tokens, texts)) + AGE_TOKENS * len(known) + asking


async def memories_for(
    db: Database,
    recall: Recall,
    timeline: Timeline,
    story: Story,
    layout: Layout,
    known: Sequence[Telling],
) -> Reminders:
    """All of them, if they fit. If not: pinned ones, those that bear on the scene, and the latest.

    Most go where a cache keeps them.
    """
    if not known:
        return Reminders()
    recall.hold(known)
    due, share = await _due(db, timeline, story, known), layout.shares.memories
    lasting = _lasting(story, layout, known)
    rest = _fairly([each for each in known if each not in lasting])
    room, loose = share - token_budget.cost(lasting.values()), [t for t in rest if not t.pinned]
    wanted = [due] if due in loose else []
    if tokens_for(rest) > room:
        scene = story.conversation[-SCENE_TURNS:]
        ranked = await recall.relevant(list(map(texts_of, loose)), scene, RELEVANT, LEAST_SCORE)
        wanted += [loose[index] for index, _ in ranked]

    def line(told: Telling) -> str:
        player = story.setup.player(told.owner.user_id) or story.setup.players[0]
        text = render("memory", memory=told, now=story.now, ask=told == due, user=player.name)
        return renamed(text, player, story.setup)

    pinned = {each: line(each) for each in rest if each.pinned}
    texts = {text: text for text in pinned.values()}
    shrunk = token_budget.shrink(texts, room - token_budget.ITEM_TOKENS * len(pinned))
    lines = {each: shrunk[text] for each, text in pinned.items() if shrunk[text]}
    lines |= {each: line(each) for each in (*wanted, *loose[: room // SHORTEST_LINE])}
    fitted = set(token_budget.fitting(dict.fromkeys(lines.values()), room))
    if due and line(due) in fitted:
        async with db.write() as tx:
            await memories.cue(tx, due, story.head, story.now)
    oldest_first = sorted(known, key=lambda each: each.at)
    passing = dict.fromkeys(lines[each] for each in oldest_first if lines.get(each) in fitted)
    return Reminders([lasting[each] for each in oldest_first if each in lasting], list(passing))


def _lasting(story: Story, layout: Layout, known: Sequence[Telling]) -> dict[Telling, str]:
    """Those from before the window, and whole batches of newer ones. Ages run to its start."""
    start = next((t for t in story.turns if t.depth >= layout.carried.window_start), story.head).at
    # What is remembered of one who changes personas from post to post would change the prefix.
    changing = {player.user_id for player in story.setup.players if len(player.personas) > 1}
    steady = [t for t in known if t.owner.user_id not in changing]
    timeless = [t for t in steady if not (t.due_at and t.due_at + WORTH_ASKING > start)]
    newer = sum(each.at >= start for each in timeless)
    settled = sorted(timeless, key=lambda each: each.at)[: len(timeless) - newer % BATCH]
    lines, tokens = {}, layout.lasting_tokens
    for each in sorted(_fairly(settled), key=lambda each: not each.pinned):
        player = story.setup.player(each.owner.user_id) or story.setup.players[0]
        line = renamed(render("lasting_memory", memory=each, since=start), player, story.setup)
        if (tokens := tokens - token_budget.cost([line])) < 0:
            break
        lines[each] = line
    return lines


def _fairly(known: Sequence[Telling]) -> list[Telling]:
    """The latest first, of each player in turn, so that one with many shuts out nobody."""
    by_player: dict[int, list[Telling]] = {}
    for each in sorted(known, key=lambda each: (each.at, each.memory_id), reverse=True):
        by_player.setdefault(each.owner.user_id, []).append(each)
    return [each for turn in zip_longest(*by_player.values()) for each in turn if each]


async def _due(
    db: Database, timeline: Timeline, story: Story, known: Sequence[Telling]
) -> Telling | None:
    """Something that was coming up, is over, and has not been asked about."""
    over = [t for t in known if t.due_at and 0 <= story.now - t.due_at <= WORTH_ASKING]
    if story.occasion:  # a first message has one subject
        over = [each for each in over if each.text == story.occasion.text]
    if not (ids := [each.memory_id for each in over]):
        return None
    raised = await db.reading(memories.raised, ids, story.character_id, timeline, story.head.depth)
    return next((each for each in over if each.memory_id not in raised), None)
