"""How much one member has stored in one realm."""

from bot.domain.base import DAY
from bot.domain.realms import Actor
from bot.store import turns
from bot.store.db.interface import Reader, Writer

PATH_BYTES = 24  # for each turn of each timeline
TURN_BYTES = 250  # besides its words


async def stories(tx: Reader, actor: Actor) -> int:
    sql = "SELECT COUNT(DISTINCT story_id) FROM timelines WHERE realm = ? AND owner_id = ?"
    return int(await tx.value(sql, actor.realm, actor.user_id))


async def imports_since(tx: Reader, actor: Actor, since: float) -> list[float]:
    """When each was made, oldest first."""
    rows = await tx.all(
        "SELECT at FROM imports WHERE realm = ? AND user_id = ? AND at > ? ORDER BY at",
        *(actor.realm, actor.user_id, since),
    )
    return [row[0] for row in rows]


async def add_import(tx: Writer, actor: Actor, story_id: int, size: int, now: float) -> None:
    await tx.run(
        "INSERT INTO imports (story_id, realm, user_id, at, bytes) VALUES (?, ?, ?, ?, ?)",
        *(story_id, actor.realm, actor.user_id, now, size),
    )


async def drop_old_imports(tx: Writer, now: float) -> None:
    await tx.run(
        """DELETE FROM imports WHERE at < ?
           AND NOT EXISTS (SELECT 1 FROM stories WHERE id = story_id)""",
        now - DAY,
    )


async def story_bytes(tx: Reader, actor: Actor) -> int:
    """Their imports, branches, posts, whispers and pictures. Replies are held by their budget."""
    posts = "timelines JOIN inbox ON timeline_id = timelines.id"
    theirs = "realm = ? AND inbox.author_id = ?"
    sums = (
        """SELECT SUM(bytes) FROM imports JOIN stories ON stories.id = story_id
           WHERE imports.realm = ? AND user_id = ?""",
        f"SELECT SUM(depth) * {PATH_BYTES} FROM timelines WHERE realm = ? AND owner_id = ?",
        f"""SELECT SUM(LENGTH(turns.text) + LENGTH(turns.direction) + {TURN_BYTES})
            FROM {posts} JOIN turns ON turns.id = turn_id WHERE {theirs}""",
        f"""SELECT SUM(LENGTH(text) + {TURN_BYTES}) FROM stories JOIN turns ON story_id = stories.id
            WHERE realm = ? AND kind IN {turns.PRIVATE} AND author_id = ?""",
        f"""SELECT SUM(LENGTH(jpeg)) FROM {posts} JOIN inbox_pictures USING (message_id)
            WHERE {theirs}""",
    )
    return sum([await tx.value(sql, actor.realm, actor.user_id) or 0 for sql in sums])


async def character_bytes(tx: Reader, actor: Actor) -> int:
    """Every version of their own characters, retired or not, with the pictures."""
    size = await tx.value(
        """WITH own AS (SELECT versions.id, picture, LENGTH(definition) AS size
                        FROM entries JOIN versions ON entry_id = entries.id
                        WHERE entries.realm = ? AND owner_id = ?)
           SELECT COALESCE((SELECT SUM(size) FROM own), 0) + COALESCE(
               (SELECT SUM(LENGTH(png)) FROM pictures WHERE hash IN (
                    SELECT picture FROM own UNION
                    SELECT version_pictures.picture
                    FROM own JOIN version_pictures ON version_id = own.id)), 0)""",
        *(actor.realm, actor.user_id),
    )
    return int(size)
