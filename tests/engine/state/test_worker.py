import asyncio
import json

import pytest

from bot.domain.chat import estimate_tokens
from bot.domain.state import State
from bot.domain.turns import BACKLOG
from bot.engine.state.tries import MAX_TRIES
from bot.engine.stories.manage import delete_timelines
from bot.store import checkpoints, states
from tests.engine.state.conftest import ANN, PLACE, warmer
from tests.sim.model import Reply


async def test_a_reading_reaches_the_prompt_as_behaviour_and_rewinds(table):
    await table.read(location="the quay", happened="Ann arrived.")
    before, saved = await table.prompt(), (await table.timeline()).head_id
    await table.read(location="the lamp room", gained=["Ann's key"], feelings=warmer("She knelt."))
    later, prompt = (await table.timeline()).head_id, await table.prompt()
    assert all(text in prompt for text in ("Location: the lamp room", "Ann's key", "She knelt."))
    assert "is now reserved" in prompt and "24" not in prompt and "is now" not in before
    assert "Location: the quay" in await table.prompt(retake=True)

    await table.rewind(saved)
    assert await table.prompt() == before
    await table.rewind(later)
    assert await table.prompt() == prompt
    assert not await table.engine.state.worker.step() and len(table.model.requests) == 2


async def test_what_is_lost_or_settled_leaves_the_state(table):
    await table.read(gained=["Ann's brass key", "Ann's map"], new_threads=["Find the oil"])
    await table.read(lost=["the brass key", "Ann's", "a hat"], closed_threads=["find the oil."])
    assert "Possessions: Ann's brass key; Ann's map" in table.model.requests[-1].text
    state = await table.state()
    assert (state.texts("possessions"), state.texts("threads")) == (["Ann's map"], [])


@pytest.mark.parametrize("failure", ["I cannot help with that.", Reply(status=401)])
async def test_a_beat_is_skipped_after_bounded_failures(table, failure):
    table.model.answer(*[failure] * MAX_TRIES, '{"time": "dusk"}')
    await table.beats("One", "Two")
    await table.engine.state.worker.settled()
    assert (await table.state()).texts("time") == ["dusk"]
    async with table.db.read() as tx:
        rows = await tx.all("SELECT skipped FROM chronicles ORDER BY beat")
    assert [row[0] for row in rows] == [1, 0]


@pytest.mark.parametrize("configured", [{"context_tokens": 2048, "utility_model": "small"}])
async def test_a_long_beat_fits_a_utility_model_that_refuses_schemas(table):
    table.model.models.append("small")
    table.model.refuses_json_schema = table.model.refuses_json_object = True
    table.model.answer('Here it is:\n```json\n{"location": "the pier"}\n```')
    await table.beats("word " * 1500)
    await table.engine.state.worker.settled()
    assert (await table.state()).texts("location") == ["the pier"]
    request = table.model.requests[-1]
    assert request.model == "small"
    assert estimate_tokens(request.text) + request.body["max_tokens"] <= 2048


async def test_a_correction_rereads_one_beat_and_refolds_every_branch(table):
    told = await table.read("I have a SECRET", happened="A SECRET.", gained=["SECRET coin"])
    fork = (await table.timeline()).head_id
    await table.read(location="north", lost=["SECRET coin"], feelings=warmer())
    north = (await table.timeline()).head_id
    await table.rewind(fork)
    await table.read(location="south", feelings=warmer())

    await table.correct(told, "")
    assert "SECRET" not in await table.stored()
    assert (await table.bond()).trust == 24, "later readings count before they are folded again"
    table.model.answer('{"time": "noon"}')
    await table.engine.state.worker.settled()
    await table.rewind(north)
    await table.engine.state.worker.settled()
    state = await table.state()
    assert (state.texts("location"), state.texts("time")) == (["north"], ["noon"])
    assert len(table.model.requests) == 4


async def test_a_correction_leaves_a_sibling_branch_alone(table):
    await table.read(time="dawn")
    fork = (await table.timeline()).head_id
    await table.read(happened="Went north.")
    north = await table.stored()
    await table.rewind(fork)
    await table.correct(await table.read(happened="Went south."), "")
    assert await table.stored() == north


async def test_a_reading_in_flight_is_dropped_when_its_words_are_erased(table):
    release = asyncio.Event()
    table.model.answer(Reply('{"happened": "A SECRET."}', hold=release), "{}")
    told = await table.beats("Hello")
    settling = asyncio.create_task(table.engine.state.worker.settled())
    await table.model.until(lambda: table.model.requests and table.model.requests[0].held)
    await table.correct(told, "")
    release.set()
    await settling
    assert "SECRET" not in await table.stored() and len(table.model.requests) == 2


async def test_forgotten_turns_and_silent_beats_are_not_sent(table):
    told = await table.beats("A SECRET")
    async with table.db.write() as tx:
        await tx.run("INSERT INTO unrecallable SELECT id FROM turns WHERE text = ?", told.text)
    await table.set("time", "noon")
    await table.engine.state.worker.settled()
    [request] = table.model.requests
    assert "SECRET" not in request.text and "Hm." in request.text


async def test_only_the_end_of_a_long_backlog_is_read(table):
    await table.beats(*(f"Post {number}." for number in range(300)))
    await table.engine.state.worker.settled()
    assert len(table.model.requests) == BACKLOG
    assert f"Post {300 - BACKLOG}." in table.model.requests[0].text
    async with table.db.read() as tx:
        assert await tx.value("SELECT COUNT(state) FROM chronicles") == 300


@pytest.mark.parametrize("configured", [{"chronicler_idle_seconds": 3600}])
async def test_at_start_it_reads_all_but_a_beat_that_may_yet_be_retried(table):
    table.model.answer('{"time": "one"}', '{"time": "two"}')
    await table.beats("One", "Two")
    state_worker = table.engine.state.worker
    await state_worker.start()
    await table.model.until(lambda: any(state_worker._queue.values()))  # it has set itself a time
    assert (await table.state()).texts("time") == ["one"]
    await state_worker.settled()
    assert (await table.state()).texts("time") == ["two"]


@pytest.mark.parametrize("configured", [{"chronicler_idle_seconds": 0.2}])
async def test_the_latest_beat_is_read_once_it_has_idled(table):
    await table.engine.state.worker.start()
    table.engine.state.worker.nudge((await table.beats("One")).story_id)
    assert "One" in (await table.model.until(lambda: table.model.requests))[0].text


async def test_stories_take_turns(table):
    await table.beats("First", "First", "First")
    await table.begin()
    await table.beats("Second")
    await table.engine.state.worker.settled()
    assert any("Second" in request.text for request in table.model.requests[:2])


async def test_a_new_chapter_saves_a_checkpoint_and_is_told(table, monkeypatch):
    readings, chapters, proposals = [], [], table.engine.memories.proposals
    sift = proposals.sift

    async def noting(beat, memories):
        readings.extend((m.text, m.turn_id in [t.id for t in beat.turns]) for m in memories)
        return await sift(beat, memories)

    async def on_chapter(timeline, bond):
        chapters.append(bond.chapter)

    monkeypatch.setattr(proposals, "sift", noting)
    table.engine.events.chapter_began.listen(on_chapter)
    await table.engine.stories.manager.adjust(ANN, PLACE.id, {"pace": "fast"})
    first = await table.read(feelings=warmer(), memories=[{"text": "Ann has a cat."}])
    await table.read(feelings=warmer())
    table.model.answer(json.dumps({"feelings": warmer()}))
    await table.correct(first, "Reworded")
    await table.engine.state.worker.settled()
    timeline = await table.timeline()
    async with table.db.read() as tx:
        [saved] = await checkpoints.of_story(tx, timeline.story_id)
    assert (saved.name, saved.turn_id) == ("Chapter 2 with Maud", timeline.head_id)
    assert (readings, chapters) == ([("Ann has a cat.", True)], [2])


async def test_a_newcomer_and_its_chronicler_know_nothing_from_before(table):
    await table.read(new_threads=["the SECRET word"], feelings=warmer("A SECRET kindness."))
    newt = await table.bring_in_another()
    feelings = [{"character": "Newt", **warmer("Ann waved.")[0]}]
    await table.read(location="the pier", feelings=feelings)
    assert "SECRET" not in table.model.requests[-1].text
    theirs, mauds = await table.prompt(newt), await table.prompt(table.maud)
    assert "SECRET" not in theirs and "the pier" in theirs and "Ann waved." in theirs
    assert "SECRET word" in mauds and "SECRET kindness" in mauds and "Ann waved." not in mauds


async def test_a_deleted_story_leaves_no_records(table):
    await table.read(happened="Ann came.")
    timeline = await table.timeline()
    await delete_timelines(table.db, timeline.story_id, [timeline])
    async with table.db.read() as tx:
        assert await states.first_state(tx, timeline.story_id) == State()
    table.engine.state.worker.nudge(timeline.story_id)
    await table.engine.state.worker.settled()
    assert await table.stored() == "[]"
