"""Which parts of a story are one player's. Export and erasure agree on it."""

import asyncio
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass

from bot.domain.personas import Persona
from bot.domain.setups import Setup
from bot.domain.turns import Kind, Turn
from bot.store import editors, trees
from bot.store.sql import Reader


@dataclass(frozen=True)
class Tree:
    turns: Sequence[Turn]  # parents come first
    setups: Mapping[int, Setup]
    edits: Set[tuple[int, int]]  # a character's turn, and a user who rewrote it

    @classmethod
    async def of(cls, tx: Reader, story_id: int) -> "Tree":
        turns, setups = await trees.all_turns(tx, story_id), await trees.setups(tx, story_id)
        edits = await editors.of_story(tx, story_id)

        def parsed() -> "Tree":
            read = {key: Setup.model_validate_json(each) for key, each in setups.items()}
            return cls(list(turns), read, edits)

        return await asyncio.to_thread(parsed)


@dataclass(frozen=True)
class Footprint:
    turns: frozenset[int]  # their own, the replies to them, and those that they rewrote
    personas: frozenset[Persona]
    notes: frozenset[str]  # standing notes that they set
    first_depth: int | None  # from here on the story knows of them
    alone: bool  # nobody else has ever played in it


def footprint(tree: Tree, user_id: int) -> Footprint:
    theirs: set[int] = set()
    notes: set[str] = set()
    depths: list[int] = []
    # After each turn: whether the latest run of posts holds one of theirs, whether a character
    # has answered that run, and the standing note.
    after: dict[int | None, tuple[bool, bool, str]] = {None: (False, False, "")}
    for turn in tree.turns:
        (asked, answered, note), setup = after[turn.parent_id], tree.setups[turn.setup_id]
        own, seated = turn.author_id == user_id, setup.player(user_id) is not None
        if turn.kind is Kind.POST:
            asked, answered = own or (asked and not answered), False
        answered |= turn.by_character
        if own or (turn.kind is Kind.REPLY and (asked or (seated and len(setup.players) == 1))):
            theirs.add(turn.id)
        if edited := (turn.id, user_id) in tree.edits:
            theirs.add(turn.id)
        if setup.standing_note not in ("", note) and (own or (seated and not turn.author_id)):
            notes.add(setup.standing_note)
        if own or seated or edited:
            depths.append(turn.depth)
        after[turn.id] = asked, answered, setup.standing_note
    players = {player for setup in tree.setups.values() for player in setup.players}
    return Footprint(
        frozenset(theirs),
        frozenset(each.persona for each in players if each.user_id == user_id),
        frozenset(notes),
        min(depths, default=None),
        alone=all(each.user_id == user_id for each in players),
    )
