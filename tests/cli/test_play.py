import json

import pytest

from tests.cli.process import run
from tests.sim.model import Reply


@pytest.fixture
def where(data_dir, model, tmp_path):
    return {"cwd": tmp_path, "env": model.env | {"GREENROOM_DATA_DIR": str(data_dir)}}


async def test_piped_lines_are_played_and_the_story_resumes(model, where):
    model.say("First \x1b[31m[bold]answer.", Reply(status=401), "Second answer.")
    code, out, err = await run(lines=["Hello", "/nonsense", "Lost?"], **where)
    assert code == 0 and "no Discord token" in err and "no such command" in err
    assert out.startswith("Maud Ferrow: ") and "[bold]answer." in out and "\x1b" not in out
    assert "OPENAI_API_KEY" in err

    lines = ["/persona create Wren | A mapmaker", "/persona use wren", "Again"]
    code, out, err = await run("play", lines=lines, **where)
    assert code == 0 and "Resuming" in err and "Second answer." in out
    prompt = model.replies[-1].text
    assert all(text in prompt for text in ("Hello", "Lost?", "Wren: Again", "A mapmaker"))


async def test_a_card_file_is_played_and_a_bad_one_is_named(where, tmp_path):
    card = {"name": "Pip", "description": "A mouse.", "first_mes": "Squeak, {{user}}."}
    (tmp_path / "pip.json").write_text(json.dumps(card))
    assert (await run("play", "pip.json", **where))[:2] == (0, "Pip: Squeak, Traveller.\n\n")
    code, _, err = await run("play", "gone.png", **where)
    assert code == 1 and "Cannot read gone.png" in err


async def test_a_namesake_is_played_and_another_programs_chat_is_imported(where, tmp_path):
    for file, about, greeting in [("a", "A mouse.", "Squeak."), ("b", "Sails ships.", "Ahoy.")]:
        card = {"name": "Pip", "description": about, "first_mes": greeting}
        (tmp_path / f"{file}.json").write_text(json.dumps(card))
    (tmp_path / "log.json").write_text(json.dumps({"data": [["Hello", "Land ho."]]}))
    lines = ["/play b.json", "/story import log.json | Pip (2)", "/play a.json | adult"]
    code, out, err = await run("play", "a.json", lines=lines, **where)
    assert code == 0 and "Ahoy." in out and "Land ho." in out
    assert "listed as “Pip (2)”" in err and "GREENROOM_ALLOW_ADULT" in err


async def test_a_bad_setting_is_named(where):
    where["env"]["GREENROOM_CONTEXT_TOKENS"] = "lots"
    code, _, err = await run("play", **where)
    assert code == 1 and "GREENROOM_CONTEXT_TOKENS" in err


async def test_the_story_is_steered_and_rewound_in_the_terminal(model, where):
    model.say("One.", "Two.", "Morning.", "Elsewhere.")
    model.answerer = lambda request: "1. I nod.\n2. I tell the truth.\n3. I swim."
    lines = ["/pick 1", "/greeting", "/suggest", "/pick 9", "/pick 2", "/greeting"]
    lines += ["/retry shorter", "/previous", "/checkpoint save here", "/ooc skip to SUNRISE"]
    lines += ["/undo", "/redo", "/story settings length short", "/checkpoint branch here", "Go"]
    code, out, err = await run("play", lines=[*lines, "/story prompt", "/help"], **where)
    assert code == 0 and err.startswith("These characters are AI") and len(err.splitlines()) == 5
    assert all(each in err for each in ("no drafts", "up to 3", "Play has begun"))
    assert "Morning fog" in out and "3. I swim." in out
    assert "Traveller: I tell the truth.\n\nMaud Ferrow: One.\n\n" in out
    assert "(take 1 of 2): One." in out and "Recent turns" in out
    prompt = model.replies[-1].text
    assert "One." in prompt and "two or three" in prompt
    assert "I tell the truth." in prompt and "swim" not in prompt
    assert "Two." not in prompt and "SUNRISE" not in prompt


async def test_a_whisper_is_answered_retried_and_undone_in_the_terminal(model, where):
    model.say("Hush.", "Mum's the word.", "Aloud.")
    lines = [
        "/whisper Maud",
        "/whisper maud | I am the heir.",
        "/retry",
        "/whispers",
        "/undo",
        "Go",
    ]
    code, out, err = await run("play", lines=lines, **where)
    assert code == 0 and "/whisper CHARACTER | TEXT" in err and "Undone: a whisper." in out
    assert "to Maud: I am the heir.\nMaud whispers to Traveller: Mum's the word." in out
    assert ["the heir" in each.text for each in model.replies] == [True, True, False]


async def test_a_chat_comes_in_pieces_and_with_reactions(model, where):
    model.say("Oh. You again.", "👍")
    lines = ["/story settings style chat", "hi", "/react 😂", "/react no", "k"]
    code, out, err = await run("play", lines=lines, **where)
    assert code == 0 and "Maud Ferrow: Oh.\n\nMaud Ferrow: You again.\n" in out
    assert "Maud Ferrow reacts with 👍" in out and "one emoji" in err
    assert "has just reacted with 😂" in model.replies[-1].text
