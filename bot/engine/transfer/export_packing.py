"""From stored turns to a story file. Only what is copied here can leave."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from bot.domain.images import Drawing
from bot.domain.setups import Setup
from bot.domain.state import State
from bot.domain.state_edits import RELATIONSHIP_FIELDS
from bot.domain.turns import Kind, Turn
from bot.engine.transfer.records import pack_reading, pack_start
from bot.engine.transfer.visibility_sight import Sight
from bot.formats.stories.file import (
    Named,
    SavedCheckpoint,
    SavedPersona,
    SavedSetup,
    SavedTimeline,
    SavedTurn,
    StoryFile,
)
from bot.formats.stories.file_story_pictures import SavedPicture
from bot.store.trees import Pinned, StoredReading


@dataclass(frozen=True)
class Stored:
    sight: Sight
    turns: Iterable[Turn]
    setups: Mapping[int, str]
    versions: Sequence[Pinned]
    unrecallable: set[int]
    start: State
    readings: Mapping[int, StoredReading]


def pack(stored: Stored, user_id: int) -> StoryFile:
    """Built unchecked: a story too large to import can still be taken out."""
    turns = _in_sight(stored)
    # Readings and summaries retell what came before them.
    readings = {} if stored.sight.withheld else stored.readings
    numbers = {turn_id: number for number, turn_id in enumerate(turns)}
    names = {each.entry_id: each.name for each in stored.versions}  # the latest of each
    named = {v.id: Named(name=names[v.entry_id], version=v.hash) for v in stored.versions}

    def saved(turn: Turn) -> SavedTurn:
        parent = turns.get(stored.sight.links[turn.id].parent_id or 0)
        setup = None
        if parent is None or parent.setup_id != turn.setup_id:
            setup = _setup(Setup.model_validate_json(stored.setups[turn.setup_id]), named, user_id)
        personal = turn.kind is Kind.MEMORY or turn.field in RELATIONSHIP_FIELDS
        reading = readings.get(turn.id)
        return SavedTurn.model_construct(
            id=numbers[turn.id],
            parent=numbers[parent.id] if parent else None,
            kind=turn.kind,
            speaker=turn.speaker,
            character=names.get(turn.character_id or 0, ""),
            text="" if personal and turn.author_id != user_id else turn.text,
            direction=turn.direction,
            field=turn.field,
            at=round(turn.at, 3),
            recallable=turn.id not in stored.unrecallable,
            setup=setup,
            reading=pack_reading(reading, names, user_id) if reading else None,
        )

    return StoryFile.model_construct(
        timelines=tuple(
            SavedTimeline(title=each.title, head=numbers[each.head_id], settings=each.settings)
            for each in stored.sight.timelines
        ),
        checkpoints=tuple(
            SavedCheckpoint(name=each.name, turn=numbers[each.turn_id], automatic=not each.saved_by)
            for each in reversed(stored.sight.checkpoints)
        ),
        relationships=pack_start(stored.start, names, user_id),
        turns=tuple(map(saved, turns.values())),
    )


def _in_sight(stored: Stored) -> dict[int, Turn]:
    turns = {turn.id: turn for turn in stored.turns if turn.id in stored.sight.links}
    root, *rest = turns.values()
    if root.id in stored.sight.withheld:  # a file must begin with one
        setup_id = rest[0].setup_id if rest else root.setup_id
        turns[root.id] = replace(root, text="", speaker="", character_id=None, setup_id=setup_id)
    return turns


def with_pictures(story: StoryFile, seen: Sight, drawings: Mapping[int, Drawing]) -> StoryFile:
    """The file's turns are those in sight, in the same order."""
    return story.but(
        turns=tuple(
            turn.but(picture=SavedPicture.of(drawings[turn_id])) if turn_id in drawings else turn
            for turn_id, turn in zip(seen.links, story.turns, strict=True)
        )
    )


def _setup(setup: Setup, named: Mapping[int, Named], user_id: int) -> SavedSetup:
    own = setup.player(user_id)
    return SavedSetup.model_construct(
        cast=tuple(named[each.version] for each in setup.cast),
        persona=SavedPersona(
            name=(own or setup.players[0]).name, description=own.persona.description if own else ""
        ),
        world=named[setup.world_version] if setup.world_version else None,
        greeting=setup.greeting,
        standing_note=setup.standing_note,
    )
