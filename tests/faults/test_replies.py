"""Replies that once arrived cut, or with more than the character's words."""

import asyncio
from pathlib import Path

import pytest

from bot.cli.play.surface import _speech
from bot.prompt.cleanup.cleaner import ReplyCleaner
from cogs.ui.text import plain
from tests.sim.model import Reply

INPUTS = Path(__file__).parent / "inputs"
RIGHT = {
    "status-list": None,  # as written
    "status-fenced": None,
    "thought-channel": "The kettle sings.",
    "prefixed-think": "The kettle sings.",
    "instruction-heading": "She nods.",
    "html": 'She nods.\n"Come in."',
    "placeholders": '"Mind the step, Alice," says Orla Venn.',
    "cut-german": "Sie seufzt. „Die Fähre ist spät.“",
    "loop": "She nods. I will wait here.",
}
CUT = ("cut-german", "loop")


def written(name):
    return (INPUTS / f"reply-{name}.txt").read_text(encoding="utf-8")


@pytest.fixture
async def thread(server):
    card = ("plain-card.json", (INPUTS / "plain-card.json").read_bytes())
    await server.admin.command(server.channel, "character install", file=card)
    return await server.play("Orla Venn")


@pytest.mark.parametrize("name", RIGHT)
def test_chunks_of_any_size_give_the_right_reply(name):
    raw = written(name)
    for size in (1, 2, 3, 5, 16, len(raw)):
        cleaner = ReplyCleaner(["Orla Venn"], ["Alice"])
        for at in range(0, len(raw), size):
            assert not set(cleaner.feed(raw[at : at + size])) & set("<{#")
        assert cleaner.finish(name in CUT) == (RIGHT[name] or raw.strip())


async def test_each_reply_is_posted_right_and_remembered_so(server, thread):
    for name, right in RIGHT.items():
        reply = Reply(written(name), finish_reason="length" if name in CUT else "stop")
        message = await server.exchange(thread, "Go on.", reply)
        assert message.content == (right or written(name).strip())
        assert not set("".join(message.versions)) & set("<{#")
    assert server.model.replies[0].stops
    assert "wary of the stranger" not in await server.heard(thread)


async def test_a_long_quote_is_a_quote_in_both_messages(server, thread):
    await server.exchange(thread, "Read it.", written("long-quote"))
    post, *parts = [message.content for message in thread.messages[-3:]]
    assert post == "Read it." and all(part.startswith(">>> Line") for part in parts)
    assert ">>> " + " ".join(part[4:] for part in parts) == written("long-quote").strip()


@pytest.mark.parametrize(("line", "by_server"), [('"Ouch."', True), ("That hurts.", False)])
async def test_a_line_for_the_player_is_still_cut(server, thread, line, by_server):
    block = "*She nods.*\nAlice: 7/10"
    never = None if by_server else asyncio.Event()
    reply = Reply([block, f"\nAlice: {line}\n", "More."], hold=never, hold_after=2)
    assert (await server.exchange(thread, "Look.", reply)).content == block
    assert server.model.replies[-1].finished == by_server


def test_a_name_makes_no_list_of_a_notice():
    assert [plain(name) for name in ("- Bo", "1. Bo", "1.5 Bo")] == [r"\- Bo", r"1\. Bo", "1.5 Bo"]


def test_the_terminal_shows_an_escaped_name_as_it_is():
    shown = _speech("Orla", r"*Wren \|\| Pilot nods at \*Star\*.* C:\dock")
    assert shown.plain == r"Orla: *Wren || Pilot nods at *Star*.* C:\dock"


async def test_a_model_that_loops_is_hung_up_on(server, thread):
    reply = Reply([written("loop"), " More."], hold=asyncio.Event(), hold_after=1)
    assert (await server.exchange(thread, "Wait.", reply)).content == RIGHT["loop"]
