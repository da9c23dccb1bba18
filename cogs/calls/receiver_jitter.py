"""Puts one speaker's frames in order, with no delay unless one is missing."""

from typing import NamedTuple

from cogs.calls.codec_rtp import SEQUENCES

GAP_SECONDS = 0.06
MOST_WAITING = 16
LONGEST_LAG = 500  # A frame further behind than this means that the sender started counting anew.


class Released(NamedTuple):
    lost_before: int
    frame: bytes


class _Waiting(NamedTuple):
    arrived: float
    frame: bytes


class JitterBuffer:
    def __init__(self, first_sequence: int) -> None:
        self._next = first_sequence
        self._waiting: dict[int, _Waiting] = {}

    @property
    def deadline(self) -> float | None:
        """When to stop waiting for a missing frame, if one is missing."""
        return min((each.arrived + GAP_SECONDS for each in self._waiting.values()), default=None)

    def wants(self, sequence: int) -> bool:
        """False for a duplicate, and for a frame that comes too late."""
        return sequence not in self._waiting and self._ahead(sequence) < SEQUENCES - LONGEST_LAG

    def add(self, sequence: int, frame: bytes, now: float) -> None:
        if self.wants(sequence):
            self._waiting[sequence] = _Waiting(now, frame)

    def release(self, now: float) -> list[Released]:
        released = []
        while (deadline := self.deadline) is not None:
            sequence = min(self._waiting, key=self._ahead)
            lost = self._ahead(sequence)
            if lost and now < deadline and len(self._waiting) <= MOST_WAITING:
                break
            released.append(Released(lost, self._waiting.pop(sequence).frame))
            self._next = sequence + 1
        return released

    def _ahead(self, sequence: int) -> int:
        return (sequence - self._next) % SEQUENCES
