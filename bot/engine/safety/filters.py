"""The one check that every text passes on its way in or out."""

import asyncio
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from bot.domain.budgets_metering import Payer, paid_by, required_payer
from bot.domain.cards_card import Card, World
from bot.domain.realms import Actor
from bot.domain.safety.checks import shows_distress
from bot.domain.safety.checks_definitions import (
    describes_a_minor,
    parts_of,
    presented_as_minor,
    rated_parts,
)
from bot.domain.safety.filter import Rules, Topic, judge
from bot.domain.safety.ratings import Cap, highest, rating_of
from bot.domain.setups_personas import Persona
from bot.domain.timelines import Timeline
from bot.engine.safety.filters_reasons import reason
from bot.engine.safety.filters_services import Services
from bot.engine.safety.ratings import InForce, Ratings
from bot.errors import Blocked

JUDGED_AT_ONCE = 20_000  # characters; more goes to a thread
KEPT_OUT = "That was kept out of the story"
WITHHELD = "The reply was withheld"

Part = tuple[str, str]  # a name for the refusal, which may be blank, and a text


class Filters:
    def __init__(self, ratings: Ratings, services: Services) -> None:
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
        if topic := in_force.rules.breach(await self._services.picture_topics(jpeg)):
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
        rules = replace(in_force.rules, minor_present=describes_a_minor(persona.description))
        parts = [("name", persona.name), ("description", persona.description)]
        with paid_by(Payer(actor.realm, actor.user_id)):
            await self.check(parts, replace(in_force, rules=rules), "The persona was refused")

    async def definition(self, actor: Actor, definition: Card | World) -> None:
        """A card answers to its own tags, since those decide where it can be played."""
        in_force = await self.ratings.of_realm(actor.realm)
        rating, minor, caps = highest("mature", in_force.rules.rating), False, in_force.caps
        if isinstance(definition, Card):
            rating = highest("mature", rating_of(definition.tags))
            minor = await asyncio.to_thread(presented_as_minor, definition)
            caps = [Cap(rating, "the card has no “adult” tag")]
        # A card may have a love in its past. Platonic only is held at each reply instead.
        held = InForce(Rules(rating, False, in_force.rules.terms, minor), caps, ())
        outcome = f"The {'card' if isinstance(definition, Card) else 'world'} was refused"
        if minor and rating == "adult":
            raise Blocked(f"{outcome} over its tags: {reason(Topic.MINORS, held)}.")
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


def _first_breach(parts: Sequence[Part], rules: Rules) -> tuple[str, Topic | None]:
    breaches = ((name, topic) for name, text in parts if (topic := judge(text, rules)))
    return next(breaches, ("", None))
