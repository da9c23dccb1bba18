"""A member's lorebook goes into their card, so it is private, shared and deleted with it."""

import asyncio
from dataclasses import replace

from bot.domain.cards import Card
from bot.domain.catalogue import Entry
from bot.domain.reinstall import Contents
from bot.engine.authoring.publishing import Author, find_changeable
from bot.engine.catalogue.links import BooksBeside, link_key, wanted_book
from bot.engine.catalogue.matching import stored_definition
from bot.errors import Refusal
from bot.formats.bulk import Batch
from bot.formats.cards.tavern import linked_book
from bot.formats.documents import name_from
from bot.formats.files import CardFile, LorebookFile
from bot.store import catalogue
from bot.store.db.interface import Reader

HOW = "Add it with /mycharacter install, and give a character of yours as its name."


def with_book(card: Card, file: LorebookFile, path: str) -> Card:
    """It replaces a book of its name, and adds to any other."""
    book, held = file.world.lore, card.lore
    if not (book and book.entries):
        raise Refusal("That lorebook has no entries, so it would add nothing.")
    name = linked_book(card) if _links_to(card, file, path) else file.world.name
    if not (held and held.entries) or link_key(held.name) == link_key(name):
        return card.but(lore=book.but(name=name))
    given = {(each.comment, each.keys) for each in book.entries}
    kept = (each for each in held.entries if (each.comment, each.keys) not in given)
    return card.but(lore=held.but(entries=(*kept, *book.entries)))


async def holder_of(
    tx: Reader, author: Author, file: LorebookFile, path: str, name: str | None
) -> tuple[Entry, Card, Contents]:
    """The character of that name, or else the one that links to the book, as it is now."""
    entries = [each for each in await author.entries(tx, "character") if not each.retired]
    found = []
    for entry in [await find_changeable(tx, author, "character", name)] if name else entries:
        card = await stored_definition(tx, entry, entry.version_id)
        if isinstance(card, Card) and (name or _links_to(card, file, path)):
            found.append((entry, card))
    if len(found) != 1:
        linking = "several of your characters link" if found else "no character of yours links"
        raise Refusal(f"This file is a lorebook, and {linking} to it. {HOW}")
    [(entry, card)] = found
    picture = await catalogue.picture(tx, entry.picture)
    return entry, card, Contents(card, picture, await catalogue.gallery(tx, entry.version_id))


class InZip:
    """The lorebooks of a member's zip. Each is read again for a card that wants it."""

    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self._paths = BooksBeside[str]()
        self.holders: dict[str, list[str]] = {}  # by path, the characters that took each in

    def add(self, path: str, file: LorebookFile) -> None:
        self._paths.add(path, file.world, path, "")
        self.holders[path] = []

    async def give(
        self, path: str, file: CardFile | LorebookFile
    ) -> tuple[CardFile | LorebookFile, str]:
        """The file with the book that it links to, and that book's path, if it is here."""
        if isinstance(file, CardFile) and (found := self._paths.find(path, wanted_book(file.card))):
            book = await asyncio.to_thread(self._batch.read, found)
            if isinstance(book, LorebookFile):
                return replace(file, card=with_book(file.card, book, found)), found
        return file, ""


def _links_to(card: Card, file: LorebookFile, path: str) -> bool:
    key = link_key(linked_book(card))
    return bool(key) and key in (link_key(name_from(path)), link_key(file.world.name))
