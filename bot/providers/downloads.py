"""Files from the model hub.

The hub's client finds them, but the transfer is ours: it has to resume after the process was
killed, and to report to a `Progress`.
"""

import hashlib
import os
import re
import shutil
import time
from contextlib import AbstractContextManager
from pathlib import Path

from filelock import FileLock, Timeout

from bot.domain.base import Progress, no_progress
from bot.errors import SetupError

_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)*")
_SHA256 = re.compile(r"[0-9a-f]{64}")
_ATTEMPTS = 3  # in a row that bring no new byte
_LEAST_TIMEOUT_SECONDS = 30
_LOCK_SECONDS = 6 * 3600


class NotOnHub(SetupError):
    """The hub answered, and does not offer this file."""


def cached_path(repo: str, filename: str, cache_dir: Path) -> Path:
    """Where `fetch` keeps a file. It exists only once it is whole."""
    if repo.count("/") > 1 or not (_NAME.fullmatch(repo) and _NAME.fullmatch(filename)):
        raise SetupError(f"{repo!r} is neither a path that exists nor a hub name like owner/model.")
    return cache_dir / "models" / repo.replace("/", "--") / filename


def fetch(repo: str, filename: str, cache_dir: Path, progress: Progress = no_progress) -> Path:
    """Blocks until the file is in the cache. An exception from `progress` abandons the wait."""
    target = cached_path(repo, filename, cache_dir)
    if target.is_file():
        return target
    task = f"Downloading {repo.rpartition('/')[2]} ({target.name})"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with acquire(target, task, progress):
            if target.is_file():
                progress(task, 1, 1)
            else:
                _download(repo, filename, target, task, progress)
    except OSError as error:
        raise SetupError(
            f"{repo} could not be saved in {cache_dir}: {error.strerror or error}. "
            "Make room there, or set GREENROOM_CACHE_DIR to another folder."
        ) from error
    return target


def acquire(target: Path, task: str, progress: Progress) -> AbstractContextManager[object]:
    """Locks `target` against other processes, reporting `task` for as long as one holds it."""
    lock = FileLock(f"{target}.lock")
    for _ in range(_LOCK_SECONDS):
        try:
            return lock.acquire(timeout=1)
        except Timeout:
            progress(task, 0, None)
    raise SetupError(f"Another process has been writing {target} for hours. Stop it and try again.")


def _download(repo: str, filename: str, target: Path, task: str, progress: Progress) -> None:
    import httpx2
    from huggingface_hub import hf_hub_url

    url = hf_hub_url(repo, filename, endpoint=os.environ.get("HF_ENDPOINT"))
    size, version = _describe(url, repo, filename)
    # Named by version, so that halves of two versions are never joined.
    partial = Path(f"{target}.{hashlib.sha256(version.encode()).hexdigest()[:12]}.part")
    partial.touch()
    if (needed := size - partial.stat().st_size) > shutil.disk_usage(target.parent).free:
        raise OSError(f"it needs {needed / 1e9:.1f} GB more than is free")
    failures = 0
    while (had := partial.stat().st_size) < size:
        progress(task, had, size)
        cause = "the transfer stopped early"
        try:
            _append(url, partial, size, task, progress)
        except httpx2.HTTPError as error:
            cause = type(error).__name__
        if partial.stat().st_size > had:
            failures = 0
        elif (failures := failures + 1) < _ATTEMPTS:
            time.sleep(0.5 * failures)
        else:
            raise SetupError(
                f"The download of {repo} broke off ({cause}). "
                "Check the connection and start again: it will resume."
            )
    if not _is_intact(partial, size, version):
        partial.unlink()
        raise SetupError(f"The download of {repo} arrived damaged. Start again to repeat it.")
    partial.replace(target)
    progress(task, size, size)


def _describe(url: str, repo: str, filename: str) -> tuple[int, str]:
    import httpx2
    from huggingface_hub import constants, get_hf_file_metadata

    try:
        timeout = max(_LEAST_TIMEOUT_SECONDS, constants.HF_HUB_ETAG_TIMEOUT)
        found = get_hf_file_metadata(url, timeout=timeout)
    except (httpx2.HTTPError, OSError) as error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        if status in (401, 403, 404):
            raise NotOnHub(
                f"The model hub does not offer {filename} in {repo} (HTTP {status}). "
                "Check the name; a gated model also needs HF_TOKEN."
            ) from error
        raise SetupError(
            f"{repo} has to be downloaded once, and the model hub cannot be reached "
            f"({status or type(error).__name__}). Check the connection and start again."
        ) from error
    if found.size is None:
        raise SetupError(f"The model hub gave no size for {filename} in {repo}. Try again later.")
    return found.size, found.etag or ""


def _append(url: str, partial: Path, size: int, task: str, progress: Progress) -> None:
    from huggingface_hub import constants, get_session
    from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

    headers = {**build_hf_headers(), "Accept-Encoding": "identity"}
    if start := partial.stat().st_size:
        headers["Range"] = f"bytes={start}-"
    timeout = max(_LEAST_TIMEOUT_SECONDS, constants.HF_HUB_DOWNLOAD_TIMEOUT)
    with get_session().stream(
        "GET", url, headers=headers, timeout=timeout, follow_redirects=True
    ) as response:
        response.raise_for_status()
        with partial.open("ab" if response.status_code == 206 else "wb") as file:
            for block in response.iter_bytes():
                file.write(block)
                if file.tell() >= size:
                    break
                progress(task, file.tell(), size)


def _is_intact(file: Path, size: int, version: str) -> bool:
    if file.stat().st_size != size:
        return False
    if not _SHA256.fullmatch(version):  # the hub versions large files by their hash
        return True
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest() == version
