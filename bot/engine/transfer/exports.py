"""Taking a story out."""

import asyncio
import io
import re
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

from bot.cards.story_chats import as_chat
from bot.cards.story_file import StoryFile, write_story
from bot.cards.story_pages import write_markdown, write_page
from bot.cards.writer import write_chat
from bot.domain.realms import Actor
from bot.engine.access import as_player, own_timeline
from bot.engine.transfer.packing import Stored, pack
from bot.engine.transfer.sight import sight
from bot.errors import Refusal
from bot.store import chronicles, trees
from bot.store.sql import Database

Format = Literal["html", "markdown", "jsonl", "json"]

AT_ONCE = 2  # each holds a whole story in memory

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


class Exports:
    def __init__(self, db: Database) -> None:
        self._db = db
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
                    await chronicles.first_state(tx, timeline.story_id),
                    await trees.readings(tx, timeline.story_id),
                )
            return await asyncio.to_thread(_write, stored, actor.user_id, format, limit)


def _write(stored: Stored, user_id: int, format: Format, limit: int | None) -> Export:
    story = pack(stored, user_id)
    suffix, write = _WRITERS[format]
    stem = "-".join(re.findall(r"\w+", story.timelines[0].title.lower()))[:50] or "story"
    data = write(story)
    if limit is None or len(data) <= limit:
        return Export(stem + suffix, data)
    zipped = io.BytesIO()
    with zipfile.ZipFile(zipped, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(stem + suffix, data)
    if zipped.tell() > limit:
        raise Refusal(
            "Even zipped, this story is larger than can be uploaded here. "
            "Markdown is the smallest format, and a boosted server takes larger files."
        )
    return Export(f"{stem}{suffix}.zip", zipped.getvalue())
