"""Out-of-character questions. The narrator answers, and the story never hears of it."""

from bot.domain.realms import Actor
from bot.engine.access import as_player
from bot.engine.scenes import Scenes
from bot.engine.stage import Stage
from bot.errors import ModelError, Refusal
from bot.prompt.aside import aside_request
from bot.providers.chat import ChatModels
from bot.store.sql import Database

MAX_QUESTION = 500


class Asides:
    def __init__(self, db: Database, scenes: Scenes, models: ChatModels, stage: Stage) -> None:
        self._db = db
        self._scenes = scenes
        self._models = models
        self._stage = stage
        self._answering: set[int] = set()

    async def answer(self, actor: Actor, place_id: int, question: str) -> None:
        if len(question) > MAX_QUESTION:
            raise Refusal(f"A question to the narrator can have {MAX_QUESTION} characters.")
        async with self._db.read() as tx:
            timeline = await as_player(tx, actor, place_id)
        if timeline.id in self._answering:
            raise Refusal("The narrator is still answering another question. Ask again after it.")
        self._answering.add(timeline.id)
        try:
            prompt = await self._scenes.prompt_about(timeline, actor, question)
            answer = (await self._models.complete(aside_request(prompt, question))).strip()
        finally:
            self._answering.discard(timeline.id)
        if not answer:
            raise ModelError("The narrator had no answer. Ask again, perhaps in other words.")
        await self._stage.aside(timeline, question, answer)
