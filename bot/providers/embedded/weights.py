"""From GREENROOM_LOCAL_MODEL to a GGUF file on disk."""

import json
import re
from pathlib import Path
from typing import Any

from bot.domain.base import Progress
from bot.errors import SetupError
from bot.providers.downloads import NotOnHub, acquire, cached_path, fetch

_CONVERTED = "model-q8_0.gguf"
_HUB_NAME = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:/(.+\.gguf))?")
_FORMS = (
    "Set GREENROOM_LOCAL_MODEL to a GGUF file, to one on the model hub (owner/model/file.gguf), "
    "or to a SmolLM2 Instruct model's hub name."
)


def find_weights(name: str, cache_dir: Path, progress: Progress) -> Path:
    """Blocks while it downloads and converts, which happens once."""
    if (path := Path(name).expanduser()).is_file():
        return _checked(path.absolute())
    repo, filename = _on_hub(name)
    try:
        if filename:
            return _checked(fetch(repo, filename, cache_dir, progress))
        return _converted(repo, cache_dir, progress)
    except NotOnHub as error:
        raise SetupError(f"{error} {_FORMS}") from error


def needs_download(name: str, cache_dir: Path) -> bool:
    if Path(name).expanduser().is_file():
        return False
    repo, filename = _on_hub(name)
    return not cached_path(repo, filename or _CONVERTED, cache_dir).is_file()


def _on_hub(name: str) -> tuple[str, str | None]:
    if match := _HUB_NAME.fullmatch(name):
        repo, filename = match.groups()
        if not repo.endswith(".gguf"):
            return repo, filename
    raise SetupError(f"There is no model file at {name}. {_FORMS}")


def _checked(path: Path) -> Path:
    try:
        with path.open("rb") as file:
            if file.read(4) == b"GGUF":
                return path
    except OSError as error:
        raise SetupError(f"{path} cannot be read: {error.strerror}. {_FORMS}") from error
    raise SetupError(f"{path} is not a GGUF file. {_FORMS}")


def _converted(repo: str, cache_dir: Path, progress: Progress) -> Path:
    target = cached_path(repo, _CONVERTED, cache_dir)
    if target.is_file():
        return target
    task = f"Preparing {repo.rpartition('/')[2]}"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with acquire(target, task, progress):
            if not target.is_file():
                _download_and_convert(repo, cache_dir, target, task, progress)
    except OSError as error:
        raise SetupError(
            f"{repo} could not be prepared in {cache_dir}: {error.strerror or error}. "
            "Make room there, or set GREENROOM_CACHE_DIR to another folder."
        ) from error
    except (ValueError, LookupError, TypeError) as error:
        raise SetupError(f"{repo} cannot be converted: {error}. {_FORMS}") from error
    progress(task, 1, 1)
    return target


def _download_and_convert(
    repo: str, cache_dir: Path, target: Path, task: str, progress: Progress
) -> None:
    from bot.providers.embedded.convert import Description, convert

    def read(filename: str) -> Any:
        return json.loads(fetch(repo, filename, cache_dir).read_text("utf-8"))

    # Checked before the large download.
    description = Description(
        read("config.json"), read("tokenizer.json"), read("tokenizer_config.json")
    )
    source = fetch(repo, "model.safetensors", cache_dir, progress)
    partial = target.with_suffix(".part")
    try:
        convert(description, source, partial, lambda done, total: progress(task, done, total))
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
    source.unlink()  # twice the size of the result, and never read again
