"""Takes what players write into their stories."""

import time

from bot.domain.ooc import parse_post
from bot.domain.realms import Actor
from bot.domain.turns import MAX_POST
from bot.engine.asides import Asides
from bot.engine.conversations import Conversations
from bot.errors import Refusal
from bot.store import inbox, timelines
from bot.store.inbox import Letter
from bot.store.sql import Database

MAX_WAITING = 50


def check_length(text: str, limit: int = MAX_POST) -> str:
    if len(text) > limit:
        raise Refusal(f"That has {len(text):,} characters, and the most is {limit:,}. Shorten it.")
    return text.replace("\0", "").strip()


class Hearing:
    def __init__(self, db: Database, conversations: Conversations, asides: Asides) -> None:
        self._asides = asides
        self._db = db
        self._conversations = conversations

    async def hear(self, actor: Actor, place_id: int, message_id: int, text: str) -> None:
        """Anything but a player's words in their own story is ignored, and is not stored."""
        async with self._db.read() as tx:
            timeline = await timelines.at_place(tx, actor.realm, place_id)
        if timeline is None or timeline.owner_id != actor.user_id:
            return
        post = parse_post(check_length(text))
        direction = " ".join(post.directions)
        in_story = bool(post.speech or direction)
        if not (in_story or post.questions):
            return
        letter = Letter(message_id, timeline.id, actor.user_id, post.speech, direction, time.time())
        async with self._db.write() as tx:
            if len(await inbox.waiting(tx, timeline.id)) >= MAX_WAITING:
                raise Refusal("Too many messages are waiting. Send that again after the reply.")
            new = await inbox.add(tx, letter, waiting=in_story)
        if new and in_story:
            self._conversations.heard(timeline.id)
        if new and post.questions:
            await self._asides.answer(actor, place_id, " ".join(post.questions))
