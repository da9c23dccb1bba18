"""A month with a companion, and the reminders that one can ask for."""

import re
from datetime import timedelta
from itertools import pairwise

from tests.cogs.memory import tell
from tests.cogs.writing_first.conftest import STOP, companion

INTERVIEW = {"text": "Alice has an interview at the mill.", "upcoming_in_days": 1}
PROMISE = {"text": "Alice promised to bring plums.", "kind": "promise"}


async def test_a_month(server, clock):
    alice, dm = server.alice, server.alice.dm
    await alice.command(dm, "play", character="Maud")
    await server.settled(dm)
    await server.exchange(dm, "Evening. Remind me at 9 to lock up?")
    assert "cannot send one" in server.prompt
    assert not await clock.until(12, 19)

    told = await server.do(dm, "story settings", writes_first="on", timezone="Berlin")
    assert "22:00 to 09:00, Europe/Berlin" in told.text and STOP in told.text
    await tell(server, dm, "I have an interview at the mill tomorrow!", INTERVIEW)
    month = [asked] = await clock.until(15, 10)
    assert "interview at the mill" in asked.direction and asked.at.day == 14
    assert STOP in [button.label for button in dm.messages[-1].buttons]

    await server.exchange(dm, "I got it!")
    assert re.search(r"\[Maud wrote first, 3\d hours later.\]", server.prompt)
    assert "how it went" not in server.prompt
    await tell(server, dm, "I'll bring plums.", PROMISE, new_threads=["Find the lost key"])
    silence = [promise, thread, hello] = await clock.until(2, 20, month=4)
    assert "bring plums" in promise.direction and "no answer" not in promise.direction
    assert "lost key" in thread.direction and "last message had no answer" in thread.direction
    assert "own day" in hello.direction and "last 2 messages had no" in hello.direction
    waits = [later.at - earlier.at for earlier, later in pairwise(silence)]
    assert timedelta(days=2) <= waits[0] < timedelta(days=4) <= waits[1]

    await server.exchange(dm, "Sorry, busy.")
    assert server.prompt.count("[That had no answer. Maud wrote first") == 2
    [again] = await clock.run(36)
    assert "Pick up one particular thing" in again.direction
    month += [*silence, again]
    assert all(9 <= each.at.hour < 22 and "never guilt" in each.direction for each in month)

    await server.restart()
    stopped = await alice.click(dm.messages[-1], STOP)
    assert stopped.ephemeral and "is off" in stopped.text
    assert not await clock.run(24 * 7, step=12)
    assert not any(message.pings for message in dm.messages) and not server.discord.refusals


async def test_reminders_come_at_their_time_and_follow_their_posts(server, clock):
    alice, dm = server.alice, await companion(server, timezone="auto")
    await server.exchange(dm, "remind me at 11 tonight to call mum")
    assert "none is set" in server.prompt and "time zone" in server.prompt
    await server.do(dm, "story settings", timezone="Berlin")
    await server.exchange(dm, "can you ping me in 20 minutes about the oven")
    assert "Maud will write once, in 20 min." in server.prompt
    await server.exchange(dm, "remind me in 30 minutes about the bins")
    await server.do(dm, "undo")
    await server.exchange(dm, "remind me in 40 minutes about the cat")
    post = next(each for each in dm.messages if "the cat" in each.text)
    revision = (await server.timeline(dm)).revision
    await alice.edit(post, "remind me in 50 minutes about the dog")
    await server.revised(dm, revision + 1)

    oven, dog, mum = await clock.run(4, step=1 / 12)
    assert [f"{each.at:%H:%M}" for each in (oven, dog, mum)] == ["19:50", "20:20", "23:00"]
    assert "the dog" in dog.direction and "call mum" in mum.direction

    server.model.say("Call your mother.")
    await server.do(dm, "retry")
    assert "It is time" in server.prompt and "call mum”" in server.prompt
    assert dm.messages[-1].text.endswith("Call your mother.")
    undone = len(server.model.replies)
    await server.do(dm, "undo")
    assert not await clock.run(1, step=1 / 4)
    await server.exchange(dm, "Thanks.")
    assert server.prompt.count("with a reminder") == 2 and len(server.model.replies) == undone + 1


async def test_the_cap_is_for_all_of_a_players_stories_and_no_zone_wakes_nobody(server, clock):
    for _ in range(3):
        await server.exchange(await companion(server, await server.play()), "Evening.")
    first, second, third = (each.at for each in await clock.run(60))
    assert second - first >= timedelta(hours=3) and third - first >= timedelta(days=1)

    await server.do(server.channel.threads[0], "story settings", timezone="auto")
    for thread in server.channel.threads[1:]:
        await server.do(thread, "story settings", writes_first="off")
    await server.exchange(server.channel.threads[0], "Early start.")
    assert [each.at.hour for each in await clock.run(48)] == [7]
