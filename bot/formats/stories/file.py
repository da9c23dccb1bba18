"""Greenroom's own story file: its records, their limits, and how it is written."""

import base64
import io
import json
from typing import Annotated, Final

from PIL import Image
from pydantic import AfterValidator, Field

from bot.domain.arcs import Arc, Chapter, Measure, Start
from bot.domain.base import Value
from bot.domain.cards import MAX_APPEARANCE
from bot.domain.relationships import MAX_STEPS, TurningPoint
from bot.domain.safety.ratings import Rating
from bot.domain.setups import MAX_DESCRIPTION
from bot.domain.state import ITEMS_KEPT
from bot.domain.story_settings import Pace, StorySettings
from bot.domain.turns import Drawing, Kind
from bot.errors import BadFile
from bot.formats.documents import clean, one_line, printable

FORMAT: Final = "greenroom-story"
VERSION: Final = 3
# A file has the lowest version that holds its kinds of turn, so that earlier releases can read it.
_SINCE_VERSION = {Kind.PICTURE: 2, Kind.WHISPER: 3, Kind.PRIVATE_REPLY: 3}

MAX_TURNS = 100_000
MAX_TURN_TEXT = 40_000
MAX_VARIABLES = 4000
LONGEST_VARIABLE = 100  # characters; a longer one is a card's own text, which a file never holds
MAX_CAST = 8
MAX_TIMELINES = 200
MAX_CHECKPOINTS = 5_000
_MAX_ITEMS = max(ITEMS_KEPT.values())
LATEST = 32_503_680_000  # the year 3000; past it, a time is not in seconds

LONGEST_SIDE = 1536
MAX_PICTURES = 200  # in one file
MAX_ENCODED_PICTURE = 4_000_000  # characters
MAX_PIXELS = 4096 * 4096
JPEG_QUALITY = 88
DATA_URL = "data:image/jpeg;base64,"


def _world_field(name: str) -> str:
    if name not in ITEMS_KEPT:
        raise ValueError(f"the fields are {', '.join(ITEMS_KEPT)}")
    return name


Text = Annotated[str, Field(max_length=MAX_TURN_TEXT)]
Name = Annotated[str, AfterValidator(one_line)]
Sentence = Annotated[str, Field(max_length=1000), AfterValidator(printable)]
Short = Annotated[str, Field(max_length=LONGEST_VARIABLE), AfterValidator(clean)]
WorldField = Annotated[str, AfterValidator(_world_field)]
Steps = Annotated[int, Field(ge=-MAX_STEPS, le=MAX_STEPS)]


class SavedRelationship(Start):
    """How a character stood with the player at the first scene."""

    character: Name
    warmth: Measure
    trust: Measure
    tension: Measure
    chapter: Chapter
    started: bool = False


class SavedShift(Value):
    character: Name
    warmth: Steps = 0
    trust: Steps = 0
    tension: Steps = 0
    reason: Sentence = ""
    start: Start | None = None
    turning_point: TurningPoint = "none"
    kind: Arc | None = None
    wants: Sentence = ""
    holds_back: Sentence = ""


class SavedReading(Value):
    """What the beat that ends at a turn changed. State is folded again from these."""

    skipped: bool = False
    pace: Pace = "natural"
    may_fall: bool = False
    happened: Sentence = ""
    added: dict[WorldField, Annotated[tuple[Sentence, ...], Field(max_length=_MAX_ITEMS)]] = Field(
        {}
    )
    removed: dict[WorldField, Annotated[tuple[int, ...], Field(max_length=_MAX_ITEMS)]] = Field({})
    shifts: tuple[SavedShift, ...] = Field(default=(), max_length=_MAX_ITEMS)
    # Of the runs of beats that end here, from level 1 up.
    summaries: tuple[Annotated[str, Field(max_length=4000)], ...] = Field((), max_length=_MAX_ITEMS)


class SavedPicture(Value):
    jpeg: str = Field(max_length=MAX_ENCODED_PICTURE, repr=False)  # in Base64
    rating: Rating = "general"
    caveat: Sentence = ""

    @classmethod
    def of(cls, drawing: Drawing) -> "SavedPicture":
        encoded = base64.b64encode(drawing.jpeg).decode()
        return cls.model_construct(jpeg=encoded, rating=drawing.rating, caveat=drawing.caveat)

    def drawing(self) -> Drawing:
        try:
            data = base64.b64decode(self.jpeg, validate=True)
        except ValueError:
            raise BadFile("The picture is not in Base64.") from None
        return Drawing(as_jpeg(data), self.rating, self.caveat)


class Named(Value):
    """A character or a world, to be found in the importer's catalogue."""

    name: Name
    version: str = ""  # its content hash


class SavedPersona(Value):
    name: Name
    description: str = Field(default="", max_length=MAX_DESCRIPTION)
    appearance: str = Field(default="", max_length=MAX_APPEARANCE)


class SavedSetup(Value):
    cast: tuple[Named, ...] = Field(min_length=1, max_length=MAX_CAST)
    persona: SavedPersona
    world: Named | None = None
    lorebook: Named | None = None  # the player's own
    greeting: int | None = Field(default=None, ge=0)
    standing_note: Text = ""


class SavedTurn(Value):
    id: int  # means nothing outside the file
    parent: int | None = None
    kind: Kind
    speaker: Name = ""
    character: Name = ""
    to: Name = ""  # who heard a whisper or a private reply
    text: Text = ""
    direction: Text = ""
    field: Name = ""
    at: float | None = Field(default=None, ge=0, le=LATEST)
    recallable: bool = True
    setup: SavedSetup | None = None  # it holds from this turn on
    reading: SavedReading | None = None
    picture: SavedPicture | None = None  # a picture turn without one has only its description
    # They hold from this turn on.
    variables: dict[Short, Short] | None = Field(None, max_length=MAX_VARIABLES)


class SavedCheckpoint(Value):
    name: Name
    turn: int
    automatic: bool = False


class SavedTimeline(Value):
    title: str
    head: int
    settings: StorySettings = StorySettings()


class StoryFile(Value):
    """The whole file, as docs/players/story-files.md describes it.

    It names characters and worlds and holds none of their text. It holds no user's id.
    """

    timelines: tuple[SavedTimeline, ...] = Field(min_length=1, max_length=MAX_TIMELINES)
    checkpoints: tuple[SavedCheckpoint, ...] = Field(default=(), max_length=MAX_CHECKPOINTS)
    relationships: tuple[SavedRelationship, ...] = Field(default=(), max_length=MAX_CAST)
    turns: tuple[SavedTurn, ...] = Field(min_length=1, max_length=MAX_TURNS)  # parents first

    @property
    def setups(self) -> list[SavedSetup]:
        return [turn.setup for turn in self.turns if turn.setup]

    @property
    def path_turns(self) -> int:
        """The turns along each timeline, added up."""
        depths: dict[int | None, int] = {None: -1}
        for turn in self.turns:
            depths[turn.id] = depths[turn.parent] + 1
        return sum(depths[timeline.head] for timeline in self.timelines)

    def path(self) -> list[SavedTurn]:
        """The turns of the first timeline, which is the one that was exported."""
        by_id = {turn.id: turn for turn in self.turns}
        path = [by_id[self.timelines[0].head]]
        while (parent := path[-1].parent) is not None:
            path.append(by_id[parent])
        return path[::-1]


def write_story(story: StoryFile) -> bytes:
    """One item a line, so that a person can read, mend and compare it."""
    version = max(_SINCE_VERSION.get(turn.kind, 1) for turn in story.turns)
    parts = [f'"format": "{FORMAT}"', f'"version": {version}']
    for key, items in story:
        dumped = (item.model_dump(mode="json", exclude_defaults=True) for item in items)
        lines = ",".join(f"\n  {json.dumps(each, ensure_ascii=False)}" for each in dumped)
        parts.append(f'"{key}": [{lines}\n]')
    return ("{\n" + ",\n".join(parts) + "\n}\n").encode()


def as_jpeg(data: bytes, side: int = LONGEST_SIDE) -> bytes:
    """Only the pixels are kept: generators write their prompt and graph into the file."""
    try:
        with Image.open(io.BytesIO(data), formats=("JPEG", "PNG")) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            image.thumbnail((side, side), Image.Resampling.LANCZOS)
            flat = Image.new("RGBA", image.size, "white")
            flat.alpha_composite(image.convert("RGBA"))
    except Image.DecompressionBombError:
        raise BadFile(f"The picture has more than {MAX_PIXELS:,} pixels.") from None
    except Exception:  # Pillow's decoders raise errors of many kinds on damaged data
        raise BadFile("The picture is damaged, or is neither a JPEG nor a PNG.") from None
    out = io.BytesIO()
    flat.convert("RGB").save(out, "JPEG", quality=JPEG_QUALITY)
    return out.getvalue()
