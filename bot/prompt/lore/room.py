"""Which of the entries that fired go into so many tokens."""

from collections.abc import Iterable
from dataclasses import replace

from bot.domain.chat import MESSAGE_TOKENS, clip_tokens, estimate_tokens
from bot.domain.lore import Position
from bot.prompt.lore.entries import FiredLore

NOTE_TOKENS = MESSAGE_TOKENS + 3  # in the chat, an entry is a message, in brackets
LINE_TOKENS = 1
LEAST_PART = 200  # tokens; less of an entry would tell the model nothing


def size(entry: FiredLore) -> int:
    if entry.position is Position.OUTLET:
        return 0  # it counts as part of the text that names it
    around = NOTE_TOKENS if entry.position is Position.IN_CHAT else LINE_TOKENS
    return estimate_tokens(entry.text) + around


def fit(
    entries: Iterable[FiredLore], tokens: int, *, least_part: int | None = None
) -> list[FiredLore]:
    """By their claims, but one that would take half the room waits for the smaller ones.

    If `least_part` tokens are still free, the first that did not fit is sent in part.
    """
    sized = [(entry, size(entry)) for entry in entries]
    sized.sort(key=lambda pair: (2 * pair[1] > tokens, pair[0].claim))
    kept, left_out = [], []
    for entry, needed in sized:
        if needed <= max(tokens, 0):
            kept.append(entry)
            tokens -= needed
        else:
            left_out.append(entry)
    if left_out and least_part is not None and tokens >= least_part:
        first = min(left_out, key=lambda entry: entry.claim)
        kept.append(replace(first, text=clip_tokens(first.text, tokens - NOTE_TOKENS)))
    return kept
