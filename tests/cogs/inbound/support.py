"""For tests of what the bot makes of messages."""

import asyncio
import io

from PIL import Image

from bot.domain.turns import Kind
from bot.engine.turns import recent
from tests.sim.model import Reply


async def digested(server):
    """Waits until the bot has handled every event so far, though not for its replies."""
    await server.discord.connected()
    while events := [t for t in asyncio.all_tasks() if t.get_name().startswith("discord.py: on_")]:
        await asyncio.wait(events)


async def quiet(server, thread):
    await digested(server)
    await server.settled(thread)


async def posts(server, thread):
    """(speaker, text, author) of each post in the story, once all is quiet."""
    await quiet(server, thread)
    timeline = await server.timeline(thread)
    async with server.engine.db.read() as tx:
        path = await recent(tx, timeline)
    return [(t.speaker, t.text, t.author_id) for t in path if t.kind is Kind.POST]


async def stalled_reply(server, thread, post, *, words_shown=0):
    """Posts, and returns the original and an event that lets its reply go on."""
    go_on, asked = asyncio.Event(), len(server.model.replies)
    text = "She looks up from the ledger. Then she nods at last."
    server.model.say(Reply(text, hold=go_on, hold_after=words_shown))
    message = await server.alice.say(thread, post)
    await server.model.until(lambda: [r for r in server.model.replies[asked:] if r.held])
    return message, go_on


async def file_lost_before_the_deletion(server, proxy, send):
    """A proxy's whole act, in which the bot is refused the file before it hears why."""
    cdn = server.discord.cdn
    asked, cdn.hold = len(cdn.downloads), asyncio.Event()
    original = await send()
    await proxy.repost(original, "", "Vex")
    original.attachments[0].withdraw()
    cdn.hold.set()
    await server.discord.until(lambda: len(cdn.downloads) > asked)
    await server.discord.connected()
    await proxy.delete(original)


async def pictures_stored(server):
    async with server.engine.db.read() as tx:
        return await tx.value("SELECT COUNT(*) FROM inbox_pictures")


def picture(colour="red", size=(64, 64)):
    out = io.BytesIO()
    Image.new("RGB", size, colour).save(out, "PNG")
    return (f"{colour}.png", out.getvalue())
