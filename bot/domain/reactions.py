"""Reactions in a chat: when a character may give one, and those that it is given.

The model has no tag for it. A reply that is one emoji is shown as a reaction where `may_react`
allows, and is otherwise a message like any other, so there is nothing that could leak.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import regex

from bot.domain.base import HOUR
from bot.domain.safety.ai_questions import asks_if_ai
from bot.domain.safety.checks import shows_distress, stated_age
from bot.domain.turns import Turn, unanswered

REPLIES_BETWEEN = 4  # in words, before the next reaction
LONGEST_POST = 80  # characters; more deserves words
LONGEST_SILENCE = 6 * HOUR  # and so does somebody who is back after longer
TURNS_READ = 16

_EMOJI = regex.compile(r"(?=[\p{Extended_Pictographic}\p{Regional_Indicator}]|.\uFE0F?\u20E3)\X")
_ASKS = regex.compile(
    r"""[?？؟¿❓] | [吗嗎呢か까]\W*\Z
    | (?:\A|[.,!\n])\W{0,9}(?:(?:so|and|but|ok|okay|hey|wait|um|btw|lol)\W{1,3})?
      (?: wh(?:at|o|y|en|ere|ich)|how|wyd|wbu|hbu|wdym|is|are|am|do|does|did|can|could|would|will
        | should|shall|have\ (?:you|u)|any\w*|thoughts
        | (?:(?:you|u)\ (?:still\ )?|still\ )(?:ok|okay|there|here|up|awake|around|good|free)
        | tell|say|explain|remind|give|show|please|pls|guess|go\ on
        | he+y+|hi+|hello|yo|sup|gm|(?:good\ )?morning )(?:'?s)?\b""",
    regex.VERBOSE | regex.IGNORECASE,
)
_TROUBLED = regex.compile(
    r"""\b(?: sad|upset|cry(?:ing)?|cried|depress\w*|anxi\w+|panic\w*|scared|afraid|lonely|alone
        | terrified|nervous|worried|stressed|overwhelmed|miserable
        | hurts?|pain|sick|hospital|cancer|die[ds]?|dying|dead|death|funeral|passed\ away|miscarr\w+
        | fired|dumped|broke\ up|failed|hate|awful|terrible|horrible|worst|hopeless|worthless
        | abus\w+|unsafe|hit\ me|help|stop|not\ (?:ok|okay|fine|good|great|well)|give\ up
        | can['’]?t\ (?:do|go|take|cope|sleep)|(?:bad|rough)\ day )\b
    | :'?-?\( | [😢😭😞😔😟😥😰😨💔☹🙁]""",
    regex.VERBOSE | regex.IGNORECASE,
)


@dataclass(frozen=True)
class Reaction:
    """A player's, to what a character said."""

    turn_id: int
    user_id: int
    emoji: str  # a server's own is :its_name:
    at: float
    piece: int = 0  # which of the turn's messages, from 0
    pieces: int = 0  # of how many; 0 if it was not sent in pieces


def is_emoji(text: str) -> bool:
    """Whether it is one, and nothing else."""
    return len(text) <= 16 and bool(_EMOJI.fullmatch(text))


def qualified(emoji: str) -> str:
    """Models leave off the mark that makes an emoji of a symbol such as a heart."""
    return emoji + "\ufe0f" * bool(regex.fullmatch(r"\P{Emoji_Presentation}", emoji))


def is_grave(said: Sequence[Turn]) -> bool:
    """Whether a post that waits for an answer is of trouble, or a matter of safety."""
    return any(
        _TROUBLED.search(post.text)
        or shows_distress(post.text)
        or asks_if_ai(post.text)
        or stated_age(post.text)
        for post in unanswered(said[-TURNS_READ:])
    )


def asks_something(said: Sequence[Turn]) -> bool:
    """With a question, a request or a greeting."""
    return any(_ASKS.search(post.text) for post in unanswered(said[-TURNS_READ:]))


def reacted_lately(said: Sequence[Turn]) -> bool:
    replies = [turn for turn in said if turn.by_character]
    return any(is_emoji(turn.text) for turn in replies[-REPLIES_BETWEEN:])


def may_react(said: Sequence[Turn]) -> bool:
    """`said` is the conversation up to the reply."""
    posts, recent = unanswered(said[-TURNS_READ:]), said[-TURNS_READ:]
    if not posts or said[-1] != posts[-1] or sum(len(post.text) for post in posts) > LONGEST_POST:
        return False
    before = [turn.at for turn in recent if turn.depth < posts[0].depth]
    return not (
        any(post.direction or post.is_roll for post in posts)
        or (before and posts[-1].at - before[-1] > LONGEST_SILENCE)
        or reacted_lately(said)
        or asks_something(said)
        or is_grave(said)
        or any(shows_distress(turn.text) for turn in recent if turn.by_player)
    )
