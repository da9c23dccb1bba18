"""What a sequel is given of a story before it."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.domain.state import State
from bot.domain.summaries import Summary
from bot.domain.turns import Turn


@dataclass(frozen=True)
class Earlier:
    """As one character knows it."""

    summaries: Sequence[Summary]
    ending: Sequence[Turn]
    state: State
    whispers: Sequence[Turn] = ()  # between it and the player; only for its own replies


def carried_on(state: State, earlier: Sequence[Earlier]) -> State:
    """With what the earlier stories, oldest first, leave to it."""
    left = State()
    for each in earlier:
        left = each.state.after(left)
    return state.after(left) if earlier else state
