"""What a narrator or a character is told on coming into a story that is under way."""

import json

import pytest

SO_FAR = {
    "happened": "Alice hid the LEDGER.",
    "location": "the lamp room",
    "time": "near midnight",
    "present": ["Alice", "Maud", "a customs man"],
    "gained": ["the stolen SEAL"],
}


async def test_whoever_enters_sees_the_setting_and_a_narrator_knows_all_that_was_public(server):
    server.model.answerer = lambda request: json.dumps(SO_FAR)
    thread = await server.play()
    await server.alice.command(thread, "memory add", text="Alice fears MOTHS.")
    await server.exchange(thread, "The password is BEFORE.", "Noted. <!-- HIDDEN -->")
    await server.do(thread, "cast add", character="Tolly")
    await server.engine.state.worker.settled()
    await server.do(thread, "cast speak", character="Tolly")
    assert all(each in server.prompt for each in ("lamp room", "near midnight", "customs man"))
    assert "Tolly has just come into the scene, finds Alice and Maud there" in server.prompt
    assert not any(w in server.prompt for w in ("BEFORE", "LEDGER", "SEAL", "story begins"))

    await server.do(thread, "cast add", character="Narrator")
    await server.do(thread, "cast speak", character="Narrator")
    assert all(each in server.prompt for each in ("BEFORE", "Maud: Noted.", "lamp room", "SEAL"))
    assert not any(w in server.prompt for w in ("MOTHS", "HIDDEN", "story begins", "knows nothing"))
    assert server.prompt.index("Ferry's shut") < server.prompt.index("Location: the lamp room")

    for change in ("remove", "add", "speak"):
        await server.do(thread, f"cast {change}", character="Tolly")
    assert "has just come back to find Alice and Maud there" in server.prompt


@pytest.mark.parametrize("configured", [{"context_tokens": 2000}])
async def test_a_narrator_has_the_summaries_and_recall_of_the_time_before_it(server):
    server.model.answerer = lambda request: json.dumps(SO_FAR)
    thread = await server.play()
    await server.exchange(thread, "I buried the tin whistle under the rowan.")
    for number in range(6):
        await server.exchange(thread, f"I count {number} gulls. " * 50)
    await server.do(thread, "cast add", character="Narrator")
    await server.engine.state.worker.settled()
    await server.exchange(thread, "Narrator, where is the tin whistle buried?")
    assert "You are the narrator" in server.prompt and "LEDGER" in server.prompt
    assert "under the rowan" in server.prompt.partition("Earlier in this story")[2]
