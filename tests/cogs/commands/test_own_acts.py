"""One person's act reaches only what is theirs."""

import json

import pytest

from bot.engine.stories import checkpoints
from tests.cogs.commands.test_players_privacy import branch_off
from tests.cogs.commands.test_reports import stored
from tests.cogs.inbound.support import quiet
from tests.cogs.memory import FACT, listed, tell
from tests.cogs.server import refused

RECORDS = "SELECT turn_id, reading, state FROM chronicles ORDER BY turn_id"
SUMMARIES = "SELECT turn_id, level, text FROM summaries ORDER BY turn_id, level"


@pytest.fixture
def configured(model):
    feelings = [{"reason": "Kind.", "warmth": "much more", "trust": "much more", "player": "Alice"}]
    model.answerer = lambda _: json.dumps({"happened": "They talked.", "feelings": feelings})
    return {"embedding_base_url": model.url, "embedding_api_key": model.key}


async def records(server):
    await server.engine.state.worker.settled()
    return await stored(server, RECORDS), await stored(server, SUMMARIES)


async def words(server):
    return [row[0] for row in await stored(server, "SELECT text FROM turns ORDER BY id")]


async def confirm(server, person, place, command, label, **options):
    question = (await person.command(place, command, **options)).message
    await person.click(question, label)
    await server.discord.until(lambda: question.text.startswith(("Erased", "Deleted", "Forgotten")))


async def edit_reply(person, message, text):
    answer = await person.menu(message, "Edit reply")
    return await person.submit(answer.modal, {"Reply": text}) if answer.modal else answer


async def forget_the_sailor(server, person):
    fact = f"{person.name} is a sailor"
    await person.command(server.channel, "memory add", text=fact, character="Maud")
    await confirm(server, person, server.channel, "memory forget", "Forget", memory="sailor")
    assert "sailor" not in await listed(server, by=person)


async def test_a_stranger_who_forgets_something_bars_nothing_of_the_owners(server):
    thread = await server.play()
    for _ in range(4):
        await server.exchange(thread, "I am a sailor.", "A sailor, then.")
    await server.bob.say(thread, "Nice story!")
    await server.discord.until(lambda: "Join" in [b.label for b in thread.messages[-1].buttons])
    before = await records(server)
    await forget_the_sailor(server, server.bob)
    assert await records(server) == before and before[1]
    assert not await stored(server, "SELECT * FROM unrecallable")


async def test_a_guest_who_forgets_bars_their_own_turns_and_the_replies_to_them(server):
    thread, bob = await server.play(), server.bob
    await server.seat(thread, bob)
    hers = await server.exchange(thread, "My sailor father drowned.", "A sailor's end.")
    await server.exchange(thread, "I am a sailor.", "Another sailor.", by=bob)
    await bob.menu(hers, "Remember this")
    await confirm(server, bob, thread, "memory forget", "Forget", memory="1")
    await forget_the_sailor(server, bob)
    barred = await stored(server, "SELECT text FROM unrecallable JOIN turns ON id = turn_id")
    assert sorted(barred) == [("Another sailor.",), ("I am a sailor.",)]


async def test_forgetting_what_a_long_story_often_said_keeps_its_relationship(server):
    thread = await server.play()
    for _ in range(64):
        await server.exchange(thread, "I am a sailor.", "A sailor, then.")
        await server.engine.state.worker.settled()
    await server.exchange(thread, "Anyway.")
    await server.engine.state.worker.settled()
    before = (await server.engine.state.status.of(await server.timeline(thread))).relationships
    await forget_the_sailor(server, server.alice)
    await server.engine.state.worker.settled()
    after = (await server.engine.state.status.of(await server.timeline(thread))).relationships
    assert before[0].chapter > 2
    assert (after[0].chapter, after[0].measures) == (before[0].chapter, before[0].measures)


async def test_a_removed_guests_branch_has_no_hold_on_the_owners_story(server, monkeypatch):
    monkeypatch.setattr(checkpoints, "MAX_CHECKPOINTS", 3)
    monkeypatch.setattr(checkpoints, "MAX_TIMELINES", 2)
    thread, alice, bob = await server.play(), server.alice, server.bob
    await server.seat(thread, bob)
    await server.exchange(thread, "Mine.", "For Alice.")
    await server.exchange(thread, "His.", "For Bob.", by=bob)
    his_post = thread.messages[-2]
    await server.do(thread, "checkpoint save", name="precious")
    branch = await branch_off(server, thread, bob)
    shared_reply = branch.messages[-1]
    await server.exchange(branch, "Apart.", "Alone now.", by=bob)
    await server.do(thread, "story leave", user=bob)

    refused(await edit_reply(bob, shared_reply, "DEFACED"), "another player's story")
    await bob.edit(his_post, "DEFACED")
    await quiet(server, thread)
    await server.do(thread, "undo")
    await server.do(thread, "undo")
    await server.exchange(thread, "Afresh.")  # now only her checkpoint holds that reply
    refused(await edit_reply(bob, shared_reply, "DEFACED"), "another player's story")
    assert "DEFACED" not in await words(server)
    refused(await bob.command(branch, "checkpoint delete", name="precious"), "Only who saved")

    for name in ("finale", "spare"):
        await server.do(branch, "checkpoint save", by=bob, name=name)
    refused(await bob.command(branch, "checkpoint save", name="more"), "You have saved 3")
    await server.do(branch, "checkpoint branch", by=bob, name="spare")
    refused(await bob.command(branch, "checkpoint branch", name="spare"), "You have 2 branches")
    assert "Saved" in (await server.do(thread, "checkpoint save", name="finale")).text
    assert "goes on" in (await server.do(thread, "checkpoint branch", name="finale")).text
    assert "Apart" not in await server.heard(server.channel.threads[-1])
    refused(await alice.command(thread, "checkpoint delete", name="spare"), "Only who saved")
    await confirm(server, alice, thread, "checkpoint delete", "Delete", name="fork")


async def test_deleting_a_branch_leaves_the_take_that_it_was_made_from(server):
    thread, bob = await server.play(), server.bob
    await server.seat(thread, bob)
    first = await server.exchange(thread, "Well?", "The first take.")
    await bob.menu(first, "Branch from here")
    branch = server.channel.threads[-1]
    await server.exchange(branch, "Apart.", "Only his.", by=bob)
    await server.do(thread, "retry")
    await confirm(server, bob, branch, "story delete", "Delete")
    left = await words(server)
    assert "The first take." in left and "Only his." not in left


async def test_a_guest_called_rose_takes_only_her_own_name_with_her(server):
    thread, bob = await server.play(), server.bob
    await server.exchange(thread, "Look.", "Rose petals everywhere.")
    await tell(server, thread, "My sister is called Rose.", "Alice has a sister called Rose.")
    await server.do(thread, "checkpoint save", name="early")
    before = await records(server)
    await bob.command(server.channel, "persona create", name="Rose Thornquist", description="Tall.")
    await server.seat(thread, bob)
    await server.exchange(thread, "Hello.", "Welcome.", by=bob)
    await server.exchange(thread, "Who is that?", "Rose waves. Miss Thornquist's hat is wet.")
    await server.do(thread, "story leave", user=bob)
    noted = {"text": "Alice misses her sister Rose.", "player": "Alice"}
    await tell(server, thread, "I miss my sister Rose.", noted, happened="The tide turned.")
    for _ in range(6):
        await server.exchange(thread, "Later.")
    await server.exchange(thread, "And now?", "Rose petals again, says Rose Thornquist.")
    await server.engine.state.worker.settled()

    await confirm(server, bob, server.channel, "privacy erase", "Erase")
    after, left = await records(server), await words(server)
    assert {"Rose petals everywhere.", "Rose petals again, says someone."} <= set(left)
    assert "someone waves. Miss someone's hat is wet." in left
    assert "Thornquist" not in str([left, after])
    assert set(before[0]) < set(after[0]) and set(before[1]) < set(after[1])
    assert "The tide turned." in str(after[1])
    remembered = await listed(server)
    assert "sister called Rose" in remembered and "misses her sister Rose" in remembered


async def test_erasing_lifts_no_removal(server):
    thread, bob = await server.play(), server.bob
    await server.do(thread, "story settings", joining="open")
    await server.do(thread, "story join", by=bob)
    await server.exchange(thread, "Hello.", by=bob)
    await server.do(thread, "story leave", user=bob)
    await confirm(server, bob, server.channel, "privacy erase", "Erase")
    refused(await bob.command(thread, "story join"), "invitation")


@pytest.mark.parametrize("how", ["story leave", "privacy optout"])
async def test_leaving_first_is_no_way_round_a_removal(server, how):
    thread, bob = await server.play(), server.bob
    await server.do(thread, "story settings", joining="open")
    await server.do(thread, "story join", by=bob)
    await server.exchange(thread, "His.", by=bob)
    his_post = thread.messages[-2]
    for _ in range(1 + (how == "privacy optout")):
        await server.do(thread, how, by=bob)
    await server.do(thread, "story leave", user=bob)
    await bob.edit(his_post, "DEFACED")
    await quiet(server, thread)
    assert "DEFACED" not in await words(server)
    branch = await branch_off(server, thread, server.alice)
    refused(await bob.command(branch, "story join"), "invitation")


async def test_a_guest_cannot_bring_back_what_the_owner_undid(server):
    thread, bob = await server.play(), server.bob
    await server.seat(thread, bob)
    await server.exchange(thread, "His.", by=bob)
    await server.exchange(thread, "I REGRET this.")
    await server.do(thread, "checkpoint save", by=bob, name="gotcha")
    await server.do(thread, "undo")
    refused(await bob.command(thread, "checkpoint restore", name="gotcha"), "another player's")
    assert "REGRET" not in await server.heard(thread)


@pytest.mark.parametrize("how", ["erase", "delete"])
async def test_a_verb_that_a_guest_also_used_costs_nobody_a_kept_memory(server, how):
    thread, bob = await server.play(), server.bob
    await server.seat(thread, bob)
    await server.exchange(thread, "Who keeps the inn?", by=bob)
    his_post = thread.messages[-2]
    await tell(server, thread, "My ferret is Quillon.", {"text": FACT, "player": "Alice"})
    await server.alice.command(thread, "memory pin", memory="1")
    if how == "erase":
        await confirm(server, bob, thread, "privacy erase", "Erase")
    else:
        await bob.delete(his_post)
        await quiet(server, thread)
    assert "Who keeps the inn?" not in await words(server)
    assert FACT in await listed(server) and "pinned" in await listed(server)


@pytest.mark.parametrize(
    ("name", "said", "left"),
    [
        ("Vexa", "_Vexa_ and __VEXA__ are vexatious.", "_someone_ and __someone__ are vexatious."),
        ("민수", "민수는 웃었다.", "someone는 웃었다."),
        ("山田太郎", "太郎は笑った。", "someoneは笑った。"),
        ("Роза", "Вижу Розу с Розой, и Розалию.", "Вижу someone с someone, и Розалию."),
        ("ليلى", "قلت لليلى", "قلت لsomeone"),
    ],
)
async def test_an_erased_name_goes_however_it_is_joined_or_declined(server, name, said, left):
    thread, bob = await server.play(), server.bob
    await bob.command(server.channel, "persona create", name=name, description="Tall.")
    await server.seat(thread, bob)
    await server.exchange(thread, "Hello.", by=bob)
    await server.exchange(thread, "Who?", said)
    await server.engine.privacy.erasing.erase(bob.id)
    assert (await words(server))[-1] == left


async def test_a_guest_cannot_rewrite_the_original_from_their_branch(server):
    thread = await server.play()
    await server.seat(thread, server.bob)
    reply = await server.exchange(thread, "Maud, hello", "For Alice.")
    await server.bob.menu(reply, "Branch from here")
    branch = server.channel.threads[-1]
    await server.settled(branch)
    copy = branch.messages[-1]
    await server.exchange(branch, "Maud, it is me", by=server.bob)
    form = (await server.bob.menu(copy, "Edit reply")).modal
    refused(await server.bob.submit(form, {"Reply": "Forged."}), "another player")
    await server.exchange(thread, "Maud, again")
    assert "For Alice." in server.prompt
