"""What an undo takes back, what outlasts it, and who may ask for it."""

from collections.abc import Sequence
from typing import NamedTuple

from bot.domain.realms import Actor
from bot.domain.timelines import Timeline
from bot.domain.turns import Kind, Turn, undone
from bot.domain.whispers import is_anothers
from bot.engine.access import may_step_in, require_own_doings
from bot.engine.safety.ratings import why_stopped
from bot.engine.stories.steering import require_latest
from bot.engine.transfer.visibility import unreadable
from bot.engine.turns import is_among, recent
from bot.errors import NotAllowed, Refusal
from bot.store import turns
from bot.store.db.interface import Reader

MOVED_ON = "The story has moved on from that whisper, so nothing was changed."


class Undo(NamedTuple):
    gone: Sequence[Turn] = ()
    kept: Sequence[Turn] = ()  # other players' whispers, and the seats that those need
    head: Turn | None = None  # what it goes back to. None at the first scene


async def plan_undo(
    tx: Reader, actor: Actor, timeline: Timeline, reply_id: int | None, whisper_id: int | None
) -> Undo:
    """An id is that of the turn whose button was pressed. /undo names none."""
    await require_latest(tx, timeline, reply_id)
    path = await recent(tx, timeline)
    # Others' whispers are passed over, unless one who may step in aims at the latest.
    others = {turn.id for turn in path if is_anothers(turn, actor.user_id)}
    aimed = path[-1].id in others and not reply_id and whisper_id in (None, path[-1].id)
    if aimed and may_step_in(actor, timeline):
        others = set()
    passed = {turn.id for turn in path if turn.is_private} if reply_id else others
    run = undone([t for t in path if not (t.id in passed or t.changes_seats)] or path)
    if whisper_id and not (run and run[0].is_private and await is_among(tx, whisper_id, run)):
        raise Refusal(MOVED_ON)
    if not run or run[0].parent_id is None:
        return Undo()
    start = run[0].depth - path[0].depth
    after = path[start - (start > 0 and path[start - 1].changes_seats) :]
    kept = [turn for turn in after if turn.id in others or turn.changes_seats]
    # A whisper was heard by the scene as it was, and one past a hard limit must be able to go.
    recast = any(turn.kind is Kind.CHANGE and not turn.changes_seats for turn in after)
    if recast or not any(turn.is_private for turn in kept) or await why_stopped(tx, timeline):
        kept = []
    gone = [turn for turn in after if turn not in kept]
    await require_own_run(tx, actor, timeline, gone)
    await require_could_read(tx, actor, timeline, after[0])
    return Undo(gone, kept, await turns.get(tx, after[0].parent_id or 0))


async def require_own_run(
    tx: Reader, actor: Actor, timeline: Timeline, run: Sequence[Turn]
) -> None:
    """For turns at the end of the path, among which there may be whispers that are kept."""
    kept = not any(is_anothers(turn, actor.user_id) for turn in run)
    await require_own_doings(tx, actor, timeline, run[0].depth, whispers_kept=kept)


async def require_could_read(tx: Reader, actor: Actor, timeline: Timeline, turn: Turn) -> None:
    """Going back shows what was there, and a branch holds more than its thread has shown."""
    played = (await turns.setup(tx, turn.setup_id)).player(actor.user_id)
    if played or actor.moderates or not turn.depth:
        return
    if turn.id in await unreadable(tx, actor.user_id, timeline):
        raise NotAllowed("That was played before you came, in a thread that you were not in.")
