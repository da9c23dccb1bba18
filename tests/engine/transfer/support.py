"""The real engine on the terminal's surface, with stories grown straight in the store."""

import time
from dataclasses import replace

from bot.domain.base import new_id
from bot.domain.realms import Actor, Place, server_realm
from bot.domain.turns import Kind, TurnContent, next_turn
from bot.store import checkpoints, timelines, turns

ANN = Actor(server_realm(5), 111222333444, "Ann")
BO = replace(ANN, user_id=555666777888, name="Bo")


def new_place(private=False):
    return Place(place_id := new_id(), place_id, private)


class Terminal:
    def __init__(self, engine, model):
        self.engine, self.db, self.model = engine, engine.db, model

    async def begin(self, name="Maud"):
        entry = await self.engine.catalogue.browse.find(ANN.realm, "character", name)
        plan = await self.engine.stories.starter.plan(ANN, entry)
        self.timeline = await self.engine.stories.starter.begin(ANN, plan, new_place())
        await self.engine.workers.settled(self.timeline.id)
        return await self.head(self.timeline)

    async def head(self, timeline):
        async with self.db.read() as tx:
            return await turns.get(tx, (await timelines.get(tx, timeline.id)).head_id)

    async def grow(self, parent, *texts, by=ANN, kind=None, setup=None, **line):
        """Replies start with a capital letter and posts do not. Returns the last turn."""
        async with self.db.write() as tx:
            setup_id = await turns.add_setup(tx, parent.story_id, setup) if setup else None
            for text in texts:
                if kind or not text[0].isupper():
                    said = TurnContent(
                        kind or Kind.POST, by.name, text, time.time(), by.user_id, **line
                    )
                else:
                    said = TurnContent(Kind.REPLY, "Maud", text, time.time())
                    said = replace(said, character_id=self.timeline.character_id)
                parent = next_turn(parent, said, setup_id=setup_id)
                await turns.add(tx, [parent])
        return parent

    async def move(self, head):
        async with self.db.write() as tx:
            await timelines.move(tx, await timelines.get(tx, self.timeline.id), head)
        return head

    async def branch(self, head, title, by=ANN):
        async with self.db.write() as tx:
            settings = self.timeline.settings.but(length="long")
            return await timelines.add(tx, by.realm, by.user_id, title, head, settings)

    async def save(self, turn, name, by=ANN):
        async with self.db.write() as tx:
            await checkpoints.add(tx, turn, name, by and by.user_id)

    async def export(self, format="json", timeline=None, by=ANN, **options):
        place = (timeline or self.timeline).place
        return await self.engine.transfer.exports.export(by, place.id, format, **options)

    async def take_in(self, data, filename="story.json", character=None, by=BO, private=False):
        entry = character and await self.engine.catalogue.browse.find(
            by.realm, "character", character
        )
        self.arrival = await self.engine.transfer.imports.read(by, data, filename, entry)
        timeline = await self.engine.transfer.imports.begin(by, self.arrival, new_place(private))
        await self.engine.workers.settled(timeline.id)
        return timeline

    async def prompt_after(self, timeline, post, by=BO):
        await self.engine.reply.intake.hear(by, timeline.place.id, new_id(), post)
        await self.engine.workers.settled(timeline.id)
        return self.model.replies[-1].text

    async def column(self, sql, *values):
        async with self.db.read() as tx:
            return [row[0] for row in await tx.all(sql, *values)]
