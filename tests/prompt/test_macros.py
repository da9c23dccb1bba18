from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.prompt.examples import example_blocks
from bot.prompt.macros import MAX_INSERTED, Macros, unknown_macros
from bot.prompt.macros.variables import Variables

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
            "{{sing::x}} {{if {{char}}}} {{}} {{random}}",
            "{{sing::x}} {{if Mira}} {{}} {{random}}",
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


@pytest.mark.parametrize(
    ("text", "expanded"),
    [
        ("{{setvar::hp::10}}{{addvar::hp::-3}}{{getvar::hp}} {{decvar::hp}}", "7 6"),
        ("{{ setvar :: a :: b }}<{{ getvar :: a }}>", "<b>"),
        ("{{setvar a}}\n  x\n  y\n{{/setvar}}<{{getvar a}}>", "<x\ny>"),
        ("{{setvar::{{char}}_mood::a::b}}{{getvar::Mira_mood}}", "a::b"),
        ("{{.n = 1000000}}{{.n += 1}}{{.n -= 0.5}}{{.n}}", "1000000.5"),
        ("{{.a ??= 1}}{{.a ??= 2}}{{.b ||= 3}}{{deletevar::a}}{{hasvar::a}}", "113false"),
        ("{{.hp = 7}}{{if {{.hp > 5}} }}well{{else}}ill{{/if}}", "well"),
        ("{{.hp = 7}}{{if .hp <= 5}}ill{{else}}well{{/if}}", "well"),
        ("{{.hp = 7}}{{if {{getvar::hp}} < 5}}ill{{/if}}{{if no}}x{{/if}}", ""),
        ("{{.who = {{user}}}}{{if .who == Alice}}{{.who}}{{/if}}", "Alice"),
        ("{{#if {{equal::{{getvar::a}}::}} }}a{{/}}{{#if {{? 2*(1+2) >= 6 && !0}} }}b{{/1}}", "ab"),
        ("{{#when::2::>::1::and::0}}a{{:else}}b{{/when}}{{#when::not::0}}c{{/when}}", "bc"),
        ("{{.n = 4}}{{? $n / 8}} {{calc::9^9^9}}{{? 1/0}}{{? open('x')}}", "0.5 "),
        ("{{randint::3::3}}{{length::ab}}{{.a = 1}}{{#when::a::visnot::2}}!{{/when}}", "32!"),
        ("{{#if}}x{{/if}}{{if }}x{{else}}y{{/if}}{{#when}}x{{/}}{{setvar}}{{/setvar}}", "y"),
        ("{{.y = 1}}{{if .x}}X{{else if .y}}Y{{else}}Z{{/if}}", "Y"),
        ("a{{//}}{{setvar::x::1}} hidden{{///}}{{.x}}b", "ab"),
        ("{{if the player is sad, be kind}}", "{{if the player is sad, be kind}}"),
        ("{user} {{char} {user}} `{user}`", "Alice Mira Alice `{user}`"),
        ("{{time::UTC+2}} {{time_UTC-1}} {{charDescription}}", "3:06 PM 12:06 PM Mira sails."),
    ],
)
def test_variables_and_conditions(text, expanded):
    assert MACROS.expand(text) == expanded


def test_only_a_text_that_is_run_changes_variables_and_none_keeps_a_players_words():
    macros = replace(MACROS, variables=Variables())
    macros.expand("{{.unsent = 1}}")
    macros.run("{{.n++}}{{.who = {{user}}}}{{.said = {{lastMessage}}}}{{.again = <{{.said}}>}}")
    macros.run("{{.style = terse}}{{if 1}}{{.once = 1}}{{/if}}{{.count++}}", afresh=True)
    macros.run("{{.lore = {{outlet::Map}}}}")
    assert macros.expand("{{deletevar::n}}<{{.n}}>") == "<>"
    assert macros.expand("{{.again}} {{.style}}") == "<Hi> terse"
    kept = macros.variables.kept()
    assert kept.keys() == {"n", "who", "once", "count"} and "Alice" not in str(kept)
    assert Macros("M", "Bo", variables=Variables(kept)).expand("{{.who}}") == "Bo"


def test_readers_see_braces_only_in_code():
    text = "{{sing::x}}{{weather}}{{START_HERE}}{{dateformat YYYY}}"
    text += "{{Old Tom}} {{user's hat}} {{/if}}`{{a.b}}` {{ open"
    assert MACROS.for_readers(text) == "Old Tom Alice's hat `{{a.b}}`  open"


def test_unknown_macros_are_found_in_every_branch():
    text = "{{if 0}}{{mood}}{{else}}{{.a}}{{sing::{{key}}}}{{/if}}{{// {{unseen}} }}{{mood}}"
    assert unknown_macros([text, "{{getvar::a}}{{user}}"]) == ["mood", "sing", "key"]


@pytest.mark.parametrize("piece", ["{{if 1}}", "{{#x}}", "{{/if}}", "{{if {{if 1}}"])
def test_deep_blocks_stay_bounded(piece):
    text = piece * 2000 + "x" + "{{/if}}{{/}}" * 2000
    assert len(MACROS.expand(text)) <= 2 * len(text) and len(unknown_macros([text])) <= 2


PIECES = ["{{", "}}", "::", " ", "#", "/", "if", "when", "else", "setvar", ".a", "=", "?", "1", "!"]
PIECES += ["randint", "equal", "time", "{{/if}}", "{{/}}", "{{user}}", "trim", "//", "{{#if"]


@settings(deadline=None, derandomize=True, max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_no_text_raises_or_shows_a_reader_a_macro(text):
    assert "{{{{" in text or "{{" not in MACROS.for_readers(text)
    assert all(name in text for found in unknown_macros([text]) for name in found.split())
