"""The old turns of the timelines in play, kept in memory and grown as they leave the prompt."""

import asyncio
import contextlib
from dataclasses import dataclass, replace

from bot.domain.timelines import Timeline
from bot.memory.corpus import Corpus
from bot.memory.index import BLOCK_TURNS, PAGE, Damaged
from bot.memory.keeper import Keeper
from bot.memory.sheet import Sheet
from bot.providers.chroma import ChromaError
from bot.providers.embeddings import Vectors
from bot.store import indexing, turns
from bot.store.indexing import Edition, Said
from bot.store.sql import Database, Reader

MAX_BYTES = 128 << 20
MAX_TIMELINES = 1000
CHROMA_SECONDS = 1.5
READ_SECONDS = 4


@dataclass(frozen=True)
class Shelved:
    edition: Edition | None
    changes: int | None
    end: int  # it covers the depths below this
    last_turn_id: int | None  # while the path holds this turn, it holds all the earlier ones
    corpus: Corpus


class Shelf:
    def __init__(self, db: Database, keeper: Keeper) -> None:
        self._db, self._keeper = db, keeper
        self._kept: dict[int, Shelved] = {}  # by timeline; the last used comes last
        self._loading: dict[tuple[int, int, int], asyncio.Task[Shelved]] = {}

    async def load(self, timeline: Timeline, end: int) -> Shelved | None:
        """None if it is late, as a huge unindexed story can be. It is then ready next time."""
        key = (timeline.id, timeline.revision, end)
        if key not in self._loading:
            self._loading[key] = asyncio.create_task(self._load(timeline, end))
            self._loading[key].add_done_callback(lambda _: self._loading.pop(key))
        done, _ = await asyncio.wait([self._loading[key]], timeout=CHROMA_SECONDS + READ_SECONDS)
        return done.pop().result() if done else None

    def clear(self) -> None:
        self._kept.clear()

    async def close(self) -> None:
        loading = list(self._loading.values())
        for task in loading:
            task.cancel()
        await asyncio.gather(*loading, return_exceptions=True)

    async def _load(self, timeline: Timeline, end: int) -> Shelved:
        shelved = await self._with_vectors(await self._read(timeline, end), timeline.story_id)
        self._kept.pop(timeline.id, None)
        self._kept[timeline.id] = shelved
        while len(self._kept) > 1 and self._is_overfull():
            del self._kept[next(iter(self._kept))]
        return shelved

    def _is_overfull(self) -> bool:
        held = sum(shelved.corpus.size_in_bytes for shelved in self._kept.values())
        return held > MAX_BYTES or len(self._kept) > MAX_TIMELINES

    async def _read(self, timeline: Timeline, end: int) -> Shelved:
        edition, dimensions = self._keeper.edition, self._keeper.dimensions
        kept = self._kept.get(timeline.id)
        read = await self._db.reading(_read_unless_kept, timeline, end, edition, kept)
        if isinstance(read, Shelved):
            return read
        changes, last_turn_id, pieces = read
        corpus = await asyncio.to_thread(_assemble, pieces, end, dimensions if edition else 0)
        return Shelved(edition, changes, end, last_turn_id, corpus)

    async def _with_vectors(self, shelved: Shelved, story_id: int) -> Shelved:
        """Adds what Chroma sends in time. The rest is asked for again at the next reply."""
        sheet, index = shelved.corpus.sheet, self._keeper.index
        lacking = sheet.lacking_vectors()
        found: dict[int, Vectors] = {}
        if lacking and index and shelved.edition == self._keeper.edition:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(CHROMA_SECONDS):
                    for at in range(0, len(lacking), PAGE):
                        try:
                            found |= await index.vectors(lacking[at : at + PAGE])
                        except (ChromaError, Damaged):
                            self._keeper.doubt(lacking[at : at + PAGE])
                            break
        if len(found) < len(lacking):
            self._keeper.nudge(story_id, urgent=True)
        if not found:
            return shelved
        corpus = await asyncio.to_thread(lambda: Corpus(sheet.with_vectors(found)))
        return replace(shelved, corpus=corpus)


async def _read_unless_kept(
    tx: Reader, timeline: Timeline, end: int, edition: Edition | None, kept: Shelved | None
) -> Shelved | tuple[int | None, int | None, list[Sheet | list[Said]]]:
    changes = await turns.changes(tx, timeline.story_id)
    last_turn_id = await indexing.turn_at(tx, timeline.id, end - 1)
    if kept and (kept.edition, kept.changes) != (edition, changes):
        kept = None
    if kept and last_turn_id and kept.last_turn_id == last_turn_id:
        return kept
    if kept and await _can_grow(tx, timeline.id, kept, end):
        added = await indexing.recallable(tx, timeline.id, range(kept.end, end))
        return changes, last_turn_id, [kept.corpus.sheet, added]
    use_blocks = edition is not None and await indexing.edition(tx) == edition
    return changes, last_turn_id, await _read_path(tx, timeline.id, end, use_blocks)


async def _can_grow(tx: Reader, timeline_id: int, kept: Shelved, end: int) -> bool:
    if kept.last_turn_id is None or not kept.end < end <= kept.end + BLOCK_TURNS:
        return False
    return await indexing.turn_at(tx, timeline_id, kept.end - 1) == kept.last_turn_id


async def _read_path(
    tx: Reader, timeline_id: int, end: int, use_blocks: bool
) -> list[Sheet | list[Said]]:
    blocks = await indexing.blocks(tx, timeline_id, range(end)) if use_blocks else {}
    return [
        Sheet.unpack(blocks.get(first, b""))
        or await indexing.recallable(tx, timeline_id, range(first, min(end, first + BLOCK_TURNS)))
        for first in range(0, end, BLOCK_TURNS)
    ]


def _assemble(pieces: list[Sheet | list[Said]], end: int, dimensions: int) -> Corpus:
    sheets = [part if isinstance(part, Sheet) else Sheet.of(part, dimensions) for part in pieces]
    return Corpus(Sheet.join(sheets).before(end))
