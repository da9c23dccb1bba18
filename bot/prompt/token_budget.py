"""How a request's tokens are shared out."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from bot.domain.chat import clip_tokens, estimate_tokens
from bot.domain.story_settings import Length

REPLY_TOKENS: Mapping[Length, int] = {"short": 160, "medium": 400, "long": 800}
PICTURE_TOKENS = 600  # an allowance for 512 pixels square, since models differ
ITEM_TOKENS = 2  # a bullet and a line break
LEAST_HISTORY = 100  # in a tiny context, the latest post comes before what the story knows
STATE_TOKENS = 200  # kept for it, and it borrows more
MOST_NOTES = 500  # for the state, and again for memories outside the prefix

# Shares of the prompt. Each takes more where the others leave room.
DEFINITION = 0.5
WORDING = 0.35  # a preset's prompts
LORE = 0.25
EXAMPLES = 0.15
INSTRUCTIONS = 0.12
MEMORIES = 0.125  # of the context
RECALLED = 0.125  # of what the definition and the lore leave: about a tenth of the context

RECURSIVE_LORE = 8000  # tokens, or its share; a dense book would fill any context, uncached
# The story's share grows in steps, so that what is cut for it leaves the prefix alone in between.
STORY_STEPS = 20

# A change to the prefix has all that follows read again. In a small prompt that would be at every
# other reply, so there a change makes room for several.
SMALL_PROMPT, LEAST_ROOM = 5000, 1000  # tokens

MARGIN = 1.05  # on a measured scale, since the next prompt is not quite the last
DRIFT = 0.03  # a smaller change of scale is not taken up, as it could move a clipped prefix


@dataclass(frozen=True)
class Shares:
    """Of what the definition, the lore and the instructions leave.

    The history is mostly well short of its share, so the notes have less room kept for them than
    they may take, and borrow the rest. Recalled turns have half of theirs kept.
    """

    state: int
    memories: int
    summaries: int
    recalled: int
    history: int

    @classmethod
    def of(cls, free: int, summaries: int, memories: int, *, trimmed: bool) -> "Shares":
        spare = max(0, free - LEAST_HISTORY)
        state, summaries = min(STATE_TOKENS, spare * 14 // 100), summaries if trimmed else 0
        recalled = int(spare * RECALLED) if trimmed else 0
        history = free - state - memories - summaries - recalled // 2
        return cls(state, memories, summaries, recalled, history)

    @property
    def total(self) -> int:
        return self.state + self.memories + self.summaries + self.history + self.recalled // 2

    def lending(self, history: int) -> "Shares":
        """Once the history is known to take only so much."""
        third = max(0, self.history - history) // 3
        state, memories = (
            max(each, min(MOST_NOTES, each + third)) for each in (self.state, self.memories)
        )
        lent = state + memories - self.state - self.memories
        return replace(self, state=state, memories=memories, history=self.history - lent)


def share_out(
    needs: Mapping[str, int], weights: Mapping[str, float], tokens: int
) -> dict[str, int]:
    """Each gets all that it needs, or else its part, by weight, of what the others leave."""
    given, waiting = {}, sum(weights.values())
    for name in sorted(needs, key=lambda name: needs[name] / weights[name]):
        given[name] = min(needs[name], round(max(0, tokens) * weights[name] / waiting))
        tokens, waiting = tokens - given[name], waiting - weights[name]
    return given


def after_trim(history: int, prompt: int) -> int:
    """Two thirds of its share, and in a small context as little as half."""
    room = LEAST_ROOM if prompt < SMALL_PROMPT else 0
    return max(history // 2, min(history * 2 // 3, history - room))


def summary_tokens(after_definition: int) -> int:
    """Summaries lie in the stable prefix, so their share cannot vary with passing lore."""
    return min(2000, max(0, after_definition - 4 * LEAST_HISTORY) * 11 // 100)


def memory_tokens(context: int, after_definition: int) -> int:
    """The most that memories may take. Going by the context, it holds still as counts drift."""
    return int(min(context * MEMORIES, max(0, after_definition - 4 * LEAST_HISTORY) / 4))


def lasting_tokens(memories: int) -> int:
    """Their part of the prefix. The rest is for new ones, and those that bear on the scene."""
    return max(memories - MOST_NOTES, memories * 2 // 3) if memories > MOST_NOTES else 0


def brief(name: str, context_tokens: int) -> str:
    """For names that our own wording repeats. Only a very long one in a small context is cut."""
    return clip_tokens(name, context_tokens // 100)


def reply_tokens(length: Length, presets: int | None, context: int) -> int:
    """Medium is as long as the preset says."""
    if presets is None or length == "short":
        return min(REPLY_TOKENS[length], context // 5)
    return max(presets, REPLY_TOKENS["long"]) if length == "long" else presets


def prompt_tokens(context: int, spare: int, reply: int, scale: float | None, asked: int = 0) -> int:
    """What the reply leaves, in estimated tokens.

    A preset's length is mostly a ceiling that no reply nears, so at most a fifth is kept for it,
    and less where the model has room to spare.
    A lasting length that was `asked` for in words may have a third.
    """
    kept = min(context // 5, max(reply - spare, min(reply, REPLY_TOKENS["long"])))
    kept = max(kept, min(context // 3, asked - spare))
    return int((context - kept) / _cautious(scale))


def reply_room(context: int, spare: int, prompt: int, scale: float | None) -> int:
    """All that a prompt of so many estimated tokens leaves."""
    least = min(context // 5, REPLY_TOKENS["medium"])
    return max(least, context + spare - math.ceil(prompt * _cautious(scale)))


def _cautious(scale: float | None) -> float:
    return scale * MARGIN if scale else 1


def calibrated(scale: float | None, measured: float | None) -> float | None:
    if measured is None or (scale and abs(measured / scale - 1) <= DRIFT):
        return scale
    return round(measured, 3)


def cost(texts: Iterable[str]) -> int:
    return sum(estimate_tokens(text) + ITEM_TOKENS for text in texts)


def fitting(texts: Iterable[str], tokens: int) -> list[str]:
    """In order, those that fit. One that is too long does not shut out the ones after it."""
    kept = []
    for text in texts:
        if (size := cost([text])) <= tokens:
            kept.append(text)
            tokens -= size
    return kept


def shrink(texts: Mapping[str, str], tokens: int) -> dict[str, str]:
    """Clips the longest until all fit, so that a long description never costs a boundary."""
    shrunk = {}
    shortest_first = sorted(texts, key=lambda name: estimate_tokens(texts[name]))
    for done, name in enumerate(shortest_first):
        shrunk[name] = clip_tokens(texts[name], max(0, tokens) // (len(texts) - done))
        tokens -= estimate_tokens(shrunk[name])
    return shrunk
