import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.domain.html_layout import SIGNS
from bot.domain.markup import escape_names, pictures_in, readable, readable_so_far

NOT_MARKUP = [
    "*She waits.*\n\n\n  - one\n    - two  \n",
    "I <3 you, a < b and b > c, <sighs> <Level Up!>",
    "<I can hear you> <a sigh escapes her> <small smile>",
    "<@1> <#2> <:e:1> <a:e:1> <t:1> <t:1:R> </play:12> <https://example.org/>",
    "`<b>x</b> &amp;` and\n```html\n  <p>x</p>\n\n\n<!-- y -->\n```",
    "R&D; https://example.org/?a=1&copy=2",
    r"\<b> is her name",
]


@pytest.mark.parametrize("text", NOT_MARKUP)
def test_what_is_not_markup_stays(text):
    assert readable(text) == text
    assert readable(f"<b>A</b> {text}") == f"**A** {text.rstrip()}"


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("<style>.a{b:c}</style><script>if(a<b){}</script><p>One</p><p>Two", "One\n\nTwo"),
        ("a&nbsp;&amp; b &lt;3 &#42;c&#42; &mdash;", r"a & b <3 \*c\* —"),
        ("<b>a </b>b <i>c</i><i>d</i> <u>e</u> <s>f</s>", "**a** b *cd* __e__ ~~f~~"),
        ("*She says <i>no</i> softly* <i>*twice*</i>", "*She says no softly* *twice*"),
        ("a<br>\nb<br/><br>c", "a\nb\n\nc"),
        ("<b>a<br>b</b>", "**a**\n**b**"),
        ("<div>\n  <h2>Inn</h2>\n  <p>\n    Long\n    text\n  </p>\n</div>", "## Inn\n\nLong text"),
        ("<div>\n    HP: 5\n    MP: 3\n</div>", "HP: 5\nMP: 3"),
        ("<ul>\n <li>a<ol start=3><li>b<li>c</ol>\n <li>d</ul>", "- a\n  3. b\n  4. c\n- d"),
        ("<table><tr><th>Who<th><th>HP<tr><td>Al<td><td>7</table>", "**Who** | **HP**\nAl | 7"),
        ("<blockquote>a<br>b</blockquote>c", "> a\n> b\n\nc"),
        ("<details><summary>More</summary>\na\nb\n</details>", "**More**\n||a\nb||"),
        ("<details open><summary>More</summary>a</details>", "**More**\na"),
        ("<div><span>HP</span><span>5</span> <span>H</span><span>i</span></div>", "HP 5 Hi"),
        ('<a href="https://example.org/">map</a>', "[map](<https://example.org/>)"),
        ('<a href="javascript:x()">map</a>', "map"),
        ("<pre>a\n  b</pre> <code>c</code>", "```\na\n  b\n```\n`c`"),
        ("a\n<status>\nHP: 5\n</status>\nb", "a\nHP: 5\nb"),
        ("<Status Window><hp>5</hp><魔力>3</魔力></Status Window>", "5\n3"),
        ("<html><head><title>T</title><meta a='b'></head><body>Hi</body></html>", "Hi"),
        ('a <img src="https://example.org/a.png">\n![b](https://example.org/(b).png)\nc', "a\nc"),
        ("a [![b](https://example.org/b.png)](https://example.org/) c", "a c"),
        ("a<!-- never closed", "a"),
    ],
)
def test_html_becomes_discord_text(text, shown):
    assert readable(text) == shown


@pytest.mark.parametrize(
    "secret",
    [
        "<!--she lies-->",
        "<span hidden>she <b>lies</b></span>",
        '<div style="color:red; display: none">she lies</div>',
        "<style>/* a */ .s{display:none}</style><p class=s>she lies</p>",
        "<secret hidden>she lies</secret>",
    ],
)
def test_what_is_hidden_is_for_the_model(secret):
    text = f"One.\n{secret}\nTwo."
    assert readable(text) == "One.\nTwo."
    assert readable(text, comments=True) == "One.\n<!-- she lies -->\nTwo."


def test_what_a_click_would_show_is_not_hidden():
    css = ".tab{display:none} :checked~.tab{display:block} @media print{.wide{display:none}}"
    assert readable(f"<style>{css}</style><p class=tab>a<p class=wide>b") == "a\n\nb"


def test_pictures_are_listed_in_order():
    data = "data:image/png;base64," + "A" * 3_000_000
    text = f'<img="a"> ![x](b.png "title") `![y](no)` <!-- <img src=no> --> <IMG SRC=\'{data}\'/>'
    assert pictures_in(text) == ["a", "b.png", data]
    assert pictures_in("No picture! [a](b)") == []


@pytest.mark.parametrize(
    ("name", "escaped"),
    [
        ("Wren || Harbour Pilot", r"Wren \|\| Harbour Pilot"),
        ("*Star*", r"\*Star\*"),
        ("__x__", r"\_\_x\_\_"),
        ("> Bob", r"\> Bob"),
        ("# One", r"\# One"),
        ("<b>", r"\<b>"),
        ("~~Ann~~", r"\~\~Ann\~\~"),
        ("1. Joe", r"1\. Joe"),
        ("[a](https://b)", r"\[a\](https://b)"),
        ("Mary_Jane | O'Neil-Ross", "Mary_Jane | O'Neil-Ross"),
    ],
)
def test_a_name_formats_nothing(name, escaped):
    once = escape_names(f"{name} nods. *So does {name}.* `{name}`", ["Al", name])
    assert once == f"{escaped} nods. *So does {escaped}.* `{name}`"
    assert escape_names(once, ["Al", name]) == readable(once) == once


@pytest.mark.parametrize("unit", ["<div>", "<b a=1><p>", "<a x=\"<a y='", "![](", "<style>", " "])
def test_long_input_takes_linear_time(unit):
    started = time.process_time()
    readable("<b>x</b>" + unit * 20_000)
    assert time.process_time() - started < 2


PIECES = "<b> </b> <i> </i> <p> <br> <ul> <li> <table> <td> <pre> <details> <summary> <x> </x> "
PIECES += "<!-- --> ` ``` * a \ufdd1 &#xfdd3; <style> </style> ![a](b) <blockquote> <h1> <"


@settings(max_examples=150, deadline=None)
@given(st.lists(st.sampled_from([*PIECES.split(), " ", "\n", "<p hidden>"])), st.booleans())
def test_no_sign_of_the_layout_is_left(pieces, comments):
    assert not SIGNS.search(readable("<br>" + "".join(pieces), comments=comments))


@pytest.mark.parametrize(
    "hidden",
    [
        "[//]: # (a secret)",
        "[](#'a secret')",
        "<initvar>\nmood: a secret\n</initvar>",
        '<UpdateVariable><JSONPatch>["a secret"]</JSONPatch></UpdateVariable>',
        "```\nHP: 7/10 <!-- a secret -->\n```",
    ],
)
def test_other_ways_to_hide_text_hide_it_from_players_alone(hidden):
    text = f"She nods.\n{hidden}\nSit."
    assert "secret" not in readable(text) and readable(text).endswith("Sit.")
    assert "a secret" in readable(text, comments=True)
    assert not any("a s" in readable_so_far(text[:end]) for end in range(len(text)))


def test_an_avatars_cues_and_pictures_by_reference_go():
    text = '<|ACT:"emotion":{"name":"calm"}|> Hello. ![a][b]\n\n[b]: https://example.org/b.png'
    assert readable(text) == "Hello."
