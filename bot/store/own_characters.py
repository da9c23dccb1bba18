"""Members' characters as their makers have them. What a server is offered is in `catalogue`."""

import json
from collections.abc import Collection
from dataclasses import dataclass, replace

from bot.domain.catalogue import Entry, Own, Sanction
from bot.domain.realms import Realm
from bot.store import catalogue
from bot.store.db.interface import Reader, Row, Writer, marks

_OWN = """
    SELECT entries.*, versions.id AS version_id, name, tagline, tags, picture,
           own_retired AS retired, sanction, world_id,
           CASE WHEN listings.retired = 0 THEN listings.version_id END AS shared_version_id
    FROM entries
    JOIN listings ON listings.entry_id = entries.id AND listings.realm = entries.realm
    JOIN versions ON versions.id = own_version_id
    WHERE entries.realm = ?"""
_IN_A_STORY = """
    EXISTS (SELECT 1 FROM stories JOIN setups ON story_id = stories.id
            WHERE stories.realm = entries.realm AND (character_id = entries.id
                OR setup LIKE '%"character_id":' || CAST(entries.id AS TEXT) || ',%'))"""


def _entry(row: Row) -> Entry:
    return replace(catalogue.from_row(row), own=Own(row["shared_version_id"], row["sanction"]))


async def of_maker(tx: Reader, realm: Realm, user_id: int) -> list[Entry]:
    """Retired ones too."""
    return [_entry(row) for row in await tx.all(f"{_OWN} AND owner_id = ?", realm, user_id)]


async def get(tx: Reader, realm: Realm, entry_id: int) -> Entry | None:
    """Whoever made it, so check `owner_id` before showing it."""
    row = await tx.one(f"{_OWN} AND entries.id = ?", realm, entry_id)
    return None if row is None else _entry(row)


async def make_current(tx: Writer, realm: Realm, entry_id: int, version_id: int) -> None:
    await tx.run(
        """INSERT INTO listings (realm, entry_id, own_version_id) VALUES (?, ?, ?)
           ON CONFLICT (realm, entry_id)
           DO UPDATE SET own_version_id = excluded.own_version_id, own_retired = 0""",
        *(realm, entry_id, version_id),
    )


async def retire(tx: Writer, entry_id: int) -> None:
    await tx.run("UPDATE listings SET own_retired = 1 WHERE entry_id = ?", entry_id)


async def offer(tx: Writer, entry_id: int, version_id: int) -> None:
    """Makes that version the server's."""
    await tx.run("UPDATE versions SET private = 0 WHERE id = ?", version_id)
    await tx.run(
        "UPDATE listings SET version_id = ?, retired = 0, sanction = '' WHERE entry_id = ?",
        *(version_id, entry_id),
    )


async def unshare(tx: Writer, entry_id: int) -> None:
    await tx.run("UPDATE listings SET version_id = NULL WHERE entry_id = ?", entry_id)


async def take_down(tx: Writer, entry_id: int, sanction: Sanction) -> None:
    """Admins still find what was shared among the retired. A bar is not lessened."""
    await tx.run(
        """UPDATE listings SET retired = 1,
               sanction = CASE WHEN sanction = 'barred' THEN sanction ELSE ? END
           WHERE entry_id = ?""",
        *(sanction, entry_id),
    )


async def take_down_all_blocked(tx: Writer) -> None:
    """For a restored backup, which is given the blocks that were made since."""
    await tx.run(
        """UPDATE listings SET retired = 1, sanction = 'removed'
           WHERE version_id IS NOT NULL AND sanction = '' AND entry_id IN (
               SELECT id FROM entries
               JOIN blocks ON blocks.realm = entries.realm AND user_id = owner_id)"""
    )


async def blocked_makers(tx: Reader) -> list[tuple[Realm, int]]:
    rows = await tx.all(
        """SELECT DISTINCT blocks.realm, user_id FROM blocks
           JOIN entries ON entries.realm = blocks.realm AND owner_id = user_id"""
    )
    return [(row[0], row[1]) for row in rows]


async def ever_shared(tx: Reader, realm: Realm, user_id: int) -> list[int]:
    """Deleted ones too, since stories may still have them."""
    rows = await tx.all(
        """SELECT DISTINCT entries.id FROM entries JOIN versions ON entry_id = entries.id
           WHERE entries.realm = ? AND owner_id = ? AND kind = 'character' AND private = 0""",
        *(realm, user_id),
    )
    return [row[0] for row in rows]


@dataclass(frozen=True)
class Played:
    """A version of a member's character that the server does not vouch for."""

    version_id: int
    name: str
    maker_id: int | None  # None: they have erased their data
    private: bool
    sanction: Sanction
    maker_blocked: bool


async def unofficial(tx: Reader, version_ids: Collection[int]) -> list[Played]:
    """Those of them that were never shared, or have been taken down."""
    ids = list(version_ids)
    rows = await tx.all(
        f"""SELECT versions.id, name, owner_id, private, sanction, blocks.user_id
            FROM versions JOIN entries ON entries.id = versions.entry_id
            JOIN listings ON listings.entry_id = entries.id AND listings.realm = entries.realm
            LEFT JOIN blocks ON blocks.realm = entries.realm AND blocks.user_id = owner_id
            WHERE versions.id IN ({marks(ids)}) AND (private = 1 OR sanction <> '')""",
        *ids,
    )
    return [Played(r[0], r[1], r[2], bool(r[3]), r[4], r[5] is not None) for r in rows]


async def has_anothers(tx: Reader, story_id: int, user_id: int) -> bool:
    """Whether the story has had, in any branch, a character that is private to somebody else."""
    return bool(
        await tx.value(
            """SELECT 1 FROM stories JOIN entries ON entries.realm = stories.realm
               JOIN versions ON entry_id = entries.id
               WHERE stories.id = ? AND owner_id <> ? AND private = 1 AND EXISTS (
                   SELECT 1 FROM setups WHERE story_id = stories.id
                   AND setup LIKE '%"version":' || CAST(versions.id AS TEXT) || ',%')
               LIMIT 1""",
            *(story_id, user_id),
        )
    )


async def hidden_from(tx: Reader, realm: Realm, user_id: int) -> set[int]:
    """The versions that are private to somebody else."""
    rows = await tx.all(
        """SELECT versions.id FROM versions JOIN entries ON entries.id = entry_id
           WHERE versions.realm = ? AND private = 1 AND COALESCE(owner_id, 0) <> ?""",
        *(realm, user_id),
    )
    return {row[0] for row in rows}


async def first_name(tx: Reader, entry_id: int) -> str | None:
    """For one that a player has met, whatever has become of it."""
    name: str | None = await tx.value(
        "SELECT name FROM versions WHERE entry_id = ? ORDER BY private, id LIMIT 1", entry_id
    )
    return name


async def maker_of(tx: Reader, entry_id: int) -> int | None:
    maker_id: int | None = await tx.value("SELECT owner_id FROM entries WHERE id = ?", entry_id)
    return maker_id


# Deleting. Stories pin versions, so one that a story has only leaves every list until that goes.


async def delete(tx: Writer, entry_id: int) -> None:
    await tx.run("DELETE FROM drafts WHERE entry_id = ?", entry_id)
    await tx.run(
        "UPDATE listings SET version_id = NULL, own_version_id = NULL WHERE entry_id = ?", entry_id
    )


async def left_over(tx: Reader, realm: Realm) -> list[int]:
    """Those that were deleted, and are in no story."""
    rows = await tx.all(
        f"""SELECT id FROM entries JOIN listings ON entry_id = id
            WHERE entries.realm = ? AND owner_id IS NOT NULL AND own_version_id IS NULL
            AND version_id IS NULL AND NOT {_IN_A_STORY}""",
        realm,
    )
    return [row[0] for row in rows]


async def is_in_a_story(tx: Reader, entry_id: int) -> bool:
    return bool(await tx.value(f"SELECT 1 FROM entries WHERE id = ? AND {_IN_A_STORY}", entry_id))


async def drop(tx: Writer, entry_id: int) -> None:
    """Realms share pictures, so write alone."""
    rows = await tx.all(
        """SELECT picture FROM versions WHERE entry_id = ? AND picture IS NOT NULL
           UNION SELECT version_pictures.picture
           FROM versions JOIN version_pictures ON version_id = id WHERE entry_id = ?""",
        *(entry_id, entry_id),
    )
    for table in ("drafts", "listings", "versions"):
        await tx.run(f"DELETE FROM {table} WHERE entry_id = ?", entry_id)
    await tx.run("DELETE FROM entries WHERE id = ?", entry_id)
    if pictures := [row[0] for row in rows]:
        await tx.run(
            f"""DELETE FROM pictures WHERE hash IN ({marks(pictures)})
                AND hash NOT IN (SELECT picture FROM versions WHERE picture IS NOT NULL)
                AND hash NOT IN (SELECT picture FROM version_pictures)""",
            *pictures,
        )


async def erase(tx: Writer, entry_id: int) -> None:
    """Others' stories stay playable: with what was shared, and with the name of what was not."""
    if not await is_in_a_story(tx, entry_id):
        await drop(tx, entry_id)
        return
    await tx.run("UPDATE entries SET owner_id = NULL WHERE id = ?", entry_id)
    await tx.run(
        "UPDATE listings SET retired = 1, own_version_id = NULL WHERE entry_id = ?", entry_id
    )
    for row in await tx.all(
        "SELECT id, name, realm FROM versions WHERE entry_id = ? AND private = 1", entry_id
    ):
        await _erase_version(tx, row[0], row[1], row[2])


async def _erase_version(tx: Writer, version_id: int, name: str, realm: Realm) -> None:
    if not await tx.value(
        """SELECT 1 FROM stories JOIN setups ON story_id = stories.id
           WHERE realm = ? AND setup LIKE ? LIMIT 1""",
        *(realm, f'%"version":{version_id},%'),
    ):
        await tx.run("DELETE FROM versions WHERE id = ?", version_id)
        return
    await tx.run("DELETE FROM version_pictures WHERE version_id = ?", version_id)
    await tx.run("UPDATE index_entries SET version_id = NULL WHERE version_id = ?", version_id)
    await tx.run(
        """UPDATE versions SET definition = ?, tagline = '', tags = '[]', picture = NULL,
               file_name = NULL, file_digest = NULL, file_marks = NULL WHERE id = ?""",
        *(json.dumps({"name": name}), version_id),
    )
