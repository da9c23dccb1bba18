from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.prompt.macros import MAX_INSERTED, Macros
from bot.prompt.system_message import example_blocks

MACROS = Macros(
    "Mira",
    "Alice",
    now=1_714_136_760,
    last_message="Hi",
    outlets={"Map": "North."},
    fields={"description": "{{char}} sails.{{description}}"},
)


def outcomes(text, seed):
    return {replace(MACROS, **{seed: n}).expand(text) for n in range(100)}


@pytest.mark.parametrize(
    ("text", "expanded"),
    [
        ("{{char}} {{ CHAR }} <BOT> <char> {{User}} <USER>", "Mira Mira Mira Mira Alice Alice"),
        ("{{reverse:{{char}}}}", "ariM"),
        ("a{{// x {{user}} }}{{comment: y}}{{hidden_key:z}}{{noop}}b", "ab"),
        ("a\n\n{{trim}}\nb{{newline}}c", "ab\nc"),
        ("{{weekday}} {{date}} {{time}}", "Friday April 26, 2024 1:06 PM"),
        ("{{isodate}} {{isotime}} {{lastMessage}}", "2024-04-26 13:06 Hi"),
        ("{{outlet::Map}}{{outlet::none}}", "North."),
        ("{{description}}{{persona}}", "Mira sails."),
        (
            "{{getvar::x}} {{if {{char}}}} {{}} {{random}}",
            "{{getvar::x}} {{if Mira}} {{}} {{random}}",
        ),
        ("}} {{ {{char}} {{{user}}}", "}} {{ Mira {Alice}"),
        ("{{roll:0}}{{roll:lots}}", ""),
    ],
)
def test_macros_expand(text, expanded):
    assert MACROS.expand(text) == expanded


def test_original_is_inserted_once():
    assert MACROS.expand("{{original}} Be brief.{{original}}", original="Act.") == "Act. Be brief."


def test_comments_are_for_readers_and_hidden_keys_for_scanning():
    text = "{{// a}}{{comment: b}}{{hidden_key:c}}"
    assert (MACROS.for_readers(text), MACROS.for_scanning(text)) == ("b", "c")


def test_names_are_text():
    macros = Macros("{{user}}", r"Hart, A::<BOT> \1")
    assert macros.expand("{{char}} {{random:{{user}}}}") == r"{{user}} Hart, A::<BOT> \1"


def test_random_follows_the_turn_and_pick_the_story():
    assert outcomes(r"{{random:a\,b, c}}", "turn_seed") == {"a,b", "c"}
    assert outcomes("{{pick::a,b::{{char}}}}", "story_seed") == {"a,b", "Mira"}
    assert len(outcomes("{{random:a,b}}", "story_seed")) == 1
    assert len(outcomes("{{pick:a,b}}", "turn_seed")) == 1
    assert len(outcomes("{{random:a,b}}{{random:a,b}}", "turn_seed")) == 4


@pytest.mark.parametrize(
    ("dice", "faces"), [(":d6", "123456"), (":3", "123"), (" 2d2+1", "345"), ("::D2", "12")]
)
def test_dice(dice, faces):
    assert outcomes("{{roll" + dice + "}}", "turn_seed") == set(faces)


@pytest.mark.parametrize(
    "text",
    ["{{reverse:" * 5000 + "x" + "}}" * 5000, "{{" * 50_000, "{{persona}}" * 5000],
    ids=["nested", "unclosed", "multiplied"],
)
def test_hostile_text_stays_bounded(text):
    macros = Macros("M", "A" * 1000, fields={"persona": "{{user}}{{persona}}" * 1000})
    assert len(macros.expand(text)) <= len(text) + MAX_INSERTED


@settings(deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(["{{", "}}", "{", "}", "x", ":", " ", "<"]), max_size=80))
def test_text_without_known_macros_is_unchanged(pieces):
    assert MACROS.expand("".join(pieces)) == "".join(pieces)


def test_examples_are_split_and_their_labels_normalised():
    text = (
        "You:Hello\r\n<BOT>: *nods*\r\n\r\nSit, {{user}}.\r\n<start>\r\n<START>\r\n"
        "  {{user}} : Why?\n**Mira:** *shrugs*\nGuard: Halt!"
    )
    assert example_blocks(text, MACROS) == [
        "Alice: Hello\nMira: *nods*\nSit, Alice.",
        "Alice: Why?\nMira: *shrugs*\nGuard: Halt!",
    ]
    assert example_blocks(" \n<START>\n", MACROS) == []
    assert example_blocks("<START>You: A<START> You: B", MACROS) == ["Alice: A", "Alice: B"]
