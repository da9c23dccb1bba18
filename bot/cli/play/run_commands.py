"""Finds the command that a line names."""

import difflib

from bot.cli.play import player, start, steering, stories
from bot.cli.play import player_personas as personas
from bot.cli.play import player_privacy as privacy
from bot.cli.play import player_safety as safety
from bot.cli.play import player_usage as usage
from bot.cli.play import steering_cast as cast
from bot.cli.play import stories_checkpoints as checkpoints
from bot.cli.play import stories_pictures as pictures
from bot.cli.play import stories_state as state
from bot.cli.play.session import Command, Session
from bot.errors import Refusal


async def _help(session: Session, _: str) -> None:
    lines = [f"{_usage(command)}\n    {command.about}" for command in COMMANDS.values()]
    session.note("\n".join(['Write to play: *actions in asterisks*, "speech in quotes".', *lines]))


async def _quit(session: Session, _: str) -> None:
    raise EOFError


COMMANDS = {
    command.name: command
    for command in (
        *start.COMMANDS,
        *steering.COMMANDS,
        *cast.COMMANDS,
        *checkpoints.COMMANDS,
        *state.COMMANDS,
        *stories.COMMANDS,
        *pictures.COMMANDS,
        *personas.COMMANDS,
        *player.COMMANDS,
        *usage.COMMANDS,
        *safety.COMMANDS,
        *privacy.COMMANDS,
        Command("help", "", "This list", _help),
        Command("quit", "", "Leave; the story is kept", _quit),
    )
}


def _usage(command: Command) -> str:
    return f"/{command.name} {command.arguments}".strip()


async def run_command(session: Session, line: str) -> None:
    for length in (2, 1):
        words = line[1:].split(maxsplit=length)
        if command := COMMANDS.get(" ".join(words[:length]).lower()):
            rest = "".join(words[length:])
            if not rest and command.arguments[:1] not in ("", "["):
                raise Refusal(f"Write it as {_usage(command)}")
            return await command.run(session, rest)
    typed = " ".join(line[1:].lower().split()[:2])
    near = [name for name in COMMANDS if typed and name.startswith(typed)]
    near = near or difflib.get_close_matches(typed, COMMANDS)
    hint = f"Try {', '.join('/' + name for name in near)}." if near else "See /help."
    raise Refusal(f"There is no such command. {hint}")
