"""Stories that were stored at schema 21, with the damage that strangers could then do."""

import sqlite3
from contextlib import closing

from bot.store.db.migrate import migrate
from bot.store.db.open import FILE_NAME
from tests.cogs.cards import card
from tests.cogs.commands.test_own_acts import configured, confirm, forget_the_sailor, records
from tests.cogs.commands.test_players_privacy import branch_off
from tests.cogs.commands.test_reports import stored
from tests.cogs.server import refused

__all__ = ["configured"]


async def upgraded(server, *damage):
    """Puts the bot's rows into a database of schema 21, and starts it on that."""
    await server.stop()
    path = server.settings.data_dir / FILE_NAME
    newer = path.rename(path.with_name("newer"))
    with closing(sqlite3.connect(path, isolation_level=None)) as old:
        migrate(old, 21)
        tables = "SELECT name FROM sqlite_master WHERE type = 'table' AND name <> 'migrations'"
        names = [row[0] for row in old.execute(tables).fetchall()]
        old.execute("ATTACH ? AS newer", [str(newer)])
        for table in names:
            columns = [row[1] for row in old.execute(f"PRAGMA main.table_info({table})")]
            listed = ", ".join("lower(name)" if each == "name_key" else each for each in columns)
            old.execute(f"INSERT INTO main.{table} SELECT {listed} FROM newer.{table}")
        for statement in damage:
            old.execute(statement)
    await server.start()


async def test_bars_that_a_stranger_set_are_lifted_and_a_players_own_stay(server):
    carol = server.guild.add_member("carol")
    hers, his = await server.play(), await server.play(by=server.bob)
    for _ in range(12):
        await server.exchange(hers, "I am a sailor.", "A sailor, then.")
    await server.exchange(his, "I am a sailor too.", "So you say.", by=server.bob)
    for person in (server.bob, carol):
        await forget_the_sailor(server, person)
    await records(server)
    timeline = await server.timeline(hers)
    before = (
        await server.engine.state.status.of(timeline),
        await server.engine.state.recaps.of(timeline),
    )
    assert before[0].relationships[0].chapter == 2

    story = f"story_id = {timeline.story_id}"
    await upgraded(
        server,
        f"INSERT INTO unrecallable SELECT id FROM turns WHERE {story} AND text LIKE '%sailor%'",
        f"UPDATE chronicles SET skipped = 1, reading = '{{}}', state = '{{}}' WHERE {story}",
        f"UPDATE summaries SET text = '' WHERE {story}",
    )
    await records(server)
    assert (
        await server.engine.state.status.of(timeline),
        await server.engine.state.recaps.of(timeline),
    ) == before
    barred = await stored(server, "SELECT text FROM unrecallable JOIN turns ON id = turn_id")
    assert barred == [("I am a sailor too.",)]


async def test_old_checkpoints_belong_to_the_timelines_of_those_who_saved_them(server):
    thread, alice, bob = await server.play(), server.alice, server.bob
    await server.seat(thread, bob)
    await server.exchange(thread, "Hello.")
    await server.do(thread, "checkpoint save", name="precious")
    branch = await branch_off(server, thread, bob)
    await upgraded(server)
    refused(await bob.command(branch, "checkpoint delete", name="precious"), "Only who saved")
    await confirm(server, bob, branch, "checkpoint delete", "Delete", name="fork")
    await server.exchange(thread, "Later.")
    assert "Restored" in (await server.do(thread, "checkpoint restore", name="precious")).text
    await confirm(server, alice, thread, "checkpoint delete", "Delete", name="precious")


async def test_members_characters_are_on_only_in_servers_that_invite_the_bot_later(server):
    await upgraded(server)
    while_running = server.discord.add_guild("New")
    await server.discord.connected()
    await server.stop()
    while_stopped = server.discord.add_guild("Newer")
    places = [(g.add_member("cy"), g.add_channel("hall")) for g in (while_running, while_stopped)]
    await server.start()
    for member, channel in places:
        answer = await member.command(channel, "mycharacter install", file=card())
        assert "Installed" in answer.text
    answer = await server.alice.command(server.channel, "mycharacter install", file=card())
    refused(answer, "switched off", "DM")
