"""A sheet, with the statistics that every query of it needs. Each is worked out on first use."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from bot.memory.sheet import Sheet
from bot.providers.embeddings import Vectors

Column = NDArray[np.float32]

SITTING_GAP_SECONDS = 3 * 3600
LONGEST_SITTING = 48  # rows; a longer one is counted as several


class Corpus:
    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self.rows = sheet.rows
        self.lengths: Column = sheet.rows["term_count"].astype(np.float32)
        self.embedded: NDArray[np.bool_] = sheet.rows["embedded"].copy()
        self.size_in_bytes = sheet.vectors.nbytes + 2 * (sheet.terms.nbytes + sheet.rows.nbytes)

    def __len__(self) -> int:
        return len(self.rows)

    def counts(self, terms: Sequence[int]) -> Column:
        """How often each term (down) is in each row (across)."""
        ordered, rows = self._postings
        counts = np.zeros((len(terms), len(self)), np.float32)
        wanted = np.array(terms, np.uint32)
        spans = zip(
            ordered.searchsorted(wanted), ordered.searchsorted(wanted, "right"), strict=True
        )
        for at, (first, last) in enumerate(spans):
            np.add.at(counts[at], rows[first:last], np.float32(1))
        return counts

    @cached_property
    def _postings(self) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
        rows = np.repeat(np.arange(len(self), dtype=np.uint64), self.rows["term_count"])
        pairs = np.sort(self.sheet.terms.astype(np.uint64) << np.uint64(32) | rows)
        return (pairs >> np.uint64(32)).astype(np.uint32), pairs.astype(np.uint32)

    def cosines(self, query: Vectors) -> tuple[Column, Column]:
        """Plain, and centred on the story's mean, which takes out what all its turns share."""
        plain = _dot(self.sheet.vectors, query)
        mean, along_mean, norms = self._centre
        centred = (plain - along_mean - query @ mean + mean @ mean) / norms
        centred /= max(float(np.linalg.norm(query - mean)), 1e-3)
        return plain, np.where(self.embedded, centred, np.float32(0))

    @cached_property
    def _centre(self) -> tuple[Vectors, Column, Column]:
        # The added rows keep the mean of a very short story from cancelling its few vectors.
        mean = self.sheet.vectors.sum(axis=0) / np.float32(self.embedded.sum() + 8)
        along_mean = _dot(self.sheet.vectors, mean)
        return mean, along_mean, np.sqrt(np.maximum(1 - 2 * along_mean + mean @ mean, 1e-4))

    @cached_property
    def speakers(self) -> frozenset[int]:
        return frozenset(np.unique(self.rows["speaker"]).tolist())

    @cached_property
    def sitting_starts(self) -> NDArray[np.intp]:
        at = self.rows["at"]
        opens = np.diff(at, prepend=-np.inf) > SITTING_GAP_SECONDS
        row = np.arange(len(self))
        since_opening = row - np.maximum.accumulate(np.where(opens, row, 0))
        return np.flatnonzero(since_opening % LONGEST_SITTING == 0)

    def over_sitting(self, by_sitting: Column) -> Column:
        """Gives each row the value of its sitting."""
        return np.repeat(by_sitting, np.diff(self.sitting_starts, append=len(self)))

    @cached_property
    def fullness(self) -> Column:
        """Length, judged within each speaker: characters write far more than players."""
        logs = np.log1p(self.lengths)
        _, speaker = np.unique(self.rows["speaker"], return_inverse=True)
        means = np.bincount(speaker, logs) / np.bincount(speaker)
        return np.asarray(logs - means[speaker], np.float32)


def _dot(vectors: Vectors, one: Vectors) -> Column:
    # Not `@`: BLAS would wake a thread for each core, and wait for any that is busy.
    return np.asarray(np.einsum("ij,j->i", vectors, one))
