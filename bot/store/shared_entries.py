"""What servers have chosen to show outside Discord."""

from bot.domain.catalogue import Entry, EntryKind
from bot.domain.realms import Realm, RealmSettings
from bot.store import catalogue
from bot.store.db.interface import Reader


async def servers(tx: Reader) -> list[Realm]:
    """Those that have opted in, and still have the bot."""
    rows = await tx.all(
        "SELECT realm, settings FROM realms WHERE realm LIKE ? AND settings LIKE ? ORDER BY realm",
        *("server:%", '%"share_over_mcp":true%'),
    )
    willing = [row[0] for row in rows if RealmSettings.model_validate_json(row[1]).share_over_mcp]
    if not willing:  # as in any database so old that it has no departures
        return []
    left = {row[0] for row in await tx.all("SELECT realm FROM departures")}
    return [realm for realm in willing if realm not in left]


async def entries(tx: Reader, realm: Realm, kind: EntryKind) -> list[Entry]:
    """Those whose current version the server itself published. Members' own are left out."""
    rows = await tx.all(
        """SELECT versions.id FROM listings JOIN versions ON versions.id = listings.version_id
           WHERE listings.realm = ? AND versions.realm = listings.realm""",
        realm,
    )
    own = {row[0] for row in rows}
    return [
        entry
        for entry in await catalogue.entries(tx, realm, kind)
        if entry.version_id in own and not entry.retired and entry.owner_id is None
    ]
