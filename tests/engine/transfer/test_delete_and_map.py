import random

import pytest

from bot.charts.story_map import Mark
from bot.engine.stories.checkpoints import MOST_MARKS
from bot.errors import NotAllowed, Refusal
from tests.engine.transfer.support import ANN, BO


async def test_deleting_a_branch_takes_only_what_was_its_alone(terminal):
    fork = await terminal.move(await terminal.grow(await terminal.begin(), "shared", "Shared."))
    saved = await terminal.grow(fork, "saved", "Saved.")
    await terminal.save(saved, "Keep me")
    post = await terminal.grow(saved, "gone")
    await terminal.grow(post, "Gone take.")
    branch = await terminal.branch(await terminal.grow(post, "Gone."), "Side")

    with pytest.raises(NotAllowed):
        await terminal.engine.stories.deletion.delete(BO, branch.id)
    await terminal.engine.stories.deletion.delete(ANN, branch.id)
    left = await terminal.column("SELECT text FROM turns WHERE depth > 0 ORDER BY depth")
    assert left == ["shared", "Shared.", "saved", "Saved."]

    await terminal.engine.stories.deletion.delete(ANN, terminal.timeline.id)
    for table in ("stories", "turns", "setups", "checkpoints", "path"):
        assert not await terminal.column(f"SELECT 1 FROM {table}")


async def test_a_title_that_two_stories_share_is_not_guessed(terminal):
    await terminal.begin()
    older = terminal.timeline
    await terminal.begin()
    with pytest.raises(Refusal, match="such as 1 or 2"):
        await terminal.engine.stories.manager.find(ANN, "maud")
    assert (await terminal.engine.stories.manager.find(ANN, "2")).id == older.id


async def test_a_crowded_tree_is_reduced_to_a_few_true_rows(terminal):
    chance, grown = random.Random(4), [await terminal.begin()]
    for number in range(60):
        grown.append(await terminal.grow(chance.choice(grown[-6:]), "on", "On."))
        await terminal.save(grown[-1], f"Mark {number}")
    here = await terminal.move(grown[-3])

    drawn = await terminal.engine.stories.maps.of(ANN, terminal.timeline.place.id)
    named = [stop for stop in drawn.stops if stop.number]
    assert [stop.number for stop in named] == list(range(1, MOST_MARKS + 1))
    assert drawn.left_out == 61 - MOST_MARKS and len(drawn.stops) <= 2 * MOST_MARKS
    (you,) = [stop for stop in named if stop.mark is Mark.HERE]
    assert (you.depth, you.lane, you.on_path) == (here.depth, 0, True)
    for stop in named:
        if stop.mark is Mark.CHECKPOINT:
            assert stop.depth == grown[int(stop.name.split()[1]) + 1].depth
        before = drawn.stops[stop.after]
        assert before.depth <= stop.depth and stop.lane - before.lane in (0, 1)
