"""Installing a card and playing it, as an admin and a player would."""

import json
from pathlib import Path

from tests.cogs.cards import card, runner

INPUTS = Path(__file__).parent / "inputs"


def sample(name):
    return name, (INPUTS / name).read_bytes()


def with_book(*entries, **fields):
    return card(character_book={"entries": list(entries)}, **fields)


async def played(server, file, post="Hello", name=None):
    """The install's answer and the thread, after one exchange."""
    answer = await runner(server)("character install", file=file)
    thread = await server.play(name or json.loads(file[1])["data"]["name"])
    await server.exchange(thread, post, "Indeed.")
    return answer.text, thread


def greeting(thread):
    return next(m.content for m in thread.messages if m.webhook_id and m.content)


async def report(server, thread, by=None):
    """All that /story prompt shows, its file included."""
    answer = await server.do(thread, "story prompt", by=by)
    return f"{answer.text}\n{answer.message.attachments[0].data.decode()}"
