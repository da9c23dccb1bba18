"""Taking a story in. Whatever can be refused is refused before it is given a place."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from bot.domain.budgets_metering import Payer, paid_by
from bot.domain.catalogue import Entry
from bot.domain.names import name_key
from bot.domain.realms import Actor, Place
from bot.domain.timelines import Call, StorySettings, Timeline
from bot.engine.access import require_welcome
from bot.engine.budgets.story_limits import Limits
from bot.engine.catalogue.versions import Versions
from bot.engine.reply.worker import Conversations
from bot.engine.safety.filters import Filters, Part, texts_in
from bot.engine.stories.manage_removal import remove
from bot.engine.transfer.imports_casting import Stock, find_cast
from bot.engine.transfer.imports_storing import adding_to, path_bytes, store_tree, text_bytes
from bot.engine.transfer.imports_unpacking import Tree, unpack
from bot.engine.transfer.records import Records, unpack_records
from bot.errors import StorageError
from bot.formats.documents_text import printable
from bot.formats.files_files import ChatFile
from bot.formats.stories.file import SavedTimeline, StoryFile
from bot.formats.stories.read import read_story
from bot.formats.stories.read_story_chats import as_story, is_kept
from bot.store import checkpoints, storage, timelines, trees, turns
from bot.store.db.interface import Database
from bot.tasks import LONGEST_REST, slices

AT_ONCE = 2  # each holds a whole story in memory
MAX_TITLE = 200
REST_A_TURN = 5e-6  # seconds, after storing a timeline's path


@dataclass(frozen=True)
class Arrival:
    """A story that has been read and checked, and which only lacks a place."""

    story: StoryFile
    tree: Tree
    records: Records
    size: int  # in bytes, without its timelines' paths
    notes: list[str]

    @property
    def title(self) -> str:
        return _title(self.story.timelines[0])

    @property
    def report(self) -> str:
        head = self.tree.turns[self.story.timelines[0].head]
        lines = [f"Imported “{self.title}”, at turn {head.depth:,}.", *self.notes]
        if len(self.story.timelines) > 1:
            lines.append("Its other branches are in /story list.")
        return "\n".join(lines)


class Imports:
    def __init__(
        self,
        db: Database,
        versions: Versions,
        conversations: Conversations,
        filters: Filters,
        limits: Limits,
        changed: Callable[[Timeline], None],
    ) -> None:
        self._db = db
        self._filters = filters
        self._limits = limits
        self._versions = versions
        self._conversations = conversations
        self._changed = changed
        self._turn = asyncio.Semaphore(AT_ONCE)

    async def read(
        self, actor: Actor, data: bytes, filename: str, character: Entry | None = None
    ) -> Arrival:
        """Changes nothing."""
        async with self._db.read() as tx:
            await require_welcome(tx, actor)
            await self._limits.require_import(tx, actor)
        await self._limits.require_story(actor)
        async with self._turn:
            async with self._db.read() as tx:
                stock = await Stock.of(tx, actor)
            story, notes = await asyncio.to_thread(_parse, data, filename, stock)
            casting = await find_cast(story, stock, self._versions, character)
            tree = await asyncio.to_thread(unpack, story, casting, actor.user_id)
            records = await asyncio.to_thread(
                unpack_records, story, tree.turns, tree.setups, casting.by_name
            )
            size = await asyncio.to_thread(text_bytes, story)
            await self._limits.require_room(
                actor, size + await asyncio.to_thread(path_bytes, story)
            )
            await self._check(actor, story, tree)
        return Arrival(story, tree, records, size, notes + casting.notes)

    async def _check(self, actor: Actor, story: StoryFile, tree: Tree) -> None:
        in_force = await self._filters.ratings.of_actor(actor, tree.setups.values())
        in_force.require_cast()
        with paid_by(Payer(actor.realm, actor.user_id)):
            await self._filters.check(
                await asyncio.to_thread(_texts, story), in_force, "The story was refused"
            )

    async def begin(self, actor: Actor, arrival: Arrival, place: Place) -> Timeline:
        """Stores it, and shows its latest reply. What a stop leaves is cleared at the start."""
        root = arrival.tree.turns[arrival.story.turns[0].id]
        story_id, lead = root.story_id, arrival.tree.setups[root.setup_id].cast[0]
        async with self._db.write() as tx:
            await self._limits.require_import(tx, actor)  # another may have been read meanwhile
            await storage.add_import(tx, actor, story_id, arrival.size, time.time())
            await trees.add_story(tx, story_id, actor.realm, lead.id)
        try:
            await store_tree(self._db, story_id, arrival.tree, arrival.records)
            timeline = await self._add_marks(actor, arrival, story_id, place)
            async with adding_to(self._db, story_id) as tx:
                timeline = await timelines.put_at(tx, timeline, place)
                if await turns.latest_by_character(tx, timeline.id):
                    await timelines.set_undelivered(tx, timeline.id, True)
                else:
                    await timelines.owe(tx, timeline.id, Call())
        except Exception:
            with suppress(StorageError):
                await remove(
                    self._db, story_id, await self._db.reading(timelines.of_story, story_id)
                )
            raise
        self._conversations.wake(timeline.id)
        self._changed(timeline)
        return timeline

    async def _add_marks(
        self, actor: Actor, arrival: Arrival, story_id: int, place: Place
    ) -> Timeline:
        """The timelines and checkpoints. Returns the file's first timeline."""
        placed, previous = arrival.tree.turns, None
        for saved in reversed(arrival.story.timelines):  # to be listed in the file's order
            settings = StorySettings().changed(saved.settings.model_dump())
            async with adding_to(self._db, story_id) as tx:
                timeline = await timelines.add(
                    *(tx, actor.realm, actor.user_id, _title(saved), placed[saved.head], settings),
                    copying=previous,
                )
                await trees.set_private(tx, story_id, place.private)
            previous = timeline.id
            await asyncio.sleep(min(LONGEST_REST, timeline.depth * REST_A_TURN))
        async for some in slices(arrival.story.checkpoints):
            async with adding_to(self._db, story_id) as tx:
                for each in some:
                    name, by = each.name or "Checkpoint", None if each.automatic else actor.user_id
                    await checkpoints.add(tx, placed[each.turn], name, by, timeline.id)
        return timeline


def _texts(story: StoryFile) -> list[Part]:
    """The latest come first, since remote filters read only so much."""
    parts = [("title", each.title) for each in story.timelines]
    for number, turn in reversed(list(enumerate(story.turns, 1))):
        said = turn.model_dump(exclude={"kind": True, "picture": {"jpeg"}}, exclude_defaults=True)
        parts.append((f"message {number:,}", "\n".join(texts_in(said))))
    return parts + [
        ("relationships", "\n".join(texts_in(each.model_dump()))) for each in story.relationships
    ]


def _parse(data: bytes, filename: str, stock: Stock) -> tuple[StoryFile, list[str]]:
    file = read_story(data, filename)
    if not isinstance(file, ChatFile):
        return file, []
    notes = list(file.warnings)
    if hidden := sum(not is_kept(message) for message in file.log.messages):
        notes.append(f"Hidden messages are left out ({hidden:,}).")
    return as_story(file.log, {name_key(each.name) for each in stock.characters}), notes


def _title(saved: SavedTimeline) -> str:
    return " ".join(printable(saved.title[:MAX_TITLE]).split()) or "A story"
