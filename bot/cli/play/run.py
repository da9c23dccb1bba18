"""`greenroom play`: the same engine as on Discord, on data of its own."""

import asyncio
import difflib
import logging
import sys
from contextlib import suppress

from bot.app import open_engine
from bot.cli.long_running import mention_embedded_model, sole_use
from bot.cli.play import ooc, player, start, steering, stories, whispers, writing
from bot.cli.play.session import PLACE, Command, Session
from bot.cli.play.start import open_story
from bot.cli.play.surface import TerminalSurface, complain
from bot.cli.progress import terminal_progress
from bot.domain.base import Progress, new_id
from bot.engine.reply import failures
from bot.errors import GreenroomError, Refusal, log_fault
from bot.logs import log_to_stderr
from bot.settings import Settings

log = logging.getLogger(__name__)

PLAYER = "Traveller"  # until they make a persona


async def _help(session: Session, _: str) -> None:
    lines = [f"{_how_to_write(command)}\n    {command.about}" for command in COMMANDS.values()]
    session.note("\n".join(['Write to play: *actions in asterisks*, "speech in quotes".', *lines]))


async def _quit(session: Session, _: str) -> None:
    raise EOFError


COMMANDS = {
    command.name: command
    for command in (
        *start.COMMANDS,
        *ooc.COMMANDS,
        *whispers.COMMANDS,
        *steering.COMMANDS,
        *writing.COMMANDS,
        *stories.COMMANDS,
        *player.COMMANDS,
        Command("help", "", "This list", _help),
        Command("quit", "", "Leave; the story is kept", _quit),
    )
}


def _how_to_write(command: Command) -> str:
    return f"/{command.name} {command.arguments}".strip()


async def run_command(session: Session, line: str) -> None:
    """Finds the command that a line names."""

    for length in (2, 1):
        words = line[1:].split(maxsplit=length)
        if command := COMMANDS.get(" ".join(words[:length]).lower()):
            rest = "".join(words[length:])
            if not rest and command.arguments[:1] not in ("", "["):
                raise Refusal(f"Write it as {_how_to_write(command)}")
            return await command.run(session, rest)
    typed = " ".join(line[1:].lower().split()[:2])
    near = [name for name in COMMANDS if typed and name.startswith(typed)]
    near = near or difflib.get_close_matches(typed, COMMANDS)
    hint = f"Try {', '.join('/' + name for name in near)}." if near else "See /help."
    raise Refusal(f"There is no such command. {hint}")


def run_play(settings: Settings, character: str | None) -> None:
    log_to_stderr(logging.WARNING, "bare")
    logging.getLogger(failures.__name__).setLevel(logging.ERROR)  # the surface says it better
    settings = settings.for_terminal()
    with sole_use(settings.data_dir, "play"), terminal_progress() as progress:
        mention_embedded_model(settings)
        asyncio.run(_play(settings, character, progress))


async def _play(settings: Settings, character: str | None, progress: Progress) -> None:
    surface = TerminalSurface()
    async with open_engine(settings, lambda db: surface, progress) as engine:
        await engine.models.ready()
        session = Session(engine, surface, PLAYER)
        with suppress(EOFError):
            if session.interactive:
                print("Write to play. /help lists the commands; Ctrl-D leaves.\n", file=sys.stderr)
            if notice := await engine.safety.wellbeing.welcome(session.actor.user_id):
                print(f"{notice}\n", file=sys.stderr)
            await open_story(session, character)
            await engine.writing_first.schedule.start()
            while True:
                for timeline in (await engine.stories.manager.of(session.actor))[:1]:
                    await engine.workers.settled(timeline.id)
                await _take(session, await session.read("> "))


async def _take(session: Session, line: str) -> None:
    try:
        if line.startswith("/") and not line.startswith("//"):
            await run_command(session, line)
        elif line:
            await session.engine.stories.manager.here(session.actor, PLACE.id)
            await session.engine.reply.intake.hear(session.actor, PLACE.id, new_id(), line)
    except GreenroomError as error:
        complain(error)
    except EOFError:
        raise
    except Exception as error:
        log_fault(log, "That went wrong on our side", error)
