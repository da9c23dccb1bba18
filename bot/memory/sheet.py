"""A run of turns in columns, one row for each part of a turn, ready to be scored at once."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from bot.memory import words
from bot.providers.embeddings import Vectors
from bot.store.indexing import Said

# Raise it when parts, terms, rows or the embedded text change: indexes are then rebuilt.
FORMAT = 1

_ROW = np.dtype(
    [
        ("turn_id", "<i8"),
        ("at", "<f8"),
        ("depth", "<i4"),
        ("part", "<i4"),
        ("speaker", "<u4"),
        ("term_count", "<i4"),
        ("asks", "?"),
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
                asks = "?" in part or "？" in part
                rows.append(
                    (turn.id, turn.at, turn.depth, number, speaker, len(found), asks, False)
                )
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
        packed = io.BytesIO()
        for column in (self.rows.view(np.uint8), self.terms, self.vectors.astype(np.float16)):
            np.save(packed, column)
        return packed.getvalue()

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        file = io.BytesIO(packed)
        return cls(np.load(file).view(_ROW), np.load(file), np.load(file))


def embedded_texts(turn: Said) -> list[str]:
    return [f"{turn.speaker}: {part}" for part in words.parts(turn.text)]
