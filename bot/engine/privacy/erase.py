"""Erasing a user, in every realm. One that is cut short stays on record until it is finished."""

import asyncio
import time
from collections.abc import Iterable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, replace

from bot.domain.budgets import period
from bot.domain.timelines import Timeline
from bot.engine.cluster import ClusterEvents
from bot.engine.events import Events
from bot.engine.privacy.erase_in_story import erase_from_story, no_hold
from bot.engine.privacy.purge import Purging
from bot.engine.reply.worker import TimelineWorkers
from bot.store import bookmarks, erasure, inbox, personal_data, privacy, timelines, voice_messages
from bot.store.db.interface import Database, Reader, take_turns, write_alone
from bot.tasks import slices

SHORT_STORY = 200  # turns

QUESTION = (
    "Erase all that is stored about you, everywhere this bot plays? Your own stories, personas, "
    "memories and characters go for good. Shared stories lose your turns and the replies to "
    "them. /privacy export gets you a copy first."
)
_KEPT = (
    "Kept, without your words: a note that you erased, an opt-out, an under-18 hold, moderation "
    "records such as blocks and removals from stories, your credit balance, and counts of recent "
    "spending and imports."
)


@dataclass(frozen=True)
class Quotes:
    """The bot's own messages that hold a user's words, each as its place and its id."""

    reports: Sequence[tuple[int, int]]
    transcripts: Sequence[tuple[int, int]]


@dataclass(frozen=True)
class Erased:
    deleted: int  # stories
    shared: int
    purged: bool  # no file holds the bytes any longer

    @property
    def told(self) -> str:
        late = "" if self.purged else " The last traces leave the bot's files within the hour."
        return (
            f"Erased. Stories deleted: {self.deleted}. Shared stories that go on without you: "
            f"{self.shared}.{late}\n{_KEPT}"
        )


class Erasing:
    def __init__(
        self,
        db: Database,
        workers: TimelineWorkers,
        purging: Purging,
        cluster_events: ClusterEvents,
        events: Events,
    ) -> None:
        self._db = db
        self._workers = workers
        self._purging = purging
        self._cluster_events = cluster_events
        self._events = events
        self._turn = asyncio.Lock()

    async def quotes(self, user_id: int) -> Quotes:
        """For the surface to delete. Ask first, since erasing loses track of them."""
        async with self._db.read() as tx:
            reports = await erasure.report_copies(tx, user_id)
            return Quotes(reports, await voice_messages.transcripts_of(tx, user_id))

    async def erase(self, user_id: int) -> Erased:
        """Anyone may, even if blocked or opted out."""
        async with self._turn, take_turns(self._db, "erasing"):
            async with self._db.write() as tx:
                await erasure.begin(tx, user_id, time.time())
            erased = await self._erase(user_id)
        self._events.user_erased(user_id)
        return (
            erased
            if erased.purged
            else replace(erased, purged=await self._purging.attempt_briefly())
        )

    async def finish_unfinished(self) -> None:
        if await self._db.reading(erasure.unfinished):
            async with self._turn, take_turns(self._db, "erasing"):
                for user_id in await self._db.reading(erasure.unfinished):
                    await self._erase(user_id)

    async def _erase(self, user_id: int) -> Erased:
        async with self._db.read() as reader:
            stories = await stories_to_erase(reader, user_id)
            touched = await _timelines_of(reader, stories)
            anything = bool(stories) or await personal_data.hold_anything(reader, user_id)
            messages = await erasure.messages_of(reader, user_id)
        await self._db.writing(bookmarks.begin_anew_for, user_id)
        shared = [each for each in stories if await self._erase_from(each, user_id)]
        async for some in slices(messages):
            await self._db.writing(inbox.delete, some)
        await self._purging.discard_backups_of(user_id)
        async with write_alone(self._db) as tx:
            await self._cluster_events.post(tx, touched, user_id)
            await erasure.erase_user(tx, user_id, time.time(), period("monthly", time.time()))
            if anything:
                await privacy.ask_for_purge(tx, "database", "index")
            await erasure.finish(tx, user_id)
        if anything:
            self._events.stories_erased(stories)
        async with self._db.read() as reader:
            going_on = await _timelines_of(reader, shared)
        for timeline in self._cluster_events.ours(going_on):
            self._events.timeline_changed(timeline)
        return Erased(len(stories) - len(shared), len(shared), not anything)

    async def _erase_from(self, story_id: int, user_id: int) -> bool:
        """A short story is held still throughout. In a long one, others play on until the end."""
        async with self._db.read() as tx:
            branches = await timelines.of_story(tx, story_id)
            short = await erasure.turn_count(tx, story_id) <= SHORT_STORY
        throughout, at_times = (self._hold, no_hold) if short else (no_hold, self._hold)
        async with throughout(branches):
            goes_on = await erase_from_story(self._db, story_id, user_id, at_times)
            self._events.stories_erased([story_id])
        return goes_on

    def _hold(self, among: Sequence[Timeline]) -> AbstractAsyncContextManager[None]:
        return self._workers.hold_all(each.id for each in self._cluster_events.ours(among))


async def stories_to_erase(tx: Reader, user_id: int) -> list[int]:
    """One that was cut short comes first."""
    under_way = await erasure.story_under_way(tx, user_id)
    stories = await erasure.stories_of(tx, user_id)
    return list(dict.fromkeys([under_way, *stories] if under_way else stories))


async def _timelines_of(tx: Reader, stories: Iterable[int]) -> list[Timeline]:
    return [each for story_id in stories for each in await timelines.of_story(tx, story_id)]
