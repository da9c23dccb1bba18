from PIL import Image

from bot.app import open_engine
from bot.cli.play.run import run_command
from bot.cli.play.session import Session
from bot.cli.play.surface import TerminalSurface
from bot.settings import Settings
from tests.sim.images import ImageSim


async def play(settings, *lines):
    surface = TerminalSurface()
    async with open_engine(settings, lambda db: surface) as engine:
        session = Session(engine, surface, "Wren")
        for line in lines:
            await run_command(session, line)
            for timeline in await engine.stories.manager.of(session.actor):
                await engine.workers.settled(timeline.id)


async def test_a_picture_is_written_to_a_file(settings, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    await play(settings, "/play Maud", "/picture")
    assert "GREENROOM_IMAGE_BASE_URL" in capsys.readouterr().out
    async with ImageSim() as images:
        priced = settings.model_dump() | images.settings | {"picture_price": 2, "daily_credits": 9}
        await play(Settings(**priced), "/picture the goose", "/picture", "/undo", "/redo")
    out = capsys.readouterr().out
    assert "costs 2 credits, and you have 7" in out and "[A picture of Maud: the goose]" in out
    written = {path.name: Image.open(path).format for path in tmp_path.glob("p*.*")}
    assert written == {"portrait.png": "PNG", "picture.jpg": "JPEG", "picture-2.jpg": "JPEG"}
    assert images.requests[0].references == [(tmp_path / "portrait.png").read_bytes()]


async def test_a_persona_is_drawn_from_its_appearance(settings, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with ImageSim() as images:
        drawing = Settings(**settings.model_dump() | images.settings | {"picture_price": 0})
        await play(drawing, "/persona create Ash | A spy | | Red hair", "/play Maud", "/picture")
    assert "Ash is there: Red hair." in images.requests[0].prompt
