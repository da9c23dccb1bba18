import asyncio
import shutil

import pytest

from bot.cli.long_running import sole_use
from bot.cli.maintenance import backup, restore
from bot.domain.realms import server_realm
from bot.errors import GreenroomError
from bot.settings import Settings
from bot.store import blocks, privacy, recall_index
from tests.cli.process import run
from tests.cogs.conftest import server as server
from tests.privacy.traces import on_disk
from tests.sim.model import Reply
from tests.sim.postgres import shared_server


@pytest.fixture
def database():
    return "sqlite"


@pytest.fixture
def configured(model, database, request):
    url = request.getfixturevalue("postgres_url") if database == "postgresql" else None
    return {"embedding_base_url": model.url, "embedding_api_key": model.key, "database_url": url}


def back_up(settings, file, overwrite=False):
    return asyncio.to_thread(backup, settings, file, overwrite=overwrite, terminal=False)


def put_back(settings, file):
    return asyncio.to_thread(restore, settings, file, terminal=False)


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
async def test_a_restore_brings_back_stories_but_no_erased_words_or_owed_replies(
    server, tmp_path, capsys
):
    file, data, model = tmp_path / "copy.db", server.settings.data_dir, server.model
    alice, bob, admin = server.alice, server.bob, server.admin
    hers, his = await server.play(), await server.play(by=bob)
    await server.exchange(hers, "Zqxsecret is my name.", "Hello, Zqxsecret.")
    model.say(Reply("Half and then the rest", hold=(rest := asyncio.Event()), hold_after=2))
    await bob.say(his, "BEFORE the backup")
    await server.discord.until(lambda: "Half" in his.messages[-1].content)
    await back_up(server.settings, file)
    rest.set()
    await server.settled(his)
    await server.exchange(his, "AFTER the backup", "Later.", by=bob)

    (data / "automatic-backups").mkdir()
    shutil.copy(file, data / "automatic-backups" / "earlier.db")
    assert (await server.engine.privacy.erasing.erase(alice.id)).purged and not on_disk(data)
    await alice.command(server.channel, "privacy optout")
    await admin.command(server.channel, "admin block", user=alice)
    async with server.engine.db.read() as tx:
        edition = await recall_index.edition(tx)
    await server.stop()

    await put_back(server.settings, file)
    assert "Users erased again: 1." in capsys.readouterr().out
    assert b"Zqxsecret" in file.read_bytes() and not on_disk(data)
    if url := server.settings.database_url:
        assert b"Zqxsecret" not in shared_server().dump(url.get_secret_value())
    shown, asked = his.transcript(), len(model.replies)
    await server.start()
    await server.settled(his)
    assert his.transcript() == shown and await server.timeline(hers) is None
    async with server.engine.db.read() as tx:
        assert await privacy.opted_out(tx, alice.id)
        assert await blocks.holds(tx, server_realm(server.guild.id), alice.id)
        assert await recall_index.edition(tx) not in (None, edition)
    await server.exchange(his, "Where were we?", by=bob)
    assert len(model.replies) == asked + 1 and his.transcript().startswith(shown)
    assert "BEFORE" in server.prompt and "AFTER" not in server.prompt


async def test_what_was_written_after_an_erasure_survives_a_restore(server, tmp_path):
    await server.engine.privacy.erasing.erase(server.alice.id)
    await server.exchange(thread := await server.play(), "A FRESH start.")
    await back_up(server.settings, tmp_path / "copy.db")
    await server.stop()
    await put_back(server.settings, tmp_path / "copy.db")
    await server.start()
    assert "A FRESH start." in await server.heard(thread)


async def test_neither_command_harms_a_file_or_a_running_bot(settings, data_dir, tmp_path):
    live, file = data_dir / "greenroom.db", tmp_path / "copy.db"
    (tmp_path / "link.db").symlink_to(live)
    file.write_text("mine")
    before = live.read_bytes()
    for target, cause in {
        live: "own files",
        tmp_path / "link.db": "own files",
        data_dir / "greenroom.db-wal": "own files",
        data_dir / "terminal" / "greenroom.db": "own files",
        data_dir / "automatic-backups" / "mine.db": "clears",
        tmp_path: "not a file",
        tmp_path / "nowhere" / "copy.db": "No such file",
    }.items():
        with pytest.raises(GreenroomError, match=cause):
            await back_up(settings, target, overwrite=True)
    with pytest.raises(GreenroomError, match="--overwrite"):
        await back_up(settings, file)
    assert file.read_text() == "mine"
    await back_up(settings, file, overwrite=True)
    with pytest.raises(GreenroomError, match="the database itself"):
        await put_back(settings, tmp_path / "link.db")
    with sole_use(data_dir, "serve"), pytest.raises(GreenroomError, match="Stop it first"):
        await put_back(settings, file)
    assert live.read_bytes() == before


@pytest.mark.parametrize("database", ["postgresql"])
async def test_a_backup_of_postgresql_is_restored_on_sqlite_and_back(server, tmp_path):
    await server.exchange(thread := await server.play(), "The HERON sails.")
    await back_up(server.settings, first := tmp_path / "first.db")
    assert first.stat().st_mode & 0o777 == 0o600
    with pytest.raises(GreenroomError, match="Stop every process"):
        await put_back(server.settings.model_copy(update={"data_dir": tmp_path / "other"}), first)
    await server.stop()
    on_sqlite = Settings(**dict(server.settings) | {"database_url": None})
    await put_back(on_sqlite, first)
    await back_up(on_sqlite, tmp_path / "second.db")
    await put_back(server.settings, tmp_path / "second.db")
    await server.start()
    assert "The HERON sails." in await server.heard(thread)


async def test_a_terminal_story_moves_to_another_machine(model, data_dir, tmp_path):
    def on(folder):
        env = {"GREENROOM_DATA_DIR": str(folder), "GREENROOM_EMBEDDING_BASE_URL": model.url}
        return {
            "cwd": tmp_path,
            "env": model.env | env | {"GREENROOM_EMBEDDING_API_KEY": model.key},
        }

    (data_dir / "greenroom.db").unlink()
    await run("play", lines=["My ship is the HERON."], **on(data_dir))
    code, out, _ = await run("backup", "copy.db", **on(data_dir))
    assert code == 0 and "the terminal's data" in out and "stories: 1" in out
    code, out, _ = await run("restore", "copy.db", **on(tmp_path / "new"))
    assert code == 0 and "may be undone" in out and "index is rebuilt" in out
    await run("play", lines=["Which ship?"], **on(tmp_path / "new"))
    assert "Which ship?" in model.replies[-1].text and "HERON" in model.replies[-1].text
