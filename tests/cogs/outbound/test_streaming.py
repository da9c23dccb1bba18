import asyncio

import pytest

from bot.errors import DeliveryError
from cogs.outbound import streaming
from cogs.outbound.rate_limits import Scheduler
from cogs.outbound.requests import Identity
from cogs.outbound.sender import MessageSender

MARA = Identity("Mara", None)
LONG = " ".join(f"She counts step {n}." for n in range(150))
EXECUTE = r"/webhooks/\d+/[^/]+$"


async def test_typing_is_kept_up_until_text_shows(sim, sender, thread, monkeypatch):
    monkeypatch.setattr(streaming, "TYPING_SECONDS", 0.01)
    async with sender.live(thread.id, MARA) as reply:
        await sim.until(lambda: thread.typing_count >= 2)
        assert not reply.shown
        reply.update("*She turns")
        await sim.until(lambda: reply.shown)
        await reply.finish("*She turns away.*")
    assert thread.messages[0].versions == ["*She turns*", "*She turns away.*"]


async def test_updates_between_edits_are_merged_and_finishing_does_not_wait(sim, client, thread):
    async with MessageSender(client, Scheduler(edit_seconds=3600)).live(thread.id, MARA) as reply:
        reply.update("One")
        await sim.until(lambda: reply.shown)
        for count in range(50):
            reply.update(f"One {count}")
            await asyncio.sleep(0)
        await reply.finish("Done")
    assert thread.messages[0].versions == ["One", "Done"]


async def test_a_stream_grows_into_more_messages_and_reports_each(sim, sender, thread):
    partial_replies = []

    async def record(posted):
        partial_replies.append(posted)

    async with sender.live(thread.id, MARA, on_post=record) as reply:
        reply.update(LONG[:100])
        await sim.until(lambda: len(partial_replies) == 1)
        reply.update(LONG[:2500])
        await sim.until(lambda: len(partial_replies) == 2)
        assert await reply.finish(LONG) == partial_replies
    assert " ".join(message.text for message in thread.messages) == LONG
    assert not sim.refusals


async def test_an_error_removes_what_was_shown(sim, sender, thread):
    with pytest.raises(LookupError):
        async with sender.live(thread.id, MARA) as reply:
            reply.update(LONG)
            await sim.until(lambda: len(thread.messages) == 2)
            raise LookupError
    assert not thread.messages


@pytest.mark.parametrize("finishing", [False, True])
async def test_cancelling_with_a_post_in_flight_leaves_nothing(sim, sender, thread, finishing):
    async def speak():
        async with sender.live(thread.id, MARA) as reply:
            if finishing:
                await reply.finish("Hello")
            reply.update("Hello")
            await asyncio.Event().wait()

    sim.rate_limit_next("POST", EXECUTE, retry_after=0.3)
    speaking = asyncio.create_task(speak())
    await sim.until(lambda: any(request.status == 429 for request in sim.requests))
    speaking.cancel()
    with pytest.raises(asyncio.CancelledError):
        await speaking
    assert any(request.method == "DELETE" for request in sim.requests)
    assert not thread.messages


async def test_a_failed_draft_does_not_lose_the_reply(sim, sender, thread):
    sim.fail_next("POST", EXECUTE, 400, code=200000)
    async with sender.live(thread.id, MARA) as reply:
        reply.update("Hel")
        await sim.until(lambda: any(request.status == 400 for request in sim.requests))
        await reply.finish("Hello")
    assert [message.text for message in thread.messages] == ["Hello"]


async def test_finish_says_why_nothing_can_be_shown(sender, thread, deny):
    await deny("send_messages_in_threads")
    with pytest.raises(DeliveryError, match="Send Messages in Threads"):
        async with sender.live(thread.id, MARA) as reply:
            reply.update("Hel")
            await reply.finish("Hello")
