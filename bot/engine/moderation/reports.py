"""Making reports, reading them and settling them."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from bot.domain.base import new_id
from bot.domain.messages import check_length
from bot.domain.realms import Actor, Realm
from bot.domain.reports import ENDS_A_STOP, MAX_REASON, THE_BOT, Decision, Report, Shown
from bot.domain.safety.filter import Topic
from bot.domain.state import Beat, Label
from bot.domain.timelines import Timeline
from bot.domain.turns import Kind, Turn
from bot.engine.access import is_admin, require_admin
from bot.engine.authoring import offering
from bot.engine.authoring.publishing import Author, retire
from bot.engine.authoring.whole_card import WholeCard, whole_card
from bot.engine.cluster import ClusterEvents
from bot.engine.moderation.blocks import Blocks, block
from bot.engine.stories.edits import Edits, correct
from bot.errors import NotAllowed, NotFound, Refusal
from bot.store import (
    audit,
    blocks,
    catalogue,
    editors,
    inbox,
    messages,
    own_characters,
    realms,
    reports,
    stops,
    timelines,
    turns,
)
from bot.store.db.interface import Database, Reader, Writer, write_alone

TURNS_BEFORE = 4  # turns
LONGEST_WALK = 40

REPORTS_PER_HOUR = 10
REPORTS_PER_MESSAGE = 3
MAX_OPEN_PER_USER = 20
MAX_OPEN = 500

_FOUND = {
    Topic.MINORS: "sexual content together with a minor",
    Topic.REAL_PERSON: "sexual content about a real person",
    Topic.SELF_HARM: "encouragement of self-harm",
}


@dataclass(frozen=True)
class ReportCase:
    """A report together with the words that it concerns, read afresh from the story."""

    report: Report
    turn: Turn | None  # None: the message is no part of a story, or that is deleted
    before: list[Turn]  # oldest first


async def turn_shown(tx: Reader, message_id: int) -> int | None:
    found = await messages.get(tx, message_id) or await inbox.get(tx, message_id)
    return found.turn_id if found else None


async def turn_of(tx: Reader, report: Report) -> Turn | None:
    """A partial reply or a waiting post may have become a turn since it was reported."""
    turn_id = report.turn_id or await turn_shown(tx, report.shown.message_id)
    return next(iter(await turns.get_many(tx, [turn_id] if turn_id else [])), None)


async def case_of(tx: Reader, report: Report) -> ReportCase:
    turn = await turn_of(tx, report)
    earlier = await ancestors(tx, turn) if turn else []
    return ReportCase(report, turn, turns_before(report, turn, earlier))


async def ancestors(tx: Reader, turn: Turn) -> list[Turn]:
    """Nearest first. By parents, since the turn may have left every path."""
    found: list[Turn] = []
    while turn.parent_id and len(found) < LONGEST_WALK:
        found.append(turn := await turns.get(tx, turn.parent_id))
    return found


def turns_before(report: Report, turn: Turn | None, earlier: list[Turn]) -> list[Turn]:
    """With the whispers of whoever reports it, and those that may have led to it."""

    def bears_on_it(whisper: Turn) -> bool:
        if turn and turn.is_private:
            return _ends(whisper) == _ends(turn)
        to_speaker = report.character_id is not None and whisper.character_id == report.character_id
        return to_speaker or whisper.is_between(report.user_id)

    shown = [each for each in earlier if each.spoken or (each.is_private and bears_on_it(each))]
    worded = [each for each in shown if each.text or each.direction]
    return worded[:TURNS_BEFORE][::-1]


def _ends(whisper: Turn) -> set[int | None]:
    return {whisper.author_id, whisper.to_player, whisper.character_id}


def _speaker(turn: Turn) -> int | None:
    """The character whose words these are, if they are one's."""
    return turn.character_id if turn.kind.traits.shown or turn.kind is Kind.PRIVATE_REPLY else None


def prompter(earlier: list[Turn]) -> int | None:
    return next((each.author_id for each in earlier if each.by_player), None)


@dataclass(frozen=True)
class Filed:
    case: ReportCase
    channel_id: int | None  # where it is to be posted


class Reporting:
    """Making a report. Anyone may, blocked or not."""

    def __init__(self, db: Database, operator_channel: int | None) -> None:
        self._db = db
        self._operator_channel = operator_channel

    def has_readers(self, actor: Actor) -> bool:
        """A server always has its admins. A DM has only the operator's channel."""
        return self._moderated(actor.realm)

    def _moderated(self, realm: Realm) -> bool:
        has_channel = realm.startswith("dm:") and self._operator_channel is not None
        return has_channel or realm.startswith("server:")

    async def check(self, actor: Actor, message_id: int, whisper_id: int | None = None) -> None:
        """Lets a surface refuse before it asks for a reason."""
        async with self._db.read() as tx:
            await self._reportable(tx, actor, message_id, whisper_id)

    async def file(
        self,
        actor: Actor,
        shown: Shown,
        author_id: int | None,
        reason: str,
        whisper_id: int | None = None,
    ) -> Filed:
        """`author_id` is the person whom the surface shows as the message's writer, if any.

        `whisper_id` is a private turn, which no message shows.
        """
        reason = check_length(reason, MAX_REASON)
        async with self._db.write() as tx:
            turn = await self._reportable(tx, actor, shown.message_id, whisper_id)
            earlier = await ancestors(tx, turn) if turn else []
            character_id = _speaker(turn) if turn else None
            if incoming := await inbox.get(tx, shown.message_id):
                author_id = incoming.author_id  # a proxy bot's repost hides them
            elif turn:
                author_id = prompter(earlier) if turn.by_character else turn.author_id
            elif partial_reply := await messages.get(tx, shown.message_id):
                timeline = await timelines.get(tx, partial_reply.timeline_id)
                head = await turns.get(tx, timeline.head_id)
                earlier = [head, *await ancestors(tx, head)]
                author_id = prompter(earlier)
            report = Report(
                *(new_id(), actor.realm, actor.user_id, time.time(), reason),
                *(shown, turn.id if turn else None, author_id, character_id),
            )
            case = ReportCase(report, turn, turns_before(report, turn, earlier))
            await _add(tx, case)
            stored = await reports.get(tx, report.id)  # which names the character's maker
            case = replace(case, report=stored or report)
            return Filed(case, await self._channel_for(tx, report))

    async def file_label(self, tx: Writer, beat: Beat, label: Label, user_id: int) -> int | None:
        """Returns the report's id. Nothing is filed where nobody would read it."""
        timeline, turn = beat.timeline, label.turn
        if not self._moderated(timeline.realm):
            return None
        reason = (
            f"A model read this as {_FOUND[label.topic]}, and may be wrong. "
            "The story is stopped until you press Dismiss or Remove."
        )
        shown = await stops.message_of(tx, timeline, turn)
        report = Report(
            *(new_id(), timeline.realm, THE_BOT, time.time(), reason),
            *(shown, turn.id, user_id, _speaker(turn)),
        )
        await _add(tx, await case_of(tx, report))
        await stops.note_reported(tx, report.id, beat.turns)
        return report.id

    async def unposted(self, owns: Callable[[Realm], bool]) -> list[tuple[int, ReportCase]]:
        """The reports of labels that have yet to be posted, each with its channel."""
        async with self._db.read() as tx:
            return [
                (channel_id, await case_of(tx, report))
                for report in await reports.unposted(tx)
                if owns(report.realm) and (channel_id := await self._channel_for(tx, report))
            ]

    async def _channel_for(self, tx: Reader, report: Report) -> int | None:
        if report.from_dm:
            return self._operator_channel
        return (await realms.settings(tx, report.realm)).report_channel_id

    async def posted(self, report: Report, channel_id: int, message_id: int) -> None:
        async with self._db.write() as tx:
            await reports.set_posted(tx, report.id, channel_id, message_id)

    async def _reportable(
        self, tx: Reader, actor: Actor, message_id: int, whisper_id: int | None
    ) -> Turn | None:
        turn_id = whisper_id or await turn_shown(tx, message_id)
        turn = await turns.get(tx, turn_id) if turn_id else None
        if turn and (whisper_id or turn.is_private) and not turn.is_between(actor.user_id):
            raise NotAllowed("Only those who took part in a whisper can report it.")
        await self._require_room(tx, actor, message_id, turn_id)
        return turn

    async def _require_room(
        self, tx: Reader, actor: Actor, message_id: int, turn_id: int | None
    ) -> None:
        if not self.has_readers(actor):
            raise Refusal("Nobody reads reports from DMs. Write to whoever runs me.")
        if await reports.is_copy(tx, message_id):  # erasure could not follow a copy of a copy
            raise Refusal("That is itself a report. Settle it with its buttons.")
        reporters = await reports.reporters(tx, message_id, turn_id)
        if actor.user_id in reporters:
            raise Refusal("You have already reported that message. Once is enough.")
        if len(reporters) >= REPORTS_PER_MESSAGE:
            raise Refusal("Several people have already reported that message. Thank you.")
        urgent = "If this cannot wait, tell a moderator, or use Discord's own Report Message."
        since = time.time() - 3600
        if await reports.count_since(tx, actor.realm, actor.user_id, since) >= REPORTS_PER_HOUR:
            raise Refusal(f"You have made {REPORTS_PER_HOUR} reports in the last hour. {urgent}")
        waiting = await reports.waiting(tx, actor.realm)
        if sum(each.user_id == actor.user_id for each in waiting) >= MAX_OPEN_PER_USER:
            raise Refusal(f"{MAX_OPEN_PER_USER} of your reports are still waiting. {urgent}")
        if sum(not each.automatic for each in waiting) >= MAX_OPEN:
            raise Refusal(f"{MAX_OPEN} reports are waiting here, which is the most. {urgent}")


async def _add(tx: Writer, case: ReportCase) -> None:
    report = case.report
    quoted = [report.user_id, report.accused_id, *(each.author_id for each in case.before)]
    quoted += await editors.of_turns(tx, [each.id for each in case.before])
    await reports.add(tx, report, filter(None, quoted))


@dataclass(frozen=True)
class Settled:
    report: Report
    changed: bool  # False: somebody had got there first
    to_delete: list[Shown] = field(default_factory=list)  # by the surface, where it can
    resumed: list[Timeline] = field(default_factory=list)  # which the surface tells so


class ReportReview:
    def __init__(
        self,
        db: Database,
        edits: Edits,
        blocks: Blocks,
        cluster_events: ClusterEvents,
        operator_channel: int | None,
    ) -> None:
        self._db = db
        self._edits = edits
        self._blocks = blocks
        self._cluster_events = cluster_events
        self._operator_channel = operator_channel

    async def waiting(self, actor: Actor, place_id: int) -> list[Report]:
        """Oldest first. In the operator's channel, those from DMs too."""
        async with self._db.read() as tx:
            await require_admin(tx, actor)
            with_dms = place_id == self._operator_channel
            return await reports.waiting(tx, actor.realm, with_dms=with_dms)

    async def read(self, actor: Actor, place_id: int, report_id: int) -> ReportCase:
        async with self._db.read() as tx:
            return await case_of(tx, await self._as_moderator(tx, actor, place_id, report_id))

    async def card(self, actor: Actor, place_id: int, report_id: int) -> WholeCard:
        """Of the member's character that spoke, as it was then. The audit log says who looked."""
        async with self._db.write() as tx:
            case = await case_of(tx, await self._as_moderator(tx, actor, place_id, report_id))
            setup = await turns.setup(tx, case.turn.setup_id) if case.turn else None
            character = setup.character(case.report.character_id) if setup else None
            if not (character and case.report.maker_id and case.report.choices):
                raise NotFound("That card is no longer open to you: its report is settled or gone.")
            await audit.record(tx, actor, "report: read the card", f"of <@{case.report.maker_id}>")
        return await whole_card(self._db, character.version)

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
                await self._cluster_events.post(tx, holding)  # a DM may be another process's
            elif decision is Decision.BLOCK and report.accused_id:
                await block(tx, actor, report.accused_id, "After a report")
            elif decision is Decision.RETIRE and report.character_id:
                await _retire(tx, actor, report.character_id)
            report = await reports.get(tx, report.id) or report
        self._edits.announce(self._cluster_events.ours([*holding, *resumed]))
        if decision is Decision.BLOCK and report.accused_id:
            await self._blocks.follow_up(actor, report.accused_id)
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
    if incoming := await inbox.get(tx, shown.message_id):
        await inbox.keep_pictures(tx, incoming.message_id, ())
        await inbox.reword(tx, incoming.message_id, "", "")
    if turn is None:
        return [], [shown]
    copies = {each.message_id: each for each in await reports.copies(tx, turn.id, turn.story_id)}
    if await turn_shown(tx, shown.message_id) in (None, turn.id):  # or it shows another take now
        copies[shown.message_id] = shown
    # Forgotten first, as before any deletion by the bot.
    await messages.forget(tx, [post for each in copies if (post := await messages.get(tx, each))])
    return await correct(tx, turn, "", ""), list(copies.values())


async def _retire(tx: Writer, actor: Actor, character_id: int) -> None:
    if await own_characters.maker_of(tx, character_id):
        await offering.take_down(tx, actor, character_id, "barred")
        return
    entry = await catalogue.entry(tx, actor.realm, character_id)
    if entry is None:
        raise NotFound("That character is not in this server's catalogue, so cannot be retired.")
    await retire(tx, Author(actor), entry)
