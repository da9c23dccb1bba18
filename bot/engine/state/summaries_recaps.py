"""The story so far, from its summaries. It calls no model."""

from bisect import bisect

from bot.domain.chat_tokens import clip_tokens
from bot.domain.summaries import RUN, Summary, coarsest, top_level
from bot.domain.timelines import Timeline
from bot.engine.state.status_knowledge import state_at
from bot.engine.transfer.visibility import readable_from
from bot.store import states, summaries, turns
from bot.store.db.interface import Database

LATEST_BEATS = RUN  # are always told one by one
UNCONDENSED = 40  # the most beats to tell that no higher summary holds yet
LAST_TURNS = 4
TURN_TOKENS = 70


class Recaps:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def for_player(self, timeline: Timeline, user_id: int) -> list[str]:
        async with self._db.read() as tx:
            first = await readable_from(tx, user_id, timeline)
        return await self.of(timeline, first=first)

    async def for_thread(self, branch: Timeline) -> list[str]:
        """What its maker could read, less anything that was played in another channel."""
        async with self._db.read() as tx:
            first = await readable_from(tx, branch.owner_id, branch)
            path = await turns.path_ids(tx, branch.id) if branch.moved_at else []
        return await self.of(branch, first=max(first, bisect(path, branch.moved_at)))

    async def of(self, timeline: Timeline, depth: int | None = None, first: int = 0) -> list[str]:
        """Plain paragraphs, oldest first. Turns that no summary tells yet are quoted."""
        depth = timeline.depth if depth is None else min(depth, timeline.depth)
        async with self._db.read() as tx:
            beats = await summaries.beats_before(tx, timeline.id, depth + 1)
            top = top_level(beats)
            found = await summaries.at_edges(tx, timeline, first, depth, top, UNCONDENSED)
            told = coarsest(each for each in found if _fine_enough(each, beats))
            since = max(told[-1].depth + 1 if told else first, depth - 5 * LAST_TURNS)
            untold = await states.readable(tx, timeline.id, since, depth)
            events = (await state_at(tx, timeline, depth)).items("events")
        lines = [(summary.depth, summary.text) for summary in told]
        lines += [
            (event.depth, event.text) for event in events if event.by_hand and event.depth >= first
        ]
        lines += [
            (turn.depth, f"{turn.speaker}: {_quoted(turn.text)}")
            for turn in untold[-LAST_TURNS:]
            if turn.text
        ]
        return [text for _, text in sorted(lines, key=lambda line: line[0])]


def _fine_enough(summary: Summary, beats: int) -> bool:
    return summary.span.level == 0 or summary.span.beat < beats - LATEST_BEATS


def _quoted(text: str) -> str:
    return clip_tokens(" ".join(text.replace("*", "").split()), TURN_TOKENS)
