"""How turns other than replies join a timeline."""

import time

from bot.domain.timelines import Call, Timeline
from bot.domain.turns import Kind, Line, Setup, next_turn
from bot.store import inbox, timelines, turns
from bot.store.sql import Reader, Writer


async def setup_of(tx: Reader, timeline: Timeline) -> Setup:
    return await turns.setup(tx, (await turns.get(tx, timeline.head_id)).setup_id)


async def take_in(tx: Writer, timeline_id: int) -> Timeline:
    """Makes turns of the messages that are waiting, and owes them a reply."""
    timeline = await timelines.get(tx, timeline_id)
    for letter in await inbox.waiting(tx, timeline_id):
        name = (await setup_of(tx, timeline)).persona.name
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


async def change_setup(tx: Writer, timeline_id: int, what: str, **changes: object) -> Timeline:
    """Adds a turn under a changed setup. `what` tells a player who later undoes it."""
    timeline = await take_in(tx, timeline_id)
    setup = (await setup_of(tx, timeline)).but(**changes)
    line = Line(Kind.CHANGE, setup.persona.name, what, time.time(), timeline.owner_id)
    return await append(tx, timeline, line, await turns.add_setup(tx, timeline.story_id, setup))
