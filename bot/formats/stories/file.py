"""Greenroom's own story file, as docs/players/story-files.md describes it.

It names characters and worlds and holds none of their text. It holds no user's id.
"""

import json
from typing import Annotated, Final

from pydantic import Field

from bot.domain.base_value import Value
from bot.domain.setups_personas import MAX_DESCRIPTION
from bot.domain.timelines import StorySettings
from bot.domain.turns import Kind
from bot.formats.stories.file_story_pictures import SavedPicture
from bot.formats.stories.file_story_records import Name, SavedReading, SavedRelationship

FORMAT: Final = "greenroom-story"
VERSION: Final = 2
WITHOUT_PICTURES: Final = 1  # such a file is still written so that earlier releases can read it

MAX_TURNS = 100_000
MAX_TURN_TEXT = 40_000
MAX_CAST = 8
MAX_TIMELINES = 200
MAX_CHECKPOINTS = 5_000
LATEST = 32_503_680_000  # the year 3000; past it, a time is not in seconds

Text = Annotated[str, Field(max_length=MAX_TURN_TEXT)]


class Named(Value):
    """A character or a world, to be found in the importer's catalogue."""

    name: Name
    version: str = ""  # its content hash


class SavedPersona(Value):
    name: Name
    description: str = Field(default="", max_length=MAX_DESCRIPTION)


class SavedSetup(Value):
    cast: tuple[Named, ...] = Field(min_length=1, max_length=MAX_CAST)
    persona: SavedPersona
    world: Named | None = None
    greeting: int | None = Field(default=None, ge=0)
    standing_note: Text = ""


class SavedTurn(Value):
    id: int  # means nothing outside the file
    parent: int | None = None
    kind: Kind
    speaker: Name = ""
    character: Name = ""
    text: Text = ""
    direction: Text = ""
    field: Name = ""
    at: float | None = Field(default=None, ge=0, le=LATEST)
    recallable: bool = True
    setup: SavedSetup | None = None  # it holds from this turn on
    reading: SavedReading | None = None
    picture: SavedPicture | None = None  # a picture turn without one has only its description


class SavedCheckpoint(Value):
    name: Name
    turn: int
    automatic: bool = False


class SavedTimeline(Value):
    title: str
    head: int
    settings: StorySettings = StorySettings()


class StoryFile(Value):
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
    version = VERSION if any(t.kind is Kind.PICTURE for t in story.turns) else WITHOUT_PICTURES
    parts = [f'"format": "{FORMAT}"', f'"version": {version}']
    for key, items in story:
        dumped = (item.model_dump(mode="json", exclude_defaults=True) for item in items)
        lines = ",".join(f"\n  {json.dumps(each, ensure_ascii=False)}" for each in dumped)
        parts.append(f'"{key}": [{lines}\n]')
    return ("{\n" + ",\n".join(parts) + "\n}\n").encode()
