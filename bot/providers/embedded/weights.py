"""From GREENROOM_LOCAL_MODEL to a GGUF file on disk."""

import json
import re
from pathlib import Path
from typing import Any

from bot.domain.base import Progress
from bot.errors import SetupError
from bot.providers.downloads import NotOnHub, acquire, cached_path, fetch

_CONVERTED = {bits: f"model-q{bits}_0.gguf" for bits in (4, 8)}
_HUB_NAME = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:/(.+\.gguf))?")
_FORMS = (
    "Set GREENROOM_LOCAL_MODEL to a GGUF file, to one on the model hub (owner/model/file.gguf), "
    "or to the hub name of a SmolLM2 or Granite 3 chat model."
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
    if filename:
        return not cached_path(repo, filename, cache_dir).is_file()
    return not already_converted(repo, cache_dir)


def already_converted(repo: str, cache_dir: Path) -> Path | None:
    paths = (cached_path(repo, filename, cache_dir) for filename in _CONVERTED.values())
    return next((path for path in paths if path.is_file()), None)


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
    if target := already_converted(repo, cache_dir):
        return target
    task = f"Preparing {repo.rpartition('/')[2]}"
    try:
        lock = cached_path(repo, _CONVERTED[8], cache_dir)  # whichever it becomes
        lock.parent.mkdir(parents=True, exist_ok=True)
        with acquire(lock, task, progress):
            target = already_converted(repo, cache_dir)
            target = target or _download_and_convert(repo, cache_dir, task, progress)
    except OSError as error:
        raise SetupError(
            f"{repo} could not be prepared in {cache_dir}: {error.strerror or error}. "
            "Make room there, or set GREENROOM_CACHE_DIR to another folder."
        ) from error
    except (ValueError, LookupError, TypeError) as error:
        raise SetupError(f"{repo} cannot be converted: {error}. {_FORMS}") from error
    progress(task, 1, 1)
    return target


def _download_and_convert(repo: str, cache_dir: Path, task: str, progress: Progress) -> Path:
    from bot.providers.embedded.convert import convert
    from bot.providers.embedded.families import Description

    def read(filename: str) -> Any:
        return json.loads(fetch(repo, filename, cache_dir).read_text("utf-8"))

    # Checked before the large download.
    description = Description(
        read("config.json"), read("tokenizer.json"), read("tokenizer_config.json")
    )
    try:
        sources = [fetch(repo, "model.safetensors", cache_dir, progress)]
    except NotOnHub:  # a larger model comes in several files
        names = sorted(set(read("model.safetensors.index.json")["weight_map"].values()))
        sources = [fetch(repo, name, cache_dir, progress) for name in names]
    target = cached_path(repo, _CONVERTED[description.family.bits], cache_dir)
    partial = target.with_suffix(".part")
    try:
        convert(description, sources, partial, lambda done, total: progress(task, done, total))
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
    for source in sources:
        source.unlink()  # several times the size of the result, and never read again
    return target
