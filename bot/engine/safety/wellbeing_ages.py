"""What a player says of their own age. Only they are ever told of it, or asked about it."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from bot.domain.realms import Actor
from bot.domain.safety.checks import YOUNGEST_ON_DISCORD
from bot.errors import NotAllowed
from bot.store import age_questions, consents
from bot.store.db.interface import Database, Reader, Writer

YEAR = 365.25 * 86_400

MISTAKE = "If that was a mistake, ask whoever runs this bot to lift the hold."
HELD = (
    "You said that you are under 18, so your stories stay at the general rating until you are "
    f"18. You can keep playing. {MISTAKE}"
)
QUESTION = (
    "You wrote an age under 18 in a story, and I cannot tell whether it was your character's or "
    "your own. That story stays at the general rating until you answer. Are you under 18 yourself?"
)
ADULT = "Thank you. That no longer keeps your story at the general rating."


@dataclass(frozen=True)
class Notice:
    text: str
    asks: bool


class Ages:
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

    async def notice(self, user_id: int) -> Notice | None:
        """For a moment when nobody else can read it. A hold is told once."""
        untold, age = await self._db.reading(_waiting, user_id)
        if untold:
            async with self._db.write() as tx:
                await consents.set_hold_untold(tx, user_id, False)
            return Notice(HELD, asks=False)
        return Notice(QUESTION, asks=True) if age else None

    async def answer(self, actor: Actor, *, under_18: bool) -> str:
        async with self._db.write() as tx:
            if (await consents.get(tx, actor.user_id)).minor_until > self._now():
                raise NotAllowed(HELD)
            if (age := await age_questions.open_age(tx, actor.user_id)) is None:
                return "No question is waiting for you, so nothing was changed."
            if under_18:  # the age itself may still have been their character's
                await self._hold(tx, actor.user_id, max(age, YOUNGEST_ON_DISCORD))
                return HELD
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
