"""One reply, said clause by clause while it is being written."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

from bot.domain.speech import Audio, Clause, broken_off, next_clause, reached, speakable
from bot.engine.calls.interfaces import AudioLink, Playback
from bot.engine.calls.listen import WhoIsSpeaking
from bot.engine.reply.worker import Interrupted
from bot.engine.surface import StreamingReply
from bot.errors import DeliveryError, GreenroomError

Show = Callable[[str], None]

CLAUSES_AHEAD = 2  # of the one being heard; more would be wasted on an interruption
NEAR = 200  # characters


class SpokenReply:
    """The thread is shown only what has been heard, unless the sound fails."""

    def __init__(
        self,
        link: AudioLink,
        speaking_now: WhoIsSpeaking,
        say: Callable[[str, str], Awaitable[Audio]],
        failed: Callable[[GreenroomError], Awaitable[None]],
        streaming: StreamingReply,
        *,
        narrate: bool,
    ) -> None:
        """`say` takes a clause, and the words around it, which may show its language better."""
        self._link = link
        self._speaking_now = speaking_now
        self._say = say
        self._failed = failed
        self._streaming = streaming
        self._narrate = narrate
        self._text = ""
        self._written = False
        self._grew = asyncio.Event()
        self._queued: list[tuple[Clause, Playback, float]] = []  # with their seconds
        self._speaking: asyncio.Task[None] | None = None
        self._kept: str | None = None
        self._muted = False

    @property
    def shown(self) -> bool:
        return self._streaming.shown or any(each.seconds_played for _, each, _ in self._queued)

    @property
    def sounding(self) -> bool:
        return self._speaking is not None and not self._speaking.done()

    def cut(self) -> None:
        """A player has talked over it."""
        if self._speaking and self.sounding and self.shown:
            heard = [
                reached(clause, playback.seconds_played / seconds)
                for clause, playback, seconds in self._queued
                if playback.seconds_played
            ]
            self._kept = broken_off(self._text, max(heard, default=0))
            self._speaking.cancel()

    def mute(self) -> None:
        """It can no longer be said, so it goes on as text."""
        self._muted = True
        if self._speaking and self.sounding:
            self._speaking.cancel()  # first, or the silence would be taken for a failure
            self._link.hush()

    async def deliver(self, write: Callable[[Show], Coroutine[Any, Any, str]]) -> str:
        """Returns the words that the story is to keep."""
        writing = asyncio.create_task(self._write(write))
        self._speaking = speaking = asyncio.create_task(self._speak())
        try:
            await asyncio.wait([writing, speaking], return_when=asyncio.FIRST_COMPLETED)
            if writing.done():
                writing.result()
            await asyncio.wait([speaking])
            self._link.hush()
            if self._kept == "":
                raise Interrupted
            if self._kept is not None:
                return self._kept
            self._muted = True
            self._streaming.update(self._text)
            if not speaking.cancelled():
                speaking.result()
            return await writing
        finally:
            writing.cancel()
            speaking.cancel()
            self._link.hush()
            await asyncio.gather(writing, speaking, return_exceptions=True)

    async def _write(self, write: Callable[[Show], Coroutine[Any, Any, str]]) -> str:
        text = await write(self._update)
        self._written = True
        self._update(text)
        return text

    def _update(self, text: str) -> None:
        self._text = text
        self._grew.set()
        if self._muted:
            self._streaming.update(text)

    async def _speak(self) -> None:
        if self._muted:
            return
        try:
            async with asyncio.TaskGroup() as tasks:
                while clause := await self._next_clause():
                    if len(self._queued) > CLAUSES_AHEAD:
                        await self._queued[-CLAUSES_AHEAD][1].started()
                    audio = await self._say(clause.words, self._around(clause))
                    playback = self._link.enqueue(audio)
                    self._queued.append((clause, playback, audio.seconds))
                    tasks.create_task(self._show_once_heard(clause, playback, audio.seconds))
            if not self._queued:
                await self._speaking_now.cleared()  # or it might answer half a sentence
        except* GreenroomError as errors:
            self._link.hush()
            if isinstance(error := errors.exceptions[0], GreenroomError):
                await self._failed(error)

    def _around(self, clause: Clause) -> str:
        near = self._text[max(0, clause.start - NEAR) : clause.end + NEAR]
        return speakable(near, narrate=self._narrate)

    async def _next_clause(self) -> Clause | None:
        start, number = self._queued[-1][0].end if self._queued else 0, len(self._queued)
        while True:
            self._grew.clear()
            clause = next_clause(
                self._text, start, number, narrate=self._narrate, finished=self._written
            )
            if clause or self._written:
                return clause
            await self._grew.wait()

    async def _show_once_heard(self, clause: Clause, playback: Playback, seconds: float) -> None:
        await playback.ended()
        if playback.seconds_played < seconds / 2:
            raise DeliveryError("The sound is not getting through to the voice channel.")
        async with self._speaking_now.transcribing:
            self._streaming.update(self._text[: clause.end])
