"""The reasons that a story holds for writing first, read afresh so that none is out of date."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from bot.domain.memories import Telling
from bot.domain.quiet_hours import OpenHours
from bot.domain.realms import Actor
from bot.domain.reminders import FOLLOW_UP_SECONDS, Reminder, may_bear_on_reminders, reminders_in
from bot.domain.setups import Setup
from bot.domain.timelines import Timeline
from bot.domain.turns import Turn, unanswered
from bot.domain.writing_first import (
    EVENT_FRESH,
    PROMISE_FRESH,
    REMINDER_FRESH,
    Occasion,
    is_reminder,
)
from bot.engine.memories.select import is_alone, recallable
from bot.engine.state.folding import state_at
from bot.engine.surface import Surface
from bot.engine.turns import RECENT, recent, setup_of
from bot.engine.writing_first.consent import may_take_part
from bot.prompt.story import Story
from bot.store import memories, preferences, states, turns, writing_first
from bot.store.db.interface import Database, Reader


class Occasions:
    def __init__(self, db: Database, surface: Surface) -> None:
        self._db = db
        self._surface = surface

    async def with_notes(self, timeline: Timeline, story: Story, reason: str) -> Story:
        """With why the character writes first, or else what became of a request for a reminder."""
        if not reason:
            if not (asked := await self._just_asked(timeline, story)):
                return story
            if not await self._db.reading(_will_be_sent, timeline, asked):
                story = replace(story, settings=story.settings.but(writes_first="off"))
            return replace(story, reminders=asked)
        before = replace(timeline, depth=story.head.depth)
        found = await self.named(before, reason, story.character_id)
        async with self._db.read() as tx:
            said = await states.readable(tx, timeline.id, story.turns[0].depth, story.head.depth)
        # It chooses its own subject, and must not choose one that it was told to forget.
        kept = {turn.id for turn in said}
        history = [
            replace(t, text="", direction="", for_model="") if t.spoken and t.id not in kept else t
            for t in story.turns
        ]
        return replace(story, turns=history, occasion=found or _hello(story.character_id))

    async def named(self, timeline: Timeline, reason: str, character_id: int) -> Occasion | None:
        """None if it has been forgotten, changed or rewound."""
        if is_reminder(reason):
            found = await self.reminders(timeline)
        else:
            found = await self.unasked(timeline, character_id)
        return next((each for each in found if each.reason == reason), None)

    async def reminders(self, timeline: Timeline, now: float | None = None) -> list[Occasion]:
        """Given the time, it also notes the posts that ask, which will not always be recent."""
        async with self._db.read() as tx:
            noted = await writing_first.reminder_posts(tx, timeline)
            latest = await states.readable(tx, timeline.id, timeline.depth - RECENT, timeline.depth)
            setup = await setup_of(tx, timeline)
            welcome = await _welcome(tx, timeline, setup)
            cast = _speakers(setup, await recent(tx, timeline))
        asked = await self._read(timeline, noted, latest)
        new = {post.id for each in asked for post in each.posts} - {post.id for post in noted}
        if now and new:
            await self._db.writing(writing_first.note_reminder_posts, timeline.id, new, now)
        found = []
        for each in (each for each in asked if not each.trouble and each.post.author_id in welcome):
            heard = [one for one in cast if setup.witnessed(one, each.post.depth)]
            if heard:
                asked_of = each.post.character_id
                found.append(
                    _of_reminder(each, next((c for c in heard if c == asked_of), heard[0]))
                )
        return found

    async def unasked(self, timeline: Timeline, only: int | None = None) -> list[Occasion]:
        """The weightiest first, then the latest. `only` is a character."""
        async with self._db.read() as tx:
            setup = await setup_of(tx, timeline)
            welcome = await _welcome(tx, timeline, setup)
            cast = [only] if only else _speakers(setup, await recent(tx, timeline))
            threads = await _threads(tx, timeline, setup, cast)
        alone = await is_alone(self._db, self._surface, timeline, setup)
        audience, told = timeline.place.audience if timeline.place else None, []
        for character_id in cast:
            known = await recallable(
                self._db, self._surface, timeline, setup, character_id, timeline.depth
            )
            # What a player has let in from elsewhere is theirs to bring up before others.
            known = [t for t in known if t.owner.user_id in welcome]
            known = [t for t in known if alone or t.audience == audience]
            ids = [each.memory_id for each in known if _of_memory(each)]
            async with self._db.read() as tx:
                spent = await memories.raised(tx, ids, character_id, timeline, timeline.depth)
                spent |= await memories.reworded(tx, ids)
            told += [each for each in known if each.memory_id not in spent]
        told.sort(key=lambda each: (not each.due_at, -each.at))
        return [*filter(None, map(_of_memory, told)), *threads, _hello(cast[0])]

    async def _just_asked(self, timeline: Timeline, story: Story) -> list[Reminder]:
        if not (waiting := unanswered(story.conversation)):
            return []
        since = waiting[0].at - 2 * FOLLOW_UP_SECONDS
        latest = [t for t in story.conversation[-RECENT:] if t.by_player and t.at >= since]
        if not may_bear_on_reminders(latest[-len(waiting) - 6 :]):
            return []
        noted = await self._db.reading(writing_first.reminder_posts, timeline)
        asked = await self._read(timeline, noted, latest)
        ids = {post.id for post in waiting}
        return [each for each in asked if each.posts[-1].id in ids][-3:]

    async def _read(
        self, timeline: Timeline, noted: Sequence[Turn], latest: Sequence[Turn]
    ) -> list[Reminder]:
        by_depth = {turn.depth: turn for turn in (*noted, *latest) if turn.by_player}
        posts = [by_depth[depth] for depth in sorted(by_depth)]
        if not await asyncio.to_thread(may_bear_on_reminders, posts):
            return []
        hours = await self._db.reading(_hours, timeline, {post.author_id for post in posts})
        return await asyncio.to_thread(reminders_in, posts, hours)


async def _will_be_sent(tx: Reader, timeline: Timeline, asked: Sequence[Reminder]) -> bool:
    if (consent := await writing_first.consent(tx, timeline.id)) is None:
        return False
    people = {consent.user_id, *(each.post.author_id or 0 for each in asked)}
    return all([await may_take_part(tx, timeline, each) for each in people])


async def _hours(
    tx: Reader, timeline: Timeline, user_ids: set[int | None]
) -> dict[int | None, OpenHours]:
    """A guest goes by the zone of their own stories here, or else by that of a channel."""
    found = {}
    for user_id in user_ids:
        settings = timeline.settings
        if user_id != timeline.owner_id:
            own = await preferences.get(tx, Actor(timeline.realm, user_id or 0, ""))
            settings = own if own.timezone or not timeline.binding else settings
        found[user_id] = OpenHours(settings.quiet_hours, settings.timezone)
    return found


async def _welcome(tx: Reader, timeline: Timeline, setup: Setup) -> set[int | None]:
    ids = [each.user_id for each in setup.players]
    return {each for each in ids if await may_take_part(tx, timeline, each)}


def _speakers(setup: Setup, path: Sequence[Turn]) -> list[int]:
    """Whoever spoke last comes first."""
    spoke = {turn.character_id: turn.depth for turn in path if turn.by_character}
    return sorted((each.id for each in setup.acquaintances), key=lambda each: -spoke.get(each, -1))


async def _threads(
    tx: Reader, timeline: Timeline, setup: Setup, cast: Sequence[int]
) -> list[Occasion]:
    found = []
    for item in reversed((await state_at(tx, timeline, timeline.depth)).items("threads")):
        knowers = [each for each in cast if setup.witnessed(each, item.depth)][:1]
        for source in await turns.on_path(tx, timeline.id, item.depth, item.depth):
            fresh = {"said_at": source.at, "stale_at": source.at + PROMISE_FRESH}
            found += [
                Occasion("thread", str(item.key), each, item.text, None, **fresh)
                for each in knowers
            ]
    return found


def _of_reminder(reminder: Reminder, character_id: int) -> Occasion:
    return Occasion(
        "reminder",
        key=str(reminder.posts[-1].id),
        character_id=character_id,
        text=reminder.request,
        user_id=reminder.post.author_id,
        said_at=reminder.post.at,
        ready_at=reminder.due,
        stale_at=reminder.due + REMINDER_FRESH,
    )


def _of_memory(told: Telling) -> Occasion | None:
    """Named by the post that told it, since a beat that is read again makes new memories."""
    key = str(told.source_id or told.memory_id)
    about = (told.character_id, told.text, told.owner.user_id, told.at)
    if due := told.due_at:
        return Occasion("event", f"{key}.{int(due) // 3600}", *about, due, due + EVENT_FRESH)
    if told.kind == "promise":
        return Occasion("promise", key, *about, told.at, told.at + PROMISE_FRESH)
    return None


def _hello(character_id: int) -> Occasion:
    return Occasion("hello", "", character_id)
