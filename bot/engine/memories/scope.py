"""Which of a player's memories a story can use, and letting in the rest."""

import zlib
from dataclasses import dataclass

from bot.domain.memories import Memory
from bot.domain.realms import Actor
from bot.engine.access import as_player
from bot.engine.memories.manage import MemoryManager
from bot.engine.memories.select import is_alone, recallable
from bot.engine.surface import Surface
from bot.engine.turns import setup_of
from bot.store import memories, timelines
from bot.store.db.interface import Database

OFFERED = 6  # memories, which are shown whole enough to be approved


@dataclass(frozen=True)
class Scope:
    """Of what the story's characters remember of one player."""

    characters: dict[int, str]
    usable: set[int]  # by their ids
    outside: list[Memory]  # they wait to be kept, or were told in front of other readers
    of_other_personas: int
    takes_sharing: bool  # to let those in, the player must consent to this story's readers

    @property
    def offered(self) -> list[Memory]:
        """Those that wait come first, since none is kept unseen. Then the latest."""
        return sorted(self.outside, key=lambda each: (each.latest.kept, -each.number))[:OFFERED]

    @property
    def mark(self) -> int:
        """By which a press is known to answer this offer, and not an older one."""
        told = [(each.id, each.text, each.latest.kept) for each in self.outside]
        return zlib.crc32(ascii((told, self.takes_sharing)).encode())


class Scopes:
    def __init__(self, db: Database, manager: MemoryManager, surface: Surface) -> None:
        self._db = db
        self._manager = manager
        self._surface = surface

    async def at(self, actor: Actor, place_id: int) -> Scope | None:
        """None unless they play in a story there."""
        async with self._db.read() as tx:
            timeline = await timelines.at_place(tx, actor.realm, place_id)
            setup = await setup_of(tx, timeline) if timeline else None
        if not (timeline and setup and (player := setup.player(actor.user_id))):
            return None
        cast = {each.id: each.name for each in setup.cast}
        own = [m for m in await self._manager.all(actor, place_id) if m.characters.keys() & cast]
        heard, outside, others = set[int](), [], 0
        for character_id in cast if own else ():
            told = await recallable(
                self._db, self._surface, timeline, setup, character_id, timeline.depth
            )
            heard |= {t.memory_id for t in told if t.owner.user_id == actor.user_id}
        for each in (each for each in own if each.id not in heard):
            if each.latest.owner.persona_id != player.persona.identity:
                others += 1
            elif not each.replaced:
                outside.append(each)
        audience = timeline.place.audience if timeline.place else None
        takes_sharing = (
            any(each.latest.audience != audience for each in outside)
            and not await self._db.reading(memories.consents, timeline, actor.user_id)
            and not await is_alone(self._db, self._surface, timeline, setup)
        )
        return Scope(cast, heard, outside, others, takes_sharing)

    async def let_in(self, actor: Actor, place_id: int, mark: int) -> Scope | None:
        """Returns the offer that was taken. If it is no longer the one so marked, does nothing."""
        await self._db.reading(as_player, actor, place_id)
        scope = await self.at(actor, place_id)
        if not (scope and scope.outside and scope.mark == mark):
            return None
        await self._manager.keep(actor, [each.id for each in scope.offered])
        if scope.takes_sharing:
            async with self._db.write() as tx:
                timeline = await as_player(tx, actor, place_id)
                await memories.set_consent(tx, timeline, actor.user_id, True)
        return scope
