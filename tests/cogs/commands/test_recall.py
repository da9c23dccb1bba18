"""Recall as a player meets it: simulated Discord, real embeddings and a real Chroma."""

import json
import time

import psutil
import pytest

from bot.domain.turns import Kind, TurnContent, next_turn
from bot.engine.catalogue.bundled import sync_bundled_cards
from bot.recall import cache, service, words
from bot.store import timelines, turns

FACT = "My sister Odile breeds racing pigeons in Marseille."
QUESTION = "Which relative raises birds in France?"
OTHER_FACT = "I broke my wrist skating last winter."
CHORES = ["sweep", "paint", "scrub", "mend", "measure", "inspect", "polish", "shift", "dust", "dry"]
THINGS = ["table", "ladder", "barrel", "stove", "bench", "oar", "shutter", "kettle", "rug", "gate"]


@pytest.fixture
def configured():
    return {"context_tokens": 2048}


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    """On a busy machine the usual waits would end in recall by keywords."""
    monkeypatch.setattr(service, "WAIT_SECONDS", 120)
    monkeypatch.setattr(cache, "CHROMA_SECONDS", 120)


def share_a_keyword(one, other):
    return bool(set(words.terms(one)) & set(words.terms(other)))


async def pass_200_turns(server, thread):
    timeline = await server.timeline(thread)
    async with server.engine.db.write() as tx:
        path = [await turns.get(tx, timeline.head_id)]
        for job in (f"{chore} the {thing}" for chore in CHORES for thing in THINGS):
            post = TurnContent(
                Kind.POST, "Alice", f"Shall I {job} next?", time.time(), server.alice.id
            )
            path.append(next_turn(path[-1], post))
            text, maud = f'*She nods.* "Aye, {job}, and be quick."', path[0].character_id
            reply = TurnContent(Kind.REPLY, "Maud", text, time.time(), character_id=maud)
            path.append(next_turn(path[-1], reply))
        await turns.add(tx, path[1:])
        await timelines.move(tx, timeline, path[-1])
    await server.exchange(thread, "The rain is easing.")
    server.engine.recall.nudge(timeline.story_id)
    await server.engine.recall.settled()


async def test_an_old_fact_is_recalled_by_meaning_and_replies_outlive_chroma(server):
    thread = await server.play()
    await server.exchange(thread, FACT, "Is that so.")
    await server.exchange(thread, OTHER_FACT, "Careless.")
    await pass_200_turns(server, thread)
    assert FACT not in server.prompt

    assert not share_a_keyword(FACT, QUESTION)
    await server.exchange(thread, QUESTION)
    assert FACT in server.prompt and OTHER_FACT not in server.prompt

    child = server.engine.recall.indexer.index.chroma.child
    [chroma] = psutil.Process(child.pid).children()
    chroma.kill()
    await child.wait()
    reply = await server.exchange(thread, "Did I tell you about my wrist?", "You did.")
    assert reply.content == "You did." and OTHER_FACT in server.prompt


async def test_lore_that_is_matched_by_meaning_fires_without_its_keys(server, tmp_path):
    lore = "The physician Orrin cures fevers and coughs with willow medicine."
    post = "Is there a doctor who can heal my sickness?"
    entries = [
        {"keys": ["Orrin"], "content": lore, "extensions": {"vectorized": True}},
        {
            "keys": ["tax"],
            "content": "Salt is taxed by weight.",
            "extensions": {"vectorized": True},
        },
        {"keys": ["Pell"], "content": "Pell is a doctor who tends the sick."},
    ]
    data = {"name": "Wren", "first_mes": "Good morning.", "character_book": {"entries": entries}}
    (tmp_path / "cards").mkdir()
    (tmp_path / "cards/wren.json").write_text(json.dumps({"spec": "chara_card_v2", "data": data}))
    await sync_bundled_cards(server.engine.db, tmp_path / "cards")
    thread = await server.play("Wren")

    await server.exchange(thread, "What a fine sunrise.", "It is.")
    assert lore not in server.prompt
    assert not share_a_keyword(lore, post)
    await server.exchange(thread, post)
    assert lore in server.prompt
    assert "Salt" not in server.prompt and "Pell" not in server.prompt
