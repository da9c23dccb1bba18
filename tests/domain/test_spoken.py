import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.domain.speech import (
    broken_off,
    has_words,
    next_clause,
    reached,
    sounds_unfinished,
    speakable,
    voiced,
)


@pytest.mark.parametrize(
    ("text", "skipped", "narrated"),
    [
        ('*She sighs.* "Come in."', "Come in.", "She sighs. Come in."),
        ("*nods* Fine. *leaves*", "Fine.", "nods. Fine. leaves."),
        ('She looks up. "No," she says. "Never."', "No, Never.", None),
        ("“Tea?” _He pours._ “Sit.”", "Tea? Sit.", "Tea? He pours. Sit."),
        ('"I *really* mean **that**."', "I really mean that.", "I really mean that."),
        ("It is *mine*, you know.", "It is mine, you know.", "It is mine, you know."),
        ('Tell him "no" from me.', "Tell him no from me.", "Tell him no from me."),
        ("*She says **nothing** at all.*", "", "She says nothing at all."),
        ("Wait. *She runs off", "Wait.", "Wait. She runs off"),
        ("# Hello 👋🏽 <@12> <:cat:34> :smile:\n> there\n- friend", "Hello there friend", None),
        ("See [the map](https://a.example/x_y) or https://b.example/", "See the map or", None),
        ("Yes ||secret|| ~~no~~ `sir` ((ooc)) [Note: x]\n```\ncode\n```", "Yes sir", None),
        ("[Note: I am an AI (a program).]", "I am an AI (a program).", None),
        ('"Tea?" [OOC: Soy una IA.] [She waits.]', "Tea? Soy una IA.", None),
        ("((I'm not a real person.)) ||[an AI]||", "I'm not a real person.", None),
        ("Two * three is six.", "Two three is six.", None),
        ("🙂 ...", "", ""),
    ],
)
def test_what_is_said_aloud(text, skipped, narrated):
    assert speakable(text) == skipped
    assert narrated is None or speakable(text, narrate=True) == narrated


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (
            '*She shrugs.* You know what my mother said? "Never trust a drover." And here I am.',
            "You know what my mother said? Never trust a drover. And here I am.",
        ),
        ('Know what Pa said? "Never." And here I am.', "Know what Pa said? Never. And here I am."),
        ('*She nods.* He said, "Wait." He never came.', "He said, Wait. He never came."),
        ('*She sighs.* "Soon," is what you said.', "Soon, is what you said."),
        ('*She grins.* They call me "the Eel." Ask anyone.', "They call me the Eel. Ask anyone."),
        ('*The door creaks.* "Come in." She steps aside.', "Come in."),
        ('*She shrugs.* "Fine," she says. "Come in."', "Fine, Come in."),
        ('The rain keeps on. "Come in." The fire is low.', "Come in."),
        ('I look up. "No," I say. I pour the tea.', "No,"),
        ('*She smiles. "Come in," she says.*', "Come in,"),
        ('*She points at a sign reading "Closed."* Not today.', "Not today."),
        ('"Wait *she grabs your arm* don\'t go."', "Wait don't go."),
        ('"One line,\nand another." She bows.', "One line, and another."),
        (
            "She shrugs. 'Come,' she says, 'and mind the boys' boots.'",
            "Come, and mind the boys' boots.",
        ),
        ("‘I don’t know,’ Maud said. She wiped the bar. ‘Ask ’em.’", "I don’t know, Ask ’em."),
        ("'Tis cold, and the boys' boat is late.", "Tis cold, and the boys' boat is late."),
        ("We're here. Ask: 'Why?', or 'How?' Go on.", "We're here. Ask: Why?, or How? Go on."),
        ("„Nein“, sagt sie. Sie geht. „Nie.“", "Nein, Nie."),
        ("Er nickt. »Komm rein«, sagt er.", "Komm rein,"),
        (
            "*Sie nickt.* Was sagte Mutter? „Nie.“ Und hier bin ich.",
            "Was sagte Mutter? Nie. Und hier bin ich.",
        ),
        ("Elle sourit. « Entrez. » Elle ferme la porte.", "Entrez."),
        ("Hon ler. ”Kom in”, säger hon.", "Kom in,"),
        ("彼女は笑った。「こんにちは」と言った。", "こんにちは"),
        ("Она вздохнула.\n— Привет, — сказала она. — Я — капитан.", "Привет, Я — капитан."),
        ("—Hola —dijo ella—. ¿Qué tal?\nCerró la puerta.", "Hola ¿Qué tal?"),
        ("Come in — or stay out.\n— Maud", "Come in — or stay out. Maud"),
        ("Bring these:\n– Rope.\n– Oil.", "Bring these: Rope. Oil."),
        ("At 10:30:15 :wave_2: <!-- she lies --> sharp.", "At 10:30:15 sharp."),
    ],
)
def test_all_speech_is_said_and_no_narration(text, said):
    assert speakable(text) == said


@settings(deadline=None, derandomize=True)
@given(st.text(alphabet='ab .,*_"`~|[]()<>#\n\\:„“‘’—A', max_size=60), st.booleans())
def test_markup_is_never_said_and_places_hold(text, narrate):
    assert not set(speakable(text, narrate)) & set("*_`~|[]\\\0")
    assert len(voiced(text, narrate)) == len(text)


def streamed(text):
    clauses = []
    for end in range(len(text) + 1):
        while clause := next_clause(
            text[:end],
            clauses[-1].end if clauses else 0,
            len(clauses),
            narrate=False,
            finished=end == len(text),
        ):
            clauses.append(clause)
    return clauses


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            '*She waits. Then, slowly, smiles.* "Well, Mr. Pike paid 1,200.50 for it. Did you?"',
            ["Well,", "Mr. Pike paid 1,200.50 for it.", "Did you?"],
        ),
        (
            "No. [Note: one, two.] Not today, dear, not ever",
            ["No.", "Not today, dear,", "not ever"],
        ),
        ("a b c d e f g h i j", ["a b c d e f g h", "i j"]),
        ("你好，请进。坐吧", ["你好，", "请进。", "坐吧"]),
        ("*He shrugs.*", []),
        ('*He shrugs.* Know what? "Never." That is all.', ["Know what?", "Never.", "That is all."]),
        ("'No,' she says. She sits. 'Never.'", ["No,", "Never."]),
    ],
)
def test_clauses_come_as_the_reply_streams(text, expected):
    assert [clause.words for clause in streamed(text)] == expected


def test_an_interrupted_reply_keeps_what_was_heard():
    text = '*She turns.* "Listen. The ferry leaves before dawn tomorrow."'
    first, second = streamed(text)
    assert broken_off(text, reached(first, 0.1)) == ""
    assert broken_off(text, reached(second, 0)) == '*She turns.* "Listen."'
    assert broken_off(text, reached(second, 0.45)) == '*She turns.* "Listen. The ferry leaves—"'
    assert broken_off(text, reached(second, 1)) == text
    assert broken_off("„Hör zu, die Fähre“", 8) == "„Hör zu—“"


def test_endings():
    assert not any(map(has_words, ["", "Mm-hmm.", "Uh, um...", "Ahem!"]))
    assert all(map(has_words, ["No.", "Um, yes", "Her.", "はい"]))
    assert all(map(sounds_unfinished, ["I went to the.", "Well,", "And then I...", "So, um."]))
    assert not any(map(sounds_unfinished, ["I went home.", "Who is it from?", ""]))
