"""What becomes of a character or world when a file is installed over it.

What the file says nothing about is kept. What it would remove, and what it would overwrite that
no earlier file gave, is lost, and the installer is asked first.
"""

import hashlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic_core import to_json

from bot.domain.cards import EXPRESSION, REFERENCE, Card, Gallery, World, voice_of
from bot.domain.catalogue import part_name
from bot.domain.chat import Sampling
from bot.domain.held_pictures import SHOWN
from bot.domain.lore import Lorebook
from bot.domain.safety.ratings import ADULT_TAG, rating_of

_ALWAYS_THE_FILES = {"name", "unread"}
_COUNTED = {
    "lore": ("lore entry", "lore entries"),
    "alternate_greetings": ("alternate greeting", "alternate greetings"),
    "expressions": ("expression", "expressions"),
}


@dataclass(frozen=True)
class Contents:
    """All that one version holds."""

    definition: Card | World
    picture: bytes | None = None
    gallery: Gallery = field(default_factory=dict)


@dataclass(frozen=True)
class Merged:
    contents: Contents
    kept: tuple[str, ...] = ()  # names of parts
    overwritten: tuple[str, ...] = ()  # names of parts that no earlier file is known to have given
    removed: tuple[str, ...] = ()  # such as "its scenario" or "2 lore entries"


def as_adult(card: Card) -> Card:
    return card if rating_of(card.tags) == "adult" else card.but(tags=(*card.tags, ADULT_TAG))


def marks_of(contents: Contents) -> set[str]:
    """One for each part that a file gives, by which that part is later known to be unedited."""
    return {_mark(part, value) for part, value in _parts(contents).items() if not _blank(value)}


def merge(old: Contents, new: Contents, stated: Collection[str], marks: Collection[str]) -> Merged:
    """`stated` are the parts that the file has, even if blank. `marks` are all earlier files'."""
    before, after = _parts(old), _parts(new)
    kept, edited, removed = [], [], []
    tags = before.get("tags", ())
    tagged_here = ADULT_TAG in tags and _mark("tags", tags) not in marks
    if tagged_here:  # it outlasts the file's tags, which would make the card general again
        before["tags"] = tuple(tag for tag in tags if tag != ADULT_TAG)
    for part, was in before.items():
        now, from_file = after[part], _mark(part, was) in marks
        if _blank(was) or was == now:
            continue
        if _blank(now) and not (from_file and part in stated):
            after[part] = was
            kept.append(part_name(part))
        elif not from_file and not _holds(now, was):
            edited.append(part_name(part))
        elif gone := _removed(part, was, now):
            removed.append(gone)
    if tagged_here and rating_of(after["tags"]) != "adult":
        after["tags"] = (*after["tags"], ADULT_TAG)
        kept.append("adult tag")
    contents = _assembled(new.definition, after)
    shown = {r: png for r, png in {**old.gallery, **new.gallery}.items() if r.startswith(SHOWN)}
    contents = replace(contents, gallery={**contents.gallery, **shown})
    return Merged(contents, tuple(kept), tuple(edited), tuple(removed))


def _parts(contents: Contents) -> dict[str, Any]:
    definition = contents.definition
    parts = {part: value for part, value in definition if part not in _ALWAYS_THE_FILES}
    if isinstance(definition, World):
        return parts
    if definition.voice == voice_of(definition.but(voice=None)):
        parts["voice"] = None  # nobody chose it
    greetings, gallery = parts.pop("greetings"), contents.gallery
    return parts | {
        "greeting": next(iter(greetings), ""),
        "alternate_greetings": greetings[1:],
        "portrait": contents.picture,
        "reference_picture": gallery.get(REFERENCE),
        "expressions": {r: gallery[r] for r in sorted(gallery) if r.startswith(EXPRESSION)},
    }


def _assembled(new: Card | World, parts: dict[str, Any]) -> Contents:
    if isinstance(new, World):
        return Contents(new.but(**parts))
    greetings = tuple(filter(None, (parts.pop("greeting"), *parts.pop("alternate_greetings"))))
    picture, gallery = parts.pop("portrait"), parts.pop("expressions")
    if reference := parts.pop("reference_picture"):
        gallery = {REFERENCE: reference, **gallery}
    voice = parts["voice"] or new.voice
    return Contents(new.but(**parts | {"greetings": greetings, "voice": voice}), picture, gallery)


def _mark(part: str, value: Any) -> str:
    return hashlib.sha256(to_json([part, value], bytes_mode="hex")).hexdigest()[:16]


def _blank(value: Any) -> bool:
    if isinstance(value, Lorebook):
        return not value.entries
    return not value or value == Sampling()


def _holds(now: Any, was: Any) -> bool:
    """Whether the file only adds to it, as when an export has been worked on."""
    if isinstance(was, Lorebook):
        return now is not None and set(_entries(was)) <= set(_entries(now))
    if isinstance(was, tuple):
        return set(was) <= set(now)
    if isinstance(was, dict):
        return all(now.get(role) == png for role, png in was.items())
    return isinstance(was, str) and was in now


def _entries(book: Lorebook) -> Iterator[tuple[object, ...]]:
    return ((each.content, each.keys) for each in book.entries)


def _removed(part: str, was: Any, now: Any) -> str:
    """What the new version leaves out altogether. Rewording is what a new version is for."""
    if part == "lore":
        entries = now.entries if now else ()
        known = {x for each in entries for x in (each.content, each.comment, *each.keys) if x}
        gone = sum(known.isdisjoint((e.content, e.comment, *e.keys)) for e in was.entries)
    elif part == "expressions":
        gone = len(was.keys() - now.keys())
    elif part == "alternate_greetings":
        gone = max(0, len(was) - len(now))
    else:
        return f"its {part_name(part)}" if _blank(now) and part != "greeting" else ""
    return f"{gone:,} {_COUNTED[part][gone > 1]}" if gone else ""
