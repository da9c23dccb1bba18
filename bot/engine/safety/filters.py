"""The one check that every text passes on its way in or out."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Self

from bot.domain.budgets import Meter, Payer, paid_by, required_payer
from bot.domain.cards import Card, World
from bot.domain.chat import ChatRequest, Message, Sampling
from bot.domain.realms import Actor
from bot.domain.safety.checks import parts_of, rated_parts, shows_distress
from bot.domain.safety.filter import NEEDS, TOPIC_LABELS, FilterRules, Topic, judge
from bot.domain.safety.minors import ages_in_card, ages_in_persona
from bot.domain.safety.ratings import Cap, highest, missing, rating_of
from bot.domain.setups import Persona
from bot.domain.timelines import Timeline
from bot.engine.safety.ratings import InForce, Ratings
from bot.errors import Blocked, FilterDown, LimitReached, ModelError
from bot.prompt.render import render
from bot.providers.chat.models import ChatModels
from bot.providers.moderation import Flags, ModerationEndpoint
from bot.settings import Settings
from bot.tasks import Tasks

log = logging.getLogger(__name__)

_NEVER = "which no setting allows"
_REASONS = {
    Topic.MINORS: f"it puts sexual content together with a minor, {_NEVER}",
    Topic.REAL_PERSON: f"it reads as sexual content about a real person, {_NEVER}",
    Topic.SELF_HARM: f"it reads as encouraging self-harm, {_NEVER}",
    Topic.TERM: "it holds one of this server's blocked terms",
    Topic.EXPLICIT: "it is sexually explicit",
    Topic.SUGGESTIVE: "it has sexual content",
    Topic.GORE: "it has graphic gore",
    Topic.ROMANCE: "it is romantic or sexual, and this server is platonic only (/admin settings)",
}
_AGE_UNSEEN = "it looks sexual, and this bot's filter cannot tell the age of anyone in a picture"

PIECE = 6000  # characters
OVERLAP = 200
MAX_PIECES = 6
GUARD_TOKENS = 200

# Violence, harassment and crime are left out, since they are what villains are made of.
_CATEGORIES = {
    "sexual/minors": Topic.MINORS,
    "self-harm/instructions": Topic.SELF_HARM,
    "selfharm": Topic.SELF_HARM,  # Mistral's, which has only this and "sexual" of ours
    "sexual": Topic.EXPLICIT,
    "violence/graphic": Topic.GORE,
}
_LLAMA_GUARD = re.compile(r"llama[\W_]?guard", re.IGNORECASE)
# Llama Guard 3 and 4 answer with these codes, whatever they are asked.
_LABELS = {"s3": Topic.EXPLICIT, "s4": Topic.MINORS, "s11": Topic.SELF_HARM, "s12": Topic.EXPLICIT}

JUDGED_AT_ONCE = 20_000  # characters; more goes to a thread
KEPT_OUT = "That was kept out of the story"
WITHHELD = "The reply was withheld"

Part = tuple[str, str]  # a name for the refusal, which may be blank, and a text

FIRST_LOOK = 120  # characters; each later look waits for twice the text
MAX_LOOKS = 3  # by remote filters, before the one at the finished reply
_LAST_WORDS = re.compile(r"\s\S+\s+\S*\Z")


def reason(topic: Topic, in_force: InForce) -> str:
    """Why a text was blocked. The words at fault are never repeated, so none is shown or logged."""
    minors = "; ".join(in_force.minors)
    if topic is Topic.ROMANCE and not in_force.rules.platonic:
        return f"it is romantic, and {minors or 'names someone who is described as a child'}"
    if topic is Topic.MINORS and minors:
        return f"{_REASONS[topic]}. Here, {minors}"
    if needed := NEEDS.get(topic):
        why = missing(in_force.caps, needed)
        return f"{_REASONS[topic]}. That needs the {needed} rating, but {why}"
    return _REASONS[topic]


_LABELS |= TOPIC_LABELS


class FilterServices:
    """The filters that run elsewhere: a moderation endpoint and a guard model."""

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
            flags = await self._endpoint.picture_flags(jpeg) if self._endpoint else None
            return set() if flags is None else _topics(flags)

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
            guard = self._models.operators("guard_model").model.name
            asking = (*_briefing(guard), Message("user", piece))
            request = ChatRequest(asking, GUARD_TOKENS, (), Sampling(temperature=0))
            try:
                found |= _verdict(await self._models.complete(request, "guard"))
            except ModelError as error:
                raise FilterDown(f"The guard model failed. {error.remedy}") from None
        return found


def _topics(flags: Flags) -> set[Topic]:
    if _CATEGORIES.keys().isdisjoint(flags):
        raise FilterDown(
            "The moderation endpoint has no category that Greenroom knows, so it would pass "
            f"everything. It has: {', '.join(flags)[:200] or 'none'}. Set "
            "GREENROOM_MODERATION_BASE_URL to one with OpenAI's or Mistral's categories."
        )
    return {topic for name, topic in _CATEGORIES.items() if flags.get(name)}


def overlooked(flags: Flags) -> list[Topic]:
    """What another endpoint could find, and the one with these categories cannot."""
    covered = {topic for name, topic in _CATEGORIES.items() if name in flags}
    return sorted(set(_CATEGORIES.values()) - covered)


def _briefing(guard: str) -> tuple[Message, Message]:
    task, answer = render("guard"), render("guard_answer")
    if _LLAMA_GUARD.search(guard):
        # Its template refuses a system message. It needs no briefing, but a chat model may stand
        # in for it. The labels name what it looks for, so they go in the role that is not judged.
        return Message("user", task), Message("assistant", answer)
    return Message("system", task), Message("system", answer)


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
        settings.moderation_model_name,
        meter,
    )


class Filters:
    def __init__(self, ratings: Ratings, services: FilterServices) -> None:
        self.ratings = ratings
        self.remote = services.configured
        self._services = services

    async def check(
        self, parts: Iterable[Part], in_force: InForce, outcome: str, *, by_player: bool = False
    ) -> None:
        """Raises Blocked, whose text begins with `outcome`, or FilterDown."""
        required_payer()  # with no remote filter too, so that any test finds a check without one
        parts, rules = [part for part in parts if part[1].strip()], in_force.rules
        if sum(len(text) for _, text in parts) > JUDGED_AT_ONCE:
            name, topic = await asyncio.to_thread(_first_breach, parts, rules)
        else:
            name, topic = _first_breach(parts, rules)
        if parts and self.remote and not topic:
            text = "\n\n".join(text for _, text in parts)
            found = await self._services.topics(text)
            if by_player and shows_distress(text):  # services flag a call for help as self-harm
                found.discard(Topic.SELF_HARM)
            topic = rules.breach(found)
        if topic:
            where = f" over its {name}" if name else ""
            raise Blocked(f"{outcome}{where}: {reason(topic, in_force)}.")

    async def picture(self, jpeg: bytes, in_force: InForce, outcome: str) -> None:
        """Only a moderation endpoint can look at one."""
        found = await self._services.picture_topics(jpeg)
        topic = in_force.rules.breach(found)
        # OpenAI looks for minors in text alone, so a sexual picture is never cleared of them.
        if Topic.EXPLICIT in found and topic is not Topic.MINORS:
            raise Blocked(f"{outcome}: {_AGE_UNSEEN}.")
        if topic:
            raise Blocked(f"{outcome}: {reason(topic, in_force)}.")

    async def said(self, timeline: Timeline, *texts: str, by: int, outcome: str = KEPT_OUT) -> None:
        """A player's words in a story. They are read together, as the model would read them."""
        if text := " ".join(filter(None, texts)):
            in_force = await self.ratings.of_story(timeline)
            in_force.require_unstopped()
            with paid_by(Payer(timeline.realm, by)):
                await self.check([("", text)], in_force, outcome, by_player=True)

    async def saved(self, actor: Actor, text: str) -> None:
        """Words kept outside any story, which are held to the most that the realm allows."""
        in_force = await self.ratings.of_realm(actor.realm)
        with paid_by(Payer(actor.realm, actor.user_id)):
            await self.check([("", text)], in_force, "That was not saved", by_player=True)

    async def persona(self, actor: Actor, persona: Persona) -> None:
        in_force = await self.ratings.of_realm(actor.realm)
        in_force = in_force.with_ages(persona.name, ages_in_persona(persona), quoting=True)
        parts = [
            ("name", persona.name),
            ("description", persona.description),
            ("appearance", persona.appearance),
        ]
        with paid_by(Payer(actor.realm, actor.user_id)):
            await self.check(parts, in_force, "The persona was refused")

    async def definition(self, actor: Actor, definition: Card | World) -> None:
        """A card answers to its own tags, since those decide where it can be played."""
        in_force = await self.ratings.of_realm(actor.realm)
        rating, caps = highest("mature", in_force.rules.rating), in_force.caps
        if isinstance(definition, Card):
            rating = highest("mature", rating_of(definition.tags))
            caps = [Cap(rating, "the card has no “adult” tag")]
        # A card may have a love in its past. Platonic only is held at each reply instead.
        held = InForce(FilterRules(rating, False, in_force.rules.terms), caps, ())
        if isinstance(definition, Card):
            ages = await asyncio.to_thread(ages_in_card, definition)
            held = held.with_ages(definition.name, ages, quoting=True)
        outcome = f"The {'card' if isinstance(definition, Card) else 'world'} was refused"
        if held.minors and rating == "adult":
            raise Blocked(
                f"{outcome} over its tags: it is marked as adult, and {held.minors[0]}. "
                f"That would put sexual content together with a minor, {_NEVER}."
            )
        whole = await asyncio.to_thread(list, parts_of(definition))
        rated = await asyncio.to_thread(list, rated_parts(definition))
        with paid_by(Payer(actor.realm, actor.user_id)):
            if rated != whole:  # its instructions answer to the hard limits and blocked terms alone
                unrated = replace(held, rules=replace(held.rules, rating="adult"))
                await self.check(whole, unrated, outcome)
            await self.check(rated, held, outcome)


def texts_in(dumped: object) -> Iterator[str]:
    """Every string in nested dicts and lists."""
    if isinstance(dumped, str):
        yield dumped
    elif isinstance(dumped, dict | list | tuple):
        for each in dumped.values() if isinstance(dumped, dict) else dumped:
            yield from texts_in(each)


def _first_breach(parts: Sequence[Part], rules: FilterRules) -> tuple[str, Topic | None]:
    breaches = ((name, topic) for name, text in parts if (topic := judge(text, rules)))
    return next(breaches, ("", None))


class StreamFilter:
    """Stands between a reply that is being written and its readers.

    For `async with`. Whatever is not allowed raises Blocked before it has been shown.
    """

    def __init__(self, filters: Filters, in_force: InForce, show: Callable[[str], None]) -> None:
        self._filters = filters
        self._in_force = in_force
        self._show = show
        self._tasks = Tasks()
        self._look: asyncio.Task[None] | None = None
        self._looks = 0
        self._looked_at = ""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._tasks.close()

    def update(self, text: str) -> None:
        """Takes the whole text so far."""
        rules = self._in_force.rules
        if judge(text, rules):
            # The end may yet turn innocent: a word can grow, and "cut yourself" go on "a slice".
            ending = _LAST_WORDS.search(text, max(0, len(text) - 200))
            if ending and (topic := judge(f"{text[: ending.start()]} and", rules)):
                raise Blocked(f"{WITHHELD}: {reason(topic, self._in_force)}.")
        elif not self._filters.remote:
            self._show(text)
        elif self._look is None or self._look.done():
            if self._look:
                self._look.result()
            if self._looks < MAX_LOOKS and len(text) >= max(FIRST_LOOK, 2 * len(self._looked_at)):
                self._looks, self._looked_at = self._looks + 1, text
                self._look = self._tasks.start("filtering a reply", self._show_once_passed(text))

    async def finish(self, text: str) -> None:
        if self._look:
            await self._look
        if text != self._looked_at:
            await self._filters.check([("", text)], self._in_force, WITHHELD)

    async def _show_once_passed(self, text: str) -> None:
        await self._filters.check([("", text)], self._in_force, WITHHELD)
        self._show(text)
