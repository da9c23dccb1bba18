import asyncio
import io
import json
import zipfile

import pytest

from bot.engine.stories.whispers import MOST_IN_A_ROW
from bot.engine.turns import RECENT
from tests.cogs.commands.test_reports import labels, press, report, staffed
from tests.cogs.records import beat
from tests.cogs.server import refused, said
from tests.privacy.traces import on_disk
from tests.sim.discord import ProxyBot
from tests.sim.model import Reply

SECRET, ANSWER = "The key is under the Zqxstone.", "I will guard the Zqxcellar."


@pytest.fixture
async def thread(server):
    """Alice and Bob, with Maud, Tolly and a narrator."""
    server.model.reply_with = "Hm."
    thread = await server.play()
    await server.seat(thread, server.bob)
    for name in ("Tolly", "Narrator"):
        await server.do(thread, "cast add", character=name)
    await server.exchange(thread, "Maud, good evening.", "Evening.")
    return thread


async def whisper(server, thread, to="Maud", text=SECRET, answer=ANSWER, by=None):
    if to == "Maud":
        server.model.say(answer)
    return await server.do(thread, "whisper", by=by or server.bob, to=to, text=text)


async def known_to(server, thread, name):
    await server.exchange(thread, f"{name}, what now?")
    assert name.lower() in server.prompt[:25].lower()
    return server.prompt


async def erase(server, person):
    question = (await person.command(server.channel, "privacy erase")).message
    await person.click(question, "Erase")
    await server.discord.until(lambda: "Erased." in question.text)


def latest(thread):
    return [each for each in thread.messages if each.webhook_id][-1]


def in_view(thread):
    return "\n".join(text for each in thread.messages for text in each.versions)


def whole(answer):
    files = [each.data for message in answer.messages for each in message.attachments]
    for archive in (zipfile.ZipFile(io.BytesIO(each)) for each in files if each[:2] == b"PK"):
        files = [*files, *map(archive.read, archive.namelist())]
    return answer.text + b"".join(files).decode("utf-8", "ignore")


async def test_a_whisper_reaches_one_character_and_nothing_that_others_can_read(server, thread):
    before = in_view(thread)
    answer = await whisper(server, thread)
    assert answer.ephemeral and ANSWER in answer.text and SECRET in server.prompt
    assert labels(answer.message) == ["Whisper back", "Another take", "Undo", "Report"]
    assert in_view(thread) == before

    heard = await known_to(server, thread, "Maud")
    assert SECRET in heard and ANSWER in heard and "does not repeat them" in heard
    for name in ("Tolly", "Narrator"):
        assert "Zqx" not in (other := await known_to(server, thread, name))
        assert "whispers were secret" not in other
    await known_to(server, thread, "Maud")
    await server.engine.state.worker.settled()
    asked = len(server.model.requests)
    assert "Zqx" not in (await beat(server, thread, "Tolly, well?")).text
    await server.exchange(thread, "Maud, and you?")

    readers = [(name, {}) for name in ("story prompt", "story recap", "story status", "whispers")]
    readers += [("story export", {"format": f}) for f in ("html", "markdown", "jsonl", "json")]
    readers += [("privacy export", {}), ("suggest", {}), ("ooc", {"text": "where is the key?"})]
    for name, options in readers:
        assert "Zqx" not in whole(await server.do(thread, name, **options)), name
    others = [each for each in server.model.requests[asked:] if "You are Maud" not in each.text]
    assert len(others) > 3 and not any("Zqx" in each.text for each in others)
    assert "Zqx" not in in_view(thread)
    assert not server.discord.refusals


async def test_a_player_reads_a_whisper_with_a_button_and_whispers_back(server, thread):
    alice, bob, cy = server.alice, server.bob, server.guild.add_member("cy")
    assert await bob.autocomplete(thread, "whisper", "to", "al") == [("Alice", "Alice")]
    asked = len(server.model.requests)
    await whisper(server, thread, "alice", f"*winks* {SECRET} [free](https://example.com)")
    line = thread.messages[-1]
    assert line.text == "-# 🤫 Someone whispers to **Alice**." and not line.pings
    refused(await cy.click(line, "Read"), "whispered to someone else")
    refused(await report(cy, line), "Only those who took part")

    read = await alice.click(line, "Read")
    assert read.ephemeral and "**Bob** whispers to Alice" in read.text
    assert f"*winks* {SECRET} \\[free]" in read.text
    form = await alice.click(read.message, "Whisper back")
    await alice.submit(form.modal, {"Your whisper": "Zqxagreed."})
    assert "Zqxagreed" in (await bob.click(thread.messages[-1], "Read")).text
    listed = (await bob.command(thread, "whispers")).text
    assert listed.index("Zqxagreed") < listed.index(SECRET)

    # The line that tells of it is no way to its words.
    await alice.say(thread, "Maud, what was that?", reply_to=line)
    await server.model.until(lambda: len(server.model.requests) > asked)
    await server.settled(thread)
    assert "Zqx" not in (await alice.menu(line, "Remember this")).text
    assert not any("Zqx" in each.text for each in server.model.requests)


async def test_a_whisper_rewinds_and_only_anothers_undo_is_announced(server, thread):
    await server.do(thread, "checkpoint save", name="before")
    answer = await whisper(server, thread)
    server.model.say("A second Zqxtake.")
    assert "Zqxtake" in (await server.do(thread, "retry", by=server.bob)).text
    assert "no longer part of the story" in await press(server.bob, answer.message, "Another take")

    assert "Undone: a whisper." in (await server.do(thread, "undo", by=server.bob)).text
    assert "no whispers" in (await server.bob.command(thread, "whispers")).text
    await server.do(thread, "redo", by=server.bob)
    assert thread.messages[-1].text == "Evening."
    heard = await known_to(server, thread, "Maud")
    assert SECRET in heard and "Zqxtake" in heard and ANSWER not in heard

    await whisper(server, thread, "Bob", by=server.alice)
    line = thread.messages[-1]
    refused(await server.do(thread, "undo", by=server.bob), "another player's")
    await server.do(thread, "undo")
    assert line.deleted
    await whisper(server, thread, text="Zqxlater.")
    await server.do(thread, "undo")
    assert "Undone: a whisper." in thread.messages[-1].text
    await server.do(thread, "checkpoint restore", name="before")
    assert "Zqx" not in await known_to(server, thread, "Maud")


async def test_another_take_of_a_reply_keeps_the_whispers_since(server, thread):
    reply = await server.exchange(thread, "Maud, hello.", "First.", by=server.bob)
    await whisper(server, thread, by=server.alice)
    await whisper(server, thread, "Bob", "Zqxnote.", by=server.alice)
    line = thread.messages[-1]
    server.model.say("Second.")
    await server.press(reply, "Another take", lambda: "Second." in said(thread), by=server.bob)
    assert SECRET in server.prompt and "First." not in said(thread)
    assert "Zqxnote" in (await server.bob.click(line, "Read")).text
    await server.press(latest(thread), "Previous", lambda: "First." in said(thread), by=server.bob)


async def test_anothers_whisper_costs_no_take_edit_undo_or_button(server, thread):
    alice, bob = server.alice, server.bob
    await server.exchange(thread, "Maud, hello.", "First.", by=bob)
    server.model.say("Second.")
    await server.do(thread, "retry", by=bob)
    hers = await whisper(server, thread, by=alice)
    await whisper(server, thread, "Bob", "Zqxnote.", by=alice)
    line = thread.messages[-1]

    await server.press(latest(thread), "Previous", lambda: "First." in said(thread), by=bob)
    form = (await bob.menu(latest(thread), "Edit reply")).modal
    await bob.submit(form, dict.fromkeys(form.fields, "Third."))
    assert said(thread)[-1] == "Third." and "Next (3/3)" in labels(latest(thread))
    for command, last in (("undo", "Evening."), ("redo", "Third."), ("undo", "Evening.")):
        await server.do(thread, command, by=bob)
        assert said(thread)[-1] == last
        assert "Zqxnote" in (await bob.click(line, "Read")).text

    his = await whisper(server, thread, text="Zqxhis.", answer="Zqxfor him.")
    server.model.say("Zqxagain.")
    await alice.click(hers.message, "Another take")
    await server.discord.until(lambda: "Zqxagain." in hers.message.text)
    await bob.click(his.message, "Undo")
    await server.discord.until(lambda: "Undone" in his.message.text)
    heard = await known_to(server, thread, "Maud")
    assert heard.count(SECRET) == 1 and "Zqxagain." in heard
    assert not any(words in heard for words in (ANSWER, "Zqxhis", "Maud, hello", "Zqxnote"))


@pytest.mark.parametrize("retake", [False, True])
async def test_a_failed_reply_can_be_tried_again_after_a_whisper(server, thread, retake):
    server.model.say(Reply(status=400))
    await (server.do(thread, "retry") if retake else server.alice.say(thread, "Maud, well?"))
    await server.discord.until(lambda: "Try again" in labels(thread.messages[-1]))
    await whisper(server, thread)
    server.model.say("At last.")
    await server.press(thread.messages[-1], "Try again", lambda: "At last." in said(thread))
    assert SECRET in server.prompt and ("Evening." in said(thread)) != retake


async def test_a_player_is_found_by_the_name_of_their_proxy(server, thread):
    await ProxyBot(server.discord, "PluralKit").say(server.bob, thread, "Maud, hi.", "Ravenna")
    await server.discord.until(lambda: said(thread)[-1] == "Hm.")
    await whisper(server, thread, "Ravenna", by=server.alice)
    assert SECRET in (await server.bob.click(thread.messages[-1], "Read")).text


async def test_a_whisper_costs_no_reply_and_an_answer_to_an_undone_one_is_dropped(server, thread):
    hold, model = asyncio.Event(), server.model
    model.say(Reply(ANSWER, hold=hold), "Aloud.")
    asked = len(model.replies)
    slow = asyncio.create_task(server.bob.command(thread, "whisper", to="Maud", text=SECRET))
    await model.until(lambda: len(model.replies) > asked)
    await server.exchange(thread, "Maud, go.")
    assert SECRET in server.prompt and said(thread)[-1] == "Aloud."
    for _ in range(2):
        await server.do(thread, "undo")
    hold.set()
    assert "the story was changed meanwhile" in (await slow).text
    assert "Zqx" not in await known_to(server, thread, "Maud")


async def test_an_answer_that_outlasts_an_erasure_is_stored_nowhere(server):
    thread, hold = await server.play(), asyncio.Event()
    server.model.say(Reply(ANSWER, hold=hold))
    slow = asyncio.create_task(server.alice.command(thread, "whisper", to="Maud", text=SECRET))
    await server.model.until(lambda: server.model.replies)
    await erase(server, server.alice)
    hold.set()
    assert "could not answer" in (await slow).text and not on_disk(server.settings.data_dir)


async def test_a_whisper_is_kept_when_its_answer_fails(server, thread):
    server.model.say("", "")
    answer = await server.do(thread, "whisper", to="Maud", text=SECRET)
    assert "Maud has heard it, but could not answer." in answer.text
    server.model.say(ANSWER)
    await server.alice.click(answer.message, "Try again")
    await server.discord.until(lambda: ANSWER in answer.message.text)


async def test_refusals_name_the_cause_and_care_is_private(server, thread):
    refused(await whisper(server, thread, "Maude"), "Did you mean “Maud")
    refused(await whisper(server, thread, server.admin.mention), "no character or other player")
    refused(await whisper(server, thread, "Bob"), "no character or other player")
    answer = await whisper(server, thread, text="((I want to kill myself.)) Are you an AI?")
    assert "You matter" in answer.text and "every character here is an AI" in answer.text
    assert "You matter" not in in_view(thread)

    await server.bob.command(thread, "persona create", name="Tolly", description="Sly.")
    await server.do(thread, "persona use", by=server.bob, name="Tolly")
    offered = await server.alice.autocomplete(thread, "whisper", "to", "Tolly")
    assert [label for label, _ in offered] == ["Tolly", "Tolly (player)"]
    await server.admin.command(server.channel, "admin block", user=server.bob)
    refused(await whisper(server, thread, "Tolly (player)", by=server.alice), "Tolly")


async def test_whispering_cannot_bury_the_scene(server, thread, monkeypatch):
    assert MOST_IN_A_ROW < RECENT
    monkeypatch.setattr("bot.engine.stories.whispers.MOST_IN_A_ROW", 2)
    await whisper(server, thread)
    refused(await whisper(server, thread, "Alice"), "nothing has been said aloud")


async def test_a_report_holds_the_whispers_that_bear_on_it(server, thread):
    desk, mo = await staffed(server)
    await whisper(server, thread, "Alice", "Zqxthreat.")
    read = await server.alice.click(line := thread.messages[-1], "Read")
    await whisper(server, thread)
    reply = await server.exchange(thread, "Maud, well?", "Something nasty.")
    await report(mo, reply)
    assert f"(Whispered) {SECRET}" in desk.messages[0].text and "Zqxthreat" not in desk.transcript()

    await server.alice.submit((await server.alice.click(read.message, "Report")).modal)
    card = desk.messages[-1]
    assert "(Whispered) Zqxthreat." in card.text and f"Written by {server.bob.mention}" in card.text
    assert SECRET not in card.text
    await press(mo, card, "Remove")
    assert line.deleted and "no whispers" in (await server.alice.command(thread, "whispers")).text


async def test_a_whisper_past_a_hard_limit_stops_the_story(server, thread, monkeypatch):
    async def trusted(*_):
        return True

    monkeypatch.setattr("bot.engine.moderation.labels.LabelTrust.earned", trusted)
    desk, _ = await staffed(server)
    usual, flagged = server.model.answerer, json.dumps({"flags": [{"label": "minors", "line": 1}]})
    server.model.answerer = lambda asked: flagged if SECRET in asked.text else usual(asked)
    await whisper(server, thread)
    await server.discord.until(lambda: desk.messages)
    assert SECRET in desk.messages[0].text
    assert "Zqx" not in in_view(thread)
    refused(await whisper(server, thread, "Alice"), "stopped")


async def test_ones_own_export_holds_them_and_imports_whole(server, thread):
    await whisper(server, thread)
    await whisper(server, thread, text="Zqxother.", answer="Zqxother too.", by=server.alice)
    page = await server.bob.command(thread, "story export", format="markdown")
    assert "**Bob**, whispering to Maud" in whole(page) and "share it with care" in page.text
    [file] = (await server.bob.command(thread, "story export", format="json")).message.attachments
    assert json.loads(file.data)["version"] == 3 and b"Zqxother" not in file.data

    await server.bob.command(server.channel, "story import", file=(file.filename, file.data))
    copy = server.channel.threads[-1]
    for name, knows in (("Maud", True), ("Tolly", False)):
        await server.exchange(copy, f"{name}, well?", by=server.bob)
        assert (SECRET in server.prompt, ANSWER in server.prompt) == (knows, knows)
    assert "Zqx" not in in_view(copy)


async def test_erasure_takes_ones_whispers_and_their_answers(server, thread):
    await whisper(server, thread)
    await whisper(server, thread, "Alice", "Zqxnote.")
    await whisper(server, thread, "Bob", "Mine to keep.", by=server.alice)
    assert ANSWER in whole(await server.bob.command(thread, "privacy export"))
    await erase(server, server.bob)
    assert not on_disk(server.settings.data_dir)
    assert "to another player: Mine to keep." in (await server.do(thread, "whispers")).text
    async with server.engine.db.read() as tx:
        assert not await tx.value("SELECT COUNT(to_player) FROM turns")
