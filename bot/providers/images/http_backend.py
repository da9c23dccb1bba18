"""What every kind of picture server offers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from bot.domain.budgets_metering import Usage

OnProgress = Callable[[str], None]


@dataclass(frozen=True)
class Drawn:
    data: bytes  # not yet known to be a picture
    usage: Usage | None = None


class Backend(Protocol):
    model: str  # the name that it is priced under
    max_references: int

    async def draw(
        self, prompt: str, references: Sequence[bytes], on_progress: OnProgress
    ) -> Drawn:
        """From text alone if there are no references. Raises `Failure`."""

    async def check(self) -> str:
        """Says what it found at the server, without drawing. Raises `Failure`."""
