from dataclasses import replace

import pytest

from bot.domain.realms import server_realm
from bot.errors import NotAllowed, Refusal
from tests.engine.state.conftest import ANN, PLACE, warmer


async def test_an_edit_holds_at_once_and_outranks_an_unread_beat(story):
    story.model.answer('{"location": "the quay", "time": "dusk"}')
    await story.beats("Hello")
    before = (await story.timeline()).head_id
    assert await story.set("Location", " the  moon ") == "Location: the moon"
    await story.set("what has happened", "+ The lamp broke")
    await story.set("trust", "90")
    await story.set("chapter", "close")
    prompt = await story.prompt()
    assert all(text in prompt for text in ("the moon", "The lamp broke", "respects", "unguarded"))

    await story.engine.state.worker.settled()
    state = await story.state()
    assert (state.texts("location"), state.texts("time")) == (["the moon"], ["dusk"])
    await story.rewind(before)
    assert (await story.state()).texts("location") == ["the quay"]
    assert (await story.bond()).trust == 20


async def test_lists_are_replaced_added_to_and_cleared(story):
    assert await story.set("possessions", "a key; a map") == "Possessions: a key; a map"
    assert await story.set("possessions", "+ rope") == "Possessions: a key; a map; rope"
    assert await story.set("possessions", "- A Map") == "Possessions: a key; rope"
    assert await story.set("possessions", "none") == "Possessions: none"


async def test_bad_edits_are_refused_and_add_no_turn(story):
    await story.bring_in_another()
    depth = (await story.timeline()).depth
    for field, value, character, why in [
        ("warmht", "5", None, "Did you mean “warmth”"),
        ("zzz", "5", None, "location, time"),
        ("warmth", "101", "Newt", "0 to 100"),
        ("trust", "lots", "Newt", "0 to 100"),
        ("trust", "50", None, "which character"),
        ("trust", "50", "Nobody", "no character"),
        ("chapter", "9", "Newt", "5 .devoted"),
        ("location", " ", None, "Give a value"),
        ("location", "x" * 301, None, "300 characters"),
        ("open threads", "a;b;c;d;e;f;g", None, "can list 6"),
        ("present", "- Bo", None, "not listed"),
    ]:
        with pytest.raises(Refusal, match=why):
            await story.set(field, value, character)
    with pytest.raises(NotAllowed):
        await story.engine.state.status.set(replace(ANN, user_id=2), PLACE.id, "time", "noon")
    assert (await story.timeline()).depth == depth
    assert await story.set("trust", "50", "newt") == "Trust with Newt: 50"


async def test_a_new_story_inherits_values_but_no_reasons(story):
    await story.read(location="the quay", feelings=warmer("A SECRET."))
    await story.begin()
    bond = await story.bond()
    assert (bond.warmth, bond.reasons) == (24, ()) and not (await story.state()).world

    for name in ("First", "Wren"):  # a first persona would go on with it
        await story.engine.stories.personas.create(ANN, name)
    others = [replace(ANN, user_id=2), replace(ANN, realm=server_realm(5)), ANN]
    for actor in others:
        await story.begin(actor)
        assert not (await story.state()).relationships


async def test_a_fresh_story_inherits_nothing_and_is_the_last_played_once_played(story):
    await story.set("warmth", "70")
    await story.begin(fresh=True)
    assert (await story.bond()).warmth == 20
    await story.set("warmth", "5")
    await story.begin()
    assert (await story.bond()).warmth == 5
