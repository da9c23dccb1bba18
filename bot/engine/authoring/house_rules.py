"""A server's settings."""

from bot.domain.realms import Actor, RealmSettings
from bot.engine.access import require_admin
from bot.errors import NotAllowed
from bot.store import realms
from bot.store.sql import Database


class HouseRules:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def change(self, actor: Actor, **changes: object) -> RealmSettings:
        """Takes fields of RealmSettings. With none, it only reads."""
        async with self._db.write() as tx:
            await require_admin(tx, actor)
            if "admin_role_id" in changes and not actor.manages_realm:
                raise NotAllowed("Only someone with Manage Server can change the admin role.")
            settings = (await realms.settings(tx, actor.realm)).but(**changes)
            if changes:
                await realms.save_settings(tx, actor.realm, settings)
        return settings
