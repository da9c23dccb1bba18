"""Taking a story out."""

import asyncio
import io
import math
import re
import zipfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from typing import Literal

from bot.domain.images import Drawing
from bot.domain.realms import TERMINAL, Actor
from bot.engine.access import as_player, own_timeline
from bot.engine.budgets.story_limits import MB
from bot.engine.transfer.export_packing import Stored, pack, with_pictures
from bot.engine.transfer.imports_storing import path_bytes, text_bytes
from bot.engine.transfer.visibility_sight import Sight, sight
from bot.errors import BadFile, Refusal
from bot.formats.files_files import ChatFile
from bot.formats.stories.file import StoryFile, write_story
from bot.formats.stories.file_story_pictures import MAX_PICTURES, as_jpeg
from bot.formats.stories.pages import write_markdown, write_page
from bot.formats.stories.read import MAX_STORY_BYTES, read_story
from bot.formats.stories.read_story_chats import as_chat, as_story
from bot.formats.write import write_chat
from bot.store import images, states, trees
from bot.store.db.interface import Database, Reader
from bot.store.trees import ancestry

Format = Literal["html", "markdown", "jsonl", "json"]
Pictures = Mapping[int, Drawing]  # by turn

AT_ONCE = 2  # each holds a whole story in memory
SMALLER_SIDES = (768, 384)
_WITHHELD = "Turns from a thread that you were not in are left out, and so are the summaries."

_WRITERS: Mapping[Format, tuple[str, Callable[[StoryFile], bytes]]] = {
    "html": (".html", write_page),
    "markdown": (".md", write_markdown),
    "jsonl": (".jsonl", lambda story: write_chat(as_chat(story))),
    "json": (".json", write_story),
}


@dataclass(frozen=True)
class Export:
    filename: str
    data: bytes
    note: str = ""  # whether it can be imported, and what it had to do without


class Exports:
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
                stored = Stored(
                    await sight(tx, actor, timeline),
                    await trees.all_turns(tx, timeline.story_id),
                    await trees.setups(tx, timeline.story_id),
                    await trees.versions(tx, actor.realm),
                    await trees.unrecallable(tx, timeline.story_id),
                    await states.first_state(tx, timeline.story_id),
                    await trees.readings(tx, timeline.story_id),
                )
                pictures = await _pictures(tx, stored.sight, format)
            file = await asyncio.to_thread(_write, stored, actor.user_id, format, limit, *pictures)
            if format not in ("json", "jsonl"):
                return file
            room_mb = math.inf if actor.realm == TERMINAL else self._max_stored_mb
            verdict = await asyncio.to_thread(_on_importing, file, room_mb)
            return replace(file, note=f"{verdict} {file.note}".strip())


async def _pictures(tx: Reader, seen: Sight, format: Format) -> tuple[dict[int, Drawing], int]:
    """Those that a file can hold, this branch's newest first, and how many it should."""
    here = seen.timelines[0]
    path = ancestry(seen.links, [here.head_id])
    wanted = {"markdown": (), "json": seen.links}.get(format, path)
    turn_ids = [each for each in await images.of_story(tx, here.story_id) if each in wanted]
    turn_ids.sort(key=lambda each: each not in path)
    found = {each: await images.get(tx, each) for each in turn_ids[:MAX_PICTURES]}
    return {each: drawing for each, drawing in found.items() if drawing}, len(turn_ids)


def _write(
    stored: Stored, user_id: int, format: Format, limit: int | None, pictures: Pictures, total: int
) -> Export:
    story = pack(stored, user_id)
    suffix, write = _WRITERS[format]
    stem = "-".join(re.findall(r"\w+", story.timelines[0].title.lower()))[:50] or "story"
    for kept, shrunk in _ever_smaller(pictures):
        if sum(len(each.jpeg) for each in kept.values()) > (limit or MAX_STORY_BYTES):
            continue
        data = write(with_pictures(story, stored.sight, kept))
        if kept and len(data) > MAX_STORY_BYTES:  # it could not be imported
            continue
        if file := _fitted(stem + suffix, data, limit):
            notes = [_WITHHELD] if stored.sight.withheld else []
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
