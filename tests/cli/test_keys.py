"""Which key reaches which server, from a real process with a real environment."""

import asyncio

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from bot.cli.setup import update_env
from bot.settings import Settings, load_settings, variable_name
from bot.settings.keys import is_the_environments
from tests.cli.process import run

SHELL = {
    "OPENAI_API_KEY": "shell-key",
    "OPENAI_ADMIN_KEY": "shell-admin",
    "OPENAI_ORG_ID": "shell-organisation",
    "OPENAI_PROJECT_ID": "shell-project",
    "OPENAI_CUSTOM_HEADERS": "X-Gateway: shell-header",
}
KEYS = [field for field in Settings.model_fields if field.endswith("_api_key")]
A, B = "http://127.0.0.1:1/v1", "http://127.0.0.1:2/v1"  # only ever read, never asked


@pytest.fixture
async def listener():
    """Turns every request down, and keeps its path and headers."""
    seen = []

    async def refuse(request):
        seen.append((request.path, request.headers))
        return web.json_response({}, status=401)

    app = web.Application()
    app.router.add_route("*", "/{path:.*}", refuse)
    async with TestServer(app) as server:
        server.seen, server.url = seen, str(server.make_url("/v1"))
        yield server


@pytest.fixture
def greenroom(tmp_path, data_dir):
    async def greenroom(*arguments, file, shell, lines=()):
        await asyncio.to_thread(update_env, tmp_path / ".env", {"GREENROOM_MODEL": "m"} | file)
        env = shell | {"GREENROOM_DATA_DIR": str(data_dir)}
        return await run(*arguments, cwd=tmp_path, env=env, lines=lines)

    return greenroom


def sent(listener):
    """The values that any of our variables gave to a header."""
    values = {value for _, headers in listener.seen for value in headers.values()}
    return {value for value in values if "shell-" in value or "file-" in value}


async def test_every_server_in_the_file_gets_its_own_key_and_nothing_of_the_shells(
    greenroom, listener
):
    shell = SHELL | {variable_name(key): "shell-key" for key in KEYS}
    shell["OPENAI_CUSTOM_HEADERS"] += "\nAuthorization: Bearer shell-override"
    file = {"GREENROOM_VOICE": "true", "GREENROOM_UTILITY_MODEL": "u"}
    for key in KEYS:
        file[variable_name(key)] = f"file-{key}"
        file[variable_name(key.replace("api_key", "base_url"))] = f"{listener.url}/{key}"
    _, out, _ = await greenroom("doctor", file=file | {"GREENROOM_GUARD_MODEL": "g"}, shell=shell)
    assert sent(listener) == {f"Bearer file-{key}" for key in KEYS}
    for path, headers in listener.seen:
        assert headers["Authorization"] == f"Bearer file-{path.split('/')[2]}"
    assert "OPENAI_API_KEY in the environment is not used" in out


async def test_the_shells_key_serves_an_address_in_the_file_without_its_headers(
    greenroom, listener
):
    file = {"OPENAI_BASE_URL": listener.url}
    await greenroom("play", "Maud", file=file, shell=SHELL, lines=["Hello."])
    assert sent(listener) == {"Bearer shell-key"}


async def test_the_shells_own_server_gets_its_headers_and_not_the_files_key(greenroom, listener):
    shell = SHELL | {"OPENAI_BASE_URL": listener.url}
    del shell["OPENAI_API_KEY"]
    await greenroom("play", "Maud", file={"OPENAI_API_KEY": "file-key"}, shell=shell, lines=["Hi"])
    assert sent(listener) == {"shell-organisation", "shell-project", "shell-header"}


async def test_setup_tries_the_typed_key_alone(greenroom, listener):
    await greenroom("setup", file={}, shell=SHELL, lines=["", listener.url, "file-key", "m", "y"])
    assert sent(listener) == {"Bearer file-key"}


@pytest.mark.parametrize("place", ["file", "shell"])
async def test_the_old_name_for_the_address_is_refused(greenroom, listener, place):
    given = {"file": {}, "shell": {}, place: {"OPENAI_API_BASE": listener.url}}
    # `reindex` would ask no chat server, were it to go on.
    code, _, err = await greenroom("reindex", **given)
    assert code == 1 and "OPENAI_API_BASE is set" in err and "OPENAI_BASE_URL" in err


@pytest.mark.parametrize("key", KEYS)
@pytest.mark.parametrize(
    ("shell", "file", "used"),
    [
        ((None, "shell"), (A, "file"), "file"),
        ((None, "shell"), (A, None), "shell"),
        ((None, "shell"), (None, "file"), "shell"),
        ((B, "shell"), (A, "file"), "shell"),
        ((A, "shell"), (A, "file"), "shell"),
        ((B, None), (A, "file"), None),
        ((f"{A}/", None), (A, "file"), "file"),
    ],
)
def test_a_key_stays_with_its_address(monkeypatch, tmp_path, key, shell, file, used):
    names = variable_name(key.replace("api_key", "base_url")), variable_name(key)
    update_env(tmp_path / ".env", dict(zip(names, file, strict=True)))
    for name, value in zip(names, shell, strict=True):
        monkeypatch.setenv(name, value or "")
    found = getattr(load_settings(tmp_path / ".env"), key)
    assert (found and found.get_secret_value()) == used


def test_a_key_beside_the_old_name_for_another_address_is_that_servers(monkeypatch, tmp_path):
    update_env(tmp_path / ".env", {"OPENAI_BASE_URL": A})
    monkeypatch.setenv("OPENAI_API_BASE", B)
    monkeypatch.setenv("OPENAI_API_KEY", "shell-key")
    assert load_settings(tmp_path / ".env").openai_api_key is None


def test_openai_itself_gets_the_shells_organisation_only_with_the_shells_key(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "shell-key")
    assert is_the_environments("https://api.openai.com/v1", "shell-key")
    assert not is_the_environments("https://api.openai.com/v1", "file-key")
