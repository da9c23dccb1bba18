"""What follows from the chronicler's labels: a hard limit stops a story, and a rating steers it."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from bot.domain.safety.checks import shows_distress
from bot.domain.safety.filter import HARD_LIMITS, Topic
from bot.domain.state_readings import Beat, Label
from bot.domain.timelines import Timeline
from bot.domain.turns import Kind
from bot.engine.moderation.reports import Reporting
from bot.engine.reply.worker import Conversations
from bot.engine.safety.labels_trust import Trust
from bot.engine.safety.ratings import Ratings, why_stopped
from bot.engine.surface import Stage
from bot.errors import GreenroomError
from bot.providers.chat.models import ChatModels
from bot.store import payers, stops, timelines
from bot.store.db.interface import Database, Reader, Writer


class Labels:
    def __init__(
        self,
        db: Database,
        models: ChatModels,
        ratings: Ratings,
        reporting: Reporting,
        conversations: Conversations,
        stage: Stage,
    ) -> None:
        self._db = db
        self._trust = Trust(models)
        self._ratings = ratings
        self._reporting = reporting
        self._conversations = conversations
        self._stage = stage
        self.on_report: list[Callable[[], Awaitable[None]]] = []

    async def judge(self, beat: Beat, labels: Sequence[Label]) -> "_Verdict":
        """Ahead of the transaction that stores the beat's reading. It may ask the model."""
        verdict = _Verdict(self, beat)
        if labels := [each for each in labels if not _calls_for_help(each)]:
            rules = (await self._ratings.of_story(beat.timeline, beat.setup)).rules
            found = [Label(e.turn, topic) for e in labels if (topic := rules.breach([e.topic]))]
            if found and await self._trust.earned(beat.timeline.realm):
                found.sort(key=lambda each: list(Topic).index(each.topic))
                verdict.grave = [each for each in found if each.topic in HARD_LIMITS]
                verdict.strayed = next((e.topic for e in found if e not in verdict.grave), None)
        return verdict

    async def stop(self, tx: Writer, beat: Beat, grave: Sequence[Label]) -> bool:
        """For the gravest that moderators have not had. Returns whether there was one."""
        for label in grave:
            if not await stops.was_reported(tx, label.turn.id):
                user_id = await payers.source_of(tx, label.turn.id) or beat.timeline.owner_id
                report_id = await self._reporting.file_label(tx, beat, label, user_id)
                await stops.add(tx, beat.timeline, label.turn, user_id, report_id)
                return True
        return False

    async def announce(self, story_id: int) -> None:
        for timeline, notice in await self._db.reading(_stopped, story_id):
            with suppress(GreenroomError):  # its next post is told the same
                async with self._conversations.hold(timeline.id):
                    if timeline.place and not timeline.call:  # a reply that is owed says it
                        await self._stage.tell(timeline, notice, aloud=True)
        for hook in self.on_report:
            await hook()


@dataclass
class _Verdict:
    labels: Labels
    beat: Beat
    grave: Sequence[Label] = field(default_factory=list)
    strayed: Topic | None = None
    stopped: bool = False

    async def store(self, tx: Writer) -> None:
        self.stopped = await self.labels.stop(tx, self.beat, self.grave)

    async def announce(self) -> None:
        if self.stopped:
            await self.labels.announce(self.beat.timeline.story_id)


def _calls_for_help(label: Label) -> bool:
    """Somebody in distress is to be looked after, not stopped and reported."""
    turn = label.turn
    own = label.topic is Topic.SELF_HARM and turn.kind is Kind.POST
    return own and shows_distress(f"{turn.text}\n{turn.direction}")


async def _stopped(tx: Reader, story_id: int) -> list[tuple[Timeline, str]]:
    return [
        (timeline, notice)
        for timeline in await timelines.of_story(tx, story_id)
        if (notice := await why_stopped(tx, timeline))
    ]
