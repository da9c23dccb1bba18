"""The `greenroom` command. Heavy modules are imported by the command that needs them."""

import sys
from importlib.metadata import version
from typing import Annotated

import typer

from bot.cli.doctor import doctor
from bot.cli.inspect import inspect
from bot.cli.reindex import reindex
from bot.cli.setup import setup
from bot.errors import GreenroomError
from bot.settings import load_settings

NO_TOKEN = """\
There is no Discord token yet, so you are playing here in the terminal. To go on Discord:
  1. Make an application at https://discord.com/developers/applications
  2. Under Bot, switch on Message Content Intent, and copy the token.
  3. Run `greenroom setup` (from a clone: scripts/start setup), and paste it.
"""

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.callback(invoke_without_command=True)
def start(
    context: typer.Context,
    show_version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Roleplay with AI characters. With no command: serve if there is a token, else play."""
    if show_version:
        print(f"greenroom {version('greenroom')}")
        raise typer.Exit
    if context.invoked_subcommand:
        return
    if load_settings().discord_token:
        serve()
    else:
        print(NO_TOKEN, file=sys.stderr)
        play()


@app.command()
def serve() -> None:
    """Run the Discord bot, and print its invite link."""
    from bot.cli.serve import run_serve

    run_serve(load_settings())


@app.command()
def play(
    character: Annotated[
        str | None, typer.Argument(help="A character's name, or a card file.")
    ] = None,
) -> None:
    """Play in the terminal. With no character, resume the last story."""
    from bot.cli.play.run import run_play

    run_play(load_settings(), character)


for command in (setup, doctor, inspect, reindex):
    app.command()(command)


def main() -> None:
    try:
        app(prog_name="greenroom")
    except GreenroomError as error:
        sys.exit(f"{error} {getattr(error, 'remedy', '')}".strip())
