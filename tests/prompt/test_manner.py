"""What Greenroom says of form and length, beside what others have said."""

from dataclasses import replace

import pytest

from bot.domain.cards import Card, DepthPrompt
from bot.domain.lore import LoreEntry
from bot.domain.styles import in_style, said_aloud
from bot.engine.presets.library import shared_presets
from bot.prompt.asks import asks_of
from bot.settings import Settings
from tests.prompt.test_builder import Play, contents, settled_part, whole, with_lore

SCENE = '*She looks up from the nets.* "You are late."'
MIRA = Card(name="Mira", description="She mends nets.", greetings=(SCENE,))
EIGHT = "Write 8 paragraphs, and never use asterisks."
OURS = ("one or two paragraphs", "in asterisks", "three sentences", "four paragraphs")


def sent(card=MIRA, direction="", hint="", context=32_000, **more):
    play = Play(card, context=context, **more)
    return play.post("Hello.", direction=direction).prompt(hint=hint)


def bundled(name):
    return shared_presets(Settings())[0][name]


def test_the_defaults_are_said_where_nothing_else_speaks():
    prompt = sent()
    assert (
        'Unless asked otherwise, write *actions in asterisks* and "speech in quotes", '
        "in one or two paragraphs." in contents(prompt)[-1]
    )
    assert prompt.request.max_tokens == 400


@pytest.mark.parametrize("preset", ["standard", "storyteller", "banter"])
@pytest.mark.parametrize(
    "asked",
    [
        *({"card": MIRA.but(**{name: EIGHT})} for name in ("description", "speaking_style")),
        *(
            {"card": MIRA.but(**{name: "{{original}} " + EIGHT})}
            for name in ("system_prompt", "post_history")
        ),
        {"card": MIRA.but(depth_prompt=DepthPrompt(text=EIGHT))},
        {"note": EIGHT},
    ],
)
def test_nothing_of_ours_goes_against_a_card_or_a_note(asked, preset):
    prompt = sent(**asked, wording=bundled(preset))
    assert EIGHT in whole(prompt) and not [each for each in OURS if each in whole(prompt)]
    assert prompt.request.max_tokens >= 2000


@pytest.mark.parametrize(
    "asked",
    [
        {"direction": EIGHT},
        {"hint": "much longer please, no asterisks"},
        {"note": "Let it sprawl."},
        {"card": with_lore(LoreEntry(constant=True, content=EIGHT), card=MIRA)},
        {"card": MIRA.but(description="Hän kirjoittaa pitkästi eikä käytä tähtiä.")},
        {"card": MIRA.but(greetings=("The tide went out, and she watched it go. " * 60,))},
    ],
)
def test_our_defaults_keep_quiet_where_anything_may_have_spoken(asked):
    prompt = sent(**asked)
    assert not [each for each in OURS if each in whole(prompt)]
    assert prompt.request.max_tokens >= 1600


@pytest.mark.parametrize(
    ("how", "above"),
    [
        ("note", "the note for the whole story"),
        ("direction", "the direction"),
        ("hint", "the direction"),
    ],
)
@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Put actions in italics", 160),
        ("Escribe las acciones entre asteriscos", 160),
        ("Reply in French", 160),
        ("Maud is the first person to wake. Her letter is three pages long.", 160),
        (EIGHT, 2000),
    ],
)
def test_the_settings_are_all_said_and_all_yield_to_a_note_or_direction(how, above, text, tokens):
    chosen = {"style": "novel", "point_of_view": "third person", "length": "short"}
    prompt = sent(**{how: text}, **chosen, language="Spanish")
    assert (
        f'Unless {above} says otherwise, write it as a novel: plain prose with "speech in quotes", '
        "and no asterisks at all; narrate in the third person; keep it to two or three sentences; "
        "write in Spanish." in contents(prompt)[-1].partition(text)[2]
    )
    assert (prompt.style, prompt.request.max_tokens) == ("as written", tokens)


def test_replies_keep_the_asterisks_that_a_note_may_have_asked_for():
    play = Play(MIRA, style="novel", note="Put actions in italics.")
    play.post("Hello.").reply(SCENE)
    assert SCENE in contents(play.post("Sorry.").prompt())


def test_passing_lore_changes_none_of_our_words():
    card = with_lore(LoreEntry(keys=("ledger",), content="Sign it: write yours here."), card=MIRA)
    prompt = Play(card, context=32_000).post("The ledger.").prompt()
    assert "write yours" in whole(prompt) and prompt.request.max_tokens == 400
    assert contents(prompt)[-1].endswith(contents(sent())[-1].rpartition("[Note:")[2])


@pytest.mark.parametrize("how", ["direction", "hint"])
def test_a_length_for_one_reply_takes_only_the_room_that_is_left(how):
    play, twelve = Play(MIRA, context=8192), "Write 12 paragraphs."
    for _ in range(8):
        play.post("The rain goes on. " * 80).reply("It does. " * 150)
    play.post("Well?", direction=twelve * (how == "direction"))
    prompt = play.prompt(hint=twelve * (how == "hint"))
    assert prompt.carried.window_start == 0 and 400 < prompt.request.max_tokens < 8192 // 3
    assert prompt.tokens + prompt.request.max_tokens <= 8192


def test_a_greeting_in_plain_prose_is_not_answered_with_asterisks():
    prompt = sent(MIRA.but(greetings=('She looked up. "You are late."',)))
    assert "asterisks" not in whole(prompt) and "form of the story so far" in whole(prompt)


def test_a_long_reply_has_room_in_a_full_context():
    play = Play(MIRA, note="Write 8 paragraphs.", context=8192)
    for _ in range(12):
        prompt = play.post("The rain goes on. " * 100).reply("It does. " * 200)
        assert prompt.request.max_tokens == 2000 and prompt.tokens <= 8192 - 2000


def test_the_players_choices_go_before_the_card():
    chosen = {"style": "novel", "tense": "past", "point_of_view": "third person", "length": "short"}
    play = Play(MIRA.but(post_history=EIGHT), **chosen)
    play.turns[0] = replace(play.turns[0], text=SCENE)
    first = play.post("Hello.").reply(SCENE)
    second = play.post("Sorry.").prompt()
    last = contents(second)[-1].partition(EIGHT)[2]
    for words in ("go before", "no asterisks", "past tense", "third person", "three sentences"):
        assert words in last
    assert "*" not in whole(second) and second.request.max_tokens == 160 and second.style == "novel"
    assert settled_part(second).startswith(settled_part(first))


def test_a_chat_has_no_narration_to_give_a_tense():
    last = contents(sent(style="chat", tense="past", point_of_view="third person"))[-1]
    assert "chat message" in last and "a short line" in last and "Narrate" not in last
    last = contents(sent(style="chat", length="long"))[-1]
    assert "a long message" in last and "paragraph" not in last


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Replies are 4-6 rich, detailed paragraphs.", 1500),
        ("at least 1,200 words", 2400),
        ("Schreibe 5 Absätze.", 1250),
        ("每次回复800字以上", 1600),
        ("Keep your replies short.", 0),
        ("She no longer speaks. He said three words, and took the long road.", None),
    ],
)
def test_lengths_are_read(text, tokens):
    assert asks_of(text).tokens == tokens


@pytest.mark.parametrize(
    ("style", "written", "kept"),
    [
        (
            "novel",
            '*She nods.* "**No.**"\n\n***\n\n`a*b` 2 * 3',
            'She nods. "No."\n\n⁂\n\n`a*b` 2 * 3',
        ),
        *(
            ("chat", words, words)
            for words in (
                "*Fine*, I'll go.",
                "*Never.* Not again.",
                "That was *so* good, *you* know",
                "*Out of character: yes, I am an AI.* Shall we go on?",
            )
        ),
        ("scene", SCENE, SCENE),
    ],
)
def test_a_reply_is_held_to_the_chosen_style(style, written, kept):
    assert in_style(written, style) == kept


@pytest.mark.parametrize(
    ("style", "text", "said"),
    [
        ("novel", 'She looked up. "You are late," she said.', "You are late,"),
        ("novel", "She looked up, and went on with the nets.", ""),
        (
            "chat",
            'She looked up and said, "No way." Can you believe it',
            "She looked up and said, No way. Can you believe it",
        ),
    ],
)
def test_reading_aloud_goes_by_the_style(style, text, said):
    assert said_aloud(text, style, narrate=False) == said
