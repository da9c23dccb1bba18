"""What the model is told in a chat: how much to write, the time, and the players' reactions."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from bot.domain import reactions
from bot.domain.base import HOUR
from bot.domain.chat import Message
from bot.domain.local_time import local, real_span
from bot.domain.pieces import pieces_of_turn
from bot.domain.safety.filter import judge
from bot.domain.turns import Turn, unanswered
from bot.prompt.render import render
from bot.prompt.story import Story

FEW_WORDS, ONE_LINE, MOST_WORDS = 3, 15, 150
FEW_TOKENS, LINE_TOKENS = 100, 250  # ceilings, for a model that would run on
NOTICED_PAUSE, MARKED_PAUSE = 10 * 60, HOUR
REACTIONS_TOLD, REACTIONS_LAST = 5, 3  # how many, and for how many of the character's replies

# A word, or about as much of a script that has no spaces.
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[\u0e00-\u0eff]{1,5}|[^\s\u3040-\u9fff\u0e00-\u0eff]+")


@dataclass(frozen=True)
class Texting:
    """What the posts that are being answered call for."""

    words: int  # about as many as the reply should have. 0: it answers no post
    may_react: bool
    needs_words: bool  # an emoji would be no answer
    reacted_lately: bool

    @property
    def is_few(self) -> bool:
        return 0 < self.words <= FEW_WORDS

    @property
    def is_line(self) -> bool:
        return self.words <= ONE_LINE

    @property
    def most_tokens(self) -> int | None:
        return FEW_TOKENS if self.is_few else LINE_TOKENS if self.is_line else None


def texting_in(story: Story) -> Texting | None:
    if story.settings.style != "chat" or story.aloud:
        return None
    if story.occasion or story.joins_in:  # it answers no post
        return Texting(words=0, may_react=False, needs_words=True, reacted_lately=False)
    said = story.conversation
    posts = unanswered(said[-reactions.TURNS_READ :])
    words = sum(len(_WORD.findall(post.text)) for post in posts)
    grave, asks = reactions.is_grave(said), reactions.asks_something(said)
    if grave or asks or (posts and _pause(story) > reactions.LONGEST_SILENCE):
        words = max(words, 2 * ONE_LINE if grave else ONE_LINE)
    wanted = story.retake or story.hint or story.settings.length == "long"
    return Texting(
        words=min(words, MOST_WORDS),
        may_react=not (wanted or story.privately or story.other_characters)
        and reactions.may_react(said),
        needs_words=grave or asks,
        reacted_lately=reactions.reacted_lately(said),
    )


def chat_notes(story: Story, names: dict[str, str]) -> str:
    """They change with each reply, so they stand near the end."""
    if story.settings.style != "chat":
        return ""
    zone = story.settings.timezone
    pause = 0 if story.joins_in or story.occasion else _pause(story)  # their directions tell it
    return render(
        "chat_notes",
        **names,
        alone=len(story.players) == 1,
        now=local(story.now, zone),
        zoned=bool(zone),
        in_channel=story.in_channel,
        pause=real_span(pause) if pause >= NOTICED_PAUSE else "",
        away=real_span(_away(story)),
        answers=bool(unanswered(story.conversation)),
        reactions=list(_reactions(story))[-REACTIONS_TOLD:],
    )


def with_pauses(story: Story, turns: Sequence[Turn], messages: Sequence[Message]) -> list[Message]:
    """Each mark is made from stored times alone, so the history reads the same in every request."""
    marked = list(messages)
    if story.settings.style == "chat":
        for at, (before, turn) in enumerate(pairwise(turns), 1):
            if mark := _mark(story, before, turn):
                marked[at] = replace(marked[at], content=f"{mark}\n{marked[at].content}")
    return marked


def without_first_pause(
    story: Story, turns: Sequence[Turn], start: int, history: Sequence[Message]
) -> Sequence[Message]:
    """After a trim, since the next request will not know what came before the window."""
    cut = next(((a, b) for a, b in pairwise(turns) if a.depth < start <= b.depth), None)
    if story.settings.style != "chat" or not (cut and (mark := _mark(story, *cut))):
        return history
    first, *rest = history
    return [replace(first, content=first.content.removeprefix(f"{mark}\n")), *rest]


def _pause(story: Story) -> float:
    """Before the posts that are being answered, or else until now. An import may lack times."""
    said = story.conversation
    posts = unanswered(said)
    earlier = [turn.at for turn in said if not posts or turn.depth < posts[0].depth]
    return (posts[0].at if posts else story.now) - earlier[-1] if earlier and earlier[-1] else 0


def _away(story: Story) -> float:
    """Since the post before those being answered, if the character wrote first in between."""
    said = story.conversation
    if not (posts := unanswered(said)):
        return 0
    earlier = [turn for turn in said if turn.depth < posts[0].depth]
    last = next((turn for turn in reversed(earlier) if turn.by_player), None)
    return posts[0].at - last.at if last and last.at and earlier[-1].reason else 0


def _mark(story: Story, before: Turn, turn: Turn) -> str:
    if not (turn.by_player and before.at and turn.at - before.at >= MARKED_PAUSE):
        return ""
    zone = story.settings.timezone
    when = local(turn.at, zone) if zone else None
    return render("chat_pause", pause=real_span(turn.at - before.at), when=when)


def _reactions(story: Story) -> Iterator[dict[str, object]]:
    own = {turn.id: turn for turn in story.conversation if story.is_own(turn)}
    latest = [turn.at for turn in own.values()][-REACTIONS_LAST:]
    for each in story.reactions:
        turn, player = own.get(each.turn_id), story.setup.player(each.user_id)
        if not (turn and player and (len(own) < REACTIONS_LAST or each.at >= latest[0])):
            continue
        if judge(each.emoji.replace("_", " "), story.rules):  # whoever made it chose its name
            continue
        pieces = pieces_of_turn(turn) if each.pieces else []
        yield {
            "name": player.name,
            "emoji": each.emoji,
            "to": pieces[each.piece] if each.piece < each.pieces == len(pieces) else turn.text,
            "is_new": each.at >= latest[-1],
        }
