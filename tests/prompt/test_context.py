"""How much of a story a prompt holds, and how much of one prompt the next repeats."""

from itertools import pairwise

import pytest

from bot.domain.chat import estimate_tokens
from bot.domain.lore import LoreEntry, Position
from tests.prompt.test_builder import MIRA, Play, contents, whole, with_lore


@pytest.mark.parametrize(("context", "characters"), [(8192, 400), (8192, 2000), (32_768, 4000)])
def test_a_trim_leaves_two_thirds_of_the_historys_share(context, characters):
    play, sizes, trims = Play(MIRA, context=context), [], 0
    for _ in range(3 * context * 2 // characters):
        before = play.turns[-1].carried.window_start
        sent = play.post("p" * characters).reply("r" * characters)
        sizes.append(sum(estimate_tokens(each.content) for each in play.layout.history))
        if sent.carried.window_start > before:
            trims += 1
            assert 0.65 * max(sizes) < sizes[-1] < 0.9 * max(sizes)
            del sizes[:-1]
        assert "EXAMPLE" in whole(sent)
    assert trims > 2


def test_a_small_context_is_read_again_only_after_several_exchanges():
    samples = "".join(f"<START>\n{{{{char}}}}: EXAMPLE {n} {'e' * 300}\n" for n in range(12))
    play, read_again, before = Play(MIRA.but(examples=samples), context=4096), [], ()
    for turn in range(40):
        request = play.post("p" * 100).reply("r" * 350).request
        if request.messages[: len(before)] != before:
            read_again.append(turn)
        before = request.messages[: request.repeats.history.stop]
    gaps = [later - earlier for earlier, later in pairwise(read_again)]
    assert len(gaps) > 2 and sorted(gaps)[1] >= 5  # the last examples may go just before a trim


def test_a_long_storys_lore_comes_and_goes_without_changing_what_repeats():
    keyed = LoreEntry(content="HARBOUR LORE", keys=("harbour",), position=Position.BEFORE_CHARACTER)
    play = Play(with_lore(keyed), context=32_768)
    assert "HARBOUR LORE" in contents(play.post("The harbour?").reply())[0]
    for _ in range(10):
        before = play.post("p" * 1500).reply("r" * 1500).request
    after = play.post("The harbour?").reply().request
    lasting = before.messages[: before.repeats.history.stop]
    assert after.messages[: len(lasting)] == lasting and len(lasting) == len(before.messages) - 1
    assert "HARBOUR LORE" in after.messages[-1].content


@pytest.mark.parametrize(("waits", "within"), [([60, 900, 60], 900), ([60, 9000, 9000], None)])
def test_the_players_pace_says_how_long_to_cache_for(waits, within):
    play = Play(MIRA)
    for wait in waits:
        sent = play.post("Hello.", wait=wait).reply()
    assert sent.request.repeats.within == within
