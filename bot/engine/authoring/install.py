"""Installing cards and lorebooks from files: first a plan, which changes nothing, then the act."""

import asyncio
from collections.abc import AsyncIterator, Iterator, Mapping
from dataclasses import dataclass, replace

from bot.domain.cards import Card, World
from bot.domain.catalogue import Entry, EntryKind
from bot.domain.names import listed, name_key, tidy_name
from bot.domain.namesakes import free_name, listed_as, sketch_of
from bot.domain.realms import TERMINAL, Actor
from bot.domain.reinstall import Contents, Merged, as_adult, merge
from bot.domain.safety.ratings import missing
from bot.engine.authoring import own_lorebooks
from bot.engine.authoring.drafts import LOOKS_FIELDS, SAMPLING_FIELDS
from bot.engine.authoring.publishing import (
    Author,
    Published,
    check_publish,
    namesake,
    publish,
    require_author,
)
from bot.engine.authoring.voices import voiced, why_not_voice
from bot.engine.authoring.warnings import warnings_of
from bot.engine.catalogue import links
from bot.engine.catalogue.matching import (
    changes_a_bundled_card,
    match_batch,
    match_files,
    origin_of,
    stored_definition,
)
from bot.engine.presets.library import PresetLibrary, of_realm
from bot.engine.safety.filters import Filters
from bot.errors import BadFile, Blocked, NotAllowed, Refusal
from bot.formats import bulk
from bot.formats.documents import printable
from bot.formats.files import AnyFile, CardFile, ChatFile, LorebookFile
from bot.formats.read import read_card, read_file, read_world
from bot.providers.chat.models import ChatModels
from bot.store import catalogue, origins
from bot.store.db.interface import Database, Reader, Writer
from bot.store.origins import Origin

NAMED_AT_MOST = 5  # characters in one sentence


@dataclass(frozen=True)
class Plan:
    """What installing a file would do. If it would lose anything, ask before carrying it out."""

    path: str
    own: Card | World  # as the file has it
    origin: Origin | None  # None: the file is a lorebook, which a member's card takes in
    over: Entry | None
    merged: Merged
    warnings: tuple[str, ...]
    loss: str  # sentences, or blank
    namesake: Entry | None  # a different one, which keeps the name


@dataclass(frozen=True)
class Installed:
    published: Published
    definition: Card | World
    picture: bytes | None
    warnings: tuple[str, ...]
    notes: tuple[str, ...] = ()  # what it replaced, kept, or was joined to
    namesake: Entry | None = None
    took_in_book: bool = False


@dataclass(frozen=True)
class Skipped:
    reason: str


@dataclass(frozen=True)
class TakenIn:
    """A lorebook of a member's zip, by their cards that link to it."""

    characters: tuple[str, ...]


Outcome = Installed | Plan | Skipped | TakenIn | Refusal


class Installer:
    def __init__(
        self, db: Database, filters: Filters, presets: PresetLibrary, models: ChatModels
    ) -> None:
        self._models = models
        self._db = db
        self._filters = filters
        self._presets = presets

    async def check(self, author: Author, *, adult: bool = False) -> None:
        """Lets a surface refuse before it fetches the file."""
        async with self._db.read() as tx:
            await require_author(tx, author)
        if adult and (why := await self._why_not_adult(author.actor)):
            raise NotAllowed(f"A card cannot be installed as adult here, because {why}.")

    async def install_card(self, actor: Actor, data: bytes, filename: str) -> Entry:
        return (await self.install(Author(actor), "character", data, filename)).published.entry

    async def install(
        self, author: Author, kind: EntryKind, data: bytes, filename: str
    ) -> Installed:
        """Without asking, for a caller that has nobody to ask."""
        return await self.carry_out(author, await self.plan(author, kind, data, filename))

    async def plan(
        self,
        author: Author,
        kind: EntryKind,
        data: bytes,
        filename: str,
        *,
        adult: bool = False,
        name: str | None = None,
    ) -> Plan:
        """With a `name`, it is a version of whatever has that name, or else new."""

        def read() -> CardFile | LorebookFile:
            if author.personal:
                return _usable(read_file(data, filename))
            return read_card(data, filename) if kind == "character" else read_world(data, filename)

        await self.check(author, adult=adult)
        file = await asyncio.to_thread(read)
        if isinstance(file, LorebookFile) and author.personal:
            return await self._plan_lorebook(author, filename, file, name)
        if name:
            name = tidy_name(printable(name), kind)
            async with self._db.read() as tx:
                over = await namesake(tx, author, kind, name)
        else:
            title = kind, name_key(file.definition.name)
            sketches = {filename: await asyncio.to_thread(sketch_of, file.definition)}
            found = await match_files(
                self._db, author.actor.realm, title, sketches, changes_a_bundled_card, author.maker
            )
            over = found.get(filename)
        return await self._plan(author, filename, file, over, adult, name)

    async def carry_out(self, author: Author, plan: Plan, book: Entry | None = None) -> Installed:
        """`book` is the lorebook that came with a card."""
        contents, over, realm = plan.merged.contents, plan.over, author.actor.realm
        frozen = await asyncio.to_thread(
            catalogue.freeze, contents.definition, contents.picture, contents.gallery
        )
        async with self._db.write() as tx:
            if over and (now := await author.entry(tx, over.id)) != over:
                if now is None or now.version_id != over.version_id:
                    raise Refusal(f"{over.name} was changed meanwhile. Install the file again.")
                over = now
            earlier = await catalogue.releases(tx, realm, over.id) if over else []
            published = await publish(tx, author, frozen, over, "install")
            # An export of an edited version is still an edit.
            if plan.origin and published.number > len(earlier):
                await origins.record(tx, published.entry.version_id, plan.origin)
            joined, unfound = await _link(tx, author, published.entry, plan, book)
        notes = []
        if over and over.version_id != published.entry.version_id:
            number = next(each.number for each in earlier if each.version_id == over.version_id)
            notes.append(f"It replaces version {number}, which stays in the history.")
        if not plan.origin:
            notes.append("The card now holds that lorebook.")
        if kept := plan.merged.kept:
            notes.append(f"Kept, since the file has none: its {listed(kept)}.")
        warnings, told = (*plan.warnings, *unfound), (*notes, *joined)
        definition, picture = contents.definition, contents.picture
        return Installed(
            published, definition, picture, warnings, told, plan.namesake, not plan.origin
        )

    async def open_bundle(self, data: bytes) -> tuple[bulk.Batch, int] | None:
        """A zip of many files and their number, or None if this is no such zip."""
        if not await asyncio.to_thread(bulk.is_bundle, data):
            return None
        batch = await asyncio.to_thread(bulk.open_bundle, data)
        return batch, await asyncio.to_thread(lambda: len(batch.paths))

    async def install_bundle(
        self,
        author: Author,
        batch: bulk.Batch,
        *,
        adult: bool = False,
        agreed: Mapping[str, str] | None = None,
    ) -> AsyncIterator[tuple[str, Outcome]]:
        """Each file succeeds or fails alone. One that would lose something only gives its plan.

        To install those, and nothing else, call again with each one's path and loss in `agreed`.
        """
        await self.check(author, adult=adult)
        books, own_books = links.BooksBeside[Entry](), own_lorebooks.InZip(batch)
        realm, maker = author.actor.realm, author.maker
        async for match in match_batch(self._db, realm, batch, changes_a_bundled_card, maker):
            path, file, entry = match.path, match.file, match.entry
            outcome: Outcome | None = None
            if author.personal and isinstance(file, LorebookFile):
                own_books.add(path, file)
                continue
            if match.outdone_by:
                outcome = Skipped(f"{printable(match.outdone_by)} is the same, or a later version.")
            elif agreed is None or path in agreed:
                try:
                    file, taken_in = await own_books.give(path, _usable(file))
                    outcome = plan = await self._plan(author, path, file, entry, adult)
                    if plan.loss in ("", (agreed or {}).get(path)):
                        book = books.find(path, links.wanted_book(plan.own))
                        outcome = await self.carry_out(author, plan, book)
                        entry = outcome.published.entry
                        own_books.holders.get(taken_in, []).append(entry.name)
                except Refusal as refusal:
                    outcome = refusal
            if isinstance(file, LorebookFile):
                books.add(path, file.world, entry, match.outdone_by)
            if outcome and (agreed is None or path in agreed):
                yield path, outcome
        for path, holders in own_books.holders.items() if agreed is None else ():
            unused = f"No card that was installed links to this lorebook. {own_lorebooks.HOW}"
            yield path, TakenIn(tuple(holders)) if holders else Refusal(unused)

    async def _plan_lorebook(
        self, author: Author, path: str, file: LorebookFile, name: str | None
    ) -> Plan:
        async with self._db.read() as tx:
            over, card, contents = await own_lorebooks.holder_of(tx, author, file, path, name)
            await check_publish(tx, author, "character", over.name, over)
        card = own_lorebooks.with_book(card, file, path)
        await self._filter(author, card)
        warnings = tuple(await self._warnings(author.actor, file))
        merged = Merged(replace(contents, definition=card))
        return Plan(path, card, None, over, merged, warnings, "", None)

    async def _plan(
        self,
        author: Author,
        path: str,
        file: CardFile | LorebookFile,
        over: Entry | None,
        adult: bool,
        name: str | None = None,
    ) -> Plan:
        own, warnings = file.definition, await self._warnings(author.actor, file)
        kind = file.kind
        contents, stated, other = Contents(own), frozenset[str](), None
        if isinstance(file, CardFile):
            card = await self._vetted(author.actor, file.card, warnings)
            contents, stated = Contents(card, file.picture, file.gallery), file.stated
        origin = await asyncio.to_thread(origin_of, own, contents)
        if adult and isinstance(contents.definition, Card):
            contents = replace(contents, definition=as_adult(contents.definition))

        async with self._db.read() as tx:
            if not (over or name):
                taken = {name_key(entry.name): entry for entry in await author.entries(tx, kind)}
                name, other = free_name(own, taken), taken.get(name_key(own.name))
            name = over.name if over else name or own.name
            await check_publish(tx, author, kind, name, over)
            merged = await _merged(tx, author, over, contents, stated, name)
        await self._filter(author, merged.contents.definition)
        loss = " ".join(_losses(author, over, merged)) if over else ""
        return Plan(path, own, origin, over, merged, tuple(warnings), loss, other)

    async def _warnings(self, actor: Actor, file: CardFile | LorebookFile) -> list[str]:
        """With the preset and the model that it would be played with here."""
        card = file.card if isinstance(file, CardFile) else Card(name="")
        chosen = await self._presets.choose(await self._db.reading(of_realm, actor.realm), card)
        limits = await self._models.known_limits(chosen.model)
        return await asyncio.to_thread(warnings_of, file, limits, chosen.preset)

    async def _vetted(self, actor: Actor, card: Card, warnings: list[str]) -> Card:
        """Without what this place does not allow, which is added to `warnings`."""
        if card.model and card.model not in self._presets.allowed_models:
            warnings.append(
                f"It asks for the model “{card.model}”, which is not in "
                "GREENROOM_ALLOWED_MODELS. The usual model will be used."
            )
        for key, (least, most) in SAMPLING_FIELDS.items():
            value = getattr(card.sampling, key)
            if value is not None and not least <= value <= most:
                card = card.but(sampling=card.sampling.but(**{key: None}))
                warnings.append(f"Its {key} is outside {least} to {most}, and was left out.")
        for key, longest in LOOKS_FIELDS.items():
            if len(text := getattr(card, key)) > longest:
                card = card.but(**{key: text[:longest]})
                warnings.append(f"Its {key.replace('_', ' ')} was cut to {longest} characters.")
        if preset := card.preset:
            here = map(name_key, await self._presets.names(actor.realm))
            if name_key(preset) not in here:
                warnings.append(f"It asks for the preset “{preset}”, which is not installed here.")
        async with self._db.read() as tx:
            if reason := await why_not_voice(tx, actor, card.voice):
                card = card.but(voice=None)
                warnings.append(f"{reason} It was left out.")
        return card

    async def _filter(self, author: Author, definition: Card | World) -> None:
        """A refusal that the adult tag would lift says how to add it."""
        actor = author.actor
        try:
            await self._filters.definition(actor, definition)
        except Blocked as refusal:
            if not (
                isinstance(definition, Card) and await self._passes_as_adult(actor, definition)
            ):
                raise
            if why := await self._why_not_adult(actor):
                how = f"The adult option would add the tag, but {why}."
            elif actor.realm == TERMINAL:
                how = "To install it as adult, use /play FILE | adult."
            else:
                how = f"To install it as adult, use {author.command} install with adult:True."
            raise Blocked(f"{refusal} {how}") from None

    async def _passes_as_adult(self, actor: Actor, card: Card) -> bool:
        if as_adult(card) is card:
            return False
        try:
            await self._filters.definition(actor, as_adult(card))
        except Blocked:
            return False
        return True

    async def _why_not_adult(self, actor: Actor) -> str:
        return missing((await self._filters.ratings.of_realm(actor.realm)).caps, "adult")


def _usable(file: AnyFile | BadFile) -> CardFile | LorebookFile:
    if isinstance(file, BadFile):
        raise file
    if isinstance(file, ChatFile):
        raise BadFile("This file is a chat log. Use /story import for it.")
    return file


async def _merged(
    tx: Reader, author: Author, over: Entry | None, new: Contents, stated: frozenset[str], name: str
) -> Merged:
    merged, definition = Merged(new), listed_as(new.definition, name)
    if over:
        current = await stored_definition(tx, over, over.version_id)
        own_name = name_key(new.definition.name)
        is_namesake = isinstance(current, Card) and name_key(current.nickname) == own_name
        old = Contents(
            current.but(nickname="") if is_namesake else current,  # which `listed_as` gave it
            await catalogue.picture(tx, over.picture),
            await catalogue.gallery(tx, over.version_id),
        )
        files = await origins.of_entry(tx, author.actor.realm, over.id)
        marks = {mark for origin in files.values() for mark in origin.marks}
        merged = await asyncio.to_thread(merge, old, new, stated, marks)
        definition = merged.contents.definition
        if name_key(name) != own_name:  # it keeps the name that it has here
            definition = listed_as(definition, name) if is_namesake else definition.but(name=name)
    if isinstance(definition, Card):
        definition = await voiced(tx, definition, over)
    return replace(merged, contents=replace(merged.contents, definition=definition))


def _losses(author: Author, over: Entry, merged: Merged) -> Iterator[str]:
    name = f"“{over.name}”"
    if merged.overwritten:
        yield f"{name} would lose any edits made here to its {listed(merged.overwritten)}."
    if merged.removed:
        yield f"{name} would lose {listed(merged.removed)}."
    if over.owner_id and not author.personal:
        yield f"{name} is a member's character, and the server would no longer have their version."


async def _link(
    tx: Writer, author: Author, entry: Entry, plan: Plan, beside: Entry | None
) -> tuple[list[str], list[str]]:
    """Notes, and warnings."""
    realm, own = author.actor.realm, plan.own
    if isinstance(own, World):
        waiting = [each.name for each in await links.link_book(tx, realm, entry, own, plan.path)]
        if len(waiting) > NAMED_AT_MOST:
            waiting[NAMED_AT_MOST - 1 :] = [f"{len(waiting) - NAMED_AT_MOST + 1:,} others"]
        note = f"Cards link to this lorebook, so new stories with {listed(waiting)} will use it."
        return [note] if waiting else [], []
    if entry.own and entry.own.shared_version_id not in (None, entry.version_id):
        return [], []  # the link is the server's too, so it changes when this version is shared
    if not (book := await links.link_card(tx, realm, entry, own, beside)):
        wanted = links.wanted_book(own)
        how = "Once an admin installs it with /world install, new stories will use it."
        if author.personal:
            how = "Give its file to /mycharacter install, and the card will hold it."
        missing_book = f"It links to the lorebook “{wanted}”, which is not installed here. {how}"
        return [], [missing_book] if wanted else []
    now = await author.entry(tx, entry.id)
    if now and now.world_id:
        return [f"It links to the lorebook “{book.name}”, which its new stories will use."], []
    return [], [f"Its link to the lorebook “{book.name}” is overruled by /world attach."]
