"""One live call, who may be in it, and the calls that are up."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial

from cachetools import TTLCache

from bot.domain.cards import Voice
from bot.domain.realms import Actor
from bot.domain.safety.ratings import Rating
from bot.domain.setups import Setup
from bot.domain.speech import Audio
from bot.domain.timelines import Timeline
from bot.engine.access import is_welcome
from bot.engine.calls.interfaces import PLAYING_RATE, AudioLink, Room, RoomMember
from bot.engine.calls.listen import Listening, PlayerTurn, SpeechListener, WhoIsSpeaking
from bot.engine.calls.speak import SpokenReply
from bot.engine.surface import StreamingReply
from bot.errors import GreenroomError, LanguageUnspoken, ModelError, VoiceUnavailable
from bot.store import consents, seats
from bot.store.db.interface import Database, Reader
from bot.tasks import Tasks

log = logging.getLogger(__name__)

REPEAT_SECONDS = 60  # before the same trouble is mentioned again


class VoiceCall:
    """One live call: a listener for each player, and the voice of the character who answers."""

    def __init__(
        self,
        timeline: Timeline,
        setup: Setup,
        room: Room,
        link: AudioLink,
        through: Listening,
        tell: Callable[[str], Awaitable[None]],
    ) -> None:
        self.timeline, self.setup = timeline, setup  # as of the latest review
        self.room = room
        self.on_hold = False
        self.speechless = False  # the latest reply had no voice that could say it
        self.spoke_at = 0.0
        self._languages: dict[Voice, str] = {}  # in which each last spoke
        self._link = link
        self._through = through
        self._tell = tell
        self._speaking_now = WhoIsSpeaking(link)
        self._listeners: dict[int, tuple[SpeechListener, asyncio.Task[None]]] = {}
        self._tasks = Tasks()
        self._spoken_reply: SpokenReply | None = None
        self._active_at = time.monotonic()
        self._told: TTLCache[str, bool] = TTLCache(20, REPEAT_SECONDS)

    @property
    def idle_seconds(self) -> float:
        return time.monotonic() - self._active_at

    def listen_to(self, players: Mapping[int, Actor]) -> None:
        """What any other was in the middle of saying is dropped."""
        self._link.listen(frozenset(players), self._on_audio)
        for user_id, (_, task) in list(self._listeners.items()):
            if user_id not in players or task.done():  # one that failed is begun again
                del self._listeners[user_id]
                task.cancel()
        for user_id in players.keys() - self._listeners.keys():
            listener = SpeechListener(
                self._through.speech.detector, partial(self._turn, players[user_id])
            )
            task = self._tasks.spawn("listening in a call", listener.listen())
            self._listeners[user_id] = listener, task

    def fall_silent(self) -> None:
        self.on_hold = True
        self.listen_to({})
        if self._spoken_reply:
            self._spoken_reply.mute()

    async def close(self) -> None:
        self.fall_silent()
        await self._tasks.settled()

    def spoken_reply(
        self, voice: Voice, streaming: StreamingReply, *, narrate: bool
    ) -> SpokenReply:
        speech = self._through.speech

        async def say(words: str, around: str) -> Audio:
            self._active_at = time.monotonic()
            expected = self._languages.get(voice) or self.timeline.settings.language
            language = self._languages[voice] = speech.language_in(around, voice, expected)
            audio = await speech.say(words, voice, PLAYING_RATE, language=language, urgent=True)
            self.spoke_at, self.speechless = time.monotonic(), False
            return audio

        async def failed(error: GreenroomError) -> None:
            self._languages.pop(voice, None)
            self.speechless = isinstance(error, LanguageUnspoken | VoiceUnavailable)
            await self._mention(error, "That reply could not be said aloud. ")

        self._spoken_reply = SpokenReply(
            self._link, self._speaking_now, say, failed, streaming, narrate=narrate
        )
        if self.on_hold:
            self._spoken_reply.mute()
        return self._spoken_reply

    def _on_audio(self, user_id: int, audio: Audio) -> None:
        if user_id in self._listeners:
            self._listeners[user_id][0].feed(audio)

    @asynccontextmanager
    async def _turn(self, player: Actor) -> AsyncIterator[PlayerTurn]:
        assert self.timeline.place
        turn = PlayerTurn(
            self._through,
            player,
            self.timeline.place.id,
            self.timeline.settings.language,
            [each.name for each in self.setup.cast] + [each.name for each in self.setup.players],
            self._talked_over,
            self._mention,
        )
        try:
            with self._speaking_now.taken():
                yield turn
        finally:
            if turn.words:  # even if its speaker has left: the story has them
                await asyncio.shield(self._show_transcript(turn))

    def _talked_over(self) -> None:
        self._active_at = time.monotonic()
        if self._spoken_reply:
            self._spoken_reply.cut()

    async def _show_transcript(self, turn: PlayerTurn) -> None:
        player = self.setup.player(turn.actor.user_id)
        try:
            async with self._speaking_now.transcribing:
                name = player.name if player else turn.actor.name
                message_id = await self.room.show_transcript(name, turn.words)
            await self._through.intake.shown_as(turn.message_id, message_id)
        except GreenroomError as error:
            log.info("A transcript was not shown. %s", error)

    async def _mention(self, error: GreenroomError, opening: str = "") -> None:
        if (trouble := f"{opening}{error}") not in self._told:
            self._told[trouble] = True
            if isinstance(error, ModelError):
                log.warning("In a call: %s %s", trouble, error.remedy)
            with suppress(GreenroomError):
                await self._tell(trouble)


@dataclass(frozen=True)
class CallAudience:
    """Who may be heard in a call, and before whom the story may be spoken."""

    agreed: dict[int, Actor]
    unasked: list[Actor]  # players who have not agreed to be heard
    outsider: bool  # somebody who could not read the story


async def audience_of(tx: Reader, timeline: Timeline, room: Room) -> CallAudience:
    agreed, unasked, outsider = {}, [], False
    for listener in room.listeners():
        actor = listener.actor
        plays = await seats.plays(tx, timeline, actor.user_id)
        outsider = outsider or not _reads(listener, timeline, plays)
        if plays and await is_welcome(tx, actor):
            if await consents.may_be_heard(tx, actor.user_id):
                agreed[actor.user_id] = actor
            else:
                unasked.append(actor)
    return CallAudience(agreed, unasked, outsider)


def why_not_aloud(room: Room, audience: CallAudience, rating: Rating) -> str | None:
    """A reply holds memories and content that were let in for the thread's readers alone."""
    if audience.outsider:
        return "somebody in the voice channel cannot read this story"
    if rating == "adult" and not room.age_restricted:
        return "this story is rated adult, and the voice channel is not age-restricted"
    return None


def _reads(listener: RoomMember, timeline: Timeline, plays: bool) -> bool:
    if timeline.place and timeline.place.private:
        return listener.sees_channel and (plays or listener.sees_private_threads)
    return listener.sees_channel


class ActiveCalls:
    """The calls that are up, for the replies that are to be said in them."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self.calls: dict[int, VoiceCall] = {}  # by timeline

    def on_call(self, timeline_id: int) -> bool:
        return timeline_id in self.calls and not self.calls[timeline_id].on_hold

    async def call_for(self, timeline: Timeline, rating: Rating) -> VoiceCall | None:
        """Asked afresh for each reply, since seats and ratings change between reviews."""
        if not self.on_call(timeline.id):
            return None
        call = self.calls[timeline.id]
        async with self._db.read() as tx:
            audience = await audience_of(tx, timeline, call.room)
        moved = timeline.place != call.timeline.place
        return None if moved or why_not_aloud(call.room, audience, rating) else call
