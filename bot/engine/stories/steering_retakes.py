"""What becomes of the turns after a reply, when it gives way to another take."""

from bot.domain.realms import Actor
from bot.domain.timelines import Call, Timeline
from bot.domain.turns import UNPROMPTED, Kind, Turn
from bot.domain.turns_rewinding import pictures_since, unanswered
from bot.engine.access import require_own_doings
from bot.engine.turns import append, recent, setup_of
from bot.errors import Refusal
from bot.store import checkpoints, timelines, turns
from bot.store.db.interface import Writer


async def plan_retry(tx: Writer, actor: Actor, timeline: Timeline) -> tuple[Call, list[Turn], str]:
    """The reply to ask for, the turns to strike, and a notice if there is one."""
    path = await recent(tx, timeline)
    last = next((turn for turn in reversed(path) if turn.spoken), path[0])
    if unanswered(path) or not last.text:
        return Call(), [], ""
    if last.kind is not Kind.REPLY or last.parent_id is None:
        raise Refusal(
            "The first scene is the author's own. Write something first, "
            "or choose another greeting in /play."
        )
    await require_own_doings(tx, actor, timeline, last.depth, answered=True)
    call = Call(speakers=(last.character_id or 0,))
    pictures, notice = await set_pictures_aside(tx, timeline, last)
    since = [turn for turn in path if turn.depth > last.depth and turn.kind is not Kind.PICTURE]
    if not since:
        if last.id != timeline.head_id:
            await timelines.move(tx, timeline, last)
        return call.but(retake=True), pictures, notice

    # Settings made since the reply should shape its next take, so they move in front of it.
    before, now = await turns.setup(tx, last.setup_id), await setup_of(tx, timeline)
    if before.stays != now.stays or any(turn.kind is Kind.MEMORY for turn in since):
        raise Refusal("The story has changed since that reply. /undo that first, or /continue.")
    timeline = await timelines.move(tx, timeline, await turns.get(tx, last.parent_id))
    for turn in since:
        timeline = await append(tx, timeline, turn.line, turn.setup_id)
    return call.but(unprompted=last.field == UNPROMPTED), [last, *pictures], notice


async def set_pictures_aside(tx: Writer, timeline: Timeline, reply: Turn) -> tuple[list[Turn], str]:
    """Those that go with a take that is being left, and a notice of how to get them back."""
    pictures = [each for each in pictures_since(await recent(tx, timeline), reply) if each.text]
    if not pictures:
        return [], ""
    head = await turns.get(tx, timeline.head_id)
    saved = await checkpoints.add_automatic(tx, head, "Pictured take", timeline.id)
    return pictures, f"The picture goes with its take. /checkpoint restore “{saved}” returns to it."
