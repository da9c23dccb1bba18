import random

import pytest

from bot.charts.story_map import Mark
from bot.engine.stories.checkpoints import MOST_MARKS
from bot.errors import NotAllowed, Refusal
from tests.engine.transfer.desk import ANN, BO


async def test_deleting_a_branch_takes_only_what_was_its_alone(desk):
    fork = await desk.move(await desk.grow(await desk.begin(), "shared", "Shared."))
    saved = await desk.grow(fork, "saved", "Saved.")
    await desk.save(saved, "Keep me")
    post = await desk.grow(saved, "gone")
    await desk.grow(post, "Gone take.")
    branch = await desk.branch(await desk.grow(post, "Gone."), "Side")

    with pytest.raises(NotAllowed):
        await desk.engine.stories.deletion.delete(BO, branch.id)
    await desk.engine.stories.deletion.delete(ANN, branch.id)
    left = await desk.column("SELECT text FROM turns WHERE depth > 0 ORDER BY depth")
    assert left == ["shared", "Shared.", "saved", "Saved."]

    await desk.engine.stories.deletion.delete(ANN, desk.timeline.id)
    for table in ("stories", "turns", "setups", "checkpoints", "path"):
        assert not await desk.column(f"SELECT 1 FROM {table}")


async def test_a_title_that_two_stories_share_is_not_guessed(desk):
    await desk.begin()
    older = desk.timeline
    await desk.begin()
    with pytest.raises(Refusal, match="such as 1 or 2"):
        await desk.engine.stories.manager.find(ANN, "maud")
    assert (await desk.engine.stories.manager.find(ANN, "2")).id == older.id


async def test_a_crowded_tree_is_reduced_to_a_few_true_rows(desk):
    chance, grown = random.Random(4), [await desk.begin()]
    for number in range(60):
        grown.append(await desk.grow(chance.choice(grown[-6:]), "on", "On."))
        await desk.save(grown[-1], f"Mark {number}")
    here = await desk.move(grown[-3])

    drawn = await desk.engine.stories.maps.of(ANN, desk.timeline.place.id)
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
