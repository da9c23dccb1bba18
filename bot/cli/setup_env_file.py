"""Changes a few settings in a `.env` file, and leaves its other lines as they are."""

import io
import os
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path

from dotenv import dotenv_values
from dotenv.parser import parse_stream

from bot.errors import SetupError

ENV_FILE = Path(".env")


def read_env(path: Path) -> dict[str, str]:
    values = dotenv_values(stream=io.StringIO(_read(path)))
    return {name.upper(): value for name, value in values.items() if value}


def update_env(path: Path, changes: Mapping[str, str | None]) -> None:
    """None removes a setting. The file is replaced in one step, readable only by its owner."""
    pending = dict(changes)
    text = ""
    for entry in parse_stream(io.StringIO(_read(path))):
        written, name = entry.original.string, (entry.key or "").upper()
        if name in changes:
            blank_lines = written[: len(written) - len(written.lstrip("\n"))]
            text += blank_lines + _line(name, pending.pop(name, None))
        else:
            text += written if written.endswith("\n") else f"{written}\n"
    text += "".join(_line(name, value) for name, value in pending.items())
    try:
        _replace(path.resolve(), text)
    except OSError as error:
        raise SetupError(
            f"{path} could not be written: {error.strerror}. "
            "Run this in a folder that you can write to."
        ) from error


def _read(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError:
        raise SetupError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    except OSError as error:
        raise SetupError(f"{path} cannot be read: {error.strerror}. Mend or remove it.") from error


def _line(name: str, value: str | None) -> str:
    if value is None:
        return ""
    if not re.fullmatch(r"[\w./:@+=-]+", value):
        value = "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"
    return f"{name}={value}\n"


def _replace(path: Path, text: str) -> None:
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=path.name)  # mode 600
    try:
        with os.fdopen(descriptor, "w", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(descriptor)
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)
