"""Storing an imported story a little at a time, so that nobody's reply waits for it."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from typing import TypeVar

from bot.engine.transfer.imports_unpacking import Tree
from bot.engine.transfer.records import Records
from bot.errors import NotFound
from bot.formats.stories.file import StoryFile
from bot.store import images, states, storage, trees, turns
from bot.store.db.interface import Database, Writer
from bot.tasks import slices

T = TypeVar("T")


def text_bytes(story: StoryFile) -> int:
    return len(story.to_json().encode(errors="replace")) + storage.TURN_BYTES * len(story.turns)


def path_bytes(story: StoryFile) -> int:
    return storage.PATH_BYTES * story.path_turns


@asynccontextmanager
async def adding_to(db: Database, story_id: int) -> AsyncIterator[Writer]:
    """Its importer may have erased their data since the last transaction."""
    async with db.write() as tx:
        if await turns.changes(tx, story_id) is None:
            raise NotFound(turns.DELETED)
        yield tx


async def store_tree(db: Database, story_id: int, tree: Tree, records: Records) -> None:
    """Into a story that has no timeline yet, and so is out of everyone's reach."""

    async def store(
        items: Sequence[T], add: Callable[[Writer, Sequence[T]], Awaitable[None]]
    ) -> None:
        async for some in slices(items):
            async with adding_to(db, story_id) as tx:
                await add(tx, some)

    await store([*tree.setups.items()], lambda tx, some: trees.add_setups(tx, story_id, some))
    await store([*tree.turns.values()], turns.add)
    await store(tree.unrecallable, trees.add_unrecallable)
    await store([*tree.drawings.items()], lambda tx, some: images.add(tx, dict(some)))
    await store(records.readings, lambda tx, some: trees.plant_records(tx, story_id, some, ()))
    await store(
        [*records.summaries.values()], lambda tx, some: trees.plant_records(tx, story_id, (), some)
    )
    async with adding_to(db, story_id) as tx:
        await states.set_first_state(tx, story_id, records.start)
