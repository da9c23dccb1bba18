"""What is said to the person behind the persona, and what they say about themselves."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from cachetools import TTLCache

from bot.domain.realms import Actor
from bot.domain.safety.ratings import Consent, Rating
from bot.domain.safety.signs import asks_if_ai, shows_distress, stated_age
from bot.domain.timelines import Timeline
from bot.domain.turns import MAX_POST
from bot.engine.stage import Stage
from bot.errors import DeliveryError, NotAllowed, Refusal
from bot.store import consents
from bot.store.sql import Database, Reader

log = logging.getLogger(__name__)

YEAR = 365.25 * 86_400
SITTING_ENDS_AFTER = 30 * 60  # seconds without a post
KIND_NOTE_EVERY = 10 * 60
REMEMBERED = 50_000
BREAK_MINUTES = range(15, 481)

WELCOME = (
    "These characters are AI, and this is not therapy. Your posts, personas and memories are "
    "stored so that stories can go on. See /privacy policy and /safety."
)
TRUTH = "Out of character: every character here is an AI. No person is writing these replies."
KIND_NOTE = (
    "Out of character: if that was about you and not the story, I'm sorry that things are so "
    "hard. You matter, and you deserve more help than an AI can give. Please talk to someone you "
    "trust."
)
HELD = (
    "Out of character: you said that you are under 18, so your stories stay at the general "
    "rating until you are 18. You can keep playing."
)


@dataclass
class _Sitting:
    began: float
    reminded: float


class Care:
    def __init__(
        self, db: Database, stage: Stage, resources: str, now: Callable[[], float] = time.time
    ) -> None:
        self._db = db
        self._stage = stage
        self._resources = resources
        self._now = now
        self._sittings = TTLCache[int, _Sitting](REMEMBERED, SITTING_ENDS_AFTER, now)
        self._comforted = TTLCache[tuple[int, int], bool](REMEMBERED, KIND_NOTE_EVERY, now)

    async def welcome(self, user_id: int) -> str:
        """The first-play notice, or nothing if they have had it."""
        if await self._db.reading(consents.welcomed, user_id):
            return ""
        async with self._db.write() as tx:
            return WELCOME if await consents.mark_welcomed(tx, user_id) else ""

    async def listen(self, timeline: Timeline, user_id: int, text: str) -> None:
        """Reads a player's message as they typed it, table talk included, before any filter."""
        text = text[:MAX_POST]
        if (age := stated_age(text)) and await self._hold_to_general(user_id, age):
            await self._tell(timeline, HELD, aloud=True)
        if shows_distress(text) and (timeline.id, user_id) not in self._comforted:
            self._comforted[timeline.id, user_id] = True
            if not await self._tell(timeline, f"{KIND_NOTE} {self._resources}", aloud=True):
                self._comforted.pop((timeline.id, user_id), None)
        if asks_if_ai(text):
            await self._tell(timeline, TRUTH, aloud=True)

    async def played(self, timeline: Timeline, actor: Actor) -> None:
        """A post is going into the story."""

        async def read(tx: Reader) -> tuple[bool, Consent]:
            return await consents.welcomed(tx, actor.user_id), await consents.get(tx, actor.user_id)

        welcomed, consent = await self._db.reading(read)
        welcome = "" if welcomed else await self.welcome(actor.user_id)
        for notice in (welcome, self._break_due(actor, consent.break_minutes)):
            if notice:
                await self._tell(timeline, notice, aloud=False)

    async def choose(
        self,
        actor: Actor,
        adult: bool | None = None,
        ceiling: Rating | None = None,
        break_minutes: int | None = None,
    ) -> dict[str, str]:
        """Changes what is given, and describes the result."""
        if break_minutes and break_minutes not in BREAK_MINUTES:
            raise Refusal("Break reminders come every 15 to 480 minutes. 0 switches them off.")
        async with self._db.write() as tx:
            old = await consents.get(tx, actor.user_id)
            held = old.minor_until > self._now()
            if adult and held:
                raise NotAllowed(
                    "You said that you are under 18, so you play at general until then."
                )
            new = Consent(
                old.adult if adult is None else adult,
                ceiling or old.ceiling,
                old.minor_until,
                old.break_minutes if break_minutes is None else break_minutes,
            )
            if new != old:
                await consents.save(tx, actor.user_id, new)
        minutes = new.break_minutes
        return {
            "Adult": "confirmed" if new.adult else "not confirmed",
            "Your ceiling": "general, as you said that you are under 18" if held else new.ceiling,
            "Break reminders": f"every {minutes} minutes of play" if minutes else "off",
        }

    async def _hold_to_general(self, user_id: int, age: int) -> bool:
        """Whether that is news."""
        async with self._db.write() as tx:
            old = await consents.get(tx, user_id)
            until = self._now() + (18 - age) * YEAR
            await consents.save(tx, user_id, replace(old, adult=False, minor_until=until))
        return old.minor_until <= self._now()

    def _break_due(self, actor: Actor, minutes: int) -> str:
        if not minutes:
            return ""
        now = self._now()
        sitting = self._sittings.get(actor.user_id) or _Sitting(now, now)
        self._sittings[actor.user_id] = sitting  # each post keeps it alive
        if now - sitting.reminded < minutes * 60:
            return ""
        sitting.reminded = now
        played = int(now - sitting.began) // 60
        return (
            f"{actor.name}, you have played for {played} minutes. The story can wait for a break."
        )

    async def _tell(self, timeline: Timeline, text: str, *, aloud: bool) -> bool:
        try:
            await self._stage.tell(timeline, text, aloud=aloud)
        except DeliveryError as error:  # the post itself must still be heard
            log.warning("A notice was not shown. %s", error)
            return False
        return True
