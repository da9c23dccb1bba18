import json

from tests.cli.process import run


async def test_state_is_kept_shown_and_set_in_the_terminal(model, data_dir, tmp_path):
    feelings = [{"reason": "A kind word.", "warmth": "much more"}]
    model.answer(json.dumps({"happened": "A guest \x1b[31mcame.", "feelings": feelings}))
    lines = ["One", "Two", "/story recap", "/story set open threads oil; wick", "/story set time"]
    lines += ["/story set trust 77 | Maud", "/story status", "/play Maud | fresh", "/story status"]
    env = model.env | {"GREENROOM_DATA_DIR": str(data_dir)}
    code, out, err = await run("play", lines=lines, cwd=tmp_path, env=env)
    shown = out + err
    assert code == 0 and "\x1b" not in shown and "Write it as /story set" in err
    for text in ("- A guest ", "Warmth 24 · Trust 77", "A kind word.", "- wick", "Trust 20"):
        assert text in shown
