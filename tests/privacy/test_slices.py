"""An erasure is many short transactions. Play goes on between them, and a stop loses nothing."""

import asyncio
import shutil

import pytest

from bot.engine.privacy import erase, erase_in_story, retract
from bot.engine.stories import manage
from bot.store import erasure, pruning
from bot.store.backups import snapshots
from bot.store.db.open import FILE_NAME
from tests.cogs.commands.test_players_privacy import branch_off
from tests.cogs.commands.test_reports import stored
from tests.privacy.test_erasing import configured, echo, goes_on
from tests.privacy.traces import on_disk

__all__ = ["configured"]


async def shared_story(server):
    alice, bob = server.alice, server.bob
    await alice.command(server.channel, "persona create", name="Zqxname", description="Zqxpast")
    thread = await server.play(by=bob)
    await bob.command(thread, "story invite", user=alice)
    for _ in range(3):
        await server.exchange(thread, "Zqxwords.", "Zqxwords indeed.")
        await server.exchange(thread, "BOBSWORDS.", "Yes, and Zqxname agrees.", by=bob)
    await server.do(thread, "ooc", text="Zqxnote", standing=True)
    await server.engine.state.worker.settled()
    server.model.answerer = lambda _: '{"happened": "Bob went on alone."}'
    for _ in range(4):
        await server.exchange(thread, "BOBSWORDS. Bob went on alone.", by=bob)
    await server.engine.state.worker.settled()
    server.model.answerer = echo
    return thread


@pytest.mark.parametrize(
    ("owner", "step"), [(erase_in_story, "_redact_turns"), (retract.Retraction, "run")]
)
async def test_a_long_story_is_played_on_during_a_guests_erasure(server, monkeypatch, owner, step):
    monkeypatch.setattr(erase, "SHORT_STORY", 0)
    thread, original = await shared_story(server), getattr(owner, step)

    async def after_more_play(*given):
        monkeypatch.setattr(owner, step, original)
        for _ in range(3):
            await server.exchange(thread, "MEANWHILE.", "As Zqxname said.", by=server.bob)
        await server.engine.state.worker.settled()
        await original(*given)

    monkeypatch.setattr(owner, step, after_more_play)
    assert (await server.engine.privacy.erasing.erase(server.alice.id)).purged
    assert not on_disk(server.settings.data_dir)
    await goes_on(server, thread, len(server.model.requests))
    assert "MEANWHILE." in server.prompt and "As someone said." in server.prompt


async def fail(*_):
    raise asyncio.CancelledError


@pytest.mark.parametrize(
    ("owner", "step"),
    [
        (pruning, "drop_leaves"),
        (erasure, "rewrite_turns"),
        (erasure, "rewrite_setup"),
        (retract.Retraction, "run"),
        (retract.Retraction, "finish"),
        (erasure, "disown"),
        (erasure, "finish"),
    ],
)
async def test_an_erasure_that_is_cut_short_is_finished_at_the_next_start(server, owner, step):
    await server.exchange(await server.play(), "Zqxalone.")
    thread = await shared_story(server)
    [retention] = [task for task in asyncio.all_tasks() if task.get_name() == "retention"]
    retention.cancel()  # or it might finish the erasure before the restart
    with pytest.MonkeyPatch.context() as patch, pytest.raises(asyncio.CancelledError):
        patch.setattr(owner, step, fail)
        await server.engine.privacy.erasing.erase(server.alice.id)
    await server.restart()
    async with asyncio.timeout(60):
        while await stored(server, "SELECT 1 FROM erasures UNION SELECT 1 FROM purges"):
            await asyncio.sleep(0.02)
    await server.engine.state.worker.settled()
    assert len(await stored(server, "SELECT 1 FROM summaries WHERE text LIKE 'Bob went%'")) == 2
    await goes_on(server, thread, len(server.model.requests))


async def test_a_deletion_that_is_cut_short_is_finished_at_the_next_start(server, monkeypatch):
    thread = await server.play()
    await server.exchange(thread, "Hello.")
    timeline = await server.timeline(thread)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(asyncio.CancelledError):
        patch.setattr(pruning, "drop_leaves", fail)
        await manage.delete_timelines(server.engine.db, timeline.story_id, [timeline])
    assert await stored(server, "SELECT 1 FROM turns") and not await server.timeline(thread)
    await server.restart()
    async with asyncio.timeout(60):
        while await stored(server, "SELECT 1 FROM turns UNION SELECT 1 FROM stories"):
            await asyncio.sleep(0.02)


async def test_so_is_a_branchs(server):
    thread = await server.play()
    branch = await branch_off(server, thread, server.alice)
    await server.exchange(thread, "KEPT.", "KEPT too.")
    await server.exchange(branch, "GONE.", "GONE too.")
    timeline = await server.timeline(branch)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(asyncio.CancelledError):
        patch.setattr(pruning, "drop_leaves", fail)
        await manage.delete_timelines(server.engine.db, timeline.story_id, [timeline])
    await server.restart()
    async with asyncio.timeout(60):
        while await stored(server, "SELECT 1 FROM turns WHERE text LIKE 'GONE%'"):
            await asyncio.sleep(0.02)
    assert "KEPT too." in await server.heard(thread)


async def test_a_branch_may_be_deleted_in_the_middle_of_an_erasure(server, monkeypatch):
    monkeypatch.setattr(erase, "SHORT_STORY", 0)
    thread, run = await shared_story(server), retract.Retraction.run
    branch = await branch_off(server, thread, server.bob)
    await server.exchange(branch, "Zqxapart.")
    for _ in range(2):
        await server.exchange(branch, "BOBSWORDS.", by=server.bob)
    await server.engine.state.worker.settled()
    timeline = await server.timeline(branch)

    async def after_the_deletion(*given):
        await manage.delete_timelines(server.engine.db, timeline.story_id, [timeline])
        await run(*given)

    monkeypatch.setattr(retract.Retraction, "run", after_the_deletion)
    await server.engine.privacy.erasing.erase(server.alice.id)
    await goes_on(server, thread, len(server.model.requests))


async def test_an_erasure_deletes_only_the_backups_that_hold_that_user(server):
    data, engine = server.settings.data_dir, server.engine
    await server.exchange(await server.play(), "Zqxwords.")
    await engine.db.empty_log()
    backup = snapshots.next_path(data, "schema-21")
    shutil.copy(data / FILE_NAME, backup)

    await engine.privacy.erasing.erase(server.admin.id)  # who has nothing at all
    await server.exchange(await server.play(by=server.bob), "Newer than it.", by=server.bob)
    await engine.privacy.erasing.erase(server.bob.id)
    assert backup.exists()
    await engine.privacy.erasing.erase(server.alice.id)
    assert not backup.exists() and not on_disk(data)
