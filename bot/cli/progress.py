"""Shows slow set-up on stderr: bars in a terminal, a few plain lines anywhere else."""

import logging
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import rich.progress
from rich.console import Console

from bot.domain.base import Progress

log = logging.getLogger(__name__)

_PLAIN_STEP_PERCENT = 20
# Progress carries no unit, and nothing but bytes is counted in millions.
_BYTES_FROM = 1_000_000


def _size(total: int | None) -> str:
    return f"of {total / 1e6:,.0f} MB" if total and total >= _BYTES_FROM else ""


def _has_ended(done: int, total: int | None) -> bool:
    return total is not None and done >= total


class _Lines:
    def __init__(self, say: Callable[[str], None]) -> None:
        self._say = say
        self._steps: dict[str, int] = {}

    def show(self, task: str, done: int, total: int | None) -> None:
        if _has_ended(done, total):
            if self._steps.pop(task, None) is not None:
                self._say(f"{task}: done")
            return
        percent = 100 * done // total if total else 0
        if (step := percent // _PLAIN_STEP_PERCENT) > self._steps.get(task, -1):
            self._steps[task] = step
            self._say(f"{task}: {percent}% {_size(total)}".rstrip() if total else f"{task}...")

    def close(self) -> None:
        self._steps.clear()


class _Bars:
    """Holds the terminal only while a task is running."""

    def __init__(self, console: Console) -> None:
        self._tasks: dict[str, rich.progress.TaskID] = {}
        self._display = rich.progress.Progress(
            rich.progress.TextColumn("{task.description}", markup=False),
            rich.progress.BarColumn(bar_width=20),
            rich.progress.TaskProgressColumn(),
            rich.progress.TextColumn("{task.fields[size]}"),
            rich.progress.TimeRemainingColumn(compact=True),
            console=console,
            transient=True,
            # Prints go above the bars, unless they are bound for a pipe or a file.
            redirect_stdout=sys.stdout.isatty(),
        )

    def show(self, task: str, done: int, total: int | None) -> None:
        if _has_ended(done, total):
            if task in self._tasks:
                self._display.remove_task(self._tasks.pop(task))
                if not self._tasks:
                    self._display.stop()
        elif task in self._tasks:
            self._display.update(self._tasks[task], completed=done, total=total, size=_size(total))
        else:
            self._tasks[task] = self._display.add_task(
                task, completed=done, total=total, size=_size(total)
            )
            self._display.start()

    def close(self) -> None:
        if self._tasks:
            self._display.stop()


@contextmanager
def terminal_progress(*, logged: bool = False) -> Iterator[Progress]:
    """`logged` is for when stderr must hold nothing but the log."""
    console = Console(stderr=True, highlight=False)
    view = _Bars(console) if console.is_interactive else _Lines(console.out)
    if logged:
        view = _Lines(lambda line: log.info("%s", line, extra={"event": "progress"}))
    lock = threading.Lock()
    closed = False

    def report(task: str, done: int, total: int | None) -> None:
        with lock:
            if not closed:  # a download's thread can outlast the command
                view.show(task, done, total)

    try:
        yield report
    finally:
        with lock:
            closed = True
            view.close()
