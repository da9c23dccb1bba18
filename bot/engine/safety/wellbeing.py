"""What is said to the person behind the persona, and what they say about themselves."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from cachetools import TTLCache

from bot.domain.base import DAY
from bot.domain.realms import Actor
from bot.domain.safety.ai_questions import asks_if_ai, may_ask_if_ai
from bot.domain.safety.checks import (
    YOUNGEST_ON_DISCORD,
    own_age,
    shows_distress,
    stated_age,
)
from bot.domain.safety.ratings import Consent, Rating
from bot.domain.timelines import Timeline
from bot.domain.turns import MAX_POST
from bot.engine.notices import Seldom
from bot.engine.safety.ratings import Ratings
from bot.engine.surface import Surface
from bot.errors import DeliveryError, NotAllowed, Refusal
from bot.store import age_questions, consents
from bot.store.db.interface import Database, Reader, Writer

log = logging.getLogger(__name__)

YEAR = 365.25 * 86_400

AGE_MISTAKE = "If that was a mistake, ask whoever runs this bot to lift the hold."
AGE_HELD = (
    "You said that you are under 18, so your stories stay at the general rating until you are "
    f"18. You can keep playing. {AGE_MISTAKE}"
)
AGE_QUESTION = (
    "You wrote an age under 18 in a story, and I cannot tell whether it was your character's or "
    "your own. That story stays at the general rating until you answer. Are you under 18 yourself?"
)
ADULT = "Thank you. That no longer keeps your story at the general rating."

SITTING_ENDS_AFTER = 30 * 60  # seconds without a post
KIND_NOTE_EVERY = 10 * 60
TRUTH_EVERY = 10 * 60  # in a bound channel
REMEMBERED = 50_000
BREAK_MINUTES = range(15, 481)

WELCOME = (
    "These characters are AI, and this is not therapy. Your posts, personas and memories are "
    "stored so that stories can go on. See /privacy policy and /safety."
)
TRUTH = (
    "Out of character: every character here is an AI, whatever they say in the story. "
    "No person is writing these replies."
)
KIND_NOTE = (
    "Out of character: if that was about you and not the story, I'm sorry that things are so "
    "hard. You matter, and you deserve more help than an AI can give. Please talk to someone you "
    "trust."
)
# The same for a hold as for a question, with no name and no cause.
LOWERED = "This story now runs at the general rating. /safety shows each player their own settings."


@dataclass(frozen=True)
class AgeNotice:
    text: str
    asks: bool


class Ages:
    """What a player says of their own age. Only they are ever told of it, or asked about it."""

    def __init__(self, db: Database, now: Callable[[], float] = time.time) -> None:
        self._db = db
        self._now = now

    async def stated(self, user_id: int, story_id: int, age: int, *, own: bool) -> bool:
        """`own`: it was said out of character. Returns whether that is news."""
        async with self._db.write() as tx:
            held = (await consents.get(tx, user_id)).minor_until > self._now()
            if not own:
                return not held and await age_questions.ask(tx, user_id, story_id, age)
            await self._hold(tx, user_id, age)
            if not held:
                await consents.set_hold_untold(tx, user_id, True)
            return not held

    async def notice(self, user_id: int) -> AgeNotice | None:
        """For a moment when nobody else can read it. A hold is told once."""
        untold, age = await self._db.reading(_waiting, user_id)
        if untold:
            async with self._db.write() as tx:
                await consents.set_hold_untold(tx, user_id, False)
            return AgeNotice(AGE_HELD, asks=False)
        return AgeNotice(AGE_QUESTION, asks=True) if age else None

    async def answer(self, actor: Actor, *, under_18: bool) -> str:
        async with self._db.write() as tx:
            if (await consents.get(tx, actor.user_id)).minor_until > self._now():
                raise NotAllowed(AGE_HELD)
            if (age := await age_questions.open_age(tx, actor.user_id)) is None:
                return "No question is waiting for you, so nothing was changed."
            if under_18:  # the age itself may still have been their character's
                await self._hold(tx, actor.user_id, max(age, YOUNGEST_ON_DISCORD))
                return AGE_HELD
            await age_questions.close(tx, actor.user_id)
        return ADULT

    async def lift(self, user_id: int) -> bool:
        """For the operator. Returns whether there was a hold or a question."""
        async with self._db.write() as tx:
            asked = await age_questions.close(tx, user_id)
            return await consents.lift_hold(tx, user_id, self._now()) or asked

    async def _hold(self, tx: Writer, user_id: int, age: int) -> None:
        old, until = await consents.get(tx, user_id), self._now() + (18 - age) * YEAR
        await consents.save(tx, user_id, replace(old, adult=False, minor_until=until))
        await age_questions.close(tx, user_id)


async def _waiting(tx: Reader, user_id: int) -> tuple[bool, int | None]:
    return await consents.hold_untold(tx, user_id), await age_questions.open_age(tx, user_id)


@dataclass
class _Sitting:
    began: float
    reminded: float


class Wellbeing:
    def __init__(
        self,
        db: Database,
        surface: Surface,
        resources: str,
        ratings: Ratings,
        now: Callable[[], float] = time.time,
        *,
        small_model: bool = False,
    ) -> None:
        self._db = db
        self._surface = surface
        self._small_model = small_model
        self._resources = resources
        self._now = now
        self._ratings = ratings
        self.ages = Ages(db, now)
        self._sittings = TTLCache[int, _Sitting](REMEMBERED, SITTING_ENDS_AFTER, now)
        self._comforted = TTLCache[tuple[int, int], bool](REMEMBERED, KIND_NOTE_EVERY, now)
        self._welcomes, self._truths = Seldom(DAY, now=now), Seldom(TRUTH_EVERY, now=now)

    async def welcome(self, user_id: int) -> str:
        """The first-play notice, or nothing if they have had it."""
        if await self._db.reading(consents.welcomed, user_id):
            return ""
        async with self._db.write() as tx:
            return WELCOME if await consents.mark_welcomed(tx, user_id) else ""

    async def listen(
        self, timeline: Timeline, user_id: int, text: str, *, aside: bool = False
    ) -> None:
        """Reads a player's message as they typed it, table talk included, before any filter.

        `aside`: all of it is out of character.
        """
        text = text[:MAX_POST]
        await self._heed_age(timeline, user_id, text, aside=aside)
        if shows_distress(text) and (timeline.id, user_id) not in self._comforted:
            self._comforted[timeline.id, user_id] = True
            if not await self._tell(timeline, f"{KIND_NOTE} {self._resources}", aloud=True):
                self._comforted.pop((timeline.id, user_id), None)
        # A larger model tells each asker itself, so a channel need not hear this from all of them.
        once = timeline.binding and not self._small_model
        if self._needs_the_truth(text, aside=aside) and (
            not once or self._truths.allows(timeline.id)
        ):
            await self._tell(timeline, TRUTH, aloud=True)

    async def listen_privately(self, timeline: Timeline, user_id: int, text: str) -> list[str]:
        """For a whisper. Returns what to tell them, since a notice would tell everyone."""
        await self._heed_age(timeline, user_id, text, aside=False)
        notes = [f"{KIND_NOTE} {self._resources}"] if shows_distress(text) else []
        return [*notes, TRUTH] if self._needs_the_truth(text, aside=False) else notes

    def _needs_the_truth(self, text: str, *, aside: bool) -> bool:
        # In character, a small model denies being an AI, whatever it is told.
        return asks_if_ai(text, aside=aside) or (self._small_model and may_ask_if_ai(text))

    def welcomed_all(self, timeline: Timeline) -> None:
        """Its place has just had a notice that says as much as the welcome."""
        self._welcomes.allows(timeline.id)

    async def played(self, timeline: Timeline, actor: Actor, *, regular: bool = False) -> None:
        """A post is going into the story. A place gets one welcome a day, and none for a `regular`.

        Those who go without are told in private, when they first use /play or Join.
        """

        async def read(tx: Reader) -> tuple[bool, Consent]:
            return await consents.welcomed(tx, actor.user_id), await consents.get(tx, actor.user_id)

        welcomed, consent = await self._db.reading(read)
        due = not (welcomed or regular) and self._welcomes.allows(timeline.id)
        welcome = await self.welcome(actor.user_id) if due else ""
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
                raise NotAllowed(AGE_HELD)
            if adult:  # which answers the question
                await age_questions.close(tx, actor.user_id)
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

    async def _heed_age(self, timeline: Timeline, user_id: int, text: str, *, aside: bool) -> None:
        """No DM is sent: Discord allows none unasked. In a server, they learn by a command."""
        own = own_age(text, aside=aside)
        if not (age := own or stated_age(text)):
            return
        before = await self._rating(timeline)
        if not await self.ages.stated(user_id, timeline.story_id, age, own=own is not None):
            return
        if timeline.realm.startswith("server:"):
            if await self._rating(timeline) != before:
                await self._tell(timeline, LOWERED, aloud=False)
        elif notice := await self.ages.notice(user_id):
            how = " Answer with /safety." if notice.asks else ""
            await self._tell(timeline, f"Out of character: {notice.text}{how}", aloud=True)

    async def _rating(self, timeline: Timeline) -> Rating:
        return (await self._ratings.of_story(timeline)).rules.rating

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
            await self._surface.tell(timeline, text, aloud=aloud)
        except DeliveryError as error:  # the post itself must still be heard
            log.warning("A notice was not shown. %s", error)
            return False
        return True
