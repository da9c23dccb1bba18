"""The `greenroom` command. Heavy modules are imported by the command that needs them."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from bot.errors import GreenroomError

NO_TOKEN = """\
There is no Discord token yet, so you are playing here in the terminal. To go on Discord:
  1. Make an application at https://discord.com/developers/applications
  2. Under Bot, switch on Message Content Intent, and copy the token.
  3. Run `greenroom setup` (from a clone: scripts/start setup), and paste it.
"""
TERMINAL_DATA = "The data of `greenroom play`, instead of the bot's."
WHOSE = "A Discord user's id, or the word terminal for `greenroom play`."

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.callback(invoke_without_command=True)
def start(
    context: typer.Context,
    show_version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Roleplay with AI characters. With no command: serve if there is a token, else play."""
    if show_version:
        from importlib.metadata import version

        print(f"greenroom {version('greenroom')}")
        raise typer.Exit
    if context.invoked_subcommand:
        return
    from bot.settings import load_settings

    if load_settings().discord_token:
        serve()
    else:
        print(NO_TOKEN, file=sys.stderr)
        play()


@app.command()
def serve() -> None:
    """Run the Discord bot, and print its invite link."""
    from bot.cli.serve import run_serve
    from bot.settings import load_settings

    run_serve(load_settings())


@app.command()
def play(
    character: Annotated[
        str | None, typer.Argument(help="A character's name, or a card file.")
    ] = None,
) -> None:
    """Play in the terminal. With no character, resume the last story."""
    from bot.cli.play.run import run_play
    from bot.settings import load_settings

    run_play(load_settings(), character)


@app.command()
def setup() -> None:
    """Ask for the Discord token and the model, check both, and write them to .env."""
    from bot.cli.setup import setup

    setup()


@app.command()
def doctor(
    channel: Annotated[
        str | None,
        typer.Option(metavar="ID", help="Also do a story's work in this Discord channel."),
    ] = None,
) -> None:
    """Check the settings, token, intent, models, voice, pictures and data; say how to mend each."""
    from bot.cli.doctor import doctor

    doctor(channel)


@app.command()
def inspect(
    file: Annotated[Path, typer.Argument(help="A card, lorebook or chat log, or a zip of them.")],
    json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Show what a card, lorebook or chat file holds."""
    from bot.cli.inspect import inspect

    inspect(file, json)


@app.command()
def mcp(
    http: Annotated[
        bool, typer.Option("--http", help="Serve streamable HTTP. It needs GREENROOM_MCP_TOKEN.")
    ] = False,
    folder: Annotated[
        Path | None, typer.Option(help="Start in this folder, so that its .env is read.")
    ] = None,
) -> None:
    """Let an assistant search and read the catalogue, over MCP on stdio or with --http."""
    from bot.cli.mcp import run_mcp

    run_mcp(folder, http=http)


@app.command()
def backup(
    file: Annotated[Path, typer.Argument(help="Where to write it.")],
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the file.")] = False,
    terminal: Annotated[bool, typer.Option("--terminal", help=TERMINAL_DATA)] = False,
) -> None:
    """Copy all stored data into one file, and check the copy. The bot may be running."""
    from bot.cli.maintenance import backup
    from bot.settings import load_settings

    backup(load_settings(), file, overwrite=overwrite, terminal=terminal)


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(help="A file that `greenroom backup` made.")],
    terminal: Annotated[bool, typer.Option("--terminal", help=TERMINAL_DATA)] = False,
) -> None:
    """Check a backup, put it in the database's place and rebuild the index. Stop the bot first."""
    from bot.cli.maintenance import restore
    from bot.settings import load_settings

    restore(load_settings(), file, terminal=terminal)


@app.command()
def reindex() -> None:
    """Rebuild the recall index from the stories. The bot may be running."""
    from bot.cli.maintenance import reindex

    reindex()


@app.command()
def lift_hold(user: Annotated[str, typer.Argument(help=WHOSE)]) -> None:
    """Lift the hold on an adult who was taken to be under 18. The bot may be running."""
    from bot.cli.maintenance import lift_hold
    from bot.settings import load_settings

    lift_hold(load_settings(), user)


@app.command()
def lift_stop(user: Annotated[str, typer.Argument(help=WHOSE)]) -> None:
    """Let the stories go on that a label stopped over a user's turns. The bot may be running."""
    from bot.cli.maintenance import lift_stop
    from bot.settings import load_settings

    lift_stop(load_settings(), user)


@app.command()
def copy_database(
    url: Annotated[
        str,
        typer.Argument(
            help="An empty database, as postgresql://user:password@host/name. "
            "The word sqlite copies back to the data folder."
        ),
    ],
) -> None:
    """Copy all data to PostgreSQL, and verify it. Stop the bot first."""
    from bot.cli.maintenance import run_copy
    from bot.settings import load_settings

    run_copy(load_settings(), url)


def main() -> None:
    try:
        app(prog_name="greenroom")
    except GreenroomError as error:
        sys.exit(f"{error} {getattr(error, 'remedy', '')}".strip())
