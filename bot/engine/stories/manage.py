"""A player's stories as wholes: finding, resuming, adjusting and deleting them."""

from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager

from bot.domain.base import new_id
from bot.domain.names import listed, name_key, pick
from bot.domain.realms import Actor, Place, Realm
from bot.domain.setups_seats import Standing
from bot.domain.timelines import Call, StorySettings, Timeline
from bot.domain.turns_rewinding import unanswered
from bot.engine.access import (
    as_owner,
    as_player,
    is_welcome,
    own_timeline,
    require_welcome,
    story_at,
)
from bot.engine.reply.prefetch_warming import Warming
from bot.engine.reply.worker import Conversations
from bot.engine.stories.players import sit_down
from bot.engine.surface import Stage
from bot.engine.turns import recent, setup_of, take_in
from bot.errors import Refusal
from bot.store import seats, timelines, trees
from bot.store.db.interface import Database

MOVED = (
    "This story was played in another channel, so none of it is shown here. Write to go on; "
    "/story recap says where it had got to."
)


class Stories:
    def __init__(
        self,
        db: Database,
        conversations: Conversations,
        warming: Warming,
        stage: Stage,
        owns: Callable[[Realm], bool],
    ) -> None:
        self._owns = owns
        self._db = db
        self._conversations = conversations
        self._warming = warming
        self._stage = stage

    async def here(self, actor: Actor, place_id: int) -> Timeline:
        async with self._db.read() as tx:
            return await as_player(tx, actor, place_id)

    async def none_at(self, actor: Actor, place_id: int) -> bool:
        """Whether the actor could begin a story there, and has none."""
        async with self._db.read() as tx:
            vacant = await timelines.at_place(tx, actor.realm, place_id) is None
            return vacant and await is_welcome(tx, actor)

    async def of(self, actor: Actor) -> list[Timeline]:
        async with self._db.read() as tx:
            await require_welcome(tx, actor)
            return await timelines.of_owner(tx, actor.realm, actor.user_id)

    async def joined_by(self, actor: Actor) -> list[Timeline]:
        """Other players' stories in which the actor has a seat."""
        async with self._db.read() as tx:
            return await timelines.of_guest(tx, actor.realm, actor.user_id)

    async def find(self, actor: Actor, typed: str) -> Timeline:
        """One of the actor's, by its number in their list, its id or its title."""
        own = await self.of(actor)
        numbered = {str(key): each for n, each in enumerate(own, 1) for key in (n, each.id)}
        if found := numbered.get(typed.partition(". ")[0].strip()):
            return found
        found = pick(own, typed, lambda t: t.title, what="story", see="/story list", loose=True)
        alike = [str(n) for n, t in enumerate(own, 1) if name_key(t.title) == name_key(found.title)]
        if len(alike) > 1:
            raise Refusal(
                f"{len(alike)} of your stories are called “{found.title}”. "
                f"Give its number in /story list, such as {listed(alike[:3], 'or')}."
            )
        return found

    async def own(self, actor: Actor, place_id: int, typed: str | None) -> Timeline:
        """The one that they name, or else theirs at that place."""
        if typed:
            return await self.find(actor, typed)
        async with self._db.read() as tx:
            return await own_timeline(tx, actor, (await story_at(tx, actor, place_id)).id)

    async def guests(self, timeline: Timeline) -> list[int]:
        async with self._db.read() as tx:
            seated = await seats.seated(tx, timeline.id)
        return [each.user_id for each in seated if each.user_id != timeline.owner_id]

    async def was_private(self, timeline: Timeline) -> bool:
        async with self._db.read() as tx:
            return await trees.was_private(tx, timeline.id)

    async def resume(self, actor: Actor, timeline_id: int, place: Place) -> Timeline:
        """Moves one of the actor's timelines to a place, and shows where it had got to.

        Another channel's readers are shown nothing unasked, and guests come there by choice.
        """
        async with self._conversations.hold(timeline_id):
            async with self._db.write() as tx:
                timeline = await own_timeline(tx, actor, timeline_id)
                audience = await trees.last_audience(tx, timeline_id)
                moved = not place.private and audience not in (None, place.audience)
                call = timeline.call
                if timeline.place is None and not call and unanswered(await recent(tx, timeline)):
                    call = Call()  # its reply was dropped with the place
                if moved:
                    await timelines.set_moved(tx, timeline.id, new_id(), actor.user_id)
                timeline = await timelines.put_at(tx, timeline, place)
                for seat in await seats.seated(tx, timeline.id) if moved else ():
                    if seat.user_id != actor.user_id:
                        await seats.save(tx, timeline.id, seat.user_id, Standing.INVITED)
                await sit_down(tx, actor, timeline)
                await timelines.set_paused(tx, timeline.id, False)  # nothing there would say so
                await timelines.set_undelivered(tx, timeline.id, True)
                await timelines.owe(tx, timeline.id, None if moved else call)
            if moved:
                await self._stage.tell(timeline, MOVED)
        self._warming.warm(timeline)
        return timeline

    async def adjust(
        self, actor: Actor, place_id: int, changes: Mapping[str, object]
    ) -> StorySettings:
        async with self._db.write() as tx:
            timeline = await (as_owner if changes else as_player)(tx, actor, place_id)
            settings = timeline.settings.changed(changes)
            if changes.get("joining") == "solo" and len((await setup_of(tx, timeline)).players) > 1:
                raise Refusal(
                    "Others play here. Remove them with /story leave, or branch off alone."
                )
            await timelines.set_settings(tx, timeline.id, settings)
        if (
            timeline.call
            and timeline.settings.turns == "wait for all"
            and settings != timeline.settings
        ):
            async with self._conversations.hold(timeline.id), self._db.write() as tx:
                if call := (await timelines.get(tx, timeline.id)).call:  # its wait is set afresh
                    await timelines.owe(tx, timeline.id, call.but(not_before=0))
        return settings

    async def place_gone(self, realm: Realm, place_id: int) -> None:
        async with self._db.write() as tx:
            await timelines.vacate(tx, realm, place_id)

    async def take_up_unfinished(self, wanted: Callable[[Realm], bool] = lambda _: True) -> None:
        for timeline in await self._unfinished():
            if wanted(timeline.realm):
                self._conversations.wake(timeline.id)

    async def owe_untold_failures(self) -> None:
        """At the start. A player who was never told that a reply failed is still waiting for it."""
        unfinished = await self._unfinished()
        async with self._db.write() as tx:
            for timeline in unfinished:
                await timelines.settle_failure(tx, timeline.id, owe_again=True)

    async def _unfinished(self) -> list[Timeline]:
        async with self._db.read() as tx:
            return [each for each in await timelines.unfinished(tx) if self._owns(each.realm)]

    @asynccontextmanager
    async def backlog(self, timeline_id: int) -> AsyncIterator[Callable[[], Awaitable[None]]]:
        """Holds the reply back while missed messages are handed over, so that one answers all.

        Call what it gives after each message, or they would meet the limit on those that wait.
        """

        async def make_turns() -> None:
            async with self._db.write() as tx:
                undelivered = (await timelines.get(tx, timeline_id)).undelivered
                await take_in(tx, timeline_id)
                await timelines.set_undelivered(tx, timeline_id, undelivered)

        in_view = not self._conversations.unseen(timeline_id)
        async with self._conversations.hold(timeline_id, patient=in_view):
            yield make_turns
