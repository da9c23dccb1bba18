"""All that keeps a first message from being sent, or from being sent twice."""

import asyncio

from bot.engine.restore import restore
from bot.store import memories, payers
from bot.store.backups.restore import back_up
from bot.store.db.open import FILE_NAME
from tests.cogs.memory import tell
from tests.cogs.server import refused, said
from tests.cogs.writing_first.conftest import STOP, companion, is_on
from tests.crashes.support import caught_up, crash, down, webhook_post
from tests.sim.model import Reply

EXAM = {"text": "Alice has an exam.", "upcoming_in_days": 0}
RACE = {"text": "Bob has a race.", "player": "Bob"}


async def test_consent_does_not_travel_and_ends_with_the_players_standing(server, clock):
    alice, thread = server.alice, await companion(server, await server.play())
    await server.exchange(thread, "Hello.")
    await server.do(thread, "undo")
    assert await is_on(server, thread)
    await server.do(thread, "redo")
    file = (await server.do(thread, "story export", format="json")).message.attachments[0]
    assert b"writes_first" not in file.data
    await alice.menu(thread.messages[-1], "Branch from here")
    await server.play(sequel=True)
    assert [await is_on(server, each) for each in server.channel.threads] == [True, False, False]
    await alice.click((await alice.command(thread, "privacy erase")).message, "Erase")

    people = [server.guild.add_member(name) for name in ("cy", "di", "ed", "flo", "gus")]
    threads = [await companion(server, await server.play(by=each), each) for each in people]
    await server.admin.command(server.channel, "admin block", user=people[0])
    await people[1].command(server.channel, "privacy optout")
    await server.exchange(threads[2], "(ooc: I'm 15 irl) Hello.", by=people[2])
    del server.guild.members[people[3].id]
    await server.do(threads[4], "pause", by=people[4])
    assert not await clock.run(48, step=4)
    assert [await is_on(server, each) for each in threads] == [False] * 4 + [True]
    refused(await server.do(threads[2], "story settings", by=people[2], writes_first="on"), "18")


async def test_a_channel_hears_only_of_what_was_told_there(server, clock):
    alice, admin, inn = server.alice, server.admin, server.guild.add_channel("inn")
    await alice.command(server.channel, "memory mode", mode="auto")
    await tell(server, await server.play(private=True), "My exam is today.", EXAM)
    await admin.command(inn, "admin bind", character="Maud", answers="everything")
    await server.settled(inn)
    await companion(server, inn, admin)
    await server.exchange(inn, "Hello.", by=server.bob)
    await tell(server, inn, "I race today.", EXAM | RACE, by=server.bob)
    await server.exchange(inn, "Evening.")
    async with server.engine.db.write() as tx:
        await memories.set_consent(tx, await server.timeline(inn), alice.id, True)
    await server.do(inn, "whisper", to="Maud", text="Remind me in 5 hours about the SECRET.")
    race, *others = await clock.run(24 * 10, step=3)
    assert "Bob has a race" in race.direction and len(others) == 2
    assert not any("exam" in each.direction or "SECRET" in each.prompt for each in (race, *others))
    timeline = await server.timeline(inn)
    assert await server.engine.db.reading(payers.of_turn, timeline, timeline.head_id) == admin.id
    refused(await alice.click(inn.messages[-1], STOP), "admin or a moderator")
    await admin.click(inn.messages[-1], STOP)
    assert not await is_on(server, inn)


async def test_what_was_forgotten_is_no_subject(server, clock):
    dm = await companion(server)
    await tell(server, dm, "I have an exam today.", EXAM)
    question = (await server.do(dm, "memory forget", memory="exam")).message
    await server.alice.click(question, "Forget")
    await server.discord.until(lambda: "Forgotten" in question.text)
    assert [" exam " in each.prompt for each in await clock.run(30, step=3)] == [False]


async def test_failures_are_silent_and_bounded(server, clock):
    thread = await companion(server, await server.play())
    await server.exchange(thread, "Remind me in an hour to eat.", "Aye.")
    shown = len(thread.messages)
    server.model.say(Reply(status=401), "Why haven't you replied?", "You forgot about me.", "Eat!")
    assert len(await clock.run(2, step=1 / 12)) == 4
    assert said(thread) == ["Aye.", "Eat!"] and len(thread.messages) == shown + 1

    await server.exchange(thread, "Done.", "Good.")
    before, shown = await server.timeline(thread), len(thread.messages)
    await server.channel.deny_bot("send_messages_in_threads")
    assert len(await clock.run(24 * 30, step=6)) <= 3
    after = await server.timeline(thread)
    assert (after.head_id, after.played_at) == (before.head_id, before.played_at)
    await server.channel.allow_bot("send_messages_in_threads")

    await server.exchange(thread, "Back.", "Welcome.")
    await server.admin.command(thread, "admin budget", scope="each member", daily_tokens=10)
    assert not await clock.run(24 * 9, step=6)
    assert said(thread)[-2:] == ["Good.", "Welcome."] and len(thread.messages) == shown + 2


async def test_one_that_is_being_written_gives_way_to_a_post_or_a_stop(server, clock):
    thread = await companion(server, await server.play())
    for act in ("post", "stop"):
        await server.exchange(thread, "Hello.", "Well met.")
        asked, hold = len(server.model.replies), asyncio.Event()
        server.model.say(Reply("Never to be seen by anyone", hold=hold, hold_after=3))
        clock.jump(24)
        settling = asyncio.create_task(server.engine.writing_first.schedule.settled())
        await server.model.until(lambda asked=asked: len(server.model.replies) > asked)
        if act == "post":
            await server.exchange(thread, "Me again.", "Well met.")
        else:
            await server.alice.command(thread, "story settings", writes_first="off")
        hold.set()
        await settling
    assert said(thread) == ["Well met."] * 3


async def test_after_a_crash_it_stands_once_or_if_stale_not_at_all(server, clock):
    def typing(request):
        return request.path.endswith("/typing")

    thread = await companion(server, await server.play())
    for step, hours_down in ((typing, 0), (webhook_post, 0), (webhook_post, 6)):

        async def wait(hours=hours_down):
            clock.jump(hours)

        await server.exchange(thread, "Remind me in 5 minutes to eat.", "Aye.")
        expected = len(said(thread)) + (not hours_down)
        async with crash(server, step, wait):
            clock.jump(0.1)
            server.engine.writing_first.schedule.nudge(await server.timeline(thread))
        await caught_up(server, thread)
        await clock.run(0.5, step=0.1)
        await server.discord.until(lambda expected=expected: len(said(thread)) == expected)


async def test_a_restore_brings_back_no_consent_and_no_sent_message(server, clock, tmp_path):
    kept, stopped = [await companion(server, await server.play()) for _ in range(2)]
    await server.exchange(kept, "Remind me in 5 minutes to eat.")
    await asyncio.to_thread(back_up, server.settings.data_dir / FILE_NAME, tmp_path / "copy.db")
    await server.do(stopped, "story settings", writes_first="off")
    assert len(await clock.run(0.1)) == 1
    async with down(server):
        await restore(tmp_path / "copy.db", server.settings.data_dir)
    asked = len(server.model.replies)
    await clock.run(0.5, step=0.1)
    assert len(server.model.replies) == asked
    assert [await is_on(server, each) for each in (kept, stopped)] == [True, False]
