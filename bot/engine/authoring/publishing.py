"""Publishing characters and worlds, who may, and looking after what has been published."""

import asyncio
import time
from dataclasses import dataclass
from typing import Literal

from bot.domain.cards import Card, World, voice_of
from bot.domain.catalogue import Entry, EntryKind, Release, Version
from bot.domain.names import name_key
from bot.domain.realms import Actor, is_server
from bot.domain.unofficial import without_links
from bot.engine.access import require_admin, require_welcome
from bot.engine.authoring import offering
from bot.engine.catalogue.browse import (
    SWITCHED_OFF,
    YOURS,
    listed,
    named,
    require_unbarred,
    with_own,
)
from bot.engine.catalogue.versions import Versions, changes_between
from bot.errors import NotAllowed, Refusal
from bot.formats.write import CardFormat, write_card, write_world
from bot.store import audit, catalogue, own_characters, realms, stored_size
from bot.store.catalogue import Frozen
from bot.store.db.interface import Database, Reader, Writer

MAX_PER_MEMBER = 10
MAX_MB_PER_MEMBER = 100  # with every version, since stories pin them

COMPARED = 30  # older versions are listed without saying what changed


@dataclass(frozen=True)
class Author:
    """An admin working on the server's catalogue, or, if `personal`, anyone on their own."""

    actor: Actor
    personal: bool = False

    @property
    def command(self) -> str:
        return "/mycharacter" if self.personal else "/character"

    @property
    def maker(self) -> int | None:
        """Whose characters they work on. Neither kind of author sees the other's."""
        return self.actor.user_id if self.personal else None

    async def entries(self, tx: Reader, kind: EntryKind) -> list[Entry]:
        """Retired ones too."""
        return await listed(tx, self.actor.realm, kind, retired=True, maker=self.maker)

    async def entry(self, tx: Reader, entry_id: int) -> Entry | None:
        if not self.personal:
            return await catalogue.entry(tx, self.actor.realm, entry_id)
        own = await own_characters.get(tx, self.actor.realm, entry_id)
        return own if own and own.owner_id == self.actor.user_id else None

    async def releases(self, tx: Reader, entry_id: int) -> list[Release]:
        """Admins see only those of a member's that were shared."""
        releases = await catalogue.releases(tx, self.actor.realm, entry_id)
        return [each for each in releases if self.personal or not each.private]


async def require_author(tx: Reader, author: Author) -> None:
    await require_keeper(tx, author)
    if author.personal and not (await realms.settings(tx, author.actor.realm)).member_characters:
        raise NotAllowed(SWITCHED_OFF)


async def require_keeper(tx: Reader, author: Author) -> None:
    """Even where they are switched off, a member can see, export and take back their own."""
    await require_welcome(tx, author.actor)
    if not author.personal:
        await require_admin(tx, author.actor)


async def changeable(tx: Reader, author: Author, kind: EntryKind) -> list[Entry]:
    await require_keeper(tx, author)
    return await author.entries(tx, kind)


async def find_changeable(tx: Reader, author: Author, kind: EntryKind, name: str) -> Entry:
    entries = await changeable(tx, author, kind)
    if author.personal:
        name = name.removesuffix(YOURS)
        return named(entries, name, what="character of yours", see="/mycharacter list")
    return named(entries, name, what=kind, see=f"/{kind} list")


@dataclass(frozen=True)
class Published:
    entry: Entry
    number: int
    outcome: Literal["new", "updated", "unchanged"]
    listed_as: str  # in /play, where a member's own gives way to a namesake


async def namesake(tx: Reader, author: Author, kind: EntryKind, name: str) -> Entry | None:
    key = name_key(name)
    return next((e for e in await author.entries(tx, kind) if name_key(e.name) == key), None)


async def require_free_name(
    tx: Reader, author: Author, kind: EntryKind, name: str, own: Entry | None = None
) -> None:
    other = await namesake(tx, author, kind, name)
    if other and not (own and own.id == other.id):
        state = "retired " if other.retired else ""
        command = author.command if kind == "character" else "/world"
        there_is = "You already have" if author.personal else "There is already"
        raise Refusal(
            f"{there_is} a {state}{kind} called “{other.name}”. Choose another name, "
            f"or change that one with {command} edit."
        )


async def require_room(tx: Reader, author: Author) -> None:
    own = await author.entries(tx, "character") if author.personal else []
    if sum(not each.retired for each in own) >= MAX_PER_MEMBER:
        raise Refusal(
            f"You can have {MAX_PER_MEMBER} characters here. Make room with /mycharacter delete; "
            "/mycharacter export keeps a copy."
        )


async def publish(
    tx: Writer, author: Author, frozen: Frozen, over: Entry | None, action: str = "publish"
) -> Published:
    """As a version of `over`, or as a new entry."""
    actor = author.actor
    await check_publish(tx, author, frozen.kind, frozen.name, over)
    if author.personal and is_server(actor.realm):
        _require_no_link(frozen)
    realm, maker = actor.realm, author.maker
    entry_id = over.id if over else await catalogue.add_entry(tx, realm, frozen.kind, maker)
    version_id = await catalogue.add_version(
        tx, realm, entry_id, frozen, actor.user_id, private=author.personal
    )
    if author.personal and await stored_size.character_bytes(tx, actor) > MAX_MB_PER_MEMBER * 10**6:
        raise Refusal(
            f"That would take your characters here past {MAX_MB_PER_MEMBER} MB, counting their "
            "earlier versions. Make room with /mycharacter delete. A deleted character's room is "
            "free once its stories are deleted too."
        )
    return await _make_current(tx, author, entry_id, version_id, over, action)


def _require_no_link(frozen: Frozen) -> None:
    """Titles and notices give a character's names, and the bot posts those as itself."""
    for name in (frozen.name, frozen.nickname):
        if without_links(name) != name:
            raise Refusal(
                "A character of your own cannot have a link in its name or nickname. "
                "Take it out, and try again."
            )


async def republish(tx: Writer, author: Author, entry: Entry, number: int) -> Published:
    releases = {each.number: each for each in await author.releases(tx, entry.id)}
    if not (release := releases.get(number)):
        raise Refusal(f"{entry.name} has no version {number}. The latest is {max(releases)}.")
    await check_publish(tx, author, entry.kind, release.name, entry)
    return await _make_current(tx, author, entry.id, release.version_id, entry, "restore")


async def retire(tx: Writer, author: Author, entry: Entry) -> None:
    if author.personal:
        await offering.withdraw(tx, author.actor, entry)
        await own_characters.retire(tx, entry.id)
    elif entry.owner_id:
        await offering.take_down(tx, author.actor, entry.id, "removed")
    else:
        await catalogue.set_retired(tx, author.actor.realm, entry.id, True)
        await note_in_audit(tx, author, "retire", entry)


async def note_in_audit(
    tx: Writer, author: Author, action: str, entry: Entry, detail: str = ""
) -> None:
    await audit.record(tx, author.actor, action, f"{entry.kind} {entry.name}{detail}")


async def check_publish(
    tx: Reader, author: Author, kind: EntryKind, name: str, over: Entry | None
) -> None:
    await require_author(tx, author)
    if over:
        require_unbarred(over)
    if over is None or over.retired:
        await require_room(tx, author)
    if over is None or name_key(over.name) != name_key(name):
        await require_free_name(tx, author, kind, name, over)


async def _make_current(
    tx: Writer, author: Author, entry_id: int, version_id: int, before: Entry | None, action: str
) -> Published:
    realm = author.actor.realm
    if author.personal:
        await own_characters.make_current(tx, realm, entry_id, version_id)
        if before:
            await offering.follow(tx, author.actor, before, version_id)
    elif before and before.owner_id:
        await own_characters.offer(tx, entry_id, version_id)
    else:
        await catalogue.make_current(tx, realm, entry_id, version_id)
        await catalogue.follow_shared(tx, realm, entry_id)
        await catalogue.set_retired(tx, realm, entry_id, False)
    entry = await author.entry(tx, entry_id)
    assert entry is not None
    releases = await catalogue.releases(tx, realm, entry_id)
    number = next(each.number for each in releases if each.version_id == version_id)
    listed_as = entry.name
    if author.personal:
        listed_as = with_own(await listed(tx, realm, "character"), [entry])[0].name
    else:
        await note_in_audit(tx, author, action, entry, f", version {number}")
    if before is None:
        return Published(entry, number, "new", listed_as)
    same = before.version_id == version_id and not before.retired
    return Published(entry, number, "unchanged" if same else "updated", listed_as)


@dataclass(frozen=True)
class VersionChange:
    release: Release
    parts: list[str]


class PublishedEntries:
    """Looking after what has been published: history, export, retirement and attachment."""

    def __init__(self, db: Database, versions: Versions) -> None:
        self._db = db
        self._versions = versions

    async def all(self, author: Author, kind: EntryKind) -> list[Entry]:
        async with self._db.read() as tx:
            return await changeable(tx, author, kind)

    async def find(self, author: Author, kind: EntryKind, name: str) -> Entry:
        async with self._db.read() as tx:
            return await find_changeable(tx, author, kind, name)

    async def history(
        self, author: Author, kind: EntryKind, name: str
    ) -> tuple[Entry, list[VersionChange]]:
        """Newest first."""
        async with self._db.read() as tx:
            entry = await find_changeable(tx, author, kind, name)
            releases = await author.releases(tx, entry.id)
        parts: dict[int, list[str]] = {}
        old = None
        for release in releases[-COMPARED - 1 :]:
            new = await self._load(kind, release.version_id)
            if old:
                parts[release.number] = await changes_between(self._db, old, new)
            old = new
        return entry, [
            VersionChange(each, parts.get(each.number, [])) for each in reversed(releases)
        ]

    async def restore(self, author: Author, kind: EntryKind, name: str, number: int) -> Published:
        async with self._db.write() as tx:
            entry = await find_changeable(tx, author, kind, name)
            return await republish(tx, author, entry, number)

    async def retire(self, author: Author, kind: EntryKind, name: str) -> Entry:
        async with self._db.write() as tx:
            entry = await find_changeable(tx, author, kind, name)
            if entry.retired:
                raise Refusal(f"{entry.name} is already retired.")
            await retire(tx, author, entry)
        return entry

    async def attach(
        self, author: Author, character: str, world: str | None
    ) -> tuple[Entry, Entry | None]:
        realm = author.actor.realm
        async with self._db.write() as tx:
            entry = await find_changeable(tx, author, "character", character)
            worlds = await listed(tx, realm, "world")
            home = named(worlds, world, what="world", see="/world list") if world else None
            await catalogue.attach(tx, realm, entry.id, home.id if home else None)
            await note_in_audit(
                tx, author, "attach", entry, f" to {home.name if home else 'no world'}"
            )
        return entry, home

    async def export(
        self, author: Author, kind: EntryKind, name: str, format: CardFormat = "json"
    ) -> tuple[Entry, bytes]:
        entry = await self.find(author, kind, name)
        definition = (await self._load(kind, entry.version_id)).definition
        if isinstance(definition, World):
            return entry, await asyncio.to_thread(write_world, definition)
        async with self._db.read() as tx:
            picture = await catalogue.picture(tx, entry.picture)
            gallery = await catalogue.gallery(tx, entry.version_id)
        card = definition.but(voice=voice_of(definition))
        return entry, await asyncio.to_thread(
            write_card, card, picture, format, time.time(), gallery
        )

    async def _load(self, kind: EntryKind, version_id: int) -> Version[Card] | Version[World]:
        if kind == "character":
            return await self._versions.load(Card, version_id)
        return await self._versions.load(World, version_id)
