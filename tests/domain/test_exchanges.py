from dataclasses import replace

import pytest

from bot.domain.exchanges import MONOLOGUE, Exchanges
from bot.domain.speakers import Contender, choose_speakers
from bot.domain.turns import Kind, TurnContent, first_turn, next_turn, unanswered
from bot.domain.waiting import has_gone_quiet

CAST = {1: ["Maud"], 2: ["Tolly"]}
PLAYERS = {11: ["Ann"], 12: ["Bo", "Vex"], 13: ["Cy"]}
IDS = {name: number for number, names in (CAST | PLAYERS).items() for name in names}


def path_of(*lines, apart=1):
    path = []
    for at, line in enumerate(("Maud: Come in.", *lines)):
        name, text = line.split(": ", 1)
        content = TurnContent(Kind.POST, name, text, at * apart, author_id=IDS[name])
        if IDS[name] in CAST:
            content = replace(content, kind=Kind.REPLY, author_id=None, character_id=IDS[name])
        path.append(next_turn(path[-1], content) if path else first_turn(1, 1, content))
    return path


def answerers(*lines, players=PLAYERS):
    path = path_of(*lines)
    exchanges, posts = Exchanges(path, CAST, players), unanswered(path)
    posts = posts[exchanges.between_players(posts) :]
    return [CAST[each][0] for each in exchanges.partners(posts)] if posts else []


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["Ann: Maud, why?", "Maud: Tolly, tell her.", "Tolly: It sank.", "Ann: When?"], ["Tolly"]),
        (["Ann: Tolly, hi.", "Tolly: Hi.", "Cy: Nice hat."], ["Tolly"]),
        (["Ann: Hi.", "Maud: Hi.", "Bo: Tolly?", "Tolly: Ask Ann.", "Ann: Not me."], ["Tolly"]),
        (["Ann: Vex, got the key?"], []),
        (["Ann: *I turn to Bo.* Ready?", "Bo: *I nod.* Always."], []),
        (["Ann: Bo, ready?", "Bo: Always.", "Ann: Good."], ["Maud"]),
        (["Ann: Bo, ready?", "Ann: Two rooms, please."], ["Maud"]),
        (["Ann: Bo, ready?", "Bo: Ready, Ann?", "Ann: Yes."], []),
        (["Ann: @Bo ready?", "Cy: One ale, please."], ["Maud"]),
        (["Ann: Bo, is that Tolly's coat?"], ["Tolly"]),
        (["Ann: Bo has the key."], ["Maud"]),
        (["Ann: Hello, everyone."], ["Maud"]),
        (["Bo: Vex, be quiet."], ["Maud"]),
        (["Ann: Bo, look.", "Bo: Hm.", "Bo: Hm."], ["Maud"]),
        (["Ann: Bo, i want to die"], ["Maud"]),
        (["Ann: Bo, is this an AI?"], ["Maud"]),
    ],
)
def test_who_answers_a_post_that_addresses_no_character(lines, expected):
    assert answerers(*lines) == expected


@pytest.mark.parametrize(
    "line",
    [
        '*I turn to the innkeeper.* "Two rooms, please."',
        '"Ma\'am? Hello?"',
        "*I attack the goose.*",
        "hold on, is there an actual human typing these replies? i genuinely need to know",
        "is there an actual human typing these replies",
        "espera, ¿hay una persona de verdad escribiendo esto",
        "i dont want to be alive",
    ],
)
def test_not_all_that_follows_a_players_question_answers_it(line):
    assert answerers("Ann: Bo, got the key?", f"Bo: {line}") == ["Maud"]


def test_a_solo_story_is_never_silent():
    assert answerers("Ann: Bo, got the key?", players={11: ["Ann"]}) == ["Maud"]


def test_another_joins_in_after_a_monologue_and_does_not_take_it_over():
    def cast(quiet_for, talkativeness=0.5):
        return [Contender(1, ["Maud"]), Contender(2, ["Tolly"], talkativeness, quiet_for)]

    assert choose_speakers(cast(MONOLOGUE - 1), [], 0, [1]) == (1,)
    assert choose_speakers(cast(MONOLOGUE), [], 0, [1]) == (1, 2)
    assert choose_speakers(cast(MONOLOGUE, 0), [], 0, [1]) == (1,)
    talk = ["Ann: And?", "Maud: So."] * MONOLOGUE
    assert answerers(*talk, "Tolly: Quite.", "Ann: Go on.") == ["Maud"]


@pytest.mark.parametrize(
    ("rounds", "apart", "since", "gone"),
    [(1, 60, 0, False), (2, 60, 0, True), (5, 1, 0, False), (2, 60, 100, False)],
    ids=["one wait", "two waits", "nobody waited", "seated since"],
)
def test_a_player_who_lets_two_waits_run_out_has_gone_quiet(rounds, apart, since, gone):
    lines = ["Ann: Hi.", "Maud: Hi."] * rounds
    assert has_gone_quiet(path_of(*lines, apart=apart), 12, since, 60) is gone
    assert not has_gone_quiet(path_of(*lines, "Bo: Back.", apart=apart), 12, since, 60)
