"""Making a report. Anyone may, blocked or not."""

import time
from dataclasses import dataclass

from bot.domain.ids import new_id
from bot.domain.posted import check_length
from bot.domain.realms import Actor, dm_realm
from bot.domain.reports import MAX_REASON, Report, Shown
from bot.domain.turns import Kind
from bot.engine.review.cases import Case, ancestors, context, prompter, turn_shown
from bot.errors import Refusal
from bot.store import editors, inbox, posts, realms, reports, timelines, turns
from bot.store.sql import Database, Reader

PER_HOUR = 10
PER_MESSAGE = 3
MAX_OPEN_PER_USER = 20
MAX_OPEN = 500


@dataclass(frozen=True)
class Filed:
    case: Case
    channel_id: int | None  # where it is to be posted


class Reporting:
    def __init__(self, db: Database, operator_channel: int | None) -> None:
        self._db = db
        self._operator_channel = operator_channel

    def has_readers(self, actor: Actor) -> bool:
        """A server always has its admins. A DM has only the operator's channel."""
        return actor.realm != dm_realm(actor.user_id) or self._operator_channel is not None

    async def check(self, actor: Actor, message_id: int) -> None:
        """Lets a surface refuse before it asks for a reason."""
        async with self._db.read() as tx:
            await self._require_room(tx, actor, message_id)

    async def file(self, actor: Actor, shown: Shown, author_id: int | None, reason: str) -> Filed:
        """`author_id` is the person whom the surface shows as the message's writer, if any."""
        reason = check_length(reason, MAX_REASON)
        async with self._db.write() as tx:
            await self._require_room(tx, actor, shown.message_id)
            turn_id = await turn_shown(tx, shown.message_id)
            turn = await turns.get(tx, turn_id) if turn_id else None
            earlier = await ancestors(tx, turn) if turn else []
            as_character = turn and (turn.by_character or turn.kind is Kind.PICTURE)
            character_id = turn.character_id if turn and as_character else None
            if letter := await inbox.get(tx, shown.message_id):
                author_id = letter.author_id  # a proxy bot's repost hides them
            elif turn:
                author_id = turn.author_id if turn.kind is Kind.PICTURE else prompter(earlier)
            elif draft := await posts.get(tx, shown.message_id):
                timeline = await timelines.get(tx, draft.timeline_id)
                head = await turns.get(tx, timeline.head_id)
                earlier = [head, *await ancestors(tx, head)]
                author_id = prompter(earlier)
            report = Report(
                *(new_id(), actor.realm, actor.user_id, time.time(), reason),
                *(shown, turn_id, author_id, character_id),
            )
            case = Case(report, turn, context(earlier))
            quoted = [actor.user_id, author_id, *(each.author_id for each in case.before)]
            quoted += await editors.of_turns(tx, [each.id for each in case.before])
            await reports.add(tx, report, filter(None, quoted))
            settings = await realms.settings(tx, actor.realm)
        return Filed(case, self._operator_channel if report.from_dm else settings.report_channel_id)

    async def posted(self, report: Report, channel_id: int, message_id: int) -> None:
        async with self._db.write() as tx:
            await reports.set_posted(tx, report.id, channel_id, message_id)

    async def _require_room(self, tx: Reader, actor: Actor, message_id: int) -> None:
        if not self.has_readers(actor):
            raise Refusal("Nobody reads reports from DMs. Write to whoever runs me.")
        if await reports.is_copy(tx, message_id):  # erasure could not follow a copy of a copy
            raise Refusal("That is itself a report. Settle it with its buttons.")
        reporters = await reports.reporters(tx, message_id, await turn_shown(tx, message_id))
        if actor.user_id in reporters:
            raise Refusal("You have already reported that message. Once is enough.")
        if len(reporters) >= PER_MESSAGE:
            raise Refusal("Several people have already reported that message. Thank you.")
        urgent = "If this cannot wait, tell a moderator, or use Discord's own Report Message."
        since = time.time() - 3600
        if await reports.count_since(tx, actor.realm, actor.user_id, since) >= PER_HOUR:
            raise Refusal(f"You have made {PER_HOUR} reports in the last hour. {urgent}")
        waiting = await reports.waiting(tx, actor.realm)
        if sum(each.user_id == actor.user_id for each in waiting) >= MAX_OPEN_PER_USER:
            raise Refusal(f"{MAX_OPEN_PER_USER} of your reports are still waiting. {urgent}")
        if len(waiting) >= MAX_OPEN:
            raise Refusal(f"{MAX_OPEN} reports are waiting here, which is the most. {urgent}")
