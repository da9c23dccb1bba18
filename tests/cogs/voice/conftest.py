import asyncio
import re
from difflib import SequenceMatcher

import pytest

from bot.domain.budgets import current_payer
from tests.cogs.inbound.support import quiet


@pytest.fixture
def configured():
    return {"voice": True}


class Watched:
    """Notes each use of one of the speech engine's methods, and can hold it up or answer for it."""

    def __init__(self, speech, name, monkeypatch):
        self.calls, self.payers, self.answers = [], [], []
        self.go_on = asyncio.Event()
        self.go_on.set()
        self._real = getattr(speech, name)
        monkeypatch.setattr(speech, name, self)

    async def __call__(self, *given, **options):
        self.calls.append(given)
        self.payers.append(current_payer().user_id)
        await self.go_on.wait()
        return self.answers.pop(0) if self.answers else await self._real(*given, **options)

    async def asked(self, times):
        async with asyncio.timeout(60):
            while len(self.calls) < times:
                await asyncio.sleep(0.01)


@pytest.fixture
def speaking(server, monkeypatch):
    return Watched(server.engine.speech, "say", monkeypatch)


@pytest.fixture
def hearing(server, monkeypatch):
    return Watched(server.engine.speech, "transcribe", monkeypatch)


def sounds_like(heard, expected):
    """Piper never says a thing quite the same way twice, so Whisper may miss a word."""
    return SequenceMatcher(None, re.sub(r"[^a-z ]", "", heard.lower()), expected).ratio() > 0.75


def recordings(place):
    return [m for m in place.messages if [a.filename for a in m.attachments] == ["reply.ogg"]]


def notices(place, sign):
    return [message.content for message in place.messages if sign in message.content]


async def all_read(server, place):
    await quiet(server, place)
    await server.engine.voice.read_aloud.settled((await server.timeline(place)).id)
