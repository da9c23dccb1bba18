from dataclasses import replace

import pytest

from bot.domain.realms import server_realm
from bot.errors import NotAllowed, Refusal
from tests.engine.state.conftest import ANN, PLACE, warmer


async def test_an_edit_holds_at_once_and_outranks_an_unread_beat(table):
    table.model.answer('{"location": "the quay", "time": "dusk"}')
    await table.beats("Hello")
    before = (await table.timeline()).head_id
    assert await table.set("Location", " the  moon ") == "Location: the moon"
    await table.set("what has happened", "+ The lamp broke")
    await table.set("trust", "90")
    await table.set("chapter", "close")
    prompt = await table.prompt()
    assert all(text in prompt for text in ("the moon", "The lamp broke", "with anything", "guard"))

    await table.engine.state.worker.settled()
    state = await table.state()
    assert (state.texts("location"), state.texts("time")) == (["the moon"], ["dusk"])
    await table.rewind(before)
    assert (await table.state()).texts("location") == ["the quay"]
    assert (await table.bond()).trust == 20


async def test_lists_are_replaced_added_to_and_cleared(table):
    assert await table.set("possessions", "a key; a map") == "Possessions: a key; a map"
    assert await table.set("possessions", "+ rope") == "Possessions: a key; a map; rope"
    assert await table.set("possessions", "- A Map") == "Possessions: a key; rope"
    assert await table.set("possessions", "none") == "Possessions: none"


async def test_bad_edits_are_refused_and_add_no_turn(table):
    await table.bring_in_another()
    depth = (await table.timeline()).depth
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
            await table.set(field, value, character)
    with pytest.raises(NotAllowed):
        await table.engine.state.status.set(replace(ANN, user_id=2), PLACE.id, "time", "noon")
    assert (await table.timeline()).depth == depth
    assert await table.set("trust", "50", "newt") == "Trust with Newt: 50"


async def test_a_new_story_inherits_values_but_no_reasons(table):
    await table.read(location="the quay", feelings=warmer("A SECRET."))
    await table.begin()
    bond = await table.bond()
    assert (bond.warmth, bond.reasons) == (24, ()) and not (await table.state()).world

    await table.engine.stories.personas.create(ANN, "Wren")
    others = [replace(ANN, user_id=2), replace(ANN, realm=server_realm(5)), ANN]
    for actor in others:
        await table.begin(actor)
        assert not (await table.state()).relationships


async def test_a_fresh_story_inherits_nothing_and_is_the_last_played_once_played(table):
    await table.set("warmth", "70")
    await table.begin(fresh=True)
    assert (await table.bond()).warmth == 20
    await table.set("warmth", "5")
    await table.begin()
    assert (await table.bond()).warmth == 5
