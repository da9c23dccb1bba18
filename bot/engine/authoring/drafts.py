"""Writing a character. Nobody but its author sees a draft until it is published."""

import asyncio
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from bot.domain.arcs import START_RULES, start_from
from bot.domain.base import new_id
from bot.domain.cards import MAX_APPEARANCE, MAX_ART_STYLE, Card, Voice, style_from
from bot.domain.catalogue import Entry
from bot.domain.chat import estimate_tokens
from bot.domain.names import name_key, pick, tidy_name
from bot.domain.realms import Actor
from bot.engine.authoring.publishing import (
    Author,
    Published,
    find_changeable,
    publish,
    require_author,
    require_free_name,
    require_keeper,
    require_room,
)
from bot.engine.authoring.voices import require_voice, voiced
from bot.engine.presets.library import PresetLibrary
from bot.engine.safety.filters import Filters
from bot.errors import NotFound, Refusal
from bot.formats.images import read_picture
from bot.store import catalogue, drafts
from bot.store.db.interface import Database, Reader, Writer
from bot.store.drafts import DraftHead

PROSE_FIELDS = (
    *("description", "personality", "speaking_style", "boundaries", "scenario", "examples"),
    *("system_prompt", "post_history"),
)
SAMPLING_FIELDS = {
    "temperature": (0, 2),
    "top_p": (0.01, 1),
    "frequency_penalty": (-2, 2),
    "presence_penalty": (-2, 2),
}
LOOKS_FIELDS = {"appearance": MAX_APPEARANCE, "art_style": MAX_ART_STYLE}
_AS_TYPED = ("name", "nickname", "tagline", "creator_notes", *PROSE_FIELDS, *LOOKS_FIELDS)
_GREETING = "greeting_"

MAX_DRAFTS = 20


def greeting_key(index: int) -> str:
    return f"{_GREETING}{index}"


def texts_of(card: Card) -> dict[str, str]:
    """A card as the named pieces of text that an author types."""
    texts: dict[str, str] = {key: getattr(card, key) for key in _AS_TYPED}
    texts |= {greeting_key(index): text for index, text in enumerate(card.greetings)}
    texts |= {key: f"{value:g}" for key, value in card.sampling if value is not None}
    start = card.relationship.model_dump(exclude_defaults=True) if card.relationship else {}
    texts |= {key: str(start.get(key, "")) for key in START_RULES}
    return texts | {
        "tags": ", ".join(card.tags),
        "model": card.model or "",
        "preset": card.preset or "",
        "style": card.style or "",
    }


def revised(card: Card, texts: Mapping[str, str], allowed_models: Sequence[str]) -> Card:
    """A blank text clears its field. One that reads as it did before is left alone."""
    before = texts_of(card)
    changes: dict[str, Any] = {}
    greetings, sampling = dict(enumerate(card.greetings)), card.sampling
    for key, text in texts.items():
        if text == before.get(key, ""):
            continue
        text = text.replace("\0", "").strip()
        if key.startswith(_GREETING):
            greetings[int(key.removeprefix(_GREETING))] = text
        elif key in SAMPLING_FIELDS:
            sampling = sampling.but(**{key: _sampler(key, text)})
        elif key in START_RULES:
            changes["relationship"] = start_from(before | dict(texts))
        elif key == "name":
            changes[key] = tidy_name(text, "character")
        elif key == "tags":
            changes[key] = comma_list(text)
        elif key == "preset":
            changes[key] = text or None
        elif key == "style":
            changes[key] = style_from(text)
        elif key == "model":
            changes[key] = allowed_model(text, allowed_models)
        elif key in LOOKS_FIELDS and len(text) > LOOKS_FIELDS[key]:
            raise Refusal(
                f"The {key.replace('_', ' ')} can have {LOOKS_FIELDS[key]} characters; "
                f"this has {len(text):,}."
            )
        else:
            changes[key] = text
    kept = tuple(text for _, text in sorted(greetings.items()) if text)
    return card.but(**changes, greetings=kept, sampling=sampling)


def comma_list(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, (item.strip() for item in text.split(",")))))


def card_tokens(card: Card) -> int:
    """What the card may add to each prompt, leaving out its lore."""
    return sum(estimate_tokens(getattr(card, key)) for key in PROSE_FIELDS)


def _sampler(key: str, text: str) -> float | None:
    if not text:
        return None
    least, most = SAMPLING_FIELDS[key]
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        value = math.nan
    if not least <= value <= most:
        raise Refusal(
            f"{key.replace('_', ' ').capitalize()} is a number from {least} to {most}. "
            "Leave it empty for the default."
        )
    return value


def allowed_model(text: str, allowed: Sequence[str]) -> str | None:
    if not text or text in allowed:
        return text or None
    offer = f"Choose from: {', '.join(allowed)}." if allowed else "Leave it empty."
    raise Refusal(
        f"That model is not allowed here. {offer} "
        "Whoever runs the bot can add models to GREENROOM_ALLOWED_MODELS."
    )


@dataclass(frozen=True)
class Draft:
    id: int
    author: Author
    card: Card
    png: bytes | None
    entry: Entry | None  # what it will be a version of
    edited: bool
    overtaken: bool  # another version became current after it was begun


class Drafts:
    def __init__(self, db: Database, filters: Filters, presets: PresetLibrary) -> None:
        self._db = db
        self._filters = filters
        self._presets = presets
        self.allowed_models = presets.allowed_models

    async def names(self, author: Author) -> list[str]:
        async with self._db.read() as tx:
            await require_keeper(tx, author)
            heads = await drafts.heads(tx, author.actor, author.personal)
        return [head.name for head in heads if head.edited]

    async def check_room(self, author: Author) -> None:
        async with self._db.read() as tx:
            await require_room(tx, author)
            _require_space(await _heads(tx, author))

    async def create(self, author: Author, name: str) -> Draft:
        """Takes up the author's unpublished character of that name, if there is one."""
        name = tidy_name(name, "character")
        async with self._db.write() as tx:
            if head := await _to_create(tx, author, name):
                return await load_draft(tx, author.actor, head.id)
            return await _add(tx, author, name, Card(name=name).to_json())

    async def adopt(self, author: Author, card: Card) -> Draft:
        """A new draft whose text is already written."""
        async with self._db.write() as tx:
            return await _add(tx, author, card.name, card.to_json(), edited=True)

    async def edit(self, author: Author, name: str) -> Draft:
        """The author's draft of that character, begun from its current version if need be."""
        async with self._db.write() as tx:
            found = await _to_edit(tx, author, name)
            if isinstance(found, DraftHead):
                return await load_draft(tx, author.actor, found.id)
            for outdated in await _heads(tx, author):
                if outdated.entry_id == found.id:
                    await drafts.delete(tx, author.actor, outdated.id)
            _, definition, picture = await catalogue.stored_version(tx, found.version_id)
            png = await catalogue.picture(tx, picture)
            return await _add(tx, author, found.name, definition, png, found)

    async def card_to_create(self, author: Author, name: str) -> Card:
        """What `create` would begin with, or its refusal. Nothing is stored."""
        name = tidy_name(name, "character")
        async with self._db.read() as tx:
            head = await _to_create(tx, author, name)
            return (await load_draft(tx, author.actor, head.id)).card if head else Card(name=name)

    async def card_to_edit(self, author: Author, name: str) -> Card:
        """The same for `edit`."""
        async with self._db.read() as tx:
            found = await _to_edit(tx, author, name)
            if isinstance(found, DraftHead):
                return (await load_draft(tx, author.actor, found.id)).card
            _, definition, _ = await catalogue.stored_version(tx, found.version_id)
        return await asyncio.to_thread(Card.model_validate_json, definition)

    async def find(self, author: Author, name: str | None) -> int:
        """The id of an edited draft. The name may be left out if there is only one."""
        async with self._db.read() as tx:
            heads = [head for head in await _heads(tx, author) if head.edited]
        if not heads:
            command = author.command
            raise NotFound(f"You have no drafts. Begin with {command} create or {command} edit.")
        if name:
            see = f"{author.command} list"
            return pick(heads, name, lambda head: head.name, what="draft", see=see, loose=True).id
        if len(heads) > 1:
            raise Refusal(f"Name the draft: {', '.join(head.name for head in heads)}.")
        return heads[0].id

    async def get(self, actor: Actor, draft_id: int) -> Draft:
        async with self._db.read() as tx:
            return await load_draft(tx, actor, draft_id)

    async def revise(self, actor: Actor, draft_id: int, texts: Mapping[str, str]) -> Draft:
        typed = texts.get("preset", "").strip()
        if typed and typed != (await self.get(actor, draft_id)).card.preset:
            texts = {**texts, "preset": await self._presets.name_typed(actor.realm, typed)}
        return await self._change(
            actor, draft_id, lambda card: revised(card, texts, self.allowed_models)
        )

    async def set_voice(self, actor: Actor, draft_id: int, voice: Voice) -> Draft:
        await self.require_voice(actor, voice)
        return await self._change(actor, draft_id, lambda card: card.but(voice=voice))

    async def require_voice(self, actor: Actor, voice: Voice | None) -> None:
        async with self._db.read() as tx:
            await require_voice(tx, actor, voice)

    async def set_picture(self, actor: Actor, draft_id: int, data: bytes) -> Draft:
        png = await asyncio.to_thread(read_picture, data)
        async with self._db.write() as tx:
            await load_draft(tx, actor, draft_id)
            await drafts.save_picture(tx, draft_id, png)
        return await self.get(actor, draft_id)

    async def publish(self, actor: Actor, draft_id: int) -> Published:
        checked = (await self.get(actor, draft_id)).card
        await self.require_voice(actor, checked.voice)
        await self._filters.definition(actor, checked)
        async with self._db.write() as tx:
            draft = await load_draft(tx, actor, draft_id)
            card, entry = draft.card, draft.entry
            if card != checked:
                raise Refusal("The draft changed while it was being checked. Publish it again.")
            if not (entry or card.description or card.personality or card.greetings):
                raise Refusal(f"Give {card.name} a description, a personality or a greeting first.")
            card = await voiced(tx, card, entry)
            gallery = await drafts.gallery(tx, draft_id)
            frozen = await asyncio.to_thread(catalogue.freeze, card, draft.png, gallery)
            published = await publish(tx, draft.author, frozen, entry)
            await drafts.delete(tx, actor, draft_id)
        return published

    async def discard(self, actor: Actor, draft_id: int) -> None:
        async with self._db.write() as tx:
            await load_draft(tx, actor, draft_id)
            await drafts.delete(tx, actor, draft_id)

    async def _change(self, actor: Actor, draft_id: int, change: Callable[[Card], Card]) -> Draft:
        async with self._db.write() as tx:
            old = (await load_draft(tx, actor, draft_id)).card
            if (card := change(old)) != old:
                definition = await asyncio.to_thread(card.to_json)
                await drafts.save_text(tx, draft_id, card.name, definition)
        return await self.get(actor, draft_id)


async def _heads(tx: Reader, author: Author) -> list[DraftHead]:
    await require_author(tx, author)
    return await drafts.heads(tx, author.actor, author.personal)


async def _to_create(tx: Reader, author: Author, name: str) -> DraftHead | None:
    """The unpublished draft of that name, or None if a new one may be begun."""
    heads = await _heads(tx, author)
    if head := _called([each for each in heads if each.entry_id is None], name):
        return head
    await require_free_name(tx, author, "character", name)
    await require_room(tx, author)
    _require_space(heads)
    return None


async def _to_edit(tx: Reader, author: Author, name: str) -> DraftHead | Entry:
    """The draft to go on with, or else the character from which one may be begun."""
    heads = await _heads(tx, author)
    if head := _called([each for each in heads if each.edited], name):
        return head
    try:
        entry = await find_changeable(tx, author, "character", name)
    except NotFound:
        if head := _called(heads, name):
            return head
        raise
    for head in heads:
        if head.entry_id == entry.id and (head.edited or head.base_version_id == entry.version_id):
            return head
    _require_space(heads)
    return entry


def _called(heads: list[DraftHead], name: str) -> DraftHead | None:
    return next((head for head in heads if name_key(head.name) == name_key(name)), None)


def _require_space(heads: list[DraftHead]) -> None:
    if sum(head.edited for head in heads) >= MAX_DRAFTS:
        raise Refusal(f"You have {MAX_DRAFTS} drafts. Publish or discard one first.")


async def _add(
    tx: Writer,
    author: Author,
    name: str,
    definition: str,
    png: bytes | None = None,
    entry: Entry | None = None,
    *,
    edited: bool = False,
) -> Draft:
    heads = await _heads(tx, author)
    _require_space(heads)
    for idle in [head for head in heads if not head.edited][MAX_DRAFTS:]:
        await drafts.delete(tx, author.actor, idle.id)
    entry_id, version_id = (entry.id, entry.version_id) if entry else (None, None)
    head = DraftHead(new_id(), author.personal, entry_id, version_id, edited, name)
    await drafts.add(tx, author.actor, head, definition, png)
    return await load_draft(tx, author.actor, head.id)


async def load_draft(tx: Reader, actor: Actor, draft_id: int) -> Draft:
    """Checks the author's rights again, since a draft can outlast them."""
    stored = await drafts.get(tx, actor, draft_id)
    if stored is None:
        raise NotFound("That draft has been published or discarded.")
    head, definition, png = stored
    author = Author(actor, head.personal)
    await require_author(tx, author)
    entry = await author.entry(tx, head.entry_id) if head.entry_id else None
    card = await asyncio.to_thread(Card.model_validate_json, definition)
    if entry:  # a new character's default follows its text until it is published
        card = await voiced(tx, card, entry)
    overtaken = entry is not None and entry.version_id != head.base_version_id
    return Draft(head.id, author, card, png, entry, head.edited, overtaken)
