"""Real `greenroom serve` processes, one for each shard, on one database and one Chroma server."""

import asyncio

from bot.store.db.postgres import database
from bot.store.db.postgres.connection import connected
from tests.cli.process import start


class Processes:
    def __init__(self, folder, env):
        self.folder, self.env = folder, env
        self.running, self._all = {}, []

    def where(self, shard, **changes):
        own = {"GREENROOM_SHARD_IDS": str(shard), "GREENROOM_DATA_DIR": f"{self.folder}/{shard}"}
        return {"cwd": self.folder, "env": self.env | own | changes}

    async def start(self, shard, **changes):
        self.running[shard] = bot = await start("serve", **self.where(shard, **changes))
        self._all.append(bot)
        assert b"Invite" in await bot.stdout.readline(), (await bot.stderr.read()).decode()

    async def kill(self, shard):
        self.running[shard].kill()
        await self.running.pop(shard).wait()

    async def stop(self):
        """Returns all that was logged."""
        for bot in self.running.values():
            bot.terminate()
        logs = [(await bot.communicate())[1].decode() for bot in self._all]
        assert [bot.returncode for bot in self.running.values()] == [0] * len(self.running), logs
        return "".join(logs)

    async def close(self):
        for bot in self._all:
            if bot.returncode is None:
                bot.kill()
            await bot.wait()

    async def rows(self, sql, *values):
        async with connected(self.env["GREENROOM_DATABASE_URL"]) as db:
            return [tuple(row) for row in await db.all(sql, *values)]

    async def tables_with(self, words):
        async with connected(self.env["GREENROOM_DATABASE_URL"]) as db:
            return [
                name
                for name in await database.tables(db)
                if await db.value(f'SELECT 1 FROM "{name}" t WHERE t::text LIKE ?', f"%{words}%")
            ]


async def eventually(condition):
    async with asyncio.timeout(60):
        while not (value := await condition()):
            await asyncio.sleep(0.05)
    return value
