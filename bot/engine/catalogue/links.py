"""A card's link to a lorebook that it does not hold. That is its world unless told another."""

import posixpath
import re
from dataclasses import dataclass
from typing import Generic, TypeVar

from bot.domain.cards import Card, World
from bot.domain.catalogue import Entry
from bot.domain.names import name_key
from bot.domain.realms import Realm
from bot.engine.catalogue.browse import listed
from bot.formats.cards.tavern import linked_book
from bot.formats.documents import name_from
from bot.store import catalogue, own_characters
from bot.store.db.interface import Reader, Writer

T = TypeVar("T")


def link_key(name: str) -> str:
    """Discord and SillyTavern each change the spaces and signs in a file's name."""
    return re.sub(r"[\W_]+", "", name_key(name)) or name_key(name)


def wanted_book(card: Card | World) -> str:
    """Blank if it wants none. An export often holds the very book that it links to."""
    name = linked_book(card) if isinstance(card, Card) else ""
    if card.lore and card.lore.entries and link_key(card.lore.name) in ("", link_key(name)):
        return ""
    return name


@dataclass(frozen=True)
class _Book(Generic[T]):
    path: str
    file_key: str
    name_key: str
    held: T


class BooksBeside(Generic[T]):
    """The lorebooks of one zip or folder. Its cards mean these, whatever else has their names."""

    def __init__(self) -> None:
        self._books: dict[str, _Book[T]] = {}

    def add(self, path: str, world: World, held: T | None, copy_of: str) -> None:
        if copy_of in self._books:
            held = self._books[copy_of].held
        if held:
            self._books[path] = _Book(path, link_key(name_from(path)), link_key(world.name), held)

    def find(self, path: str, name: str) -> T | None:
        """Of several, the nearest to the card at `path`."""
        key = link_key(name)
        found = [book for book in self._books.values() if key in (book.file_key, book.name_key)]

        def nearness(book: _Book[T]) -> tuple[int, bool]:
            folders = [posixpath.dirname(each).split("/") for each in (path, book.path)]
            return len(posixpath.commonprefix(folders)), book.file_key == key

        return max(found, key=nearness).held if found else None


async def link_card(
    tx: Writer, realm: Realm, entry: Entry, card: Card, beside: Entry | None
) -> Entry | None:
    """Gives the lorebook that the card wants, if it is here. An admin's choice of world stands."""
    if not (key := link_key(wanted_book(card))):
        return None
    book = beside or await _installed_book(tx, realm, entry, key)
    await catalogue.set_link(tx, realm, entry.id, key)
    if book:
        await catalogue.attach_linked(tx, realm, entry.id, book.id)
    return book


async def book_of(tx: Reader, realm: Realm, entry_id: int, card: Card) -> Entry | None:
    """The one that it links to. It keeps that in any world, unless an admin gave it none."""
    key = link_key(wanted_book(card))
    entry = await _any_entry(tx, realm, entry_id) if key else None
    return await _installed_book(tx, realm, entry, key) if entry and entry.world_id else None


async def _any_entry(tx: Reader, realm: Realm, entry_id: int) -> Entry | None:
    entry = await catalogue.entry(tx, realm, entry_id)
    return entry or await own_characters.get(tx, realm, entry_id)


async def _installed_book(tx: Reader, realm: Realm, character: Entry, key: str) -> Entry | None:
    linked = await catalogue.linked(tx, realm, key)
    worlds = await listed(tx, realm, "world")
    found = [each for each in worlds if each.id in linked or link_key(each.name) == key]
    # The one that it already has. Otherwise the latest, which was likely installed for it.
    return max(found, key=lambda each: (each.id == character.world_id, each.id), default=None)


async def link_book(tx: Writer, realm: Realm, entry: Entry, world: World, path: str) -> list[Entry]:
    """Gives the characters that were waiting for it, but for private ones."""
    file_key = link_key(name_from(path))
    await catalogue.set_link(tx, realm, entry.id, file_key)
    ids = await catalogue.linked(tx, realm, file_key)
    ids |= await catalogue.linked(tx, realm, link_key(world.name))
    waiting = []
    for entry_id in sorted(ids - {entry.id}):
        other = await _any_entry(tx, realm, entry_id)
        if other and other.kind == "character" and not other.retired:
            home = await catalogue.entry(tx, realm, other.world_id or 0)
            is_waiting = home is None or home.retired
            if is_waiting and await catalogue.attach_linked(tx, realm, other.id, entry.id):
                waiting.append(other)
    return [each for each in waiting if not each.own]
