"""A sheet, with the statistics that every query of it needs. Each is worked out on first use."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from bot.providers.embeddings import Vectors
from bot.recall.corpus import Sheet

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

    def counts(self, terms: Sequence[int], limit: int) -> Column:
        """How often each term (down) is in each row (across), for the rarest that occur."""
        ordered, rows = self._postings
        wanted = np.array(terms, np.uint32)
        firsts, lasts = ordered.searchsorted(wanted), ordered.searchsorted(wanted, "right")
        found = [rows[first:last] for first, last in zip(firsts, lasts, strict=True)]
        found = sorted(filter(len, found), key=len)[:limit]
        counts = np.zeros((len(found), len(self)), np.float32)
        for at, holders in enumerate(found):
            np.add.at(counts[at], holders, np.float32(1))
        return counts

    @cached_property
    def _postings(self) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
        rows = np.repeat(np.arange(len(self), dtype=np.uint64), self.rows["term_count"])
        pairs = np.sort(self.sheet.terms.astype(np.uint64) << np.uint64(32) | rows)
        return (pairs >> np.uint64(32)).astype(np.uint32), pairs.astype(np.uint32)

    def _news(self) -> Column:
        """How many terms each row is the first to use."""
        ordered, rows = self._postings
        firsts = rows[np.diff(ordered, prepend=0) != 0]
        return np.bincount(firsts, minlength=len(self)).astype(np.float32)

    def cosines(self, vector: Vectors) -> Column:
        # Not `@`: BLAS would wake a thread for each core, and wait for any that is busy.
        return np.asarray(np.einsum("ij,j->i", self.sheet.vectors, vector))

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
    def traits(self) -> dict[str, Column]:
        """What makes a row worth recalling, whatever is asked."""
        return {
            "length": self._for_speaker(np.log1p(self.lengths)),
            "new words": self._for_speaker(np.log1p(self._news())),
            "names and numbers": self._for_speaker(np.log1p(self.rows["specifics"])),
            "ends in a question": self.rows["ends_asking"].astype(np.float32),
        }

    def _for_speaker(self, values: Column) -> Column:
        """Less the speaker's average, since characters write far more than players."""
        _, speaker = np.unique(self.rows["speaker"], return_inverse=True)
        means = np.bincount(speaker, values) / np.bincount(speaker)
        return np.asarray(values - means[speaker], np.float32)
