"""Every call into the engine. The machine awaits none itself: it hands them to `Driver.run`."""

import asyncio
from contextlib import AsyncExitStack
from unittest.mock import patch

from bot.app import Engine
from bot.domain.realms import Actor, Place, server_realm
from bot.domain.timelines import PendingReply
from bot.domain.turns import Kind, TurnContent, next_turn
from bot.formats.write import write_card
from bot.providers.images.service import Images
from bot.recall.indexer import Indexer
from bot.recall.service import open_recall
from bot.settings import Settings
from bot.store import timelines, turns
from bot.store.db.open import FILE_NAME, open_database
from tests.machine.scripted import Models, Painter, RecordingSurface

ANN = Actor(server_realm(1), 1, "Ann", manages_realm=True)


async def _keep_no_index(indexer):
    indexer.started.set()


class Driver:
    def __init__(self, folder):
        self.settings = Settings(data_dir=folder, rate_burst=100_000)
        self.models, self.painter, self.surface = Models(), Painter(), RecordingSurface()
        self._loop = asyncio.new_event_loop()
        self._step = None  # one of the state worker's, kept waiting for its model

    def run(self, work):
        """Does it, and waits for the replies that it leads to."""
        return self.run_only(self._and_settle(work))

    def run_only(self, work):
        return self._loop.run_until_complete(asyncio.wait_for(work, 120))

    def close(self):
        self.run_only(self._open.aclose())
        self._loop.run_until_complete(self._loop.shutdown_asyncgens())
        self._loop.run_until_complete(self._loop.shutdown_default_executor())
        self._loop.close()

    async def _and_settle(self, work):
        try:
            return await work
        finally:
            for timeline in await self.engine.stories.manager.of(ANN):
                await self.engine.workers.settled(timeline.id)
            await self.engine.memories.cleanup.settled()

    async def start(self):
        """Only the rules move the state worker. No index is kept, so recall is by keywords."""
        self._open, folder = AsyncExitStack(), self.settings.data_dir
        db = await self._open.enter_async_context(open_database(folder / FILE_NAME))
        with patch.object(Indexer, "run", _keep_no_index):
            recall = await self._open.enter_async_context(open_recall(self.settings, db))
        images = Images(self.settings, self.painter)
        self.engine = Engine(
            self.settings, db, self.models, recall, self.surface, image_server=images
        )
        self._open.push_async_callback(self.engine.close)
        self._open.push_async_callback(self._abandon_step)
        await self.engine.stories.manager.take_up_unfinished()

    async def restart(self):
        await self._open.aclose()
        await self.start()

    async def publish(self, card):
        data = write_card(card, None, "json", 0)
        return await self.engine.authoring.installer.install_card(ANN, data, "card.json")

    async def add_persona(self, name, description):
        await self.engine.stories.personas.create(ANN, name, description)

    async def begin(self, entry, place, pace):
        plan = await self.engine.stories.starter.plan(ANN, entry)
        await self.engine.stories.starter.begin(ANN, plan, Place(place, place, True))
        await self.engine.stories.manager.adjust(ANN, place, {"pace": pace})

    async def post(self, place, message_id, text, times=1):
        hear = self.engine.reply.intake.hear
        await asyncio.gather(*(hear(ANN, place, message_id, text) for _ in range(times)))

    async def post_and_hold_reply(self, place, message_id, text):
        self.models.reply_gate.shut()
        await self.post(place, message_id, text)
        await self.models.reply_gate.reached.wait()

    async def edit_post(self, message_id, text):
        edits = self.engine.stories.edits
        await (
            edits.message_edited(message_id, text) if text else edits.message_deleted(message_id)
        )
        self.models.reply_gate.open()

    async def retry(self, place, hint):
        await self.engine.stories.steering.retry(ANN, place, hint)

    async def carry_on(self, place):
        await self.engine.stories.steering.carry_on(ANN, place)

    async def direct(self, place, text):
        await self.engine.reply.directions.give(ANN, place, text)

    async def begin_picture(self, place, wish):
        self.painter.gate.shut()
        drawing = self.engine.images.generator.draw(ANN, place, wish, lambda news: None)
        self._drawing = asyncio.create_task(drawing)
        await self.painter.gate.reached.wait()

    async def finish_picture(self):
        self.painter.gate.open()
        await self._drawing

    async def remove_note(self, place, text):
        await self.engine.stories.standing_notes.remove(ANN, place, text)

    async def set_note(self, place, text):
        await self.engine.stories.standing_notes.add(ANN, place, text)

    async def set_state(self, place, field, value):
        await self.engine.state.status.set(ANN, place, field, value)

    async def use_persona(self, place, name):
        await self.engine.stories.personas.use(ANN, name, place)

    async def upgrade(self, place):
        await self.engine.stories.upgrades.apply(ANN, place)

    async def step_take(self, place, step):
        await self.engine.stories.rewinding.step_take(ANN, place, step)

    async def undo(self, place):
        await self.engine.stories.rewinding.undo(ANN, place)

    async def redo(self, place):
        await self.engine.stories.rewinding.redo(ANN, place)

    async def save(self, place, name):
        await self.engine.stories.checkpoints.save(ANN, place, name)

    async def saved_turn(self, place, name):
        return (await self.engine.stories.checkpoints.find(ANN, place, name))[1]

    async def turn(self, turn_id):
        async with self.engine.db.read() as tx:
            return await turns.get(tx, turn_id)

    async def restore(self, place, turn):
        return await self.engine.stories.rewinding.restore(ANN, place, turn, "there")

    async def branch(self, place, turn, new_place):
        branch = await self.engine.stories.checkpoints.branch(
            ANN, place, turn, f"Branch {new_place}"
        )
        await self.engine.stories.manager.resume(ANN, branch.id, Place(new_place, new_place, True))

    async def timeline(self, place):
        return await self.engine.stories.manager.here(ANN, place)

    async def commit_reply(self, timeline):
        """As a reply would that was begun when `timeline` was read."""
        async with self.engine.db.write() as tx:
            head = await turns.get(tx, timeline.head_id)
            await timelines.extend(
                tx, timeline, next_turn(head, TurnContent(Kind.REPLY, "", "Late.", 0))
            )

    async def knowledge(self, place):
        """The next prompt, the state and the recap."""
        engine, timeline = self.engine, await self.timeline(place)
        prompt = await engine.reply.context.prompt(timeline, PendingReply())
        return (
            prompt,
            await engine.state.status.of(timeline),
            await engine.state.recaps.of(timeline),
        )

    async def update_state(self, steps=None):
        """Finishes any delayed step, and then takes so many, or all that there are."""
        self.models.background_gate.open()
        step, self._step = self._step, None
        if step:
            await step
        if steps is None:
            await self.engine.state.worker.settled()
        for _ in range(steps or 0):
            await self.engine.state.worker.step()

    async def delay_state_worker(self):
        """Steps until the model is asked, and leaves that call unanswered."""
        await self.update_state(0)
        self.models.background_gate.shut()
        reached = asyncio.create_task(self.models.background_gate.reached.wait())
        self._step = asyncio.create_task(self.engine.state.worker.settled())
        await asyncio.wait([reached, self._step], return_when=asyncio.FIRST_COMPLETED)
        reached.cancel()

    async def _abandon_step(self):
        step, self._step = self._step, None
        if step:
            step.cancel()
            await asyncio.wait([step])
