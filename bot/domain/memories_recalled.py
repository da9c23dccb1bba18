from dataclasses import dataclass


@dataclass(frozen=True)
class Passage:
    """Words from a turn that has left the context window: all of it, or a part of a long one."""

    turn_id: int
    depth: int
    speaker: str
    text: str
    at: float
    score: float
