"""Writing first in a chat, as a companion is really used."""

import json

from tests.cogs.memory import tell
from tests.cogs.test_chat import texts
from tests.cogs.writing_first.conftest import companion, is_on

INTERVIEW = {"text": "Alice has an interview on Thursday.", "upcoming_in_days": 3}


async def test_the_last_thing_said_is_asked_about_on_the_morning_after(server, clock):
    dm = await companion(server, style="chat")
    await tell(server, dm, "hey", "Alice is here.")
    await server.exchange(dm, "interview on thursday. night!", "Luck.")
    server.model.answer(json.dumps({"memories": [INTERVIEW]}))
    server.model.say("Fog. Rain. Geese. You?")
    [hello] = await clock.until(10, 20)
    assert texts(dm)[-2:] == ["Fog. Rain.", "Geese. You?"]
    assert "Nothing has been said" not in hello.prompt
    await server.engine.state.worker.settled()
    assert "real date is Monday 09 March" in server.model.requests[-1].text

    [asked] = await clock.until(13, 12)
    assert "interview on Thursday" in asked.direction and asked.at.day == 13
    await server.exchange(dm, "got it!!")
    assert "alice had not written for 4 days" in server.prompt


async def test_a_reminder_neither_delays_the_question_nor_asks_it(server, clock):
    dm = await companion(server, style="chat", timezone="Tokyo")  # where it is Tuesday
    await tell(server, dm, "interview on thursday", INTERVIEW | {"upcoming_in_days": 2})
    assert any("real date is Tuesday 10 March" in each.text for each in server.model.requests)
    await clock.until(11, 12)
    await server.exchange(dm, "remind me friday at 9:05am to run")
    await server.do(dm, "story settings", quiet_hours="10:00-09:30")
    found = await clock.run(24 * 3, step=1 / 2)
    reminder, asked = found[-2:]
    assert "to run" in reminder.direction and "how it went" not in reminder.prompt
    assert "interview" in asked.direction and (asked.at - reminder.at).days <= 1


async def test_asking_in_words_shows_the_switch_and_stops_it(server, clock):
    dm = server.alice.dm
    answer = await server.do(dm, "play", character="Maud")
    assert "writes_first" in (await server.alice.click(answer.message, "Make it a chat")).text
    await server.exchange(dm, "can you text me first sometimes?")
    assert "switched on with /story settings writes_first" in server.prompt

    await server.do(dm, "story settings", writes_first="on")
    await server.exchange(dm, "please stop texting me first", "All right.")
    assert "will no longer write first" in server.prompt
    assert not await clock.run(48, step=4) and not await is_on(server, dm)
    assert "Writing first is off" in dm.messages[-1].text
    await server.do(dm, "story settings", writes_first="on")
    assert len(await clock.run(48)) == 1
    assert "reminders will not come" in (await server.do(dm, "play", character="Ines")).text
    assert "reminders will not come" not in (await server.do(dm, "play", character="Maud")).text


async def test_a_first_message_in_a_scene_is_not_also_asked_for_paragraphs(server, clock):
    await server.exchange(await companion(server), "Evening.")
    [hello] = await clock.run(24, step=2)
    assert "paragraphs" not in hello.prompt
