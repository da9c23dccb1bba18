"""Balances of credits. Every change of one is an entry in its ledger."""

import time

from bot.domain.base import new_id
from bot.domain.budgets import LedgerEntry
from bot.domain.realms import Realm, Shards
from bot.store.db.interface import Reader, Writer

_OWN = "realm = ? AND user_id = ?"


async def refill(tx: Writer, realm: Realm, user_id: int, level: int, today: str) -> int:
    """Tops the balance up to `level`, once a day, and returns it."""
    await tx.run(
        """INSERT INTO credit_balances (realm, user_id, balance, refilled_on)
           VALUES (?, ?, 0, '') ON CONFLICT DO NOTHING""",
        realm,
        user_id,
    )
    due = level and await tx.run(
        f"UPDATE credit_balances SET refilled_on = ? WHERE {_OWN} AND refilled_on < ?",
        *(today, realm, user_id, today),
    )
    balance: int = await tx.value(
        f"SELECT balance FROM credit_balances WHERE {_OWN}", realm, user_id
    )
    if due and balance < level:
        await change(tx, realm, user_id, level - balance, "daily refill")
        return level
    return balance


async def change(
    tx: Writer, realm: Realm, user_id: int, amount: int, reason: str, held_as: int | None = None
) -> bool:
    """False, with nothing changed, if the balance would fall below zero."""
    changed = await tx.run(
        f"UPDATE credit_balances SET balance = balance + ? WHERE {_OWN} AND balance + ? >= 0",
        *(amount, realm, user_id, amount),
    )
    if changed:
        await tx.run(
            """INSERT INTO credit_entries (id, realm, user_id, at, amount, reason, held)
               VALUES (?, ?, ?, ?, ?, ?, ?)""",
            *(held_as or new_id(), realm, user_id, time.time(), amount, reason, int(bool(held_as))),
        )
    return bool(changed)


async def release(tx: Writer, entry_id: int, *, refund: bool) -> None:
    """Ends a hold, if there is one."""
    row = await tx.one(
        "UPDATE credit_entries SET held = 0 WHERE id = ? AND held = 1 "
        "RETURNING realm, user_id, amount, reason",
        entry_id,
    )
    if row and refund:
        await change(tx, row["realm"], row["user_id"], -row["amount"], f"{row['reason']} refunded")


async def held(tx: Reader, shards: Shards) -> list[int]:
    rows = await tx.all("SELECT id, realm FROM credit_entries WHERE held = 1")
    return [row["id"] for row in rows if shards.owns(row["realm"])]


async def entries(tx: Reader, realm: Realm, user_id: int, limit: int) -> list[LedgerEntry]:
    rows = await tx.all(
        f"SELECT at, amount, reason FROM credit_entries WHERE {_OWN} ORDER BY id DESC LIMIT ?",
        *(realm, user_id, limit),
    )
    return [LedgerEntry(row["at"], row["amount"], row["reason"]) for row in rows]
