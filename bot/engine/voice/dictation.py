"""Makes words of a player's voice message. The sound stays in memory, and only until then."""

import logging
import re
from dataclasses import dataclass

from bot.domain.messages import Download
from bot.domain.realms import Actor
from bot.engine.access import story_at
from bot.engine.budgets.rate_limit import RateLimiter
from bot.engine.turns import setup_of
from bot.errors import BadFile, GreenroomError, ModelError, Refusal, Undownloadable
from bot.providers.speech import codecs
from bot.providers.speech.service import Speech
from bot.store import inbox, messages, timelines
from bot.store.db.interface import Database

log = logging.getLogger(__name__)

MOST_SECONDS = 120
MOST_BYTES = 4 * 1024 * 1024  # eight times what Discord's clients make of the longest

# A recogniser's own notation must not become an action, an aside, table talk or a macro.
_NOTATION = re.compile(r"[*_~|`\\<>{}()\[\]（）\0]|/{2,}")


@dataclass(frozen=True)
class VoiceMessage:
    """Its size and length are what the sender declared."""

    size: int
    seconds: float
    download: Download


class Dictation:
    def __init__(self, db: Database, speech: Speech, rate_limiter: RateLimiter) -> None:
        self._db = db
        self._speech = speech
        self._rate_limiter = rate_limiter

    async def is_for_story(
        self, actor: Actor, place_id: int, message_id: int, reply_to: int | None
    ) -> bool:
        """Not if it has been heard before, nor if it is people's own talk in a shared channel."""
        async with self._db.read() as tx:
            timeline = await timelines.at_place(tx, actor.realm, place_id)
            if timeline is None or await inbox.get(tx, message_id):
                return False
            if not timeline.needs_address:
                return True
            answered = await messages.get(tx, reply_to) if reply_to else None
        return answered is not None and answered.timeline_id == timeline.id

    async def words(self, actor: Actor, place_id: int, message: VoiceMessage) -> str:
        """Only for somebody to whom the story listens. The words have yet to pass its filters."""
        try:
            self._speech.require()
        except GreenroomError as error:
            raise Refusal(f"I cannot hear voice messages, so write that instead. {error}") from None
        if message.seconds > MOST_SECONDS or message.size > MOST_BYTES:
            raise BadFile(
                f"That voice message is too long: the most is {MOST_SECONDS // 60} minutes and "
                f"{MOST_BYTES // 2**20} MB. Send it in parts."
            )
        async with self._db.read() as tx:
            timeline = await story_at(tx, actor, place_id)
            setup = await setup_of(tx, timeline)
        names = [each.name for each in setup.cast] + [each.name for each in setup.players]
        async with self._rate_limiter.asking(actor):
            if (data := await message.download()) is None:
                raise Undownloadable("That voice message could not be fetched. Send it again.")
            audio = await codecs.decode(data, MOST_SECONDS)
            language = timeline.settings.language
            try:
                heard = await self._speech.transcribe(audio, language=language, names=names)
            except ModelError as error:
                log.warning("A voice message was not heard: %s %s", error, error.remedy)
                raise
        if not (words := as_speech(heard)):
            raise Refusal(
                "I heard no words in that voice message. Check your microphone, or write it."
            )
        return words


def as_speech(heard: str) -> str:
    return " ".join(_NOTATION.sub(" ", heard).split())
