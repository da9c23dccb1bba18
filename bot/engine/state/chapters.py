"""The line in the thread that marks a new chapter, a break or its mending."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from bot.domain.base import HOUR
from bot.domain.relationships import Relationship
from bot.domain.state import Beat, Reading, State
from bot.engine.notices import Seldom
from bot.engine.surface import Surface
from bot.errors import GreenroomError
from bot.store import timelines, turns
from bot.store.db.interface import Database


@dataclass(frozen=True)
class Turned:
    before: Relationship
    after: Relationship

    @property
    def rose(self) -> bool:
        return self.after.chapter > self.before.chapter

    def line(self, character: str, player: str) -> str:
        """Blank if it is no news. It holds no reason or value, which are that player's alone."""
        before, after, both = self.before, self.after, f"{character} and {player}"
        if after.betrayed > before.betrayed:
            return f"💔 Something has broken between {both}. It will take a long time to mend."
        if after.mending and not before.mending:
            return f"💔 {player} has hurt {character}. It will take time to mend."
        if before.mending and not after.mending:
            return f"🌱 {character} is ready to give {player} another chance."
        if self.rose:
            return f"📖 Chapter {after.chapter} begins for {both}: {after.chapter_name}."
        if after.chapter < before.chapter and not after.mending:
            return f"📖 {both} have drifted back to chapter {after.chapter}: {after.chapter_name}."
        return ""


def turns_taken(state: State, reading: Reading) -> Iterator[Turned]:
    """Counted from each pair's start, which is no news."""
    after = reading.applied_to(state)
    for shift in reading.shifts:
        before = state.relationship(shift.pair).begun(shift.start)
        yield Turned(before, after.relationship(shift.pair))


class ChapterLines:
    def __init__(self, db: Database, surface: Surface) -> None:
        self._db = db
        self._surface = surface
        self._in_channels = Seldom(HOUR)

    async def announce(self, beat: Beat, turned: Sequence[Turned]) -> None:
        lines = []
        for each in turned:
            pair = each.after.pair
            character, player = (
                beat.setup.character(pair.character_id),
                beat.setup.player(pair.user_id),
            )
            if character and player and (line := each.line(character.name, player.name)):
                lines.append(line)
        with suppress(GreenroomError):  # /story status shows it all the same
            for line in lines:
                async with self._db.read() as tx:
                    timeline = await timelines.get(tx, beat.timeline.id)
                    stands = await turns.is_on_path(tx, timeline.id, beat.last)
                if not (timeline.place and stands):
                    return
                if not timeline.binding or self._in_channels.allows(timeline.id):
                    await self._surface.tell(timeline, line)
