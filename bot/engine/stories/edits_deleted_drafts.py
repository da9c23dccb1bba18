"""A reply that somebody deletes before it is finished is not shown again."""

from bot.domain.timelines import Timeline
from bot.engine.stories.edits import correct
from bot.store import messages, timelines, turns
from bot.store.db.interface import Writer


async def drop_deleted_draft(tx: Writer, message_id: int) -> list[Timeline]:
    """Nothing may be writing the reply. Returns the timelines to `announce` after the commit."""
    draft = await messages.live_draft(tx, message_id)
    if draft is None:
        return []
    await messages.condemn(tx, await messages.drafts(tx, draft.timeline_id))
    timeline = await timelines.get(tx, draft.timeline_id)
    stored = timeline.undelivered and not (timeline.call and timeline.call.retake)
    if stored and (turn := await turns.latest_by_character(tx, timeline.id)):
        await timelines.set_undelivered(tx, timeline.id, False)
        return await correct(tx, turn, "", "")
    await timelines.owe(tx, timeline.id, None)
    return []
