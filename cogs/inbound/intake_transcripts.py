"""Shows what was heard in a voice message, for as long as that message counts."""

import logging
import textwrap

from bot.errors import DeliveryError, StorageError
from bot.store import inbox, voice_messages
from bot.store.db.interface import Database
from cogs.outbound.channels_values import Posted
from cogs.outbound.sender import Courier
from cogs.ui.text import plain

log = logging.getLogger(__name__)

PART = 1500  # characters, which leaves a message room for a name and for escapes


def transcript(name: str, words: str) -> str:
    return f"🎤 **{plain(name)}:** {plain(words)}"


class Transcripts:
    def __init__(self, db: Database, courier: Courier) -> None:
        self._db = db
        self._courier = courier

    async def show(self, place_id: int, voice_message_id: int, name: str, words: str) -> None:
        """Does nothing if it is already there."""
        async with self._db.read() as tx:
            if await voice_messages.transcript(tx, voice_message_id):
                return
        try:
            for part in textwrap.wrap(words, PART):
                shown = await self._courier.notify(place_id, transcript(name, part))
                async with self._db.write() as tx:
                    await voice_messages.add_transcript(tx, voice_message_id, shown.id)
        except (DeliveryError, StorageError) as error:
            # The words are in the story, so must not be sent again.
            log.warning("A transcript was not shown. %s", error)

    async def message_deleted(self, place_id: int, message_id: int) -> None:
        """After the engine has been told, since a proxy bot's repost may now speak for it."""
        async with self._db.read() as tx:
            letter = await inbox.get(tx, message_id)
            if letter and letter.shown_by != message_id:
                return
            voice_message_id = letter.message_id if letter else message_id
            parts = await voice_messages.transcript(tx, voice_message_id)
        if parts:
            async with self._db.write() as tx:
                await voice_messages.forget_transcript(tx, voice_message_id)
        for part in parts:
            await self._courier.remove(place_id, Posted(part))
