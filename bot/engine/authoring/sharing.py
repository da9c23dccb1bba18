"""Sharing one's own character with the server, at once or by an admin's approval of one version."""

import time
from dataclasses import dataclass, replace

from bot.domain.base import DAY, time_span
from bot.domain.cards import Card
from bot.domain.catalogue import Entry
from bot.domain.realms import Actor, Realm, is_server
from bot.engine.access import require_admin, require_welcome
from bot.engine.authoring import offering
from bot.engine.authoring.publishing import Author, changeable, find_changeable, require_author
from bot.engine.authoring.whole_card import WholeCard, whole_card
from bot.engine.catalogue import links
from bot.engine.catalogue.browse import require_unbarred
from bot.engine.catalogue.versions import Versions
from bot.engine.safety.filters import Filters
from bot.errors import NotFound, Refusal
from bot.store import catalogue, own_characters, realms, share_requests
from bot.store.db.interface import Database, Reader, Writer, write_alone
from bot.store.share_requests import ShareRequest

MAX_WAITING = 25  # in a server, which one message can list
MAX_WAITING_PER_MEMBER = 3
REQUESTS_PER_DAY = 10


@dataclass(frozen=True)
class Shared:
    entry: Entry
    request: ShareRequest | None = None  # None: it is in the catalogue
    channel_id: int | None = None  # where the request is to be posted


@dataclass(frozen=True)
class Decided:
    request: ShareRequest
    name: str = ""  # blank: it was settled before


class Sharing:
    """The maker's side."""

    def __init__(self, db: Database, versions: Versions, filters: Filters) -> None:
        self._db = db
        self._versions = versions
        self._filters = filters

    async def all(self, actor: Actor) -> list[tuple[Entry, ShareRequest | None]]:
        """Their characters, each with the latest request for it."""
        async with self._db.read() as tx:
            own = await changeable(tx, Author(actor, personal=True), "character")
            latest = {each.entry_id: each for each in await share_requests.of_user(tx, actor)}
        return [(entry, latest.get(entry.id)) for entry in own]

    async def share(self, actor: Actor, name: str) -> Shared:
        checked = await self._db.reading(_to_share, actor, name)
        card = (await self._versions.load(Card, checked.version_id)).definition
        await self._filters.definition(actor, card)  # the server's terms may have changed
        async with self._db.write() as tx:
            entry = await _to_share(tx, actor, name)
            if entry.version_id != checked.version_id:
                raise Refusal(f"{entry.name} was changed meanwhile. Share the character again.")
            if await offering.needs_no_approval(tx, actor, entry):
                await offering.offer(tx, actor, entry.id, entry.version_id, "share")
                await links.link_card(tx, actor.realm, entry, card, None)
                return Shared(entry)
            await _require_room(tx, actor, entry)
            await share_requests.withdraw(tx, actor.realm, entry.id)
            request = await share_requests.add(tx, actor, entry.id, entry.version_id)
            await offering.note(tx, actor, "share requested", entry.id, entry.version_id)
            return Shared(
                entry, request, (await realms.settings(tx, actor.realm)).report_channel_id
            )

    async def unshare(self, actor: Actor, name: str) -> Entry:
        async with self._db.write() as tx:
            entry = await find_changeable(tx, Author(actor, personal=True), "character", name)
            if not await offering.withdraw(tx, actor, entry):
                raise Refusal(f"{entry.name} is private already.")
        return entry

    async def delete(self, actor: Actor, entry_id: int) -> bool:
        """Whether it is gone at once. Otherwise it goes with the last story that has it."""
        async with write_alone(self._db) as tx:
            await require_welcome(tx, actor)
            if not (entry := await Author(actor, personal=True).entry(tx, entry_id)):
                raise NotFound("That character has been deleted already.")
            await offering.withdraw(tx, actor, entry)
            await own_characters.delete(tx, entry.id)
            if unused := not await own_characters.is_in_a_story(tx, entry.id):
                await own_characters.drop(tx, entry.id)
        return unused


async def _to_share(tx: Reader, actor: Actor, name: str) -> Entry:
    author = Author(actor, personal=True)
    await require_author(tx, author)
    if not is_server(actor.realm):
        raise Refusal(
            "A DM has nobody to share with. Take the card to a server with /mycharacter export "
            "and /mycharacter install, and share it there."
        )
    entry = await find_changeable(tx, author, "character", name)
    require_unbarred(entry)
    if entry.retired:
        raise Refusal(f"{entry.name} is retired. Restore a version with /mycharacter versions.")
    if entry.own and entry.own.shared_version_id == entry.version_id:
        raise Refusal(f"This version of {entry.name} is shared already.")
    if await offering.name_is_taken(tx, actor.realm, entry.id, entry.version_id):
        raise Refusal(
            f"This server already has a character called “{entry.name}”. "
            "Give yours another name with /mycharacter edit, and then share it."
        )
    return entry


async def _require_room(tx: Reader, actor: Actor, entry: Entry) -> None:
    now, theirs = time.time(), await share_requests.of_user(tx, actor)
    today = [each for each in theirs if each.at > now - DAY]
    if any(r.version_id == entry.version_id and r.outcome == "waiting" for r in theirs):
        raise Refusal(f"{entry.name} is already waiting for an admin.")
    if any(r.version_id == entry.version_id and r.outcome == "declined" for r in today):
        raise Refusal(
            f"An admin has declined this version of {entry.name}. Change it with "
            "/mycharacter edit, or ask again in a day."
        )
    if len(today) >= REQUESTS_PER_DAY:
        wait = time_span(today[-REQUESTS_PER_DAY].at + DAY - now) or "an hour"
        raise Refusal(f"You can ask to share {REQUESTS_PER_DAY} times a day. Ask again in {wait}.")
    waiting = [r for r in await share_requests.waiting(tx, actor.realm) if r.entry_id != entry.id]
    if sum(each.user_id == actor.user_id for each in waiting) >= MAX_WAITING_PER_MEMBER:
        raise Refusal(
            f"{MAX_WAITING_PER_MEMBER} of your characters are waiting for an admin, which is the "
            "most. Wait for an answer, or withdraw one with /mycharacter unshare."
        )
    if len(waiting) >= MAX_WAITING:
        raise Refusal(
            f"{MAX_WAITING} characters are waiting for this server's admins, which is the most. "
            "Ask again once they have answered some."
        )


class ShareReview:
    """The admins' side, and the record of what is posted for them."""

    def __init__(self, db: Database, versions: Versions, filters: Filters) -> None:
        self._db = db
        self._versions = versions
        self._filters = filters

    async def waiting(self, actor: Actor) -> list[tuple[ShareRequest, str]]:
        """Oldest first, each with its character's name."""
        async with self._db.read() as tx:
            await require_admin(tx, actor)
            return [
                (each, await catalogue.version_name(tx, each.version_id))
                for each in await share_requests.waiting(tx, actor.realm)
            ]

    async def get(self, actor: Actor, request_id: int) -> ShareRequest:
        return await self._db.reading(_as_admin, actor, request_id)

    async def card(self, request: ShareRequest) -> WholeCard:
        return await whole_card(self._db, request.version_id)

    async def decide(self, actor: Actor, request_id: int, *, approve: bool) -> Decided:
        request = await self.get(actor, request_id)
        if request.outcome != "waiting":
            return Decided(request)
        card = (await self._versions.load(Card, request.version_id)).definition
        if approve:
            await self._filters.definition(actor, card)
        async with self._db.write() as tx:
            request = await _as_admin(tx, actor, request_id)
            if request.outcome != "waiting":
                return Decided(request)
            outcome: share_requests.Outcome = "approved" if approve else "declined"
            await share_requests.settle(tx, request.id, outcome, actor.user_id)
            if approve:
                await _approve(tx, actor, request, card)
            else:
                await offering.note(
                    tx, actor, "share declined", request.entry_id, request.version_id
                )
        return Decided(replace(request, outcome=outcome, decided_by=actor.user_id), card.name)

    async def posted(self, request: ShareRequest, channel_id: int, message_id: int) -> None:
        await self._db.writing(share_requests.set_posted, request.id, channel_id, message_id)

    async def posts_to_clear(self, realm: Realm) -> list[ShareRequest]:
        return await self._db.reading(share_requests.settled_but_posted, realm)

    async def cleared(self, request: ShareRequest) -> None:
        await self._db.writing(share_requests.set_posted, request.id, None, None)


async def _as_admin(tx: Reader, actor: Actor, request_id: int) -> ShareRequest:
    await require_welcome(tx, actor)
    await require_admin(tx, actor)
    if not (request := await share_requests.get(tx, actor.realm, request_id)):
        raise NotFound("There is no such request here. See /admin shares.")
    return request


async def _approve(tx: Writer, actor: Actor, request: ShareRequest, card: Card) -> None:
    if await offering.name_is_taken(tx, actor.realm, request.entry_id, request.version_id):
        raise Refusal(
            f"This server now has another character called “{card.name}”. "
            "Decline this one, or rename the other with /character edit."
        )
    await offering.offer(tx, actor, request.entry_id, request.version_id, "share approved")
    if entry := await catalogue.entry(tx, actor.realm, request.entry_id):
        await links.link_card(tx, actor.realm, entry, card, None)
