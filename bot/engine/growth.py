"""How turns other than replies join a timeline."""

import time

from bot.domain.realms import Actor
from bot.domain.setups import Setup
from bot.domain.timelines import Call, Timeline
from bot.domain.turns import Kind, Line, Turn, next_turn
from bot.store import inbox, timelines, turns
from bot.store.sql import Reader, Writer

RECENT = 60  # turns; more than one exchange can hold


async def setup_of(tx: Reader, timeline: Timeline) -> Setup:
    return await turns.setup_at(tx, timeline.head_id)


async def recent(tx: Reader, timeline: Timeline) -> list[Turn]:
    return await turns.on_path(tx, timeline.id, timeline.depth - RECENT, timeline.depth)


async def take_in(tx: Writer, timeline_id: int) -> Timeline:
    """Makes turns of the messages that are waiting, and owes them a reply."""
    timeline = await timelines.get(tx, timeline_id)
    for letter in await inbox.waiting(tx, timeline_id):
        if not (letter.text or letter.direction):  # deleted while it waited
            await inbox.close(tx, letter.message_id, None)
            continue
        setup = await setup_of(tx, timeline)
        name = (setup.player(letter.author_id) or setup.players[0]).name
        line = Line(Kind.POST, name, letter.text, letter.at, letter.author_id, letter.direction)
        timeline = await append(tx, timeline, line)
        await inbox.close(tx, letter.message_id, timeline.head_id)
    return timeline


async def append(
    tx: Writer, timeline: Timeline, line: Line, setup_id: int | None = None
) -> Timeline:
    head = await turns.get(tx, timeline.head_id)
    await timelines.extend(tx, timeline, next_turn(head, line, setup_id=setup_id))
    if line.kind is Kind.POST:
        await timelines.owe(tx, timeline.id, Call())
    elif timeline.call and not timeline.call.retake:
        await timelines.owe(tx, timeline.id, timeline.call)
    return await timelines.get(tx, timeline.id)


async def change_setup(
    tx: Writer, timeline: Timeline, actor: Actor, what: str, setup: Setup
) -> Timeline:
    """Adds a turn under another setup. `what` tells a player who later undoes it."""
    line = Line(Kind.CHANGE, actor.name, what, time.time(), actor.user_id)
    return await append(tx, timeline, line, await turns.add_setup(tx, timeline.story_id, setup))
