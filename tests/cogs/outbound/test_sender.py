import asyncio
import io

import discord
import pytest

from bot.errors import DeliveryError
from cogs.outbound import requests
from cogs.outbound.requests import Identity
from cogs.outbound.sender import MessageSender

MARA = Identity("Mara", "https://example.com/mara.png")
LONG = "*" + " ".join(f"She counts step {n}." for n in range(220)) + "*"
EXECUTE = r"/webhooks/\d+/[^/]+$"


@pytest.fixture(autouse=True)
def settle_quickly(monkeypatch):
    monkeypatch.setattr(requests, "SETTLE_SECONDS", 0)


def buttons(label="Again"):
    return discord.ui.View().add_item(discord.ui.Button(label=label, custom_id=label))


def texts(place):
    return [message.text for message in place.messages]


def labels(place):
    return [[button.label for button in message.buttons] for message in place.messages]


async def test_a_character_speaks_under_its_own_name_and_picture(sim, sender, thread):
    [posted] = await sender.post(thread.id, MARA, "*She nods.*")
    [message] = thread.messages
    assert (message.author_name, message.avatar_url) == (MARA.name, MARA.avatar_url)
    assert (message.id, message.webhook_id) == (posted.message_id, posted.webhook_id)
    assert message.content == "*She nods.*"
    assert not sim.refusals


@pytest.mark.parametrize("url", [None, "file:///x.png", "https://example.com/" + "x" * 3000])
async def test_there_is_always_a_picture(sender, channel, url):
    await sender.post(channel.id, Identity("Mara", url), "Hello")
    assert "/embed/avatars/" in channel.messages[0].avatar_url


async def test_a_long_reply_is_split_with_its_buttons_last(sim, sender, thread):
    await sender.post(thread.id, MARA, LONG, buttons())
    assert labels(thread) == [[], [], ["Again"]]
    assert "*" + " ".join(text[1:-1] for text in texts(thread)) + "*" == LONG
    assert not sim.refusals


@pytest.mark.parametrize("denied", [(), ("manage_webhooks",), ("manage_webhooks", "embed_links")])
async def test_nothing_pings(sim, sender, thread, ann, deny, denied):
    await deny(*denied)
    shout = f"@everyone <@{ann.id}>"
    posted = await sender.post(thread.id, MARA, shout)
    await sender.rewrite(thread.id, MARA, posted, shout + "!")
    await sender.notify(thread.id, shout)
    assert [message.pings for message in thread.messages] == [set(), set()]
    writes = [request.body for request in sim.requests if "tts" in (request.body or {})]
    assert [body["allowed_mentions"]["parse"] for body in writes] == [[], [], []]


async def test_a_small_pool_serves_concurrent_posts_and_a_restart(connect, scheduler, channel):
    async with connect() as client:
        sender = MessageSender(client, scheduler)
        first, *_ = await asyncio.gather(*(sender.post(channel.id, MARA, n) for n in "12356"))
    async with connect() as client:
        sender = MessageSender(client, scheduler)
        assert await sender.rewrite(channel.id, MARA, first, "one") == first
        await sender.post(channel.id, MARA, "4")
    assert len(channel.webhooks) == 3
    assert sorted(texts(channel)) == ["2", "3", "4", "5", "6", "one"]


async def test_a_deleted_webhook_is_made_again(sender, channel, thread):
    [before] = await sender.post(thread.id, MARA, "One")
    channel.delete_webhooks()
    [after] = await sender.post(thread.id, MARA, "Two")
    assert after.webhook_id not in (None, before.webhook_id)
    assert texts(thread) == ["One", "Two"]


async def test_a_channel_full_of_webhooks_gets_embeds_and_is_asked_once(sim, sender, channel):
    sim.fail_next("POST", r"/channels/\d+/webhooks", 400, code=30007)
    posted = [
        *await sender.post(channel.id, MARA, "1"),
        *await sender.post(channel.id, MARA, "2"),
    ]
    assert [item.webhook_id for item in posted] == [None, None]
    assert [message.embeds[0]["description"] for message in channel.messages] == ["1", "2"]


@pytest.mark.parametrize("name", ["Clyde", "Queen of DISCORD", "everyone", "here", "x" * 200, " "])
async def test_awkward_names_post_at_the_first_try(sim, sender, channel, name):
    [posted] = await sender.post(channel.id, Identity(name, None), "Hello")
    assert posted.webhook_id
    shown = channel.messages[0].author_name.replace("\u200a", "")
    assert shown[:70] == (name.strip()[:70] or "Character")
    assert not sim.refusals


@pytest.mark.parametrize("refusals", [1, 2])
async def test_a_name_refused_by_an_unpublished_rule_still_posts(sim, sender, channel, refusals):
    sim.fail_next("POST", EXECUTE, 400, code=50035, times=refusals)
    [posted] = await sender.post(channel.id, MARA, "Hello")
    [message] = channel.messages
    name = message.author_name if posted.webhook_id else message.embeds[0]["author"]["name"]
    assert name.replace("\u200a", "") == "Mara"
    assert bool(posted.webhook_id) == (refusals == 1)


@pytest.mark.parametrize("took_effect", [True, False])
async def test_a_5xx_leaves_exactly_one_new_message(sim, sender, thread, took_effect):
    [earlier] = await sender.post(thread.id, MARA, "Yes.")
    sim.fail_next("POST", EXECUTE, 502, after_effect=took_effect)
    [posted] = await sender.post(thread.id, MARA, "Yes.")
    assert [message.id for message in thread.messages] == [earlier.message_id, posted.message_id]


async def test_an_outage_ends_in_an_error_after_bounded_tries(sim, sender, thread):
    sim.fail_next("POST", EXECUTE, 503, times=10)
    with pytest.raises(DeliveryError, match="not answering"):
        await sender.post(thread.id, MARA, "Hello")
    assert sum(request.status == 503 for request in sim.requests) == 3


async def test_a_rate_limit_is_waited_out(sim, sender, thread):
    sim.rate_limit_next("POST", EXECUTE)
    await sender.post(thread.id, MARA, "Hello")
    assert texts(thread) == ["Hello"]


async def test_a_post_that_fails_halfway_leaves_nothing(sim, sender, thread):
    async def break_the_next(_):
        sim.fail_next("POST", EXECUTE, 400, code=200000)

    with pytest.raises(DeliveryError, match="AutoMod"):
        await sender.post(thread.id, MARA, LONG, on_post=break_the_next)
    assert not thread.messages


async def test_dms_and_channels_without_webhooks_get_embeds(sim, sender, thread, ann, deny):
    await deny("manage_webhooks")
    for place in (thread, ann.dm):
        posted = await sender.post(place.id, MARA, "Hello")
        await sender.rewrite(place.id, MARA, posted, "Goodbye")
        [embed] = place.messages[0].embeds
        assert embed["author"] == {"name": "Mara", "icon_url": MARA.avatar_url}
        assert embed["description"] == "Goodbye"
        assert await sender.remove(place.id, posted[0])
        assert not place.messages
    assert not sim.refusals


async def test_without_embed_links_the_name_heads_plain_text(sim, sender, thread, deny):
    await deny("manage_webhooks", "embed_links")
    await sender.post(thread.id, Identity("M" * 80, None), "x" * 1990)
    assert [m.content.split("\n")[0] for m in thread.messages] == [f"**{'M' * 80}**"] * 2
    assert sum(message.content.count("x") for message in thread.messages) == 1990
    await sender.notify(thread.id, embed=discord.Embed(title="Saved", description="At the inn"))
    assert thread.messages[-1].content == "**Saved**\nAt the inn"
    assert not sim.refusals


@pytest.mark.parametrize(
    ("flag", "name"),
    [
        ("view_channel", "View Channel"),
        ("send_messages_in_threads", "Send Messages in Threads"),
        ("attach_files", "Attach Files"),
    ],
)
async def test_a_missing_permission_is_named(sender, thread, deny, flag, name):
    await deny(flag)
    with pytest.raises(DeliveryError, match=f"the {name} permission here. A server admin"):
        await sender.notify(thread.id, files=[discord.File(io.BytesIO(b"x"), "story.txt")])


async def test_a_locked_thread_says_who_can_unlock_it(sender, thread):
    await thread.lock()
    with pytest.raises(DeliveryError, match=r"locked.*Manage Threads"):
        await sender.post(thread.id, MARA, "Hello")


async def test_rewriting_grows_and_shrinks_in_place(sim, sender, thread):
    short = await sender.post(thread.id, MARA, "Short", buttons())
    long = await sender.rewrite(thread.id, MARA, short, LONG, buttons())
    assert long[0] == short[0]
    assert labels(thread) == [[], [], ["Again"]]
    assert await sender.rewrite(thread.id, MARA, long, "Brief", buttons("More")) == short
    assert (texts(thread), labels(thread)) == (["Brief"], [["More"]])
    assert not sim.refusals


async def test_rewriting_keeps_the_order_when_a_part_is_gone(sender, thread):
    posted = await sender.post(thread.id, MARA, LONG)
    whole = texts(thread)
    await sender.remove(thread.id, posted[1])
    again = await sender.rewrite(thread.id, MARA, posted, LONG)
    assert texts(thread) == whole
    assert [item.message_id for item in again] == [message.id for message in thread.messages]


async def test_a_dead_webhooks_message_is_reposted_and_cannot_be_removed(sender, channel, thread):
    posted = await sender.post(thread.id, MARA, "Old")
    channel.delete_webhooks()
    await sender.rewrite(thread.id, MARA, posted, "New")
    assert texts(thread) == ["Old", "New"]
    assert not await sender.remove(thread.id, posted[0])


async def test_an_archived_thread_is_fetched_and_woken(sim, client, sender, thread):
    [posted] = await sender.post(thread.id, MARA, "Hello", buttons())
    await thread.archive()
    await sim.until(lambda: client.get_channel(thread.id) is None)
    await sender.set_view(thread.id, posted, None)
    assert (labels(thread), texts(thread)) == ([[]], ["Hello"])
    await thread.archive()
    assert await sender.remove(thread.id, posted)
    assert not thread.messages


async def test_gone_messages_and_threads_are_tolerated(sim, client, sender, thread):
    [posted] = await sender.post(thread.id, MARA, "Hello")
    for _ in range(2):
        assert await sender.remove(thread.id, posted)
        await sender.set_view(thread.id, posted, buttons())
    await thread.delete()
    await sim.until(lambda: client.get_channel(thread.id) is None)
    assert await sender.remove(thread.id, posted)
    await sender.set_view(thread.id, posted, None)
    with pytest.raises(DeliveryError, match="deleted"):
        await sender.post(thread.id, MARA, "Hello")


async def test_a_failed_rewrite_leaves_no_message_unaccounted_for(sim, sender, thread):
    posted = await sender.post(thread.id, MARA, "Short")
    crowded = discord.ui.View()
    for _ in range(2):  # Discord refuses the last part, for its two buttons with one id.
        crowded.add_item(discord.ui.Button(label="Same", custom_id="same"))
    with pytest.raises(DeliveryError, match="code 50035"):
        await sender.rewrite(thread.id, MARA, posted, LONG, crowded)
    assert [message.id for message in thread.messages] == [posted[0].message_id]
