"""A clock that tests move, and a record of what characters write first."""

import re
import time
from dataclasses import dataclass
from datetime import datetime

import pytest
import time_machine

from bot.domain.base import HOUR
from bot.domain.local_time import local, zone_of

ZONE = "Europe/Berlin"
# A Monday, and the clocks go forward on the 29th. It is past, so that later tests' ids still rise.
START = datetime(2026, 3, 9, 19, 30, tzinfo=zone_of(ZONE))
STOP = "Stop writing first"


@dataclass
class First:
    at: datetime
    prompt: str

    @property
    def direction(self):
        return re.search(r"\[Direction: [^\n]* gets in touch first[^\n]*", self.prompt)[0]


class Clock:
    def __init__(self, server, traveller):
        self._server, self._traveller = server, traveller

    def jump(self, hours):
        self._traveller.shift(hours * HOUR)

    async def run(self, hours, step=1):
        """Returns what the model was asked to write first meanwhile."""
        found, model, end = [], self._server.model, time.time() + hours * HOUR
        await self._server.engine.writing_first.schedule.settled()
        while (left := end - time.time()) > 0:
            asked = len(model.replies)
            self._traveller.shift(min(step * HOUR, left + 0.001))
            await self._server.engine.writing_first.schedule.settled()
            found += [First(local(time.time(), ZONE), each.text) for each in model.replies[asked:]]
        return found

    async def until(self, day, hour, month=3):
        then = START.replace(month=month, day=day, hour=hour)
        return await self.run((then.timestamp() - time.time()) / HOUR)


@pytest.fixture
def traveller():
    with time_machine.travel(START.timestamp()) as traveller:
        yield traveller


@pytest.fixture
def configured(traveller):
    """The bot starts at that time too."""
    return {}


@pytest.fixture
def clock(server, traveller):
    return Clock(server, traveller)


async def companion(server, place=None, by=None, **settings):
    """A story in which the character may write first."""
    by = by or server.alice
    place = place or by.dm
    if place is by.dm:
        await by.command(place, "play", character="Maud")
        await server.settled(place)
    settings = {"timezone": ZONE, **settings}
    await server.do(place, "story settings", by=by, writes_first="on", **settings)
    return place


async def is_on(server, place):
    return (await server.timeline(place)).settings.writes_first == "on"
