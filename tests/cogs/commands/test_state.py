import asyncio
import io
import json

from PIL import Image

from bot.domain.state import ITEMS_KEPT
from tests.sim.model import Reply

READING = {
    "happened": "Alice mended the *lamp*.",
    "location": "the lamp room",
    "feelings": [{"reason": "Alice mended the lamp.", "warmth": "more", "trust": "much more"}],
}


async def test_a_storys_state_is_kept_shown_corrected_and_inherited(server):
    alice, thread = server.alice, await server.play()
    release = asyncio.Event()
    server.model.answer(Reply(json.dumps(READING), hold=release))
    for post in ("One", "Two", "Three"):
        await server.exchange(thread, post)
    await server.model.until(lambda: any(request.held for request in server.model.requests))
    assert (await server.exchange(thread, "Four", "No waiting.")).content == "No waiting."
    assert "still being read" in (await alice.command(thread, "story status")).text
    release.set()
    await server.engine.state.worker.settled()

    status = await alice.command(thread, "story status")
    for text in ("Warmth 22 · Trust 24", "lamp. (warmth +2, trust +4)", "the lamp room"):
        assert text in status.text
    assert Image.open(io.BytesIO(status.message.attachments[0].data)).format == "PNG"
    assert "mended the \\*lamp\\*" in (await alice.command(thread, "story recap")).text

    await alice.command(thread, "story set", field="location", value="the cellar")
    assert "0 to 100" in (await alice.command(thread, "story set", field="trust", value="-1")).text
    await server.exchange(thread, "Five")
    assert "Location: the cellar" in server.prompt
    for command in ("story status", "story recap"):
        assert "lamp" not in (await server.bob.command(thread, command)).text

    for options, trust in (({}, "Trust 24"), ({"fresh": True}, "Trust 20")):
        text = (await alice.command(await server.play(**options), "story status")).text
        assert trust in text and "lamp" not in text
    assert status.ephemeral and not server.discord.refusals


async def test_the_fullest_status_fits_in_an_embed(server):
    thread = await server.play()
    for field, count in ITEMS_KEPT.items():
        for batch in range(0, min(count, 6), 3):
            entries = "; ".join(f"{batch + n}{'*😀' * 140}" for n in range(min(count, 3)))
            value = f"+{entries}" if count > 1 else entries
            await server.alice.command(thread, "story set", field=field, value=value)
    status = await server.alice.command(thread, "story status")
    assert "What has happened" in status.text and not server.discord.refusals


async def test_an_undo_names_the_correction_that_goes_with_it(server):
    thread = await server.play()
    await server.exchange(thread, "Hi")
    await server.do(thread, "story set", field="location", value="The moon")
    await server.do(thread, "retry")
    await server.do(thread, "undo")
    assert "Alice’s “Hi” and setting location to “The moon”" in thread.messages[-1].text
