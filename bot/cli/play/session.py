"""One sitting in the terminal, and the shape of its slash commands."""

import asyncio
import sys
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path

from prompt_toolkit import PromptSession
from prompt_toolkit.patch_stdout import patch_stdout

from bot.app import Engine
from bot.cli.play.surface import TerminalSurface
from bot.domain.realms import TERMINAL, Actor, Place
from bot.errors import BadFile
from bot.formats.files import MAX_FILE_BYTES

PLACE = Place(id=1, audience=1, private=True)


class Session:
    def __init__(self, engine: Engine, surface: TerminalSurface, name: str) -> None:
        self.engine = engine
        self.note, self.status = surface.note, surface.status
        self.actor = Actor(TERMINAL, user_id=1, name=name, manages_realm=True)
        self.interactive = sys.stdin.isatty() and sys.stdout.isatty()
        self._prompt: PromptSession[str] | None = PromptSession() if self.interactive else None

    async def read(self, prompt: str, default: str = "") -> str:
        """The next line. Raises EOFError when there are no more."""
        if self._prompt:
            try:
                with patch_stdout(raw=True):  # a character may write first meanwhile
                    line = await self._prompt.prompt_async(prompt, default=default)
            except KeyboardInterrupt:
                raise EOFError from None
            print()
            return line.strip()
        data = await asyncio.to_thread(sys.stdin.buffer.readline)
        if not data:
            raise EOFError
        return data.decode("utf-8-sig", "replace").strip()

    async def confirm(self, question: str) -> bool:
        """Piped input is a script, whose next line is no answer."""
        return not self.interactive or (await self.read(f"{question} [y/N] ")).lower()[:1] == "y"


@dataclass(frozen=True)
class Command:
    name: str  # without its slash, such as "persona create"
    arguments: str  # for /help; [brackets] mark what is optional
    about: str
    run: Callable[[Session, str], Awaitable[None]]  # given the rest of the line


async def read_upload(name: str) -> tuple[bytes, str]:
    """A file's bytes and name. One byte past the limit is enough for a reader to refuse it."""

    def read() -> tuple[bytes, str]:
        path = Path(name.strip("'\"")).expanduser()
        try:
            with path.open("rb") as file:
                return file.read(MAX_FILE_BYTES + 1), path.name
        except OSError as error:
            raise BadFile(f"Cannot read {name}: {error.strerror}.") from None

    return await asyncio.to_thread(read)
