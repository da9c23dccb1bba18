"""Erasing a user from one story."""

import asyncio
from itertools import count

from bot.domain.names import name_key
from bot.domain.rewinding import unanswered
from bot.domain.seats import Standing
from bot.domain.timelines import Call, Timeline
from bot.engine.chronicle.beats import BACKLOG
from bot.engine.growth import recent, setup_of
from bot.engine.privacy.footprint import Tree
from bot.engine.privacy.redaction import Redaction, redact
from bot.engine.transfer.removal import prune
from bot.store import checkpoints, drawings, erasure_shared, memories, seats, timelines, turns
from bot.store.sql import Reader, Writer

NOBODY = -1  # owns a bound channel's story once the admin who bound it has been erased
BRANCH = " · "


async def seated_heir(tx: Reader, timeline: Timeline) -> int | None:
    """A bound channel is not handed to a member."""
    others = [
        s.user_id for s in await seats.seated(tx, timeline.id) if s.user_id != timeline.owner_id
    ]
    return others[0] if others and not timeline.binding else None


async def erase_from_story(tx: Writer, story_id: int, user_id: int) -> bool:
    """Returns whether the story goes on."""
    owned = [each for each in await timelines.of_story(tx, story_id) if each.owner_id == user_id]
    await _pass_on(tx, owned, user_id)
    await memories.tidy(tx, story_id)
    if not await timelines.of_story(tx, story_id):
        return False

    tree = await Tree.of(tx, story_id)
    redaction = await asyncio.to_thread(redact, tree, user_id)
    await erasure_shared.rewrite(tx, story_id, redaction.turns, redaction.setups)
    await drawings.drop_blanked(tx, story_id)
    if (depth := redaction.footprint.first_depth) is not None:
        depth = min([depth, *(turn.depth for turn in redaction.turns)])
        await erasure_shared.forget_from(tx, story_id, depth, user_id, BACKLOG)
        await erasure_shared.unindex(tx, story_id)
        await _drop_memories(tx, story_id, redaction)
    await _rename(tx, story_id, user_id, founded=redaction.footprint.first_depth == 0)
    for timeline in await timelines.of_story(tx, story_id):
        await _settle(tx, timeline, user_id, redaction)
    return True


async def _pass_on(tx: Writer, owned: list[Timeline], user_id: int) -> None:
    """To the longest seated, or to a former player whose words are there. The rest go."""
    unclaimed = []
    for timeline in owned:
        await timelines.set_settings(tx, timeline.id, timeline.settings.but(language=""))
        if heir := NOBODY if timeline.binding else await seated_heir(tx, timeline):
            await timelines.set_owner(tx, timeline.id, heir)
        else:
            unclaimed.append(timeline)
    for timeline in unclaimed:
        post = await erasure_shared.last_by_another(tx, timeline, user_id)
        if player := post and (await turns.setup(tx, post.setup_id)).player(post.author_id):
            await timelines.set_owner(tx, timeline.id, player.user_id)
            await seats.save(tx, timeline.id, player.user_id, Standing.SEATED, player.persona)
        else:
            await timelines.delete(tx, timeline)
            await prune(tx, timeline)


async def _drop_memories(tx: Writer, story_id: int, redaction: Redaction) -> None:
    """Other players' memories go too, where the erased words gave them something."""
    derived = [
        telling_id
        for telling_id, source_id, text in await erasure_shared.tellings_read_from(tx, story_id)
        if source_id in redaction.footprint.turns or redaction.betrays(text)
    ]
    await erasure_shared.drop_tellings(tx, derived)


async def _rename(tx: Writer, story_id: int, user_id: int, *, founded: bool) -> None:
    """A title names the story's first player, and a branch's may repeat a checkpoint's name."""
    saved = await checkpoints.of_story(tx, story_id)
    taken = {name_key(each.name) for each in saved}
    free = (name for n in count(1) if name_key(name := f"Checkpoint {n}") not in taken)
    for each in reversed(saved):
        if each.saved_by == user_id:
            await erasure_shared.rename_checkpoint(tx, each.id, next(free))
    others = {each.name for each in saved if each.saved_by not in (None, user_id)}
    for number, timeline in enumerate(await timelines.of_story(tx, story_id), 1):
        stem, is_branch, name = timeline.title.partition(BRANCH)
        if founded and not timeline.binding:
            # Not after its heir, whose own erasure would then leave their name behind.
            stem = (await setup_of(tx, timeline)).cast[0].name
        if is_branch and name not in others:
            name = f"branch {number}"
        await erasure_shared.retitle(tx, timeline.id, stem + is_branch + name)


async def _settle(tx: Writer, timeline: Timeline, user_id: int, redaction: Redaction) -> None:
    """Nothing is owed to them any more. Other players' posts are still answered."""
    if timeline.head_id in redaction.footprint.turns:
        await timelines.set_undelivered(tx, timeline.id, False)
    if timeline.call and timeline.call.asker in (None, user_id):
        waiting = unanswered(await recent(tx, timeline))
        await timelines.owe(tx, timeline.id, Call(asked=False) if waiting else None)
