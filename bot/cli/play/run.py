"""`greenroom play`: the same engine as on Discord, on data of its own."""

import asyncio
import logging
import sys
from contextlib import suppress

from bot.app import open_engine
from bot.cli.play.run_commands import run_command
from bot.cli.play.session import PLACE, Session
from bot.cli.play.start import open_story
from bot.cli.play.surface import TerminalStage, complain
from bot.cli.progress import terminal_progress
from bot.cli.running import mention_embedded_model, sole_use
from bot.domain.base import new_id
from bot.domain.base_progress import Progress
from bot.errors import GreenroomError
from bot.errors_faults import log_fault
from bot.logs import log_to_stderr
from bot.settings import Settings

log = logging.getLogger(__name__)

PLAYER = "Traveller"  # until they make a persona


def run_play(settings: Settings, character: str | None) -> None:
    log_to_stderr(logging.WARNING, "bare")
    logging.getLogger("bot.engine.reply.pipeline").setLevel(
        logging.ERROR
    )  # the stage says it better
    settings = settings.for_terminal()
    with sole_use(settings.data_dir, "play"), terminal_progress() as progress:
        mention_embedded_model(settings)
        asyncio.run(_play(settings, character, progress))


async def _play(settings: Settings, character: str | None, progress: Progress) -> None:
    stage = TerminalStage()
    async with open_engine(settings, lambda db: stage, progress) as engine:
        await engine.models.ready()
        session = Session(engine, stage, PLAYER)
        with suppress(EOFError):
            if session.interactive:
                print("Write to play. /help lists the commands; Ctrl-D leaves.\n", file=sys.stderr)
            if notice := await engine.care.welcome(session.actor.user_id):
                print(f"{notice}\n", file=sys.stderr)
            await open_story(session, character)
            while True:
                for timeline in (await engine.stories.of(session.actor))[:1]:
                    await engine.conversations.settled(timeline.id)
                await _take(session, await session.read("> "))


async def _take(session: Session, line: str) -> None:
    try:
        if line.startswith("/") and not line.startswith("//"):
            await run_command(session, line)
        elif line:
            await session.engine.stories.here(session.actor, PLACE.id)
            await session.engine.hearing.hear(session.actor, PLACE.id, new_id(), line)
    except GreenroomError as error:
        complain(error)
    except EOFError:
        raise
    except Exception as error:
        log_fault(log, "That went wrong on our side", error)
