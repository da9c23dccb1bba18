"""A player's stories as wholes: listing, resuming, their settings, upgrading and deleting."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace

from bot.domain.base import new_id
from bot.domain.cards import Card, World
from bot.domain.catalogue import Definition, Version
from bot.domain.names import listed, name_key, pick
from bot.domain.realms import Actor, Place, Realm
from bot.domain.setups import Setup, Standing
from bot.domain.story_settings import LASTING, StorySettings
from bot.domain.styles import preferred_style
from bot.domain.timelines import PendingReply, Timeline
from bot.domain.turns import unanswered
from bot.engine.access import (
    as_owner,
    as_player,
    is_welcome,
    own_timeline,
    require_welcome,
    story_at,
)
from bot.engine.catalogue.browse import entry_for, server_lore
from bot.engine.catalogue.own_in_play import drop_left_over, player_in
from bot.engine.catalogue.versions import Versions, changes_between
from bot.engine.events import Events
from bot.engine.presets.library import PresetLibrary
from bot.engine.reply.prefetch import ModelPrefetch
from bot.engine.reply.worker import TimelineWorkers
from bot.engine.stories.players import sit_down
from bot.engine.surface import Surface
from bot.engine.turns import change_setup, recent, setup_of, take_in
from bot.engine.writing_first.consent import switch
from bot.errors import NotAllowed, Refusal
from bot.store import (
    checkpoints,
    memories,
    preferences,
    pruning,
    seats,
    states,
    timelines,
    trees,
)
from bot.store.db.interface import Database, Reader, write_alone
from bot.store.trees import Origin, ancestry
from bot.tasks import slices

MOVED = (
    "This story was played in another channel, so none of it is shown here. Write to go on; "
    "/story recap says where it had got to."
)


class StoryManager:
    """A player's stories as wholes: finding, resuming, adjusting and deleting them."""

    def __init__(
        self,
        db: Database,
        workers: TimelineWorkers,
        model_prefetch: ModelPrefetch,
        surface: Surface,
        presets: PresetLibrary,
        owns: Callable[[Realm], bool],
        events: Events,
    ) -> None:
        self._owns = owns
        self._events = events
        self._db = db
        self._workers = workers
        self._model_prefetch = model_prefetch
        self._presets = presets
        self._surface = surface

    async def here(self, actor: Actor, place_id: int) -> Timeline:
        async with self._db.read() as tx:
            return await as_player(tx, actor, place_id)

    async def owned(self, actor: Actor, place_id: int) -> Timeline:
        """An admin need not have played in a channel's story."""
        return await self._db.reading(as_owner, actor, place_id)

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
        async with self._workers.hold(timeline_id):
            async with self._db.write() as tx:
                timeline = await own_timeline(tx, actor, timeline_id)
                audience = await trees.last_audience(tx, timeline_id)
                moved = not place.private and audience not in (None, place.audience)
                pending = timeline.pending
                if (
                    timeline.place is None
                    and not pending
                    and unanswered(await recent(tx, timeline))
                ):
                    pending = PendingReply()  # its reply was dropped with the place
                if moved:
                    await timelines.set_moved(tx, timeline.id, new_id(), actor.user_id)
                timeline = await timelines.put_at(tx, timeline, place)
                for seat in await seats.seated(tx, timeline.id) if moved else ():
                    if seat.user_id != actor.user_id:
                        await seats.save(tx, timeline.id, seat.user_id, Standing.INVITED)
                await sit_down(tx, actor, timeline)
                await timelines.set_paused(tx, timeline.id, False)  # nothing there would say so
                await timelines.set_undelivered(tx, timeline.id, True)
                await timelines.owe(tx, timeline.id, None if moved else pending)
            if moved:
                await self._surface.tell(timeline, MOVED)
        self._model_prefetch.warm(timeline)
        return timeline

    async def adjust(
        self, actor: Actor, place_id: int, changes: Mapping[str, object], *, lasts: bool = True
    ) -> StorySettings:
        """What they choose for a story of their own is where their next one starts, if it lasts."""
        if "preset" in changes:
            name = await self._presets.name_typed(actor.realm, str(changes["preset"]))
            changes = {**changes, "preset": name}
        async with self._db.write() as tx:
            timeline = await (as_owner if changes else as_player)(tx, actor, place_id)
            settings = timeline.settings.changed(changes)
            if changes.get("joining") == "solo" and len((await setup_of(tx, timeline)).players) > 1:
                raise Refusal(
                    "Others play here. Remove them with /story leave, or branch off alone."
                )
            await timelines.set_settings(tx, timeline.id, settings)
            if "writes_first" in changes:
                await switch(tx, actor, timeline, on=settings.writes_first == "on")
            if (lasting := changes.keys() & LASTING) and lasts and not timeline.binding:
                chosen = {name: getattr(settings, name) for name in lasting}
                await preferences.save(tx, actor, (await preferences.get(tx, actor)).but(**chosen))
        self._events.settings_changed(replace(timeline, settings=settings))
        if (
            timeline.pending
            and timeline.settings.turns == "wait for all"
            and settings != timeline.settings
        ):
            async with self._workers.hold(timeline.id), self._db.write() as tx:
                if pending := (
                    await timelines.get(tx, timeline.id)
                ).pending:  # its wait is set afresh
                    await timelines.owe(tx, timeline.id, pending.but(not_before=0))
        return settings

    async def may_adjust(self, actor: Actor, place_id: int) -> bool:
        try:
            await self._db.reading(as_owner, actor, place_id)
        except NotAllowed:
            return False
        return True

    async def place_gone(self, realm: Realm, place_id: int) -> None:
        async with self._db.write() as tx:
            await timelines.vacate(tx, realm, place_id)

    async def take_up_unfinished(self, wanted: Callable[[Realm], bool] = lambda _: True) -> None:
        for timeline in await self._unfinished():
            if wanted(timeline.realm):
                self._workers.wake(timeline.id)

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

        in_view = not self._workers.unseen(timeline_id)
        async with self._workers.hold(timeline_id, patient=in_view):
            yield make_turns


@dataclass(frozen=True)
class Upgrade:
    old: int | None  # None: it is no one version
    new: int
    name: str
    changes: list[str]


class Upgrades:
    """A story stays on the versions that it began with, until its owner moves it on."""

    def __init__(self, db: Database, versions: Versions, workers: TimelineWorkers) -> None:
        self._db = db
        self._versions = versions
        self._workers = workers

    async def pending(self, actor: Actor, place_id: int) -> list[Upgrade]:
        async with self._db.read() as tx:
            timeline = await as_owner(tx, actor, place_id)
            setup, player = await setup_of(tx, timeline), player_in(timeline, actor)
        found = [await self._upgrade(actor, Card, each.version, player) for each in setup.cast]
        worlds = dict.fromkeys([setup.world_version, *(each.lorebook for each in setup.cast)])
        found += [await self._upgrade(actor, World, each) for each in worlds]
        found.append(await self._of_server_lore(actor, setup))
        if not any(found):
            raise Refusal("This story already has the current version of everyone in it.")
        return [upgrade for upgrade in found if upgrade]

    async def apply(self, actor: Actor, place_id: int) -> None:
        upgrades = {each.old: each for each in await self.pending(actor, place_id)}
        async with self._db.read() as tx:
            timeline = await as_owner(tx, actor, place_id)
            lead = _upgraded(await setup_of(tx, timeline), upgrades).character(
                timeline.character_id
            )
        card = (await self._versions.load(Card, lead.version)).definition if lead else None
        async with self._workers.hold(timeline.id), self._db.write() as tx:
            timeline = await take_in(tx, timeline.id)
            setup = await setup_of(tx, timeline)
            if card:
                settings = timeline.settings.but(cards_style=preferred_style(card))
                await timelines.set_settings(tx, timeline.id, settings)
            everywhere = tuple(each.version_id for each in await server_lore(tx, actor.realm))
            if (upgraded := _upgraded(setup, upgrades).but(server_lore=everywhere)) != setup:
                await change_setup(tx, timeline, actor, "the upgrade", upgraded)

    async def _of_server_lore(self, actor: Actor, setup: Setup) -> Upgrade | None:
        now = {each.id: each for each in await self._db.reading(server_lore, actor.realm)}
        changes = []
        for version_id in setup.server_lore:
            old = await self._versions.load(World, version_id)
            entry = now.pop(old.entry_id, None)
            if entry is None or entry.version_id != version_id:
                changes.append(f"{old.definition.name} {'changed' if entry else 'removed'}")
        changes += [f"{entry.name} added" for entry in now.values()]
        return Upgrade(None, 0, "The server's lore", changes) if changes else None

    async def _upgrade(
        self,
        actor: Actor,
        kind: type[Definition],
        version_id: int | None,
        player: int | None = None,
    ) -> Upgrade | None:
        if not version_id:
            return None
        old: Version[Definition] = await self._versions.load(kind, version_id)
        async with self._db.read() as tx:
            entry = await entry_for(tx, actor.realm, old.entry_id, player)
        if entry is None or entry.version_id == old.id:
            return None
        new = await self._versions.load(kind, entry.version_id)
        changes = await changes_between(self._db, old, new)
        name = new.definition.called if isinstance(new.definition, Card) else new.definition.name
        return Upgrade(old.id, new.id, name, changes)


def _upgraded(setup: Setup, upgrades: dict[int | None, Upgrade]) -> Setup:
    cast = [
        each.but(version=up.new, name=up.name) if (up := upgrades.get(each.version)) else each
        for each in setup.cast
    ]
    cast = [
        each.but(lorebook=up.new) if (up := upgrades.get(each.lorebook or 0)) else each
        for each in cast
    ]
    world = upgrades.get(setup.world_version or 0)
    return setup.but(cast=tuple(cast), world_version=world.new if world else setup.world_version)


class StoryDeletion:
    """Deleting a timeline, with the turns that were its alone."""

    def __init__(self, db: Database, workers: TimelineWorkers, events: Events) -> None:
        self._db = db
        self._workers = workers
        self._events = events

    async def consequence(self, timeline: Timeline) -> str:
        """What its owner should know before agreeing."""
        async with self._db.read() as tx:
            alone = len(await timelines.of_story(tx, timeline.story_id)) == 1
            followed = await states.sequels_to(tx, timeline)
        sequel = " Its sequel will no longer know what happened in it." if followed else ""
        if alone:
            return f"The whole story goes for good, with its takes and checkpoints.{sequel}"
        rest = "The story's other branches and its checkpoints stay."
        return f"This branch goes for good. {rest}{sequel}"

    async def delete(self, actor: Actor, timeline_id: int) -> None:
        async with self._db.read() as tx:  # before a reply under way is withdrawn
            await own_timeline(tx, actor, timeline_id)
        async with self._workers.hold(timeline_id):
            async with self._db.read() as tx:
                timeline = await own_timeline(tx, actor, timeline_id)
            await delete_timelines(self._db, timeline.story_id, [timeline])
        self._events.timeline_changed(timeline)


async def delete_timelines(
    db: Database, story_id: int, going: Sequence[Timeline]
) -> list[Timeline]:
    """Deletes those timelines, and the story once it has none. Returns the ones that are left.

    A long story takes many transactions. It is out of reach from when its timeline goes.
    With none `going`, this finishes a deletion that was cut short.
    """
    async with db.read() as tx:
        staying = [t for t in await timelines.of_story(tx, story_id) if t.id not in _ids(going)]
        if staying and not going and not await pruning.is_under_way(tx, story_id):
            return staying
        wanted = await _turns_in_use(tx, staying)
        origins = await pruning.origins(tx, story_id)
        messages = await pruning.messages(tx, list(_ids(going)))
        heir = await pruning.heir(tx, going[0], list(_ids(staying))) if going else None
    unwanted = _turns_to_delete(origins, going, staying, wanted)

    async for some in slices(messages):
        async with write_alone(db) as tx:
            await pruning.drop_messages(tx, some)
    if heir:
        orphans = [t for t, o in origins.items() if o.written_in in _ids(going)]
        async for some in slices([each for each in orphans if each not in unwanted]):
            async with write_alone(db) as tx:
                await pruning.set_written_in(tx, some, heir)
    for timeline in going:
        async with write_alone(db) as tx:
            await timelines.delete(tx, timeline, heir)
            await pruning.begin(tx, story_id)
            await memories.let_go(tx, story_id, unwanted)
    async for some in slices(sorted(unwanted, reverse=True)):  # children go first
        async with write_alone(db) as tx:
            held = await _turns_in_use(tx, await timelines.of_story(tx, story_id))
            await pruning.drop_leaves(tx, story_id, [each for each in some if each not in held])
    async with write_alone(db) as tx:
        await pruning.drop_unused(tx, story_id)
    if going:
        await drop_left_over(db, going[0])
    return staying


def _ids(among: Iterable[Timeline]) -> set[int]:
    return {each.id for each in among}


async def _turns_in_use(tx: Reader, staying: Sequence[Timeline]) -> set[int]:
    """The turns that their heads, their redo and the story's checkpoints name."""
    saved = await checkpoints.of_story(tx, staying[0].story_id) if staying else []
    return {head for t in staying for head in (t.head_id, *t.redo)} | {c.turn_id for c in saved}


def _turns_to_delete(
    origins: Mapping[int, Origin],
    going: Sequence[Timeline],
    staying: Sequence[Timeline],
    wanted: set[int],
) -> set[int]:
    """A take or an undone turn of a timeline that stays is that timeline's, whoever holds it."""
    if not staying:
        return set(origins)
    homes: set[int | None] = {*_ids(staying)}
    first = min([*going, *staying], key=lambda each: each.id)  # an import's turns are its owner's
    if not going or first.owner_id != going[0].owner_id:
        homes.add(None)
    kept = ancestry(origins, [*wanted, *(t for t, o in origins.items() if o.written_in in homes)])
    heads = [head for each in going for head in (each.head_id, *each.redo)]
    unwanted = ancestry(origins, heads or origins) - kept
    for turn_id, origin in origins.items():
        if origin.parent_id in unwanted:
            unwanted.add(turn_id)
    return unwanted
