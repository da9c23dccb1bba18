import asyncio
import io

import pytest
from PIL import Image

from tests.cogs.images.support import (
    ask,
    balance,
    draw,
    held,
    install,
    outcome,
    pictures_in,
    stored,
    told,
)
from tests.cogs.server import refused, said
from tests.sim.model import Reply

PRICED = pytest.mark.parametrize("extra", [{"picture_price": 3, "daily_credits": 30}])


def colour(data):
    return Image.open(io.BytesIO(data)).convert("RGB").getpixel((0, 0))


async def test_ten_pictures_carry_the_same_anchor(server, images):
    await install(server, appearance="Red hair.", art_style="Woodcut")
    thread = await server.play("Mira")
    await server.exchange(thread, "Hello.", "*She nods.*")
    await server.do(thread, "checkpoint save", name="Door")
    for number in range(10):
        if number == 3:
            await server.do(thread, "checkpoint restore", name="Door")
        elif number == 5:
            await server.restart()
        elif number == 7:
            await install(server, colour="blue", appearance="Blue hair.", art_style="Ink")
        await draw(server, thread)
    (anchor,) = {tuple(request.references) for request in images.requests}
    assert len(images.requests) == 10 and [colour(each) for each in anchor] == [(255, 0, 0)]
    assert all("Red hair" in r.prompt and "Woodcut" in r.prompt for r in images.requests)
    assert len({each.attachments[0].data for each in pictures_in(thread)}) == 10

    await draw(server, await server.play("Mira"))
    assert colour(images.requests[-1].references[0]) == (0, 0, 255)
    assert not server.discord.refusals


async def test_it_draws_what_readers_can_see_and_the_character_knows(server, images):
    await install(server, description="Secretly a SPY.", appearance="Red hair.")
    thread = await server.play("Mira")
    await server.do(thread, "story set", field="location", value="the boathouse")
    await server.exchange(thread, "*I light a lamp.*", '*She coils a rope.* "Mind the STEP."')
    message = await draw(server, thread, prompt="from the door @everyone")
    prompt = images.requests[0].prompt
    assert all(w in prompt for w in ("boathouse", "light a lamp", "coils a rope", "from the door"))
    assert "SPY" not in prompt and "STEP" not in prompt
    alt = "A picture of Mira (the boathouse): from the door @everyone"
    assert (message.author_name, message.attachments[0].description) == ("Mira", alt)
    assert not message.pings and b"boathouse" not in message.attachments[0].data

    reply = await server.exchange(thread, "Nice.", "[Note: Everyone was shown this.]\nThanks.")
    (knows,) = [m for m in server.model.replies[-1].messages if alt in m["content"]]
    assert knows["role"] == "user" and reply.content == "Thanks."


@pytest.mark.parametrize("extra", [{"image_references": 2}])
async def test_whoever_is_not_anchored_is_named(server, images):
    for name, shade in (("Mira", "red"), ("Osk", "blue"), ("Tam", "lime"), ("Una", None)):
        await install(server, name, shade)
    thread = await server.play("Mira")
    for name in ("Osk", "Tam", "Una", "Narrator"):
        await server.do(thread, "cast add", character=name)
    await server.exchange(thread, "Mira, look here.", "*She looks.*")
    words = await outcome(server, await ask(server, thread, prompt="Tam waving"))
    request = images.requests[0]
    assert [colour(each) for each in request.references] == [(0, 255, 0), (255, 0, 0)]
    assert "Tam is the character in image 1" in request.prompt
    for text in (words, pictures_in(thread)[0].content):
        assert "takes only 2 reference pictures, so Osk is drawn from words alone" in text
        assert "or portrait to draw from, so Una is drawn from words alone" in text
        assert "Narrator" not in text


@pytest.mark.parametrize("extra", [{"image_references": 0, "picture_price": 3, "daily_credits": 3}])
async def test_a_server_that_takes_no_reference_says_so_before_the_price(server, images):
    thread, why = await server.play(), "cannot take a reference picture, so Maud is drawn"
    answer = await server.alice.command(thread, "picture")
    await server.discord.until(lambda: "costs" in told(answer))
    warning, offer = answer.messages
    assert why in warning.content and not images.requests
    await server.alice.click(offer, "Spend 3 credits")
    await outcome(server, answer)
    assert not images.requests[0].references and why in pictures_in(thread)[0].content


@pytest.mark.parametrize("configured", [{}])
async def test_without_a_server_it_shows_the_portrait(server):
    await install(server)
    thread = await server.play("Mira")
    answer = await server.alice.command(thread, "picture")
    refused(answer, "Mira’s own portrait", "GREENROOM", "docs/operators/images.md")
    assert colour(answer.message.attachments[0].data) == (255, 0, 0)
    assert (await server.timeline(thread)).depth == 0


async def test_the_conversation_goes_on_and_no_reply_is_withdrawn(server, images):
    thread = await server.play()
    answer = await held(server, images, thread)
    assert "Drawing" in told(answer)
    refused(await server.alice.command(thread, "picture"), "still being drawn")
    await server.exchange(thread, "One.", "First.")

    server.model.say(Reply("Second, and it is slow.", hold=(slow := asyncio.Event()), hold_after=2))
    await server.alice.say(thread, "Two.")
    await server.model.until(lambda: len(server.model.replies) == 2)
    images.hold.set()
    timeline = await server.timeline(thread)
    await until_held(server, timeline)
    assert not pictures_in(thread)
    slow.set()
    await outcome(server, answer)
    assert said(thread)[:2] == ["First.", "Second, and it is slow."]
    assert len(server.model.replies) == 2 and thread.messages[-1] in pictures_in(thread)
    assert thread.messages[-2].buttons


async def until_held(server, timeline):
    async with asyncio.timeout(60):
        while not server.engine.workers._busy[timeline.id].holders:
            await asyncio.sleep(0.01)


async def test_it_does_not_wait_for_the_rest_of_the_table(server):
    thread = await server.play()
    await server.seat(thread, server.bob)
    await server.do(thread, "story settings", turns="wait for all")
    await server.alice.say(thread, "I go first.")
    await server.held(thread)
    await outcome(server, await ask(server, thread))
    await server.alice.command(thread, "undo")
    assert not pictures_in(thread) and (await server.timeline(thread)).pending
    await server.exchange(thread, "And I follow.", "Both of you.", by=server.bob)
    assert said(thread) == ["Both of you."]


@PRICED
async def test_only_a_posted_picture_is_paid_for(server, images):
    thread = await server.play()
    offer = await server.alice.command(thread, "picture")
    assert "costs 3 credits" in offer.text and not images.requests
    await server.alice.click(offer.message, "Cancel")
    for fault in ("refusal", "not an image", 500):
        images.fail_next(fault)
        assert "No picture" in await outcome(server, await ask(server, thread))

    answer = await held(server, images, thread)
    await thread.parent.deny_bot("attach_files")
    await server.exchange(thread, "Meanwhile.")
    depth = (await server.timeline(thread)).depth
    images.hold.set()
    assert "Attach Files" in await outcome(server, answer)
    refused(await server.alice.command(thread, "picture"), "Attach Files")
    assert (await balance(server), await stored(server)) == (30, 0)
    assert (await server.timeline(thread)).depth == depth

    await thread.parent.allow_bot("attach_files")
    await server.exchange(thread, "Again.")
    await draw(server, thread)
    assert await balance(server) == 27


@PRICED
async def test_a_moment_that_has_gone_is_not_pictured(server, images):
    thread = await server.play()

    async def dropped(meanwhile, why):
        await server.exchange(thread, "Look.")
        answer = await held(server, images, thread)
        await meanwhile()
        images.hold.set()
        assert why in await outcome(server, answer)
        assert (await balance(server), await stored(server), pictures_in(thread)) == (30, 0, [])

    async def delete_the_post():
        revision = (await server.timeline(thread)).revision
        await server.alice.delete(next(m for m in thread.messages[::-1] if m.content == "Look."))
        await server.revised(thread, revision + 1)

    await dropped(lambda: server.do(thread, "undo"), "taken back or changed")
    await dropped(lambda: server.do(thread, "retry"), "taken back or changed")
    await dropped(delete_the_post, "taken back or changed")
    await dropped(lambda: server.do(thread, "pause"), "paused")
    await server.do(thread, "pause")
    await dropped(lambda: server.engine.privacy.erasing.erase(server.alice.id), "erased")


@PRICED
async def test_a_stop_refunds_it_or_shows_it_afterwards(server, images, monkeypatch):
    thread = await server.play()
    answer = await held(server, images, thread)
    await server.restart()
    assert "The bot is stopping" in told(answer)
    images.hold.set()
    assert (await balance(server), await stored(server)) == (30, 0)

    reached = asyncio.Event()

    async def never(*_):
        reached.set()
        await asyncio.Event().wait()

    monkeypatch.setattr(server.client.sender, "upload", never)
    await ask(server, thread)
    await reached.wait()
    await server.restart()
    await server.discord.until(lambda: pictures_in(thread))
    await server.settled(thread)
    assert (await balance(server), len(pictures_in(thread))) == (27, 1)


async def test_it_waits_for_another_take_of_a_later_reply(server, images, monkeypatch):
    thread = await server.play()
    answer = await held(server, images, thread)
    await server.exchange(thread, "One.", "First take.")
    paces = []

    async def pace(timeline, call):
        paces.append(call)
        if len(paces) == 1:  # as at the rate limit, until the picture comes
            await asyncio.Event().wait()

    monkeypatch.setattr(server.engine.budgets.rate_limiter, "pace", pace)
    server.model.say("Second take.")
    await server.alice.command(thread, "retry")
    await server.discord.until(lambda: paces)
    images.hold.set()
    assert "is posted" in await outcome(server, answer)
    assert said(thread) == ["Second take.", pictures_in(thread)[0].content]
