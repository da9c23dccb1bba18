"""Channels that an admin gives to characters, and those where stories may be opened."""

from dataclasses import dataclass, replace

from bot.domain.catalogue import Entry
from bot.domain.chatter import KEPT_SECONDS, LINES_KEPT
from bot.domain.realms import Actor, Place
from bot.domain.setups import Character, Setup
from bot.domain.timelines import Binding, Timeline
from bot.engine.access import require_admin
from bot.engine.reply.rooms import Rooms
from bot.engine.reply.worker import TimelineWorkers
from bot.engine.safety.wellbeing import Wellbeing
from bot.engine.stories.cast import Cast
from bot.engine.stories.start import StoryStarter
from bot.engine.surface import Surface
from bot.engine.turns import in_scene, setup_of
from bot.errors import DeliveryError, Refusal
from bot.store import audit, realms, timelines
from bot.store.db.interface import Database, Reader

WIDEST_FIRST: tuple[Binding, ...] = ("everything", "when it fits", "when addressed")

READS_THE_ROOM = (
    "The characters here are AI. From now on they read this channel's last "
    f"{LINES_KEPT} messages, up to {KEPT_SECONDS // 60} minutes old, and one may join in. Those "
    "messages go to the AI model for a reply, and are not stored. What you say to a character, "
    "and its replies, are stored. To be left out, use /privacy optout. /privacy policy says more."
)


@dataclass(frozen=True)
class Channel:
    timeline: Timeline
    setup: Setup

    @property
    def answers(self) -> dict[int, Binding]:
        """By character."""
        return {c.id: self.timeline.answers_of(c.id) or "when addressed" for c in self.setup.cast}


class Bindings:
    def __init__(
        self,
        db: Database,
        starter: StoryStarter,
        cast: Cast,
        workers: TimelineWorkers,
        surface: Surface,
        rooms: Rooms,
        wellbeing: Wellbeing,
    ) -> None:
        self._db = db
        self._starter = starter
        self._cast = cast
        self._workers = workers
        self._surface = surface
        self._rooms = rooms
        self._wellbeing = wellbeing

    async def bind(
        self, actor: Actor, place: Place, channel_name: str, character: Entry, answers: Binding
    ) -> Channel:
        """Another character joins those who are there. For one of them, only `answers` changes."""
        there = await self._db.reading(_channel, actor, place.id)
        if there is None:
            # Nothing is overheard until the channel has been told.
            at_first: Binding = "when addressed" if answers == "when it fits" else answers
            plan = await self._starter.plan(actor, character, fresh=True, binding=at_first)
            plan = replace(plan, title=f"{character.name} in #{channel_name}")
            self._rooms.forget_place(place.id)
            timeline = await self._starter.begin(actor, plan, place)
            if answers != at_first:
                await self._workers.settled(timeline.id)  # the notice goes under the greeting
        elif not there.setup.character(character.id):
            await self._cast.bring_in(actor, there.timeline, character)
        what = f"{character.name} to <#{place.id}>, answering {answers}"
        return await self._settle(actor, place.id, {character.id: answers}, "bind", what)

    async def unbind(self, actor: Actor, place_id: int, name: str | None = None) -> Channel | None:
        """One character, or all. Returns the channel, if any is left in it."""
        async with self._db.read() as tx:
            there = await _bound(tx, actor, place_id)
            leaver = await in_scene(tx, there.timeline, name) if name else None
        if leaver and len(there.setup.cast) > 1:
            await self._cast.send_off(actor, there.timeline, leaver)
            return await self._settle(
                actor, place_id, {}, "unbind", f"{leaver.name} from <#{place_id}>"
            )
        async with self._workers.hold(there.timeline.id), self._db.write() as tx:
            await timelines.vacate(tx, actor.realm, place_id)
            await audit.record(tx, actor, "unbind", f"<#{place_id}>")
        self._rooms.forget_place(place_id)
        return None

    async def characters(self, actor: Actor, place_id: int) -> tuple[Character, ...]:
        return (await self._db.reading(_bound, actor, place_id)).setup.cast

    async def open_channels(self, actor: Actor) -> tuple[int, ...]:
        """Where stories may be opened. Empty: anywhere."""
        async with self._db.read() as tx:
            return (await realms.settings(tx, actor.realm)).play_channels

    async def bound_channels(self, actor: Actor) -> list[Timeline]:
        return await self._db.reading(timelines.bound_in, actor.realm)

    async def _settle(
        self, actor: Actor, place_id: int, changes: dict[int, Binding], action: str, what: str
    ) -> Channel:
        """The channel as a whole goes by whoever answers most."""
        there = await self._db.reading(_bound, actor, place_id)
        answers = there.answers | changes
        widest = min(answers.values(), key=WIDEST_FIRST.index)
        if widest == "when it fits" != there.timeline.binding:
            await self._tell_channel(there.timeline)
        async with self._db.write() as tx:
            await timelines.set_binding(tx, there.timeline.id, widest, answers)
            await audit.record(tx, actor, action, what)
            now = await timelines.get(tx, there.timeline.id)
        if widest != there.timeline.binding:
            self._rooms.forget_place(place_id)
        return Channel(now, there.setup)

    async def _tell_channel(self, timeline: Timeline) -> None:
        try:
            await self._surface.tell(timeline, READS_THE_ROOM, aloud=True)
        except DeliveryError:
            raise Refusal(
                "I could not tell this channel what would be read, so it still answers "
                f"{timeline.binding}. Let me send messages here, and use /admin bind again."
            ) from None
        self._wellbeing.welcomed_all(timeline)


async def _channel(tx: Reader, actor: Actor, place_id: int) -> Channel | None:
    await require_admin(tx, actor)
    timeline = await timelines.at_place(tx, actor.realm, place_id)
    return Channel(timeline, await setup_of(tx, timeline)) if timeline else None


async def _bound(tx: Reader, actor: Actor, place_id: int) -> Channel:
    there = await _channel(tx, actor, place_id)
    if there is None or not there.timeline.binding:
        raise Refusal("No character is bound here. Use this in the channel that has one.")
    return there
