import asyncio
import itertools
import time
from contextlib import aclosing
from types import SimpleNamespace

import pytest

from bot.app import Engine
from bot.domain.budgets import period
from bot.domain.realms import Actor, Place, server_realm
from bot.engine.budgets.meter import BudgetMeter
from bot.providers.chat.models import open_chat_models
from bot.store import spending, timelines
from bot.store.db.open import FILE_NAME, open_database
from tests.machine.scripted import RecordingSurface

TAVERN, INN = server_realm(1), server_realm(2)
ADMIN = Actor(TAVERN, 900, "Admin", manages_realm=True)
ANN, BEN = Actor(TAVERN, 1, "Ann"), Actor(TAVERN, 2, "Ben")


class _NothingRecalled:
    embedder = vectors_of = None
    indexer = SimpleNamespace(models=None)

    def nudge(self, story_id):
        pass

    def hold(self, memories):
        pass

    async def find(self, *_, **__):
        return []

    async def relevant(self, *_, **__):
        return []


class _Surface(RecordingSurface):
    def __init__(self):
        super().__init__()
        self.told = []

    async def tell(self, timeline, text, **_):
        self.told.append(text)

    async def aside(self, timeline, question, answer):
        self.told.append(answer)


class MeteredBot:
    """The real engine, meter and chat client. Each player's place has their own number."""

    def __init__(self, engine, meter, model, surface):
        self.engine, self.meter, self.model, self.surface = engine, meter, model, surface
        self._message_ids = itertools.count(1)

    async def begin(self, actor):
        entry = await self.engine.catalogue.browse.find(actor.realm, "character", "Maud")
        plan = await self.engine.stories.starter.plan(actor, entry)
        await self.engine.stories.starter.begin(
            actor, plan, Place(actor.user_id, actor.user_id, True)
        )
        await self.settled(actor)

    async def post(self, actor, text="Hello."):
        await self.engine.reply.intake.hear(actor, actor.user_id, next(self._message_ids), text)

    async def play(self, actor, text="Hello."):
        await self.post(actor, text)
        await self.settled(actor)

    async def timeline(self, actor):
        async with self.engine.db.read() as tx:
            return await timelines.at_place(tx, actor.realm, actor.user_id)

    async def settled(self, actor):
        async with asyncio.timeout(120):
            await self.engine.workers.settled((await self.timeline(actor)).id)

    async def spent(self, realm=spending.OPERATOR, user_id=spending.EVERYONE):
        async with self.engine.db.read() as tx:
            account = spending.Account(realm, user_id, period("daily", self.meter.clock()))
            return await spending.total(tx, account)

    @property
    def billed(self):
        return sum(request.billed for request in self.model.requests)

    @property
    def refusals(self):
        return [str(error) for error in self.surface.failures]


@pytest.fixture
async def metered(settings, model, caplog):
    async with (
        open_database(settings.data_dir / FILE_NAME) as db,
        aclosing(BudgetMeter(settings, db)) as meter,
        open_chat_models(settings, meter=meter) as chat,
    ):
        now, surface = time.time(), _Surface()
        meter.clock = lambda: now  # or a test that spans midnight would see a reset
        engine = Engine(settings, db, chat, _NothingRecalled(), surface)
        yield MeteredBot(engine, meter, model, surface)
        await engine.close()
    assert not [r.getMessage() for r in caplog.get_records("call") if r.levelname == "ERROR"]


def configure(**settings):
    return pytest.mark.parametrize("configured", [settings], ids=[""])
