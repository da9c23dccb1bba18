"""What one player says in one go, on its way into the story."""

import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field

from bot.domain.base import new_id
from bot.domain.budgets_metering import Payer, paid_by
from bot.domain.messages_posted import Content, Posted
from bot.domain.realms import Actor
from bot.domain.speech_audio import Audio
from bot.engine.reply.intake import Hearing
from bot.engine.reply.intake_letters import Outcome
from bot.engine.stories.edits import Corrections
from bot.engine.voice.dictation import as_speech
from bot.errors import GreenroomError
from bot.providers.speech.service import Speech


@dataclass(frozen=True)
class Listening:
    """The use cases that spoken words go through, as typed ones do."""

    speech: Speech
    hearing: Hearing
    corrections: Corrections


@dataclass
class PlayerTurn:
    through: Listening
    actor: Actor
    place_id: int
    language: str
    names: Sequence[str]  # that the recogniser should know
    on_taken: Callable[[], None]
    on_refused: Callable[[GreenroomError], Awaitable[None]]
    letter_id: int = field(default_factory=new_id)  # until the transcript has a message
    words: str = ""  # as the story has them
    _offered: str = ""

    async def recognise(self, audio: Audio) -> str:
        try:
            with paid_by(Payer(self.actor.realm, self.actor.user_id)):
                return await self.through.speech.transcribe(
                    audio, language=self.language, names=self.names, urgent=True
                )
        except GreenroomError as error:
            await self.on_refused(error)
            return ""

    async def hand_over(self, words: str) -> None:
        if (words := as_speech(words)) == self._offered:
            return
        self._offered = words
        try:
            with paid_by(Payer(self.actor.realm, self.actor.user_id)):
                await self._post(Content(words))
        except GreenroomError as error:
            await self.on_refused(error)

    async def _post(self, content: Content) -> None:
        if self.words:
            await self.through.corrections.message_edited(self.letter_id, content)
        else:
            posted = Posted(self.letter_id, content, time.time(), in_call=True)
            receipt = await self.through.hearing.receive(self.actor, self.place_id, posted)
            if receipt.outcome is not Outcome.HEARD:
                return
            self.on_taken()
        self.words = content.text
