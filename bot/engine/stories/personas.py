"""Who users are in their stories."""

from collections.abc import Callable
from dataclasses import dataclass

from bot.domain.base import new_id
from bot.domain.cards import MAX_APPEARANCE
from bot.domain.messages import check_length
from bot.domain.names import MAX_NAME, listed, name_key, pick, tidy_name
from bot.domain.realms import Actor
from bot.domain.setups import MAX_BOUNDARIES, MAX_DESCRIPTION, MAX_PERSONAS, Persona, Player, Setup
from bot.domain.state import NOTHING
from bot.domain.timelines import Timeline
from bot.engine.access import require_welcome
from bot.engine.reply.worker import TimelineWorkers
from bot.engine.safety.filters import Filters
from bot.engine.stories.players import persona_of
from bot.engine.turns import change_setup, setup_of, take_in
from bot.errors import NotFound, Refusal
from bot.store import personas, seats, timelines
from bot.store.db.interface import Database, Reader


@dataclass(frozen=True)
class PersonaChange:
    persona: Persona
    in_this_story: bool


def on_creating(persona: Persona) -> str:
    """What a new persona means for the stories to come."""
    if persona.formerly:
        return "As your first persona, it keeps the relationships and memories that you have."
    return "It has relationships and memories of its own, so characters meet it as someone new."


async def _own(tx: Reader, actor: Actor) -> list[Persona]:
    await require_welcome(tx, actor)
    return await personas.of_user(tx, actor)


async def find_persona(tx: Reader, actor: Actor, name: str) -> Persona:
    own = await _own(tx, actor)
    return pick(own, name, lambda p: p.name, what="persona", see="/persona list", loose=True)


class Personas:
    def __init__(self, db: Database, workers: TimelineWorkers, filters: Filters) -> None:
        self._db = db
        self._filters = filters
        self._workers = workers

    async def all(self, actor: Actor) -> list[Persona]:
        async with self._db.read() as tx:
            return await _own(tx, actor)

    async def active(self, actor: Actor) -> Persona | None:
        async with self._db.read() as tx:
            return await personas.active(tx, actor)

    async def find(self, actor: Actor, name: str | None, place_id: int | None = None) -> Persona:
        """Without a name: the persona of the actor's story at that place, or the active one."""
        async with self._db.read() as tx:
            await require_welcome(tx, actor)
            if name:
                return await find_persona(tx, actor, name)
            player = await _player(tx, actor, await _own_story(tx, actor, place_id))
            here = await personas.get(tx, player.persona.id) if player else None
            persona = here or await personas.active(tx, actor)
        if not persona:
            raise NotFound("You have no active persona. Name one, or make one: /persona create.")
        return persona

    async def create(
        self,
        actor: Actor,
        name: str,
        description: str = "",
        boundaries: str = "",
        appearance: str = "",
        proxy: str = "",
    ) -> Persona:
        persona = Persona(
            id=new_id(),
            name=name,
            description=description,
            boundaries=boundaries,
            appearance=appearance,
            proxy=proxy,
        )
        await self._filters.persona(actor, _checked(persona, []))
        async with self._db.write() as tx:
            own = await _own(tx, actor)
            if len(own) >= MAX_PERSONAS:
                raise Refusal(f"You have {MAX_PERSONAS} personas. Make room with /persona delete.")
            persona = _checked(persona, own)
            if not await personas.has_had_one(tx, actor):
                persona = persona.but(formerly=actor.name[:MAX_NAME] or persona.name)
            await personas.save(tx, actor, persona)
            await personas.activate(tx, actor, persona.id)
        return persona

    async def edit(self, actor: Actor, persona: Persona, place_id: int) -> PersonaChange:
        """Running stories keep the old persona, but for boundaries, unless this is done in one."""
        await self._filters.persona(actor, _checked(persona, []))
        async with self._db.write() as tx:
            own = await _own(tx, actor)
            if persona.id not in {each.id for each in own}:
                raise NotFound("That persona has been deleted. Make one with /persona create.")
            persona = _checked(persona, own)
            await personas.save(tx, actor, persona)
            timeline = await _own_story(tx, actor, place_id)
            player = await _player(tx, actor, timeline)
            if not (timeline and player and persona.id in {each.id for each in player.personas}):
                return PersonaChange(persona, in_this_story=False)
        return await self._change(
            actor, timeline, persona, lambda now: now.with_persona_updated(actor.user_id, persona)
        )

    async def question(self, actor: Actor, name: str, place_id: int | None) -> str:
        """What to ask before `use`. Blank if relationships and memories stay as they are."""
        async with self._db.read() as tx:
            new = await find_persona(tx, actor, name)
            timeline = await _own_story(tx, actor, place_id)
            setup = await setup_of(tx, timeline) if timeline else None
            player = setup.player(actor.user_id) if setup else None
            old = player.own if player else await persona_of(tx, actor)
        if new.identity == old.identity:
            return ""
        where, who = "new stories", "Characters"
        if setup:
            where, who = "this story", listed([each.name for each in setup.acquaintances])
        question = (
            f"Play {where} as {new.name} instead of {old.name}? Each persona has its own "
            f"relationships, memories and boundaries. {who} will know you only as {new.name}: "
            "from your last story together, or else as someone new. "
            f"What you have as {old.name} is set aside, and none of it is lost."
        )
        return question + " What has been said here stays in the story." * bool(setup)

    async def use(self, actor: Actor, name: str, place_id: int | None) -> PersonaChange:
        """Inside the actor's story it changes that story alone; elsewhere, the active persona."""
        async with self._db.write() as tx:
            persona = await find_persona(tx, actor, name)
            timeline = await _own_story(tx, actor, place_id)
            if timeline is None:
                await personas.activate(tx, actor, persona.id)
                return PersonaChange(persona, in_this_story=False)
        player = Player(user_id=actor.user_id, persona=persona)
        return await self._change(actor, timeline, persona, lambda now: now.with_player(player))

    async def delete(self, actor: Actor, persona: Persona) -> None:
        async with self._db.write() as tx:
            if persona.id in {each.id for each in await _own(tx, actor)}:
                await personas.delete(tx, persona.id)

    async def _change(
        self, actor: Actor, timeline: Timeline, persona: Persona, change: Callable[[Setup], Setup]
    ) -> PersonaChange:
        async with self._workers.hold(timeline.id), self._db.write() as tx:
            timeline = await take_in(tx, timeline.id)
            before = await setup_of(tx, timeline)
            if (after := change(before)) != before:
                await change_setup(tx, timeline, actor, f"playing as {persona.name}", after)
        return PersonaChange(persona, in_this_story=True)


async def _own_story(tx: Reader, actor: Actor, place_id: int | None) -> Timeline | None:
    timeline = await timelines.at_place(tx, actor.realm, place_id) if place_id else None
    return timeline if timeline and await seats.plays(tx, timeline, actor.user_id) else None


async def _player(tx: Reader, actor: Actor, timeline: Timeline | None) -> Player | None:
    return (await setup_of(tx, timeline)).player(actor.user_id) if timeline else None


def _checked(persona: Persona, own: list[Persona]) -> Persona:
    name = tidy_name(persona.name, "persona")
    if any(each.id != persona.id and name_key(each.name) == name_key(name) for each in own):
        raise Refusal(f"You already have a persona called “{name}”. See /persona edit.")
    untied = name_key(persona.proxy) in ("", NOTHING)
    proxy = "" if untied else tidy_name(persona.proxy, "proxy")
    for each in own:
        if proxy and each.id != persona.id and name_key(each.proxy) == name_key(proxy):
            raise Refusal(
                f"The proxy “{proxy}” is already tied to {each.name}. "
                f"Untie it first: /persona edit, with “{NOTHING}” as its proxy."
            )
    return persona.but(
        name=name,
        proxy=proxy,
        description=check_length(persona.description, MAX_DESCRIPTION),
        boundaries=check_length(persona.boundaries, MAX_BOUNDARIES),
        appearance=check_length(persona.appearance, MAX_APPEARANCE),
    )
