"""Published versions, parsed once, and what a move from one to another would change.

Versions never change, so only erasure empties this.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from cachetools import LRUCache

from bot.domain import moods
from bot.domain.cards import EXPRESSION, REFERENCE, Anchor, Card, World
from bot.domain.catalogue import Definition, Version, gallery_changes, what_changed
from bot.domain.lore import Lorebook
from bot.domain.realms import Realm
from bot.domain.safety.minors import Ages, ages_in_card
from bot.domain.setups import Character, Setup
from bot.engine.catalogue import links
from bot.engine.surface import Speaker
from bot.prompt.lore.entries import Rule
from bot.prompt.lore.select import LoreIndex
from bot.recall.language import is_foreign
from bot.recall.vectors import MAX_TEXTS
from bot.store import catalogue
from bot.store.db.interface import Database
from bot.store.recall_index import HeldText

KEPT = 128

AnyVersion = Version[Card] | Version[World]


@dataclass(frozen=True)
class LoadedCharacter:
    """A character and the world that it is played in, with all the story's lore made ready."""

    card: Card
    world: World | None
    lore: LoreIndex
    speaker: Speaker
    ages: Ages
    books: Sequence[tuple[int, Lorebook]]  # with the version that holds each

    def held(self, rule: Rule, text: str) -> HeldText:
        return HeldText("version", next(v for v, book in self.books if book is rule.book), text)

    @cached_property
    def english_keys(self) -> list[HeldText]:
        """Slow for a large book."""
        found = {
            key.text: self.held(rule, key.text)
            for rule in self.lore.rules
            if not is_foreign([rule.content])
            for key in (*rule.keys, *rule.secondary_keys)
            if key.is_literal and key.text.isascii() and len(key.text) > 2
        }
        return list(found.values())[:MAX_TEXTS]


class Versions:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._characters: LRUCache[tuple[int, int | None, tuple[int, ...]], LoadedCharacter] = (
            LRUCache(KEPT)
        )

    async def load(self, kind: type[Definition], version_id: int) -> Version[Definition]:
        async with self._db.read() as tx:
            entry_id, text, picture = await catalogue.stored_version(tx, version_id)
        definition = await asyncio.to_thread(kind.model_validate_json, text)
        return Version(version_id, entry_id, definition, picture)

    async def anchor(self, version_id: int) -> Anchor:
        version = await self.load(Card, version_id)
        async with self._db.read() as tx:
            reference = (await catalogue.gallery_hashes(tx, version_id)).get(REFERENCE)
            png = await catalogue.picture(tx, reference or version.picture)
        card = version.definition
        return Anchor(card.called, card.appearance, card.art_style, png)

    async def cast(self, realm: Realm, entry_id: int, version_id: int, card: Card) -> Character:
        """A version as a story holds it, with the lorebook that it links to as that is now."""
        book = await self._db.reading(links.book_of, realm, entry_id, card)
        lorebook = book.version_id if book else None
        return Character(id=entry_id, version=version_id, name=card.called, lorebook=lorebook)

    def clear(self) -> None:
        self._characters.clear()

    async def load_character(self, setup: Setup, character: Character) -> LoadedCharacter:
        books = tuple(dict.fromkeys(filter(None, (character.lorebook, *setup.lore_versions))))
        key = (character.version, setup.world_version, books)
        if (loaded := self._characters.get(key)) is None:
            loaded = self._characters[key] = await self._produce(*key)
        return loaded

    async def _produce(
        self, character_version: int, world_version: int | None, lore_versions: Sequence[int]
    ) -> LoadedCharacter:
        version = await self.load(Card, character_version)
        card = version.definition
        worlds = {each: (await self.load(World, each)).definition for each in lore_versions}
        held = {character_version: card.lore} | {each: w.lore for each, w in worlds.items()}
        books = [(each, book) for each, book in held.items() if book]
        lore = await asyncio.to_thread(LoreIndex, [book for _, book in books])
        speaker, ages = await self._speaker(version), await asyncio.to_thread(ages_in_card, card)
        return LoadedCharacter(card, worlds.get(world_version or 0), lore, speaker, ages, books)

    async def _speaker(self, version: Version[Card]) -> Speaker:
        async with self._db.read() as tx:
            gallery = await catalogue.gallery_hashes(tx, version.id)
        expressions = {
            role.removeprefix(EXPRESSION): picture
            for role, picture in gallery.items()
            if role.startswith(EXPRESSION)
        }
        card = version.definition
        names = (card.name, card.called)
        chosen = await asyncio.to_thread(moods.choose, expressions, names) if expressions else {}
        # A namesake is told apart in lists, but speaks under the name that its author gave it.
        name = card.called if card.name.startswith(f"{card.called} (") else card.name
        return Speaker(name, card.tagline, version.picture, names, chosen, version.id)


async def changes_between(db: Database, old: AnyVersion, new: AnyVersion) -> list[str]:
    """What a move from one version to another would change, in its text and its pictures."""

    async with db.read() as tx:
        before, after = [await catalogue.gallery_hashes(tx, each.id) for each in (old, new)]
    text = await asyncio.to_thread(what_changed, old.definition, new.definition)
    return [*text, *["picture"] * (old.picture != new.picture), *gallery_changes(before, after)]
