from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.prompt.cleanup.cleaner import ReplyCleaner
from bot.prompt.cleanup.own_lines import stop_sequences


def cleaner(**options):
    return ReplyCleaner(["Mira Voss"], ["Alice Hart", "Captain Brann"], **options)


def final(raw, cut=False):
    reply = cleaner()
    reply.feed(raw)
    return reply.finish(cut)


@pytest.mark.parametrize(
    ("raw", "clean"),
    [
        ("<think>plan\nAlice: hm</think>\n\nHello.", "Hello."),
        ("<THINKING>plan</think>Hello.<reasoning>more", "Hello."),
        ("<think>a<reasoning>b</reasoning>c</think>Hello.", "Hello."),
        ("[THINK]plan[/THINK]Hello.", "Hello."),
        (
            "<|channel|>analysis<|message|>plan<|end|><|start|>assistant"
            "<|channel|>final<|message|>Hello.<|return|>",
            "Hello.",
        ),
        ("Mira Voss: Hello.\n**Mira:** *waves*\n**mira**: Bye.", "Hello.\n*waves*\nBye."),
        ("Mira: Mira:*waves*", "*waves*"),
        ("*Mira: waves*", "*waves*"),
        ("Mira (softly)：Hello.", "Hello."),
        ("<|im_start|>assistant\nHello.<|im_end|>\n<|im_start|>user\nHi", "Hello."),
        ("<|start_header_id|>assistant<|end_header_id|>\n\nHello.<|eot_id|>", "Hello."),
        ("<s>Hello.<|pad|> Bye.</s>[INST] Hi", "Hello. Bye."),
        ("Hello.<｜end▁of▁sentence｜>", "Hello."),
        ("[Direction: skip [far] ahead] Hello.", "Hello."),
        ("Hello.\r\n\r\n[Scene notes:\nAlice: tired\n]\n\nBye.", "Hello.\n\nBye."),
        ("[Note] be brief\nHello.", "Hello."),
        ("[Note: never closed\nHello.", "Hello."),
        ("Hello.\n**Alice:** Hi.", "Hello."),
    ],
)
def test_nothing_unwanted_shows_even_one_character_at_a_time(raw, clean):
    reply = cleaner()
    for character in raw:
        assert clean.startswith(reply.feed(character))
    assert reply.finish(cut=False) == final(raw) == clean


@pytest.mark.parametrize(
    "text",
    [
        "Alice, wait. I told Alice: no.",
        "Alice",
        "*Mira smiles.*\n\n**Alice** is late.",
        "I <3 you, and 1 < 2 <",
        "[Notebook in hand] she waits.",
        "```yaml\nuser: root\n\n\n  port: 1\n```",
        "Alicent: a different person.",
    ],
)
def test_ordinary_prose_is_untouched(text):
    assert final(text) == text


OTHERS = [
    "Alice Hart:",
    "Alice:",
    "**Alice:**",
    "**Alice**:",
    " alice：",
    "User:",
    "{{user}}:",
    "### Alice:",
    "Brann:",
    "Alice (smiling):",
]


@pytest.mark.parametrize("label", OTHERS)
def test_another_speakers_line_stops_the_reply(label):
    reply = cleaner()
    reply.feed("*She waits*\n")
    assert not reply.stopped
    reply.feed(f"{label} I agree.\nMira: Good.")
    assert reply.stopped
    assert reply.finish(cut=True) == "*She waits*"


def test_a_shared_first_name_goes_to_whoever_has_it_in_full():
    reply = ReplyCleaner(["Alice Liddell"], ["Alice"])
    assert reply.feed("Alice Liddell: Hello.\nAlice: Hi.") == "Hello."


@pytest.mark.parametrize("name", ["[x].*(", "İpek", "美咲", "_sam_", "🌙"])
def test_any_name_is_matched_as_text(name):
    assert ReplyCleaner(["Mira"], [name, ""]).feed(f"Hello.\n{name}: Hi.") == "Hello."


def test_reasoning_opened_by_the_template_is_dropped():
    assert cleaner().feed("She wants a greeting.</think>Hello.") == "Hello."


@pytest.mark.parametrize(
    ("raw", "clean"),
    [
        ("*She turns. The door sw", "*She turns.*"),
        ('"Run!" She sees Mr. Ash and', '"Run!"'),
        ('"Come in. Mind the', '"Come in."'),
        ('*She nods* "And th', "*She nods*"),
        ("「こんにちは。」彼女は", "「こんにちは。」"),
        ("好。*她笑了。然后", "好。*她笑了。*"),
        ("好。*她笑", "好。"),
        ("It costs a lot. About 3.5", "It costs a lot."),
        ("Steps:\n1. Go north.\n2. Then", "Steps:\n1. Go north."),
        ("*no sentence ever en", "*no sentence ever en*"),
        ("```py\na = 1\nb = x.", "```py\na = 1\n```"),
        ("Done.\nAli", "Done."),
        ("Done. <thi", "Done."),
    ],
)
def test_a_cut_reply_ends_at_a_sentence_with_its_markup_closed(raw, clean):
    assert final(raw, cut=True) == clean


lines = st.tuples(
    st.sampled_from(
        ["", "<think>x\nUser: x</think>", "[Note: x]\n", "[Scene notes\nx]\n", "<|pad|>"]
    ),
    st.sampled_from(["", "Mira: ", "**Mira Voss:** ", "**Mira**: ", "{{char}}："]),
    st.sampled_from(["*She nods.*", "Alice, look.", "Mira laughs.", "a < b", "[sighs]", "港。"]),
)
endings = st.sampled_from(
    ["", "<|im_end|>x", "<end_of_turn>", "<reasoning>x", *(f"\n{label} x" for label in OTHERS)]
)


@settings(deadline=None, derandomize=True, max_examples=150)
@given(st.lists(lines, min_size=1, max_size=4), endings, st.sets(st.integers(0, 200), min_size=20))
def test_only_the_clean_reply_ever_shows_however_chunks_are_split(parts, ending, splits):
    raw = "\n".join(map("".join, parts)) + ending
    clean = "\n".join(prose for _, _, prose in parts)
    reply = cleaner()
    for start, end in pairwise([0, *sorted(splits), None]):
        assert clean.startswith(reply.feed(raw[start:end]))
    assert reply.finish(cut=False) == clean


def test_stops_cover_each_name_before_any_variant():
    stops = ('\nAlice: "', '\n**Alice:** "', "\nAlice: “", "\nAlice: I ")
    assert stop_sequences(["Alice", " ", "Alice"]) == stops
    assert stop_sequences(list("ABCDE")) == ('\nA: "', '\nB: "', '\nC: "', '\nD: "')


def test_reasoning_in_a_fence_never_shows():
    cleaner = ReplyCleaner(["Mira"], ["Alice"])
    shown = [cleaner.feed(letter) for letter in "```thinking\nBe wary.\n```\nShe nods."]
    assert cleaner.finish(False) == "She nods." and not any("wary" in each for each in shown)
