from collections.abc import Iterable

from bot.domain.safety.checks import asks_if_ai, shows_distress, takes_leave
from bot.prompt.wording import render


def care_note(posts: Iterable[str]) -> str:
    """Blank unless a post calls for it: a small model that is told of AI brings it up unasked."""
    posts = list(posts)
    return render(
        "care",
        distress=any(map(shows_distress, posts)),
        asks_if_ai=any(map(asks_if_ai, posts)),
        leaving=any(map(takes_leave, posts)),
    )
