"""The rating in force, worked out afresh whenever it is needed."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from bot.domain.cards import Card
from bot.domain.catalogue import Entry
from bot.domain.realms import Actor, Realm, RealmSettings
from bot.domain.safety.filter import FilterRules
from bot.domain.safety.minors import Ages, ages_in_card, ages_in_persona
from bot.domain.safety.ratings import (
    RATINGS,
    Cap,
    Rating,
    lowest,
    missing,
    place_caps,
    player_caps,
    rating_of,
)
from bot.domain.setups import Persona, Player, Setup
from bot.domain.timelines import Timeline
from bot.domain.turns import describe
from bot.engine.catalogue.own_in_play import may_read_card, why_unplayable
from bot.engine.catalogue.versions import Versions
from bot.engine.surface import Surface
from bot.engine.turns import setup_of
from bot.errors import NotAllowed
from bot.settings import Settings
from bot.store import age_questions, consents, realms, stops, turns
from bot.store.db.interface import Database, Reader

_PLATONIC = "this server is platonic only (/admin settings)"


@dataclass(frozen=True)
class InForce:
    rules: FilterRules
    caps: Sequence[Cap]
    cast: Sequence[Card]
    stopped: str = ""  # why the story cannot go on at all
    minors: Sequence[str] = ()  # for each who is presented as one, a clause that says by what
    unplayable: str = ""  # why a member's character in the cast may not play

    @property
    def described(self) -> str:
        """The rating, and what keeps it from the next one up or keeps it platonic."""
        rating = self.rules.rating
        why = missing(self.caps, RATINGS[min(RATINGS.index(rating) + 1, len(RATINGS) - 1)])
        platonic = [_PLATONIC] * self.rules.platonic + list(self.minors)
        causes = ", and ".join(filter(None, [why, *(each for each in platonic if each not in why)]))
        state = f"{rating}, platonic only" if platonic else rating
        return f"{state}, because {causes}" if causes else state

    def with_ages(self, name: str, ages: Ages, *, quoting: bool) -> "InForce":
        """With one more character or persona in the scene."""
        rules = replace(self.rules, children=(*self.rules.children, *ages.children))
        if ages.sign is None:
            return replace(self, rules=rules)
        why = ages.sign.clause(name, quoting=quoting)
        caps = [*self.caps, Cap("mature", why)]
        rating = "mature" if rules.rating == "adult" else rules.rating
        rules = replace(rules, rating=rating, minor_present=True)
        return replace(self, rules=rules, caps=caps, minors=[*self.minors, why])

    def require_unstopped(self) -> None:
        if self.stopped:
            raise NotAllowed(self.stopped)

    def require_cast(self) -> None:
        """That the cast may play: the story is not stopped, and has the rating that they need."""
        self.require_unstopped()
        if self.unplayable:
            raise NotAllowed(self.unplayable)
        for card in self.cast:
            needed = rating_of(card.tags)
            if why := missing(self.caps, needed):
                raise NotAllowed(f"{card.name} needs the {needed} rating, but {why}.")


class Ratings:
    def __init__(
        self, db: Database, versions: Versions, surface: Surface, settings: Settings
    ) -> None:
        self._db = db
        self._versions = versions
        self._surface = surface
        self._allow_adult = settings.allow_adult
        self._dm_rating: Rating = settings.dm_rating

    async def of_story(
        self,
        timeline: Timeline,
        setup: Setup | None = None,
        newcomer: Actor | None = None,
        *,
        reader: Actor | None = None,
    ) -> InForce:
        """As it is, or as it would be with another setup or one more player.

        Its reasons quote the cards and the persona that `reader` may see, so show nobody else.
        """
        if setup is None:
            setup = await self._db.reading(setup_of, timeline)
        if newcomer and not setup.player(newcomer.user_id):
            setup = setup.with_player(_as_player(newcomer))
        matters = self._allow_adult and timeline.place is not None
        restricted = matters and await self._surface.age_restricted(timeline)
        chosen = timeline.settings.rating
        own = (
            [] if chosen == "auto" else [Cap(chosen, f"its owner chose {chosen} (/story settings)")]
        )
        return await self._in_force(
            timeline.realm, restricted, setup.players, [setup], own, timeline, reader
        )

    async def of_actor(self, actor: Actor, setups: Iterable[Setup] = ()) -> InForce:
        """For a story that the actor would begin where they are."""
        players = [_as_player(actor)]
        return await self._in_force(actor.realm, actor.age_restricted, players, list(setups), [])

    async def of_draft(self, actor: Actor, card: Card) -> InForce:
        alone = await self.of_actor(actor)
        return replace(alone, cast=[card]).with_ages(card.name, ages_in_card(card), quoting=True)

    async def of_realm(self, realm: Realm) -> InForce:
        """The most that any story there could run at."""
        return await self._in_force(realm, True, [], [], [])

    async def offered(self, actor: Actor, entries: list[Entry]) -> list[Entry]:
        """Without the adult ones, unless the actor could play them here."""
        if self._allow_adult and (await self.of_actor(actor)).rules.rating == "adult":
            return entries
        return [entry for entry in entries if rating_of(entry.tags) != "adult"]

    async def _in_force(
        self,
        realm: Realm,
        age_restricted: bool,
        players: Sequence[Player],
        setups: Sequence[Setup],
        own: Sequence[Cap],
        timeline: Timeline | None = None,
        reader: Actor | None = None,
    ) -> InForce:
        in_server = realm.startswith("server:")
        parts = {each.version: (setup, each) for setup in setups for each in setup.cast}
        house, of_players, stopped, unplayable = await self._db.reading(
            _stored, realm, players, timeline, [*parts] if in_server else []
        )
        caps = place_caps(
            house.rating if in_server else self._dm_rating,
            in_server=in_server,
            operator_allows_adult=self._allow_adult,
            age_restricted=age_restricted,
        )
        caps += of_players
        loaded = [await self._versions.load_character(*part) for part in parts.values()]
        cast = [each.card for each in loaded]
        caps += own
        rules = FilterRules(lowest(caps), house.platonic, house.blocked_terms)
        in_force = InForce(rules, caps, cast, stopped, unplayable=unplayable)
        for (_, character), each in zip(parts.values(), loaded, strict=True):
            sees = reader is not None and await self._db.reading(may_read_card, reader, character)
            in_force = in_force.with_ages(each.card.name, each.ages, quoting=sees)
        for player in dict.fromkeys(each for setup in setups for each in setup.players):
            sees = reader is not None and reader.user_id == player.user_id
            for persona in player.personas:
                in_force = in_force.with_ages(persona.name, ages_in_persona(persona), quoting=sees)
        return in_force


async def _stored(
    tx: Reader,
    realm: Realm,
    players: Sequence[Player],
    timeline: Timeline | None,
    versions: Sequence[int],
) -> tuple[RealmSettings, list[Cap], str, str]:
    asked = await age_questions.unanswered_by(tx, timeline.story_id) if timeline else set()
    chosen = []
    for player in players:
        if player.user_id:  # a bound channel has a stand-in until somebody writes
            consent = await consents.get(tx, player.user_id)
            if player.user_id in asked:
                consent = replace(consent, ceiling="general")
            chosen.append((player.name, consent))
    stopped = await why_stopped(tx, timeline) if timeline else ""
    house, bound = await realms.settings(tx, realm), bool(timeline and timeline.binding)
    unplayable = await why_unplayable(tx, house, versions, bound=bound) if versions else ""
    return house, player_caps(chosen, time.time()), stopped, unplayable


async def why_stopped(tx: Reader, timeline: Timeline) -> str:
    """Blank if it is not. Others read this, so in a server it names no writer and no limit."""
    if (stop := await stops.of_timeline(tx, timeline)) is None:
        return ""
    found = "This story is stopped: an automatic check found that {} may break a hard limit."
    if stop.report_id is None:
        turn = next(iter(await turns.on_path(tx, timeline.id, stop.depth or 0, stop.depth or 0)))
        return (
            f"{found.format(describe(turn))} To go on, delete it or /undo until it is gone. "
            "If the check is wrong, whoever runs this bot can lift the stop."
        )
    if timeline.realm.startswith("dm:"):
        return f"{found.format('a message')} It goes on once whoever runs this bot has looked."
    return (
        f"{found.format('a message')} It goes on once its report has been settled: by a moderator "
        "in the report channel, or by an admin in /admin reports."
    )


async def require_unstopped(tx: Reader, timeline: Timeline) -> None:
    if notice := await why_stopped(tx, timeline):
        raise NotAllowed(notice)


def _as_player(actor: Actor) -> Player:
    return Player(user_id=actor.user_id, persona=Persona(name=actor.name))
