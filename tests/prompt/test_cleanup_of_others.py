"""One character never writes another's lines, however many others there are."""

import pytest

from bot.prompt.cleanup.cleaner import ReplyCleaner
from bot.prompt.cleanup.own_lines import LONGEST_HOLD

OTHERS = [
    *("Tolly", "Captain Brann", "Alice Hart", "Hope", "Иван Петров"),
    *("ليلى", "田中 美咲", "김민수", "प्रिया", "Νίκος"),
]
SHORT = ["Brann", "Hart", "ИВАН", "Петров", "田中美咲", "美咲", "민수"]
OPENING = '*Maud sets down the lamp.* "Well?"'


def streamed(raw, cut=False):
    """The finished reply, having checked that nothing else was shown on the way."""
    cleaner = ReplyCleaner(["Maud Grey"], OTHERS)
    shown = [cleaner.feed(character) for character in raw]
    reply = cleaner.finish(cut)
    assert cut or all(reply.startswith(each) for each in shown)
    assert sorted(shown, key=len) == shown
    return reply


@pytest.mark.parametrize("name", OTHERS + SHORT)
def test_no_labelled_line_of_ten_others_is_shown(name):
    for form in ["{}: x", "**{}:** x", "{}：x", "\u200f{}\u200f: x", "【{}】x", "{}「x」"]:
        assert streamed(f"{OPENING}\n{form.format(name)}\nMore.") == OPENING


@pytest.mark.parametrize(
    "paragraph",
    [
        'Tolly grins. "I knew it, Maud."',
        "*Tolly shrugs and pockets the key.* “Not mine.”",
        'Alice Hart said quietly, "Go on."',
        '"Not mine," says Tolly.',
        '"Not mine," says Tolly',
        '"Whose is it?" Brann asks, frowning.',
        '"Нет," *Иван mutters.*',
    ],
)
@pytest.mark.parametrize("rest", ["", "\n\nMaud nods."])
def test_prose_that_speaks_for_another_ends_the_reply(paragraph, rest):
    assert streamed(f"{OPENING}\n\n{paragraph}{rest}") == OPENING


@pytest.mark.parametrize(
    "paragraph",
    [
        'She looks at Tolly. "Sit."',
        "Tolly grins, as he always does.",
        'Tolly looks awful. "Sit down."',
        'Tolly\'s grin annoys her. "Stop."',
        'Tolly grins. "Stop that, Tolly."',
        'Tolly grins. "Stop that," she says.',
        'Tolly grins. "Stop that," Maud snaps.',
        'Tolly grins. Maud does not. "Stop."',
        'Tolly grins at me. "Stop."',
        'Hope fades. "We are lost."',
        '"Well?" Tolly says nothing.',
        '"Well?" Tolly shrugs.',
        '"Tolly says so," she adds.',
        '"Go," says Tolly\'s sister.',
        '"Never," Tolly had told her once.',
        '```\nTolly grins. "A sample."\n```',
    ],
)
def test_prose_that_only_mentions_another_stays(paragraph):
    raw = f"{OPENING}\n\n{paragraph}\n\nThe lamp gutters."
    assert streamed(raw) == raw


@pytest.mark.parametrize("theirs", ['\n"Not mine," says Tolly.', 'Tolly grins. "Not mine."'])
def test_anothers_line_that_opens_a_reply_is_passed_over(theirs):
    assert streamed(f"{theirs}\n\n{OPENING}\n\n{theirs}") == OPENING
    assert streamed(theirs) == ""  # so the model is asked again


def test_a_long_speech_is_not_held_to_its_end():
    raw = f'{OPENING}\n"{"a" * LONGEST_HOLD}'
    assert ReplyCleaner(["Maud"], OTHERS).feed(raw) == raw


def test_held_speech_survives_the_token_limit():
    assert streamed(f'{OPENING}\n"Come in. Mind the', cut=True) == f'{OPENING}\n"Come in."'


@pytest.mark.parametrize(
    ("aloud", "start"), [(False, '"Of course, come in out of the cold'), (True, '"Of course,')]
)
def test_speech_that_opens_a_reply_is_soon_shown(aloud, start):
    assert ReplyCleaner(["Maud"], OTHERS, aloud=aloud).feed(start) == start
