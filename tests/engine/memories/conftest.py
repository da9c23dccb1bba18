import json
from types import SimpleNamespace

import pytest

from bot.app import Engine
from bot.domain.base import new_id
from bot.domain.realms import TERMINAL, Actor, Place
from bot.domain.timelines import PendingReply
from bot.providers.chat.models import open_chat_models
from bot.store.db.open import FILE_NAME, open_database
from tests import databases
from tests.machine.scripted import RecordingSurface

ANN = Actor(TERMINAL, 1, "Ann")


class _NoModel:
    """Everything is relevant and nothing has a meaning, so that the rules alone decide."""

    embedder = vectors_of = None
    indexer = SimpleNamespace(models=None)

    def nudge(self, story_id):
        pass

    def hold(self, memories):
        pass

    async def find(self, *_):
        return []

    async def relevant(self, texts, scene, limit, least):
        return [(index, 1.0) for index in range(len(texts))][:limit]

    async def similarities(self, *_):
        return None


class _Surface(RecordingSurface):
    async def offer_memories(self, timeline, offer):
        pass


class Player:
    """Plays in private places, known by their numbers."""

    def __init__(self, engine, model):
        self.engine, self.model, self.memory_manager = engine, model, engine.memories.manager

    async def begin(self, place):
        entry = await self.engine.catalogue.browse.find(ANN.realm, "character", "Maud")
        plan = await self.engine.stories.starter.plan(ANN, entry)
        await self.do(self.engine.stories.starter.begin(ANN, plan, Place(place, place, True)))

    async def do(self, work):
        result = await work
        for timeline in await self.engine.stories.manager.of(ANN):
            await self.engine.workers.settled(timeline.id)
        await self.engine.memories.cleanup.settled()
        return result

    async def say(self, place, text="Well.", reply="Hm."):
        self.model.say(reply)
        await self.do(self.engine.reply.intake.hear(ANN, place, new_id(), text))
        return self.model.replies[-1].text

    async def tell(self, place, post, *proposed, reply="Hm.", **reading):
        """Plays one beat, of which the state worker proposes these."""
        proposed = [{"text": each} if isinstance(each, str) else each for each in proposed]
        await self.engine.state.worker.settled()
        self.model.answer(json.dumps({"memories": proposed, **reading}))
        await self.say(place, post, reply)
        await self.say(place)
        await self.engine.state.worker.settled()

    async def undo(self, place, times=1):
        for _ in range(times):
            await self.do(self.engine.stories.rewinding.undo(ANN, place))

    async def mode(self, mode):
        await self.memory_manager.choose(ANN, 0, mode, None)

    async def texts(self):
        return [each.text for each in await self.memory_manager.all(ANN)]

    async def prompt(self, place):
        timeline = await self.engine.stories.manager.here(ANN, place)
        prompt = await self.engine.reply.context.prompt(timeline, PendingReply())
        return "\n".join(message.content for message in prompt.request.messages)

    async def stored(self):
        """All that is in the database, but for the turns themselves."""
        async with self.engine.db.read() as tx:
            derived = await databases.table_names(tx) - {"turns", "versions", "pictures"}
            return str([tuple(row) for n in derived for row in await tx.all(f"SELECT * FROM {n}")])


@pytest.fixture
async def ann(settings, model, caplog):
    async with (
        open_database(settings.data_dir / FILE_NAME) as db,
        open_chat_models(settings) as chat,
    ):
        player = Player(Engine(settings, db, chat, _NoModel(), _Surface()), model)
        await player.begin(1)
        await player.begin(2)
        yield player
        await player.engine.close()
    assert not [r.getMessage() for r in caplog.get_records("call") if r.levelname == "ERROR"]
