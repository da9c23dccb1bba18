"""Publishing characters and worlds, who may, and looking after what has been published."""

import asyncio
import time
from dataclasses import dataclass
from typing import Literal

from bot.domain.cards import Card, Voice, World, voice_of
from bot.domain.catalogue import Entry, EntryKind, Release, Version
from bot.domain.names import name_key
from bot.domain.realms import Actor
from bot.engine.access import is_admin, require_admin, require_welcome
from bot.engine.catalogue.browse import listed, named
from bot.engine.catalogue.versions import Versions, changes_between
from bot.errors import NotAllowed, Refusal
from bot.formats.write import CardFormat, write_card, write_world
from bot.providers.speech.piper import PIPER_CHOICES
from bot.store import audit, catalogue, realms, stored_size
from bot.store.catalogue import Frozen
from bot.store.db.interface import Database, Reader, Writer

MAX_PER_MEMBER = 10
MAX_MB_PER_MEMBER = 100  # stories pin versions, so none is ever deleted

_LOOKED_AT = 20  # versions that name a voice

COMPARED = 30  # older versions are listed without saying what changed


@dataclass(frozen=True)
class Author:
    """An admin working on the server's catalogue, or, if `personal`, anyone on their own."""

    actor: Actor
    personal: bool = False

    @property
    def command(self) -> str:
        return "/mycharacter" if self.personal else "/character"

    def may_change(self, entry: Entry) -> bool:
        return not self.personal or entry.owner_id == self.actor.user_id


async def require_author(tx: Reader, author: Author) -> None:
    await require_welcome(tx, author.actor)
    if not author.personal:
        await require_admin(tx, author.actor)
    elif not (await realms.settings(tx, author.actor.realm)).member_characters:
        raise NotAllowed(
            "Members' own characters are switched off here. "
            "An admin can switch them on in /admin settings."
        )


async def changeable(tx: Reader, author: Author, kind: EntryKind) -> list[Entry]:
    """Retired ones too."""
    await require_author(tx, author)
    entries = await listed(tx, author.actor.realm, kind, retired=True)
    return [entry for entry in entries if author.may_change(entry)]


async def find_changeable(tx: Reader, author: Author, kind: EntryKind, name: str) -> Entry:
    entries = await changeable(tx, author, kind)
    if author.personal:
        return named(entries, name, what="character of yours", see="/mycharacter list")
    return named(entries, name, what=kind, see=f"/{kind} list")


@dataclass(frozen=True)
class Published:
    entry: Entry
    number: int
    outcome: Literal["new", "updated", "unchanged"]


async def namesake(tx: Reader, author: Author, kind: EntryKind, name: str) -> Entry | None:
    entries = await listed(tx, author.actor.realm, kind, retired=True)
    key = name_key(name)
    return next((entry for entry in entries if name_key(entry.name) == key), None)


async def require_free_name(
    tx: Reader, author: Author, kind: EntryKind, name: str, own: Entry | None = None
) -> None:
    other = await namesake(tx, author, kind, name)
    if other and not (own and own.id == other.id):
        state = "retired " if other.retired else ""
        command = author.command if kind == "character" else "/world"
        instead = f", or change that one with {command} edit" if author.may_change(other) else ""
        raise Refusal(
            f"There is already a {state}{kind} called “{other.name}”. Choose another name{instead}."
        )


async def require_room(tx: Reader, author: Author) -> None:
    if author.personal:
        entries = await listed(tx, author.actor.realm, "character")
        if sum(map(author.may_change, entries)) >= MAX_PER_MEMBER:
            raise Refusal(
                f"A member can have {MAX_PER_MEMBER} characters here. "
                "Make room with /mycharacter retire."
            )


async def publish(
    tx: Writer, author: Author, frozen: Frozen, over: Entry | None, action: str = "publish"
) -> Published:
    """As a version of `over`, or as a new entry."""
    actor = author.actor
    await check_publish(tx, author, frozen.kind, frozen.name, over)
    if author.personal and await stored_size.character_bytes(tx, actor) > MAX_MB_PER_MEMBER * 10**6:
        raise Refusal(
            f"Your characters and their earlier versions take up {MAX_MB_PER_MEMBER} MB, which is "
            "the limit for a member. An admin can still install this one."
        )
    owner = actor.user_id if author.personal else None
    entry_id = over.id if over else await catalogue.add_entry(tx, actor.realm, frozen.kind, owner)
    version_id = await catalogue.add_version(tx, actor.realm, entry_id, frozen, actor.user_id)
    return await _make_current(tx, author, entry_id, version_id, over, action)


async def republish(tx: Writer, author: Author, entry: Entry, number: int) -> Published:
    releases = await catalogue.releases(tx, author.actor.realm, entry.id)
    if not 1 <= number <= len(releases):
        raise Refusal(f"{entry.name} has no version {number}. The latest is {len(releases)}.")
    release = releases[number - 1]
    await check_publish(tx, author, entry.kind, release.name, entry)
    return await _make_current(tx, author, entry.id, release.version_id, entry, "restore")


async def retire(tx: Writer, author: Author, entry: Entry) -> None:
    await catalogue.set_retired(tx, author.actor.realm, entry.id, True)
    if entry.owner_id not in (None, author.actor.user_id):
        await catalogue.disown(tx, entry.id)  # or its maker could undo an admin's decision
    await note_in_audit(tx, author, "retire", entry)


async def note_in_audit(
    tx: Writer, author: Author, action: str, entry: Entry, detail: str = ""
) -> None:
    """A member's work on their own character is no admin's action."""
    if not author.personal:
        await audit.record(tx, author.actor, action, f"{entry.kind} {entry.name}{detail}")


async def check_publish(
    tx: Reader, author: Author, kind: EntryKind, name: str, over: Entry | None
) -> None:
    await require_author(tx, author)
    if over and not author.may_change(over):
        raise NotAllowed(f"“{over.name}” is not your character. Give yours another name.")
    if over is None or over.retired:
        await require_room(tx, author)
    if over is None or name_key(over.name) != name_key(name):
        await require_free_name(tx, author, kind, name, over)


async def _make_current(
    tx: Writer, author: Author, entry_id: int, version_id: int, before: Entry | None, action: str
) -> Published:
    realm = author.actor.realm
    await catalogue.make_current(tx, realm, entry_id, version_id)
    await catalogue.follow_shared(tx, realm, entry_id)
    await catalogue.set_retired(tx, realm, entry_id, False)
    entry = await catalogue.entry(tx, realm, entry_id)
    assert entry is not None
    releases = await catalogue.releases(tx, realm, entry_id)
    number = next(each.number for each in releases if each.version_id == version_id)
    await note_in_audit(tx, author, action, entry, f", version {number}")
    if before is None:
        return Published(entry, number, "new")
    same = before.version_id == version_id and not before.retired
    return Published(entry, number, "unchanged" if same else "updated")


async def voiced(tx: Reader, card: Card, entry: Entry | None) -> Card:
    """The card with a voice fixed in it, to be a version of `entry` or a new character."""
    source = card
    if entry and not card.voice:
        _, definition, _ = await catalogue.stored_version(tx, entry.version_id)
        source = await asyncio.to_thread(Card.model_validate_json, definition)
    return card.but(voice=voice_of(source))


async def why_not_voice(tx: Reader, actor: Actor, voice: Voice | None) -> str | None:
    """A Piper voice is downloaded when it first speaks, so only an admin brings in a new one."""
    if voice is None or voice.engine != "piper" or await is_admin(tx, actor):
        return None
    if any(each.voice.name == voice.name for each in PIPER_CHOICES):
        return None
    for definition in await catalogue.definitions_naming(tx, actor.realm, voice.name, _LOOKED_AT):
        used = (await asyncio.to_thread(Card.model_validate_json, definition)).voice
        if used and (used.engine, used.name) == (voice.engine, voice.name):
            return None
    return f"The voice {voice.name} would have to be downloaded, which takes an admin."


async def require_voice(tx: Reader, actor: Actor, voice: Voice | None) -> None:
    if reason := await why_not_voice(tx, actor, voice):
        raise NotAllowed(
            f"{reason} Choose a suggested voice, or one that a character here already has."
        )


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
            releases = await catalogue.releases(tx, author.actor.realm, entry.id)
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
                raise Refusal(f"{entry.name} has already left the catalogue.")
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
