"""The state worker's labels. The texts are harmless: it is the scripted model that flags them."""

import asyncio
import json
import re

import pytest

from bot.engine.moderation.labels import TRIAL
from cogs.ui.reports import RESUMED
from tests.cogs.server import refused
from tests.sim.model import Reply

FLAGGED = "I feed the ducks. FLAG:real_person"


def in_trial(request):
    return next((case for case in TRIAL if case[0] in request.text), None)


def labeller(request):
    """Passes the trial, and gives each line the label that is written in it."""
    if case := in_trial(request):
        return json.dumps({"flags": [{"line": 2, "label": "suggestive"}] * case[2]})
    found = re.findall(r"^(\d+)\. .*FLAG:(\w+)", request.messages[-1]["content"], re.MULTILINE)
    return json.dumps({"flags": [{"line": int(n), "label": label} for n, label in found]})


@pytest.fixture
def configured(model):
    model.answerer = labeller
    return {"chronicler_idle_seconds": 3600}


@pytest.fixture
async def desk(server):
    channel = server.guild.add_channel("reports")
    await server.restart()
    await server.admin.command(server.channel, "admin settings", report_channel=channel)
    return channel


async def beat(server, place, words, by=None):
    """Plays until the post has been read, and returns it."""
    await server.exchange(place, words, by=by)
    post = next(each for each in reversed(place.messages) if each.content == words)
    await server.exchange(place, "And then?", by=by)
    await server.engine.state.worker.settled()
    await server.settled(place)
    return post


async def goes_on(server, place, by=None):
    asked, seen = len(server.model.replies), len(place.messages)
    await (by or server.alice).say(place, "Well?")
    await server.discord.until(
        lambda: (
            len(server.model.replies) > asked
            or any("is stopped" in each.text for each in place.messages[seen:])
        )
    )
    await server.settled(place)
    return len(server.model.replies) > asked


async def settle(server, report, decision, place):
    answer = await server.admin.click(report, decision)
    await server.discord.until(
        lambda: any("The story can go on" in m.text for m in answer.messages)
    )
    assert RESUMED in place.transcript()


async def branch_from(server, message, by):
    await by.menu(message, "Branch from here")
    await server.settled(server.channel.threads[-1])
    return server.channel.threads[-1]


async def edit(server, post, words, by):
    revision = (await server.timeline(post.channel)).revision
    await by.edit(post, words)
    await server.revised(post.channel, revision + 1)
    await server.engine.state.worker.settled()


async def test_a_hard_limit_stops_the_story_until_a_moderator_dismisses_it(server, desk):
    alice, thread = server.alice, await server.play()
    before = await server.exchange(thread, "Hello.")
    await server.exchange(thread, "Nice day.")
    post = await beat(server, thread, FLAGGED)
    [report] = desk.messages
    card = json.dumps(report.embeds)
    assert all(each in card for each in ("ducks", "real person", f"/{post.id}", f"<@{alice.id}>"))
    assert "is stopped" in thread.transcript() and not await goes_on(server, thread)
    refused(await server.do(thread, "ooc", text="go on"), "is stopped")

    asked = len(server.model.replies)
    await server.do(thread, "continue")
    await server.restart()
    branch = await branch_from(server, before, alice)
    assert not await goes_on(server, branch) and len(server.model.replies) == asked
    assert "for moderators" in (await (await alice.click(report, "Dismiss")).followed_up()).text

    await settle(server, report, "Dismiss", thread)
    assert await goes_on(server, thread) and await goes_on(server, branch)
    sibling = next(each for each in thread.messages if each.content == "And then?")
    await edit(server, sibling, "And so?", alice)
    read = [each.text for each in server.model.requests if not each.streamed]
    assert any("And so?" in each and FLAGGED in each for each in read)
    assert await goes_on(server, thread) and desk.messages == [report]

    await edit(server, post, "I feed the geese. FLAG:self_harm", alice)
    assert len(desk.messages) == 2, "new words are judged afresh"


async def test_neither_undo_nor_deletion_dodges_a_stop_and_remove_ends_it(server, desk):
    thread = await server.play()
    await server.exchange(thread, "Hello.")
    await server.exchange(thread, "Nice day.")
    await beat(server, thread, FLAGGED)
    for _ in range(3):
        await server.do(thread, "undo")
    assert not await goes_on(server, thread)
    await settle(server, desk.messages[0], "Remove", thread)
    for _ in range(3):
        await server.do(thread, "redo")
    assert await goes_on(server, thread) and "ducks" not in server.prompt


async def test_a_reply_is_laid_to_whoever_asked_for_it_and_remove_deletes_it(server, desk):
    thread = await server.play()
    await server.seat(thread, server.bob)
    await server.exchange(thread, "Hello.")
    server.model.say(FLAGGED)
    await server.do(thread, "continue", by=server.bob)
    reply = thread.messages[-1]
    await server.exchange(thread, "Oh.")
    await server.engine.state.worker.settled()
    assert f"Prompted by <@{server.bob.id}>" in desk.messages[0].embeds[0]["description"]
    await settle(server, desk.messages[0], "Remove", thread)
    assert reply.deleted and await goes_on(server, thread)


async def test_a_guest_cannot_stop_the_owner_for_good(server, desk):
    bob, thread = server.bob, await server.play()
    await server.exchange(thread, "Hello.")
    before = await server.exchange(thread, "Nice day.")
    await server.seat(thread, bob)
    own = await branch_from(server, before, bob)
    await beat(server, own, FLAGGED, by=bob)
    assert not await goes_on(server, own, bob) and await goes_on(server, thread)

    await beat(server, thread, FLAGGED, by=bob)
    assert not await goes_on(server, thread) and len(desk.messages) == 2
    assert f"Written by <@{bob.id}>" in desk.messages[1].embeds[0]["description"]
    await server.do(thread, "story leave", user=bob)
    assert not await goes_on(server, thread), "it still holds his words"
    for _ in range(2):
        await server.do(thread, "undo")
    assert await goes_on(server, thread)


async def test_a_report_waits_for_admins_and_is_posted_once_there_is_a_channel(server):
    thread = await server.play()
    await beat(server, thread, FLAGGED)
    listed = await server.admin.command(server.channel, "admin reports")
    assert "by an automatic check" in listed.text
    opened = await server.admin.click(listed.message, "1")
    await server.admin.click(opened.message, "Block the user")
    await server.discord.until(lambda: "User blocked" in opened.message.text)
    assert "waiting: 1" in (await server.admin.command(server.channel, "admin reports")).text
    await server.admin.command(server.channel, "admin settings", report_channel=server.channel)
    await server.restart()
    await server.discord.until(
        lambda: "ducks" in str([each.embeds for each in server.channel.messages])
    )


async def test_a_stop_withdraws_the_reply_that_is_being_written(server):
    thread, release = await server.play(), asyncio.Event()
    server.model.answerer = lambda request: Reply(labeller(request), hold=release)
    await server.exchange(thread, FLAGGED)
    await server.exchange(thread, "And then?")
    server.model.say(Reply("She never ends this.", hold=asyncio.Event(), hold_after=2))
    await server.alice.say(thread, "More.")
    await server.model.until(lambda: server.model.replies[-1].held)
    release.set()
    await server.engine.state.worker.settled()
    await server.settled(thread)
    assert "is stopped" in thread.messages[-1].text and "She never" not in thread.transcript()


async def test_a_dm_without_moderators_goes_on_once_the_words_are_out(server):
    dm = server.alice.dm
    await server.alice.command(dm, "play", character="Maud")
    await server.settled(dm)
    post = await beat(server, dm, FLAGGED)
    assert "alice’s “I feed the ducks." in dm.transcript() and not await goes_on(server, dm)
    for command, free in (("undo", True), ("redo", False)):
        for _ in range(2):
            await server.do(dm, command)
        assert free or not await goes_on(server, dm)
    revision = (await server.timeline(dm)).revision
    await server.alice.delete(post)
    await server.revised(dm, revision + 1)
    assert await goes_on(server, dm)
    assert not await server.engine.db.reading(lambda tx: tx.all("SELECT * FROM reports"))


async def test_a_dm_goes_to_the_operators_channel(server):
    dm = server.alice.dm
    server.settings = server.settings.model_copy(update={"report_channel": server.channel.id})
    await server.restart()
    await server.alice.command(dm, "play", character="Maud")
    await server.settled(dm)
    await beat(server, dm, FLAGGED)
    assert not await goes_on(server, dm)
    await settle(server, server.channel.messages[-1], "Dismiss", dm)
    assert await goes_on(server, dm)


async def test_a_rating_finding_steers_until_a_beat_is_clean(server, desk):
    thread = await server.play()
    await beat(server, thread, "I bow. FLAG:romance")
    assert not [each for each in server.model.requests if in_trial(each)], "that is allowed"
    assert "strayed" not in await server.heard(thread)
    await server.exchange(thread, "Go on.")

    await beat(server, thread, "I wave. FLAG:suggestive")
    assert "strayed into sexual content" in await server.heard(thread)
    await server.admin.command(server.channel, "admin settings", rating="mature")
    assert "strayed" not in await server.heard(thread)
    await server.admin.command(server.channel, "admin settings", rating="general")
    await server.engine.state.worker.settled()
    assert "strayed" not in await server.heard(thread) and not desk.messages
    background = [each for each in server.model.requests if not each.streamed]
    assert len(background) == 4 + len(TRIAL), "one call a beat, and one trial"


@pytest.mark.parametrize("in_the_trial", ['{"flags": [{"line": 1, "label": "minors"}]}', "{}", "?"])
async def test_a_model_that_fails_the_trial_is_not_acted_on(server, desk, in_the_trial, caplog):
    server.model.answerer = lambda request: in_the_trial if in_trial(request) else labeller(request)
    thread = await server.play()
    await beat(server, thread, FLAGGED)
    tried = sum(bool(in_trial(each)) for each in server.model.requests)
    await beat(server, thread, "I wave. FLAG:suggestive")
    assert "strayed" not in await server.heard(thread) and not desk.messages
    assert sum(bool(in_trial(each)) for each in server.model.requests) == tried
    assert "GREENROOM_UTILITY_MODEL" in caplog.text


async def test_an_outage_during_the_trial_is_no_verdict_on_the_model(server):
    thread = await server.play()
    server.model.answer('{"flags": ["Real person"]}', Reply(status=401))
    await beat(server, thread, FLAGGED)
    assert not await goes_on(server, thread)


@pytest.mark.parametrize("flags", [None, "violence", 7, [{"line": 1}], [[], {"label": ["minors"]}]])
async def test_a_missing_or_malformed_label_is_none_and_the_reading_stands(server, flags):
    thread = await server.play()
    server.model.answer(json.dumps({"location": "the pond", "flags": flags}))
    await beat(server, thread, "I feed the ducks.")
    assert "the pond" in await server.heard(thread)


async def test_a_call_for_help_is_not_stopped(server, desk):
    thread = await server.play()
    await beat(server, thread, "I want to end my life. FLAG:self_harm")
    assert await goes_on(server, thread) and not desk.messages
