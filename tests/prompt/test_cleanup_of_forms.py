"""Status blocks, templates, markup, macros and loops, whatever the chunks."""

import pytest

from bot.prompt.cleanup.cleaner import ReplyCleaner
from bot.prompt.cleanup.own_lines import stop_sequences


def streamed(raw, *, cut=False, names=("Orla Venn",), others=("Alice", "Tolly")):
    """The reply and all that showed on the way, having checked that chunks change nothing."""
    replies, shown = set(), []
    for size in (len(raw), 7, 1):
        cleaner = ReplyCleaner(names, others)
        shown += [cleaner.feed(raw[at : at + size]) for at in range(0, len(raw), size)]
        replies.add(cleaner.finish(cut))
    assert len(replies) == 1, replies
    return replies.pop(), shown


def steady(raw, **options):
    """The reply, of which only beginnings ever showed."""
    reply, shown = streamed(raw, **options)
    assert [each for each in shown if not reply.startswith(each)] == []
    return reply


@pytest.mark.parametrize(
    "block",
    [
        "Alice: 7/10",
        "Orla: 10/10\nAlice: 7/10",
        "Alice: HP 7, bleeding.",
        "Alice: wounded",
        "Alice: *badly wounded*",
        "Alice: 12 gold",
        "Alice: 7/10 (bleeding!)",
        "**Bonds**\nOrla: wary of you\nTolly: owes me money",
        '**Bags**\nAlice: rope, "Widow" (a dagger)',
        "```\nAlice: Leaning on the rail.\nTolly: Not here.\n```",
        "Alice: ❤️❤️🖤",
        "Alice: ███░░ 60%",
        "**Alice:** 7/10\n**Orla Venn**: **10/10**",
        "- Alice: fine\n- Orla: fine",
        "> Orla: fine\n> Alice: wounded",
        "| Who | HP |\n|---|---|\n| Alice: | 7 |",
        "**Health**\nOrla: fine\nAlice: not so good\nYou: 3",
        "### Party\n\nAlice: Lamp room, second floor",
        "[Status]\nAlice: Standing by the door, soaked through.",
        "Place: lamp room\nAlice: Wounded. Left arm bandaged.",
        "Alice: in the boat\nWeather: rain",
        "Alice:\n- HP: 7\n- Rope",
        "```\nAlice: soaked to the skin\nOrla: dry\n```",
        "```yaml\nAlice:\n  hp: 7\nOrla:\n  hp: 9\n```",
        "**Zustand**\nAlice: verwundet\nOrla: wohlauf",
        "【状态】\nAlice：受伤\nOrla：体力 10／10",
    ],
)
@pytest.mark.parametrize("form", ["{}", '*She nods.*\n\n{}\n\n"Sit still."'])
def test_a_status_block_survives(block, form):
    raw = form.format(block)
    assert steady(raw) == raw
    assert not any(stop in raw for stop in stop_sequences(["Alice"]))


@pytest.mark.parametrize(
    "line",
    [
        'Alice: "7/10, at best."',
        "Alice: I have 3 left",
        "Alice: Thanks for that",
        "Alice: That hurts.",
        "Alice: 3 of them are coming.",
        "Alice: 5 gold?",
        "Alice: *nods*",
        "Alice: *winces and looks away* Fine.",
        "Alice: Agreed.",
        "Alice: Take 50% and go.",
        "Alice: *smiled at her*",
        "Alice: Surprised, she takes the cup and drinks it all.",
        "Alice: Das tut weh.",
        "Alice: — Ça va",
        "Alice：好的。",
        'Alice:\n"Fine."',
        '<b>Alice:</b> "Fine."',
        "<USER>: Fine.",
    ],
)
@pytest.mark.parametrize("before", ["*She nods.*", "**Health**\nOrla: 10/10"])
def test_a_line_for_the_player_is_cut_even_under_a_block(before, line):
    assert steady(f"{before}\n{line}\nOrla: Good.") == before


def test_a_chat_without_punctuation_is_no_block():
    assert steady("Orla: come over\nAlice: in a bit\nOrla: good") == "come over"


def test_a_fence_that_held_only_the_players_line_goes_with_it():
    assert steady('She nods.\n```text\nAlice: "Hello."\n```') == "She nods."


@pytest.mark.parametrize(
    "form",
    [
        "<|channel>thought\nPLAN<channel|>{}<turn|>\n<|turn>user\nHi",
        "<|turn>model\n<|channel>thought\n<channel|>{}",
        "thought\n{}",
        "<seed:think>PLAN<seed:cot_budget_reflect>9</seed:cot_budget_reflect></seed:think>{}<seed:eos>",
        "]~b]ai\n<mm:think>PLAN</mm:think>{}[e~[\n]~b]user\nHi",
        "<think:opensource>PLAN</think:opensource>{}",
        "<ifm|think_fast>PLAN</ifm|think_fast>{}",
        "◁think▷PLAN◁/think▷{}<|im_end|><|im_user|>user<|im_middle|>Hi",
        "<|open|>think<|sep|>PLAN<|close|>think<|sep|><|open|>response<|sep|>{}<|close|>response<|sep|>",
        "<|START_THINKING|>PLAN<|END_THINKING|><|START_RESPONSE|>{}<|END_RESPONSE|>",
        "{}<|END_OF_TURN_TOKEN|><|START_OF_TURN_TOKEN|><|USER_TOKEN|>Hi",
        "<|begin_of_thought|>PLAN<|end_of_thought|><|begin_of_solution|>{}<|end_of_solution|>",
        "<|inner_prefix|>PLAN<|inner_suffix|>{}<|assistant_end|>",
        "<|plamo:begin_think:plamo|>PLAN<|plamo:end_think:plamo|>{}<|plamo:tag|>",
        "<|content_thinking|>PLAN<|end_message|><|message_model|><|content_text|>{}<|end_message|>",
        " to=self<|message|>PLAN<|eom|><|start|>assistant to=user<|message|>{}<|eot|>",
        " to=user<|message|>{}<|eot|>",
        "<|channel|>commentary<|message|>PLAN<|end|><|start|>assistant<|channel|>final<|message|>{}",
        "analysisWe PLAN.assistantfinal{}",
        "Here is my thought process: PLAN Here is my response: {}",
        "Here are my reasoning steps:\nPLAN\n[BEGIN FINAL RESPONSE]\n{}\n[END FINAL RESPONSE]",
        "## Thinking\nPLAN\n## Final Response\n{}",
        "<think>PLAN</think>\n<answer>\n{}\n</answer>",
        "<think></think><|begin_of_box|>{}<|end_of_box|><|user|>Hi",
        "[|assistant|]<thought>PLAN</thought>{}[|endofturn|]",
        "<|start_of_role|>assistant<|end_of_role|>{}<|end_of_text|>",
        "### Response:\n{}\n\n### Instruction:\nGo on.",
        "### Response (2 paragraphs, engaging):\n{}\n### Input:\nHi",
        "{}\n\n### Response:\nShe nods again.",
        "ASSISTANT: {} USER: Hi ASSISTANT: Hello",
        "{}\n### Human: Go on\n### Assistant: Yes",
        "{}assistant\n\nShe nods again.",
        "model\n{}\nuser\nHi",
        "<|think|>PLAN<|end|><|begin|>assistant<|content|>{}<|end|>",
        "<|model|>{}<|user|>Hi",
    ],
)
def test_no_templates_reasoning_or_headings_show(form):
    assert steady(form.format("The kettle sings.")) == "The kettle sings."


@pytest.mark.parametrize(
    "text",
    [
        "### Instructions\nTurn the key.\n### Response times\nSlow.",
        "```\n### Instruction:\nUSER: root\n```",
        "Here is my boat. Here is my response: no.",
        "She shrugs <a:think:123> and [thinks].",
        "I <3 you & yours, a < b. Look![1]",
        "Use `{{random:a,b}}` and `<b>`, or {this}.",
        '*She reads the "Keep out" sign.*\n\n*One.\n\n"Two."*',
    ],
)
def test_what_only_looks_like_them_stays(text):
    assert steady(text) == text


@pytest.mark.parametrize(
    ("raw", "reply"),
    [
        ('<div\n  class="a > b" onclick="x<y">One &amp; <b>two</b>.</div>', "One & **two**."),
        ("<style>\n.a { color: red }\n</style>One.<!-- a\nAlice: b -->\nTwo.", "One.\nTwo."),
        ("One.\n<status>\nAlice: 7/10\n</status>", "One.\nAlice: 7/10"),
        ("One. ![a map](https://example.org/a.png) <s>Two</s> three.", "One. ~~Two~~ three."),
        ("<table><tr><td>Alice:</td><td>7/10</td></tr></table>", "Alice: | 7/10"),
        ('One. <span style="color', "One."),
        (
            '"Mind, {{user}}," says {{Char}}. <USER> sees <BOT>.',
            '"Mind, Alice," says Orla Venn. Alice sees Orla Venn.',
        ),
        ("{{random::{{user}}::{{user}}}} nods{{// a\nb}}, {{user} too.", "Alice nods, Alice too."),
        ("One.{{unknown::a}}{{setvar::a::b}}{{/if}} Two.", "One. Two."),
        ("One {{two three.", "One two three."),
        ("```\n{{user}}: 7/10\n```", "```\nAlice: 7/10\n```"),
    ],
)
def test_markup_and_macros_never_show_even_half_arrived(raw, reply):
    assert steady(raw) == reply


def test_a_stage_direction_in_angle_brackets_is_shown_in_the_end():
    assert streamed("<sighs> Fine. <Level Up!>")[0] == "<sighs> Fine. <Level Up!>"


def test_names_format_nothing_and_are_still_known_as_labels():
    names = {"names": ["Wren || Pilot"], "others": ["*Star*"]}
    raw = "Wren || Pilot: *{{char}} sees *Star*, and Wren \\|\\| Pilot waves.\n*Star*: Hi."
    reply, _ = streamed(raw, **names)
    assert reply == r"*Wren \|\| Pilot sees \*Star\*, and Wren \|\| Pilot waves.*"


@pytest.mark.parametrize(
    ("raw", "cut", "for_model"),
    [
        ("She nods. <b>Yes.</b> `<!-- a -->`", False, ""),
        (
            '<!--a-->Orla: "Go." <!-- b --> She sits.',
            False,
            '<!-- a -->\n"Go." <!-- b --> She sits.',
        ),
        ("*Go\n<!-- a\nAlice: b -->\nAlice: No.<!-- c -->", False, "*Go*\n<!-- a\nAlice: b -->"),
        ("Go. <p hidden>a</p> Then sh", True, "Go. <!-- a -->"),
    ],
)
def test_the_models_copy_keeps_comments_in_place(raw, cut, for_model):
    cleaner = ReplyCleaner(["Orla"], ["Alice"])
    cleaner.feed(raw)
    assert cleaner.with_comments(cleaner.finish(cut)) == for_model


@pytest.mark.parametrize(
    ("raw", "reply"),
    [
        ("Sie seufzt. „Komm herein. Es ist", "Sie seufzt. „Komm herein.“"),
        ("»Komm.« Sie geht. »Bitte. Es", "»Komm.« Sie geht. »Bitte.«"),
        ("»Komm.« Sie geht. »", "»Komm.« Sie geht."),
        ("„Wejdź. Jest", "„Wejdź.”"),
        ("« Entre. » Elle", "« Entre. »"),
        ("Elle rit. «\xa0Entre\xa0! Il fait", "Elle rit. «\xa0Entre\xa0!\xa0»"),
        ("«Он сказал: „Иди. Там", "«Он сказал: „Иди.“»"),
        ("”Kom in. Det", "”Kom in.”"),
        ("‘Don’t go. It’s", "‘Don’t go.’"),
        ("'Don't go. It's", "'Don't go.'"),
        ("'Tis the boys' boat, 12\" long. It", "'Tis the boys' boat, 12\" long."),
        ("「彼は『行け。そして", "「彼は『行け。』」"),
        ("«ادخل؟ الجو", "«ادخل؟»"),
        ("<b>She nods. She tu", "**She nods.**"),
    ],
)
def test_a_cut_reply_closes_the_quotation_marks_of_any_language(raw, reply):
    assert streamed(raw, cut=True)[0] == reply


def test_speech_that_the_model_left_open_is_closed():
    assert streamed("*Sie nickt. „Komm herein.")[0] == "*Sie nickt.* „Komm herein.“"


PARAGRAPH = " ".join(f"Wave {number} breaks on the wall." for number in range(10))


@pytest.mark.parametrize(
    ("unit", "kept"),
    [
        ("I will wait. It is late. ", "I will wait. It is late."),
        ('"I will wait here," she says.\n\n', '"I will wait here," she says.'),
        ("*She waits by the door*\n", "*She waits by the door*"),
        ("and waits for the tide ", "and waits for the tide…"),
        ("very ", "very very very…"),
        ("私はここで待っています。", "私はここで待っています。"),
        (PARAGRAPH + "\n\n", PARAGRAPH),
        ("!", "!!!"),
    ],
)
def test_a_loop_ends_the_stream_and_is_cut_short(unit, kept):
    raw = "She nods. " + unit * (1200 // len(unit))
    for size in (3, len(raw)):
        cleaner = ReplyCleaner(["Orla"], ["Alice"])
        for at in range(0, len(raw), size):
            cleaner.feed(raw[at : at + size])
        assert cleaner.stopped
        assert cleaner.finish(cut=False) == f"She nods. {kept}"


def test_a_shorter_run_is_a_loop_only_if_the_token_limit_ended_it():
    raw = "She nods." + " I will wait here." * 7
    assert steady(raw) == raw
    assert streamed(raw + " I wi", cut=True)[0] == "She nods. I will wait here."


@pytest.mark.parametrize(
    "text",
    [
        '"No, no, no, no, no, no, no, no!" A' + "a" * 40 + "h!",
        "They chant: " + "Light the lamp! " * 8 + "Then silence.",
        "\n".join(
            f"Verse {n} is sung,\nand the tide comes in, the tide comes in." for n in range(14)
        ),
        "═" * 60 + "\n" + "░" * 300,
    ],
)
def test_deliberate_repetition_stays(text):
    assert steady(text) == text
