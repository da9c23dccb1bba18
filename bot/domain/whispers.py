"""Telling whispers from the rest of a path, and knowing one again after it has been moved."""

from collections.abc import Iterable, Sequence

from bot.domain.turns import Turn


def is_unseen(turn: Turn) -> bool:
    """A whisper, or the change of players that may come in with one."""
    return turn.is_private or turn.changes_seats


def is_anothers(turn: Turn, user_id: int) -> bool:
    return turn.is_private and turn.author_id != user_id


def copy_of(turn: Turn, among: Iterable[Turn]) -> Turn | None:
    """The turn itself, or what stands for it after a rewind that kept it."""
    return next((each for each in among if _key(each) == _key(turn)), None)


def _key(turn: Turn) -> tuple[object, ...]:
    return turn.kind, turn.author_id, turn.at, turn.text


def only_unseen_after(path: Sequence[Turn], turn: Turn) -> list[Turn] | None:
    """What follows a turn of the path. None if the scene has moved on from it."""
    after = [each for each in path if each.depth > turn.depth]
    on_path = any(each.id == turn.id for each in path)
    return after if on_path and all(map(is_unseen, after)) else None


def last_for(path: Sequence[Turn], user_id: int) -> Turn:
    """The last turn, to one who knows nothing of others' whispers."""
    known = (t for t in reversed(path) if not (t.changes_seats or is_anothers(t, user_id)))
    return next(known, path[0])
