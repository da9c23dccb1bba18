"""Credits for extras: granted or refilled, shown before they are spent, refunded on failure."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from bot.domain.base import new_id
from bot.domain.budgets import Ledger, Quote, credits_told, period
from bot.domain.realms import UNSHARDED, Actor, Realm, Shards
from bot.engine.access import require_admin
from bot.errors import Refusal
from bot.store import audit, credits, spending
from bot.store.db.interface import Database, Reader, Writer

MAX_AMOUNT = 1_000_000
ENTRIES_SHOWN = 10


class Credits:
    def __init__(self, db: Database, daily: int) -> None:
        self._db = db
        self._daily = daily

    async def refund_unfinished(self, shards: Shards = UNSHARDED) -> None:
        """At start: what was paid for before a crash was never delivered."""
        async with self._db.write() as tx:
            for entry_id in await credits.held(tx, shards):
                await credits.release(tx, entry_id, refund=True)

    async def quote(self, actor: Actor, extra: str, price: int) -> Quote:
        """Refuses if the actor cannot pay. `extra` is the bot's word for it, such as "picture"."""
        async with self._db.write() as tx:
            balance = await self._balance(tx, actor.realm, actor.user_id)
        if price > balance:
            raise _too_dear(extra, price, balance)
        return Quote(extra, price, balance)

    @asynccontextmanager
    async def spending(self, actor: Actor, extra: str, price: int) -> AsyncIterator[int]:
        """Takes the price on entry, and gives it back unless the block ends well.

        It yields the hold, for a caller that releases it together with storing what was bought.
        """
        if price < 0:
            raise ValueError("a price cannot be negative")
        hold, delivered = new_id(), False
        try:
            async with self._db.write() as tx:
                balance = await self._balance(tx, actor.realm, actor.user_id)
                hold = new_id()  # after any refill, since the ledger is in order of ids
                if price and not await credits.change(
                    tx, actor.realm, actor.user_id, -price, extra, hold
                ):
                    raise _too_dear(extra, price, balance)
            yield hold
            delivered = True
        finally:
            await asyncio.shield(self._release(hold, refund=not delivered))

    async def ledger(self, actor: Actor, user_id: int | None = None) -> Ledger:
        """The actor's own, or for an admin any member's."""
        user_id = user_id or actor.user_id
        async with self._db.write() as tx:
            if user_id != actor.user_id:
                await require_admin(tx, actor)
            return Ledger(
                await self._balance(tx, actor.realm, user_id),
                await self._refill(tx, actor.realm),
                await credits.entries(tx, actor.realm, user_id, ENTRIES_SHOWN),
            )

    async def grant(self, actor: Actor, user_id: int, amount: int) -> None:
        """A negative amount takes credits away."""
        async with self._db.write() as tx:
            await require_admin(tx, actor)
            if not 0 < abs(amount) <= MAX_AMOUNT:
                raise Refusal(f"Grant or take from 1 to {MAX_AMOUNT:,} credits at a time.")
            balance = await self._balance(tx, actor.realm, user_id)
            reason = "granted by an admin" if amount > 0 else "taken by an admin"
            if not await credits.change(tx, actor.realm, user_id, amount, reason):
                raise Refusal(f"They have only {credits_told(balance)}, so take no more than that.")
            await audit.record(tx, actor, "changed credits", f"<@{user_id}>: {amount:+,}")

    async def set_refill(self, actor: Actor, level: int | None) -> int:
        """Returns the refill in force. With None, it only reads."""
        async with self._db.write() as tx:
            await require_admin(tx, actor)
            if level is not None:
                if not 0 <= level <= MAX_AMOUNT:
                    raise Refusal(f"The refill runs from 0 to {MAX_AMOUNT:,} credits.")
                rules = await spending.rules(tx, actor.realm)
                await spending.save_rules(tx, actor.realm, rules.but(daily_credits=level))
                await audit.record(tx, actor, "set the daily refill", credits_told(level))
            return await self._refill(tx, actor.realm)

    async def _refill(self, tx: Reader, realm: Realm) -> int:
        level = (await spending.rules(tx, realm)).daily_credits
        return self._daily if level is None else level

    async def _balance(self, tx: Writer, realm: Realm, user_id: int) -> int:
        level = await self._refill(tx, realm)
        return await credits.refill(tx, realm, user_id, level, period("daily", time.time()))

    async def _release(self, hold: int, *, refund: bool) -> None:
        async with self._db.write() as tx:
            await credits.release(tx, hold, refund=refund)


def _too_dear(extra: str, price: int, balance: int) -> Refusal:
    return Refusal(
        f"That {extra} costs {credits_told(price)}, and you have {balance:,}. An admin can grant "
        "more, and /usage shows any refill. Playing costs none."
    )
