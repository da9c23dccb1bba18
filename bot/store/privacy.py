"""Opt-outs, servers that have removed the bot, and purges that are still to be done."""

from typing import Literal, get_args

from bot.domain.base import new_id
from bot.domain.realms import Realm, Shards
from bot.store.db.interface import Reader, Writer
from bot.store.personal_data import OF_REALM

Files = Literal["database", "index", "backups"]


async def opted_out(tx: Reader, user_id: int) -> bool:
    return bool(await tx.value("SELECT 1 FROM optouts WHERE user_id = ?", user_id))


async def opt_out(tx: Writer, user_id: int) -> None:
    """They leave their seats. A removal from a story stands, or opting out would lift it."""
    await tx.run("INSERT INTO optouts (user_id) VALUES (?) ON CONFLICT DO NOTHING", user_id)
    await tx.run("DELETE FROM seats WHERE user_id = ? AND standing <> 'declined'", user_id)
    await tx.run("DELETE FROM writing_first WHERE user_id = ?", user_id)


async def opt_in(tx: Writer, user_id: int) -> bool:
    """Whether they had opted out."""
    return bool(await tx.run("DELETE FROM optouts WHERE user_id = ?", user_id))


async def timelines_owned(tx: Reader, user_id: int) -> list[int]:
    """In every realm."""
    return [row[0] for row in await tx.all("SELECT id FROM timelines WHERE owner_id = ?", user_id)]


async def servers(tx: Reader) -> set[Realm]:
    """Those of which anything is stored."""
    selects = (f"SELECT realm FROM {table} WHERE realm LIKE 'server:%'" for table in OF_REALM)
    return {row[0] for row in await tx.all(" UNION ".join(selects))}


async def note_departure(tx: Writer, realm: Realm, at: float) -> bool:
    """False if it is already known, in which case the earlier time stands."""
    return bool(
        await tx.run(
            "INSERT INTO departures (realm, at) VALUES (?, ?) ON CONFLICT DO NOTHING", realm, at
        )
    )


async def cancel_departure(tx: Writer, realm: Realm) -> None:
    await tx.run("DELETE FROM departures WHERE realm = ?", realm)


async def departed(tx: Reader, before: float) -> list[Realm]:
    rows = await tx.all("SELECT realm FROM departures WHERE at <= ? ORDER BY at", before)
    return [row[0] for row in rows]


async def stories_in(tx: Reader, realm: Realm, limit: int) -> list[int]:
    rows = await tx.all("SELECT id FROM stories WHERE realm = ? LIMIT ?", realm, limit)
    return [row[0] for row in rows]


async def idle_stories(tx: Reader, shards: Shards, since: float, limit: int) -> list[int]:
    """Those with no branch played since then. A bound channel is an admin's setting, and stays."""
    rows = await tx.all(
        """SELECT story_id, realm FROM timelines GROUP BY story_id, realm
           HAVING MAX(played_at) < ? AND COUNT(binding) = 0""",
        since,
    )
    return [row[0] for row in rows if shards.owns(row[1])][:limit]


async def abandoned_stories(tx: Reader, shards: Shards) -> list[int]:
    """Those that a stop left half deleted, or half imported."""
    rows = await tx.all(
        """SELECT id, realm FROM stories
           WHERE pruning = 1 OR NOT EXISTS (SELECT 1 FROM timelines WHERE story_id = stories.id)"""
    )
    return [row[0] for row in rows if shards.owns(row[1])]


async def ask_for_purge(tx: Writer, *only: Files) -> None:
    await tx.run_many(
        """INSERT INTO purges (files, asked)
           VALUES (?, ?) ON CONFLICT (files) DO UPDATE SET asked = excluded.asked""",
        [(files, new_id()) for files in only or get_args(Files)],
    )


async def purges(tx: Reader) -> dict[Files, int]:
    return {row[0]: row[1] for row in await tx.all("SELECT files, asked FROM purges")}


async def purged(tx: Writer, files: Files, asked: int) -> None:
    """A request that came meanwhile stands."""
    await tx.run("DELETE FROM purges WHERE files = ? AND asked = ?", files, asked)
