import asyncio

from tests.cogs.server import said
from tests.sim.model import Reply


async def test_a_restore_marks_the_cut_and_can_itself_be_taken_back(server):
    thread = await server.play()
    await server.exchange(thread, "Before", "At the gate.")
    await server.do(thread, "checkpoint save", name="The *Gate*")
    await server.exchange(thread, "SECRET", "Sworn.")
    assert (
        "already a checkpoint"
        in (await server.do(thread, "checkpoint save", name="the *gate*")).text
    )
    answer = await server.do(thread, "checkpoint restore", name="The Gat")
    assert "Did you mean" in answer.text and answer.ephemeral

    await server.do(thread, "checkpoint restore", name="the *gate*")
    cut, shown = thread.messages[-2:]
    assert "✂" in cut.content and shown.content == "At the gate." and shown.buttons
    assert (
        "already there" in (await server.do(thread, "checkpoint restore", name="The *Gate*")).text
    )
    assert "SECRET" not in await server.heard(thread)
    await server.do(thread, "checkpoint restore", name="Before restore")
    assert "SECRET" in await server.heard(thread)
    assert "Before restore 2" in (await server.do(thread, "checkpoint list")).text


async def test_a_restore_in_the_middle_of_a_reply_withdraws_it(server):
    thread = await server.play()
    await server.do(thread, "checkpoint save", name="start")
    server.model.say(Reply("Half of a thought here", hold=asyncio.Event(), hold_after=3))
    await server.alice.say(thread, "SECRET")
    await server.discord.until(lambda: said(thread))
    await server.do(thread, "checkpoint restore", name="start")
    assert "Half" not in thread.transcript() and "SECRET" not in await server.heard(thread)


async def test_a_branch_opens_with_a_recap_and_leaves_the_original_alone(server):
    thread = await server.play(private=True)
    fork = await server.exchange(thread, "Before", "At the gate.")
    await server.exchange(thread, "LEFT")
    await server.alice.menu(fork, "Branch from here")
    branch = server.channel.threads[-1]
    await server.settled(branch)
    assert branch is not thread and branch.private
    assert (
        f"<#{thread.id}>" in branch.messages[0].text and "At the gate." in branch.messages[0].text
    )
    assert branch.messages[-1].content == "At the gate."

    await server.exchange(branch, "RIGHT")
    assert "Before" in server.prompt and "LEFT" not in server.prompt
    heard = await server.heard(thread)
    assert "LEFT" in heard and "RIGHT" not in heard


async def test_rewinding_to_a_post_has_it_answered_afresh(server):
    thread = await server.play()
    await server.exchange(thread, "Open the door", "LOCKED.")
    post = thread.messages[-2]
    await server.exchange(thread, "LATER")
    assert (
        "no part of this story"
        in (await server.alice.menu(thread.messages[0], "Rewind to here")).text
    )
    server.model.say("It opens.")
    await server.alice.menu(post, "Rewind to here")
    await server.settled(thread)
    assert thread.messages[-1].content == "It opens." and "Open the door" in server.prompt
    assert "LOCKED" not in server.prompt and "LATER" not in server.prompt


async def test_deleting_a_checkpoint_asks_first(server):
    thread = await server.play()
    await server.do(thread, "checkpoint save", name="start")
    question = (await server.do(thread, "checkpoint delete", name="start")).message
    assert await server.alice.autocomplete(thread, "checkpoint restore", "name", "st")
    await server.alice.click(question, "Delete")
    await server.discord.until(lambda: "Deleted" in question.text)
    assert not await server.alice.autocomplete(thread, "checkpoint restore", "name", "st")
