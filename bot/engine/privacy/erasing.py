"""Erasing a user, in every realm and in one transaction."""

import asyncio
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from bot.domain.budgets import period
from bot.domain.timelines import Timeline
from bot.engine.conversations import Conversations
from bot.engine.notices import Notices
from bot.engine.privacy.purging import Purging
from bot.engine.privacy.stories import erase_from_story
from bot.store import bookmarks, erasure, privacy, timelines, voice_messages
from bot.store.sql import Database, Reader, write_alone

QUESTION = (
    "Erase all that is stored about you, everywhere this bot plays? Your own stories, personas, "
    "memories and characters go for good. Shared stories lose your turns and the replies to "
    "them. /privacy export gets you a copy first."
)
_KEPT = (
    "Kept, without your words: a note that you erased, an opt-out, an under-18 hold, moderation "
    "records such as blocks, your credit balance and this month's spending totals."
)


@dataclass(frozen=True)
class Erased:
    deleted: int  # stories
    shared: int
    purged: bool  # no file holds the bytes any longer
    report_copies: Sequence[tuple[int, int]]  # channels and messages, for the surface to remove
    transcripts: Sequence[tuple[int, int]]  # likewise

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
        conversations: Conversations,
        purging: Purging,
        notices: Notices,
        forget: Callable[[Iterable[int]], None],
        changed: Callable[[Timeline], None],
    ) -> None:
        """`forget` withdraws those stories' background calls, and empties the caches."""
        self._db = db
        self._conversations = conversations
        self._purging = purging
        self._notices = notices
        self._forget = forget
        self._changed = changed
        self._turn = asyncio.Lock()

    async def erase(self, user_id: int) -> Erased:
        """Anyone may, even if blocked or opted out."""
        async with self._turn:
            async with self._db.read() as reader:
                playing = await _timelines_of(reader, await erasure.stories_of(reader, user_id))
            async with self._conversations.hold_all(
                each.id for each in self._notices.ours(playing)
            ):
                async with write_alone(self._db) as tx:
                    stories, now = await erasure.stories_of(tx, user_id), time.time()
                    await self._notices.post(tx, await _timelines_of(tx, stories), user_id)
                    transcripts = await voice_messages.transcripts_of(tx, user_id)
                    await bookmarks.begin_anew_for(tx, user_id)
                    shared = [s for s in stories if await erase_from_story(tx, s, user_id)]
                    copies = await erasure.report_copies(tx, user_id)
                    await erasure.erase_user(tx, user_id, now, period("monthly", now))
                    await privacy.ask_for_purge(tx)
                    going_on = await _timelines_of(tx, shared)
                self._forget(stories)
        for timeline in self._notices.ours(going_on):
            self._changed(timeline)
        purged = await self._purging.attempt()
        return Erased(len(stories) - len(shared), len(shared), purged, copies, transcripts)


async def _timelines_of(tx: Reader, stories: Iterable[int]) -> list[Timeline]:
    return [each for story_id in stories for each in await timelines.of_story(tx, story_id)]
