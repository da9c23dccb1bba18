"""Has players wear the personas that their posts are under, before those are answered.

It cannot be done as a post comes in: a proxy bot's repost, which has the name, comes after it.
"""

import asyncio
import time
from typing import NamedTuple

from bot.domain.proxies import REPOST_SECONDS, is_in_character, persona_for
from bot.domain.realms import Actor
from bot.domain.setups import Persona, Setup
from bot.domain.timelines import Timeline
from bot.domain.turns import SEATS, Kind, Turn, TurnContent, unanswered
from bot.engine.reply.worker import Attempt
from bot.engine.turns import append, recent, setup_of
from bot.store import checkpoints, inbox, personas, pruning, recall_index, timelines, turns
from bot.store.db.interface import Database, Reader, Writer


class _Switch(NamedTuple):
    post: Turn
    user_id: int
    persona: Persona
    not_before: float  # a post under no proxy may yet get one


async def wear_personas(db: Database, timeline: Timeline, attempt: Attempt) -> bool:
    """Returns whether the timeline has changed."""
    if (switch := await db.reading(_next_switch, timeline)) is None:
        return False
    if (wait := switch.not_before - time.time()) > 0:
        await attempt.write(asyncio.sleep(wait))
    await db.writing(_wear, timeline.id)
    return True


async def _next_switch(tx: Reader, timeline: Timeline) -> _Switch | None:
    """A player is whoever they last posted as."""
    posts = filter(is_in_character, unanswered(await recent(tx, timeline)))
    latest = {post.author_id: post for post in posts}
    for player in (await setup_of(tx, timeline)).players:
        post = latest.get(player.user_id)
        if post is None or post.speaker == player.name:
            continue
        saved = await personas.of_user(tx, Actor(timeline.realm, player.user_id, player.name))
        persona = persona_for(post.speaker, player, saved)
        if persona.id != player.persona.id and not await _switched_since(tx, post, player.own):
            unproxied = post.speaker == player.own.name
            return _Switch(post, player.user_id, persona, unproxied * (post.at + REPOST_SECONDS))
    return None


async def _switched_since(tx: Reader, post: Turn, own: Persona) -> bool:
    """With /persona use, which the name on an earlier post must not take back."""
    then = (await turns.setup(tx, post.setup_id)).player(post.author_id)
    return then is None or then.own.id != own.id


async def _wear(tx: Writer, timeline_id: int) -> None:
    """The change goes before the post, so that its beat is read as that persona's."""
    timeline = await timelines.get(tx, timeline_id)
    if (switch := await _next_switch(tx, timeline)) is None:
        return
    post, pending = switch.post, timeline.pending
    setup = (await setup_of(tx, timeline)).with_proxy(switch.user_id, switch.persona)
    if not (post.parent_id and await _is_loose(tx, timeline, post)):
        await _change(tx, timeline, setup, post.at)
        return
    old, parent = [post], await turns.get(tx, post.parent_id)
    if parent.changes_seats and parent.parent_id and await _came_with(tx, parent, post):
        old, parent = [post, parent], await turns.get(tx, parent.parent_id)
    timeline = await _change(tx, await timelines.move(tx, timeline, parent), setup, post.at)
    timeline = await append(tx, timeline, post.content)
    await timelines.owe(tx, timeline.id, pending)
    await inbox.move_to_turn(tx, post.id, timeline.head_id)
    await recall_index.forget_turns(tx, old)
    await pruning.drop_leaves(tx, post.story_id, [each.id for each in old])
    if len(old) > 1:
        await pruning.drop_setup(tx, post.story_id, post.setup_id)


async def _change(tx: Writer, timeline: Timeline, setup: Setup, at: float) -> Timeline:
    change = TurnContent(Kind.CHANGE, "", "a change of players", at, field=SEATS)
    return await append(tx, timeline, change, await turns.add_setup(tx, timeline.story_id, setup))


async def _came_with(tx: Reader, change: Turn, post: Turn) -> bool:
    """Then one change will do for both, and one undo takes it back with the post."""
    return await turns.ids_after(tx, post.story_id, change.id) == [post.id] and change.at == post.at


async def _is_loose(tx: Reader, timeline: Timeline, post: Turn) -> bool:
    """Whether it is the story's newest turn, with nothing resting on it."""
    heads = [each.head_id for each in await timelines.of_story(tx, post.story_id)]
    saved = [each.turn_id for each in await checkpoints.of_story(tx, post.story_id)]
    alone = timeline.head_id == post.id and [*heads, *saved].count(post.id) == 1
    return alone and not await turns.ids_after(tx, post.story_id, post.id)
