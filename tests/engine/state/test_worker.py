import asyncio
import json

import pytest

from bot.domain.chat import estimate_tokens
from bot.domain.state import State
from bot.domain.turns import MAX_UNREAD_BEATS
from bot.engine.state.retries import MAX_TRIES
from bot.engine.stories.manage import delete_timelines
from bot.errors import NotFound
from bot.store import checkpoints, states, turns
from tests.engine.state.conftest import ANN, PLACE, warmer
from tests.sim.model import Reply


async def test_a_reading_reaches_the_prompt_as_behaviour_and_rewinds(story):
    await story.read(location="the quay", happened="Ann arrived.")
    before, saved = await story.prompt(), (await story.timeline()).head_id
    await story.read(location="the lamp room", gained=["Ann's key"], feelings=warmer("She knelt."))
    later, prompt = (await story.timeline()).head_id, await story.prompt()
    assert all(text in prompt for text in ("Location: the lamp room", "Ann's key", "She knelt."))
    assert "hardly knows Ann" in prompt and "24" not in prompt and "Lately" not in before
    assert "Location: the quay" in await story.prompt(retake=True)

    await story.rewind(saved)
    assert await story.prompt() == before
    await story.rewind(later)
    assert await story.prompt() == prompt
    assert not await story.engine.state.worker.step() and len(story.model.requests) == 2


async def test_what_is_lost_or_settled_leaves_the_state(story):
    await story.read(gained=["Ann's brass key", "Ann's map"], new_threads=["Find the oil"])
    await story.read(lost=["the brass key", "Ann's", "a hat"], closed_threads=["find the oil."])
    assert "Possessions: Ann's brass key; Ann's map" in story.model.requests[-1].text
    state = await story.state()
    assert (state.texts("possessions"), state.texts("threads")) == (["Ann's map"], [])


@pytest.mark.parametrize("failure", ["I cannot help with that.", Reply(status=401)])
async def test_a_beat_is_skipped_after_bounded_failures(story, failure):
    story.model.answer(*[failure] * MAX_TRIES, '{"time": "dusk"}')
    await story.beats("One", "Two")
    await story.engine.state.worker.settled()
    assert (await story.state()).texts("time") == ["dusk"]
    async with story.db.read() as tx:
        rows = await tx.all("SELECT skipped FROM chronicles ORDER BY beat")
    assert [row[0] for row in rows] == [1, 0]


@pytest.mark.parametrize("configured", [{"context_tokens": 2048, "utility_model": "small"}])
async def test_a_long_beat_fits_a_utility_model_that_refuses_schemas(story):
    story.model.models.append("small")
    story.model.refuses_json_schema = story.model.refuses_json_object = True
    story.model.answer('Here it is:\n```json\n{"location": "the pier"}\n```')
    await story.beats("word " * 1500)
    await story.engine.state.worker.settled()
    assert (await story.state()).texts("location") == ["the pier"]
    request = story.model.requests[-1]
    assert request.model == "small"
    assert estimate_tokens(request.text) + request.body["max_tokens"] <= 2048


async def test_a_correction_rereads_one_beat_and_refolds_every_branch(story):
    told = await story.read("I have a SECRET", happened="A SECRET.", gained=["SECRET coin"])
    fork = (await story.timeline()).head_id
    await story.read(location="north", lost=["SECRET coin"], feelings=warmer())
    north = (await story.timeline()).head_id
    await story.rewind(fork)
    await story.read(location="south", feelings=warmer())

    await story.correct(told, "")
    assert "SECRET" not in await story.stored()
    assert (await story.bond()).trust == 24, "later readings count before they are folded again"
    story.model.answer('{"time": "noon"}')
    await story.engine.state.worker.settled()
    await story.rewind(north)
    await story.engine.state.worker.settled()
    state = await story.state()
    assert (state.texts("location"), state.texts("time")) == (["north"], ["noon"])
    assert len(story.model.requests) == 4


async def test_a_correction_leaves_a_sibling_branch_alone(story):
    await story.read(time="dawn")
    fork = (await story.timeline()).head_id
    await story.read(happened="Went north.")
    north = await story.stored()
    await story.rewind(fork)
    await story.correct(await story.read(happened="Went south."), "")
    assert await story.stored() == north


async def test_a_reading_in_flight_is_dropped_when_its_words_are_erased(story):
    release = asyncio.Event()
    story.model.answer(Reply('{"happened": "A SECRET."}', hold=release), "{}")
    told = await story.beats("Hello")
    settling = asyncio.create_task(story.engine.state.worker.settled())
    await story.model.until(lambda: story.model.requests and story.model.requests[0].held)
    await story.correct(told, "")
    release.set()
    await settling
    assert "SECRET" not in await story.stored() and len(story.model.requests) == 2


async def test_forgotten_turns_and_silent_beats_are_not_sent(story):
    told = await story.beats("A SECRET")
    async with story.db.write() as tx:
        await tx.run("INSERT INTO unrecallable SELECT id FROM turns WHERE text = ?", told.text)
    await story.set("time", "noon")
    await story.engine.state.worker.settled()
    [request] = story.model.requests
    assert "SECRET" not in request.text and "Hm." in request.text


async def test_only_the_end_of_a_long_backlog_is_read(story):
    await story.beats(*(f"Post {number}." for number in range(300)))
    await story.engine.state.worker.settled()
    assert len(story.model.requests) == MAX_UNREAD_BEATS
    assert f"Post {300 - MAX_UNREAD_BEATS}." in story.model.requests[0].text
    async with story.db.read() as tx:
        assert await tx.value("SELECT COUNT(state) FROM chronicles") == 300


@pytest.mark.parametrize("configured", [{"chronicler_idle_seconds": 3600}])
async def test_at_start_it_reads_all_but_a_beat_that_may_yet_be_retried(story):
    story.model.answer('{"time": "one"}', '{"time": "two"}')
    await story.beats("One", "Two")
    state_worker = story.engine.state.worker
    await state_worker.start()
    await story.model.until(lambda: any(state_worker._queue.values()))  # it has set itself a time
    assert (await story.state()).texts("time") == ["one"]
    await state_worker.settled()
    assert (await story.state()).texts("time") == ["two"]


@pytest.mark.parametrize("configured", [{"chronicler_idle_seconds": 0.2}])
async def test_the_latest_beat_is_read_once_it_has_idled(story):
    await story.engine.state.worker.start()
    story.engine.state.worker.nudge((await story.beats("One")).story_id)
    assert "One" in (await story.model.until(lambda: story.model.requests))[0].text


async def test_stories_take_turns(story):
    await story.beats("First", "First", "First")
    await story.begin()
    await story.beats("Second")
    await story.engine.state.worker.settled()
    assert any("Second" in request.text for request in story.model.requests[:2])


async def test_a_new_chapter_saves_a_checkpoint_and_is_told(story, monkeypatch):
    readings, chapters, proposals = [], [], story.engine.memories.proposals
    sift = proposals.sift

    async def noting(beat, memories):
        readings.extend((m.text, m.turn_id in [t.id for t in beat.turns]) for m in memories)
        return await sift(beat, memories)

    async def on_chapter(timeline, bond):
        chapters.append(bond.chapter)

    monkeypatch.setattr(proposals, "sift", noting)
    story.engine.events.chapter_began.listen(on_chapter)
    await story.engine.stories.manager.adjust(ANN, PLACE.id, {"pace": "fast"})
    first = await story.read(feelings=warmer(), memories=[{"text": "Ann has a cat."}])
    await story.read(feelings=warmer())
    story.model.answer(json.dumps({"feelings": warmer()}))
    await story.correct(first, "Reworded")
    await story.engine.state.worker.settled()
    timeline = await story.timeline()
    async with story.db.read() as tx:
        [saved] = await checkpoints.of_story(tx, timeline.story_id)
    assert (saved.name, saved.turn_id) == ("Chapter 2 with Maud", timeline.head_id)
    assert (readings, chapters) == ([("Ann has a cat.", True)], [2])


async def test_a_newcomer_and_its_readings_know_nothing_from_before(story):
    await story.read(new_threads=["the SECRET word"], feelings=warmer("A SECRET kindness."))
    newt = await story.bring_in_another()
    feelings = [{"character": "Newt", **warmer("Ann waved.")[0]}]
    await story.read(location="the pier", feelings=feelings)
    assert "SECRET" not in story.model.requests[-1].text
    theirs, mauds = await story.prompt(newt), await story.prompt(story.maud)
    assert "SECRET" not in theirs and "the pier" in theirs and "Ann waved." in theirs
    assert "SECRET word" in mauds and "SECRET kindness" in mauds and "Ann waved." not in mauds


async def test_a_deleted_story_leaves_no_records(story):
    await story.read(happened="Ann came.")
    timeline = await story.timeline()
    await delete_timelines(story.db, timeline.story_id, [timeline])
    async with story.db.read() as tx:
        assert await states.first_state(tx, timeline.story_id) == State()
    story.engine.state.worker.nudge(timeline.story_id)
    await story.engine.state.worker.settled()
    assert await story.stored() == "[]"


async def test_the_records_of_a_story_that_has_just_been_deleted_are_not_found(story):
    timeline = await story.timeline()
    setup = await story.db.reading(turns.setup_at, timeline.head_id)
    await delete_timelines(story.db, timeline.story_id, [timeline])
    with pytest.raises(NotFound):
        await story.engine.reply.context.records.around(timeline, setup, State())
