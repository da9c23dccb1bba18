"""Which parts of a story are one player's. Export, erasure and forgetting agree on it."""

from collections.abc import Sequence
from typing import NamedTuple

from bot.domain.setups import Persona, Setup
from bot.domain.turns import Kind, Turn
from bot.domain.writing_first import source_of
from bot.store import editors, turns
from bot.store.db.interface import Database, Reader
from bot.tasks import slices


class _After(NamedTuple):
    """How things stand after a turn."""

    asked: bool = False  # the latest run of posts holds one of theirs
    answered: bool = False  # a character has answered that run
    setup_id: int | None = None


class Footprint:
    def __init__(self, story_id: int, user_id: int) -> None:
        self.story_id, self.user_id = story_id, user_id
        self.story: list[Turn] = []  # every turn of every branch, oldest first
        self.setups: dict[int, Setup] = {}
        self.theirs: set[int] = set()  # their own turns, the replies to them, and their rewrites
        # For each turn from their arrival on: the depth at which they last acted, or arrived.
        self.acted_at: dict[int, int] = {}
        self.notes_in: dict[int | None, set[str]] = {}  # by setup, the standing notes that they set
        self._after: dict[int | None, _After] = {}

    @classmethod
    async def of(cls, db: Database, story_id: int, user_id: int) -> "Footprint":
        found = cls(story_id, user_id)
        async with db.read() as tx:
            turn_ids = await turns.ids_after(tx, story_id, 0)
        async for some in slices(turn_ids):
            async with db.read() as tx:
                await found._read(tx, some)
        return found

    async def catch_up(self, tx: Reader) -> list[Turn]:
        """Takes in the turns that have been written since, and returns them."""
        return await self._read(tx, await turns.ids_after(tx, self.story_id, self.newest_id))

    @property
    def newest_id(self) -> int:
        return self.story[-1].id if self.story else 0

    @property
    def personas(self) -> set[Persona]:
        players = (setup.player(self.user_id) for setup in self.setups.values())
        return {persona for each in players if each for persona in each.personas}

    @property
    def notes(self) -> set[str]:
        return {note for notes in self.notes_in.values() for note in notes}

    @property
    def founded(self) -> bool:
        return bool(self.story) and self.story[0].id in self.acted_at

    @property
    def alone(self) -> bool:
        """Whether nobody else has ever played in it."""
        return all(p.user_id == self.user_id for s in self.setups.values() for p in s.players)

    def seated_at(self, turn: Turn) -> bool:
        return self.setups[turn.setup_id].player(self.user_id) is not None

    async def _read(self, tx: Reader, turn_ids: Sequence[int]) -> list[Turn]:
        read = sorted(await turns.get_many(tx, turn_ids), key=lambda turn: turn.id)
        if lacking := {turn.setup_id for turn in read} - self.setups.keys():
            self.setups |= await turns.setups(tx, list(lacking))
        edited = await editors.edited_by(tx, self.user_id, turn_ids)
        for turn in read:
            self._add(turn, edited=turn.id in edited)
        return read

    def _add(self, turn: Turn, *, edited: bool) -> None:
        asked, answered, setup_before = self._after.get(turn.parent_id, _After())
        setup = self.setups[turn.setup_id]
        own, seated = turn.author_id == self.user_id, self.seated_at(turn)
        if turn.by_player:
            asked, answered = own or (asked and not answered), False
        for_them = turn.kind is Kind.REPLY and (asked or (seated and len(setup.players) == 1))
        if own or edited or for_them or source_of(turn.reason) in self.theirs:
            self.theirs.add(turn.id)
        if turn.setup_id not in self.notes_in:
            self._add_notes(turn.setup_id, setup_before, own=own or (seated and not turn.author_id))
        earlier = self.acted_at.get(turn.parent_id or 0)
        if own or edited or (seated and earlier is None):
            self.acted_at[turn.id] = turn.depth
        elif earlier is not None:
            self.acted_at[turn.id] = earlier
        self._after[turn.id] = _After(asked, answered or turn.by_character, turn.setup_id)
        self.story.append(turn)

    def _add_notes(self, setup_id: int, before: int | None, *, own: bool) -> None:
        """A note stays its author's for as long as it stands, whoever changes the others."""
        notes = set(self.setups[setup_id].standing_notes)
        added = notes.difference(self.setups[before].standing_notes if before else ())
        kept = notes.intersection(self.notes_in.get(before, ()))
        self.notes_in[setup_id] = kept | added if own else kept
