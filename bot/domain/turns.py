"""The tree of turns. Whatever a turn inherits is fixed from its ancestry when it is made."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import assert_never

from bot.domain.base import Value, new_id
from bot.domain.names import listed
from bot.domain.safety.ratings import Rating
from bot.domain.setups import Setup
from bot.domain.unofficial import without_links

MAX_POST = 8000
BEAT_TURNS = 4  # a reply closes a beat of at least this many turns
LONGEST_BEAT = 12
MAX_UNREAD_BEATS = 25  # of more unread beats than this, the older ones are skipped

# Values of `field` on turns other than EDITs.
UNPROMPTED = "unprompted"  # a reply that answers no post
FIRST = "first:"  # followed by a reason: one that no player asked for either
JOINS_IN = "joins in"  # nor for this, which takes up a channel's talk
ROLL = "roll"  # a post that is a roll of dice
SEATS = "seats"  # a change of players, made as the post after it came in

QUOTED = 70


class Kind(StrEnum):
    OPENING = "opening"  # the first scene
    POST = "post"  # a player's words, their direction, or both
    REPLY = "reply"
    CHANGE = "change"  # a new setup; the text tells players what changed
    EDIT = "edit"  # state set by hand
    MEMORY = "memory"  # a memory added by hand
    PICTURE = "picture"  # a player has the moment drawn; the text describes the picture
    WHISPER = "whisper"  # a player's, to one character or one other player
    PRIVATE_REPLY = "private reply"  # a character's answer to one; its author is the whisperer

    @property
    def traits(self) -> "Traits":
        return _TRAITS[self]


@dataclass(frozen=True, kw_only=True)
class Traits:
    """What the rest of the code asks of a kind of turn. A new kind needs a row in `_TRAITS`."""

    spoken: bool = False  # it is part of the conversation, not an act upon the story
    by_player: bool = False  # their words, which characters answer
    by_character: bool = False
    shown: bool = False  # the bot posts it under a character's name
    in_prompt: bool = False  # a character is given it as history
    recallable: bool = False
    exported: bool = False  # to the pages that are for reading; a story file holds every kind
    # At once, so that the words of one beat have one setup, and with it one set of witnesses.
    closes_beat: bool = False
    # It changes nothing: no record is made from it, and takes and a pending reply look past it.
    incidental: bool = False
    # Only its author and its listener may be given it. It is not spoken, so nothing is made of it.
    private: bool = False


_WORDS = Traits(spoken=True, in_prompt=True, recallable=True, exported=True)
_TRAITS = {
    Kind.OPENING: replace(_WORDS, by_character=True, shown=True),
    Kind.POST: replace(_WORDS, by_player=True),
    Kind.REPLY: replace(_WORDS, by_character=True, shown=True),
    Kind.CHANGE: Traits(closes_beat=True, exported=True),
    Kind.EDIT: Traits(closes_beat=True),
    Kind.MEMORY: Traits(),
    Kind.PICTURE: Traits(shown=True, in_prompt=True, exported=True, incidental=True),
    Kind.WHISPER: Traits(in_prompt=True, exported=True, private=True),
    Kind.PRIVATE_REPLY: Traits(in_prompt=True, exported=True, private=True),
}
assert _TRAITS.keys() == set(Kind), "Every kind of turn needs its traits."


class Carried(Value):
    """What the prompt builder hands down the path, so that it rewinds with the story."""

    messages: int = 0
    replies: int = 0
    window_start: int = 0  # the depth of the oldest turn still in the prompt
    story_steps: int = 0  # how much of the prompt the story has come to need
    token_scale: float | None = None  # the model's tokens for each estimated one, as last measured
    lore_timers: dict[int, dict[str, int]] = {}  # by character
    variables: dict[str, str] = {}


@dataclass(frozen=True)
class TurnContent:
    """A turn that has no place in the tree yet."""

    kind: Kind
    speaker: str
    text: str
    at: float
    author_id: int | None = None
    direction: str = ""
    field: str = ""  # of an EDIT: what `text` is the new value of
    character_id: int | None = None  # who speaks or is whispered to, or whom an act concerns
    for_model: str = ""  # as in a turn
    to_player: int | None = None


@dataclass(frozen=True)
class Turn:
    id: int
    story_id: int
    parent_id: int | None
    depth: int
    kind: Kind
    speaker: str
    text: str  # blank once deleted
    direction: str
    field: str  # read it through `is_roll` and the other properties
    author_id: int | None
    character_id: int | None
    setup_id: int
    beat: int  # counted from 0 along the path
    beat_start: int  # the depth of that beat's first turn
    closes_beat: bool
    carried: Carried
    at: float
    # A character's words with their hidden comments, where they have any. No player may see it.
    for_model: str = ""
    to_player: int | None = None  # of a whisper that is not to a character

    @property
    def as_prompted(self) -> str:
        return self.for_model or self.text

    @property
    def content(self) -> TurnContent:
        """What it says, to be placed elsewhere in the tree."""
        said = (self.kind, self.speaker, self.text, self.at, self.author_id, self.direction)
        return TurnContent(*said, self.field, self.character_id, self.for_model, self.to_player)

    @property
    def by_player(self) -> bool:
        return self.kind.traits.by_player

    @property
    def by_character(self) -> bool:
        return self.kind.traits.by_character

    @property
    def spoken(self) -> bool:
        return self.kind.traits.spoken

    @property
    def is_private(self) -> bool:
        return self.kind.traits.private

    def is_between(self, user_id: int) -> bool:
        """Whether that user is at either end of a private turn."""
        return user_id in (self.author_id, self.to_player)

    def heard_by(self, setup: Setup) -> str:
        """The name of a private turn's listener, in the turn's own setup."""
        if self.kind is Kind.PRIVATE_REPLY:
            found = setup.player(self.author_id)
            return found.name if found else "a player"
        listener = setup.character(self.character_id) or setup.player(self.to_player)
        return listener.name if listener else "another player"

    @property
    def is_roll(self) -> bool:
        return self.field == ROLL

    @property
    def is_unprompted(self) -> bool:
        return self.kind is Kind.REPLY and (
            self.field in (UNPROMPTED, JOINS_IN) or bool(self.reason)
        )

    @property
    def joins_in(self) -> bool:
        return self.kind is Kind.REPLY and self.field == JOINS_IN

    @property
    def reason(self) -> str:
        """Names why a character wrote first. Blank for any other turn."""
        return self.field if self.kind is Kind.REPLY and self.field.startswith(FIRST) else ""

    @property
    def changes_seats(self) -> bool:
        return self.field == SEATS

    @property
    def edited_field(self) -> str:
        """What an EDIT sets. Blank for any other turn."""
        return self.field if self.kind is Kind.EDIT else ""


@dataclass(frozen=True)
class Drawing:
    """What a picture turn shows."""

    jpeg: bytes = field(repr=False)
    rating: Rating  # what it was drawn under; it is shown under no lower one
    caveat: str = ""  # names those who were drawn without their anchors


def first_turn(
    story_id: int, setup_id: int, content: TurnContent, carried: Carried | None = None
) -> Turn:
    return _place(content, story_id, None, 0, setup_id, 0, 0, carried or Carried())


def next_turn(
    parent: Turn,
    content: TurnContent,
    *,
    setup_id: int | None = None,
    carried: Carried | None = None,
) -> Turn:
    depth = parent.depth + 1
    beat, start = parent.beat, parent.beat_start
    if parent.closes_beat:
        beat, start = beat + 1, depth
    setup_id, carried = setup_id or parent.setup_id, carried or parent.carried
    return _place(content, parent.story_id, parent.id, depth, setup_id, beat, start, carried)


def _place(
    content: TurnContent,
    story_id: int,
    parent_id: int | None,
    depth: int,
    setup_id: int,
    beat: int,
    beat_start: int,
    carried: Carried,
) -> Turn:
    length = depth - beat_start + 1
    traits = content.kind.traits
    # Or the last exchange before a silence, often the one with the news, would stay unread.
    enough = BEAT_TURNS - content.field.startswith(FIRST)
    return Turn(
        id=new_id(),
        story_id=story_id,
        parent_id=parent_id,
        depth=depth,
        kind=content.kind,
        speaker=content.speaker,
        text=content.text,
        direction=content.direction,
        field=content.field,
        author_id=content.author_id,
        character_id=content.character_id,
        setup_id=setup_id,
        beat=beat,
        beat_start=beat_start,
        closes_beat=(
            traits.closes_beat
            or (traits.by_character and length >= enough)
            or length >= LONGEST_BEAT
        ),
        carried=carried.but(
            messages=carried.messages + traits.spoken,
            replies=carried.replies + traits.by_character,
        ),
        at=content.at,
        for_model=content.for_model,
        to_player=content.to_player,
    )


def undone(path: Sequence[Turn]) -> Sequence[Turn]:
    """What one undo takes back: the last post with its replies, or the last other action.

    A whisper goes with its private reply. Empty at the first scene.
    """
    last = len(path) - 1
    if path[last].is_private:
        return _with_seats(path, last - (last > 0 and _answers(path[last], path[last - 1])))
    if not path[last].spoken:
        return path[last:]
    for at in reversed(range(len(path))):
        if path[at].by_player or path[at].is_unprompted:
            return _with_seats(path, at)
    return ()


def _with_seats(path: Sequence[Turn], at: int) -> Sequence[Turn]:
    return path[at - 1 :] if at and path[at - 1].changes_seats else path[at:]


def _answers(reply: Turn, whisper: Turn) -> bool:
    between = (reply.author_id, reply.character_id) == (whisper.author_id, whisper.character_id)
    return between and (reply.kind, whisper.kind) == (Kind.PRIVATE_REPLY, Kind.WHISPER)


def unanswered(path: Sequence[Turn]) -> list[Turn]:
    """The posts since a character last spoke, oldest first."""
    posts: list[Turn] = []
    for turn in path:
        if turn.by_character:
            posts = []
        elif turn.by_player and (turn.text or turn.direction):
            posts.append(turn)
    return posts


def pictures_since(path: Sequence[Turn], turn: Turn) -> list[Turn]:
    return [each for each in path if each.depth > turn.depth and each.kind is Kind.PICTURE]


def describe_run(turns: Sequence[Turn]) -> str:
    """Its first turn, and any change that was made between a post and its reply."""
    first, *rest = [turn for turn in turns if not turn.changes_seats] or turns[:1]
    rest = [turn for turn in rest if not (turn.spoken or turn.kind is Kind.PRIVATE_REPLY)]
    return listed([describe(turn) for turn in (first, *rest)])


def describe(turn: Turn) -> str:
    """A turn in a few words, for a player."""
    words = " ".join((turn.text or turn.direction).replace("*", "").split())
    words = words if len(words) <= QUOTED else f"{words[: QUOTED - 1].rstrip()}…"
    words = without_links(words) if turn.by_character else words  # it may be an unofficial one
    match turn.kind:
        case Kind.CHANGE | Kind.EDIT if not (words or turn.speaker):
            return "a change by someone who has been erased"
        case Kind.CHANGE:
            return words
        case Kind.EDIT:
            return f"setting {turn.edited_field.replace('_', ' ')} to “{words}”"
        case Kind.MEMORY:
            return "a memory added by hand"
        case Kind.WHISPER | Kind.PRIVATE_REPLY:
            return "a whisper"
        case Kind.PICTURE:
            return f"“{words.rstrip('.')}”" if words else "a deleted picture"
        case Kind.OPENING | Kind.POST | Kind.REPLY:
            return f"{turn.speaker}’s “{words}”" if words else "a deleted message"
        case _:
            assert_never(turn.kind)
