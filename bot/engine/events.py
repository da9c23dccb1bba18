"""What one part of the engine tells the others, and the surface, without knowing who listens."""

from collections.abc import Awaitable, Callable, Collection
from typing import Generic, ParamSpec

from bot.domain.relationships import Relationship
from bot.domain.timelines import Timeline
from bot.domain.turns import Turn

P = ParamSpec("P")


class Event(Generic[P]):
    """Calling it calls its listeners, which never wait."""

    def __init__(self) -> None:
        self._listeners: list[Callable[P, object]] = []

    def listen(self, listener: Callable[P, object]) -> None:
        self._listeners.append(listener)

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> None:
        for listener in self._listeners:
            listener(*args, **kwargs)


class AsyncEvent(Generic[P]):
    """Its listeners are awaited in turn, so it is for background work only."""

    def __init__(self) -> None:
        self._listeners: list[Callable[P, Awaitable[object]]] = []

    def listen(self, listener: Callable[P, Awaitable[object]]) -> None:
        self._listeners.append(listener)

    async def __call__(self, *args: P.args, **kwargs: P.kwargs) -> None:
        for listener in self._listeners:
            await listener(*args, **kwargs)


class Events:
    """Each is told after its transaction has committed."""

    def __init__(self) -> None:
        # It has new, edited or fewer turns.
        self.timeline_changed = Event[[Timeline]]()
        self.settings_changed = Event[[Timeline]]()
        # A reply that has just been written, not one that is shown again.
        self.reply_posted = Event[[Timeline, Turn]]()
        # The last turn of a private exchange with a character, which no beat's reading will see.
        self.whispered = Event[[Timeline, Turn]]()
        # Words have gone from these stories, so nothing in flight or in any cache may keep them.
        self.stories_erased = Event[[Collection[int]]]()
        self.user_erased = Event[[int]]()
        self.chapter_began = AsyncEvent[[Timeline, Relationship]]()
        # By a label. One that a person files is posted by the command that files it.
        self.report_filed = AsyncEvent[[]]()
