"""A story's first scene, while nothing has been built on it."""

from collections.abc import Mapping
from dataclasses import replace

from bot.domain.setups import Setup
from bot.domain.turns import Turn
from bot.store import erasure, trees, turns
from bot.store.db.interface import Reader, Writer

_PLAYED = turns.kinds(lambda each: each.in_prompt)


async def is_unplayed(tx: Reader, story_id: int) -> bool:
    """Undone posts count, since a redo brings them back, and so does a branch."""
    played = await tx.value(
        f"""SELECT 1 FROM turns WHERE story_id = ? AND depth > 0 AND kind IN {_PLAYED}
            UNION ALL SELECT 1 FROM inbox JOIN timelines ON timelines.id = timeline_id
                      WHERE story_id = ? AND waiting = 1 LIMIT 1""",
        *(story_id, story_id),
    )
    branches = await tx.value("SELECT COUNT(*) FROM timelines WHERE story_id = ?", story_id)
    return not played and branches == 1


async def rewrite(tx: Writer, root: Turn, greeting: int, variables: Mapping[str, str]) -> None:
    """Changes of persona or cast that were made since have its number and variables too."""
    story = [
        root if turn.id == root.id else turn for turn in await trees.all_turns(tx, root.story_id)
    ]
    await erasure.rewrite_turns(
        tx, [replace(turn, carried=turn.carried.but(variables=dict(variables))) for turn in story]
    )
    for setup_id, stored in (await trees.setups(tx, root.story_id)).items():
        setup = Setup.model_validate_json(stored)
        await erasure.rewrite_setup(tx, setup_id, setup.but(greeting=greeting))
    await tx.run("DELETE FROM editors WHERE turn_id = ?", root.id)
