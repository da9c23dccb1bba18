"""Discord lets a bot open one session in five seconds, however many processes it has."""

import asyncio
from contextlib import AsyncExitStack, suppress

from bot.errors import StorageError
from bot.store.db.interface import Database, take_turns

IDENTIFY_SECONDS = 5


class IdentifyTurns:
    def __init__(self) -> None:
        self._here = asyncio.Lock()
        self._turns: set[asyncio.Task[None]] = set()

    async def wait(self, db: Database) -> None:
        """Returns when it is this shard's turn, which then lasts for five seconds."""
        begun = asyncio.Event()
        turn = asyncio.create_task(self._take(db, begun))
        self._turns.add(turn)
        turn.add_done_callback(self._turns.discard)
        try:
            await begun.wait()
        except asyncio.CancelledError:
            turn.cancel()
            raise

    async def close(self) -> None:
        for turn in self._turns:
            turn.cancel()
        await asyncio.gather(*self._turns, return_exceptions=True)

    async def _take(self, db: Database, begun: asyncio.Event) -> None:
        async with self._here, AsyncExitStack() as stack:
            with suppress(StorageError):  # out of turn, Discord only has it try again
                await stack.enter_async_context(take_turns(db, "identify"))
            begun.set()
            await asyncio.sleep(IDENTIFY_SECONDS)
