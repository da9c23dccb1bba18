"""How turns other than replies join a timeline."""

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from bot.domain.asides import is_chatter
from bot.domain.exchanges import is_to_player
from bot.domain.messages import Content, ParsedPost
from bot.domain.names import name_key, pick
from bot.domain.proxies import is_in_character
from bot.domain.realms import Actor
from bot.domain.setups import Character, Setup, with_seated
from bot.domain.timelines import PendingReply, Timeline
from bot.domain.turns import SEATS, Kind, Turn, TurnContent, next_turn
from bot.domain.whispers import copy_of
from bot.store import catalogue, inbox, seats, timelines, turns
from bot.store.db.interface import Reader, Writer
from bot.store.inbox import InboxMessage

RECENT = 60  # turns; more than one exchange can hold
CONTINUED_SECONDS = 90  # the longest wait for the rest of a post


async def setup_of(tx: Reader, timeline: Timeline) -> Setup:
    """The head's setup, with the players who are seated now."""
    stored = await turns.setup_at(tx, timeline.head_id)
    return with_seated(stored, timeline.owner_id, await seats.seated(tx, timeline.id))


async def in_scene(tx: Reader, timeline: Timeline, typed: str) -> Character:
    """By what the story calls them, or by their name in the catalogue."""
    cast = (await setup_of(tx, timeline)).cast
    for character in cast:
        entry = await catalogue.entry(tx, timeline.realm, character.id)
        if entry and name_key(entry.name) == name_key(typed):
            return character
    what = "character in this scene"
    return pick(cast, typed, lambda each: each.name, what=what, see="/cast list", loose=True)


async def parsed(
    tx: Reader, timeline: Timeline, author_id: int, content: Content, replied_to: int | None
) -> ParsedPost:
    """What is said out of character to another player is table talk. `replied_to` is a user."""
    if timeline.settings.is_chat and is_chatter(content.text):  # "lol" is said to the character
        return ParsedPost(f"{content.text}\n{content.enclosed}".replace("\0", "").strip())
    post = content.parse()
    if not post.asides or len((setup := await setup_of(tx, timeline)).players) < 2:
        return post
    replied_to = None if post.speech else replied_to  # the reply is then the speech
    return content.parse(partial(is_to_player, setup, author_id, replied_to))


async def recent(tx: Reader, timeline: Timeline) -> list[Turn]:
    return await turns.on_path(tx, timeline.id, timeline.depth - RECENT, timeline.depth)


async def is_among(tx: Reader, turn_id: int, some: Sequence[Turn]) -> bool:
    """For the turn that a button names, which may have been copied since."""
    return any(copy_of(named, some) for named in await turns.get_many(tx, [turn_id]))


async def take_in(tx: Writer, timeline_id: int) -> Timeline:
    """Makes turns of the messages that are waiting, and owes them a reply."""
    timeline = await timelines.get(tx, timeline_id)
    for incoming in await inbox.waiting(tx, timeline_id):
        if not (incoming.text or incoming.direction):  # deleted while it waited
            await inbox.close(tx, incoming.message_id, None)
            continue
        content = TurnContent(
            Kind.POST, incoming.speaker, incoming.text, incoming.at, incoming.author_id
        )
        content = replace(content, direction=incoming.direction, character_id=incoming.addressee)
        pending = PendingReply(asked=False, not_before=held_until(incoming))
        timeline = await add_post(tx, timeline, content, pending)
        await inbox.close(tx, incoming.message_id, timeline.head_id)
    return timeline


def held_until(incoming: InboxMessage) -> float:
    return incoming.at + CONTINUED_SECONDS if incoming.continues else incoming.expected_by


async def add_post(
    tx: Writer, timeline: Timeline, content: TurnContent, pending: PendingReply
) -> Timeline:
    overdue = timeline.pending.yet_to_speak if timeline.pending else ()
    timeline, setup = await take_seats(tx, timeline, content.at)
    player = setup.player(content.author_id) or setup.players[0]
    name = content.speaker or (player.own if is_in_character(content) else player).name
    await append(tx, timeline, replace(content, speaker=name))
    await timelines.owe(tx, timeline.id, pending.but(asker=content.author_id, overdue=overdue))
    return await timelines.get(tx, timeline.id)


async def take_seats(tx: Writer, timeline: Timeline, at: float) -> tuple[Timeline, Setup]:
    """Joins and departures enter the path before a player's words, so one undo takes both."""
    stored = await turns.setup_at(tx, timeline.head_id)
    setup = with_seated(stored, timeline.owner_id, await seats.seated(tx, timeline.id))
    if setup != stored:
        change = TurnContent(Kind.CHANGE, "", "a change of players", at, field=SEATS)
        setup_id = await turns.add_setup(tx, timeline.story_id, setup)
        timeline = await append(tx, timeline, change, setup_id)
    return timeline, setup


async def append(
    tx: Writer, timeline: Timeline, content: TurnContent, setup_id: int | None = None
) -> Timeline:
    head = await turns.get(tx, timeline.head_id)
    extended = await timelines.extend(tx, timeline, next_turn(head, content, setup_id=setup_id))
    if not timeline.pending or timeline.pending.retake:
        return extended
    await timelines.owe(tx, timeline.id, timeline.pending)
    return await timelines.get(tx, timeline.id)


async def change_setup(
    tx: Writer, timeline: Timeline, actor: Actor, what: str, setup: Setup
) -> Timeline:
    """Adds a turn under another setup. `what` tells a player who later undoes it."""
    content = TurnContent(Kind.CHANGE, actor.name, what, time.time(), actor.user_id)
    return await append(tx, timeline, content, await turns.add_setup(tx, timeline.story_id, setup))
