import asyncio
from weakref import WeakValueDictionary


class Order:
    """discord.py runs each event as a task. This keeps a place's events in their order."""

    def __init__(self) -> None:
        self._locks: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()

    def at(self, place_id: int) -> asyncio.Lock:
        """Take it before any other await: a lock serves its waiters first come, first served."""
        return self._locks.setdefault(place_id, asyncio.Lock())
