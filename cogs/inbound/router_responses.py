"""What the bot itself says when it is handed a message."""

import logging
from collections.abc import Awaitable
from contextlib import suppress
from typing import TypeVar

from bot.engine.reply.intake_letters import Outcome
from bot.errors import DeliveryError, GreenroomError, Outage, StorageError
from bot.errors_faults import log_fault
from cogs.client import Greenroom
from cogs.inbound.intake import Taken
from cogs.ui.story_joining import join_button
from cogs.ui.text import plain

log = logging.getLogger(__name__)

T = TypeVar("T")

PASSING = (StorageError, Outage)  # these pass by themselves, so the message is fetched again


class Responses:
    def __init__(self, bot: Greenroom) -> None:
        self._bot = bot

    async def say(self, place_id: int, text: str) -> None:
        with suppress(DeliveryError):
            await self._bot.courier.notify(place_id, text)

    async def telling_refusals(self, place_id: int, work: Awaitable[T]) -> T | None:
        """Raises only what is `PASSING`."""
        try:
            return await work
        except PASSING:
            raise
        except GreenroomError as error:
            await self.say(place_id, plain(str(error)))
        except Exception as error:  # it would fail again, and the place would never catch up
            log_fault(log, "a message", error)
        return None

    async def follow_up(self, place_id: int, taken: Taken) -> None:
        """What need not keep the place's other messages waiting."""
        try:
            if taken.receipt.outcome is Outcome.NEWCOMER:
                name = plain(taken.author.name)
                offer = f"-# {name}, your posts are not part of this story. Want a seat?"
                await self._bot.courier.notify(place_id, offer, view=join_button())
            if question := taken.receipt.question:
                await self._bot.engine.asides.answer(taken.author, place_id, question, posted=True)
        except GreenroomError as error:
            await self.say(place_id, plain(str(error)))
