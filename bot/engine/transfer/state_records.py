"""Relationships, world state and summaries, on their way into and out of a story file.

Only the exporter's own relationships leave, and they arrive as the importer's.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

from bot.domain.relationships import Pair, Relationship, Shift
from bot.domain.setups import Character, Setup
from bot.domain.state import Reading, State
from bot.domain.summaries import RUN, Span, Summary
from bot.domain.turns import Turn
from bot.formats.stories.file import SavedReading, SavedRelationship, SavedShift, StoryFile
from bot.store.trees import StoredReading

Names = Mapping[int, str]  # of characters, by catalogue entry


def pack_start(state: State, names: Names, user_id: int) -> tuple[SavedRelationship, ...]:
    return tuple(
        SavedRelationship(
            character=names[bond.pair.character_id], started=bond.started, **dict(bond.as_start)
        )
        for bond in state.relationships
        if bond.pair.user_id == user_id
    )


def pack_reading(stored: StoredReading, names: Names, user_id: int) -> SavedReading:
    reading = Reading.model_validate_json(stored.reading)
    return SavedReading.model_construct(
        skipped=stored.skipped,
        pace=reading.pace,
        may_fall=reading.may_fall,
        happened=reading.happened,
        added=reading.added,
        removed=reading.removed,
        shifts=tuple(
            SavedShift(character=names[each.pair.character_id], **each.model_dump(exclude={"pair"}))
            for each in reading.shifts
            if each.pair.user_id == user_id
        ),
        summaries=tuple(stored.summaries),
    )


@dataclass
class Records:
    start: State
    readings: list[tuple[Turn, str, bool]] = field(default_factory=list)  # as JSON; skipped
    summaries: dict[tuple[int | None, int], Summary] = field(default_factory=dict)  # turn, level


def unpack_records(
    story: StoryFile,
    turns: Mapping[int, Turn],
    setups: Mapping[int, Setup],
    cast: Mapping[str, Character],
) -> Records:
    """A reading counts only on a turn that closes a beat here too."""
    player = setups[turns[story.turns[0].id].setup_id].players[0]
    records = Records(State())
    for saved in story.relationships:
        if character := cast.get(saved.character):
            values = saved.model_dump(exclude={"character"})
            bond = Relationship(pair=Pair.of(player, character.id), **values)
            records.start = records.start.with_relationship(bond)

    before: dict[tuple[int | None, int], int | None] = {}  # the turn that precedes a run of beats
    for each in story.turns:
        last, parent = turns[each.id], None if each.parent is None else turns[each.parent]
        continues = parent is not None and not parent.closes_beat
        before[last.id, 0] = before[last.parent_id, 0] if continues else last.parent_id
        if each.reading is None or not last.closes_beat:
            continue
        # A change of setup ends a beat, whose words were spoken under the old one.
        reading = _reading(each.reading, last, setups[(parent or last).setup_id], cast)
        records.readings.append((last, reading.to_json(), each.reading.skipped))
        first_depth = last.beat_start
        for level, text in enumerate((reading.happened, *each.reading.summaries)):
            if level:
                ends: list[int | None] = [last.id]
                while len(ends) < RUN and (ends[-1], level - 1) in records.summaries:
                    ends.append(before[ends[-1], level - 1])
                oldest = records.summaries.get((ends[-1], level - 1))
                if oldest is None or (last.beat + 1) % RUN**level:
                    break  # it does not tell a whole run; the state worker will make it again
                first_depth, before[last.id, level] = (
                    oldest.first_depth,
                    before[ends[-1], level - 1],
                )
            summary = Summary(Span(level, last.beat), last.id, first_depth, last.depth, text)
            records.summaries[last.id, level] = summary
    return records


def _reading(
    saved: SavedReading, last: Turn, setup: Setup, cast: Mapping[str, Character]
) -> Reading:
    shifts = {}  # one for each character who was there
    for shift in saved.shifts:
        if (character := cast.get(shift.character)) and setup.character(character.id):
            pair = Pair.of(setup.players[0], character.id)
            shifts[pair] = Shift(pair=pair, **shift.model_dump(exclude={"character"}))
    return Reading(
        depth=last.beat_start,
        pace=saved.pace,
        may_fall=saved.may_fall,
        happened=saved.happened,
        added=saved.added,
        removed=saved.removed,
        shifts=tuple(shifts.values()),
    )
