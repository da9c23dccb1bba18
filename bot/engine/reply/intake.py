"""Takes what players write into their stories."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from bot.domain.messages_posted import Content, Posted
from bot.domain.realms import Actor
from bot.domain.setups_seats import Standing
from bot.domain.timelines import Timeline
from bot.engine.access import is_welcome
from bot.engine.budgets.rate_limit import Turnstile
from bot.engine.budgets.story_limits import Limits
from bot.engine.reply.context_sights import fetch_pictures
from bot.engine.reply.intake_letters import Outcome, arrival_of, store
from bot.engine.reply.speakers import Floor
from bot.engine.reply.worker import Conversations
from bot.engine.safety.filters import Filters
from bot.engine.safety.wellbeing import Care
from bot.engine.stories.narrator import Asides
from bot.engine.stories.players import persona_of, seat
from bot.engine.turns import setup_of
from bot.store import inbox, seats, timelines, voice_messages
from bot.store.db.interface import Database, Reader
from bot.store.inbox import Letter
from bot.store.storage import TURN_BYTES


@dataclass(frozen=True)
class Receipt:
    outcome: Outcome
    question: str = ""  # for the narrator, and still to be answered


@dataclass(frozen=True)
class Table:
    """What a surface needs to know to read a message."""

    character: str
    players: Mapping[int, str]  # personas' names, by user
    listens: bool  # to this writer, now


class Hearing:
    def __init__(
        self,
        db: Database,
        conversations: Conversations,
        floor: Floor,
        asides: Asides,
        filters: Filters,
        care: Care,
        turnstile: Turnstile,
        limits: Limits,
        changed: Callable[[Timeline], None],
        *,
        keeps_pictures: bool,
    ) -> None:
        self._db = db
        self._care = care
        self._turnstile = turnstile
        self._limits = limits
        self._filters = filters
        self._conversations = conversations
        self._floor = floor
        self._asides = asides
        self._changed = changed
        self._keeps_pictures = keeps_pictures

    async def table(self, actor: Actor, place_id: int) -> Table | None:
        return await self._db.reading(_table, actor, place_id)

    async def message_counts(self, message_id: int) -> bool:
        """Whether editing that message would change a story."""
        async with self._db.read() as tx:
            letter = await inbox.get(tx, message_id)
        return letter is not None and letter.shown_by == message_id

    async def shown_as(self, letter_id: int, message_id: int) -> None:
        """Words said in a call now have a message, to be replied to, reported or deleted."""
        async with self._db.write() as tx:
            await inbox.renumber(tx, letter_id, message_id)
            await voice_messages.add_transcript(tx, message_id, message_id)

    async def hear(
        self,
        actor: Actor,
        place_id: int,
        message_id: int,
        text: str,
        *,
        reply_to: int | None = None,
        mentions_bot: bool = False,
    ) -> Outcome:
        """Receives plain text, and has the narrator answer any question in it."""
        posted = Posted(message_id, Content(text), time.time(), reply_to, mentions_bot)
        receipt = await self.receive(actor, place_id, posted)
        if receipt.question:
            await self._asides.answer(actor, place_id, receipt.question, posted=True)
        return receipt.outcome

    async def receive(self, actor: Actor, place_id: int, posted: Posted) -> Receipt:
        """Anything but a player's words in their own story is ignored, and is not stored."""
        arrival = await self._db.reading(arrival_of, actor, place_id, posted)
        if isinstance(arrival, Outcome):
            return Receipt(arrival)
        timeline, letter, known, seated = arrival
        if seated and not known:
            await self._care.listen(timeline, actor.user_id, posted.content.text)
        in_story = bool(letter.text or letter.direction)
        question = "" if known else " ".join(posted.content.parse().questions)
        if not known:
            if not (in_story or question or seated):  # table talk may be their first words
                await self._listen_to_newcomer(actor, place_id, timeline, posted)
            if not (in_story or question) or await self._overheard(timeline, letter):
                return Receipt(Outcome.IGNORED)
            if not seated:
                await self._vet_newcomer(actor, place_id, timeline, posted)
            if (outcome := await self._admit(actor, timeline)) is not Outcome.HEARD:
                return Receipt(outcome)

        self._turnstile.require_served(actor.realm)
        posted.content.check()
        words = (letter.speaker, letter.text, letter.direction)
        await self._filters.said(timeline, *words, by=actor.user_id)
        await self._care.played(timeline, actor)
        wanted = in_story and self._keeps_pictures
        pictures = await fetch_pictures(posted.content.pictures) if wanted else {}
        size = TURN_BYTES + len(posted.content.text) + sum(map(len, pictures.values()))
        await self._limits.require_room(actor, size)
        stored = await self._db.writing(store, actor, letter, pictures, waiting=in_story)
        if isinstance(stored, Outcome):
            return Receipt(stored)
        if stored.as_repost:
            self._changed(timeline)
        if in_story or stored.as_repost:
            self._conversations.heard(timeline.id)
        return Receipt(Outcome.HEARD, question)

    async def _overheard(self, timeline: Timeline, letter: Letter) -> bool:
        if timeline.paused:
            return True
        unaddressed = timeline.binding == "when addressed" and not letter.addressee
        return unaddressed and not await self._floor.addresses(timeline, letter.text)

    async def _vet_newcomer(
        self, actor: Actor, place_id: int, timeline: Timeline, posted: Posted
    ) -> None:
        """Somebody who is about to be seated must not stop the story for everyone else."""
        if await self._listen_to_newcomer(actor, place_id, timeline, posted):
            (await self._filters.ratings.of_story(timeline, newcomer=actor)).require_cast()

    async def _listen_to_newcomer(
        self, actor: Actor, place_id: int, timeline: Timeline, posted: Posted
    ) -> bool:
        """Returns whether they could play there by writing."""
        table = await self.table(actor, place_id)
        if welcome := bool(table and table.listens):
            await self._care.listen(timeline, actor.user_id, posted.content.text)
        return welcome

    async def _admit(self, actor: Actor, timeline: Timeline) -> Outcome:
        if actor.user_id == timeline.owner_id and not timeline.binding:
            return Outcome.HEARD
        async with self._db.write() as tx:
            held = await seats.get(tx, timeline.id, actor.user_id)
            standing = held.standing if held else None
            if _welcome(actor, timeline, standing):
                if timeline.binding or standing is not Standing.SEATED:
                    await seat(tx, timeline, actor.user_id, await persona_of(tx, actor))
                return Outcome.HEARD
            if held:
                return Outcome.IGNORED
            if timeline.settings.joining != "solo":
                await seats.save(tx, timeline.id, actor.user_id, Standing.OFFERED)
                return Outcome.NEWCOMER
            if timeline.place and timeline.place.private:  # it now has a second reader
                await seats.save(tx, timeline.id, actor.user_id, Standing.OFFERED)
        return Outcome.IGNORED


async def _table(tx: Reader, actor: Actor, place_id: int) -> Table | None:
    timeline = await timelines.at_place(tx, actor.realm, place_id)
    if timeline is None:
        return None
    setup, held = await setup_of(tx, timeline), await seats.get(tx, timeline.id, actor.user_id)
    listening = not timeline.paused and await is_welcome(tx, actor)
    return Table(
        (setup.character(timeline.character_id) or setup.cast[0]).name,
        {player.user_id: player.name for player in setup.players},
        listening and _welcome(actor, timeline, held.standing if held else None),
    )


def _welcome(actor: Actor, timeline: Timeline, standing: Standing | None) -> bool:
    """Writing takes up an invitation, and a bound channel is one to everybody."""
    if timeline.binding:
        return standing is not Standing.DECLINED
    invited = standing is Standing.INVITED and timeline.settings.joining != "solo"
    return actor.user_id == timeline.owner_id or standing is Standing.SEATED or invited
