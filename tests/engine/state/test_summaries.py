import json
import re

from tests.sim.model import Reply


def tell(request):
    """A model that reports a beat by its number, and a run by the numbers at its ends."""
    numbers = re.findall(r"#(\d+)", request.text)
    if "response_format" in request.body:
        return json.dumps({"happened": f"Told #{numbers[0]}."})
    return f"Told #{numbers[0]} to #{numbers[-1]}."


async def play(table, numbers):
    table.model.answerer = tell
    told = await table.beats(*(f"Post #{number}" for number in numbers))
    await table.engine.state.worker.settled()
    return told


async def trim(table, number):
    """Plays one more beat, with all before it out of the window."""
    await table.beats(f"Post #{number}", window_start=(await table.timeline()).depth + 1)
    await table.engine.state.worker.settled()


async def told(table, *speakers):
    return re.findall(r"Told (.*)\.", await table.prompt(*speakers))


async def test_what_leaves_the_window_is_condensed_in_levels(table):
    await play(table, range(24))
    assert len(table.model.requests) == 24 and not await told(table)
    await trim(table, 24)
    assert await told(table) == ["#0 to #15", "#16 to #19", "#20", "#21", "#22", "#23"]
    assert len(table.model.requests) == 25 + 6 + 1

    before = await told(table)
    await play(table, [25, 26, 27])
    assert await told(table) == before
    recap = await table.engine.state.recaps.of(await table.timeline())
    assert recap == ["Told #0 to #15.", "Told #16 to #19.", "Told #20 to #23."] + [
        f"Told #{number}." for number in range(24, 28)
    ]


async def test_a_correction_remakes_only_the_summaries_over_it(table):
    first = await play(table, [900])
    await play(table, range(1, 17))
    await trim(table, 17)
    asked = len(table.model.requests)
    await table.correct(first, "Post #0")
    assert "#900" not in await table.stored() and "#4 to #7" in await told(table)
    await table.engine.state.worker.settled()
    assert await told(table) == ["#0 to #15", "#16"]
    assert len(table.model.requests) == asked + 3


async def test_a_newcomer_gets_only_what_it_wholly_witnessed(table):
    await play(table, [0, 1])
    newt = await table.bring_in_another()  # a beat of its own
    await play(table, range(3, 17))
    await trim(table, 17)
    assert await told(table, table.maud) == ["#0 to #15", "#16"]
    assert await told(table, newt) == ["#3", "#4 to #7", "#8 to #11", "#12 to #15", "#16"]


async def test_a_run_that_cannot_be_condensed_is_kept_as_it_was_told(table):
    await play(table, range(5))
    table.model.answerer = lambda request: Reply(status=401)
    await trim(table, 5)
    assert "Told #0. Told #1. Told #2. Told #3.\nTold #4." in await table.prompt()


async def test_a_recap_quotes_what_is_not_yet_chronicled_and_stops_at_a_depth(table):
    await play(table, [0])
    depth = (await table.timeline()).depth
    await table.beats("Later")
    timeline, recaps = await table.timeline(), table.engine.state.recaps
    assert await recaps.of(timeline) == ["Told #0.", *["Ann: Later", "Maud: Hm."] * 2]
    assert await recaps.of(timeline, depth) == ["Told #0."]
    assert (await recaps.of(timeline, 0))[0].startswith("Maud: The inn")
