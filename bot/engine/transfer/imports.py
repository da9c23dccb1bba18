"""Taking a story in. Whatever can be refused is refused before it is given a place."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import TypeVar

from bot.domain.base import new_id
from bot.domain.budgets import Payer, paid_by
from bot.domain.cards import Card
from bot.domain.catalogue import Entry
from bot.domain.markup import readable
from bot.domain.names import MAX_NAME, name_key
from bot.domain.realms import Actor, Place
from bot.domain.setups import Setup
from bot.domain.story_settings import StorySettings
from bot.domain.timelines import PendingReply, Timeline
from bot.domain.turns import Carried, Drawing, Kind, Turn, TurnContent, first_turn, next_turn
from bot.engine.access import require_welcome
from bot.engine.budgets.story_limits import StoryLimits
from bot.engine.catalogue.versions import Versions
from bot.engine.events import Events
from bot.engine.reply.worker import TimelineWorkers
from bot.engine.safety.filters import Filters, Part, texts_in
from bot.engine.stories.manage import delete_timelines
from bot.engine.transfer.imported_cast import AvailableCast, ImportedCast, find_cast
from bot.engine.transfer.state_records import Records, unpack_records
from bot.errors import BadFile, NotFound, StorageError
from bot.formats.documents import printable
from bot.formats.files import ChatFile, check_count
from bot.formats.stories.file import (
    MAX_PICTURES,
    SavedSetup,
    SavedTimeline,
    StoryFile,
)
from bot.formats.stories.read import as_story, is_kept, read_story, with_names
from bot.prompt.macros.variables import Variables
from bot.prompt.opening import opening
from bot.store import (
    checkpoints,
    images,
    states,
    stored_size,
    timelines,
    trees,
    turns,
)
from bot.store.db.interface import Database, Writer
from bot.tasks import LONGEST_REST, slices

T = TypeVar("T")

AT_ONCE = 2  # each holds a whole story in memory
MAX_TITLE = 200
REST_A_TURN = 5e-6  # seconds, after storing a timeline's path


@dataclass
class ImportedTree:
    turns: dict[int, Turn] = field(default_factory=dict)  # by their ids in the file
    setups: dict[int, Setup] = field(default_factory=dict)
    unrecallable: list[int] = field(default_factory=list)
    drawings: dict[int, Drawing] = field(default_factory=dict)  # by turn


def unpack(story: StoryFile, imported_cast: ImportedCast, user_id: int) -> ImportedTree:
    """From a story file to turns. Ids, depths, beats and witnesses are all worked out afresh."""
    tree, story_id, now = ImportedTree(), new_id(), time.time()
    cast = imported_cast.by_name
    check_count(sum(each.picture is not None for each in story.turns), MAX_PICTURES, "pictures")
    first = story.setups[0]
    # A file holds none of a card's own text, so what the first scene hid is read from the card.
    persona = imported_cast.players[first.persona].persona
    scene = opening(imported_cast.lead, first.greeting, persona, story_id)
    for saved in story.turns:
        parent = None if saved.parent is None else tree.turns[saved.parent]
        setup_id = parent.setup_id if parent else 0
        if saved.setup:
            before, setup_id = tree.setups.get(setup_id), new_id()
            depth = parent.depth + 1 if parent else 0
            tree.setups[setup_id] = _setup(saved.setup, imported_cast, before, depth)
        character = cast.get(saved.character)
        content = TurnContent(
            saved.kind,
            saved.speaker or (character or tree.setups[setup_id].players[0]).name,
            saved.text,
            min(saved.at or (parent.at if parent else now), now),
            author_id=None if saved.kind.traits.by_character else user_id,
            direction=saved.direction,
            field=saved.field,
            character_id=character.id if character else None,
        )
        carried = parent.carried if parent else Carried(variables=scene.variables)
        if saved.variables is not None:
            carried = carried.but(variables=Variables(scene.variables | saved.variables).kept())
        if not parent and saved.text and scene.comments:
            content = replace(content, for_model=f"{saved.text}\n{scene.comments}")
        elif saved.kind is Kind.REPLY and not first.cast[0].version:
            content = _from_a_browser(content)
        tree.turns[saved.id] = turn = (
            next_turn(parent, content, setup_id=setup_id, carried=carried)
            if parent
            else first_turn(story_id, setup_id, content, carried)
        )
        if not saved.recallable:
            tree.unrecallable.append(turn.id)
        if saved.picture and saved.kind is Kind.PICTURE and saved.text:
            try:
                tree.drawings[turn.id] = saved.picture.drawing()
            except BadFile as error:
                raise BadFile(f"Turn {saved.id} of this file cannot be read. {error}") from None
    return tree


def _from_a_browser(reply: TurnContent) -> TurnContent:
    """Another program's chat holds the markup that it showed."""
    text, for_model = readable(reply.text), readable(reply.text, comments=True)
    return replace(reply, text=text, for_model=for_model * bool(text and for_model != text))


def _setup(
    saved: SavedSetup, imported_cast: ImportedCast, before: Setup | None, depth: int
) -> Setup:
    cast = {(found := imported_cast.characters[named]).id: found for named in saved.cast}
    setup = before or Setup(cast=(), players=(), stays=())
    for character in setup.cast:
        if character.id not in cast:
            setup = setup.without_character(character.id, depth)
    for character in cast.values():
        setup = setup.with_character(character, depth)
    lorebook = imported_cast.lorebooks.get(saved.lorebook)
    return setup.but(
        players=(imported_cast.players[saved.persona].but(lorebook=lorebook),),
        server_lore=imported_cast.server_lore,
        world_version=imported_cast.worlds.get(saved.world),
        greeting=saved.greeting,
        standing_note=saved.standing_note,
    )


def text_bytes(story: StoryFile) -> int:
    return len(story.to_json().encode(errors="replace")) + stored_size.TURN_BYTES * len(story.turns)


def path_bytes(story: StoryFile) -> int:
    return stored_size.PATH_BYTES * story.path_turns


@asynccontextmanager
async def adding_to(db: Database, story_id: int) -> AsyncIterator[Writer]:
    """Its importer may have erased their data since the last transaction."""
    async with db.write() as tx:
        if await turns.changes(tx, story_id) is None:
            raise NotFound(turns.DELETED)
        yield tx


async def store_tree(db: Database, story_id: int, tree: ImportedTree, records: Records) -> None:
    """Stores it a little at a time, so that nobody's reply waits.

    The story has no timeline yet, and so is out of everyone's reach.
    """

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


@dataclass(frozen=True)
class PendingImport:
    """A story that has been read and checked, and which only lacks a place."""

    story: StoryFile
    tree: ImportedTree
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


class StoryImports:
    def __init__(
        self,
        db: Database,
        versions: Versions,
        workers: TimelineWorkers,
        filters: Filters,
        limits: StoryLimits,
        events: Events,
    ) -> None:
        self._db = db
        self._filters = filters
        self._limits = limits
        self._versions = versions
        self._workers = workers
        self._events = events
        self._turn = asyncio.Semaphore(AT_ONCE)

    async def read(
        self, actor: Actor, data: bytes, filename: str, character: Entry | None = None
    ) -> PendingImport:
        """Changes nothing."""
        async with self._db.read() as tx:
            await require_welcome(tx, actor)
            await self._limits.require_import(tx, actor)
        await self._limits.require_story(actor)
        async with self._turn:
            async with self._db.read() as tx:
                available = await AvailableCast.of(tx, actor)
            card = character and await self._versions.load(Card, character.version_id)
            lead = card.definition.called if card else ""
            story, notes = await asyncio.to_thread(_parse, data, filename, available, lead)
            imported_cast = await find_cast(story, available, self._versions, character)
            tree = await asyncio.to_thread(unpack, story, imported_cast, actor.user_id)
            records = await asyncio.to_thread(
                unpack_records, story, tree.turns, tree.setups, imported_cast.by_name
            )
            size = await asyncio.to_thread(text_bytes, story)
            await self._limits.require_room(
                actor, size + await asyncio.to_thread(path_bytes, story)
            )
            await self._check(actor, story, tree)
        return PendingImport(story, tree, records, size, notes + imported_cast.notes)

    async def _check(self, actor: Actor, story: StoryFile, tree: ImportedTree) -> None:
        in_force = await self._filters.ratings.of_actor(actor, tree.setups.values())
        in_force.require_cast()
        with paid_by(Payer(actor.realm, actor.user_id)):
            await self._filters.check(
                await asyncio.to_thread(_texts, story), in_force, "The story was refused"
            )

    async def begin(self, actor: Actor, pending_import: PendingImport, place: Place) -> Timeline:
        """Stores it, and shows its latest reply. What a stop leaves is cleared at the start."""
        root = pending_import.tree.turns[pending_import.story.turns[0].id]
        story_id, lead = root.story_id, pending_import.tree.setups[root.setup_id].cast[0]
        async with self._db.write() as tx:
            await self._limits.require_import(tx, actor)  # another may have been read meanwhile
            await stored_size.add_import(tx, actor, story_id, pending_import.size, time.time())
            await trees.add_story(tx, story_id, actor.realm, lead.id)
        try:
            await store_tree(self._db, story_id, pending_import.tree, pending_import.records)
            timeline = await self._add_marks(actor, pending_import, story_id, place)
            async with adding_to(self._db, story_id) as tx:
                timeline = await timelines.put_at(tx, timeline, place)
                if await turns.latest_by_character(tx, timeline.id):
                    await timelines.set_undelivered(tx, timeline.id, True)
                else:
                    await timelines.owe(tx, timeline.id, PendingReply())
        except Exception:
            with suppress(StorageError):
                await delete_timelines(
                    self._db, story_id, await self._db.reading(timelines.of_story, story_id)
                )
            raise
        self._workers.wake(timeline.id)
        self._events.timeline_changed(timeline)
        return timeline

    async def _add_marks(
        self, actor: Actor, pending_import: PendingImport, story_id: int, place: Place
    ) -> Timeline:
        """The timelines and checkpoints. Returns the file's first timeline."""
        placed, previous = pending_import.tree.turns, None
        for saved in reversed(pending_import.story.timelines):  # to be listed in the file's order
            settings = StorySettings().changed(saved.settings.model_dump())
            async with adding_to(self._db, story_id) as tx:
                timeline = await timelines.add(
                    *(tx, actor.realm, actor.user_id, _title(saved), placed[saved.head], settings),
                    copying=previous,
                )
                await trees.set_private(tx, story_id, place.private)
            previous = timeline.id
            await asyncio.sleep(min(LONGEST_REST, timeline.depth * REST_A_TURN))
        async for some in slices(pending_import.story.checkpoints):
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


def _parse(
    data: bytes, filename: str, available: AvailableCast, lead: str
) -> tuple[StoryFile, list[str]]:
    file = read_story(data, filename)
    if not isinstance(file, ChatFile):
        return file, []
    notes = list(file.warnings)
    if hidden := sum(not is_kept(message) for message in file.log.messages):
        notes.append(f"Hidden messages are left out ({hidden:,}).")
    log = with_names(file.log, lead, (available.active or available.actor).name[:MAX_NAME])
    return as_story(log, {name_key(each.name) for each in available.characters}), notes


def _title(saved: SavedTimeline) -> str:
    return " ".join(printable(saved.title[:MAX_TITLE]).split()) or "A story"
