from bot.domain.realms import Realm, RealmSettings
from bot.store.db.interface import Reader, Writer


async def settings(tx: Reader, realm: Realm) -> RealmSettings:
    stored = await tx.value("SELECT settings FROM realms WHERE realm = ?", realm)
    return RealmSettings.model_validate_json(stored or "{}")


async def save_settings(tx: Writer, realm: Realm, settings: RealmSettings) -> None:
    await tx.run(
        """INSERT INTO realms (realm, settings)
           VALUES (?, ?)
           ON CONFLICT (realm) DO UPDATE SET settings = excluded.settings""",
        realm,
        settings.to_json(),
    )
