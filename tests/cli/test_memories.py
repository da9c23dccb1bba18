import json

import pytest

from bot.app import open_engine
from bot.cli.play.run import run_command
from bot.cli.play.session import PLACE, Session
from bot.cli.play.surface import TerminalSurface
from bot.domain.base import new_id
from bot.errors import Refusal

FACTS = ["Wren keeps a ferret.", "Wren dreads \x1b[31mgeese.", "Wren owes the miller."]


async def test_memories_are_managed_in_the_terminal(settings, model, capsys):
    surface = TerminalSurface()
    async with open_engine(settings, lambda db: surface) as engine:
        session = Session(engine, surface, "Wren")

        async def typed(line):
            if line.startswith("/"):
                await run_command(session, line)
            else:
                await engine.reply.intake.hear(session.actor, PLACE.id, new_id(), line)
            for timeline in await engine.stories.manager.of(session.actor):
                await engine.workers.settled(timeline.id)
            await engine.state.worker.settled()
            return capsys.readouterr().out

        model.answer(json.dumps({"memories": [{"text": text} for text in FACTS]}))
        await typed("/play Maud")
        assert "/memory review" in await typed("One") + await typed("Two")
        waiting = await typed("/memory review")
        assert "3. Wren owes" in waiting and "\x1b" not in waiting
        assert "Discarded 1 memory" in await typed("/memory discard geese")

        answers = iter(["k", "e", "Wren has paid."])

        async def read(*_):
            return next(answers)

        session.interactive, session.read = True, read
        assert "Saved and kept: Wren has paid." in await typed("/memory review")
        session.interactive = False

        await typed("/play Maud")
        assert "Maud will remember" in await typed("/memory add Wren sings.")
        assert "Pinned" in await typed("/memory pin ferret")
        assert "pinned" in await typed("/memory search ferrets")
        await typed("Hello")
        assert all(word in model.replies[-1].text for word in ("ferret", "paid", "sings"))

        for line, cause in [
            ("mode never", "ask, auto, off"),
            ("forget Wren", "3 memories say that"),
            ("forget 9", "no such memory"),
            ("forget all", "Say whose"),
            ("edit 1", "Write it as"),
            ("discard 1", "/memory forget"),
            ("add x | Tolly", "Here you can tell Maud"),
        ]:
            with pytest.raises(Refusal, match=cause):
                await typed(f"/memory {line}")
        assert "Mode: off" in await typed("/memory mode off")
        assert "Forgotten: Wren sings." in await typed("/memory forget 3")
        assert "forgotten 2 memories" in await typed("/memory forget all | Maud")
        assert "No memories yet" in await typed("/memory list")
