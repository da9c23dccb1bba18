"""What one reply is given of its channel's talk, and of the messages that its posts reply to."""

from collections.abc import Collection, Sequence
from contextlib import suppress

from bot.domain.chatter import Line, Overheard, asks_about_the_talk
from bot.domain.exchanges import rounds
from bot.domain.realms import Actor
from bot.domain.safety.filter import judge
from bot.domain.timelines import PendingReply, Timeline
from bot.domain.turns import Turn
from bot.engine.access import is_welcome
from bot.engine.reply.context import fetch_pictures
from bot.engine.reply.rooms import Held, Rooms
from bot.engine.reply.worker import Interrupted, TimelineWorkers
from bot.engine.safety.filters import KEPT_OUT, Filters
from bot.engine.safety.ratings import InForce
from bot.engine.turns import recent
from bot.errors import Blocked, Refusal
from bot.store import inbox, seats
from bot.store.db.interface import Database, Reader

MOMENT_PASSED = "The talk that a character was to join has gone, or has turned serious."


class Overhearing:
    def __init__(
        self,
        db: Database,
        rooms: Rooms,
        workers: TimelineWorkers,
        filters: Filters,
        *,
        takes_pictures: bool,
    ) -> None:
        self._db = db
        self.rooms = rooms
        self._workers = workers
        self._filters = filters
        self._takes_pictures = takes_pictures

    async def for_reply(
        self,
        timeline: Timeline,
        pending: PendingReply,
        head: Turn,
        character_id: int,
        in_force: InForce,
    ) -> Overheard | None:
        """Refuses an unasked remark that has lost its cause, as after a restart."""
        room, again = self.rooms.of(timeline), pending.retake and head.joins_in
        room.in_use, room.spoiled, found = {}, False, Overheard()
        if held := [*room.talk, *room.quotes]:
            room.in_use = {each.line.message_id: each.line.author_id for each in held}
            found = await self._chosen(timeline, pending, head, character_id, held)
            found = await self._filtered(found, in_force)
            room.in_use = {each.message_id: each.author_id for each in found.all_lines}
        if pending.joins_in and (found.cause is None or room.is_hushed):
            raise Refusal(MOMENT_PASSED)
        if again and found.cause is None:
            return Overheard(earlier_take=head.text)
        return found if found.all_lines else None

    async def confirm(self, timeline: Timeline, pending: PendingReply) -> None:
        """Before a reply is committed. One whose lines have been taken back is written anew."""
        room = self.rooms.of(timeline)
        authors = set(filter(None, room.in_use.values()))
        left = authors and await self._db.reading(_left_out, timeline, authors)
        if pending.joins_in and (left or room.spoiled or room.is_hushed):
            raise Refusal(MOMENT_PASSED)
        if left or room.spoiled:
            self._workers.wake(timeline.id)
            raise Interrupted

    async def _chosen(
        self,
        timeline: Timeline,
        pending: PendingReply,
        head: Turn,
        character_id: int,
        held: Sequence[Held],
    ) -> Overheard:
        path, message_ids, left_out = await self._db.reading(_read, timeline, held)
        path = path[:-1] if pending.retake else path
        held = [each for each in held if each.line.author_id not in left_out]
        follows_room = timeline.answers_of(character_id) == "when it fits"
        talk = [each for each in held if follows_room and not each.is_quote]
        unused = [each for each in talk if each.is_new_to(character_id, path[-1])]
        if pending.joins_in or (pending.retake and head.joins_in):
            lines = [each.line for each in unused if pending.joins_in or each.at <= head.at]
            cause_id = self.rooms.of(timeline).cause
            cause = next((each for each in lines if each.message_id == cause_id), None)
            return Overheard(tuple(lines), cause=cause) if cause else Overheard()

        latest = rounds(path)[-1]
        if pending.unprompted or any(each.character_id == character_id for each in latest.replies):
            return Overheard()
        posts = [post for post in latest.posts if post.text or post.direction]
        writers = {message_ids[p.id]: p.speaker for p in posts if p.id in message_ids}
        quotes = [(writers[each.post_id], each.line) for each in held if each.post_id in writers]
        talk = talk if any(asks_about_the_talk(post.text) for post in posts) else unused
        until = max((post.at for post in posts), default=0)
        return Overheard(tuple(each.line for each in talk if each.at <= until), tuple(quotes))

    async def _filtered(self, found: Overheard, in_force: InForce) -> Overheard:
        """Silently, since whoever wrote a line was not speaking to the bot."""

        def passes(line: Line) -> bool:
            return not judge(f"{line.name}: {line.text}", in_force.rules)

        lines = tuple(filter(passes, found.lines))
        quotes = tuple((writer, line) for writer, line in found.quotes if passes(line))
        texts = [f"{each.name}: {each.text}" for each in Overheard(lines, quotes).all_lines]
        try:
            await self._filters.check([("", t) for t in texts], in_force, KEPT_OUT, by_player=True)
        except Blocked:
            return Overheard()
        downloads = {key: each for _, line in quotes for key, each in line.pictures.items()}
        pictures = []
        for jpeg in (await fetch_pictures(downloads) if self._takes_pictures else {}).values():
            with suppress(Blocked):
                await self._filters.picture(jpeg, in_force, KEPT_OUT)
                pictures.append(jpeg)
        cause = found.cause if found.cause in lines else None
        return Overheard(lines, quotes, tuple(pictures), cause)


async def _read(
    tx: Reader, timeline: Timeline, held: Sequence[Held]
) -> tuple[list[Turn], dict[int, int], set[int]]:
    """The latest turns, the quoting posts' messages by turn, and the authors to leave out."""
    posts = [await inbox.get(tx, each.post_id) for each in held if each.post_id]
    authors = {each.line.author_id for each in held if each.line.author_id}
    return (
        await recent(tx, timeline),
        {each.turn_id: each.message_id for each in posts if each and each.turn_id},
        await _left_out(tx, timeline, authors),
    )


async def _left_out(tx: Reader, timeline: Timeline, user_ids: Collection[int]) -> set[int]:
    """Those who have opted out, are blocked, or were removed from the story."""
    removed = await seats.removed(tx, timeline.id)
    return {
        each
        for each in user_ids
        if each in removed or not await is_welcome(tx, Actor(timeline.realm, each, ""))
    }
