"""Which of the whispers before the window a character is reminded of first."""

import asyncio
from collections.abc import Sequence

from bot.domain.turns import Kind, Turn
from bot.prompt.story import Story
from bot.recall import loose
from bot.recall.query import query_of

ALWAYS_FIT = 2
MOST = 40


async def old_whispers(story: Story, window_start: int, scene: Sequence[Turn]) -> list[Turn]:
    """Those that share words with the scene, then what players confided, the newest first."""
    if story.whispered is None:
        return []
    trimmed = (turn for turn in story.witnessed if turn.is_private and turn.depth < window_start)
    found = [*story.whispered, *trimmed][::-1]
    found.sort(key=lambda turn: turn.kind is not Kind.WHISPER)
    if len(found) > ALWAYS_FIT and (query := query_of(scene)):
        texts = [turn.text for turn in found]
        bearing = await asyncio.to_thread(
            loose.bearing_on, texts, query, None, MOST // 4, loose.LEAST_SCORE
        )
        found = [found[at] for at in dict.fromkeys([*dict(bearing), *range(len(found))])]
    return found[:MOST]
