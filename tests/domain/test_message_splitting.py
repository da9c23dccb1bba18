import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.domain.message_splitting import close_markup, message_length, split_message

seeded = settings(deadline=None, derandomize=True, max_examples=100)

words = st.lists(
    st.sampled_from(["tide", "lantern.", "“Go!”", "港です。", "😀", "x" * 70, "a\nb", "c\n\nd"]),
    min_size=1,
    max_size=25,
).map(" ".join)
spans = st.builds(
    str.format,
    st.sampled_from(["{}", "*{}*", "**{}**", "***{}***", "||{}||", "~~{}~~", "\n```py\n{}\n```\n"]),
    words,
)
replies = st.lists(spans, min_size=1, max_size=8).map(" ".join)
limits = st.integers(60, 300)


def bare(text):
    return re.sub(r"```py|[\s*_|~`\\]", "", text)


@pytest.mark.parametrize(
    ("text", "closed"),
    [
        ("*She turns", "*She turns*"),
        ("*She turns. ", "*She turns.*"),
        ("**Stop", "**Stop**"),
        ("**Stop*", "**Stop**"),
        ("*a **b", "*a **b***"),
        ("*a **", "*a*"),
        ("_softly", "_softly_"),
        ("_😀 hi", "_😀 hi_"),
        ("||the butler", "||the butler||"),
        ("run `ls *", "run `ls *`"),
        ("```py\nx = a *b\n", "```py\nx = a *b\n```"),
        ("```\ncode\n``", "```\ncode\n```"),
        ("彼女は*微笑む", "彼女は*微笑む*"),
        ("*C:\\", "*C:\\\\*"),
    ],
)
def test_open_markup_is_closed(text, closed):
    assert close_markup(text) == closed


@pytest.mark.parametrize(
    "text",
    [
        "2 * 3 and 2*3",
        "* one\n* two\n* three",
        "*it is 2 * 3*",
        "a snake_case name, f*ck, a || b, don`t, -_-",
        "\\*not italics",
        "one\n\n***\n\ntwo",
        "`*args` and https://example.com/_private",
        "*She waves *",
        "",
    ],
)
def test_what_is_not_open_markup_is_left_alone(text):
    assert close_markup(text) == text


@pytest.mark.parametrize(
    "closed",
    [
        '*She turns.^ "Hello," she says.',
        '*She turns^ "Hello."',
        "*She says,^ “Come in",
        '*She turns.^ "I *never* said so." *She leaves.*',
        '*She reads the "Keep out" sign.^ "Well."',
        '*She turns.^\n\nWell, hello.\n\n*She sits.^\n"Tea?"',
        '**She turns.^^ "Hello."',
        '"I *never^ said so." She sits.',
        "*Elle rit.^ « Entre. »",
        "*Она встаёт.^\n— Входи.",
        "*彼女は微笑む。^「こんにちは。」",
        "*She nods.^\n```\na * b\n```",
    ],
)
def test_an_unclosed_action_ends_before_the_speech(closed):
    assert close_markup(closed.replace("^", "")) == closed.replace("^", "*")


def test_a_stray_asterisk_before_speech_is_dropped():
    assert close_markup('*"Hello," she says.') == '"Hello," she says.'


@pytest.mark.parametrize("lead", [">>> ", "> ", "-# ", "## ", "> -# "])
@pytest.mark.parametrize("mark", ["", "*"])
def test_a_lines_markdown_survives_a_split(lead, mark):
    parts = split_message(f"{lead}{mark}{'The tide is late. ' * 20}End.{mark}", 100)
    assert len(parts) > 3
    assert all(
        re.fullmatch(rf"{lead}{re.escape(mark)}\w[\w. ]+{re.escape(mark)}", p) for p in parts
    )


def test_a_quote_goes_on_only_as_far_as_it_did():
    lines = "The tide is late.\n" * 20
    assert all(part.startswith(">>> The") for part in split_message(f"Hi\n>>> {lines}", 100)[1:])
    assert not any(">" in part for part in split_message(f"> Hi\n{lines}", 100)[1:])
    assert not any(">" in part for part in split_message(f"```\n>>> 1\n```\n{lines}", 100)[1:])
    for part in split_message("\n> \n".join(["> The tide is late."] * 20), 100):
        assert part.startswith("> The") and part.endswith("late.")


def test_marks_open_again_after_a_bullet_and_a_dash_does_not_become_one():
    parts = split_message("- ||" + "the tide is late\n- " * 20 + "end||", 100)
    assert all(part.startswith("- ||") for part in parts)
    assert not any(part.startswith("-") for part in split_message("Late. - Yes. " * 40, 100))


def test_breaks_prefer_paragraphs_then_sentences_then_words():
    first = "The tide turned at dusk that day."
    assert split_message(f"{first}\n\nIt rose. It rose and rose over the wall.", 70)[0] == first
    assert split_message(f"{first} It rose and Mr. Ash rose over the wall.", 70)[0] == first
    assert set(" ".join(split_message("lantern " * 30, 70)).split()) == {"lantern"}


def test_a_text_at_the_limit_is_one_part_and_a_blank_one_is_none():
    assert split_message("a" * 2000) == ["a" * 2000]
    assert split_message(" \n ") == []


def test_an_emoji_counts_twice_and_is_never_broken():
    family = "👨‍👩‍👧"
    parts = split_message(family * 300)
    assert len(parts) == 2
    assert all(part.replace(family, "") == "" for part in parts)


def test_a_code_block_keeps_its_language_and_indentation():
    parts = split_message("```py\n" + "    total += 1\n" * 20 + "```", 100)
    assert all(re.fullmatch(r"```py\n(    total \+= 1\n)+```", part) for part in parts)


def test_a_spoiler_stays_hidden_in_every_part():
    parts = split_message("||" + "secret " * 40 + "end||", 80)
    assert len(parts) > 2
    assert all(re.fullmatch(r"\|\|\w[\w ]*\|\|", part) for part in parts)


@seeded
@given(replies, limits)
def test_splitting_loses_no_text_and_each_part_fits_and_renders_alone(text, limit):
    parts = split_message(text, limit)
    assert bare("".join(parts)) == bare(text)
    for part in parts:
        assert bare(part)
        assert message_length(part) <= limit
        assert all(part.count(mark) % 2 == 0 for mark in ("```", "||", "~~", "**", "*"))
        assert close_markup(part) == part


@seeded
@given(st.text("ab *_|~`\\\n.😀", max_size=300), st.integers(2, 80))
def test_any_jumble_of_marks_splits_within_the_limit(text, limit):
    parts = split_message(text, limit)
    assert all(part.strip() and message_length(part) <= limit for part in parts)
    letters = iter("".join(parts))
    assert all(letter in letters for letter in bare(text))


@seeded
@given(replies, limits, st.floats(0, 1))
def test_full_parts_stay_put_as_the_text_grows(text, limit, share):
    full = split_message(text[: int(len(text) * share)], limit)[:-1]
    assert split_message(text, limit)[: len(full)] == full
