"""Takes what players write into their stories."""

import time
from enum import Enum, auto

from bot.domain.ooc import parse_post
from bot.domain.realms import Actor
from bot.domain.seats import Standing
from bot.domain.timelines import Timeline
from bot.domain.turns import MAX_POST
from bot.engine.asides import Asides
from bot.engine.conversations import Conversations
from bot.engine.table.floor import Floor
from bot.engine.table.seating import persona_of, seat
from bot.errors import Refusal
from bot.store import inbox, posts, seats, timelines, turns
from bot.store.inbox import Letter
from bot.store.sql import Database, Reader

MAX_WAITING = 50


class Outcome(Enum):
    IGNORED = auto()
    HEARD = auto()
    NEWCOMER = auto()  # ignored too, but they are to be offered a seat


def check_length(text: str, limit: int = MAX_POST) -> str:
    if len(text) > limit:
        raise Refusal(f"That has {len(text):,} characters, and the most is {limit:,}. Shorten it.")
    return text.replace("\0", "").strip()


class Hearing:
    def __init__(
        self, db: Database, conversations: Conversations, floor: Floor, asides: Asides
    ) -> None:
        self._db = db
        self._conversations = conversations
        self._floor = floor
        self._asides = asides

    async def hear(
        self,
        actor: Actor,
        place_id: int,
        message_id: int,
        text: str,
        *,
        reply_to: int | None = None,
        mentions_bot: bool = False,
    ) -> Outcome:
        """Anything but a player's words in their own story is ignored, and is not stored."""
        async with self._db.read() as tx:
            timeline = await timelines.at_place(tx, actor.realm, place_id)
            if timeline is None or timeline.paused:
                return Outcome.IGNORED
            addressee = await _speaker_of(tx, timeline, reply_to)
        addressee = addressee or (timeline.character_id if mentions_bot else None)
        post = parse_post(text[: MAX_POST + 1])
        direction = " ".join(post.directions)
        in_story = bool(post.speech or direction)
        if not (in_story or post.questions):
            return Outcome.IGNORED
        overheard = timeline.binding == "when addressed" and not addressee
        if overheard and not await self._floor.addresses(timeline, post.speech):
            return Outcome.IGNORED
        if (outcome := await self._admit(actor, timeline)) is not Outcome.HEARD:
            return outcome

        check_length(text)
        letter = Letter(
            *(message_id, timeline.id, actor.user_id, post.speech, direction, time.time()),
            addressee=addressee,
            continues=post.continues,
        )
        async with self._db.write() as tx:
            if len(await inbox.waiting(tx, timeline.id)) >= MAX_WAITING:
                raise Refusal("Too many messages are waiting. Send that again after the reply.")
            new = await inbox.add(tx, letter, waiting=in_story)
        if new and in_story:
            self._conversations.heard(timeline.id)
        if new and post.questions:
            await self._asides.answer(actor, place_id, " ".join(post.questions))
        return Outcome.HEARD

    async def _admit(self, actor: Actor, timeline: Timeline) -> Outcome:
        if actor.user_id == timeline.owner_id and not timeline.binding:
            return Outcome.HEARD
        async with self._db.write() as tx:
            held = await seats.get(tx, timeline.id, actor.user_id)
            standing = held.standing if held else None
            solo = timeline.settings.joining == "solo"
            if standing is Standing.SEATED and not timeline.binding:
                return Outcome.HEARD
            if standing is Standing.DECLINED:
                return Outcome.IGNORED
            # Writing takes up an invitation, and a bound channel is one to everybody.
            if timeline.binding or (standing is Standing.INVITED and not solo):
                await seat(tx, timeline, actor.user_id, await persona_of(tx, actor))
                return Outcome.HEARD
            if held or solo:
                return Outcome.IGNORED
            await seats.save(tx, timeline.id, actor.user_id, Standing.OFFERED)
        return Outcome.NEWCOMER


async def _speaker_of(tx: Reader, timeline: Timeline, message_id: int | None) -> int | None:
    post = await posts.get(tx, message_id) if message_id else None
    if post is None or post.turn_id is None or post.timeline_id != timeline.id:
        return None
    return (await turns.get(tx, post.turn_id)).character_id
