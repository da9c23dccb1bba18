"""One edition of the vector index: Chroma's vectors, kept in step with SQLite's record of them."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

import numpy as np

from bot.domain.base import new_id
from bot.domain.realms_shards import Shards
from bot.providers.chroma import Chroma
from bot.providers.embeddings import Vectors
from bot.recall.corpus import Sheet, embedded_texts
from bot.store import recall_index, turns
from bot.store.db.interface import Database, Reader
from bot.store.recall_index import Edition, Entry
from bot.tasks import slices

BLOCK_TURNS = 256
PAGE = 128  # turns whose vectors are read or removed in one request
COPIED_AT_ONCE = 10 * PAGE


class Damaged(Exception):
    """Chroma does not hold what SQLite says that it was given."""


class Superseded(Exception):
    """Another edition was asked for, as by `greenroom reindex`."""


class Index:
    def __init__(
        self, db: Database, chroma: Chroma, edition: Edition, dimensions: int, shards: Shards
    ) -> None:
        self._shards = shards
        self.chroma = chroma
        self._db = db
        self._edition = edition
        self._dimensions = dimensions

    async def vectors(self, turn_ids: Sequence[int]) -> dict[int, Vectors]:
        """A row for each part of those turns that have been indexed."""
        entries = await self._db.reading(recall_index.entries_of, turn_ids)
        wanted = [name for entry in entries for name in entry.vector_ids]
        held = await self.chroma.get(wanted) if wanted else {}
        found = {}
        for entry in entries:
            rows = [held.get(name) for name in entry.vector_ids]
            assert entry.turn_id is not None
            if all(self._is_sound(row) for row in rows):
                found[entry.turn_id] = np.array(rows, np.float32)
            elif await self._still_has(entry.turn_id, entry):
                raise Damaged
        return found

    async def _still_has(self, turn_id: int, entry: Entry) -> bool:
        """Another process may have swept it since it was read."""
        async with self._db.read() as tx:
            return entry in await recall_index.entries_of(tx, [turn_id])

    def _is_sound(self, vector: Vectors | None) -> bool:
        if vector is None or vector.shape != (self._dimensions,):
            return False
        return bool(np.abs(vector).max() <= 1.01 and abs(vector @ vector - 1) < 0.01)

    async def probe(self) -> None:
        """Raises unless Chroma opened with everything in it."""
        await self.sweep()
        async with self._db.read() as tx:
            expected = await recall_index.vector_count(tx)
            newest = await recall_index.newest_entries(tx, PAGE)
        # While other processes write, the two counts never stand still together.
        if self._shards.are_all and await self.chroma.count() != expected:
            raise Damaged
        await self.vectors([entry.turn_id for entry in newest if entry.turn_id])

    async def sweep(self) -> None:
        """Never call it while adding, as it takes what this process has yet to finish."""
        await sweep(self._db, self.chroma, self._shards)

    async def copy_to(self, other: Chroma) -> None:
        """Never call it while adding."""
        after = 0
        while page := await self._db.reading(recall_index.entries_after, after, COPIED_AT_ONCE):
            async for some in slices(page):
                names = [name for entry in some for name in entry.vector_ids]
                if held := await self.chroma.get(names) if names else {}:
                    await other.put(list(held), np.array(list(held.values())))
            after = page[-1].id

    async def add(
        self,
        story_id: int,
        turn_ids: Sequence[int],
        embed: Callable[[Sequence[str]], Awaitable[Vectors]],
    ) -> bool:
        """False if the story's text changed meanwhile, and nothing was added."""
        async with self._db.read() as tx:
            changes = await turns.changes(tx, story_id)
            texts = {
                t.id: embedded_texts(t) for t in await recall_index.still_unindexed(tx, turn_ids)
            }
        entries = [Entry(new_id(), turn_id, len(parts)) for turn_id, parts in texts.items()]
        async with self._db.write() as tx:
            await self._check_edition(tx)
            await recall_index.reserve(tx, entries, self._shards)
        names = [name for entry in entries for name in entry.vector_ids]
        flat = [part for parts in texts.values() for part in parts]
        for at in range(0, len(flat), PAGE):
            await self.chroma.put(names[at : at + PAGE], await embed(flat[at : at + PAGE]))
        async with self._db.write() as tx:
            if unchanged := await turns.changes(tx, story_id) == changes:
                await recall_index.confirm(tx, entries)
        return unchanged

    async def pack(self, story_id: int, timeline_id: int, length: int) -> None:
        """Packs each whole block of a path: Chroma takes seconds to send a long story."""
        packed = await self._db.reading(recall_index.block_starts, timeline_id, range(length))
        for first in range(0, length - BLOCK_TURNS + 1, BLOCK_TURNS):
            if first not in packed:
                await self._pack(story_id, timeline_id, range(first, first + BLOCK_TURNS))

    async def _pack(self, story_id: int, timeline_id: int, depths: range) -> None:
        async with self._db.read() as tx:
            changes = await turns.changes(tx, story_id)
            last_turn_id = await recall_index.turn_at(tx, timeline_id, depths[-1])
            said = await recall_index.recallable(tx, timeline_id, depths)
            indexed = await recall_index.entries_of(tx, [turn.id for turn in said])
        if last_turn_id is None or len(indexed) < len(said):
            return
        vectors = await self.vectors([turn.id for turn in said])
        sheet = await asyncio.to_thread(
            lambda: Sheet.of(said, self._dimensions).with_vectors(vectors)
        )
        async with self._db.write() as tx:
            await self._check_edition(tx)
            if await turns.changes(tx, story_id) == changes:
                await recall_index.save_block(tx, last_turn_id, depths, sheet.pack())

    async def _check_edition(self, tx: Reader) -> None:
        if await recall_index.edition(tx) != self._edition:
            raise Superseded


async def sweep(db: Database, chroma: Chroma, idle: Shards | None = None) -> None:
    """Removes the vectors of corrected turns and deleted stories, and `idle`'s unfinished ones."""
    while True:
        orphans = await db.reading(recall_index.orphans, PAGE, idle)
        if not orphans:
            return
        if names := [name for entry in orphans for name in entry.vector_ids]:
            await chroma.delete(names)
        async with db.write() as tx:
            await recall_index.remove(tx, orphans)
