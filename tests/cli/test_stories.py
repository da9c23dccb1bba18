import pytest

from bot.app import open_engine
from bot.cli.play.run import run_command
from bot.cli.play.session import Session
from bot.cli.play.surface import TerminalSurface
from bot.errors import Refusal


async def test_stories_are_exported_imported_mapped_resumed_and_deleted(
    settings, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    surface = TerminalSurface()
    async with open_engine(settings, lambda db: surface) as engine:
        session = Session(engine, surface, "Wren")

        async def typed(line):
            await run_command(session, line)
            for timeline in await engine.stories.manager.of(session.actor):
                await engine.workers.settled(timeline.id)
            return capsys.readouterr().out

        opening = await typed("/play Maud")
        assert "maud-ferrow-wren.html" in await typed("/story export")
        (tmp_path / "my tale.json").write_text("precious")
        assert "my tale-2.json" in await typed("/story export my tale.json")
        assert (tmp_path / "my tale.json").read_text() == "precious"
        for line, cause in [("pdf", "Choose html"), ("json no/such/a.json", "Cannot write")]:
            with pytest.raises(Refusal, match=cause):
                await typed(f"/story export {line}")

        await typed("/play Tolly")
        assert opening in await typed("/story import 'my tale-2.json'")
        assert await typed("/story map") == (
            "○ The first scene (turn 0)\n▶ You are here: Maud Ferrow & Wren (turn 0)\n\n"
        )
        assert "2. Tolly & Wren" in await typed("/story list")
        assert "Tolly: " in await typed("/story resume 2")
        assert "Deleted Tolly" in await typed("/story delete")
        listing = await typed("/story list")
        assert listing.count("Maud") == 2 and "Tolly" not in listing
