"""Playing so that the state worker proposes memories."""

import json

from bot.domain.turns import BEAT_TURNS

FACT = "Alice keeps a ferret called Quillon."
SAID = "I keep a ferret called Quillon."


async def tell(server, thread, post=SAID, *proposed, by=None, **reading):
    """Plays a whole beat that begins with `post`, and has the state worker read it."""
    proposed = [{"text": each} if isinstance(each, str) else each for each in proposed or [FACT]]
    await server.engine.state.worker.settled()
    server.model.answer(json.dumps({"memories": proposed, **reading}))
    for text in (post, *["Anyway."] * (BEAT_TURNS // 2 - 1)):
        await server.exchange(thread, text, "Hm.", by=by)
    await server.engine.state.worker.settled()


async def listed(server, place=None, by=None):
    return (await (by or server.alice).command(place or server.channel, "memory list")).text


async def keep_first(server):
    review = await server.alice.command(server.channel, "memory review")
    await press(server, review.message, "Keep")


async def press(server, message, label, by=None):
    """For a button that answers by changing its message."""
    before = message.text
    await (by or server.alice).click(message, label)
    await server.discord.until(lambda: message.text != before and not message.text.endswith("?"))


async def next_story(server, *character, post="Hello.", by=None, **options):
    """The prompt for the first reply in a new story."""
    await server.exchange(await server.play(*character, by=by, **options), post, by=by)
    return server.prompt
