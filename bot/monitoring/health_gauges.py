"""Figures that are read when Prometheus asks, rather than counted as they happen."""

from collections.abc import Iterator
from contextlib import suppress

import psutil
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from bot.monitoring.health import Health


class Gauges(Collector):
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
        backlog.add_metric(["chronicler"], vitals.engine.chronicler.backlog)
        backlog.add_metric(["index"], vitals.engine.recall.keeper.backlog)
        yield backlog


def _helpers_memory() -> int:
    total = 0
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):  # it has just ended
            total += child.memory_info().rss
    return total
