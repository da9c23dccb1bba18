"""Words out of character. The narrator answers questions, and hands directions to the story."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NamedTuple

from bot.domain.asides import MAX_QUESTION, Meaning, meaning_of
from bot.domain.realms import Actor
from bot.domain.safety.ai_questions import asks_if_ai
from bot.domain.setups import Setup
from bot.domain.timelines import Timeline
from bot.engine.access import as_player
from bot.engine.budgets.rate_limit import RateLimiter
from bot.engine.catalogue.own_in_play import as_allowed
from bot.engine.catalogue.versions import Versions
from bot.engine.reply.context import PromptContext
from bot.engine.reply.directions import Directions
from bot.engine.safety.filters import WITHHELD, Filters
from bot.engine.safety.wellbeing import Wellbeing
from bot.engine.surface import Surface
from bot.engine.turns import setup_of
from bot.errors import GreenroomError, ModelError, Refusal
from bot.prompt.aside import (
    aside_request,
    authors_notes,
    before_recital,
    read_verdict,
    sorting_request,
)
from bot.providers.chat.models import ChatModels
from bot.store import inbox
from bot.store.db.interface import Database

NO_RECITAL = "I can't read out the author's notes, but ask me about one thing and I'll answer."
_ANSWERED = (Meaning.QUESTION, Meaning.BOTH)


class _CannotAsk(Refusal):
    """The words are fine, but the narrator cannot take them."""


class Taken(NamedTuple):
    """What became of a player's words. Chatter is neither."""

    answered: bool = False
    directed: bool = False


class Narrator:
    def __init__(
        self,
        db: Database,
        versions: Versions,
        directions: Directions,
        context: PromptContext,
        models: ChatModels,
        surface: Surface,
        filters: Filters,
        wellbeing: Wellbeing,
        rate_limiter: RateLimiter,
    ) -> None:
        self._db = db
        self._versions = versions
        self._directions = directions
        self._wellbeing = wellbeing
        self._rate_limiter = rate_limiter
        self._filters = filters
        self._context = context
        self._models = models
        self._surface = surface
        self._answering: set[int] = set()

    async def take(self, actor: Actor, place_id: int, text: str) -> Taken:
        """Whatever is said with /ooc."""
        meaning = meaning_of(text)
        if meaning is Meaning.CHATTER:
            timeline = await self._db.reading(as_player, actor, place_id)
            await self._wellbeing.listen(timeline, actor.user_id, text, aside=True)
            return Taken()
        if directed := meaning in (Meaning.DIRECTION, Meaning.STATEMENT, Meaning.BOTH):
            await self._directions.give(actor, place_id, text)
        if directed and meaning is not Meaning.BOTH:
            return Taken(directed=True)
        return await self.answer(actor, place_id, text, heard=directed, directed=directed)

    async def answer(
        self,
        actor: Actor,
        place_id: int,
        question: str,
        *,
        heard: bool = False,
        directed: bool = False,
    ) -> Taken:
        """`heard`: care has already read it. `directed`: the story is not to be given it."""
        timeline = await self._db.reading(as_player, actor, place_id)
        if not heard:
            await self._wellbeing.listen(timeline, actor.user_id, question, aside=True)
        taken = await self._consider(actor, timeline, question, ModelError, _CannotAsk)
        if taken.directed and not directed:
            await self._directions.give(actor, place_id, question, heard=True)
        return Taken(taken.answered, taken.directed or directed)

    async def decide(self, actor: Actor, place_id: int, words: str, message_id: int) -> None:
        """For a message that the inbox holds: it is answered, handed on, or left as table talk."""
        try:
            timeline = await self._db.reading(as_player, actor, place_id)
            if (await self._consider(actor, timeline, words, GreenroomError)).directed:
                await self._directions.hand_on(actor, timeline.id, message_id)
        except asyncio.CancelledError:  # the bot is stopping, and takes it in at the next start
            if meaning_of(words) is not Meaning.QUESTION:
                await self._db.writing(inbox.release, message_id)
            raise
        finally:
            await self._db.writing(inbox.set_aside, message_id)

    async def _consider(
        self, actor: Actor, timeline: Timeline, words: str, *failures: type[Exception]
    ) -> Taken:
        """What may be meant for the story is to go there, unless the model says that it is not."""
        plain = meaning_of(words) in _ANSWERED or asks_if_ai(words, aside=True)
        meaning = Meaning.QUESTION if plain else Meaning.DIRECTION
        try:
            async with self._listening(actor, timeline, words):
                if not plain:
                    verdict = await self._models.complete(sorting_request(words))
                    meaning = read_verdict(verdict) or meaning
                text = await self._ask(actor, timeline, words) if meaning in _ANSWERED else ""
        except failures:
            if meaning is Meaning.QUESTION:
                raise
            text = ""
        if text:
            text = await self._db.reading(as_allowed, timeline, text)
            await self._surface.aside(timeline, words, text)
        return Taken(bool(text), meaning in (Meaning.DIRECTION, Meaning.BOTH))

    @asynccontextmanager
    async def _listening(self, actor: Actor, timeline: Timeline, words: str) -> AsyncIterator[None]:
        if len(words) > MAX_QUESTION:
            raise _CannotAsk(f"A question to the narrator can have {MAX_QUESTION} characters.")
        if timeline.id in self._answering:
            raise _CannotAsk(
                "The narrator is still answering another question. Ask again after it."
            )
        self._answering.add(timeline.id)
        try:
            async with self._rate_limiter.asking(actor, timeline.id):
                await self._filters.said(timeline, words, by=actor.user_id)
                yield
        finally:
            self._answering.discard(timeline.id)

    async def _ask(self, actor: Actor, timeline: Timeline, question: str) -> str:
        prompt = await self._context.prompt_about(timeline, actor, question)
        setup = await self._db.reading(setup_of, timeline)
        notes, asker = await self._notes(setup), setup.player(actor.user_id) or actor
        text = await self._models.complete(aside_request(prompt, notes, asker.name, question))
        if not text:
            raise ModelError("The narrator had no answer. Ask again, perhaps in other words.")
        text = await asyncio.to_thread(before_recital, text, [*notes.values()]) or NO_RECITAL
        in_force = await self._filters.ratings.of_story(timeline)
        await self._filters.check([("", text)], in_force, WITHHELD)
        return text

    async def _notes(self, setup: Setup) -> dict[str, str]:
        cast = {each.id: await self._versions.load_character(setup, each) for each in setup.cast}
        cards = {character_id: each.card for character_id, each in cast.items()}
        return await asyncio.to_thread(authors_notes, setup, cards, cast[setup.cast[0].id].world)
