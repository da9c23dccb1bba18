import asyncio

from bot.cli.maintenance import reindex
from bot.store.db.open import open_database
from tests.recall.stories import Story, small_talk


async def test_reindex_covers_discord_and_the_terminal(remote, story, monkeypatch, capsys):
    async with open_database(remote.data_dir / "terminal" / "greenroom.db") as db:
        await Story.begin(db, small_talk(29))
    monkeypatch.setattr("bot.cli.maintenance.load_settings", lambda: remote)
    await asyncio.to_thread(reindex)
    assert capsys.readouterr().out.splitlines() == [
        "Discord stories: 24 passages indexed.",
        "Terminal stories: 30 passages indexed.",
    ]
