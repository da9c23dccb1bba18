"""Writing worlds. Each change is published at once, as a new version."""

import asyncio
from collections.abc import Callable, Mapping, Sequence

from bot.domain.cards import World
from bot.domain.catalogue import Entry
from bot.domain.lore import Lorebook, LoreEntry
from bot.domain.names import name_key, tidy_name
from bot.domain.realms import Actor
from bot.engine.authoring.publishing import (
    Author,
    Published,
    find_changeable,
    note_in_audit,
    publish,
    require_author,
    require_free_name,
)
from bot.engine.catalogue.browse import server_lore
from bot.engine.safety.filters import Filters
from bot.errors import NotFound, Refusal
from bot.formats.documents import as_words
from bot.prompt.lore.gates import gates_apart, with_gates
from bot.store import catalogue, realms
from bot.store.db.interface import Database, Reader

MOST_EVERYWHERE = 5


class Worlds:
    def __init__(self, db: Database, filters: Filters) -> None:
        self._db = db
        self._filters = filters

    async def blank(self, actor: Actor, name: str) -> World:
        """An empty world, if this actor may make one of this name."""
        name = tidy_name(name, "world")
        async with self._db.read() as tx:
            await require_author(tx, Author(actor))
            await require_free_name(tx, Author(actor), "world", name)
        return World(name=name)

    async def get(self, actor: Actor, name: str) -> World:
        async with self._db.read() as tx:
            entry = await find_changeable(tx, Author(actor), "world", name)
            return await _load(tx, entry.version_id)

    async def create(self, actor: Actor, name: str, texts: Mapping[str, str]) -> Published:
        world = (await self.blank(actor, name)).but(**texts)
        await self._filters.definition(actor, world)
        frozen = catalogue.freeze(world)
        async with self._db.write() as tx:
            return await publish(tx, Author(actor), frozen, None)

    async def edit(
        self, actor: Actor, name: str, texts: Mapping[str, str], rename: str | None = None
    ) -> Published:
        changes = {**texts, "name": tidy_name(rename, "world")} if rename else texts
        await self._check(actor, name, World(name="").but(**changes))
        return await self._change(actor, name, lambda world: world.but(**changes))

    async def write_lore(
        self, actor: Actor, name: str, old: LoreEntry | None, texts: Mapping[str, str]
    ) -> tuple[Published, LoreEntry]:
        """Adds an entry, or changes `old`. The texts are its title, keys, text and gates."""
        entry = old or LoreEntry(constant=True)
        before, _ = gates_apart(entry.content)
        entry = entry.but(
            comment=texts.get("title", entry.comment), content=texts.get("text", entry.content)
        )
        if "keys" in texts and texts["keys"] != ", ".join(entry.keys):
            keys = _typed_keys(texts["keys"], entry.keys)
            entry = entry.but(keys=keys, constant=not keys)
        written, text = gates_apart(entry.content)
        if not text.strip():
            raise Refusal("A lore entry needs some text.")
        # New words for a secret leave its gate as it was.
        gates = texts.get("unlock") or written or ("" if "unlock" in texts else before)
        entry = entry.but(content=with_gates(text, gates))
        await self._check(actor, name, World(name="", lore=Lorebook(entries=(entry,))))
        return await self._change(actor, name, lambda world: _replaced(world, old, [entry])), entry

    async def remove_lore(self, actor: Actor, name: str, old: LoreEntry) -> Published:
        return await self._change(actor, name, lambda world: _replaced(world, old, []))

    async def everywhere(self, actor: Actor) -> list[Entry]:
        async with self._db.read() as tx:
            await require_author(tx, Author(actor))
            return await server_lore(tx, actor.realm)

    async def set_everywhere(self, actor: Actor, name: str, *, on: bool) -> Entry:
        """Whether a world's lore is in every new story."""
        async with self._db.write() as tx:
            entry = await find_changeable(tx, Author(actor), "world", name)
            others = [each.id for each in await server_lore(tx, actor.realm) if each.id != entry.id]
            if on and entry.retired:
                raise Refusal(f"{entry.name} was removed. Restore it with /world versions first.")
            if on and len(others) >= MOST_EVERYWHERE:
                raise Refusal(
                    f"The lore of {MOST_EVERYWHERE} worlds can be in every story. "
                    "Switch one off first."
                )
            settings = await realms.settings(tx, actor.realm)
            chosen = (*others, *[entry.id] * on)
            await realms.save_settings(tx, actor.realm, settings.but(lore_everywhere=chosen))
            where = ", in every story" if on else ", no longer in every story"
            await note_in_audit(tx, Author(actor), "lore", entry, where)
        return entry

    async def _check(self, actor: Actor, name: str, new_parts: World) -> None:
        """Only what is new, so that a world can always be mended."""
        async with self._db.read() as tx:
            await find_changeable(tx, Author(actor), "world", name)
        await self._filters.definition(actor, new_parts)

    async def _change(self, actor: Actor, name: str, change: Callable[[World], World]) -> Published:
        async with self._db.write() as tx:
            entry = await find_changeable(tx, Author(actor), "world", name)
            world = await _load(tx, entry.version_id)
            frozen = await asyncio.to_thread(lambda: catalogue.freeze(change(world)))
            return await publish(tx, Author(actor), frozen, entry)


def _typed_keys(typed: str, before: Sequence[str]) -> tuple[str, ...]:
    """Split at commas, but not inside a /regex/, nor inside a key that a file gave one."""
    whole = [key for key in before if "," in key and f", {key}," in f", {typed.strip()},"]
    for key in whole:
        typed = typed.replace(key, "", 1)
    return tuple(dict.fromkeys(filter(None, (*whole, *as_words(typed)))))


def lore_labels(world: World) -> list[str]:
    return [
        f"{number}. {' '.join((each.comment or ', '.join(each.keys) or each.content[:80]).split())}"
        for number, each in enumerate(world.lore.entries if world.lore else (), 1)
    ]


def find_lore(world: World, typed: str) -> LoreEntry:
    """By its number, as `lore_labels` offers it, or by its title or a key."""
    entries = world.lore.entries if world.lore else ()
    number = typed.partition(".")[0].strip()
    if number.isdecimal() and len(number) < 7 and 0 < int(number) <= len(entries):
        return entries[int(number) - 1]
    key = name_key(typed)
    found = [each for each in entries if key in map(name_key, (each.comment, *each.keys))]
    if len(found) != 1:
        problem = "several lore entries" if found else "no lore entry"
        raise NotFound(f"{world.name} has {problem} called “{typed[:80]}”. Pick one from the list.")
    return found[0]


def _replaced(world: World, old: LoreEntry | None, new: list[LoreEntry]) -> World:
    book = world.lore or Lorebook()
    entries = list(book.entries)
    if old and old not in entries:
        raise Refusal("Someone changed that entry meanwhile. Open it again with /world lore.")
    at = entries.index(old) if old else len(entries)
    entries[at : at + 1] = new
    return world.but(lore=book.but(entries=tuple(entries)))


async def _load(tx: Reader, version_id: int) -> World:
    _, definition, _ = await catalogue.stored_version(tx, version_id)
    return await asyncio.to_thread(World.model_validate_json, definition)
