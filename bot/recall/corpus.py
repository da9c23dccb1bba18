"""A run of turns in columns, one row for each part of a turn, ready to be scored at once."""

import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from bot.providers.embeddings import Vectors
from bot.recall import words
from bot.recall import words_cues as cues
from bot.store.recall_index import Said

# Raise it when parts, terms, rows or the embedded text change: indexes are then rebuilt.
FORMAT = 2

_HEADER = struct.Struct("<IIQ")
_ROW = np.dtype(
    [
        ("turn_id", "<i8"),
        ("at", "<f8"),
        ("depth", "<i4"),
        ("part", "<i4"),
        ("speaker", "<u4"),
        ("term_count", "<i4"),
        ("specifics", "<u2"),
        ("asks", "?"),
        ("ends_asking", "?"),
        ("tells_time", "?"),
        ("embedded", "?"),
    ],
    align=True,
)


@dataclass(frozen=True)
class Sheet:
    rows: NDArray[Any]
    terms: NDArray[np.uint32]  # those of every row, end to end
    vectors: Vectors  # zero where a row is not `embedded`

    @classmethod
    def of(cls, turns: Sequence[Said], dimensions: int) -> Self:
        rows, terms = [], []
        for turn in turns:
            speaker = words.name_term(turn.speaker)
            for number, part in enumerate(words.parts(turn.text)):
                found = words.terms(part)
                terms += found
                place = (turn.id, turn.at, turn.depth, number, speaker)
                rows.append((*place, len(found), *cues.of(part), False))
        vectors = np.zeros((len(rows), dimensions), np.float32)
        return cls(np.array(rows, _ROW), np.array(terms, np.uint32), vectors)

    @classmethod
    def join(cls, sheets: Sequence[Self]) -> Self:
        return cls(
            np.concatenate([sheet.rows for sheet in sheets]),
            np.concatenate([sheet.terms for sheet in sheets]),
            np.concatenate([sheet.vectors for sheet in sheets], dtype=np.float32),
        )

    def before(self, depth: int) -> Self:
        count = int(np.searchsorted(self.rows["depth"], depth))
        rows = self.rows[:count]
        return type(self)(rows, self.terms[: rows["term_count"].sum()], self.vectors[:count])

    def lacking_vectors(self) -> list[int]:
        """The ids of such turns, the latest first."""
        lacking = self.rows[~self.rows["embedded"] & (self.rows["part"] == 0)]
        return [int(turn_id) for turn_id in lacking["turn_id"][::-1]]

    def with_vectors(self, by_turn: Mapping[int, Vectors]) -> Self:
        rows, vectors = self.rows.copy(), self.vectors.copy()
        for at in np.flatnonzero(~rows["embedded"]):
            found = by_turn.get(int(rows["turn_id"][at]))
            if found is not None and (part := rows["part"][at]) < len(found):
                vectors[at], rows["embedded"][at] = found[part], True
        return replace(self, rows=rows, vectors=vectors)

    def pack(self) -> bytes:
        header = _HEADER.pack(len(self.rows), len(self.terms), self.vectors.shape[1])
        columns = (self.rows, self.terms.astype("<u4"), self.vectors.astype("<f2"))
        return b"".join([header, *(column.tobytes() for column in columns)])

    @classmethod
    def unpack(cls, packed: bytes) -> Self | None:
        """A view of `packed`, to be joined before use; None if it is no packed sheet."""
        try:
            count, term_count, dimensions = _HEADER.unpack_from(packed)
            rows = np.frombuffer(packed, _ROW, count, at := _HEADER.size)
            terms = np.frombuffer(packed, "<u4", term_count, at := at + rows.nbytes)
            vectors = np.frombuffer(packed, "<f2", offset=at + terms.nbytes)
            return cls(rows, terms, vectors.reshape(count, dimensions))
        except (ValueError, struct.error):
            return None


def embedded_texts(turn: Said) -> list[str]:
    return words.parts(turn.text)
