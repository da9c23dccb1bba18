"""A server's settings and its blocked terms, as /admin settings changes them."""

from collections.abc import Sequence

from bot.domain.realms import Actor, Realm, RealmSettings
from bot.domain.safety.filter import LONGEST_TERM, MAX_TERMS, has_words
from bot.engine.access import require_admin
from bot.errors import NotAllowed, Refusal
from bot.store import audit, realms
from bot.store.db.interface import Database

MOST_NAMED = 8  # of a list, in the audit log


def edited_terms(terms: Sequence[str], block: str, unblock: str) -> tuple[str, ...]:
    """Both are comma-separated. Unblocking * clears the list."""
    added, removed = _split(block), _split(unblock)
    if any(len(term) > LONGEST_TERM or not has_words(term) for term in added):
        raise Refusal(
            f"A blocked term needs a letter or a digit, and can have {LONGEST_TERM} characters. "
            "Put commas between terms."
        )
    if unknown := removed - {*terms, "*"}:
        raise Refusal(f"“{min(unknown)[:LONGEST_TERM]}” is not blocked. See /admin settings.")
    kept = set() if "*" in removed else set(terms) - removed
    if len(kept | added) > MAX_TERMS:
        raise Refusal(f"A server can block {MAX_TERMS} terms. Unblock some first.")
    return tuple(sorted(kept | added))


def _split(typed: str) -> set[str]:
    return {" ".join(term.replace("\0", "").lower().split()) for term in typed.split(",")} - {""}


class ServerSettings:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def bot_joined(self, realm: Realm, at: float) -> None:
        """Only a server that is known to be new gets today's defaults."""
        if await self._db.reading(realms.has_old_defaults, realm, at):
            async with self._db.write() as tx:
                if await realms.has_old_defaults(tx, realm, at):
                    await realms.save_settings(tx, realm, RealmSettings())

    async def change(
        self, actor: Actor, *, block: str = "", unblock: str = "", **changes: object
    ) -> RealmSettings:
        """Takes fields of RealmSettings. With none, and no terms, it only reads."""
        async with self._db.write() as tx:
            await require_admin(tx, actor)
            if "admin_role_id" in changes and not actor.manages_realm:
                raise NotAllowed("Only someone with Manage Server can change the admin role.")
            before = await realms.settings(tx, actor.realm)
            settings = before.but(**changes)
            if block or unblock:
                settings = settings.but(
                    blocked_terms=edited_terms(settings.blocked_terms, block, unblock)
                )
            if changes or block or unblock:
                await realms.save_settings(tx, actor.realm, settings)
            for name, value in settings:
                if value != getattr(before, name):
                    await audit.record(tx, actor, "setting", _described(name, value))
        return settings


def _described(name: str, value: object) -> str:
    form = "<@&{}>" if "role" in name else "<#{}>" if "channel" in name else "{}"
    values = value if isinstance(value, tuple) else () if value is None else (value,)
    shown = [
        ("off", "on")[each] if isinstance(each, bool) else form.format(each) for each in values
    ]
    listed = f"{len(shown)} listed" if len(shown) > MOST_NAMED else ", ".join(shown) or "none"
    return f"{name.removesuffix('_id').replace('_', ' ').replace('mcp', 'MCP')}: {listed}"
