"""From GREENROOM_LOCAL_TRANSCRIPTION_MODEL to a folder that CTranslate2 can load."""

import json
import shutil
from pathlib import Path

from bot.domain.base import Progress
from bot.errors import SetupError
from bot.providers.downloads import NotOnHub, acquire, cached_path, fetch

WEIGHTS = "model.bin"
TOKENIZER = "tokenizer.json"
_CONVERTED = "int8"
FORMS = (
    "Set GREENROOM_LOCAL_TRANSCRIPTION_MODEL to a Whisper model's hub name, such as "
    "openai/whisper-base, or to a folder that holds one for faster-whisper."
)


def on_disk(name: str, cache_dir: Path) -> Path | None:
    if (given := Path(name).expanduser()).is_dir():
        return given
    fetched = cached_path(name, WEIGHTS, cache_dir).parent
    return next((at for at in (fetched / _CONVERTED, fetched) if (at / WEIGHTS).is_file()), None)


def download(repo: str, cache_dir: Path, progress: Progress) -> Path:
    """Blocks while it downloads and converts, which happens once."""
    try:
        config = json.loads(fetch(repo, "config.json", cache_dir).read_bytes())
        if config.get("model_type") == "whisper":
            return _converted(repo, cache_dir, progress)
        if "suppress_ids" not in config:
            raise ValueError("it is not a Whisper model")
        return _ready_made(repo, cache_dir, progress)
    except NotOnHub as error:
        raise SetupError(f"{error} {FORMS}") from error
    except OSError as error:
        raise SetupError(
            f"{repo} could not be prepared in {cache_dir}: {error.strerror or error}. "
            "Make room there, or set GREENROOM_CACHE_DIR to another folder."
        ) from error
    except (ValueError, LookupError, TypeError) as error:
        raise SetupError(f"{repo} cannot be used: {error}. {FORMS}") from error


def _ready_made(repo: str, cache_dir: Path, progress: Progress) -> Path:
    fetch(repo, TOKENIZER, cache_dir)
    try:
        fetch(repo, "vocabulary.txt", cache_dir)
    except NotOnHub:
        fetch(repo, "vocabulary.json", cache_dir)
    return fetch(repo, WEIGHTS, cache_dir, progress).parent  # last: it marks the folder as whole


def _converted(repo: str, cache_dir: Path, progress: Progress) -> Path:
    from bot.providers.speech.whisper_convert import convert

    target = cached_path(repo, _CONVERTED, cache_dir)
    task = f"Preparing {repo.rpartition('/')[2]}"
    with acquire(target, task, progress):
        if not (target / WEIGHTS).is_file():
            fetch(repo, "generation_config.json", cache_dir)
            fetch(repo, TOKENIZER, cache_dir)
            source = fetch(repo, "model.safetensors", cache_dir, progress)
            progress(task, 0, None)
            partial = target.with_suffix(".part")
            for folder in (partial, target):
                shutil.rmtree(folder, ignore_errors=True)
            partial.mkdir()
            convert(source.parent, partial)
            partial.replace(target)
            source.unlink()  # four times the size of the result, and never read again
    progress(task, 1, 1)
    return target
