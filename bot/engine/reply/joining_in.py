"""Whether a character who answers `when it fits` speaks into a channel's talk, unasked."""

import asyncio
import time

from cachetools import LRUCache

from bot.domain.addressing import named
from bot.domain.chatter import is_rested
from bot.domain.realms import Realm
from bot.domain.setups import Character, Setup
from bot.domain.speakers import talkativeness_of
from bot.domain.timelines import PendingReply, Timeline
from bot.domain.turns import Turn
from bot.engine.catalogue.versions import LoadedCharacter, Versions
from bot.engine.reply.rooms import Room, Rooms
from bot.engine.reply.worker import TimelineWorkers
from bot.engine.turns import recent, setup_of
from bot.recall.interests import InterestMatcher, Interests
from bot.store import inbox, timelines
from bot.store.db.interface import Database, Reader, Writer

INTERESTS_KEPT = 128


class JoiningIn:
    def __init__(
        self,
        db: Database,
        versions: Versions,
        rooms: Rooms,
        matcher: InterestMatcher,
        workers: TimelineWorkers,
    ) -> None:
        self._db = db
        self._versions = versions
        self._rooms = rooms
        self._matcher = matcher
        self._workers = workers
        self._interests: LRUCache[tuple[int, int | None], Interests] = LRUCache(INTERESTS_KEPT)

    def clear(self) -> None:
        self._interests.clear()

    async def consider(self, realm: Realm, place_id: int, message_id: int) -> None:
        """After a message has been overheard. At most one character joins in."""
        if (found := await self._db.reading(_scene, realm, place_id)) is None:
            return
        timeline, setup, path = found
        room = self._rooms.of(timeline)
        line = next((each.line for each in room.talk if each.line.message_id == message_id), None)
        if line is None or not _is_open(room, path):
            return
        if named(line.text, {each.id: [each.name] for each in setup.cast}):
            return  # they are talking about it, and have chosen not to speak to it
        willing = await self._willing(timeline, setup)
        best = await self._matcher.best(line.text, list(willing.values())) if willing else None
        if best is None or await self._matcher.is_heavy([each.line.text for each in room.talk]):
            return
        if _is_open(room, path):  # another message may have been weighed meanwhile
            room.tried_at, room.cause = time.time(), message_id
            await self._db.writing(_owe, timeline, list(willing)[best])
            self._workers.wake(timeline.id)

    async def _willing(self, timeline: Timeline, setup: Setup) -> dict[int, Interests]:
        found = {}
        for each in setup.cast:
            if timeline.answers_of(each.id) == "when it fits" and not setup.is_narrator(each.id):
                loaded = await self._versions.load_character(setup, each)
                if talkativeness_of(loaded.card) > 0:
                    found[each.id] = await self._interests_of(each, loaded)
        return found

    async def _interests_of(self, character: Character, loaded: LoadedCharacter) -> Interests:
        """From its own lore only. A world's is every character's."""
        key = (character.version, character.lorebook)
        if (interests := self._interests.get(key)) is None:
            books = [book for version, book in loaded.books if version in key]
            interests = await asyncio.to_thread(Interests.of, loaded.card, books)
            self._interests[key] = interests
        return interests


def _is_open(room: Room, path: list[Turn]) -> bool:
    return not room.is_hushed and is_rested(path, room.messages, time.time(), room.tried_at)


async def _scene(
    tx: Reader, realm: Realm, place_id: int
) -> tuple[Timeline, Setup, list[Turn]] | None:
    timeline = await timelines.at_place(tx, realm, place_id)
    if timeline is None or not _is_idle(timeline) or timeline.settings.turns == "only when asked":
        return None
    return timeline, await setup_of(tx, timeline), await recent(tx, timeline)


def _is_idle(timeline: Timeline) -> bool:
    busy = timeline.paused or timeline.pending or timeline.undelivered
    return timeline.binding == "when it fits" and not busy


async def _owe(tx: Writer, weighed: Timeline, character_id: int) -> None:
    timeline = await timelines.at_place(tx, weighed.realm, weighed.place.id if weighed.place else 0)
    if not (timeline and _is_idle(timeline) and timeline.head_id == weighed.head_id):
        return
    if not await inbox.waiting(tx, timeline.id):
        pending = PendingReply(speakers=(character_id,), unprompted=True, joins_in=True)
        await timelines.owe(tx, timeline.id, pending)
