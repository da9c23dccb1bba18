"""Who may change which characters and worlds."""

from dataclasses import dataclass

from bot.domain.catalogue import Entry, EntryKind
from bot.domain.realms import Actor
from bot.engine.access import require_admin, require_welcome
from bot.engine.catalogue.browse import listed, named
from bot.errors import NotAllowed
from bot.store import realms
from bot.store.db.interface import Reader


@dataclass(frozen=True)
class Author:
    """An admin working on the server's catalogue, or, if `personal`, anyone on their own."""

    actor: Actor
    personal: bool = False

    @property
    def command(self) -> str:
        return "/mycharacter" if self.personal else "/character"

    def may_change(self, entry: Entry) -> bool:
        return not self.personal or entry.owner_id == self.actor.user_id


async def require_author(tx: Reader, author: Author) -> None:
    await require_welcome(tx, author.actor)
    if not author.personal:
        await require_admin(tx, author.actor)
    elif not (await realms.settings(tx, author.actor.realm)).member_characters:
        raise NotAllowed(
            "Members' own characters are switched off here. "
            "An admin can switch them on in /admin settings."
        )


async def changeable(tx: Reader, author: Author, kind: EntryKind) -> list[Entry]:
    """Retired ones too."""
    await require_author(tx, author)
    entries = await listed(tx, author.actor.realm, kind, retired=True)
    return [entry for entry in entries if author.may_change(entry)]


async def find_changeable(tx: Reader, author: Author, kind: EntryKind, name: str) -> Entry:
    entries = await changeable(tx, author, kind)
    if author.personal:
        return named(entries, name, what="character of yours", see="/mycharacter list")
    return named(entries, name, what=kind, see=f"/{kind} list")
