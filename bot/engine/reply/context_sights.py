"""Pictures that players post, and the turns that they reply to, on their way to a prompt."""

import asyncio
import io
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from PIL import Image

from bot.domain.messages_posted import MAX_PICTURES, Download
from bot.domain.turns import Kind
from bot.errors import BadFile
from bot.formats.images import read_picture
from bot.prompt.story import Story
from bot.store import inbox_enclosures as enclosures
from bot.store.db.interface import Reader

IN_SIGHT = 6  # turns; an older picture is only told of


async def fetch_pictures(downloads: Mapping[int, Download]) -> dict[int, bytes]:
    """Those that can be had and read. The post's words tell of the others all the same."""
    jpegs = {}
    for attachment_id, download in islice(downloads.items(), MAX_PICTURES):
        if data := await download():
            with suppress(BadFile):
                jpegs[attachment_id] = await asyncio.to_thread(_small_jpeg, data)
    return jpegs


async def with_enclosures(tx: Reader, timeline_id: int, story: Story, *, sees: bool) -> Story:
    """Only what the character was there for: a reply does not repeat a secret to a newcomer."""
    said = story.conversation
    posts = [turn.id for turn in said if turn.kind is Kind.POST]
    quoted = {
        post_id: turn
        for post_id, turn in (await enclosures.quoted(tx, timeline_id, posts)).items()
        if story.setup.witnessed(story.character_id, turn.depth)
    }
    latest = [turn.id for turn in said[-IN_SIGHT:]]
    pictures = await enclosures.latest_pictures(tx, latest, MAX_PICTURES) if sees else []
    return replace(story, quoted=quoted, pictures=pictures) if quoted or pictures else story


def _small_jpeg(data: bytes) -> bytes:
    with Image.open(io.BytesIO(read_picture(data))) as small:
        picture = Image.new("RGBA", small.size, "white")
        picture.alpha_composite(small.convert("RGBA"))
    out = io.BytesIO()
    picture.convert("RGB").save(out, "JPEG", quality=85)
    return out.getvalue()
