import json
import re

from tests.sim.model import Reply


def tell(request):
    """A model that reports a beat by its number, and a run by the numbers at its ends."""
    numbers = re.findall(r"#(\d+)", request.text)
    if "response_format" in request.body:
        return json.dumps({"happened": f"Told #{numbers[0]}."})
    return f"Told #{numbers[0]} to #{numbers[-1]}."


async def play(story, numbers):
    story.model.answerer = tell
    told = await story.beats(*(f"Post #{number}" for number in numbers))
    await story.engine.state.worker.settled()
    return told


async def trim(story, number):
    """Plays one more beat, with all before it out of the window."""
    await story.beats(f"Post #{number}", window_start=(await story.timeline()).depth + 1)
    await story.engine.state.worker.settled()


async def told(story, *speakers):
    return re.findall(r"Told (.*)\.", await story.prompt(*speakers))


async def test_what_leaves_the_window_is_condensed_in_levels(story):
    await play(story, range(24))
    assert len(story.model.requests) == 24 and not await told(story)
    await trim(story, 24)
    assert await told(story) == ["#0 to #15", "#16 to #19", "#20", "#21", "#22", "#23"]
    assert len(story.model.requests) == 25 + 6 + 1

    before = await told(story)
    await play(story, [25, 26, 27])
    assert await told(story) == before
    recap = await story.engine.state.recaps.of(await story.timeline())
    assert recap == ["Told #0 to #15.", "Told #16 to #19.", "Told #20 to #23."] + [
        f"Told #{number}." for number in range(24, 28)
    ]


async def test_a_correction_remakes_only_the_summaries_over_it(story):
    first = await play(story, [900])
    await play(story, range(1, 17))
    await trim(story, 17)
    asked = len(story.model.requests)
    await story.correct(first, "Post #0")
    assert "#900" not in await story.stored() and "#4 to #7" in await told(story)
    await story.engine.state.worker.settled()
    assert await told(story) == ["#0 to #15", "#16"]
    assert len(story.model.requests) == asked + 3


async def test_a_newcomer_gets_only_what_it_wholly_witnessed(story):
    await play(story, [0, 1])
    newt = await story.bring_in_another()  # a beat of its own
    await play(story, range(3, 17))
    await trim(story, 17)
    assert await told(story, story.maud) == ["#0 to #15", "#16"]
    assert await told(story, newt) == ["#3", "#4 to #7", "#8 to #11", "#12 to #15", "#16"]


async def test_a_run_that_cannot_be_condensed_is_kept_as_it_was_told(story):
    await play(story, range(5))
    story.model.answerer = lambda request: Reply(status=401)
    await trim(story, 5)
    assert "Told #0. Told #1. Told #2. Told #3.\nTold #4." in await story.prompt()


async def test_a_recap_quotes_what_is_not_yet_summarised_and_stops_at_a_depth(story):
    await play(story, [0])
    depth = (await story.timeline()).depth
    await story.beats("Later")
    timeline, recaps = await story.timeline(), story.engine.state.recaps
    assert await recaps.of(timeline) == ["Told #0.", *["Ann: Later", "Maud: Hm."] * 2]
    assert await recaps.of(timeline, depth) == ["Told #0."]
    assert (await recaps.of(timeline, 0))[0].startswith("Maud: The inn")
