"""Summaries in levels: each tells a fixed run of beats, so none drifts and any can be remade."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

RUN = 4  # how many of one level make one of the next


class Span(NamedTuple):
    level: int
    beat: int  # the last one

    @property
    def beats(self) -> range:
        return range(self.beat + 1 - RUN**self.level, self.beat + 1)

    @property
    def parts(self) -> list["Span"]:
        size = RUN ** (self.level - 1)
        return [Span(self.level - 1, beat) for beat in self.beats[size - 1 :: size]]

    def holds(self, other: "Span") -> bool:
        return other.level <= self.level and other.beat in self.beats


@dataclass(frozen=True)
class Summary:
    span: Span
    turn_id: int  # the last one
    first_depth: int
    depth: int
    text: str


def top_level(beats: int) -> int:
    level = 0
    while RUN ** (level + 1) <= beats:
        level += 1
    return level


def spans_of(beats: int) -> list[Span]:
    """The fewest that cover a story's first so many beats, oldest first."""
    spans, done = [], 0
    while done < beats:
        level = top_level(beats - done)
        done += RUN**level
        spans.append(Span(level, done - 1))
    return spans


def coarsest(summaries: Iterable[Summary]) -> list[Summary]:
    """Those that say something and lie within no other, oldest first."""
    chosen: list[Summary] = []
    for each in sorted(summaries, key=lambda summary: -summary.span.level):
        if each.text and not any(wider.span.holds(each.span) for wider in chosen):
            chosen.append(each)
    return sorted(chosen, key=lambda summary: summary.depth)
