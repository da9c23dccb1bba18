"""One story through each provider, with nothing set but address, key and model."""

import json
from unittest.mock import patch

import pytest

from bot.engine.reply import context
from bot.settings import Settings
from tests.cogs.server import said
from tests.sim.model import ModelSim
from tests.sim.providers import PROFILES

REPLY = "".join(f'*Maud sets down ledger {n:03}.* "The ferry is late again." ' for n in range(12))
REPLY += "*She waits.*"
READING = json.dumps({"happened": "Alice asked after the ferry.", "location": "The lower quay"})
SUMMARY = "They have waited a long while for the ferry."
EXCHANGES = 20


@pytest.fixture(params=PROFILES)
async def model(request, monkeypatch):
    async with ModelSim(profile=PROFILES[request.param]) as sim:
        sim.reply_with = REPLY
        sim.answerer = lambda asked: READING if "new_threads" in str(asked.body) else SUMMARY
        for name, value in sim.env.items():
            monkeypatch.setenv(name, value)
        yield sim


@pytest.fixture
def settings(data_dir, model):
    return Settings(data_dir=data_dir, discord_requests_per_second=100_000)


# A large context would take hundreds of turns to fill, so the cap on turns trims in its place.
@patch.multiple(context, LONGEST_WINDOW=16, WINDOW_BLOCK=8)
async def test_a_story_is_played_whole_and_its_records_are_kept(server):
    model, thread = server.model, await server.play()
    for number in range(EXCHANGES):
        await server.exchange(thread, f"{number}. " + "I look along the river. " * 20)
        await server.engine.state.worker.settled()

    assert said(thread) == [REPLY] * EXCHANGES
    assert "The lower quay" in server.prompt and SUMMARY in server.prompt
    assert not any(request.dropped for request in model.requests)
    # Each quirk costs one request, once.
    assert sum(bool(request.refusal) for request in model.requests) <= 4
    assert not any(request.refusal for request in model.requests[-20:])
    assert len(model.replies) <= EXCHANGES + 2

    window = model.context_size or 32_768
    report = (await server.do(thread, "story prompt")).text
    limit = int(report.partition(" of ")[2].partition(" tokens")[0].replace(",", ""))
    assert limit == 32_768 if model.profile.hosted else 3000 < limit <= window
    usage = (await server.alice.command(server.channel, "usage")).text
    assert ("USD" in usage, "price" in usage) == (model.profile.hosted, not model.profile.hosted)
