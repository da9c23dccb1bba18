"""Whom a story that waits for all is waiting for."""

from collections.abc import Sequence

from bot.domain.exchanges import rounds
from bot.domain.turns import Turn

WAITS_MISSED = 2  # after so many, a player is not waited for until they post again


def has_gone_quiet(path: Sequence[Turn], user_id: int, since: float, wait_seconds: int) -> bool:
    """`path` is the latest turns, and `since` is when the player took their seat."""
    missed = 0
    for each in reversed(rounds(path)):
        if any(post.author_id == user_id for post in each.posts):
            return False
        if each.posts and each.replies and each.posts[0].at >= since:
            missed += each.replies[0].at - each.posts[0].at >= wait_seconds
        if missed >= WAITS_MISSED:
            return True
    # The waits that they missed may lie further back than these turns reach.
    return path[0].depth > 0 and path[0].at >= since
