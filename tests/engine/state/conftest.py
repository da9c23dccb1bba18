import json
import time
from types import SimpleNamespace

import pytest

from bot.app import Engine
from bot.domain.realms import TERMINAL, Actor, Place
from bot.domain.setups import Character
from bot.domain.timelines import PendingReply
from bot.domain.turns import Kind, TurnContent, next_turn
from bot.engine.turns import change_setup, setup_of
from bot.providers.chat.models import open_chat_models
from bot.store import states, timelines, turns
from bot.store.db.open import FILE_NAME, open_database
from tests.machine.scripted import RecordingSurface

ANN = Actor(TERMINAL, 1, "Ann")
PLACE = Place(1, 1, True)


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


class SteppedStory:
    """A story whose turns are written straight into the store, with its state worker stepped."""

    def __init__(self, engine, model):
        self.engine, self.db, self.model = engine, engine.db, model

    async def begin(self, actor=ANN, **options):
        entry = await self.engine.catalogue.browse.find(actor.realm, "character", "Maud")
        plan = await self.engine.stories.starter.plan(actor, entry, **options)
        self.engine.workers.wake = lambda timeline_id: None  # there is no surface
        self.id = (await self.engine.stories.starter.begin(actor, plan, PLACE)).id
        self.maud = entry.id

    async def timeline(self):
        async with self.db.read() as tx:
            return await timelines.get(tx, self.id)

    async def beats(self, *posts, window_start=None):
        """Plays one whole beat for each post, and returns the first turn that holds the last."""
        async with self.db.write() as tx:
            timeline = await timelines.get(tx, self.id)
            head, made = await turns.get(tx, timeline.head_id), []
            carried = head.carried.but(window_start=window_start) if window_start else None
            for post in posts:
                first = len(made)
                while len(made) == first or not head.closes_beat:
                    for line in (
                        TurnContent(Kind.POST, "Ann", post, time.time(), ANN.user_id),
                        TurnContent(Kind.REPLY, "Maud", "Hm.", time.time(), character_id=self.maud),
                    ):
                        made.append(head := next_turn(head, line, carried=carried))
            await turns.add(tx, made)
            await timelines.move(tx, timeline, head)
        return made[first]

    async def read(self, post="Hello.", **answer):
        self.model.answer(json.dumps(answer))
        turn = await self.beats(post)
        await self.engine.state.worker.settled()
        return turn

    async def state(self):
        return await self.engine.state.status.of(await self.timeline())

    async def bond(self):
        return (await self.engine.state.status.report(ANN, PLACE.id)).bonds[0][1]

    async def set(self, field, value, character=None):
        return await self.engine.state.status.set(ANN, PLACE.id, field, value, character)

    async def prompt(self, *speakers, retake=False):
        pending = PendingReply(speakers=speakers, retake=retake)
        prompt = await self.engine.reply.context.prompt(await self.timeline(), pending)
        return "\n".join(message.content for message in prompt.request.messages)

    async def rewind(self, turn_id):
        async with self.db.write() as tx:
            await timelines.move(tx, await timelines.get(tx, self.id), await turns.get(tx, turn_id))

    async def correct(self, turn, text):
        async with self.db.write() as tx:
            await turns.correct(tx, turn, text)
            await states.forget_turn(tx, turn)

    async def bring_in_another(self):
        cast = await self.engine.catalogue.browse.search(TERMINAL, "character")
        entry = next(each for each in cast if each.id != self.maud)
        newcomer = Character(id=entry.id, version=entry.version_id, name="Newt")
        async with self.db.write() as tx:
            timeline = await timelines.get(tx, self.id)
            setup = await setup_of(tx, timeline)
            setup = setup.with_character(newcomer, timeline.depth + 1)
            await change_setup(tx, timeline, ANN, "Newt came in", setup)
        return entry.id

    async def stored(self):
        async with self.db.read() as tx:
            rows = [
                *await tx.all("SELECT * FROM chronicles"),
                *await tx.all("SELECT * FROM summaries"),
            ]
        return str([tuple(row) for row in rows])


@pytest.fixture
async def story(settings, model, caplog):
    async with (
        open_database(settings.data_dir / FILE_NAME) as db,
        open_chat_models(settings) as chat,
    ):
        story = SteppedStory(
            Engine(settings, db, chat, _NothingRecalled(), RecordingSurface()), model
        )
        await story.begin()
        yield story
        await story.engine.close()
    assert not [r.getMessage() for r in caplog.get_records("call") if r.levelname == "ERROR"]


def warmer(reason="Ann was kind.", step="much more"):
    return [{"reason": reason, "warmth": step, "trust": step, "tension": "same"}]
