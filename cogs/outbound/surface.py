"""The engine's stage, on Discord: it shows turns, and records which messages hold them."""

from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import dataclass
from functools import partial

from bot.domain.realms import dm_realm
from bot.domain.timelines import Timeline
from bot.domain.turns import Turn
from bot.domain.turns_rewinding import describe
from bot.engine.surface import Draft, Said, Speaker
from bot.errors import DeliveryError, StorageError
from bot.store import messages
from bot.store.db.interface import Writer
from bot.store.messages import Post
from cogs.outbound.avatars_expressions import Opening
from cogs.outbound.channels_values import Posted
from cogs.outbound.streaming import LiveReply
from cogs.outbound.surface_leftovers import Leftovers
from cogs.outbound.surface_notices import Notices
from cogs.outbound.surface_posting import as_posted as _posted
from cogs.outbound.surface_posting import place_of as _place
from cogs.outbound.surface_uploads import Uploads
from cogs.ui import story


@dataclass
class _Draft:
    stage: "DiscordStage"
    timeline: Timeline
    live: LiveReply
    opening: Opening

    @property
    def shown(self) -> bool:
        return self.live.shown

    def update(self, text: str) -> None:
        self.opening.update(text)

    async def finish(self, said: Said) -> None:
        self.opening.choose(said.turn.text)
        posted = await self.live.finish(said.turn.text, story.under_reply(said))
        await self.stage.record(self.timeline, said, posted)


class DiscordStage(Notices, Uploads, Leftovers):
    @asynccontextmanager
    async def draft(self, timeline: Timeline, speaker: Speaker) -> AsyncIterator[Draft]:
        retake = timeline.call is not None and timeline.call.retake
        depth = timeline.depth if retake else timeline.depth + 1
        async with self._live(timeline, speaker, depth, typing=True) as draft:
            yield draft

    async def age_restricted(self, timeline: Timeline) -> bool:
        return await self._courier.age_restricted(_place(timeline))

    async def only_read_by(self, timeline: Timeline, user_ids: Collection[int]) -> bool:
        """Whether everyone in its place is known to be one of them. It never raises."""
        if timeline.place is None or not timeline.place.private:
            return False
        if timeline.realm.startswith("dm:"):
            return timeline.realm in map(dm_realm, user_ids)
        return await self._courier.readers.are_among(timeline.place.id, user_ids)

    async def show(self, timeline: Timeline, said: Said) -> None:
        await self.sweep(timeline)
        async with self._db.read() as tx:
            there = await messages.of_turn(tx, timeline.id, said.turn.id)
        if not there:
            async with self._live(timeline, said.speaker, said.turn.depth, typing=False) as draft:
                await draft.finish(said)
            return
        await self._courier.set_view(_place(timeline), _posted(there[-1]), story.under_reply(said))
        await self.record(timeline, said, [_posted(post) for post in there])

    async def replace(self, timeline: Timeline, old: Turn, said: Said) -> None:
        async with self._db.read() as tx:
            there = await messages.of_turn(tx, timeline.id, old.id)
            recordings = await messages.recordings(tx, timeline.id, old.id)
        await self._remove(timeline, recordings)
        latest = said.turn.id == timeline.head_id or any(post.has_buttons for post in there)
        if not (there or latest):
            return
        try:
            place_id = _place(timeline)
            looks = await self._portraits.looks(timeline, place_id, said.speaker, said.turn.depth)
            voice = looks.saying(said.turn.text)
            # A webhook's avatar cannot be edited, so a take with another face is posted anew.
            last_take = old.id != said.turn.id == timeline.head_id
            anew = last_take and voice != looks.saying(old.text)
            posted = await self._courier.rewrite(
                place_id,
                voice,
                [_posted(post) for post in there if not (anew and post.webhook_id)],
                said.turn.text,
                story.under_reply(said) if latest else None,
                partial(self._before_deleting, timeline),
            )
        except DeliveryError:
            self.suspect.add(timeline.id)  # another take is swept away before the next post
            raise
        left = [post for post in there if _posted(post) not in posted]
        await self.record(timeline, said, posted, latest=latest, instead_of=left)
        if not await self._remove(timeline, left):
            await self._mark_left(timeline, old)

    async def strike(self, timeline: Timeline, turns: Sequence[Turn]) -> None:
        async with self._db.read() as tx:
            standing = [(turn, await messages.of_turn(tx, timeline.id, turn.id)) for turn in turns]
            for turn, there in standing:
                there += await messages.recordings(tx, timeline.id, turn.id)
        left = [turn for turn, there in standing if not await self._remove(timeline, there)]
        for turn in left:
            await self._mark_left(timeline, turn)

    async def _mark_left(self, timeline: Timeline, turn: Turn) -> None:
        await self.tell(timeline, f"I could not remove {describe(turn)}. It is out of the story.")

    async def record(
        self,
        timeline: Timeline,
        said: Said,
        posted: Sequence[Posted],
        *,
        latest: bool = True,
        instead_of: Sequence[Post] = (),
    ) -> None:
        """Notes where a turn stands. Only the latest reply keeps its buttons."""
        with_buttons = posted[-1:] if latest and story.under_reply(said) else []
        new = [
            Post(each.message_id, each.webhook_id, timeline.id, said.turn.id, each in with_buttons)
            for each in posted
        ]

        async def save(tx: Writer) -> list[Post]:
            await messages.save(tx, new)
            if instead_of:
                await messages.condemn(tx, instead_of)
            older = await messages.with_buttons(tx, timeline.id) if latest else []
            older = [post for post in older if post not in new]
            await messages.set_buttons_stale(tx, older)
            return older

        with self._suspect_if_it_fails(timeline):
            older = await self._db.writing(save)
        for post in older:
            await self._clear_buttons(timeline, post)

    @asynccontextmanager
    async def _live(
        self, timeline: Timeline, speaker: Speaker, depth: int, *, typing: bool
    ) -> AsyncIterator[_Draft]:
        async def note_draft(posted: Posted) -> None:
            draft = Post(posted.message_id, posted.webhook_id, timeline.id)
            with suppress(StorageError), self._suspect_if_it_fails(timeline):
                await self._db.writing(messages.save_draft, draft)

        await self.sweep(timeline)
        withdrawn = await self._db.reading(messages.drafts, timeline.id)
        await self._remove(timeline, withdrawn)
        place_id = _place(timeline)
        with self._suspect_if_it_fails(timeline):
            looks = await self._portraits.looks(timeline, place_id, speaker, depth)
            on_delete = partial(self._before_deleting, timeline)
            reply = self._courier.live(place_id, looks.plain, note_draft, on_delete, typing=typing)
            async with reply as live:
                with closing(Opening(live, looks)) as opening:
                    yield _Draft(self, timeline, live, opening)
        if self._courier.take_doubt(place_id):
            self.suspect.add(timeline.id)
            await self.sweep(timeline)
