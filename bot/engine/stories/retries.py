"""What /retry asks for, and what makes way for it."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.domain.exchanges import rounds
from bot.domain.names import listed
from bot.domain.realms import Actor
from bot.domain.setups import Character
from bot.domain.timelines import PendingReply, Timeline
from bot.domain.turns import Kind, Turn, pictures_since, unanswered
from bot.domain.whispers import is_unseen
from bot.engine.access import require_own_doings
from bot.engine.stories.kept_whispers import bring_takes, move_keeping
from bot.engine.turns import recent, setup_of
from bot.errors import Refusal
from bot.store import checkpoints, timelines, turns
from bot.store.db.interface import Writer


@dataclass(frozen=True)
class Retry:
    pending: PendingReply
    struck: Sequence[Turn] = ()
    notice: str = ""


async def plan_retry(
    tx: Writer, actor: Actor, timeline: Timeline, character: Character | None
) -> Retry:
    """Of that character's reply in the latest round, or else of the last reply.

    The replies after it answered its old words, so they are written again too.
    """
    path = await recent(tx, timeline)
    old = next((turn for turn in reversed(path) if turn.spoken), path[0])
    if character:
        old = _reply_by(character, path)
    elif unanswered(path) or not old.text:
        return Retry(PendingReply())
    if old.kind is not Kind.REPLY or old.parent_id is None:
        raise Refusal(
            "The first scene is the author's own, so the model cannot write it again. "
            "Write something first, or swap it for another greeting if the card has one."
        )
    await require_own_doings(tx, actor, timeline, old.depth, answered=True)
    after = [t for t in path if t.depth > old.depth and not t.kind.traits.incidental]
    later, acts = [t for t in after if t.by_character], [t for t in after if not t.spoken]
    before, now = await turns.setup(tx, old.setup_id), await setup_of(tx, timeline)
    if before.stays != now.stays or any(turn.kind is Kind.MEMORY for turn in acts):
        raise Refusal("The story has changed since that reply. /undo that first, or /continue.")

    again = {turn.character_id or 0: turn.speaker for turn in (old, *later) if turn.text}
    pending = PendingReply(speakers=tuple(again), reason=old.reason)
    if later:
        struck, notice = await _set_later_aside(tx, timeline, path, old, list(again.values()))
    else:
        struck, notice = await set_pictures_aside(tx, timeline, old)
    if not acts:
        if old.id != timeline.head_id:
            await timelines.move(tx, timeline, old)
        return Retry(pending.but(retake=True), struck, notice)

    # Settings and whispers since the reply should shape its next take, so they move before it.
    timeline = await move_keeping(tx, timeline, await turns.get(tx, old.parent_id), acts)
    if all(map(is_unseen, acts)):
        await bring_takes(tx, timeline, old)
        return Retry(pending.but(retake=True), struck, notice)
    return Retry(pending.but(unprompted=old.is_unprompted), [old, *struck], notice)


def _reply_by(character: Character, path: Sequence[Turn]) -> Turn:
    for reply in reversed(rounds(path)[-1].replies):
        if reply.character_id == character.id and reply.text:
            return reply
    raise Refusal(
        f"{character.name} has not spoken since the latest post. Use /cast speak to hear from "
        "them, or Rewind to here to go further back."
    )


async def _set_later_aside(
    tx: Writer, timeline: Timeline, path: Sequence[Turn], old: Turn, speakers: Sequence[str]
) -> tuple[list[Turn], str]:
    saved = await checkpoints.add_automatic(tx, path[-1], "Before retry", timeline.id)
    notice = f"{old.speaker} tries again"
    if others := speakers[1:]:
        notice += f", and {listed(others)} will answer afresh"
    notice += f". /checkpoint restore “{saved}” brings back the round as it was."
    return [t for t in path if t.depth > old.depth and t.kind.traits.shown], notice


async def set_pictures_aside(tx: Writer, timeline: Timeline, reply: Turn) -> tuple[list[Turn], str]:
    """Those that go with a take that is being left, and a notice of how to get them back."""
    pictures = [each for each in pictures_since(await recent(tx, timeline), reply) if each.text]
    if not pictures:
        return [], ""
    head = await turns.get(tx, timeline.head_id)
    saved = await checkpoints.add_automatic(tx, head, "Pictured take", timeline.id)
    return pictures, f"The picture goes with its take. /checkpoint restore “{saved}” returns to it."
