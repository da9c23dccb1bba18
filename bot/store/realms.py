from bot.domain.realms import SHARED, Realm, RealmSettings, is_server
from bot.store.db.interface import Reader, Writer

OWN_CHARACTERS = 36  # the migration after which they are on by default


async def settings(tx: Reader, realm: Realm) -> RealmSettings:
    """In an upgraded database, a server that has none has the defaults of before."""
    stored = await tx.value(
        "SELECT settings FROM realms WHERE realm IN (?, ?) ORDER BY realm DESC LIMIT 1",
        *(realm, SHARED if is_server(realm) else realm),
    )
    return RealmSettings.model_validate_json(stored or "{}")


async def save_settings(tx: Writer, realm: Realm, settings: RealmSettings) -> None:
    await tx.run(
        """INSERT INTO realms (realm, settings)
           VALUES (?, ?)
           ON CONFLICT (realm) DO UPDATE SET settings = excluded.settings""",
        realm,
        settings.to_json(),
    )


async def has_old_defaults(tx: Reader, realm: Realm, joined_at: float) -> bool:
    """Whether it is taken for a server of before the upgrade, though the bot came to it since."""
    return bool(
        await tx.value(
            """SELECT 1 FROM migrations WHERE number = ? AND applied_at < ?
               AND EXISTS (SELECT 1 FROM realms WHERE realm = ?)
               AND NOT EXISTS (SELECT 1 FROM realms WHERE realm = ?)""",
            *(OWN_CHARACTERS, joined_at, SHARED, realm),
        )
    )
