"""Which characters are in the scene."""

from collections.abc import Callable

from bot.domain.cards import Card
from bot.domain.catalogue import Entry
from bot.domain.names import name_key
from bot.domain.realms import Actor
from bot.domain.setups import MAX_CAST, NARRATOR, Character, Setup
from bot.domain.timelines import PendingReply, Timeline
from bot.domain.turns import unanswered
from bot.engine.access import as_director, as_player
from bot.engine.budgets.rate_limit import ask_for
from bot.engine.catalogue.own_in_play import to_cast
from bot.engine.catalogue.versions import Versions
from bot.engine.events import Events
from bot.engine.reply.worker import TimelineWorkers
from bot.engine.safety.ratings import Ratings, require_unstopped
from bot.engine.stories.steering import require_idle
from bot.engine.surface import Surface
from bot.engine.turns import change_setup, in_scene, recent, setup_of, take_in
from bot.errors import Refusal
from bot.store.db.interface import Database


class Cast:
    def __init__(
        self,
        db: Database,
        versions: Versions,
        workers: TimelineWorkers,
        surface: Surface,
        ratings: Ratings,
        events: Events,
    ) -> None:
        self._events = events
        self._db = db
        self._ratings = ratings
        self._versions = versions
        self._workers = workers
        self._surface = surface

    async def scene(self, actor: Actor, place_id: int) -> Setup:
        async with self._db.read() as tx:
            return await setup_of(tx, await as_player(tx, actor, place_id))

    async def add(self, actor: Actor, place_id: int, name: str) -> Character:
        async with self._db.read() as tx:
            timeline = await as_director(tx, actor, place_id)
            entry = await to_cast(tx, actor, timeline, name)
        return await self.bring_in(actor, timeline, entry)

    async def bring_in(self, actor: Actor, timeline: Timeline, entry: Entry) -> Character:
        """The caller checks the actor's right, as for `send_off`."""
        now = await self._db.reading(setup_of, timeline)
        card = (await self._versions.load(Card, entry.version_id)).definition
        character = await self._versions.cast(actor.realm, entry.id, entry.version_id, card)
        (await self._ratings.of_story(timeline, now.with_character(character, 0))).require_cast()

        def joined(setup: Setup, depth: int) -> Setup:
            if any(
                c.id == entry.id or name_key(c.name) == name_key(card.called) for c in setup.cast
            ):
                raise Refusal(f"{card.called} is already in the scene. Try /cast speak.")
            if len(setup.cast) >= MAX_CAST:
                raise Refusal(f"The cast is full, with {MAX_CAST}. Make room with /cast remove.")
            return setup.with_character(character, depth)

        await self._change(actor, timeline, f"bringing in {character.name}", joined)
        notice = f"{character.name} comes into the scene, knowing nothing of what was said before."
        if any(stay.character_id == character.id for stay in now.stays):
            notice = f"{character.name} returns, knowing nothing of what was said meanwhile."
        if character.name == NARRATOR:
            notice = (
                "A narrator will describe the world and play the bit parts. "
                "It knows the story so far."
            )
        await self._surface.tell(timeline, notice)
        return character

    async def remove(self, actor: Actor, place_id: int, name: str) -> Character:
        async with self._db.read() as tx:
            timeline = await as_director(tx, actor, place_id)
            character = await in_scene(tx, timeline, name)
        return await self.send_off(actor, timeline, character)

    async def send_off(self, actor: Actor, timeline: Timeline, character: Character) -> Character:
        def left(setup: Setup, depth: int) -> Setup:
            if not setup.character(character.id):
                raise Refusal(f"{character.name} has already left the scene.")
            if len(setup.cast) == 1:
                raise Refusal(f"{character.name} is the only one here. /cast add another first.")
            return setup.without_character(character.id, depth)

        await self._change(actor, timeline, f"sending {character.name} off", left)
        await self._surface.tell(timeline, f"{character.name} leaves the scene, and hears no more.")
        return character

    async def speak(self, actor: Actor, place_id: int, name: str) -> Character:
        async with self._db.read() as tx:
            timeline = await as_player(tx, actor, place_id)
            character = await in_scene(tx, timeline, name)
            require_idle(timeline)
            await require_unstopped(tx, timeline)
        async with self._workers.hold(timeline.id), self._db.write() as tx:
            timeline = await take_in(tx, timeline.id)
            unprompted = not unanswered(await recent(tx, timeline))
            await ask_for(
                tx, actor, timeline, PendingReply(speakers=(character.id,), unprompted=unprompted)
            )
        return character

    async def _change(
        self, actor: Actor, timeline: Timeline, what: str, change: Callable[[Setup, int], Setup]
    ) -> None:
        async with self._db.read() as tx:  # so that a refusal interrupts nothing
            change(await setup_of(tx, timeline), timeline.depth + 1)
        async with self._workers.hold(timeline.id), self._db.write() as tx:
            timeline = await take_in(tx, timeline.id)
            setup = change(await setup_of(tx, timeline), timeline.depth + 1)
            timeline = await change_setup(tx, timeline, actor, what, setup)
        self._events.timeline_changed(timeline)  # so that the setting is read for whoever enters
