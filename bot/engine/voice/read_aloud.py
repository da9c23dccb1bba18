"""Gives every new reply its recording, in the background and in each story's order."""

import asyncio
import logging
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from cachetools import LRUCache

from bot.domain.budgets import Payer, credits_told, paid_by
from bot.domain.cards import Voice, voice_of
from bot.domain.markup import readable
from bot.domain.realms import Actor
from bot.domain.speech import speakable
from bot.domain.styles import said_aloud
from bot.domain.timelines import Timeline
from bot.domain.turns import Turn
from bot.engine.access import as_owner, as_player, is_welcome
from bot.engine.budgets.credits import Credits
from bot.engine.budgets.rate_limit import RateLimiter
from bot.engine.catalogue.versions import LoadedCharacter, Versions
from bot.engine.safety.filters import Filters
from bot.engine.surface import Surface
from bot.errors import GreenroomError, ModelError, NotFound, Refusal, log_fault
from bot.providers.speech import codecs
from bot.providers.speech.service import Speech
from bot.store import messages, timelines, turns, voice_messages
from bot.store.db.interface import Database, Reader
from bot.store.voice_messages import Agreement
from bot.tasks import Tasks

log = logging.getLogger(__name__)

EXTRA = "recording"  # as credits name it

MAX_WAITING = 8  # replies in one story; beyond that the oldest goes unread
STORIES_REMEMBERED = 10_000
LANGUAGE_READ = 600  # characters


class ReplyGone(Refusal):
    pass


class Recordings:
    """One reply, read in its character's voice and posted as a recording."""

    def __init__(
        self,
        db: Database,
        versions: Versions,
        speech: Speech,
        surface: Surface,
        filters: Filters,
        rate_limiter: RateLimiter,
        credits: Credits,
        price: int,
    ) -> None:
        self._db = db
        self._versions = versions
        self._speech = speech
        self._surface = surface
        self._filters = filters
        self._rate_limiter = rate_limiter
        self._credits = credits
        self.price = price

    async def latest(self, actor: Actor, place_id: int) -> tuple[Timeline, Turn]:
        """The reply that `say` would read. It refuses early, so that no price is shown in vain."""
        async with self._db.read() as tx:
            timeline = await as_player(tx, actor, place_id)
            turn = await turns.latest_by_character(tx, timeline.id)
        await self.require_possible(timeline)
        if turn is None:
            raise Refusal("There is no reply to read yet. /continue asks for one.")
        if not (words := words_of(timeline, turn)):
            narrating = speakable(readable(turn.text), narrate=True)
            advice = " To hear its actions, set actions to narrate in /story settings."
            raise Refusal(f"That reply has nothing to say aloud.{advice if narrating else ''}")
        voice = voice_of((await self._character(turn)).card)
        await self._speech.prepare_language(words, voice, self._language(timeline, turn, voice))
        return timeline, turn

    async def say(self, actor: Actor, place_id: int) -> None:
        """Reads the latest reply. The actor has been shown the price."""
        await self.latest(actor, place_id)
        async with self._rate_limiter.asking(actor):
            timeline, turn = await self.latest(actor, place_id)  # after any wait
            await self.record(timeline, turn, actor)

    async def require_possible(self, timeline: Timeline) -> None:
        self._speech.require()
        self._rate_limiter.require_served(timeline.realm)
        await self._surface.require_recordings(timeline)

    async def record(self, timeline: Timeline, turn: Turn, payer: Actor) -> None:
        """Call it inside `paid_by`. The credits come back unless the recording is posted."""
        loaded = await self._character(turn)
        voice = voice_of(loaded.card)
        language = self._language(timeline, turn, voice)
        words, in_force = words_of(timeline, turn), await self._filters.ratings.of_story(timeline)
        in_force.require_cast()
        async with self._credits.spending(payer, EXTRA, self.price):
            await self._filters.check([("", words)], in_force, "That reply was not read aloud")
            audio = await self._speech.say(words, voice, language=language)
            if not audio.samples:
                raise Refusal("That reply has nothing to say aloud.")
            ogg = await codecs.to_ogg(audio)
            if not await self._surface.show_recording(timeline, loaded.speaker, turn, ogg):
                raise ReplyGone("That reply was changed or taken back, so it was not read aloud.")

    async def deleted(self, message_id: int) -> bool:
        """Whether that message was a recording, whose loss changes no story."""
        async with self._db.read() as tx:
            post = await messages.get(tx, message_id)
        if post is None or not post.recording:
            return False
        async with self._db.write() as tx:
            await messages.forget(tx, [post])
        return True

    def _language(self, timeline: Timeline, turn: Turn, voice: Voice) -> str:
        """A few words of speech may not show it, where the actions around them do."""
        return self._speech.language_in(
            turn.text[:LANGUAGE_READ], voice, timeline.settings.language
        )

    async def _character(self, turn: Turn) -> LoadedCharacter:
        async with self._db.read() as tx:
            setup = await turns.setup(tx, turn.setup_id)
        character = setup.character(turn.character_id) or setup.cast[0]
        return await self._versions.load_character(setup, character)


def words_of(timeline: Timeline, turn: Turn) -> str:
    settings = timeline.settings
    style = settings.told_as if turn.depth else "as written"  # the greeting is its author's
    return said_aloud(readable(turn.text), style, narrate=settings.actions == "narrate")


# Each kind of failure is told once, so these need classes of their own.
class _Behind(Refusal):
    pass


class _Unagreed(Refusal):
    pass


@dataclass
class _Backlog:
    turn_ids: deque[int] = field(default_factory=lambda: deque(maxlen=MAX_WAITING))
    overflowed: bool = False


class ReadAloud:
    def __init__(
        self,
        db: Database,
        recordings: Recordings,
        surface: Surface,
        on_call: Callable[[int], bool],
        tasks: Tasks,
    ) -> None:
        """`on_call` says whether a timeline's replies are being spoken in a live call."""
        self._db = db
        self._tasks = tasks
        self._recordings = recordings
        self._surface = surface
        self._on_call = on_call
        self._busy: dict[int, tuple[_Backlog, asyncio.Task[None]]] = {}
        self._told: LRUCache[int, set[type[Exception]]] = LRUCache(STORIES_REMEMBERED)

    async def offer(self, actor: Actor, place_id: int) -> int:
        """The price of each recording, if the actor can switch reading aloud on there."""
        async with self._db.read() as tx:
            timeline = await as_owner(tx, actor, place_id)
        await self._recordings.require_possible(timeline)
        return self._recordings.price

    async def agree(self, actor: Actor, place_id: int, price: int) -> None:
        async with self._db.write() as tx:
            timeline = await as_owner(tx, actor, place_id)
            await voice_messages.agree(tx, timeline.id, Agreement(actor.user_id, price))
        self._told.pop(timeline.id, None)

    def replied(self, timeline: Timeline, turn: Turn) -> None:
        """A new reply has been shown. This never waits.

        What is still waiting at a stop goes unread, and unpaid.
        """
        if (
            timeline.settings.read_aloud == "off"
            or self._tasks.closed
            or self._on_call(timeline.id)
        ):
            return
        if timeline.id not in self._busy:
            backlog = _Backlog()
            task = self._tasks.spawn("reading aloud", self._work(timeline, backlog))
            self._busy[timeline.id] = backlog, task
        backlog, _ = self._busy[timeline.id]
        backlog.overflowed |= len(backlog.turn_ids) == MAX_WAITING
        backlog.turn_ids.append(turn.id)

    async def settled(self, timeline_id: int) -> None:
        while (busy := self._busy.get(timeline_id)) and not busy[1].done():
            await asyncio.wait([busy[1]])

    async def _work(self, timeline: Timeline, backlog: _Backlog) -> None:
        try:
            while backlog.turn_ids:
                try:
                    await self._read(timeline.id, backlog.turn_ids.popleft())
                except (NotFound, ReplyGone):
                    pass
                except Exception as error:
                    await self._tell_once(timeline, error)
                if backlog.overflowed:
                    behind = _Behind("Replies are coming faster than I can read them.")
                    await self._tell_once(timeline, behind)
        finally:
            del self._busy[timeline.id]

    async def _read(self, timeline_id: int, turn_id: int) -> None:
        """Everything is read afresh, since the reply may have waited."""
        async with self._db.read() as tx:
            timeline, turn = await timelines.get(tx, timeline_id), await turns.get(tx, turn_id)
            wanted = timeline.settings.read_aloud == "on" and timeline.place and not timeline.paused
            if not (wanted and await turns.is_on_path(tx, timeline_id, turn)):
                return
            payer = await self._payer(tx, timeline)
        if not words_of(timeline, turn):
            return
        await self._recordings.require_possible(timeline)
        with paid_by(Payer(payer.realm, payer.user_id)):
            await self._recordings.record(timeline, turn, payer)
        if told := self._told.get(timeline_id):
            told &= {_Behind}  # the next failure is news again

    async def _payer(self, tx: Reader, timeline: Timeline) -> Actor:
        """Credits are taken only from one who agreed to this price, and still has the say here."""
        price, agreed = self._recordings.price, await voice_messages.agreement(tx, timeline.id)
        if agreed and agreed.price >= price:
            payer = Actor(timeline.realm, agreed.user_id, "")
            has_the_say = timeline.binding or payer.user_id == timeline.owner_id
            if has_the_say and await is_welcome(tx, payer):
                return payer
        if price:
            raise _Unagreed(
                f"Each recording costs {credits_told(price)}, and nobody here has agreed to pay "
                "that. To do so, switch read_aloud on again in /story settings."
            )
        return Actor(timeline.realm, timeline.owner_id, "")

    async def _tell_once(self, timeline: Timeline, error: Exception) -> None:
        told = self._told.setdefault(timeline.id, set())
        if type(error) in told:
            return
        told.add(type(error))
        if isinstance(error, ModelError):
            log.warning("A reply was not read aloud: %s %s", error, error.remedy)
        elif not isinstance(error, GreenroomError):
            log_fault(log, "a recording", error)
            error = GreenroomError("Something went wrong on our side, and it has been logged.")
        free = " Nothing is charged for those." if self._recordings.price else ""
        notice = f"🔇 Not every reply is being read aloud.{free} {error}"
        with suppress(GreenroomError):  # the place itself may be what failed
            await self._surface.tell(timeline, notice)
