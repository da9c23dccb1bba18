import json

import pytest

from bot.domain.cards import Card
from bot.domain.relationships import Pair, Relationship, Shift
from bot.domain.setups import Character, Persona, Player
from bot.domain.state import Reading, State
from bot.domain.summaries import Span, Summary
from bot.domain.turns import Kind
from bot.errors import BadFile, NotAllowed, NotFound, Refusal
from bot.formats.stories import read
from bot.formats.stories.file import MAX_TIMELINES
from bot.store import catalogue, states, summaries, turns
from tests.engine.transfer.support import ANN, BO


async def test_the_whole_tree_comes_back_as_the_importers_and_play_goes_on(terminal):
    post = await terminal.grow(await terminal.begin(), "the word is heron")
    await terminal.save(await terminal.grow(post, "Discarded."), "Café 桜", by=None)
    kept = await terminal.move(await terminal.grow(post, "Kept."))
    await terminal.branch(await terminal.grow(kept, "to the cellar"), "The cellar")
    first = await terminal.export()

    timeline = await terminal.take_in(first.data, private=True)
    assert (await terminal.export(timeline=timeline, by=BO)).data == first.data
    authors = "SELECT DISTINCT author_id FROM turns WHERE story_id = ?"
    assert set(await terminal.column(authors, timeline.story_id)) == {None, BO.user_id}
    _, cellar = await terminal.engine.stories.manager.of(BO)
    assert (cellar.title, cellar.place, cellar.settings.length) == ("The cellar", None, "long")
    assert await terminal.engine.stories.manager.was_private(cellar)
    prompt = await terminal.prompt_after(timeline, "And now?")
    assert "heron" in prompt and "Kept." in prompt
    assert "Discarded." not in prompt and "to the cellar" not in prompt


async def test_state_and_summaries_survive_with_no_model_call(terminal):
    head = await terminal.begin()
    pair, story_id = Pair(ANN.user_id, 0, terminal.timeline.character_id), head.story_id
    start = State(relationships=(Relationship(pair=pair, warmth=60),))
    async with terminal.db.write() as tx:
        await tx.run("DELETE FROM first_states")
        await states.set_first_state(tx, story_id, start)
    for beat in range(4):
        head = await terminal.grow(head, "one", "Two.", "three", "Four.")
        shifts = (Shift(pair=pair, trust=2, reason="Kept her word"),)
        reading = Reading(happened=f"Event {beat}", added={"location": ("Pier",)}, shifts=shifts)
        async with terminal.db.write() as tx:
            await states.save_all(tx, [(head, False, reading.to_json(), State().to_json())])
    async with terminal.db.write() as tx:
        await summaries.add(tx, story_id, Summary(Span(1, 3), head.id, 0, head.depth, "All four"))
    await terminal.move(await terminal.grow(head, "dusk", kind=Kind.EDIT, field="time"))

    timeline = await terminal.take_in((await terminal.export()).data)
    await terminal.engine.state.worker.settled()
    state = await terminal.engine.state.status.of(timeline)
    (bond,) = state.relationships
    assert (bond.pair.user_id, bond.warmth, bond.trust) == (BO.user_id, 60, 36)
    assert (state.texts("location"), state.texts("time")) == (["Pier"], ["dusk"])
    async with terminal.db.read() as tx:
        told = await summaries.of_spans(tx, timeline, [Span(0, 2), Span(1, 3)])
    assert {(s.text, s.first_depth, s.depth) for s in told.values()} == {
        ("Event 2", 9, 12),
        ("All four", 0, 16),
    }
    assert not [request for request in terminal.model.requests if "Four." in request.text]


@pytest.mark.parametrize("format", ["json", "jsonl", "html", "markdown"])
async def test_nothing_private_leaves(terminal, format):
    root = await terminal.begin()
    async with terminal.db.read() as tx:
        setup = await turns.setup(tx, root.setup_id)
    persona = Persona(name="Bo", description="SECRET past", boundaries="SECRET limits")
    seated = setup.with_player(Player(user_id=BO.user_id, persona=persona))
    head = await terminal.grow(root, "Bo joined.", by=BO, kind=Kind.CHANGE, setup=seated)
    head = await terminal.grow(head, "SECRET memory", by=BO, kind=Kind.MEMORY)
    post = await terminal.grow(head, "said aloud", by=BO)
    head = await terminal.move(await terminal.grow(post, "Heard."))
    apart = await terminal.grow(post, "SECRET take")
    await terminal.branch(apart, "SECRET title", by=BO)
    await terminal.save(apart, "SECRET checkpoint", by=BO)
    await terminal.grow(head, "whispered SECRET", "SECRET answer", by=BO)

    text = (await terminal.export(format)).data.decode()
    card = (await terminal.engine.catalogue.versions.load(Card, setup.cast[0].version)).definition
    assert "said aloud" in text
    for private in ("SECRET", str(ANN.user_id), str(BO.user_id), card.description[:40]):
        assert private not in text
    assert "SECRET" not in str(
        await terminal.engine.stories.maps.of(ANN, terminal.timeline.place.id)
    )
    stranger = type(BO)(BO.realm, 9, "Cy")
    with pytest.raises(NotAllowed):
        await terminal.export(format, by=stranger)


async def test_witnesses_are_worked_out_from_the_changes_of_cast(terminal):
    head = await terminal.grow(await terminal.begin(), "a password", "Noted.")
    tolly = await terminal.engine.catalogue.browse.find(ANN.realm, "character", "Tolly")
    async with terminal.db.read() as tx:
        setup = await turns.setup(tx, head.setup_id)
    setup = setup.with_character(Character(id=tolly.id, version=tolly.version_id, name="Tolly"), 3)
    await terminal.move(await terminal.grow(head, "Tolly came in.", kind=Kind.CHANGE, setup=setup))

    timeline = await terminal.take_in((await terminal.export()).data)
    async with terminal.db.read() as tx:
        assert (await turns.setup_at(tx, timeline.head_id)).stays == setup.stays


async def test_a_character_is_found_by_version_then_by_name_or_chosen(terminal):
    await terminal.move(await terminal.grow(await terminal.begin(), "hello", "Well met."))
    data = (await terminal.export()).data
    async with terminal.db.write() as tx:
        frozen = catalogue.freeze(Card(name="Maud Ferrow", description="REWRITTEN"))
        version = await catalogue.add_version(tx, ANN.realm, terminal.timeline.character_id, frozen)
        await catalogue.make_current(tx, ANN.realm, terminal.timeline.character_id, version)
    assert "REWRITTEN" not in await terminal.prompt_after(await terminal.take_in(data), "Hi")

    document = json.loads(data)
    document["turns"][0]["setup"]["cast"][0]["version"] = "unknown"
    data = json.dumps(document).encode()
    assert "REWRITTEN" in await terminal.prompt_after(await terminal.take_in(data), "Hi")
    assert "another version" in terminal.arrival.report

    data = data.replace(b"Maud Ferrow", b"Nobody")
    with pytest.raises(NotFound, match=r"“Nobody”.*/character install"):
        await terminal.take_in(data)
    tolly = await terminal.engine.catalogue.browse.find(ANN.realm, "character", "Tolly")
    assert (await terminal.take_in(data, character="Tolly")).character_id == tolly.id


async def test_the_importers_boundaries_bind_an_imported_persona(terminal):
    await terminal.begin()
    await terminal.engine.stories.personas.create(BO, "Wren", boundaries="No spiders")
    timeline = await terminal.take_in((await terminal.export()).data)
    prompt = await terminal.prompt_after(timeline, "Hi")
    assert "No spiders" in prompt and "Ann: Hi" in prompt


async def test_a_large_export_is_zipped_and_the_zip_imports(terminal):
    await terminal.move(await terminal.grow(await terminal.begin(), "go on " * 1000, "The end."))
    export = await terminal.export(limit=4000)
    assert export.filename == "maud-ferrow-ann.json.zip" and len(export.data) <= 4000
    assert (
        await terminal.head(await terminal.take_in(export.data, export.filename))
    ).text == "The end."
    with pytest.raises(Refusal, match="Even zipped"):
        await terminal.export(limit=100)


async def test_swipes_go_out_and_come_back_as_takes(terminal):
    post = await terminal.grow(await terminal.begin(), "hello", direction="skip to dawn")
    await terminal.grow(post, "First take.")
    await terminal.move(await terminal.grow(post, "Second take."))
    await terminal.grow(post, "Third take.")
    data = (await terminal.export("jsonl")).data
    last = json.loads(data.splitlines()[-1])
    assert (len(last["swipes"]), last["swipe_id"], last["mes"]) == (3, 1, "Second take.")

    hidden = json.dumps({"name": "Ann", "is_user": True, "is_system": True, "mes": "HIDDEN"})
    timeline = await terminal.take_in(data + hidden.encode(), "chat.jsonl")
    head = await terminal.head(timeline)
    async with terminal.db.read() as tx:
        takes = await turns.takes(tx, head)
    assert (len(takes), takes.index(head.id)) == (3, 1) and "Hidden" in terminal.arrival.report
    prompt = await terminal.prompt_after(timeline, "And then?")
    assert "Second take." in prompt and "not spoken: skip to dawn" in prompt
    assert "HIDDEN" not in prompt and "First take." not in prompt


@pytest.mark.parametrize("name", ["chat_st160_aqua.jsonl", "chat_openvault_cafe_first40.jsonl"])
async def test_the_sample_chats_are_played_on(terminal, samples, name):
    data = (samples / name).read_bytes()
    records = [json.loads(line) for line in data.splitlines() if line.strip()]
    shown = [each["mes"] for each in records if each.get("mes") and not each.get("is_system")]
    timeline = await terminal.take_in(data, name, character="Maud")
    assert timeline.depth == len(shown)
    assert shown[-1].strip()[-40:] in await terminal.prompt_after(timeline, "Where were we?")


@pytest.mark.parametrize(
    ("limit", "value", "named"),
    [
        ("MAX_PATH_TURNS", 3, "counted along each timeline"),
        ("MAX_ENTRANCES", 0, "entrances"),
        ("MAX_STORY_BYTES", 100, "too large"),
    ],
)
async def test_an_export_says_when_it_cannot_be_imported(
    terminal, monkeypatch, limit, value, named
):
    await terminal.branch(
        await terminal.move(await terminal.grow(await terminal.begin(), "hi", "Yes.")), "Other"
    )
    assert "takes it back" in (await terminal.export()).note
    monkeypatch.setattr(read, limit, value)
    export = await terminal.export()
    with pytest.raises(BadFile, match=named) as refusal:
        await terminal.take_in(export.data)
    assert str(refusal.value) in export.note and "takes it back" not in export.note


async def test_too_many_timelines_are_not_called_damage(terminal):
    head = await terminal.begin()
    for number in range(MAX_TIMELINES):
        await terminal.branch(head, f"Branch {number}")
    assert "too many timelines: the limit is 200" in (await terminal.export()).note
    assert "takes it back" in (await terminal.export("jsonl")).note
