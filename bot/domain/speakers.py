"""Decides which characters answer, with no model call."""

import math
import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from bot.domain.addressing import addressed
from bot.domain.cards import Card
from bot.domain.exchanges import MONOLOGUE

MAX_SPEAKERS = 3  # in one round of replies
DEFAULT_TALKATIVENESS = 0.5
PATIENCE = 3  # times the size of the cast: after so many replies, a quiet character is due

Post = tuple[str, int | None]  # its text, and the character that it is a Discord reply to


@dataclass(frozen=True)
class Contender:
    id: int
    names: Sequence[str]
    talkativeness: float = DEFAULT_TALKATIVENESS  # 0 to 1; at 0 it speaks only when asked
    quiet_for: int = 0  # replies since it last spoke


def choose_speakers(
    cast: Sequence[Contender], posts: Sequence[Post], seed: int, partners: Sequence[int] = ()
) -> tuple[int, ...]:
    """Those replied to, then those addressed. Failing both, the writers' `partners` carry on."""
    if len(cast) == 1:
        return (cast[0].id,)
    if asked := _asked(cast, posts):
        return asked[:MAX_SPEAKERS]
    if not (going_on := _present(cast, partners)[:MAX_SPEAKERS]):
        return (_volunteer(cast, seed).id,) if cast else ()
    others = [each for each in cast if each.id not in going_on]
    willing = [each for each in others if each.talkativeness > 0]
    if willing and len(going_on) == 1 and all(each.quiet_for >= MONOLOGUE for each in others):
        return (*going_on, _volunteer(willing, seed).id)
    return going_on


def is_addressed(cast: Sequence[Contender], posts: Sequence[Post]) -> bool:
    return bool(_asked(cast, posts))


def follow_ups(
    reply_text: str, cast: Sequence[Contender], spoken: Sequence[int], waiting: Sequence[int]
) -> tuple[int, ...]:
    """Who is still to speak in this round. `spoken` includes the author of `reply_text`."""
    due = _present(cast, [*waiting, *_addressed(reply_text, cast)])
    room = max(MAX_SPEAKERS - len(spoken), len(_present(cast, waiting)))
    return tuple(each for each in due if each not in spoken)[:room]


def talkativeness_of(card: Card) -> float:
    """SillyTavern's setting, which it writes as a number or as a string."""
    try:
        given = card.unread["extensions"]["talkativeness"]
        value = float(given)
    except (KeyError, TypeError, ValueError, OverflowError):
        return DEFAULT_TALKATIVENESS
    if isinstance(given, bool) or not math.isfinite(value):
        return DEFAULT_TALKATIVENESS
    return min(max(value, 0.0), 1.0)


def _asked(cast: Sequence[Contender], posts: Sequence[Post]) -> tuple[int, ...]:
    replied_to = [character for _, character in posts if character is not None]
    named = [character for text, _ in posts for character in _addressed(text, cast)]
    return _present(cast, replied_to + named)


def _addressed(text: str, cast: Sequence[Contender]) -> list[int]:
    # "Everyone" keeps this order, so in a large cast it is not always the same three who answer.
    eager_first = sorted(cast, key=lambda each: -each.talkativeness * (1 + each.quiet_for))
    return addressed(text, {each.id: each.names for each in eager_first})


def _present(cast: Sequence[Contender], ids: Iterable[int]) -> tuple[int, ...]:
    present = {each.id for each in cast}
    return tuple(each for each in dict.fromkeys(ids) if each in present)


def _volunteer(cast: Sequence[Contender], seed: int) -> Contender:
    willing = [each for each in cast if each.talkativeness > 0]
    quietest = max(willing or cast, key=lambda each: each.quiet_for)
    if not willing or quietest.quiet_for >= PATIENCE * len(cast):
        return quietest
    weights = [each.talkativeness * (1 + each.quiet_for) for each in willing]
    return random.Random(seed).choices(willing, weights)[0]
