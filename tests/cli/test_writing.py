from tests.cli.process import run


async def test_a_greeting_is_swapped_and_a_draft_is_posted(model, data_dir, tmp_path):
    model.answerer = lambda request: "1. I nod.\n2. I tell the truth.\n3. I swim."
    model.say("The river sinks.")
    lines = ["/pick 1", "/greeting", "/suggest", "/pick 9", "/pick 2", "/greeting"]
    env = model.env | {"GREENROOM_DATA_DIR": str(data_dir)}
    code, out, err = await run("play", "Maud", lines=lines, cwd=tmp_path, env=env)
    assert code == 0 and "Morning fog" in out and "3. I swim." in out
    assert out.endswith("Traveller: I tell the truth.\n\nMaud Ferrow: The river sinks.\n\n")
    assert all(each in err for each in ("no drafts", "up to 3", "Play has begun"))
    assert "I tell the truth." in model.replies[-1].text and "swim" not in model.replies[-1].text
