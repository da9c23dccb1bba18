"""The lorebooks of a story: the server's, its world's, its cards' and one for each player."""

import asyncio
from dataclasses import dataclass

from bot.domain.cards import Card, World
from bot.domain.lore import Lorebook
from bot.domain.names import pick
from bot.domain.realms import Actor
from bot.domain.timelines import Timeline
from bot.engine.access import as_director, as_player, require_welcome
from bot.engine.authoring.publishing import MAX_MB_PER_MEMBER
from bot.engine.catalogue.versions import Versions
from bot.engine.reply.worker import TimelineWorkers
from bot.engine.safety.filters import Filters
from bot.engine.turns import change_setup, setup_of, take_in
from bot.errors import Refusal
from bot.formats.files import MB, check_size
from bot.formats.read import read_world
from bot.prompt.rehearsal import how_it_will_play
from bot.providers.chat.models import ChatModels
from bot.store import catalogue, lorebooks, stored_size
from bot.store.db.interface import Database, Reader

MAX_BYTES = 2 * MB


@dataclass(frozen=True)
class BookInUse:
    whose: str  # such as "The server's"
    name: str
    entries: int


class Lorebooks:
    def __init__(
        self,
        db: Database,
        versions: Versions,
        workers: TimelineWorkers,
        filters: Filters,
        models: ChatModels,
    ) -> None:
        self._db = db
        self._versions = versions
        self._workers = workers
        self._filters = filters
        self._models = models

    async def in_use(self, actor: Actor, place_id: int) -> list[BookInUse]:
        async with self._db.read() as tx:
            setup = await setup_of(tx, await as_player(tx, actor, place_id))
        books: list[tuple[str, str, Lorebook | None]] = []
        for whose, version in (
            *(("The server's", each) for each in setup.server_lore),
            ("The world's", setup.world_version),
            *((f"{each.name}'s", each.lorebook) for each in setup.players),
            *(("The card's", c.lorebook) for c in setup.cast if c.lorebook != setup.world_version),
        ):
            if version:
                world = (await self._versions.load(World, version)).definition
                books.append((whose, world.name, world.lore))
        for character in setup.cast:
            card = (await self._versions.load(Card, character.version)).definition
            books.append(("The card's", card.name, card.lore))
        return [
            BookInUse(whose, name, len(b.entries)) for whose, name, b in books if b and b.entries
        ]

    async def own_names(self, actor: Actor) -> list[str]:
        """The latest first."""
        async with self._db.read() as tx:
            await require_welcome(tx, actor)
            own = await lorebooks.of_user(tx, actor)
        return list(dict.fromkeys(each.name for each in reversed(own)))

    async def check(self, actor: Actor, place_id: int) -> None:
        """Lets a surface refuse before it fetches the file."""
        await self._db.reading(_own_seat, actor, place_id)

    async def bring(self, actor: Actor, place_id: int, data: bytes, filename: str) -> list[str]:
        """In place of the one that they had here. Returns warnings."""
        await self.check(actor, place_id)
        check_size(len(data), MAX_BYTES, "A player's lorebook")
        file = await asyncio.to_thread(read_world, data, filename)
        if not (file.world.lore and file.world.lore.entries):
            raise Refusal("That lorebook has no entries, so it would add nothing to the story.")
        book = World(name=file.world.name, lore=file.world.lore)
        await self._filters.definition(actor, book)
        frozen = await asyncio.to_thread(catalogue.freeze, book)
        async with self._db.write() as tx:
            await require_welcome(tx, actor)
            if await stored_size.character_bytes(tx, actor) > MAX_MB_PER_MEMBER * 10**6:
                raise Refusal(
                    f"Your lorebooks and characters take up {MAX_MB_PER_MEMBER} MB, which is the "
                    "limit for a member. You can still choose one of them by its name."
                )
            version = await lorebooks.add(tx, actor, frozen)
        await self._set(actor, place_id, version)
        limits = await self._models.known_limits()
        return [*file.warnings, *await asyncio.to_thread(how_it_will_play, book, limits)]

    async def choose(self, actor: Actor, place_id: int, name: str) -> None:
        """One that they have brought to a story before."""
        await self.check(actor, place_id)
        if not (own := await self._db.reading(lorebooks.of_user, actor)):
            raise Refusal("You have no lorebook here yet. Attach one as the file.")
        see = "the names that /story lorebook offers"
        book = pick(own, name, lambda b: b.name, what="lorebook of yours", see=see, loose=True)
        await self._set(actor, place_id, book.id)

    async def remove(self, actor: Actor, place_id: int) -> None:
        await self._set(actor, place_id, None)

    async def _set(self, actor: Actor, place_id: int, version: int | None) -> None:
        timeline = await self._db.reading(_own_seat, actor, place_id)
        async with self._workers.hold(timeline.id), self._db.write() as tx:
            timeline = await take_in(tx, timeline.id)
            before = await setup_of(tx, timeline)
            if (after := before.with_lorebook(actor.user_id, version)) != before:
                what = "bringing a lorebook" if version else "putting a lorebook away"
                await change_setup(tx, timeline, actor, what, after)


async def _own_seat(tx: Reader, actor: Actor, place_id: int) -> Timeline:
    timeline = await as_director(tx, actor, place_id)
    if not (await setup_of(tx, timeline)).player(actor.user_id):
        raise Refusal("A lorebook belongs to a player. Write in this story first.")
    return timeline
