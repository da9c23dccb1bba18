"""The part of the stage that posts files: recordings and pictures."""

from bot.domain.images import Drawing
from bot.domain.timelines import Timeline
from bot.domain.turns import Turn
from bot.engine.surface import Speaker
from bot.errors import NotFound
from bot.store import messages, timelines, turns
from bot.store.db.interface import Reader
from bot.store.messages import Post
from cogs.outbound import surface_pictures as pictures
from cogs.outbound.channels_values import Upload
from cogs.outbound.surface_posting import Posting, place_of

RECORDING_CAPTION = "🔊 Read aloud"
RECORDING_FILE = "reply.ogg"


async def _stands(tx: Reader, timeline: Timeline, turn: Turn) -> bool:
    """Whether the turn is still in the story, in that place and with those words."""
    try:
        now, stored = await timelines.get(tx, timeline.id), await turns.get(tx, turn.id)
    except NotFound:
        return False
    unchanged = (now.place, stored.text) == (timeline.place, turn.text)
    return unchanged and await turns.is_on_path(tx, timeline.id, turn)


class Uploads(Posting):
    async def require_recordings(self, timeline: Timeline) -> None:
        await self._courier.require_uploads(place_of(timeline))

    async def show_recording(
        self, timeline: Timeline, speaker: Speaker, turn: Turn, ogg: bytes
    ) -> bool:
        async with self._db.read() as tx:
            if not await _stands(tx, timeline, turn):
                return False
        place_id, upload = place_of(timeline), Upload(RECORDING_FILE, ogg)
        voice = await self._portraits.voice(timeline, place_id, speaker)
        posted = await self._courier.upload(place_id, voice, RECORDING_CAPTION, upload)
        new = Post(posted.message_id, posted.webhook_id, timeline.id, turn.id, recording=True)
        # In one transaction, so that whoever takes the turn back either finds it or is seen here.
        async with self._db.write() as tx:
            earlier = await messages.recordings(tx, timeline.id, turn.id)
            if stands := await _stands(tx, timeline, turn):
                await messages.save(tx, [new])
        await self._remove(timeline, earlier if stands else [new])
        return stands

    async def require_pictures(self, timeline: Timeline) -> None:
        await self._courier.require_uploads(place_of(timeline))

    async def show_picture(
        self, timeline: Timeline, speaker: Speaker, turn: Turn, drawing: Drawing
    ) -> None:
        voice = await self._portraits.voice(timeline, place_of(timeline), speaker)
        caption, upload = pictures.caption(turn, drawing), pictures.upload(turn, drawing)
        with self._suspect_if_it_fails(timeline):
            posted = await self._courier.upload(place_of(timeline), voice, caption, upload)
            new = Post(posted.message_id, posted.webhook_id, timeline.id, turn.id)
            async with self._db.write() as tx:
                await messages.save(tx, [new])
