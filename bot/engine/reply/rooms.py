"""What has lately been said in bound channels, outside their stories. It is held only in memory."""

import asyncio
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from cachetools import LRUCache

from bot.domain import chatter
from bot.domain.chatter import Envelope, Line, shortened
from bot.domain.names import MAX_NAME
from bot.domain.timelines import Timeline
from bot.domain.turns import MAX_POST, Turn
from bot.tasks import Tasks

MOST_ROOMS = 2000
QUOTES_KEPT = 4
SWEPT_EVERY_SECONDS = 30


@dataclass
class Held:
    line: Line
    at: float
    post_id: int | None = None  # of a quote: the message that replies to it
    # By character, the turn followed by the reply that used it.
    used: dict[int, int | None] = field(default_factory=dict)

    @property
    def is_quote(self) -> bool:
        return self.post_id is not None

    def is_new_to(self, character_id: int, head: Turn) -> bool:
        """Another take follows the same turn, and so is given it again."""
        return self.used.get(character_id, head.id) == head.id


class Spoke(NamedTuple):
    character_id: int
    at: float
    partner: int | None  # the user whom it answered
    asked: bool  # it ended with a question


@dataclass
class Room:
    held: list[Held] = field(default_factory=list)  # oldest first
    in_use: dict[int, int | None] = field(default_factory=dict)  # authors, by message
    spoiled: bool = False  # one of those has changed or gone since its reply was begun
    cause: int | None = None  # the message that the latest unasked remark takes up
    spoke: Spoke | None = None  # until anyone but its partner writes
    messages: int = 0  # since a character last spoke
    tried_at: float = 0
    hushed_until: float = 0

    @property
    def talk(self) -> list[Held]:
        return [each for each in self._fresh() if not each.is_quote]

    @property
    def quotes(self) -> list[Held]:
        return [each for each in self._fresh() if each.is_quote]

    @property
    def is_hushed(self) -> bool:
        return time.time() < self.hushed_until

    def heed(self, text: str) -> None:
        """Falls quiet for a while, if the words are grave."""
        if seconds := chatter.hush_after(text[:MAX_POST]):
            self.hushed_until = max(self.hushed_until, time.time() + seconds)

    def trim(self) -> None:
        self.held = [*self.quotes[-QUOTES_KEPT:], *self.talk[-chatter.LINES_KEPT :]]

    def drop(self, matches: Callable[[int, int | None], bool]) -> None:
        """`matches` is given each message's id and its author's."""
        self.held = [h for h in self.held if not matches(h.line.message_id, h.line.author_id)]
        self.spoiled |= any(matches(*each) for each in self.in_use.items())

    def _fresh(self) -> Iterable[Held]:
        oldest = time.time() - chatter.KEPT_SECONDS
        return (each for each in self.held if each.at > oldest)


class Rooms:
    def __init__(self, tasks: Tasks) -> None:
        self._tasks = tasks
        self._rooms: LRUCache[int, Room] = LRUCache(MOST_ROOMS)  # by place
        self._sweeping = False

    def of(self, timeline: Timeline) -> Room:
        if not (timeline.place and timeline.binding):
            return Room()
        return self._rooms.setdefault(timeline.place.id, Room())

    def overhear(self, timeline: Timeline, line: Line, *, instead_of: int | None = None) -> None:
        """`instead_of` is the message that a proxy bot has reposted as this one."""
        room = self.of(timeline)
        if instead_of is None:
            room.messages += 1
            if room.spoke and room.spoke.partner != line.author_id:
                room.spoke = None  # a "you" or a "yeah" may now be for this one
        else:
            room.held = [each for each in room.held if each.line.message_id != instead_of]
            room.cause = line.message_id if room.cause == instead_of else room.cause
        if line.text and all(each.line.message_id != line.message_id for each in room.talk):
            self._hold(room, Held(_cut(line, chatter.LONGEST_LINE), time.time()))

    def quote(self, timeline: Timeline, post_id: int, line: Line) -> None:
        room = self.of(timeline)
        if all(each.post_id != post_id for each in room.quotes):
            self._hold(room, Held(_cut(line, chatter.LONGEST_QUOTE), time.time(), post_id))

    def spoke(self, timeline: Timeline, reply: Turn, partner: int | None) -> None:
        """A reply has been committed, and has used up the lines that it was given."""
        room, character_id = self.of(timeline), reply.character_id or 0
        for each in room.talk:
            if each.line.message_id in room.in_use:
                each.used[character_id] = reply.parent_id
            if reply.joins_in and each.line.message_id == room.cause:
                partner = each.line.author_id
        room.in_use, room.messages = {}, 0
        room.spoke = Spoke(character_id, reply.at, partner, "?" in reply.text[-4:])

    def answered(self, timeline: Timeline, line: Line, envelope: Envelope) -> int | None:
        """The character who has just spoken to a message's writer, if the message answers it."""
        room = self.of(timeline)
        spoke = room.spoke
        if not (spoke and spoke.partner == line.author_id and line.text):
            return None
        late = time.time() - spoke.at > chatter.ANSWER_SECONDS
        if late or room.messages >= chatter.ANSWER_MESSAGES:
            return None
        if envelope.to_person or envelope.to_bot:
            return None
        if timeline.answers_of(spoke.character_id) != "when it fits":
            return None
        talkers = (each.line for each in room.talk if each.line.author_id != line.author_id)
        others = {each.author_id or 0: [each.name] for each in talkers}
        was_asked = spoke.asked and not room.messages
        answers = chatter.answers_back(line.text, others, was_asked=was_asked)
        return spoke.character_id if answers else None

    def holds(self, place_id: int, message_id: int) -> bool:
        room = self._rooms.get(place_id) or Room()
        return message_id in room.in_use or any(h.line.message_id == message_id for h in room.held)

    def edited(self, place_id: int, message_id: int, text: str) -> None:
        if room := self._rooms.get(place_id):
            room.spoiled |= message_id in room.in_use
            room.cause = None if room.cause == message_id else room.cause
            for each in (h for h in room.held if h.line.message_id == message_id):
                longest = chatter.LONGEST_QUOTE if each.is_quote else chatter.LONGEST_LINE
                each.line = _cut(replace(each.line, text=text, pictures={}), longest)
            room.held = [each for each in room.held if each.line.text]
            room.heed(text)

    def deleted(self, place_id: int, message_id: int) -> None:
        if room := self._rooms.get(place_id):
            room.drop(lambda each, _: each == message_id)

    def forget_author(self, user_id: int) -> None:
        for room in self._rooms.values():
            room.drop(lambda _, author_id: author_id == user_id)

    def forget_place(self, place_id: int) -> None:
        if room := self._rooms.get(place_id):
            room.drop(lambda *_: True)
            room.spoke = None

    def _hold(self, room: Room, held: Held) -> None:
        room.held.append(held)
        room.trim()
        if not (self._sweeping or self._tasks.closed):
            self._sweeping = True
            self._tasks.spawn("forgetting chatter", self._sweep())

    async def _sweep(self) -> None:
        """Or a channel that has fallen quiet would keep its last words."""
        while any(room.held for room in self._rooms.values()):
            await asyncio.sleep(SWEPT_EVERY_SECONDS)
            for room in self._rooms.values():
                room.trim()
        self._sweeping = False


def _cut(line: Line, longest: int) -> Line:
    return replace(line, name=shortened(line.name, MAX_NAME), text=shortened(line.text, longest))
