"""What the long-running commands share."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from bot.errors import SetupError, StorageError
from bot.settings import Settings
from bot.store.db.open import make_private_folder

log = logging.getLogger(__name__)


@contextmanager
def sole_use(
    data_dir: Path,
    command: str,
    remedy: str = "Stop it, or give this one its own GREENROOM_DATA_DIR.",
) -> Iterator[None]:
    """The system frees the lock when its process ends, however it ends."""
    make_private_folder(data_dir)
    try:
        held = FileLock(data_dir / "running.lock").acquire(blocking=False)
    except Timeout:
        raise SetupError(
            f"`greenroom {command}` is already running on the data in {data_dir}. {remedy}"
        ) from None
    except OSError as error:
        raise StorageError(
            f"Cannot write in {data_dir}: {error.strerror}. Check GREENROOM_DATA_DIR."
        ) from None
    with held:
        yield


def mention_embedded_model(settings: Settings) -> None:
    if settings.uses_embedded_model:
        log.warning(
            "Using the small embedded model. A larger one writes far better: "
            "run `greenroom setup`, or set OPENAI_BASE_URL, OPENAI_API_KEY and GREENROOM_MODEL."
        )
