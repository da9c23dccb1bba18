"""Finds the entry that a file is a new version of, for one upload, a zip or a folder."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from bot.domain import namesakes
from bot.domain.cards import Card, World
from bot.domain.catalogue import Entry
from bot.domain.names import name_key
from bot.domain.namesakes import ALMOST_EQUAL, MAX_NAMESAKES, Sketch, sketch_of
from bot.domain.realms import Realm
from bot.domain.reinstall import Contents, marks_of
from bot.engine.catalogue.browse import listed
from bot.errors import BadFile
from bot.formats.bulk import DOCUMENTS, Batch, Title
from bot.formats.files import AnyFile, CardFile, LorebookFile
from bot.store import catalogue, origins
from bot.store.db.interface import Database, Reader
from bot.store.origins import Origin

BUNDLED_CREATOR = "greenroom"

# Above any likeness of words.
_PRESENT_FILE, _OTHER_FILE = 3, 2


@dataclass(frozen=True)
class Candidate:
    """An entry that has a file's name, or came from a file of that name."""

    entry: Entry
    has_the_name: bool
    sketches: Sequence[Sketch]  # as it is now, and as a file last left it
    files: Collection[str]  # the digests of all that were installed on it
    present_file: str  # the one that its current version comes from


# Whether a file takes the entry of its name, though their words have little in common.
Fallback = Callable[[Title, Sketch, Candidate], bool]


def changes_a_bundled_card(_: Title, sketch: Sketch, candidate: Candidate) -> bool:
    """With no creator and little text to go by, it is a server's own version of the bot's."""
    bundled = any(each.creator == BUNDLED_CREATOR for each in candidate.sketches)
    offered = candidate.entry.shared and not candidate.entry.retired
    return bundled and offered and not sketch.creator and sketch.says_little


@dataclass(frozen=True)
class Match:
    path: str
    file: AnyFile | BadFile
    entry: Entry | None = None  # what it is a version of
    outdone_by: str = ""  # the path of a copy or a later version, which is installed instead


def origin_of(own: Card | World, given: Contents) -> Origin:
    """`own` is as the file has it, and `given` what is taken from it."""
    return Origin(name_key(own.name), sketch_of(own).digest, marks_of(given))


async def stored_definition(tx: Reader, entry: Entry, version_id: int) -> Card | World:
    _, text, _ = await catalogue.stored_version(tx, version_id)
    if entry.kind == "character":
        return await asyncio.to_thread(Card.model_validate_json, text)
    return await asyncio.to_thread(World.model_validate_json, text)


async def match_files(
    db: Database,
    realm: Realm,
    title: Title,
    sketches: Mapping[str, Sketch],
    fallback: Fallback,
    maker: int | None = None,
) -> dict[str, Entry]:
    """By path, the entries of those files, all of one title, that are not new.

    A `maker`'s files are compared with their own characters alone.
    """
    async with db.read() as tx:
        candidates = await _candidates(tx, realm, title, maker)
    name_is_free = not any(each.has_the_name for each in candidates)

    def score(sketch: Sketch, candidate: Candidate) -> float:
        if sketch.digest in candidate.files:
            return _PRESENT_FILE if sketch.digest == candidate.present_file else _OTHER_FILE
        likeness = max(namesakes.likeness(sketch, old) for old in candidate.sketches)
        if name_is_free and likeness < ALMOST_EQUAL:
            return 0  # it was renamed, perhaps to make room for this one
        by_default = candidate.has_the_name and fallback(title, sketch, candidate)
        return likeness or by_default * 0.001

    def pair() -> dict[str, int]:
        return namesakes.paired(
            {
                (path, at): score(sketch, candidate)
                for path, sketch in sketches.items()
                for at, candidate in enumerate(candidates)
            }
        )

    return {path: candidates[at].entry for path, at in (await asyncio.to_thread(pair)).items()}


async def _candidates(tx: Reader, realm: Realm, title: Title, maker: int | None) -> list[Candidate]:
    kind, key = title
    from_such_files = await origins.entries_named(tx, realm, key)
    entries = [
        entry
        for entry in await listed(tx, realm, kind, retired=True, maker=maker)
        if entry.id in from_such_files or name_key(entry.name) == key
    ]
    entries.sort(key=lambda entry: (entry.retired, name_key(entry.name) != key, entry.id))
    candidates = []
    for entry in entries[: 2 * MAX_NAMESAKES]:
        files = await origins.of_entry(tx, realm, entry.id)
        present = [each for each in files if each <= entry.version_id][-1:]  # ids sort by time
        sketches = [
            await asyncio.to_thread(sketch_of, await stored_definition(tx, entry, version_id))
            for version_id in {entry.version_id, *present}
        ]
        digests = {origin.digest for origin in files.values()}
        digest = files[present[0]].digest if present else ""
        candidates.append(Candidate(entry, name_key(entry.name) == key, sketches, digests, digest))
    return candidates


async def match_batch(
    db: Database, realm: Realm, batch: Batch, fallback: Fallback, maker: int | None = None
) -> AsyncIterator[Match]:
    """Lorebooks come first, so that cards can link to them. Install each before taking the next."""
    for title, paths in await asyncio.to_thread(_by_title, batch):
        if title is None:
            for path in paths:
                yield Match(path, await asyncio.to_thread(batch.read, path))
            continue
        sketches = await asyncio.to_thread(_sketches, batch, paths[:MAX_NAMESAKES])
        outdone = await asyncio.to_thread(_outdone, sketches)
        distinct = {path: each for path, each in sketches.items() if path not in outdone}
        entries = await match_files(db, realm, title, distinct, fallback, maker)
        for path in sorted(paths[:MAX_NAMESAKES], key=outdone.__contains__):
            file = await asyncio.to_thread(batch.read, path, pictures=path not in outdone)
            yield Match(path, file, entries.get(path), outdone.get(path, ""))
        for path in paths[MAX_NAMESAKES:]:
            too_many = f"Over {MAX_NAMESAKES} files here hold one name. Give this one another."
            yield Match(path, BadFile(too_many))


def _by_title(batch: Batch) -> list[tuple[Title | None, list[str]]]:
    groups: dict[Title | None, list[str]] = defaultdict(list)
    for path in batch.paths:
        groups[batch.title(path)].append(path)
    return sorted(groups.items(), key=lambda group: not (group[0] and group[0][0] == "world"))


def _sketches(batch: Batch, paths: Sequence[str]) -> dict[str, Sketch]:
    files = ((path, batch.read(path, pictures=False)) for path in paths)
    return {
        path: sketch_of(file.definition)
        for path, file in files
        if isinstance(file, CardFile | LorebookFile)
    }


def _outdone(sketches: Mapping[str, Sketch]) -> dict[str, str]:
    """Copies and earlier versions, each with the file that stands for it."""
    best_first = sorted(  # of two copies, the one that can hold pictures
        sketches,
        key=lambda path: (sketches[path].version, not path.lower().endswith(DOCUMENTS)),
        reverse=True,
    )
    standing: list[str] = []
    outdone = {}
    for path in best_first:
        sketch = sketches[path]
        for other in standing:
            better = sketches[other]
            if better.digest == sketch.digest or namesakes.supersedes(better, sketch):
                outdone[path] = other
                break
        else:
            standing.append(path)
    return outdone
