"""A message on its way into the inbox."""

from collections.abc import Mapping
from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple

from bot.domain.messages_posted import Posted
from bot.domain.realms import Actor
from bot.domain.timelines import Timeline
from bot.domain.turns import Turn
from bot.engine.access import is_welcome
from bot.engine.budgets.rate_limit_payers import note_roles
from bot.engine.reply.intake_reposts import adopt, proxy_name
from bot.errors import Refusal
from bot.store import inbox, messages, seats, timelines, turns
from bot.store import inbox_enclosures as enclosures
from bot.store.db.interface import Reader, Writer
from bot.store.inbox import Letter

MAX_WAITING = 50
REPOST_SECONDS = 3  # the longest that a reply waits for a proxy bot


class Outcome(Enum):
    IGNORED = auto()
    HEARD = auto()
    NEWCOMER = auto()  # ignored too, but they are to be offered a seat


class Arrival(NamedTuple):
    timeline: Timeline
    letter: Letter
    known: bool  # it is the repost of a message that is already stored
    seated: bool


class Stored(NamedTuple):
    as_repost: bool


async def arrival_of(tx: Reader, actor: Actor, place_id: int, posted: Posted) -> Arrival | Outcome:
    """An outcome, if nothing is left to do."""
    timeline = await timelines.at_place(tx, actor.realm, place_id)
    known = await inbox.get(tx, posted.message_id)
    if timeline is None or (known and (known.repost_id or not posted.repost)):
        return Outcome.HEARD if known else Outcome.IGNORED
    if not await is_welcome(tx, actor):
        return Outcome.IGNORED
    letter = await _letter(tx, actor, timeline, posted)
    return Arrival(timeline, letter, bool(known), await seats.plays(tx, timeline, actor.user_id))


async def store(
    tx: Writer, actor: Actor, letter: Letter, pictures: Mapping[int, bytes], *, waiting: bool
) -> Stored | Outcome:
    """An outcome, if another delivery of it has got there first."""
    await timelines.get(tx, letter.timeline_id)  # it may have been deleted during a download
    if original := await inbox.get(tx, letter.message_id):
        if original.repost_id or not letter.repost_id:
            return Outcome.HEARD
        await adopt(tx, original, letter)
    elif len(await inbox.waiting(tx, letter.timeline_id)) >= MAX_WAITING:
        raise Refusal("Too many messages are waiting. Send that again after the reply.")
    elif not await inbox.add(tx, letter, waiting=waiting):
        return Outcome.IGNORED  # the repost is already another message's
    await note_roles(tx, actor)
    if original or pictures:
        await enclosures.set_pictures(tx, letter.message_id, pictures)
    return Stored(as_repost=bool(original))


async def _letter(tx: Reader, actor: Actor, timeline: Timeline, posted: Posted) -> Letter:
    post, quoted = posted.content.parse(), await _turn_shown(tx, timeline, posted.reply_to)
    addressee = quoted.character_id if quoted and quoted.by_character else None
    letter = Letter(
        *(posted.message_id, timeline.id, actor.user_id),
        *(post.speech, " ".join(post.directions), posted.at),
        addressee=addressee or (timeline.character_id if posted.mentions_bot else None),
        continues=post.continues,
        quotes_id=quoted.id if quoted else None,
    )
    if repost := posted.repost:
        name = await proxy_name(tx, timeline, actor.user_id, repost.name)
        removed = repost.original_removed
        return replace(letter, speaker=name, repost_id=repost.message_id, removed=removed)
    if not posted.in_call and await inbox.proxies(tx, timeline.id, actor.user_id):
        return replace(letter, expected_by=posted.at + REPOST_SECONDS)
    return letter


async def _turn_shown(tx: Reader, timeline: Timeline, message_id: int | None) -> Turn | None:
    if message_id is None:
        return None
    found = await messages.get(tx, message_id) or await inbox.get(tx, message_id)
    if found is None or found.turn_id is None or found.timeline_id != timeline.id:
        return None
    return await turns.get(tx, found.turn_id)
