"""What was learned after a checkpoint goes with a restore, and stays off a branch."""

import json

import pytest

SECRET, PLACE, TRUST = "the forged will", "the smugglers' cave", "getting to know Alice"
REASON = "Alice kept her word."
LEARNED = (SECRET, f"Location: {PLACE}", TRUST, REASON)
BEFORE = {"happened": "Alice knocked.", "location": "the front door"}
AFTER = {
    "happened": f"Alice told of {SECRET}.",
    "location": PLACE,
    "new_threads": [f"Who else knows of {SECRET}?"],
    "feelings": [{"reason": REASON, "warmth": "much more", "trust": "much more"}],
}


@pytest.fixture
async def thread(server):
    """A checkpoint at the front door, and after it a secret, a cave and trust."""

    def read(request):
        passage = request.text.rpartition("New passage")[2]
        return json.dumps(AFTER if SECRET in passage else BEFORE if "knock" in passage else {})

    server.model.answerer = read
    thread = await server.play()
    await server.do(thread, "story settings", pace="fast")
    for post in ("I knock.", "I knock again."):
        await server.exchange(thread, post)
    await server.do(thread, "checkpoint save", name="door")
    for _ in range(4):
        await server.exchange(thread, f"I swear it: I hid {SECRET}.")
    await server.engine.state.worker.settled()
    assert_knows_all(await server.heard(thread))
    return thread


def assert_knows_all(request):
    assert [text for text in LEARNED if text not in request] == []


def assert_knows_only_the_door(request):
    assert "I knock again." in request and "Location: the front door" in request
    assert [text for text in (*LEARNED, PLACE) if text in request] == []


async def test_a_restore_forgets_it_all_and_going_back_brings_it_all_back(server, thread):
    await server.do(thread, "checkpoint restore", name="door")
    assert_knows_only_the_door(await server.heard(thread))
    assert "Trust 20" in (await server.do(thread, "story status")).text
    assert SECRET not in (await server.do(thread, "story recap")).text

    await server.do(thread, "checkpoint restore", name="Before restore")
    assert_knows_all(await server.heard(thread))
    assert "Trust 36" in (await server.do(thread, "story status")).text


async def test_a_branch_never_learned_it_and_the_original_still_knows(server, thread):
    await server.do(thread, "checkpoint branch", name="door")
    branch = server.channel.threads[-1]
    await server.settled(branch)
    assert branch is not thread and SECRET not in branch.transcript()
    assert_knows_only_the_door(await server.heard(branch))
    assert_knows_all(await server.heard(thread))
