import asyncio

from tests.cogs.server import refused, said
from tests.sim.model import Reply


def with_buttons(thread):
    return [message.content for message in thread.messages if message.buttons]


async def test_takes_are_browsed_with_buttons_that_survive_a_restart(server):
    thread = await server.play()
    await server.exchange(thread, "Hello", "Earlier.")
    first = await server.exchange(thread, "Well?", "TAKE-ONE.")
    assert with_buttons(thread) == ["TAKE-ONE."]
    await server.restart()

    server.model.say("TAKE-TWO.")
    await server.press(first, "Another take", lambda: first.deleted)
    assert said(thread) == ["Earlier.", "TAKE-TWO."] and "TAKE-ONE" not in server.prompt

    reply = thread.messages[-1]
    await server.press(reply, "Previous", lambda: reply.content == "TAKE-ONE.")
    assert "Next (1/2)" in [button.label for button in reply.buttons]
    heard = await server.heard(thread)
    assert "TAKE-ONE" in heard and "TAKE-TWO" not in heard and not server.discord.refusals


async def test_a_hint_shapes_one_take_and_a_failed_take_loses_nothing(server):
    thread = await server.play()
    assert "author's own" in (await server.do(thread, "retry")).text
    await server.exchange(thread, "Well?", "Kept.")
    server.model.say(Reply(status=401))
    await server.do(thread, "retry", hint="be BRUSQUE")
    assert "BRUSQUE" in server.prompt and said(thread) == ["Kept."]
    heard = await server.heard(thread)
    assert "BRUSQUE" not in heard and "Kept." in heard


async def test_a_note_set_after_a_reply_shapes_its_next_take(server):
    thread = await server.play()
    await server.exchange(thread, "Well?", "OLD.")
    await server.do(thread, "ooc", text="It is always RAINING", standing=True)
    server.model.say("New.")
    await server.do(thread, "retry")
    assert "RAINING" in server.prompt and "OLD" not in server.prompt and said(thread) == ["New."]
    assert "RAINING" in await server.heard(thread)
    await server.do(thread, "ooc", text="clear", standing=True)
    assert "RAINING" not in await server.heard(thread)


async def test_undo_takes_one_step_at_a_time_and_redo_brings_the_same_back(server):
    thread = await server.play()
    assert "first scene" in (await server.do(thread, "undo")).text
    assert "nothing to redo" in (await server.do(thread, "redo")).text
    await server.exchange(thread, "One", "First.")
    await server.exchange(thread, "REGRET", "Second.")
    server.model.say("More.")
    await server.do(thread, "continue")
    assert "Carry on" in server.prompt

    await server.do(thread, "undo")
    assert said(thread) == ["First.", "Second."]
    await server.do(thread, "undo")
    assert said(thread) == with_buttons(thread) == ["First."]
    assert "Undone: Alice’s “REGRET”" in thread.messages[-1].content

    await server.do(thread, "redo")
    await server.do(thread, "redo")
    assert said(thread) == ["First.", "Second.", "More."] and with_buttons(thread) == ["More."]
    await server.do(thread, "undo")
    await server.do(thread, "undo")
    heard = await server.heard(thread)
    assert "REGRET" not in heard and "Second." not in heard
    assert "nothing to redo" in (await server.do(thread, "redo")).text


async def test_a_double_click_undoes_once(server):
    thread = await server.play()
    await server.exchange(thread, "One", "First.")
    reply = await server.exchange(thread, "Two", "Second.")
    clicks = await asyncio.gather(*(server.alice.click(reply, "Undo") for _ in range(2)))
    await server.discord.until(lambda: any("moved on" in click.text for click in clicks))
    await server.settled(thread)
    assert said(thread) == ["First."]


async def test_undo_in_the_middle_of_a_reply_withdraws_it(server):
    thread = await server.play()
    server.model.say(Reply("Half of a thought here", hold=asyncio.Event(), hold_after=3))
    await server.alice.say(thread, "REGRET")
    await server.discord.until(lambda: said(thread))
    assert "already on its way" in (await server.alice.command(thread, "retry")).text
    await server.do(thread, "undo")
    assert said(thread) == [] and "REGRET" not in await server.heard(thread)
    assert not server.discord.refusals  # as a second deletion would be


async def test_editing_and_deleting_messages_corrects_the_story(server):
    thread = await server.play()
    await server.exchange(thread, "I am TYPO", "Hello.")
    await server.exchange(thread, "A SLIP", "Oh.")
    typo, _, slip, _ = thread.messages[2:]
    revision = (await server.timeline(thread)).revision
    await server.alice.edit(typo, "I am Wren")
    await server.alice.delete(slip)
    await server.revised(thread, revision + 2)
    heard = await server.heard(thread)
    assert "I am Wren" in heard and "TYPO" not in heard and "SLIP" not in heard


async def test_edit_reply_corrects_an_old_one_and_makes_a_take_of_the_latest(server):
    thread = await server.play()
    old = await server.exchange(thread, "One", "WRONG one.")
    latest = await server.exchange(thread, "Two", "WRONG two.")
    for message, text in ((old, "Right one."), (latest, "Right two.")):
        form = (await server.alice.menu(message, "Edit reply")).modal
        await server.alice.submit(form, {"Reply": text})
    assert said(thread) == ["Right one.", "Right two."] and with_buttons(thread) == ["Right two."]
    assert "Previous" in [button.label for button in latest.buttons]
    assert "another player's" in (await server.bob.menu(old, "Edit reply")).text
    assert "WRONG" not in await server.heard(thread)


async def test_directions_questions_and_table_talk_are_told_apart(server):
    thread = await server.play()
    await server.do(thread, "ooc", text="skip to the morning")
    assert (
        "[Direction, not spoken: skip to the morning]" in server.prompt and len(said(thread)) == 1
    )

    await server.alice.say(thread, "// brb TEA")
    await server.exchange(thread, "I wave. ((TEA is ready)) (OOC: make it snow)")
    assert "Alice: I wave.\n[Direction, not spoken: make it snow]" in server.prompt
    assert "TEA" not in server.prompt and len(said(thread)) == 2

    server.model.answer("At the INN.")
    await server.alice.say(thread, "[OOC: where are WE?]")
    await server.discord.until(lambda: "At the INN." in thread.messages[-1].content)
    assert "out of character" in thread.messages[-1].content
    asked = next(r.text for r in server.model.requests if "where are WE" in r.text)
    assert "I wave." in asked and "Personality" not in asked
    heard = await server.heard(thread)
    assert "INN" not in heard and "WE?" not in heard


async def test_settings_reach_the_request(server):
    thread = await server.play()
    options = {"mode": "precise", "length": "short", "point_of_view": "first person"}
    await server.do(thread, "story settings", language="Welsh", **options)
    heard = await server.heard(thread)
    assert "Write in Welsh" in heard and "first person" in heard
    body = server.model.replies[-1].body
    assert (body["temperature"], body["max_tokens"]) == (0.4, 160)


async def test_the_prompt_is_shown_without_the_card_unless_one_may_edit_it(server):
    for player, sees_card in ((server.alice, False), (server.admin, True)):
        thread = await server.play(by=player)
        await server.exchange(thread, "MY WORDS about Wenna", by=player)
        shown = (await player.command(thread, "story prompt")).message
        text = shown.attachments[0].data.decode()
        assert "Recent turns" in shown.text and "Lore:" in shown.text and "MY WORDS" in text
        assert ("Personality:" in text) == sees_card
    assert "another player's" in (await server.bob.command(thread, "story prompt")).text


async def test_a_story_moves_to_a_new_version_only_on_request(server):
    def card(description):
        return (
            "pip.json",
            f'{{"name":"Pip","description":"{description}","first_mes":"Hi"}}'.encode(),
        )

    await server.admin.command(server.channel, "character install", file=card("OLD"))
    thread = await server.play("Pip")
    assert "already has" in (await server.do(thread, "story upgrade")).text
    await server.admin.command(server.channel, "character install", file=card("NEW"))
    assert "OLD" in await server.heard(thread)
    offer = (await server.do(thread, "story upgrade")).message
    assert "description" in offer.text and "NEW" not in offer.text
    await server.alice.click(offer, "Upgrade")
    await server.discord.until(lambda: "Upgraded" in offer.text)
    assert "NEW" in await server.heard(thread)


async def test_a_long_reply_is_edited_in_parts_and_a_lost_permission_is_named(server):
    thread = await server.play()
    tales = ["".join(f"A tale, {part}{line:02}. " for line in range(100)) for part in range(4)]
    reply = await server.exchange(thread, "Go on", "\n\n".join(tales))
    form = (await server.alice.menu(reply, "Edit reply")).modal
    await server.alice.submit(form, {"Reply": "Short.", "Part 2": "And sweet."})
    assert thread.messages[-1].content == "Short.\n\nAnd sweet."

    await server.channel.deny_bot("send_messages_in_threads")
    refused(await server.alice.command(thread, "retry"), "Send Messages in Threads")
