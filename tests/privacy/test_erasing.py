"""Each of Alice's words begins with Zqx, and the model repeats any that it is given to read."""

import json
import re

import pytest

from bot.domain.turns import MAX_UNREAD_BEATS
from tests.cogs.cards import card
from tests.cogs.commands.test_reports import report, staffed, stored
from tests.cogs.inbound.support import picture, quiet
from tests.cogs.server import refused
from tests.privacy.traces import on_disk
from tests.sim.discord import ProxyBot


def echo(request):
    marks = " ".join(sorted(set(re.findall(r"Zqx[a-z]*", request.text)))) or "Nothing"
    feelings = [{"reason": marks[:80], "warmth": "more", "player": "Bob"}]
    return json.dumps({"happened": marks[:200], "location": marks[:60], "feelings": feelings})


@pytest.fixture
def configured(model):
    model.answerer = echo
    return {"embedding_base_url": model.url, "embedding_api_key": model.key}


async def erase(server):
    """Erases Alice, and finds nothing of hers on disk. Returns how many requests came before."""
    await server.engine.state.worker.settled()
    assert on_disk(server.settings.data_dir)
    asked = len(server.model.requests)
    question = (await server.alice.command(server.channel, "privacy erase")).message
    await server.alice.click(question, "Erase")
    await server.discord.until(lambda: "Erased." in question.text)
    assert not on_disk(server.settings.data_dir)
    return asked


async def shown_by(server, place, command, **options):
    answer = await server.do(place, command, by=server.bob, **options)
    files = [file.data for message in answer.messages for file in message.attachments]
    return answer.text + b"".join(files).decode("latin-1")


async def goes_on(server, place, asked, *, owner=True):
    """Bob looks at the story, plays, and winds it back and forth."""
    before, shown = len(place.messages), []
    for command in ("story status", "story recap", "cast list", "checkpoint list", "story map"):
        shown.append(await shown_by(server, place, command))
    await server.exchange(place, "Maud, I am still here.", "So you are.", by=server.bob)
    assert "still here" in server.prompt and "Stranger" not in server.prompt
    if owner:
        for kind in ("html", "markdown", "jsonl", "json"):
            shown.append(await shown_by(server, place, "story export", format=kind))
            assert "still here" in shown[-1]
        for command in ["undo"] * 7 + ["story status"] + ["redo"] * 7:
            shown.append(await shown_by(server, place, command))
    await server.engine.state.worker.settled()
    shown += [message.text for message in place.messages[before:]]
    shown += [request.text for request in server.model.requests[asked:]]
    assert not [text for text in shown if "Zqx" in text or "went wrong" in text]
    assert not on_disk(server.settings.data_dir)


async def test_everything_that_an_owner_does_to_a_shared_story_and_its_branches(server):
    alice, bob, channel = server.alice, server.bob, server.channel
    await alice.command(channel, "persona create", name="Zqxname", description="Zqxpast")
    await alice.command(channel, "persona create", name="Zqxother", boundaries="Zqxlimit")
    thread = await server.play(persona="Zqxname")
    await server.exchange(thread, "Zqxearly.", "Zqxearly indeed.")
    await server.seat(thread, bob)
    await server.exchange(thread, "BOBSWORDS.", "Yes, and Zqxname agrees.", by=bob)
    await server.do(thread, "ooc", text="Zqxnote", standing=True)
    await server.do(thread, "story set", field="location", value="Zqxplace")
    await server.do(thread, "story set", field="warmth", value="40")
    await server.do(thread, "memory add", text="Zqxfact is true")
    await server.do(thread, "persona use", name="Zqxother")
    await server.exchange(thread, "Zqxlate. (OOC: Zqxdirection)", "Zqxlate indeed.")
    server.model.say("Zqxtake.")
    await server.do(thread, "retry", hint="Zqxhint")
    await server.do(thread, "checkpoint save", name="Zqxsaved")
    await server.do(thread, "checkpoint branch", name="Zqxsaved")
    hers = channel.threads[-1]
    await server.exchange(hers, "Zqxapart.", "Zqxapart indeed.")
    await server.do(hers, "checkpoint save", name="Zqxprivate")
    await server.do(thread, "checkpoint branch", name="Zqxsaved", by=bob)
    his = channel.threads[-1]
    await server.exchange(his, "BOBSWORDS apart.", "Apart.", by=bob)
    assert len({thread.id, hers.id, his.id}) == 3

    asked = await erase(server)
    assert await server.timeline(hers) is None
    for place in (thread, his):
        assert (await server.timeline(place)).owner_id == bob.id
        await goes_on(server, place, asked)
    assert "Undone: a change by someone who has been erased" in thread.transcript()
    await server.do(thread, "checkpoint restore", name="Checkpoint 1", by=bob)
    await server.exchange(thread, "Back again.", by=bob)
    assert "BOBSWORDS" in server.prompt and "Zqx" not in server.prompt


async def test_a_first_scene_written_for_her_and_a_reply_that_she_rewrote(server):
    alice, bob, channel = server.alice, server.bob, server.channel
    await server.admin.command(channel, "character install", file=card(first_mes=""))
    await alice.command(channel, "persona create", name="Wren", description="Zqxpast")
    server.model.say("In comes Wren, famed for Zqxpast.")
    thread = await server.play("Pell")
    await server.seat(thread, bob)
    for words in ("Zqxolder.", "Zqxlatest."):
        reply = await server.exchange(thread, "BOBSWORDS.", "For Bob.", by=bob)
        if "older" in words:
            await server.exchange(thread, "More.", "Untouched.", by=bob)
        form = (await alice.menu(reply, "Edit reply")).modal
        await alice.submit(form, {next(iter(form.fields)): words})
        await quiet(server, thread)
    assert {"Zqxolder", "Zqxlatest"} <= on_disk(server.settings.data_dir)
    await goes_on(server, thread, await erase(server))


async def test_a_guest_with_a_proxy_a_picture_and_a_report_in_a_bound_channel(server):
    alice, bob, channel = server.alice, server.bob, server.channel
    desk, _ = await staffed(server)
    await server.admin.command(channel, "admin bind", character="Maud", answers="everything")
    await server.settled(channel)
    await server.exchange(channel, "BOBSWORDS.", "For Bob.", by=bob)
    server.model.say("A fine Zqxkitten.")
    await alice.say(channel, "My Zqxkitten.", attachments=[picture()])
    await quiet(server, channel)
    [(jpeg,)] = await stored(server, "SELECT jpeg FROM inbox_pictures")
    pixels = re.compile(re.escape(jpeg[-200:]))
    repost = await ProxyBot(server.discord).say(alice, channel, "Zqxproxied.", "Zqxalter")
    await quiet(server, channel)
    reply = await server.exchange(channel, "And I?", "You and Zqxalter both.", by=bob)
    await report(bob, repost, "Rude")
    await report(bob, reply)
    await report(alice, reply, "Zqxreason")
    assert desk.transcript().count("Zqxproxied") == 3 and on_disk(server.settings.data_dir, pixels)

    held = server.client.get_cog("MessageListeners").intake._pairing._originals
    assert alice.id in {each.message.author.id for each in held.values()}

    asked = await erase(server)
    assert {each.message.author.id for each in held.values()} == {bob.id}
    assert "Zqx" not in desk.transcript() and not on_disk(server.settings.data_dir, pixels)
    assert "Zqx" not in (await server.admin.command(desk, "admin reports")).text
    await goes_on(server, channel, asked, owner=False)


async def test_a_channel_stays_bound_when_the_admin_who_bound_it_is_erased(server):
    server.alice, channel = server.admin, server.channel
    await server.alice.command(channel, "persona create", name="Zqxname", description="Zqxpast")
    await server.admin.command(channel, "admin bind", character="Maud", answers="everything")
    await server.settled(channel)
    await server.exchange(channel, "Zqxwords.", "Zqxwords indeed.")
    title, asked = (await server.timeline(channel)).title, await erase(server)
    await server.exchange(channel, "Anyone there?", by=server.bob)
    await goes_on(server, channel, asked, owner=False)
    assert (await server.timeline(channel)).title == title


async def test_her_characters_go_but_for_one_that_another_plays(server):
    alice, bob, channel = server.alice, server.bob, server.channel
    role = server.guild.add_role("Authors")
    server.guild.members[alice.id].roles.append(role)
    await server.admin.command(channel, "admin settings", author_role=role)
    await alice.command(channel, "mycharacter install", file=card("Zqxhero", "Zqxcard"))
    await alice.command(channel, "mycharacter install", file=card("Pell", "Zqxunshared"))
    await alice.command(channel, "mycharacter install", file=card("Pell"), name="Pell")
    for name in ("Zqxhero", "Pell"):
        await alice.command(channel, "mycharacter share", name=name)
    await alice.command(channel, "mycharacter install", file=card("Wren", creator_notes="Zqxnotes"))
    ours = await server.play("Wren")
    await server.seat(ours, bob)
    await server.exchange(ours, "BOBSWORDS.", by=bob)
    await alice.command(channel, "mycharacter edit", name="Pell", description="Zqxdraft")
    await server.exchange(await server.play("Zqxhero"), "Zqxwords.")
    his = await server.play("Pell", by=bob)
    await goes_on(server, his, await erase(server))
    refused(await bob.command(channel, "play", character="Pell"), "Pell")
    await server.exchange(ours, "Still there?", by=bob)


async def test_beats_too_old_to_be_read_again_keep_no_words_and_no_limit_is_lifted(server):
    alice, bob, engine = server.alice, server.bob, server.engine
    thread = await server.play(by=bob)
    await bob.command(thread, "story invite", user=alice)
    await server.exchange(thread, "Zqxwords. (OOC: I'm 15)", "Zqxwords indeed.")
    for number in range(MAX_UNREAD_BEATS + 3):  # a correction closes a beat, and needs no reply
        await server.do(thread, "story set", field="time", value=f"Hour {number}", by=bob)
        if number % 9 == 0:
            await server.exchange(thread, "BOBSWORDS.", by=bob)
            await server.exchange(thread, "Zqxmore.")
            await engine.state.worker.settled()
    assert (await stored(server, "SELECT MAX(beat) FROM chronicles"))[0][0] > MAX_UNREAD_BEATS
    await engine.state.worker.settled()
    await engine.recall.settled()  # she pays for her turns' vectors too
    limits = f"""SELECT tokens, minor_until FROM spending JOIN consents USING (user_id)
                 WHERE user_id = {alice.id} ORDER BY period"""
    before = await stored(server, limits)

    asked = await erase(server)
    assert await stored(server, limits) == before and all(before[0])
    assert f"Hour {MAX_UNREAD_BEATS + 2}" in await shown_by(server, thread, "story status")
    await goes_on(server, thread, asked)


async def test_opting_out_leaves_every_seat_and_hands_a_shared_story_on(server):
    alice, bob = server.alice, server.bob
    await alice.command(server.channel, "persona create", name="Wren", description="Zqxpast")
    hers, his = await server.play(), await server.play(by=bob)
    await server.seat(hers, bob)
    await bob.command(his, "story invite", user=alice)
    await server.exchange(his, "Hello.")
    assert "Zqxpast" in server.prompt
    await alice.command(server.channel, "privacy optout")
    for thread in (hers, his):
        await server.exchange(thread, "Anyone?", by=bob)
        assert "Zqxpast" not in server.prompt
        assert (await server.timeline(thread)).owner_id == bob.id


async def test_an_heir_is_erased_in_her_turn(server):
    alice, bob = server.alice, server.bob
    await alice.command(server.channel, "persona create", name="Zqxname", description="Zqxpast")
    thread = await server.play(by=server.admin)
    await server.exchange(thread, "Mine first.", by=server.admin)
    for person, words in ((alice, "Zqxwords."), (bob, "BOBSWORDS.")):
        await server.admin.command(thread, "story invite", user=person)
        await server.exchange(thread, words, by=person)
    await server.engine.privacy.erasing.erase(server.admin.id)
    assert (await server.timeline(thread)).owner_id == alice.id
    await goes_on(server, thread, await erase(server))


async def test_a_report_whose_context_holds_a_reply_that_she_rewrote(server):
    desk, _ = await staffed(server)
    thread, alice, bob = await server.play(), server.alice, server.bob
    await server.seat(thread, bob)
    rewritten = await server.exchange(thread, "BOBSWORDS.", "For Bob.", by=bob)
    later = await server.exchange(thread, "More.", "Untouched.", by=bob)
    await alice.submit((await alice.menu(rewritten, "Edit reply")).modal, {"Reply": "Zqxhers."})
    await report(bob, later)
    assert "Zqxhers" in desk.transcript()
    await erase(server)
    assert "Zqx" not in desk.transcript()
