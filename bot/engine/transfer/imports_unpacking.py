"""From a story file to turns. Ids, depths, beats and witnesses are all worked out afresh."""

import time
from dataclasses import dataclass, field

from bot.domain.base import new_id
from bot.domain.images import Drawing
from bot.domain.setups import Setup
from bot.domain.turns import Kind, Line, Turn, first_turn, next_turn
from bot.engine.transfer.imports_casting import Casting
from bot.errors import BadFile
from bot.formats.files import check_count
from bot.formats.stories.file import SavedSetup, StoryFile
from bot.formats.stories.file_story_pictures import MAX_PICTURES


@dataclass
class Tree:
    turns: dict[int, Turn] = field(default_factory=dict)  # by their ids in the file
    setups: dict[int, Setup] = field(default_factory=dict)
    unrecallable: list[int] = field(default_factory=list)
    drawings: dict[int, Drawing] = field(default_factory=dict)  # by turn


def unpack(story: StoryFile, casting: Casting, user_id: int) -> Tree:
    tree, story_id, now = Tree(), new_id(), time.time()
    cast = casting.by_name
    check_count(sum(each.picture is not None for each in story.turns), MAX_PICTURES, "pictures")
    for saved in story.turns:
        parent = None if saved.parent is None else tree.turns[saved.parent]
        setup_id = parent.setup_id if parent else 0
        if saved.setup:
            before, setup_id = tree.setups.get(setup_id), new_id()
            depth = parent.depth + 1 if parent else 0
            tree.setups[setup_id] = _setup(saved.setup, casting, before, depth)
        character = cast.get(saved.character)
        line = Line(
            saved.kind,
            saved.speaker or (character or tree.setups[setup_id].players[0]).name,
            saved.text,
            min(saved.at or (parent.at if parent else now), now),
            author_id=None if saved.kind in (Kind.OPENING, Kind.REPLY) else user_id,
            direction=saved.direction,
            field=saved.field,
            character_id=character.id if character else None,
        )
        tree.turns[saved.id] = turn = (
            next_turn(parent, line, setup_id=setup_id)
            if parent
            else first_turn(story_id, setup_id, line)
        )
        if not saved.recallable:
            tree.unrecallable.append(turn.id)
        if saved.picture and saved.kind is Kind.PICTURE and saved.text:
            try:
                tree.drawings[turn.id] = saved.picture.drawing()
            except BadFile as error:
                raise BadFile(f"Turn {saved.id} of this file cannot be read. {error}") from None
    return tree


def _setup(saved: SavedSetup, casting: Casting, before: Setup | None, depth: int) -> Setup:
    cast = {(found := casting.characters[named]).id: found for named in saved.cast}
    setup = before or Setup(cast=(), players=(), stays=())
    for character in setup.cast:
        if character.id not in cast:
            setup = setup.without_character(character.id, depth)
    for character in cast.values():
        setup = setup.with_character(character, depth)
    return setup.but(
        players=(casting.players[saved.persona],),
        world_version=casting.worlds.get(saved.world),
        greeting=saved.greeting,
        standing_note=saved.standing_note,
    )
