"""What the recall benchmarks share: a scratch installation, and stories written into it."""

import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from bot.domain.base import new_id
from bot.domain.realms import TERMINAL
from bot.domain.story_settings import StorySettings
from bot.domain.timelines import Timeline
from bot.domain.turns import Kind, Turn, TurnContent, first_turn, next_turn
from bot.recall.service import Recall
from bot.settings import Settings, load_settings
from bot.store import timelines, trees, turns
from bot.store.db.interface import Database
from bot.store.db.open import open_database

NO_SETUP = 0  # recall never reads one
ASKER = "Visitor"


@dataclass(frozen=True)
class Story:
    timeline: Timeline
    path: list[Turn]

    def scene(
        self, text: str, speaker: str | None = None, after: TurnContent | None = None
    ) -> list[Turn]:
        """A new message, perhaps after a line of the character's. Neither is stored."""
        scene = [next_turn(self.path[-1], after)] if after else []
        line = TurnContent(Kind.POST, speaker or ASKER, text, self.path[-1].at + 86400)
        return [*scene, next_turn((scene or self.path)[-1], line)]


@asynccontextmanager
async def scratch_installation() -> AsyncIterator[tuple[Settings, Database]]:
    """The configured embedding model, with an empty data folder."""
    with tempfile.TemporaryDirectory() as folder:
        settings = load_settings().model_copy(update={"data_dir": Path(folder)})
        async with open_database(settings.data_dir / "greenroom.db") as db:
            async with db.write() as tx:
                await tx.run("INSERT INTO entries (id, realm, kind) VALUES (1, '*', 'character')")
            yield settings, db


async def write_story(db: Database, lines: Sequence[TurnContent]) -> Story:
    async with db.write() as tx:
        await trees.add_story(tx, story_id := new_id(), TERMINAL, 1)
        path = [first_turn(story_id, NO_SETUP, lines[0])]
        for line in lines[1:]:
            path.append(next_turn(path[-1], line))
        await turns.add(tx, path)
        timeline = await timelines.add(tx, TERMINAL, 1, "Benchmark", path[-1], StorySettings())
    return Story(timeline, path)


async def index_fully(recall: Recall, story: Story) -> None:
    recall.indexer.nudge(story.timeline.story_id, urgent=True)
    await recall.settled()
    if recall.indexer.trouble:
        raise SystemExit(f"The index could not be built. {recall.indexer.trouble}")
