"""What a character is told of writing first: now, earlier in the story, and of reminders."""

from collections.abc import Mapping, Sequence
from itertools import takewhile

from bot.domain.chat import MESSAGE_TOKENS, clip_tokens, estimate_tokens
from bot.domain.local_time import local, real_span
from bot.domain.turns import Turn, unanswered
from bot.domain.writing_first import asks_to_start, asks_to_stop, is_reminder
from bot.prompt.render import render
from bot.prompt.story import Story

LATE = 10 * 60
REASON_SHARE = 16  # of the context, at most


def first_note(story: Story, names: Mapping[str, str]) -> str:
    """The direction for a first message, or what a reply may promise."""
    if (occasion := story.occasion) is None:
        return _of_reminders(story, names)
    posts = [turn for turn in story.conversation if turn.by_player]
    since = takewhile(lambda turn: not turn.by_player, reversed(story.conversation))
    reacted_to = {each.turn_id for each in story.reactions}
    player = story.setup.player(occasion.user_id)
    note = render(
        "writing_first",
        **names,
        occasion=occasion,
        text=_reason_told(story),
        whom=player.name if player else names["user"],
        # A channel that nobody has written in has a stand-in, who is no user.
        room=len(story.setup.players) > 1 or not story.setup.players[0].user_id,
        silence=real_span(story.now - posts[-1].at) if posts else "",
        ago=real_span(story.now - occasion.said_at),
        late=story.now - occasion.ready_at > LATE and not story.retake,
        unanswered=sum(bool(turn.reason) and turn.id not in reacted_to for turn in since),
    )
    return " ".join(note.split())


def without_reason(story: Story, closing: str) -> str:
    """For /story prompt, which shows nobody another player's memories."""
    told = _reason_told(story) if len(story.setup.players) > 1 else ""
    return closing.replace(told, "…") if told else closing


def _reason_told(story: Story) -> str:
    text = " ".join(story.occasion.text.split()) if story.occasion else ""
    return clip_tokens(text.rstrip("."), story.context_tokens // REASON_SHARE)


def _of_reminders(story: Story, names: Mapping[str, str]) -> str:
    on = story.settings.writes_first == "on"
    posts = unanswered(story.conversation)
    stops = on and not story.in_channel and any(map(asks_to_stop, posts))
    if not (on or story.reminders or any(map(asks_to_start, posts))):
        return ""
    asked = [
        (each, each.due - story.now, local(each.due, each.zone) if each.zone else None)
        for each in story.reminders
    ]
    wrote = any(turn.reason for turn in story.conversation)
    note = render("reminders", **names, on=on, asked=asked, stops=stops, wrote=wrote)
    return " ".join(note.split())


def marks(turns: Sequence[Turn]) -> dict[int, str]:
    """For the history: what stands before each first message, by its place among the turns."""
    return {
        at: _mark(turn, turns[at - 1] if at else None)
        for at, turn in enumerate(turns)
        if turn.reason
    }


def _mark(turn: Turn, before: Turn | None) -> str:
    return render(
        "wrote_first",
        speaker=turn.speaker,
        again=bool(before and before.reason),
        gap=real_span(turn.at - before.at) if before else "",
        reminder=is_reminder(turn.reason),
    )


def marks_cost(turns: Sequence[Turn]) -> int:
    return sum(estimate_tokens(mark) + 2 * MESSAGE_TOKENS for mark in marks(turns).values())
