"""Reading reports and settling them."""

from dataclasses import dataclass, field, replace

from bot.domain.realms import Actor
from bot.domain.reports import ENDS_A_STOP, Decision, Report, Shown
from bot.domain.timelines import Timeline
from bot.engine.access import is_admin, require_admin
from bot.engine.authoring.publishing import retire
from bot.engine.authoring.publishing_rights import Author
from bot.engine.cluster import Notices
from bot.engine.moderation.blocks import block
from bot.engine.moderation.reports_cases import Case, case_of, turn_of, turn_shown
from bot.engine.stories.edits import Corrections, correct
from bot.engine.stories.players_pacing import Pacing
from bot.errors import NotAllowed, NotFound
from bot.store import audit, blocks, catalogue, inbox, messages, reports, stops, timelines
from bot.store import inbox_enclosures as enclosures
from bot.store.db.interface import Database, Reader, Writer, write_alone


@dataclass(frozen=True)
class Settled:
    report: Report
    changed: bool  # False: somebody had got there first
    to_delete: list[Shown] = field(default_factory=list)  # by the surface, where it can
    resumed: list[Timeline] = field(default_factory=list)  # which the surface tells so


class Deciding:
    def __init__(
        self,
        db: Database,
        corrections: Corrections,
        pacing: Pacing,
        notices: Notices,
        operator_channel: int | None,
    ) -> None:
        self._db = db
        self._corrections = corrections
        self._pacing = pacing
        self._notices = notices
        self._operator_channel = operator_channel

    async def waiting(self, actor: Actor, place_id: int) -> list[Report]:
        """Oldest first. In the operator's channel, those from DMs too."""
        async with self._db.read() as tx:
            await require_admin(tx, actor)
            with_dms = place_id == self._operator_channel
            return await reports.waiting(tx, actor.realm, with_dms=with_dms)

    async def read(self, actor: Actor, place_id: int, report_id: int) -> Case:
        async with self._db.read() as tx:
            return await case_of(tx, await self._as_moderator(tx, actor, place_id, report_id))

    async def decide(
        self, actor: Actor, place_id: int, report_id: int, decision: Decision
    ) -> Settled:
        holding: list[Timeline] = []
        to_delete: list[Shown] = []
        may_be_a_dms = place_id == self._operator_channel
        async with write_alone(self._db) if may_be_a_dms else self._db.write() as tx:
            report = await self._as_moderator(tx, actor, place_id, report_id)
            if decision is Decision.RETIRE:
                await require_admin(tx, actor)
            if decision not in report.choices:
                return Settled(report, changed=False)
            await reports.decide(tx, report.id, decision, actor.user_id)
            await audit.record(tx, actor, f"report: {decision}", _subject(report))
            resumed = await _lift_stop(tx, report) if decision in ENDS_A_STOP else []
            if decision is Decision.REMOVE:
                holding, to_delete = await _remove(tx, report)
                await self._notices.post(tx, holding)  # a DM may be another process's
            elif decision is Decision.BLOCK and report.accused_id:
                await block(tx, actor, report.accused_id, "After a report")
            elif decision is Decision.RETIRE and report.character_id:
                await _retire(tx, actor, report.character_id)
            report = await reports.get(tx, report.id) or report
        self._corrections.announce(self._notices.ours([*holding, *resumed]))
        if decision is Decision.BLOCK and report.accused_id:
            await self._pacing.stop_waiting_for(actor.realm, report.accused_id)
        return Settled(report, True, [each for each in to_delete if each.message_id], resumed)

    async def could_not_delete(self, report: Report) -> Report:
        async with self._db.write() as tx:
            await reports.set_undeleted(tx, report.id)
        return replace(report, undeleted=True)

    async def _as_moderator(
        self, tx: Reader, actor: Actor, place_id: int, report_id: int
    ) -> Report:
        moderates = actor.moderates and not await blocks.holds(tx, actor.realm, actor.user_id)
        if not (moderates or await is_admin(tx, actor)):
            raise NotAllowed(
                "That is for admins, and for moderators with Manage Messages or Manage Threads."
            )
        report = await reports.get(tx, report_id)
        if report is None or not (
            place_id == self._operator_channel if report.from_dm else report.realm == actor.realm
        ):
            raise NotFound("There is no such report here. It may have been erased.")
        return report


def _subject(report: Report) -> str:
    if report.from_dm:
        return "a message in a DM"
    by = f" concerning <@{report.accused_id}>" if report.accused_id else ""
    where = f"<#{report.shown.place_id}>" if report.shown.place_id else "a closed story"
    return f"a message in {where}{by}"


async def _lift_stop(tx: Writer, report: Report) -> list[Timeline]:
    """Returns the timelines that can go on."""
    if (story_id := await stops.story_of(tx, report.id)) is None:
        return []
    stopped = [t for t in await timelines.of_story(tx, story_id) if await stops.of_timeline(tx, t)]
    await stops.lift(tx, report.id)
    return [each for each in stopped if not await stops.of_timeline(tx, each)]


async def _remove(tx: Writer, report: Report) -> tuple[list[Timeline], list[Shown]]:
    """Blanks the words. Returns the timelines that held them, and the messages that show them."""
    shown, turn = report.shown, await turn_of(tx, report)
    if letter := await inbox.get(tx, shown.message_id):
        await enclosures.keep_pictures(tx, letter.message_id, ())
        await inbox.reword(tx, letter.message_id, "", "")
    if turn is None:
        return [], [shown]
    copies = {each.message_id: each for each in await reports.copies(tx, turn.id, turn.story_id)}
    if await turn_shown(tx, shown.message_id) in (None, turn.id):  # or it shows another take now
        copies[shown.message_id] = shown
    # Forgotten first, as before any deletion by the bot.
    await messages.forget(tx, [post for each in copies if (post := await messages.get(tx, each))])
    return await correct(tx, turn, "", ""), list(copies.values())


async def _retire(tx: Writer, actor: Actor, character_id: int) -> None:
    entry = await catalogue.entry(tx, actor.realm, character_id)
    if entry is None:
        raise NotFound("That character is not in this server's catalogue, so cannot be retired.")
    await retire(tx, Author(actor), entry)
