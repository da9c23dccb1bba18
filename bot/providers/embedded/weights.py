"""From GREENROOM_LOCAL_MODEL to a GGUF file on disk."""

import json
from pathlib import Path
from typing import Any

from bot.domain.progress import Progress
from bot.errors import SetupError
from bot.providers.downloads import acquire, cached_path, fetch

_FORMS = (
    "Set GREENROOM_LOCAL_MODEL to a GGUF file, to one on the model hub (owner/model/file.gguf), "
    "or to a SmolLM2 Instruct model's hub name."
)


def find_weights(name: str, cache_dir: Path, progress: Progress) -> Path:
    """Blocks while it downloads and converts, which happens once."""
    path = Path(name).expanduser()
    if path.is_file():
        return _checked(path.absolute())
    parts = name.split("/")
    on_hub = len(parts) > 1 and parts[0] not in ("", ".", "..", "~") and not Path(parts[0]).exists()
    if on_hub and len(parts) > 2 and name.endswith(".gguf"):
        return _checked(fetch("/".join(parts[:2]), "/".join(parts[2:]), cache_dir, progress))
    if on_hub and len(parts) == 2 and not name.endswith(".gguf"):
        return _converted(name, cache_dir, progress)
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
    target = cached_path(repo, "model-q8_0.gguf", cache_dir)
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
