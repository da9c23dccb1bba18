"""Words out of character. The narrator answers questions, and hands directions to the story."""

import asyncio
from typing import NamedTuple

from bot.domain.asides import MAX_QUESTION, Meaning, meaning_of
from bot.domain.realms import Actor
from bot.domain.safety.checks import asks_if_ai
from bot.domain.setups import Setup
from bot.domain.timelines import Timeline
from bot.engine.access import as_player
from bot.engine.budgets.rate_limit import RateLimiter
from bot.engine.catalogue.versions import Versions
from bot.engine.reply.context import PromptContext
from bot.engine.reply.directions import Directions
from bot.engine.safety.filters import WITHHELD, Filters
from bot.engine.safety.wellbeing import Wellbeing
from bot.engine.surface import Surface
from bot.engine.turns import setup_of
from bot.errors import ModelError, Refusal
from bot.prompt.aside import Answer, aside_request, authors_notes, before_recital, read_answer
from bot.providers.chat.models import ChatModels
from bot.store.db.interface import Database

NO_RECITAL = "I can't read out the author's notes, but ask me about one thing and I'll answer."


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
        if directed := meaning in (Meaning.DIRECTION, Meaning.BOTH):
            await self._directions.give(actor, place_id, text)
        if meaning is Meaning.DIRECTION:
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
        """`heard`: care has already read it. `directed`: the story already has it.

        What may be meant for the story goes there, unless the model says that it is not.
        """
        unclear = meaning_of(question) is not Meaning.QUESTION
        unclear = unclear and not asks_if_ai(question, aside=True)
        timeline = await self._db.reading(as_player, actor, place_id)
        if not heard:
            await self._wellbeing.listen(timeline, actor.user_id, question, aside=True)
        try:
            answer = await self._ask(actor, timeline, question, unclear=unclear)
        except (ModelError, _CannotAsk):
            if not unclear:
                raise
            answer = Answer("", None)
        directs = unclear if answer.directs is None else answer.directs
        if not (answer.text or directs):
            raise ModelError("The narrator had no answer. Ask again, perhaps in other words.")
        if answer.text:
            await self._surface.aside(timeline, question, answer.text)
        if directs and not directed:
            await self._directions.give(actor, place_id, question, heard=True)
        return Taken(bool(answer.text), directs or directed)

    async def _ask(
        self, actor: Actor, timeline: Timeline, question: str, *, unclear: bool
    ) -> Answer:
        if len(question) > MAX_QUESTION:
            raise _CannotAsk(f"A question to the narrator can have {MAX_QUESTION} characters.")
        if timeline.id in self._answering:
            raise _CannotAsk(
                "The narrator is still answering another question. Ask again after it."
            )
        self._answering.add(timeline.id)
        try:
            async with self._rate_limiter.asking(actor, timeline.id):
                await self._filters.said(timeline, question, by=actor.user_id)
                prompt = await self._context.prompt_about(timeline, actor, question)
                setup = await self._db.reading(setup_of, timeline)
                notes, asker = await self._notes(setup), setup.player(actor.user_id) or actor
                request = aside_request(prompt, notes, asker.name, question, unclear=unclear)
                text, directs = read_answer(await self._models.complete(request))
                if text:
                    text = await asyncio.to_thread(before_recital, text, [*notes.values()])
                    text = text or NO_RECITAL
                    in_force = await self._filters.ratings.of_story(timeline)
                    await self._filters.check([("", text)], in_force, WITHHELD)
        finally:
            self._answering.discard(timeline.id)
        return Answer(text, directs)

    async def _notes(self, setup: Setup) -> dict[str, str]:
        cast = {each.id: await self._versions.load_character(setup, each) for each in setup.cast}
        cards = {character_id: each.card for character_id, each in cast.items()}
        return await asyncio.to_thread(authors_notes, setup, cards, cast[setup.cast[0].id].world)
