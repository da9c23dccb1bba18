"""Crashes and full disks for a bot in the test's own process. The soak has the real ones."""

import asyncio
import re
import sqlite3
from contextlib import asynccontextmanager, closing, contextmanager
from unittest.mock import Mock, patch

from bot.errors import StorageError
from bot.store.db.open import FILE_NAME
from tests.cogs.inbound.support import quiet


def webhook_post(request):
    return request.method == "POST" and re.match(r"/webhooks/", request.path)


def bots_post(request):
    return request.method == "POST" and request.path.endswith("/messages")


@asynccontextmanager
async def crash(server, at, while_down=None):
    """Nothing that the bot does after that request has any effect, on Discord or on its file."""
    path, crashed = server.settings.data_dir / FILE_NAME, []
    places = f"^/(channels|webhooks/(?!{server.discord.bot.id}))"
    with closing(sqlite3.connect(":memory:")) as then:

        def watch(request):
            if not crashed and at(request):
                crashed.append(request)
                with closing(sqlite3.connect(path)) as db:
                    db.backup(then)
                for method in ("GET", "POST", "PATCH", "DELETE"):
                    server.discord.fail_next(method, places, 400, times=1000)

        server.discord.on_request = watch
        yield
        await server.discord.until(lambda: crashed)
        await server.stop()
        with closing(sqlite3.connect(path)) as db:
            then.backup(db)
    server.discord.clear_faults()
    if while_down:
        await while_down()
    await server.start()


@asynccontextmanager
async def down(server):
    await server.stop()
    yield
    await server.start()


@contextmanager
def full_disk(server):
    refuse = Mock(side_effect=StorageError("The disk is full."))
    with patch.multiple(server.engine.db, write=refuse, writing=refuse):
        yield


async def caught_up(server, place):
    router = server.client.get_cog("MessageListeners").router
    async with asyncio.timeout(60):
        await quiet(server, place)
        while router.bookmarks.behind or router.order.at(place.id).locked():
            await asyncio.sleep(0.01)
        await quiet(server, place)


def histories_read(server, since=0):
    requests = server.discord.requests[since:]
    read = [r.path for r in requests if r.method == "GET" and r.path.endswith("/messages")]
    return [path.split("/")[2] for path in read]
