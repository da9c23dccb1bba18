"""Whether the bot can do its work, and the figures that are read when Prometheus asks."""

import asyncio
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

import psutil
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from bot.app import Engine
from bot.errors import GreenroomError
from bot.metrics import LOOP_STALLS
from bot.store import privacy

BEAT_SECONDS = 0.1
PATIENCE_SECONDS = 3.0
LEAST_FREE_BYTES = 16 << 20
OK = "ok"


@dataclass(frozen=True)
class Vitals:
    """What can be read of a bot that has started."""

    engine: Engine
    gateway_trouble: Callable[[], str | None]
    discord_answers: Callable[[], dict[int, int]]
    discord_waiting: Callable[[], int]


class Health:
    """Whether the bot can do its work, as far as a restart or its operator could mend that."""

    def __init__(self) -> None:
        self.vitals: Vitals | None = None
        self._loop = asyncio.get_running_loop()

    async def time_the_loop(self) -> None:
        while True:
            due = time.monotonic() + BEAT_SECONDS
            await asyncio.sleep(BEAT_SECONDS)
            LOOP_STALLS.observe(max(0, time.monotonic() - due))

    def checks(self) -> dict[str, str]:
        """Each is OK, or the cause. For another thread, so that a stuck loop can be reported."""
        if (vitals := self.vitals) is None:
            return {"gateway": "not connected yet: the bot is starting"}
        gateway = asyncio.run_coroutine_threadsafe(_gateway(vitals), self._loop)
        try:
            found = {"event_loop": OK, "gateway": gateway.result(PATIENCE_SECONDS)}
        except TimeoutError:
            gateway.cancel()
            return {"event_loop": f"stuck for more than {PATIENCE_SECONDS:g} s"}
        database = asyncio.run_coroutine_threadsafe(_database(vitals.engine), self._loop)
        try:
            return found | {"database": database.result(PATIENCE_SECONDS)}
        except TimeoutError:
            database.cancel()
            return found | {"database": f"no answer in {PATIENCE_SECONDS:g} s"}


async def _gateway(vitals: Vitals) -> str:
    return vitals.gateway_trouble() or OK


async def _database(engine: Engine) -> str:
    """It does not try a write, which would have to wait for a purge."""
    try:
        async with engine.db.read() as tx:
            await privacy.purges(tx)
        disk = await asyncio.to_thread(shutil.disk_usage, engine.settings.data_dir)
    except GreenroomError as error:
        return str(error)
    except Exception as error:
        return f"cannot be read ({type(error).__name__})"
    return OK if disk.free >= LEAST_FREE_BYTES else "the disk under GREENROOM_DATA_DIR is full"


class Gauges(Collector):
    """Figures that are read when Prometheus asks, rather than counted as they happen."""

    def __init__(self, health: Health) -> None:
        self._health = health

    def collect(self) -> Iterator[Metric]:
        vitals = self._health.vitals
        yield GaugeMetricFamily(
            "greenroom_gateway_connected",
            "1 while every shard of this process is connected",
            int(vitals is not None and not vitals.gateway_trouble()),
        )
        yield GaugeMetricFamily(
            "greenroom_helpers_resident_memory_bytes",
            "Memory of Chroma and the embedded model",
            _helpers_memory(),
        )
        if vitals is None:
            return
        answers = CounterMetricFamily(
            "greenroom_discord_answers", "Discord's answers, by HTTP status", labels=["status"]
        )
        for status, count in sorted(({429: 0} | vitals.discord_answers()).items()):
            answers.add_metric([str(status)], count)
        yield answers
        yield GaugeMetricFamily(
            "greenroom_discord_waiting_requests",
            "Requests that wait for room under Discord's limits",
            vitals.discord_waiting(),
        )
        backlog = GaugeMetricFamily(
            "greenroom_backlog_stories", "Stories that await background work", labels=["work"]
        )
        backlog.add_metric(["chronicler"], vitals.engine.state.worker.backlog)
        backlog.add_metric(["index"], vitals.engine.recall.indexer.backlog)
        yield backlog


def _helpers_memory() -> int:
    total = 0
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):  # it has just ended
            total += child.memory_info().rss
    return total
