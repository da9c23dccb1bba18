"""A story stays on the versions that it began with, until its owner moves it on."""

from dataclasses import dataclass

from bot.domain.cards_card import Card, World
from bot.domain.catalogue import Definition, Version
from bot.domain.realms import Actor
from bot.domain.setups import Setup
from bot.engine.access import as_owner
from bot.engine.catalogue.versions import Versions
from bot.engine.catalogue.versions_changes import changes_between
from bot.engine.reply.worker import Conversations
from bot.engine.turns import change_setup, setup_of, take_in
from bot.errors import Refusal
from bot.store import catalogue
from bot.store.db.interface import Database


@dataclass(frozen=True)
class Upgrade:
    old: int
    new: int
    name: str
    changes: list[str]


class Upgrades:
    def __init__(self, db: Database, versions: Versions, conversations: Conversations) -> None:
        self._db = db
        self._versions = versions
        self._conversations = conversations

    async def pending(self, actor: Actor, place_id: int) -> list[Upgrade]:
        async with self._db.read() as tx:
            setup = await setup_of(tx, await as_owner(tx, actor, place_id))
        found = [await self._upgrade(actor, Card, each.version) for each in setup.cast]
        found.append(await self._upgrade(actor, World, setup.world_version))
        if not any(found):
            raise Refusal("This story already has the current version of everyone in it.")
        return [upgrade for upgrade in found if upgrade]

    async def apply(self, actor: Actor, place_id: int) -> None:
        upgrades = {each.old: each for each in await self.pending(actor, place_id)}
        async with self._db.read() as tx:
            timeline = await as_owner(tx, actor, place_id)
        async with self._conversations.hold(timeline.id), self._db.write() as tx:
            timeline = await take_in(tx, timeline.id)
            setup = await setup_of(tx, timeline)
            if (upgraded := _upgraded(setup, upgrades)) != setup:
                await change_setup(tx, timeline, actor, "the upgrade", upgraded)

    async def _upgrade(
        self, actor: Actor, kind: type[Definition], version_id: int | None
    ) -> Upgrade | None:
        if not version_id:
            return None
        old: Version[Definition] = await self._versions.load(kind, version_id)
        async with self._db.read() as tx:
            entry = await catalogue.entry(tx, actor.realm, old.entry_id)
        if entry is None or entry.version_id == old.id:
            return None
        new = await self._versions.load(kind, entry.version_id)
        changes = await changes_between(self._db, old, new)
        name = new.definition.called if isinstance(new.definition, Card) else new.definition.name
        return Upgrade(old.id, new.id, name, changes)


def _upgraded(setup: Setup, upgrades: dict[int, Upgrade]) -> Setup:
    cast = [
        each.but(version=up.new, name=up.name) if (up := upgrades.get(each.version)) else each
        for each in setup.cast
    ]
    world = upgrades.get(setup.world_version or 0)
    return setup.but(cast=tuple(cast), world_version=world.new if world else setup.world_version)
