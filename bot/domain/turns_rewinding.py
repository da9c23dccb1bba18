"""What one undo takes back."""

from collections.abc import Sequence

from bot.domain.names import listed
from bot.domain.turns import SEATS, UNPROMPTED, Kind, Turn

QUOTED = 70


def undone(path: Sequence[Turn]) -> Sequence[Turn]:
    """The last post with every reply to it, or the last other action. Empty at the first scene."""
    if not path[-1].spoken:
        return path[-1:]
    for at in reversed(range(len(path))):
        turn = path[at]
        if turn.kind is Kind.POST or (turn.kind is Kind.REPLY and turn.field == UNPROMPTED):
            return path[at - 1 :] if at and path[at - 1].field == SEATS else path[at:]
    return ()


def unanswered(path: Sequence[Turn]) -> list[Turn]:
    """The posts since a character last spoke, oldest first."""
    posts: list[Turn] = []
    for turn in path:
        if turn.by_character:
            posts = []
        elif turn.kind is Kind.POST and (turn.text or turn.direction):
            posts.append(turn)
    return posts


def pictures_since(path: Sequence[Turn], turn: Turn) -> list[Turn]:
    return [each for each in path if each.depth > turn.depth and each.kind is Kind.PICTURE]


def describe_run(turns: Sequence[Turn]) -> str:
    """Its first turn, and any change that was made between a post and its reply."""
    first, *rest = [turn for turn in turns if turn.field != SEATS] or turns[:1]
    return listed([describe(first), *(describe(turn) for turn in rest if not turn.spoken)])


def describe(turn: Turn) -> str:
    """A turn in a few words, for a player."""
    words = " ".join((turn.text or turn.direction).replace("*", "").split())
    words = words if len(words) <= QUOTED else f"{words[: QUOTED - 1].rstrip()}…"
    match turn.kind:
        case Kind.CHANGE | Kind.EDIT if not (words or turn.speaker):
            return "a change by someone who has been erased"
        case Kind.CHANGE:
            return words
        case Kind.EDIT:
            return f"setting {turn.field.replace('_', ' ')} to “{words}”"
        case Kind.MEMORY:
            return "a memory added by hand"
        case Kind.PICTURE:
            return f"“{words.rstrip('.')}”" if words else "a deleted picture"
    return f"{turn.speaker}’s “{words}”" if words else "a deleted message"
