"""What a block and a correction mean for the others at the table."""

import pytest


@pytest.fixture
async def thread(server):
    thread = await server.play()
    await server.seat(thread, server.bob)
    return thread


async def block_by_command(server, _):
    await server.admin.command(server.channel, "admin block", user=server.bob)


async def block_by_report(server, post):
    await server.alice.submit((await server.alice.menu(post, "Report")).modal)
    listed = await server.admin.command(server.channel, "admin reports")
    report = await server.admin.click(listed.message, "1")
    await server.admin.click(report.message, "Block the user")


@pytest.mark.parametrize("block", [block_by_command, block_by_report])
async def test_nobody_waits_for_a_blocked_player_until_they_are_unblocked(server, thread, block):
    await server.exchange(thread, "Rude.", by=server.bob)
    post = thread.messages[-2]
    await server.do(thread, "story settings", turns="wait for all", wait_seconds=86_400)
    await server.alice.say(thread, "First.")
    await server.held(thread)

    await block(server, post)
    await server.model.until(lambda: "First." in server.prompt)
    await server.settled(thread)
    assert (await server.exchange(thread, "Second.", "At once.")).content == "At once."

    await server.admin.command(server.channel, "admin unblock", user=server.bob)
    await server.alice.say(thread, "Third.")
    await server.held(thread)
    assert "Third." not in server.prompt


async def test_a_correction_is_announced_where_several_play(server, thread):
    await server.do(thread, "story set", by=server.bob, field="location", value="@everyone's quay")
    notice = [each for each in thread.messages if not each.ephemeral][-1]
    assert "Bob corrects" in notice.text and "quay" in notice.text and not notice.pings

    await server.do(thread, "story set", by=server.bob, field="trust", value="7")
    notice = [each for each in thread.messages if not each.ephemeral][-1]
    assert "Bob corrects their trust" in notice.text and "7" not in notice.text

    solo = await server.play()
    await server.do(solo, "story set", field="location", value="The quay")
    assert not [each for each in solo.messages if "quay" in each.text and not each.ephemeral]
