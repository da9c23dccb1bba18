"""Nothing is cut while the request has room, and what is cut is named."""

import json
from itertools import pairwise

import pytest

from bot.domain.lore import LoreEntry, Position
from tests.cogs.cards import card
from tests.faults.playing import played, report, sample, with_book
from tests.prompt.test_builder import MIRA, Play, settled_part, whole, with_lore


@pytest.fixture
def settings(settings):
    return settings.model_copy(update={"context_tokens": 8192})


def data(file):
    return json.loads(file[1])["data"]


def paragraphs(mark, count):
    return "\n".join(
        f"{mark} {n}: {'the tide comes in and the tide goes out, ' * 7}" for n in range(count)
    )


async def test_large_always_on_entries_shut_out_nothing(server):
    file = sample("lore-constants-too-big.json")
    await played(server, file, "Where is Maren?")
    entries = data(file)["character_book"]["entries"]
    assert all(each["content"].strip() in server.prompt for each in entries)


async def test_a_long_description_is_sent_whole(server):
    file = sample("description-too-long.json")
    _, thread = await played(server, file)
    assert data(file)["description"].strip() in server.prompt
    assert "No room" not in await report(server, thread)


async def test_one_long_block_of_examples_is_sent(server):
    file = sample("examples-one-block.json")
    await played(server, file)
    assert server.prompt.count("What of buoy") == data(file)["mes_example"].count("What of buoy")


async def test_what_cannot_fit_is_named_at_install_and_in_the_report(server):
    tome = {"keys": ["tome"], "content": paragraphs("Page", 200), "comment": "The Tome"}
    bell = {"keys": ["bell"], "content": "The bell is cracked."}
    answer, thread = await played(
        server, with_book(tome, bell, description=paragraphs("Fact", 120)), "A tome and a bell."
    )
    assert "The bell is cracked." in server.prompt
    assert "no room for all of the description" in answer and "The Tome" in answer
    told = await report(server, thread)
    assert "No room for all of the description" in told and "all of a lore entry" in told
    assert "The Tome" not in told


async def test_a_card_that_fits_is_not_warned_of(server):
    answer, _ = await played(server, card(description=paragraphs("Fact", 20)))
    assert "context" not in answer


def long_play(card, context=8192, post="and so on " * 30):
    play = Play(card, context=context)
    return [play.post(post).reply("Indeed. " * 40) for _ in range(70)]


def test_a_large_card_is_whole_until_the_story_needs_the_room_and_then_holds_still():
    card = MIRA.but(description=paragraphs("Fact", 73))
    prompts = long_play(card)
    assert card.description.strip() in whole(prompts[0])
    assert [cut.what for cut in prompts[-1].cuts] == ["the description", "the example dialogue"]
    assert len({prompt.request.messages[0].content for prompt in prompts}) <= 5
    assert all(prompt.tokens > 0.8 * 8192 for prompt in prompts)


def test_examples_are_sent_in_whole_exchanges():
    lines = "".join(
        f"{{{{user}}}}: Ask {n}?\n{{{{char}}}}: Answer {n}, la la.\n" for n in range(900)
    )
    prompt = Play(MIRA.but(examples=lines)).post("Hi").prompt()
    assert 100 < whole(prompt).count("Ask ") == whole(prompt).count(", la la.") < 900
    assert [cut.what for cut in prompt.cuts] == ["the example dialogue"]


def test_keyed_lore_gets_in_beside_any_amount_of_always_on_lore_however_long_the_story():
    customs = [LoreEntry(constant=True, content=paragraphs(f"Custom{n}", 9)) for n in range(20)]
    maren = LoreEntry(keys=("Maren",), content="Maren rows.", order=1)
    prompts = long_play(with_lore(*customs, maren), post="Maren? " + "and so on " * 30)
    assert all("Maren rows." in whole(prompt) for prompt in prompts)
    assert all(p.tokens > 0.75 * 8192 for p in prompts)  # the rest is for the reply and the notes
    kept = [settled_part(b).startswith(settled_part(a)) for a, b in pairwise(prompts)]
    assert kept.count(False) < 20


def test_lore_beyond_its_share_borrows_room_but_never_costs_the_history():
    entries = [LoreEntry(keys=("sea",), content=paragraphs(f"Sea{n}", 5)) for n in range(30)]
    few, many = (long_play(with_lore(*some), post="sea " * 70) for some in (entries[:5], entries))
    assert len(many[0].lore) > 12
    assert [p.carried.window_start for p in many] == [p.carried.window_start for p in few]


def test_an_entry_that_found_no_room_does_not_cool_down():
    once = LoreEntry(keys=("sea",), content="SEA " * 300, cooldown=50)
    play = Play(with_lore(once), context=1024)
    assert "SEA" not in whole(play.post("The sea. " + "la " * 900).reply())
    play.context = 4096
    assert "SEA" in whole(play.post("The sea.").reply())


def test_examples_outlast_a_long_story_beside_a_middling_card_and_its_lore():
    lore = [LoreEntry(constant=n < 2, keys=("x",), content=paragraphs(n, 8)) for n in range(4)]
    card = with_lore(*lore).but(description=paragraphs("Fact", 22), examples=paragraphs("Say", 7))
    assert not long_play(card)[-1].cuts


def test_a_dense_book_does_not_fill_a_large_context_by_setting_itself_off():
    texts = [f"k{2 * n + 1} k{2 * n + 2} {paragraphs(n, 1)}" for n in range(500)]
    entries = [LoreEntry(keys=(f"k{n}",), content=text) for n, text in enumerate(texts)]
    prompt = Play(with_lore(*entries), context=32_000).post("k0").prompt()
    assert 8000 < prompt.tokens < 9000 and prompt.lore_stopped and not prompt.cuts


async def test_a_greeting_too_long_for_the_request_is_sent_in_part_and_named(server):
    answer, thread = await played(server, card(first_mes=paragraphs("Wave", 100)))
    assert "no room for all of the greeting" in answer and "the greeting (" in await report(
        server, thread
    )
    assert server.prompt.count("Wave ") > 50 and "Wave 99" in server.prompt


def test_borrowed_lore_that_dwindles_leaves_the_prefix_alone():
    place = {"keys": ("sea",), "position": Position.AFTER_CHARACTER}
    entries = [LoreEntry(content=paragraphs(f"Sea{n}", 3), **place) for n in range(40)]
    prompts = long_play(with_lore(*entries), post="sea " * 70)
    assert len({prompt.request.messages[0].content for prompt in prompts}) <= 2


async def test_a_report_of_very_many_cuts_still_has_the_rest(server):
    entries = [{"constant": True, "content": paragraphs(n, 1)} for n in range(200)]
    _, thread = await played(server, with_book(*entries))
    told = (await server.do(thread, "story prompt")).text
    assert told.count("No room for all of") == 16 and "Recent turns:" in told


async def test_the_report_says_when_lore_stopped_setting_off_lore(server):
    texts = [f"k{2 * n + 1} k{2 * n + 2} {paragraphs(n, 1)}" for n in range(200)]
    book = with_book(*({"keys": [f"k{n}"], "content": text} for n, text in enumerate(texts)))
    _, thread = await played(server, book, "k150")
    assert "named only by other lore" not in await report(server, thread)
    await server.exchange(thread, "k0")
    assert "named only by other lore" in await report(server, thread)
