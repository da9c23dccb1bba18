from typing import Protocol


class Progress(Protocol):
    """Hears how slow set-up is going. It may be called from any thread."""

    def __call__(self, task: str, done: int, total: int | None) -> None:
        """`total` is None while unknown; the task has ended when `done` reaches it."""


def no_progress(task: str, done: int, total: int | None) -> None:
    pass
