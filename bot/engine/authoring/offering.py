"""Putting a version of a member's character before the server, and taking it away again.

Every change is noted in the audit log. Callers check the actor's right.
"""

from bot.domain.catalogue import Entry, Sanction
from bot.domain.names import name_key
from bot.domain.realms import Actor, Realm
from bot.domain.setups import NARRATOR
from bot.engine.access import is_admin
from bot.engine.catalogue.browse import listed
from bot.store import audit, catalogue, own_characters, realms, share_requests
from bot.store.db.interface import Reader, Writer


async def needs_no_approval(tx: Reader, actor: Actor, entry: Entry) -> bool:
    """The author role does not undo what an admin has done."""
    role = (await realms.settings(tx, actor.realm)).author_role_id
    sanctioned = entry.own is not None and entry.own.sanction
    return (role in actor.role_ids and not sanctioned) or await is_admin(tx, actor)


async def name_is_taken(tx: Reader, realm: Realm, entry_id: int, version_id: int) -> bool:
    key = name_key(await catalogue.version_name(tx, version_id))
    entries = await listed(tx, realm, "character", retired=True)
    taken = {name_key(each.name) for each in entries if each.id != entry_id}
    return key in taken | {name_key(NARRATOR)}


async def offer(tx: Writer, actor: Actor, entry_id: int, version_id: int, action: str) -> None:
    await own_characters.offer(tx, entry_id, version_id)
    await share_requests.withdraw(tx, actor.realm, entry_id)
    await note(tx, actor, action, entry_id, version_id)


async def follow(tx: Writer, actor: Actor, before: Entry, version_id: int) -> None:
    """An edit reaches the server if the last one had, and its maker need not ask."""
    if (
        before.own
        and before.own.shared_version_id == before.version_id != version_id
        and await needs_no_approval(tx, actor, before)
        and not await name_is_taken(tx, actor.realm, before.id, version_id)
    ):
        await offer(tx, actor, before.id, version_id, "share")


async def withdraw(tx: Writer, actor: Actor, entry: Entry) -> bool:
    """By its maker. False if it was neither shared nor waiting to be."""
    if asked := await share_requests.withdraw(tx, actor.realm, entry.id):
        await note(tx, actor, "share request withdrawn", entry.id, asked)
    if not (shared := entry.own and entry.own.shared_version_id):
        return bool(asked)
    await own_characters.unshare(tx, entry.id)
    await note(tx, actor, "unshare", entry.id, shared)
    return True


async def take_down(tx: Writer, actor: Actor, entry_id: int, sanction: Sanction) -> None:
    """By an admin's decision."""
    entry = await catalogue.entry(tx, actor.realm, entry_id)
    await own_characters.take_down(tx, entry_id, sanction)
    await share_requests.withdraw(tx, actor.realm, entry_id)
    if entry and not entry.retired:
        await note(tx, actor, "retire", entry_id, entry.version_id)


async def note(tx: Writer, actor: Actor, action: str, entry_id: int, version_id: int) -> None:
    """Erasure finds the name by this form."""
    releases = await catalogue.releases(tx, actor.realm, entry_id)
    release = next(each for each in releases if each.version_id == version_id)
    name = release.name.replace("<", "‹")  # or the log would show it as a mention
    maker_id = await own_characters.maker_of(tx, entry_id)
    subject = f"character {name}, version {release.number}, by <@{maker_id}>"
    await audit.record(tx, actor, action, subject)
