"""Players' own lorebooks. They are entries that no catalogue lists, each with its versions."""

from bot.domain.base import new_id
from bot.domain.names import name_key
from bot.domain.realms import Actor
from bot.store import catalogue
from bot.store.catalogue import Frozen
from bot.store.db.interface import Reader, Writer
from bot.store.trees import Pinned


async def of_user(tx: Reader, actor: Actor) -> list[Pinned]:
    """Every version, the latest last."""
    rows = await tx.all(
        """SELECT versions.id, entry_id, name, hash
           FROM entries JOIN versions ON entry_id = entries.id
           WHERE entries.realm = ? AND kind = 'lorebook' AND owner_id = ? ORDER BY versions.id""",
        *(actor.realm, actor.user_id),
    )
    return [Pinned(row[0], row[1], row[2], row[3]) for row in rows]


async def add(tx: Writer, actor: Actor, frozen: Frozen) -> int:
    """As a version of their book of that name, if they have one. Returns the version."""
    same = [
        each for each in await of_user(tx, actor) if name_key(each.name) == name_key(frozen.name)
    ]
    entry_id = same[0].entry_id if same else new_id()
    if not same:
        await tx.run(
            "INSERT INTO entries (id, realm, kind, owner_id) VALUES (?, ?, 'lorebook', ?)",
            *(entry_id, actor.realm, actor.user_id),
        )
    return await catalogue.add_version(tx, actor.realm, entry_id, frozen, actor.user_id)
