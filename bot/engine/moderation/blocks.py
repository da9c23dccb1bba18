"""Keeping a user from playing in one realm, and reading what admins have done there."""

from collections.abc import Callable
from contextlib import suppress

from bot.domain.messages import check_length
from bot.domain.realms import Actor, Realm
from bot.domain.reports import MAX_REASON
from bot.engine.access import require_admin, require_welcome
from bot.engine.moderation.take_down import take_down_characters, unbind_characters
from bot.engine.stories.bindings import Bindings
from bot.engine.stories.players import Pauses
from bot.errors import GreenroomError, Refusal
from bot.store import audit, blocks, bookmarks, own_characters
from bot.store.audit import AuditEntry
from bot.store.blocks import Block
from bot.store.db.interface import Database, Writer

DEEDS_SHOWN = 300


class Blocks:
    def __init__(self, db: Database, pauses: Pauses, bindings: Bindings) -> None:
        self._db = db
        self._pauses = pauses
        self._bindings = bindings

    async def admit(self, actor: Actor) -> None:
        """For a command whose use case is not told who asks, such as browsing the catalogue."""
        async with self._db.read() as tx:
            await require_welcome(tx, actor)

    async def block(self, actor: Actor, user_id: int, reason: str = "") -> list[int]:
        """Returns the bound channels that have lost a character of theirs."""
        reason = " ".join(check_length(reason, MAX_REASON).split())
        async with self._db.write() as tx:
            await require_admin(tx, actor)
            if not await block(tx, actor, user_id, reason):
                raise Refusal("They are already blocked. /admin unblock lifts that.")
        return await self.follow_up(actor, user_id)

    async def follow_up(self, actor: Actor, user_id: int) -> list[int]:
        """What a block does to stories, once it has been committed."""
        await self._pauses.stop_waiting_for(actor.realm, user_id)
        return await unbind_characters(self._db, self._bindings, actor, user_id)

    async def catch_up(self, bot_id: int, owns: Callable[[Realm], bool]) -> None:
        """At the start. An upgrade, a restore or a crash may have left their characters bound."""
        with suppress(GreenroomError):  # until the next start, those channels say what is wrong
            for realm, user_id in await self._db.reading(own_characters.blocked_makers):
                if owns(realm):
                    actor = Actor(realm, bot_id, "Greenroom")
                    await unbind_characters(self._db, self._bindings, actor, user_id)

    async def unblock(self, actor: Actor, user_id: int) -> None:
        async with self._db.write() as tx:
            await require_admin(tx, actor)
            if not await blocks.lift(tx, actor.realm, user_id):
                raise Refusal("They are not blocked. /admin unblock alone lists those who are.")
            await bookmarks.begin_anew_for(tx, user_id, actor.realm)
            await audit.record(tx, actor, "unblock", f"<@{user_id}>")

    async def all(self, actor: Actor) -> list[Block]:
        async with self._db.read() as tx:
            await require_admin(tx, actor)
            return await blocks.of_realm(tx, actor.realm)

    async def audit_log(self, actor: Actor, by: int | None = None) -> list[AuditEntry]:
        async with self._db.read() as tx:
            await require_admin(tx, actor)
            return await audit.latest(tx, actor.realm, DEEDS_SHOWN, by)


async def block(tx: Writer, actor: Actor, user_id: int, reason: str) -> bool:
    """False if they were blocked already. The caller checks the actor's right."""
    if user_id == actor.user_id:
        raise Refusal("That would block you yourself. Nothing was changed.")
    if added := await blocks.add(tx, actor.realm, user_id, reason):
        await audit.record(tx, actor, "block", f"<@{user_id}>" + (f": {reason}" if reason else ""))
        await take_down_characters(tx, actor, user_id)
    return added
