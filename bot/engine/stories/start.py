"""Beginning a story: with /play, or for a channel that an admin binds."""

import asyncio
import time
from dataclasses import dataclass, replace

from bot.domain.base import new_id
from bot.domain.budgets import Payer, paid_by
from bot.domain.cards import Card
from bot.domain.catalogue import Entry
from bot.domain.names import MAX_NAME, name_key
from bot.domain.realms import Actor, Place
from bot.domain.relationships import Pair
from bot.domain.setups import NO_PERSONA, Persona, Player, Setup
from bot.domain.state import State
from bot.domain.story_settings import StorySettings
from bot.domain.styles import preferred_style
from bot.domain.timelines import Binding, PendingReply, Timeline
from bot.engine.access import require_welcome
from bot.engine.budgets.story_limits import StoryLimits
from bot.engine.catalogue.browse import Catalogue, server_lore
from bot.engine.catalogue.versions import Versions
from bot.engine.reply.prefetch import ModelPrefetch
from bot.engine.reply.worker import TimelineWorkers
from bot.engine.safety.filters import Filters
from bot.engine.safety.ratings import require_unstopped
from bot.engine.state.starts import inherited, left_in
from bot.engine.stories.first_scenes import Translator, not_translated
from bot.engine.stories.last_story import LastStory, last_story
from bot.engine.stories.personas import find_persona
from bot.errors import Refusal
from bot.prompt.opening import Opening, opening
from bot.store import (
    catalogue,
    personas,
    preferences,
    states,
    timelines,
    trees,
    turns,
)
from bot.store.db.interface import Database, Reader

# Stands for {{user}} until somebody writes in the channel.
_VISITOR = Player(user_id=0, persona=Persona(name="Stranger"))


@dataclass(frozen=True)
class StoryPlan:
    """A story whose choices have been checked, and which only lacks a place."""

    character: Entry
    card: Card
    setup: Setup
    title: str
    story_id: int  # it decides what the first scene picks by chance
    opening: Opening
    fresh: bool = False  # it inherits no relationship
    binding: Binding | None = None
    follows: LastStory | None = None  # of a sequel
    notice: str = ""  # for its player


class StoryStarter:
    def __init__(
        self,
        db: Database,
        catalogue: Catalogue,
        versions: Versions,
        workers: TimelineWorkers,
        model_prefetch: ModelPrefetch,
        filters: Filters,
        limits: StoryLimits,
        translator: Translator,
    ) -> None:
        self._db = db
        self._limits = limits
        self._translator = translator
        self._filters = filters
        self._catalogue = catalogue
        self._versions = versions
        self._workers = workers
        self._model_prefetch = model_prefetch

    async def greetings(self, actor: Actor, character: Entry) -> list[str]:
        card = (await self._versions.load(Card, character.version_id)).definition
        if not await self._filters.ratings.offered(actor, [character]):
            return []
        return await asyncio.to_thread(_greetings, card, Persona(name=actor.name))

    async def plan(
        self,
        actor: Actor,
        character: Entry,
        *,
        greeting: str | None = None,
        persona: str | None = None,
        world: str | None = None,
        fresh: bool = False,
        sequel: bool = False,
        instead_of: int = 0,  # a story that the sequel is not to follow
        binding: Binding | None = None,
    ) -> StoryPlan:
        if sequel and (fresh or greeting):
            other = "fresh" if fresh else "greeting"
            raise Refusal(f"A sequel goes on from your last story. Leave out sequel or {other}.")
        chosen_world = await self._catalogue.find(actor.realm, "world", world) if world else None
        async with self._db.read() as tx:
            await require_welcome(tx, actor)
            player = await (
                find_persona(tx, actor, persona) if persona else personas.active(tx, actor)
            )
            last, world_id = None, character.world_id
            if sequel:
                last, player = await _to_follow(
                    tx, actor, character, player, instead_of, named=bool(persona)
                )
                await require_unstopped(tx, last.timeline)
                if last.setup.world_version:
                    world_id, _, _ = await catalogue.stored_version(tx, last.setup.world_version)
            home = await catalogue.entry(tx, actor.realm, world_id or 0)
            everywhere = tuple(each.version_id for each in await server_lore(tx, actor.realm))
        card = (await self._versions.load(Card, character.version_id)).definition
        player = player or Persona(name=actor.name[:MAX_NAME])
        played_in = chosen_world or (home if home and not home.retired else None)

        setup = Setup.for_two(
            await self._versions.cast(actor.realm, character.id, character.version_id, card),
            Player(user_id=actor.user_id, persona=player, follows=last.link if last else None),
        )
        in_force = await self._filters.ratings.of_actor(actor, [setup])
        in_force.require_cast()

        number: int | None = 0 if card.greetings and not sequel else None
        if greeting:
            number = _greeting_number(card.name, await self.greetings(actor, character), greeting)
        elif chosen_world and chosen_world.id != character.world_id:
            number = None  # the card's own first scene is set somewhere else
        setup = setup.but(
            world_version=played_in.version_id if played_in else None,
            server_lore=everywhere,
            greeting=number,
        )
        if binding:  # a channel's story is the server's
            setup = setup.but(players=(_VISITOR,))
        else:
            await self._limits.require_story(actor)
        story_id, title = new_id(), f"{card.name} & {player.name}"
        chosen = StorySettings() if binding else await self._db.reading(preferences.get, actor)
        scene = await asyncio.to_thread(
            opening, card, number, setup.players[0].persona, story_id, time.time(), chosen.timezone
        )
        if last:
            scene = replace(scene, variables={**scene.variables, **last.variables})
        if scene.text:
            with paid_by(Payer(actor.realm, actor.user_id)):
                await self._filters.check(
                    [("", f"{scene.text}\n{scene.for_model}".strip())],
                    in_force,
                    "That first scene cannot be shown",
                )
        language = chosen.language
        done = await self._translator.into(language, scene, actor, setup, in_force)
        plan = StoryPlan(character, card, setup, title, story_id, scene, fresh, binding, last)
        return (
            replace(plan, opening=done) if done else replace(plan, notice=not_translated(language))
        )

    async def begin(self, actor: Actor, plan: StoryPlan, place: Place) -> Timeline:
        setup, story_id = plan.setup, plan.story_id
        async with self._db.read() as tx:
            pair = Pair.of(setup.players[0], plan.character.id)
            if plan.follows:
                bond = await left_in(tx, plan.follows.timeline, pair)
            else:
                bond = None if plan.fresh else await inherited(tx, actor.realm, pair, story_id)
        async with self._db.write() as tx:
            await trees.add_story(tx, story_id, actor.realm, plan.character.id)
            if bond:
                await states.set_first_state(tx, story_id, State(relationships=(bond,)))
            setup_id = await turns.add_setup(tx, story_id, setup)
            root = plan.opening.as_turn(
                plan.card, story_id, setup_id, plan.character.id, time.time()
            )
            await turns.add(tx, [root])
            settings = StorySettings() if plan.binding else await preferences.get(tx, actor)
            settings = settings.but(cards_style=preferred_style(plan.card))
            timeline = await timelines.add(
                tx, actor.realm, actor.user_id, plan.title, root, settings
            )
            timeline = await timelines.put_at(tx, timeline, place)
            await timelines.set_binding(tx, timeline.id, plan.binding)
            await timelines.set_undelivered(tx, timeline.id, bool(root.text))
            await timelines.owe(tx, timeline.id, None if root.text else PendingReply())
        self._workers.wake(timeline.id)
        if root.text:
            self._model_prefetch.warm(timeline)
        return timeline


async def _to_follow(
    tx: Reader,
    actor: Actor,
    character: Entry,
    persona: Persona | None,
    but_for: int,
    *,
    named: bool,
) -> tuple[LastStory, Persona | None]:
    """With whom they play it as. Unless they name a persona, that is whoever played the last."""
    identity = persona.identity if persona else NO_PERSONA
    if last := await last_story(tx, actor, character.id, identity, but_for):
        return last, persona
    if not named and (last := await last_story(tx, actor, character.id, None, but_for)):
        return last, await personas.get(tx, last.persona.id) or last.persona
    whose = f"{persona.name} has" if persona and named else "You have"
    raise Refusal(
        f"{whose} no story with {character.name} to follow. Leave out sequel to begin one."
    )


def _greetings(card: Card, persona: Persona) -> list[str]:
    scenes = (opening(card, number, persona) for number in range(len(card.greetings)))
    return [scene.text or "The model writes this first scene" for scene in scenes]


def _greeting_number(name: str, greetings: list[str], typed: str) -> int:
    """From its number, as offered, or from words that it holds."""
    number = typed.partition(".")[0].strip()
    if number.isdecimal() and len(number) < 5:
        found = [int(number) - 1] if 0 < int(number) <= len(greetings) else []
    else:
        found = [at for at, text in enumerate(greetings) if name_key(typed) in name_key(text)]
    if found:
        return found[0]
    if len(greetings) < 2:
        raise Refusal(f"{name} has no other first scene. Leave the greeting out.")
    raise Refusal(f"{name} has {len(greetings)} first scenes. Choose 1 to {len(greetings)}.")
