"""A folder of cards, lorebooks and chat logs."""

from collections.abc import Iterator
from pathlib import Path

from bot.errors import BadFile
from bot.formats.bulk import Batch, Result, is_clutter
from bot.formats.read import load


def read_folder(path: Path) -> Iterator[Result]:
    """Each file's path below the folder and its content, in order of path."""
    if not path.is_dir():
        return iter([(path.name, BadFile(f"There is no folder at {path}."))])
    names = (file.relative_to(path).as_posix() for file in path.rglob("*") if file.is_file())
    return Batch((name for name in names if not is_clutter(name)), lambda n: load(path / n)).read()
