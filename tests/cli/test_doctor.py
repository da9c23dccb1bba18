import pytest

from bot.cli.doctor import doctor
from bot.cli.setup import update_env
from tests.cli.operators import open_operator


@pytest.fixture
async def operator(tmp_path, monkeypatch):
    async with open_operator(tmp_path, monkeypatch) as operator:
        token = {"DISCORD_TOKEN": operator.discord.token}
        update_env(operator.env_file, token | operator.model.env)
        yield operator


def failures(result):
    lines = [line[6:] for line in result.output.splitlines() if line.startswith("FAIL")]
    assert result.exit_code == (1 if lines else 0)
    return dict(line.split(": ", 1) for line in lines)


async def test_a_sound_installation(operator):
    result = await operator.run(doctor)
    assert failures(result) == {}
    for subject in ("Settings", "Token", "Intent", "Model", "Data folder", "Database", "Index"):
        assert f"ok    {subject}: " in result.output
    assert operator.discord.token not in result.output
    assert operator.model.key not in result.output


async def test_a_fresh_installation_gets_notes_and_downloads_nothing(operator):
    operator.env_file.write_text("GREENROOM_MODLE=llama\n")
    result = await operator.run(doctor)
    assert failures(result) == {}
    for said in ("closest is GREENROOM_MODEL.", "DISCORD_TOKEN is not set", "not downloaded yet"):
        assert said in result.output
    assert not list(operator.folder.glob("cache/models/*/*"))


async def test_every_problem_is_reported_with_its_remedy(operator):
    operator.discord.message_content_intent = False
    (operator.folder / "data").mkdir()
    (operator.folder / "data" / "greenroom.db").write_text("This is no database." * 100)
    found = failures(
        await operator.run(
            doctor,
            GREENROOM_MODEL="absent",
            GREENROOM_FALLBACK_MODEL="sim-model",
            GREENROOM_UTILITY_MODEL="gone",
            GREENROOM_CHARACTERS_DIR="nowhere",
        )
    )
    assert set(found) == {"Characters", "Intent", "Model", "Utility model", "Database"}
    assert "Message Content Intent" in found["Intent"]
    assert "GREENROOM_MODEL" in found["Model"]
    assert "GREENROOM_UTILITY_MODEL" in found["Utility model"]


async def test_wrong_secrets_are_named_and_not_shown(operator):
    update_env(operator.env_file, {"OPENAI_API_KEY": "hush"})
    result = await operator.run(doctor, DISCORD_TOKEN="hush")
    found = failures(result)
    assert "Reset Token" in found["Token"]
    assert "OPENAI_API_KEY" in found["Model"]
    assert "hush" not in result.output


async def test_an_outage_is_not_blamed_on_the_token(operator):
    operator.discord.fail_next("GET", "/applications/@me", 503)
    assert "HTTP 503" in failures(await operator.run(doctor))["Token"]


async def test_a_bad_setting(operator):
    result = await operator.run(doctor, GREENROOM_CONTEXT_TOKENS="lots")
    assert "GREENROOM_CONTEXT_TOKENS" in failures(result)["Settings"]


async def test_a_data_folder_that_is_a_file(operator):
    (operator.folder / "data").touch()
    assert "GREENROOM_DATA_DIR" in failures(await operator.run(doctor))["Data folder"]
