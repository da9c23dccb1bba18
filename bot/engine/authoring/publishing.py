"""Making a definition the current version in one realm."""

from dataclasses import dataclass
from typing import Literal

from bot.domain.catalogue import Entry, EntryKind
from bot.domain.names import name_key
from bot.engine.authoring.publishing_rights import Author, require_author
from bot.engine.catalogue.browse import listed
from bot.errors import NotAllowed, Refusal
from bot.store import audit, catalogue, storage
from bot.store.catalogue import Frozen
from bot.store.db.interface import Reader, Writer

MAX_PER_MEMBER = 10
MAX_MB_PER_MEMBER = 100  # stories pin versions, so none is ever deleted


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
    await _check(tx, author, frozen.kind, frozen.name, over)
    if author.personal and await storage.character_bytes(tx, actor) > MAX_MB_PER_MEMBER * 10**6:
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
    await _check(tx, author, entry.kind, release.name, entry)
    return await _make_current(tx, author, entry.id, release.version_id, entry, "restore")


async def retire(tx: Writer, author: Author, entry: Entry) -> None:
    await catalogue.set_retired(tx, author.actor.realm, entry.id, True)
    if entry.owner_id not in (None, author.actor.user_id):
        await catalogue.disown(tx, entry.id)  # or its maker could undo an admin's decision
    await note(tx, author, "retire", entry)


async def note(tx: Writer, author: Author, action: str, entry: Entry, detail: str = "") -> None:
    """A member's work on their own character is no admin's action."""
    if not author.personal:
        await audit.record(tx, author.actor, action, f"{entry.kind} {entry.name}{detail}")


async def _check(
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
    await note(tx, author, action, entry, f", version {number}")
    if before is None:
        return Published(entry, number, "new")
    same = before.version_id == version_id and not before.retired
    return Published(entry, number, "unchanged" if same else "updated")
