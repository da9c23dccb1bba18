"""Finds, in the importer's realm, the characters, worlds and personas that a file names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bot.domain.cards import Card
from bot.domain.catalogue import Entry
from bot.domain.names import MAX_NAME, name_key, pick
from bot.domain.realms import Actor
from bot.domain.setups import Character, Persona, Player
from bot.engine.catalogue.browse import castable, listed, server_lore
from bot.engine.catalogue.versions import Versions
from bot.errors import NotFound
from bot.formats.stories.file import (
    Named,
    SavedPersona,
    StoryFile,
)
from bot.store import (
    lorebooks,
    own_characters,
    personas,
    trees,
)
from bot.store.db.interface import Reader
from bot.store.trees import Pinned


@dataclass(frozen=True)
class ImportedCast:
    lead: Card  # the first character's
    characters: Mapping[Named, Character]
    worlds: Mapping[Named | None, int]  # versions; under None, the one for a setup that has none
    players: Mapping[SavedPersona, Player]
    lorebooks: Mapping[Named | None, int]  # versions of their own
    server_lore: tuple[int, ...]
    notes: list[str]  # for the importer

    @property
    def by_name(self) -> dict[str, Character]:
        return {named.name: character for named, character in self.characters.items()}


@dataclass(frozen=True)
class AvailableCast:
    """What the importer has."""

    actor: Actor
    characters: Sequence[Entry]
    worlds: Sequence[Entry]
    versions: Mapping[tuple[int, str], Pinned]  # by entry and hash
    personas: Sequence[Persona]
    active: Persona | None
    lorebooks: Sequence[Pinned]
    server_lore: Sequence[Entry]

    @classmethod
    async def of(cls, tx: Reader, actor: Actor) -> "AvailableCast":
        hidden = await own_characters.hidden_from(tx, actor.realm, actor.user_id)
        versions = [each for each in await trees.versions(tx, actor.realm) if each.id not in hidden]
        return cls(
            actor,
            await castable(tx, actor.realm, actor.user_id),
            await listed(tx, actor.realm, "world"),
            {(each.entry_id, each.hash): each for each in versions},
            await personas.of_user(tx, actor),
            await personas.active(tx, actor),
            await lorebooks.of_user(tx, actor),
            await server_lore(tx, actor.realm),
        )

    def find(self, named: Named, entries: Sequence[Entry]) -> Entry | None:
        key = name_key(named.name)
        same = (each for each in entries if (each.id, named.version) in self.versions)
        return next(same, None) or next((e for e in entries if name_key(e.name) == key), None)

    def player(self, saved: SavedPersona) -> Player:
        """Their own persona of that name. Otherwise the file's, bound by their boundaries."""
        name = saved.name or self.actor.name[:MAX_NAME]
        own = next((each for each in self.personas if name_key(each.name) == name_key(name)), None)
        boundaries = self.active.boundaries if self.active else ""
        persona = own or Persona(
            name=name,
            description=saved.description,
            boundaries=boundaries,
            appearance=saved.appearance,
        )
        return Player(user_id=self.actor.user_id, persona=persona)


async def find_cast(
    story: StoryFile, available: AvailableCast, versions: Versions, lead: Entry | None
) -> ImportedCast:
    """`lead` plays the story's first character, whatever the file calls it."""
    setups, notes = story.setups, []
    first = setups[0].cast[0]
    entries = {
        first.name: lead
        or available.find(first, available.characters)
        or _by_word(first, available)
    }

    def version(named: Named, entry: Entry) -> int:
        if pinned := available.versions.get((entry.id, named.version)):
            return pinned.id
        if named.version and entry is not lead:
            notes.append(f"{entry.name} is another version here than the story was played with.")
        return entry.version_id

    characters = {}
    parts: dict[int, tuple[Card, Character]] = {}
    worlds: dict[Named | None, int] = {}
    for named in dict.fromkeys(each for setup in setups for each in setup.cast):
        entry = entries.get(named.name) or available.find(named, available.characters)
        if entry is None:
            raise NotFound(_missing(named, "character"))
        entries[named.name], version_id = entry, version(named, entry)
        if version_id not in parts:
            card = (await versions.load(Card, version_id)).definition
            parts[version_id] = (
                card,
                await versions.cast(available.actor.realm, entry.id, version_id, card),
            )
        characters[named] = parts[version_id][1]
    for world in dict.fromkeys(setup.world for setup in setups):
        if world is not None:
            if (entry := available.find(world, available.worlds)) is None:
                raise NotFound(_missing(world, "world"))
            worlds[world] = version(world, entry)
    for (
        home
    ) in available.worlds:  # a chat log pins nothing, so it is played where /play would put it
        if not first.version and home.id == entries[first.name].world_id:
            worlds[None] = home.version_id
    players = {setup.persona: available.player(setup.persona) for setup in setups}
    books: dict[Named | None, int] = {}
    for book in dict.fromkeys(setup.lorebook for setup in setups if setup.lorebook):
        same = [each for each in available.lorebooks if name_key(each.name) == name_key(book.name)]
        if same:
            books[book] = next((b for b in same if b.hash == book.version), same[-1]).id
        else:
            notes.append(f"It had your lorebook “{book.name}”. Bring that with /story lorebook.")
    everywhere = tuple(each.version_id for each in available.server_lore)
    card, notes = parts[characters[first].version][0], list(dict.fromkeys(notes))
    return ImportedCast(card, characters, worlds, players, books, everywhere, notes)


def _by_word(named: Named, available: AvailableCast) -> Entry:
    """Another program may know Maud Ferrow as Maud."""
    if not named.version:
        try:
            return pick(
                available.characters, named.name, lambda e: e.name, what="", see="", loose=True
            )
        except NotFound:
            pass
    raise NotFound(f"{_missing(named, 'character')} Or name another character to play the part.")


def _missing(named: Named, kind: str) -> str:
    how = "/mycharacter install or /character install" if kind == "character" else "/world install"
    return (
        f"This story needs the {kind} “{named.name}”, which is not installed here. "
        f"Install it with {how}, then import the story again."
    )
