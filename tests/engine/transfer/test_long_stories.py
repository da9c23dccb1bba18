import asyncio

import pytest

from bot.engine.events import Event
from bot.errors import NotFound, Refusal, StorageError
from bot.store import checkpoints
from tests.engine.transfer.support import BO, new_place


async def long_story(terminal, turns, timelines):
    head = await terminal.grow(
        await terminal.begin(), *["go on", "And so it went."] * (turns // 2 - 1)
    )
    await terminal.save(head, "The fork")
    for number in range(1, timelines):
        await terminal.branch(
            await terminal.grow(head, f"way {number}", "So be it."), f"Way {number}"
        )
    await terminal.move(await terminal.grow(head, "the main way", "The end."))
    return await terminal.export()


async def test_twenty_thousand_turns_on_26_timelines_come_back(terminal, monkeypatch):
    monkeypatch.setattr(terminal.engine.events, "timeline_changed", Event())  # nor indexed
    export = await long_story(terminal, 20_000, 26)
    assert export.note == "/story import takes it back."
    arrival = await terminal.engine.transfer.imports.read(BO, export.data, export.filename)
    importing = asyncio.create_task(
        terminal.engine.transfer.imports.begin(BO, arrival, new_place())
    )
    seen = set()  # by another writer, meanwhile
    while not importing.done():
        async with terminal.db.write() as tx:
            sizes = "SELECT (SELECT COUNT(*) FROM turns) / 5000, (SELECT COUNT(*) FROM timelines)"
            seen.add(tuple(await tx.one(sizes)))
        await asyncio.wait([importing], timeout=0.02)
    assert len({turns for turns, _ in seen}) > 2 and len({lines for _, lines in seen}) > 2
    assert (await terminal.export(timeline=importing.result(), by=BO)).data == export.data
    ends = """SELECT COUNT(*) FROM timelines JOIN path ON timeline_id = timelines.id
              JOIN turns ON turns.id = turn_id WHERE owner_id = ? AND path.depth > 19998
              AND turn_id IN (head_id, (SELECT parent_id FROM turns WHERE id = head_id))"""
    assert await terminal.column(ends, BO.user_id) == [52]


@pytest.mark.parametrize("configured", [{"max_stored_mb": 1}])
@pytest.mark.parametrize(("turns", "fits"), [(1500, True), (3000, False)])
async def test_an_export_minds_what_a_member_may_store(terminal, turns, fits):
    export = await long_story(terminal, turns, 1)
    assert "a member may store 1 MB" in export.note and ("takes it back" in export.note) == fits
    if fits:
        await terminal.take_in(export.data)
    else:
        with pytest.raises(Refusal, match="past 1 MB"):
            await terminal.take_in(export.data)


@pytest.mark.parametrize("upset", ["a full disk", "erasure"])
async def test_an_import_that_breaks_off_leaves_nothing(terminal, monkeypatch, upset):
    export, add = await long_story(terminal, 40, 3), checkpoints.add

    async def break_off(tx, turn, *more):
        if upset == "a full disk":
            raise StorageError("The disk is full.")
        await add(tx, turn, *more)
        await tx.run("DELETE FROM stories WHERE id = ?", turn.story_id)

    monkeypatch.setattr(checkpoints, "add", break_off)
    with pytest.raises(StorageError if upset == "a full disk" else NotFound):
        await terminal.take_in(export.data)
    assert await terminal.column("SELECT id FROM stories") == [terminal.timeline.story_id]
