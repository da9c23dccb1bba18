import asyncio
from collections.abc import Coroutine
from typing import Any, Protocol, TypeVar

T = TypeVar("T")


class Showing(Protocol):
    @property
    def shown(self) -> bool: ...


class Interrupted(Exception):
    pass


class Attempt:
    """One go at a reply. Only the writing can be interrupted, never the storing or the showing."""

    def __init__(self) -> None:
        self.draft: Showing | None = None
        self._interrupted = False
        self._awaited = False
        self._writing: asyncio.Task[Any] | None = None

    @property
    def shown(self) -> bool:
        return self.draft is not None and self.draft.shown

    def interrupt(self) -> None:
        self._interrupted = True
        if self._writing:
            self._writing.cancel()

    def give_way(self) -> None:
        """Ends it as soon as no reply is being written."""
        self._awaited = True
        if self.draft is None:
            self.interrupt()

    def rest(self) -> None:
        """One reply is over, and the next has not begun."""
        self.draft = None
        if self._awaited:
            self.interrupt()

    async def write(self, work: Coroutine[Any, Any, T]) -> T:
        if self._interrupted:
            work.close()
            raise Interrupted
        writing = asyncio.create_task(work)
        self._writing = writing
        try:
            await asyncio.wait([writing])
        except asyncio.CancelledError:
            writing.cancel()
            await asyncio.wait([writing])
            raise
        if writing.cancelled():
            raise Interrupted
        return writing.result()
