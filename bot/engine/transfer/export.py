"""Taking a story out: /story export."""

import asyncio
import io
import math
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Literal

from bot.domain.realms import TERMINAL, Actor
from bot.domain.setups import Persona, Setup
from bot.domain.state import RELATIONSHIP_FIELDS, State
from bot.domain.turns import Drawing, Kind, Turn
from bot.engine.access import as_player, own_timeline
from bot.engine.budgets.story_limits import MB
from bot.engine.transfer.imports import path_bytes, text_bytes
from bot.engine.transfer.state_records import pack_reading, pack_start
from bot.engine.transfer.visibility import VisibleTree, visible_tree
from bot.errors import BadFile, Refusal
from bot.formats.files import ChatFile
from bot.formats.stories.file import (
    LONGEST_VARIABLE,
    MAX_PICTURES,
    Named,
    SavedCheckpoint,
    SavedPersona,
    SavedPicture,
    SavedSetup,
    SavedTimeline,
    SavedTurn,
    StoryFile,
    as_jpeg,
    write_story,
)
from bot.formats.stories.markdown_and_html import write_markdown, write_page
from bot.formats.stories.read import MAX_STORY_BYTES, as_chat, as_story, read_story
from bot.formats.write import write_chat
from bot.store import images, states, trees
from bot.store.db.interface import Database, Reader
from bot.store.trees import Pinned, StoredReading, ancestry

Format = Literal["html", "markdown", "jsonl", "json"]
Pictures = Mapping[int, Drawing]  # by turn

AT_ONCE = 2  # each holds a whole story in memory
SMALLER_SIDES = (768, 384)
_WITHHELD = "Turns from a thread that you were not in are left out, and so are the summaries."
_WHISPERS = "It holds the whispers that you sent or received, so share it with care."

_WRITERS: Mapping[Format, tuple[str, Callable[[StoryFile], bytes]]] = {
    "html": (".html", write_page),
    "markdown": (".md", write_markdown),
    "jsonl": (".jsonl", lambda story: write_chat(as_chat(story))),
    "json": (".json", write_story),
}


@dataclass(frozen=True)
class StoredStory:
    visible: VisibleTree
    turns: Iterable[Turn]
    setups: Mapping[int, str]
    versions: Sequence[Pinned]
    unrecallable: set[int]
    start: State
    readings: Mapping[int, StoredReading]


def pack(stored: StoredStory, user_id: int) -> StoryFile:
    """From stored turns to a story file. Only what is copied here can leave.

    Built unchecked: a story too large to import can still be taken out.
    """
    turns = _visible_turns(stored, user_id)
    # Readings and summaries retell what came before them.
    readings = {} if stored.visible.withheld else stored.readings
    numbers = {turn_id: number for number, turn_id in enumerate(turns)}
    names = {each.entry_id: each.name for each in stored.versions}  # the latest of each
    named = {v.id: Named(name=names[v.entry_id], version=v.hash) for v in stored.versions}

    def setup_of(turn: Turn) -> Setup:
        return Setup.model_validate_json(stored.setups[turn.setup_id])

    def saved(turn: Turn) -> SavedTurn:
        parent = turns.get(stored.visible.links[turn.id].parent_id or 0)
        setup = None
        if parent is None or parent.setup_id != turn.setup_id:
            setup = _setup(setup_of(turn), named, user_id)
        personal = turn.kind is Kind.MEMORY or turn.edited_field in RELATIONSHIP_FIELDS
        to = turn.heard_by(setup_of(turn)) if turn.is_private and turn.text else ""
        reading, variables = readings.get(turn.id), _variables(turn)
        return SavedTurn.model_construct(
            id=numbers[turn.id],
            parent=numbers[parent.id] if parent else None,
            kind=turn.kind,
            speaker=turn.speaker,
            character=names.get(turn.character_id or 0, ""),
            to=to,
            text="" if personal and turn.author_id != user_id else turn.text,
            direction=turn.direction,
            field=turn.field,
            at=round(turn.at, 3),
            recallable=turn.id not in stored.unrecallable,
            setup=setup,
            reading=pack_reading(reading, names, user_id) if reading else None,
            variables=None if variables == (_variables(parent) if parent else {}) else variables,
        )

    return StoryFile.model_construct(
        timelines=tuple(
            SavedTimeline(
                title=each.title, head=numbers[each.head_id], settings=each.settings.for_others()
            )
            for each in stored.visible.timelines
        ),
        checkpoints=tuple(
            SavedCheckpoint(name=each.name, turn=numbers[each.turn_id], automatic=not each.saved_by)
            for each in reversed(stored.visible.checkpoints)
        ),
        relationships=pack_start(stored.start, names, user_id),
        turns=tuple(map(saved, turns.values())),
    )


def _variables(turn: Turn) -> dict[str, str]:
    held = turn.carried.variables.items()
    return {name: value for name, value in held if max(len(name), len(value)) <= LONGEST_VARIABLE}


def _visible_turns(stored: StoredStory, user_id: int) -> dict[int, Turn]:
    """Others' whispers stay as blanks, since beats are counted in turns."""
    turns = {
        turn.id: replace(turn, speaker="", text="", character_id=None)
        if turn.is_private and not turn.is_between(user_id)
        else turn
        for turn in stored.turns
        if turn.id in stored.visible.links
    }
    root, *rest = turns.values()
    if root.id in stored.visible.withheld:  # a file must begin with one
        setup_id = rest[0].setup_id if rest else root.setup_id
        turns[root.id] = replace(root, text="", speaker="", character_id=None, setup_id=setup_id)
    return turns


def with_pictures(
    story: StoryFile, seen: VisibleTree, drawings: Mapping[int, Drawing]
) -> StoryFile:
    """The file's turns are the visible ones, in the same order."""
    return story.but(
        turns=tuple(
            turn.but(picture=SavedPicture.of(drawings[turn_id])) if turn_id in drawings else turn
            for turn_id, turn in zip(seen.links, story.turns, strict=True)
        )
    )


def _setup(setup: Setup, named: Mapping[int, Named], user_id: int) -> SavedSetup:
    own = setup.player(user_id)
    who = own.persona if own else Persona(name=setup.players[0].name)
    return SavedSetup.model_construct(
        cast=tuple(named[each.version] for each in setup.cast),
        persona=SavedPersona(name=who.name, description=who.description, appearance=who.appearance),
        world=named[setup.world_version] if setup.world_version else None,
        lorebook=named[own.lorebook] if own and own.lorebook else None,
        greeting=setup.greeting,
        standing_note=setup.standing_note,
    )


@dataclass(frozen=True)
class Export:
    filename: str
    data: bytes
    note: str = ""  # whether it can be imported, and what it had to do without


class StoryExports:
    def __init__(self, db: Database, max_stored_mb: float = math.inf) -> None:
        self._db = db
        self._max_stored_mb = max_stored_mb
        self._turn = asyncio.Semaphore(AT_ONCE)

    async def export(
        self,
        actor: Actor,
        place_id: int,
        format: Format,
        *,
        timeline_id: int | None = None,
        limit: int | None = None,
    ) -> Export:
        """The story at that place, or one of the actor's own. Past `limit` bytes it is zipped."""
        async with self._turn:
            async with self._db.read() as tx:
                timeline = await (
                    own_timeline(tx, actor, timeline_id)
                    if timeline_id
                    else as_player(tx, actor, place_id)
                )
                stored = StoredStory(
                    await visible_tree(tx, actor, timeline),
                    await trees.all_turns(tx, timeline.story_id),
                    await trees.setups(tx, timeline.story_id),
                    await trees.versions(tx, actor.realm),
                    await trees.unrecallable(tx, timeline.story_id),
                    await states.first_state(tx, timeline.story_id),
                    await trees.readings(tx, timeline.story_id),
                )
                pictures = await _pictures(tx, stored.visible, format)
            file = await asyncio.to_thread(_write, stored, actor.user_id, format, limit, *pictures)
            if format not in ("json", "jsonl"):
                return file
            room_mb = math.inf if actor.realm == TERMINAL else self._max_stored_mb
            verdict = await asyncio.to_thread(_on_importing, file, room_mb)
            return replace(file, note=f"{verdict} {file.note}".strip())


async def _pictures(
    tx: Reader, seen: VisibleTree, format: Format
) -> tuple[dict[int, Drawing], int]:
    """Those that a file can hold, this branch's newest first, and how many it should."""
    here = seen.timelines[0]
    path = ancestry(seen.links, [here.head_id])
    wanted = {"markdown": (), "json": seen.links}.get(format, path)
    turn_ids = [each for each in await images.of_story(tx, here.story_id) if each in wanted]
    turn_ids.sort(key=lambda each: each not in path)
    found = {each: await images.get(tx, each) for each in turn_ids[:MAX_PICTURES]}
    return {each: drawing for each, drawing in found.items() if drawing}, len(turn_ids)


def _write(
    stored: StoredStory,
    user_id: int,
    format: Format,
    limit: int | None,
    pictures: Pictures,
    total: int,
) -> Export:
    story = pack(stored, user_id)
    suffix, write = _WRITERS[format]
    stem = "-".join(re.findall(r"\w+", story.timelines[0].title.lower()))[:50] or "story"
    for kept, shrunk in _ever_smaller(pictures):
        if sum(len(each.jpeg) for each in kept.values()) > (limit or MAX_STORY_BYTES):
            continue
        data = write(with_pictures(story, stored.visible, kept))
        if kept and len(data) > MAX_STORY_BYTES:  # it could not be imported
            continue
        if file := _fitted(stem + suffix, data, limit):
            notes = [_WITHHELD] if stored.visible.withheld else []
            notes += [_WHISPERS] * any(turn.to for turn in story.turns)
            notes += _on_pictures(total - len(kept), shrunk=shrunk and bool(kept))
            return replace(file, note=" ".join(notes))
    raise Refusal(
        "Even zipped, this story is larger than can be uploaded here. "
        "Markdown is the smallest format, and a boosted server takes larger files."
    )


def _ever_smaller(pictures: Pictures) -> Iterator[tuple[Pictures, bool]]:
    """As they are, then shrunk, then fewer and fewer. With each, whether they were shrunk."""
    yield pictures, False
    for side in SMALLER_SIDES if pictures else ():
        pictures = {key: replace(p, jpeg=as_jpeg(p.jpeg, side)) for key, p in pictures.items()}
        yield pictures, True
    while pictures:
        pictures = dict(islice(pictures.items(), len(pictures) // 2))
        yield pictures, True


def _fitted(filename: str, data: bytes, limit: int | None) -> Export | None:
    if limit is None or len(data) <= limit:
        return Export(filename, data)
    zipped = io.BytesIO()
    with zipfile.ZipFile(zipped, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(filename, data)
    return Export(f"{filename}.zip", zipped.getvalue()) if zipped.tell() <= limit else None


def _on_importing(file: Export, room_mb: float) -> str:
    """Found out by reading it as /story import would."""
    refused = "It is only for keeping, as /story import would refuse it:"
    try:
        story = read_story(file.data, file.filename)
        if isinstance(story, ChatFile):
            story = as_story(story.log, ())
    except BadFile as error:
        return f"{refused} {error}"
    needed_mb = (text_bytes(story) + path_bytes(story)) / MB
    needs = f"{math.ceil(needed_mb):,} MB, and a member may store {room_mb:,} MB here"
    if needed_mb > room_mb:
        return f"{refused} It would take {needs}."
    tight = 2 * needed_mb > room_mb  # it may not fit beside the story itself
    return f"/story import takes it back{f', given room: it takes {needs}' * tight}."


def _on_pictures(left_out: int, *, shrunk: bool) -> list[str]:
    notes = ["Its pictures were made smaller to fit."] * shrunk
    if left_out:
        notes.append(f"Older pictures that did not fit are only described ({left_out:,}).")
    return notes
