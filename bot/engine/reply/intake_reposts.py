"""A proxy bot's repost takes the place of a message that has already been heard."""

from dataclasses import replace

from bot.domain.names import MAX_NAME, name_key
from bot.domain.timelines import Call, Timeline
from bot.domain.turns_rewinding import unanswered
from bot.engine.memories.forget import drop_derived
from bot.engine.turns import held_until, recent, setup_of
from bot.store import inbox, recall_index, states, timelines, turns
from bot.store import turns_reposts as reposts
from bot.store.db.interface import Reader, Writer
from bot.store.inbox import Letter


async def proxy_name(tx: Reader, timeline: Timeline, author_id: int, name: str) -> str:
    """Blank for the name of anyone else in the scene: nobody may write another's lines."""
    setup = await setup_of(tx, timeline)
    taken = [each.name for each in setup.cast]
    taken += [each.name for each in setup.players if each.user_id != author_id]
    name = " ".join(name.replace("\0", "").split())[:MAX_NAME]
    return "" if name_key(name) in map(name_key, taken) else name


async def adopt(tx: Writer, original: Letter, repost: Letter) -> None:
    """The original may be waiting, be a turn, or have been blanked by its deletion."""
    if repost.repost_id:
        await inbox.link_repost(tx, original.message_id, repost.repost_id)
    if original.turn_id is None:
        await inbox.rewrite(tx, repost)
        return
    old = await turns.get(tx, original.turn_id)
    new = replace(
        old, speaker=repost.speaker or old.speaker, text=repost.text, direction=repost.direction
    )
    await drop_derived(tx, old)
    await reposts.retell(tx, new)
    await recall_index.forget_turns(tx, [old])
    await states.forget_turn(tx, old)

    timeline = await timelines.get(tx, original.timeline_id)
    posts, call = unanswered(await recent(tx, timeline)), timeline.call
    if call is None and new in posts and not (old.text or old.direction):
        owed = Call(asked=False, not_before=held_until(repost), asker=old.author_id)
        await timelines.owe(tx, timeline.id, owed)
    elif call and not call.asked and old.id == timeline.head_id:
        # A hold of any other length is for typing, or for the rest of the table.
        other_hold = 0 if call.not_before == original.expected_by else call.not_before
        call = call.but(not_before=max(other_hold, held_until(repost)))
        await timelines.owe(tx, timeline.id, call if posts else None)
