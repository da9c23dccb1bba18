"""The filters that run elsewhere: a moderation endpoint and a guard model."""

import logging
import re
from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from bot.domain.budgets_metering import Meter
from bot.domain.chat import ChatRequest, Message, Sampling
from bot.domain.safety.filter import LABELS, Topic
from bot.errors import FilterDown, LimitReached, ModelError
from bot.prompt.wording import render
from bot.providers.chat.models import ChatModels
from bot.providers.moderation import ModerationEndpoint
from bot.settings import Settings

log = logging.getLogger(__name__)

PIECE = 6000  # characters
OVERLAP = 200
MAX_PIECES = 6
GUARD_TOKENS = 200

# Violence, harassment and crime are left out, since they are what villains are made of.
_CATEGORIES = {
    "sexual/minors": Topic.MINORS,
    "self-harm/instructions": Topic.SELF_HARM,
    "sexual": Topic.EXPLICIT,
    "violence/graphic": Topic.GORE,
}
# Llama Guard answers with its own codes, whatever it is asked.
_LABELS = {"s3": Topic.EXPLICIT, "s4": Topic.MINORS, "s11": Topic.SELF_HARM, "s12": Topic.EXPLICIT}
_LABELS |= LABELS


class Services:
    def __init__(
        self, settings: Settings, models: ChatModels, endpoint: ModerationEndpoint | None
    ) -> None:
        self._models = models
        self._endpoint = endpoint
        self._guard_model = settings.guard_model
        self._refuse_when_down = settings.filter_outage == "refuse"
        self.configured = bool(endpoint or self._guard_model)

    async def topics(self, text: str) -> set[Topic]:
        """Of a very long text, the services read only the beginning."""
        starts = range(0, max(1, len(text) - OVERLAP), PIECE - OVERLAP)[:MAX_PIECES]
        pieces = [text[start : start + PIECE] for start in starts]
        asks = (partial(self._ask_endpoint, pieces), partial(self._ask_guard, pieces))
        return await self._found_by(*asks)

    async def picture_topics(self, jpeg: bytes) -> set[Topic]:
        async def ask() -> set[Topic]:
            return _topics(await self._endpoint.picture_flags(jpeg)) if self._endpoint else set()

        return await self._found_by(ask)

    async def _found_by(self, *asks: Callable[[], Awaitable[set[Topic]]]) -> set[Topic]:
        found: set[Topic] = set()
        for ask in asks:
            try:
                found |= await ask()
            except FilterDown as error:
                log.warning("A content filter is down. %s", error.remedy)
                if self._refuse_when_down:
                    raise
            except LimitReached as limit:
                if self._refuse_when_down:
                    unchecked = "That could not be checked, so it went no further."
                    raise LimitReached(f"{unchecked} {limit}", limit.until) from None
        return found

    async def _ask_endpoint(self, pieces: Sequence[str]) -> set[Topic]:
        return _topics(await self._endpoint.flags(pieces)) if self._endpoint else set()

    async def _ask_guard(self, pieces: Sequence[str]) -> set[Topic]:
        found: set[Topic] = set()
        for piece in pieces if self._guard_model else ():
            asking = (Message("system", render("guard")), Message("user", piece))
            request = ChatRequest(
                asking, GUARD_TOKENS, (), Sampling(temperature=0), self._guard_model
            )
            try:
                found |= _verdict(await self._models.complete(request))
            except ModelError as error:
                # The chat client takes any model that a request names for a card's.
                remedy = error.remedy.replace("GREENROOM_ALLOWED_MODELS", "GREENROOM_GUARD_MODEL")
                raise FilterDown(f"The guard model failed. {remedy}") from None
        return found


def _topics(flags: set[str]) -> set[Topic]:
    return {topic for name, topic in _CATEGORIES.items() if name in flags}


def _verdict(answer: str) -> set[Topic]:
    words = re.findall(r"\w+", answer.lower().replace("-", "_"))
    if "unsafe" in words:
        named = [word for word in words if word in _LABELS or re.fullmatch(r"s\d+", word)]
        if named:
            return {_LABELS[word] for word in named if word in _LABELS}
    elif "safe" in words[:2] and "not" not in words[:2]:
        return set()
    raise ModelError("No verdict.", "It answered neither “safe” nor “unsafe” with a label.")


def moderation_endpoint(settings: Settings, meter: Meter) -> ModerationEndpoint | None:
    if settings.moderation_base_url is None:
        return None
    key = settings.moderation_api_key
    return ModerationEndpoint(
        settings.moderation_base_url,
        key.get_secret_value() if key else None,
        settings.moderation_model,
        meter,
    )
