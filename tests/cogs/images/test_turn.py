"""A picture is a turn."""

import io
import zipfile

import pytest

from bot.domain.reports import Decision
from tests.cogs.images.support import actor, draw, pictures_in, stored
from tests.cogs.server import refused, said
from tests.privacy.traces import on_disk

WISH = "a heron on the roof"


async def pictured(server):
    thread = await server.play()
    reply = await server.exchange(thread, "Look up.", "First take.")
    return thread, reply, await draw(server, thread, prompt=WISH)


async def test_it_rewinds_and_branches_with_the_story(server, images):
    thread, _, message = await pictured(server)
    data = message.attachments[0].data
    await server.do(thread, "undo")
    assert not pictures_in(thread) and said(thread) == ["First take."]
    await server.do(thread, "redo")
    (message,) = pictures_in(thread)
    refused(await server.alice.menu(message, "Edit reply"), "picture cannot be edited")
    assert WISH in await server.heard(thread)

    await server.alice.menu(message, "Branch from here")
    branch = server.channel.threads[-1]
    await server.settled(branch)
    assert said(branch)[-1] == message.content and WISH in await server.heard(branch)
    await server.alice.menu(message, "Rewind to here")
    assert thread.messages[-1].attachments[0].data == data
    await server.do(thread, "undo")
    assert WISH not in await server.heard(thread) and len(images.requests) == 1


async def test_it_goes_with_its_take_and_can_be_had_back(server):
    thread, reply, _ = await pictured(server)
    server.model.say("Second take.")
    await server.press(reply, "Another take", lambda: said(thread) == ["Second take."])
    assert WISH not in server.prompt and "Pictured take" in thread.transcript()
    await draw(server, thread)
    (reply,) = [message for message in thread.messages if message.buttons]
    await server.press(reply, "Previous", lambda: said(thread) == ["First take."])
    await server.do(thread, "checkpoint restore", name="Pictured take")
    assert WISH in pictures_in(thread)[-1].content


async def test_deleting_its_message_deletes_it(server):
    thread, _, message = await pictured(server)
    revision = (await server.timeline(thread)).revision
    await server.guild.add_member("mod", manage_messages=True).delete(message)
    await server.revised(thread, revision + 1)
    assert await stored(server) == 0 and WISH not in await server.heard(thread)


async def test_a_report_names_who_asked_and_can_remove_it(server):
    thread, _, _ = await pictured(server)
    await server.seat(thread, server.bob)
    message = await draw(server, thread, by=server.bob, prompt="something rude")
    form = (await server.alice.menu(message, "Report")).modal
    await server.alice.submit(form, dict.fromkeys(form.fields, "Rude."))
    admin = actor(server, server.admin, manages_realm=True)
    (report,) = await server.engine.moderation.review.waiting(admin, thread.id)
    assert report.accused_id == server.bob.id and report.character_id
    settled = await server.engine.moderation.review.decide(
        admin, thread.id, report.id, Decision.REMOVE
    )
    assert [each.message_id for each in settled.to_delete] == [message.id]
    assert await stored(server) == 1


async def test_erasure_takes_pictures_that_a_player_had_a_part_in(server):
    thread, _, before = await pictured(server)
    await server.seat(thread, server.bob)
    await server.exchange(thread, "*I wear a zqxgreen hat.*", by=server.bob)
    his = await draw(server, thread, by=server.bob, prompt="my zqxboots")
    hers = await draw(server, thread, prompt="his zqxgreen hat")
    copy = zipfile.ZipFile(
        io.BytesIO((await server.engine.privacy.data_export.export(server.bob.id)).files[0].data)
    )
    drawn = [copy.read(name) for name in copy.namelist() if "drawn" in name]
    assert drawn == [his.attachments[0].data]

    await server.engine.privacy.erasing.erase(server.bob.id)
    folder = server.settings.data_dir
    files = b"".join(path.read_bytes() for path in folder.glob("greenroom.db*"))
    assert not on_disk(folder)
    assert [m.attachments[0].data in files for m in (before, his, hers)] == [True, False, False]
    await server.engine.privacy.erasing.erase(server.alice.id)
    assert await stored(server) == 0


@pytest.mark.parametrize("extra", [{"context_tokens": 2048}])
async def test_it_never_crowds_out_the_post_that_is_to_be_answered(server):
    thread = await server.play()
    await server.do(thread, "story settings", turns="only when asked")
    await server.alice.say(thread, "heron " + "雨" * 1900)
    await server.revised(thread, 1)
    await draw(server, thread)
    await server.do(thread, "continue")
    assert "雨雨雨" in server.prompt
