"""Delivery under the simulator's rate limits. Windows are short; nothing here is timed."""

import asyncio

import discord
import pytest

from cogs.outbound.rate_limits import Scheduler, Urgency, webhook_route
from cogs.outbound.requests import Identity
from tests.sim.discord import Rates

MARA = Identity("Mara", None)
HOOK = webhook_route(1)


@pytest.fixture
def scheduler():
    return Scheduler(per_second=30, edit_seconds=0.01)


def limited(sim):
    return [request for request in sim.requests if request.status == 429]


def buttons():
    return discord.ui.View().add_item(discord.ui.Button(label="Again", custom_id="again"))


def headers(remaining, reset_after=3600):
    figures = {"Limit": 5, "Remaining": remaining, "Reset-After": reset_after}
    return {f"X-RateLimit-{name}": str(value) for name, value in figures.items()}


async def stream(sim, sender, place, versions=3):
    async with sender.live(place.id, MARA) as reply:
        for count in range(1, versions + 1):
            reply.update(f"Part {count}")
            await sim.until(lambda: place.messages and len(place.messages[0].versions) >= count)  # noqa: B023
        await reply.finish("Done")


async def gets_a_turn(scheduler, route, urgency):
    async def take():
        async with scheduler.turn(route, urgency):
            pass

    taking = asyncio.create_task(take())
    await asyncio.sleep(0)
    return not taking.cancel()


@pytest.mark.parametrize("denied", [(), ("manage_webhooks",)])
async def test_a_crowd_of_streams_keeps_to_the_limits_that_headers_give(
    sim, client, sender, channel, ann, deny, denied
):
    await deny(*denied)
    threads = [await ann.create_thread(channel, f"Story {n}") for n in range(8)]
    await sim.until(lambda: client.get_channel(threads[-1].id))
    sim.rates = Rates(delay=0.005, webhook=(3, 0.3), channel=(3, 0.3), overall=(30, 1))
    await asyncio.gather(*(stream(sim, sender, thread) for thread in threads))
    assert [[each.text[-4:] for each in thread.messages] for thread in threads] == [["Done"]] * 8
    assert len(channel.webhooks) == (0 if denied else 3)
    assert not limited(sim) and not sim.refusals


async def test_a_final_text_overtakes_an_edit_that_has_no_room(sim, sender, scheduler, thread):
    sim.rates = Rates(delay=0, webhook=(3, 3600))
    async with sender.live(thread.id, MARA) as reply:
        for text in ("One", "Two"):
            reply.update(text)
            await sim.until(lambda: thread.messages and thread.messages[0].text == text)  # noqa: B023
        reply.update("Three")
        await sim.until(lambda: scheduler.waiting)
        await reply.finish("Done")
    assert thread.messages[0].versions == ["One", "Two", "Done"]
    assert not limited(sim)


async def test_a_pool_that_cannot_grow_is_shared(sim, client, sender, channel, thread):
    await sender.post(thread.id, MARA, "First")
    sim.fail_next("POST", r"/channels/\d+/webhooks", 400, code=30007, times=9)
    posts = await asyncio.gather(*(sender.post(thread.id, MARA, n) for n in "123"))
    assert {posted.webhook_id for [posted] in posts} == {channel.webhooks[0].id}
    assert sum(request.status == 400 for request in sim.requests) == 1


async def test_after_a_limit_that_no_header_gave_replies_are_posted_whole(sim, sender, thread):
    sim.rates = Rates(delay=0, webhook=(5, 0.1), hidden=(1, 2))
    await sender.post(thread.id, MARA, "One")
    await sender.post(thread.id, MARA, "Two")
    sim.rates = None
    async with sender.live(thread.id, MARA) as reply:
        reply.update("Thr")
        await sim.until(lambda: thread.typing_count)
        await reply.finish("Three")
    assert [message.versions for message in thread.messages] == [["One"], ["Two"], ["Three"]]
    assert len(limited(sim)) == 1


@pytest.mark.parametrize("put_back", [False, True])
async def test_old_buttons_wait_for_room_unless_they_are_wanted_again(
    sim, sender, thread, put_back
):
    sim.rates = Rates(delay=0, webhook=(2, 1))
    [old], [last] = [await sender.post(thread.id, MARA, text, buttons()) for text in "AB"]
    for posted in (old, last):
        await sender.clear_buttons(thread.id, posted)
    if put_back:
        await sender.set_view(thread.id, old, buttons())
    await sim.until(lambda: not thread.messages[1].buttons)
    assert bool(thread.messages[0].buttons) == put_back
    assert not limited(sim)


async def test_room_is_kept_for_each_streams_final_text():
    scheduler = Scheduler()
    scheduler.answered(await scheduler.sending(HOOK), 200, headers(remaining=2))
    with scheduler.streaming(HOOK):
        assert await gets_a_turn(scheduler, HOOK, Urgency.EDIT)
        assert not await gets_a_turn(scheduler, HOOK, Urgency.TIDY)
        with scheduler.streaming(HOOK):
            assert not await gets_a_turn(scheduler, HOOK, Urgency.EDIT)
            assert await gets_a_turn(scheduler, HOOK, Urgency.NOW)


async def test_an_answer_that_was_overtaken_gives_no_room_back():
    scheduler = Scheduler()
    scheduler.answered(await scheduler.sending(HOOK), 200, headers(remaining=2))
    first, second = await scheduler.sending(HOOK), await scheduler.sending(HOOK)
    scheduler.answered(second, 200, headers(remaining=0))
    scheduler.answered(first, 200, headers(remaining=1))
    assert not await gets_a_turn(scheduler, HOOK, Urgency.NOW)


async def test_a_global_refusal_stops_every_route():
    scheduler = Scheduler()
    refusal = {"X-RateLimit-Global": "true", "Retry-After": "3600"}
    scheduler.answered(await scheduler.sending(None), 429, refusal)
    assert not await gets_a_turn(scheduler, HOOK, Urgency.NOW)


async def test_streams_slow_down_together():
    scheduler = Scheduler(per_second=2)
    with scheduler.streaming(HOOK), scheduler.streaming(HOOK), scheduler.streaming(HOOK):
        assert scheduler.edit_interval() == 3
    assert scheduler.edit_interval() == 1


@pytest.mark.parametrize("in_dm", [False, True])
@pytest.mark.parametrize("wait", [1.5, 3600])
async def test_the_cap_on_old_edits_holds_up_nothing_else(sim, sender, thread, ann, in_dm, wait):
    place = ann.dm if in_dm else thread
    [old] = await sender.post(place.id, MARA, "Old", buttons())
    sim.rate_limit_next("PATCH", f"/{old.message_id}$", retry_after=wait, code=30046)
    async with asyncio.timeout(30):
        await sender.set_view(place.id, old, None)
        assert bool(place.messages[0].buttons) == (wait == 3600)
        async with sender.live(place.id, MARA) as reply:
            reply.update("Ne")
            await sim.until(lambda: reply.shown)
            await reply.finish("New")
