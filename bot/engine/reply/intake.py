"""Takes what players write into their stories: it is checked, and stored in the inbox."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import NamedTuple

from bot.domain.chatter import Envelope
from bot.domain.messages import Content, ParsedPost, Posted
from bot.domain.names import MAX_NAME, name_key
from bot.domain.proxies import REPOST_SECONDS
from bot.domain.realms import Actor
from bot.domain.setups import Standing
from bot.domain.timelines import Binding, PendingReply, Timeline
from bot.domain.turns import Turn, unanswered
from bot.engine.access import is_welcome
from bot.engine.budgets.rate_limit import RateLimiter, note_roles
from bot.engine.budgets.story_limits import StoryLimits
from bot.engine.events import Events
from bot.engine.memories.forget import drop_derived
from bot.engine.notices import Seldom
from bot.engine.reply.channel_intake import ChannelIntake, as_talk
from bot.engine.reply.context import fetch_pictures
from bot.engine.reply.joining_in import JoiningIn
from bot.engine.reply.narrator import Narrator
from bot.engine.reply.worker import TimelineWorkers
from bot.engine.safety.filters import Filters
from bot.engine.safety.wellbeing import Wellbeing
from bot.engine.stories.players import persona_of, seat
from bot.engine.turns import held_until, parsed, recent, setup_of
from bot.errors import LimitReached, NotAllowed, Refusal
from bot.store import inbox, messages, recall_index, seats, states, timelines, turns, voice_messages
from bot.store.db.interface import Database, Reader, Writer
from bot.store.inbox import InboxMessage, Stage
from bot.store.stored_size import TURN_BYTES

MAX_WAITING = 50
REFUSED_EVERY_SECONDS = 600  # in a bound channel, for one reason
NO_ENVELOPE = Envelope()


async def proxy_name(tx: Reader, timeline: Timeline, author_id: int, name: str) -> str:
    """Blank for the name of anyone else in the scene: nobody may write another's lines."""
    setup = await setup_of(tx, timeline)
    taken = [each.name for each in setup.cast]
    others = (each for each in setup.players if each.user_id != author_id)
    taken += [persona.name for each in others for persona in each.personas]
    name = " ".join(name.replace("\0", "").split())[:MAX_NAME]
    return "" if name_key(name) in map(name_key, taken) else name


async def adopt_repost(tx: Writer, original: InboxMessage, repost: InboxMessage) -> None:
    """A proxy bot's repost takes the place of a message that has already been heard.

    The original may be waiting, be a turn, or have been blanked by its deletion.
    """
    if repost.repost_id:
        await inbox.link_repost(tx, original.message_id, repost.repost_id)
    if original.turn_id is None:
        await inbox.rewrite(tx, repost)
        return
    old = await turns.get(tx, original.turn_id)
    new = replace(
        old, speaker=repost.speaker or old.speaker, text=repost.text, direction=repost.direction
    )
    await drop_derived(tx, old)
    await turns.retell(tx, new)
    await recall_index.forget_turns(tx, [old])
    await states.forget_turn(tx, old)

    timeline = await timelines.get(tx, original.timeline_id)
    posts, pending = unanswered(await recent(tx, timeline)), timeline.pending
    if pending is None and new in posts and not (old.text or old.direction):
        owed = PendingReply(asked=False, not_before=held_until(repost), asker=old.author_id)
        await timelines.owe(tx, timeline.id, owed)
    elif pending and not pending.asked and old.id == timeline.head_id:
        # A hold of any other length is for typing, or for the other players.
        other_hold = 0 if pending.not_before == original.expected_by else pending.not_before
        pending = pending.but(not_before=max(other_hold, held_until(repost)))
        await timelines.owe(tx, timeline.id, pending if posts else None)


class Outcome(Enum):
    IGNORED = auto()
    HEARD = auto()
    NEWCOMER = auto()  # ignored too, but they are to be offered a seat


class ArrivingMessage(NamedTuple):
    """A message on its way into the inbox."""

    timeline: Timeline
    post: ParsedPost
    incoming: InboxMessage
    known: bool  # it is the repost of a message that is already stored
    seated: bool
    quotes_a_turn: bool


class StoredMessage(NamedTuple):
    as_repost: bool


async def arriving(
    tx: Reader, actor: Actor, place_id: int, posted: Posted
) -> ArrivingMessage | Outcome:
    """An outcome, if nothing is left to do."""
    timeline = await timelines.at_place(tx, actor.realm, place_id)
    known = await inbox.get(tx, posted.message_id)
    if timeline is None or (known and (known.repost_id or not posted.repost)):
        return Outcome.HEARD if known else Outcome.IGNORED
    if not await is_welcome(tx, actor):
        return Outcome.IGNORED
    quoted = await _turn_shown(tx, timeline, posted.reply_to)
    replied_to = quoted.author_id if quoted and quoted.by_player else posted.reply_to_user
    post = await parsed(tx, timeline, actor.user_id, posted.content, replied_to)
    incoming = await _incoming(tx, actor, timeline, posted, post, quoted)
    seated = await seats.plays(tx, timeline, actor.user_id)
    return ArrivingMessage(timeline, post, incoming, bool(known), seated, quoted is not None)


async def store_message(
    tx: Writer,
    actor: Actor,
    incoming: InboxMessage,
    pictures: Mapping[int, bytes],
    stage: Stage,
) -> StoredMessage | Outcome:
    """An outcome, if another delivery of it has got there first."""
    await timelines.get(tx, incoming.timeline_id)  # it may have been deleted during a download
    if original := await inbox.get(tx, incoming.message_id):
        if original.repost_id or not incoming.repost_id:
            return Outcome.HEARD
        await adopt_repost(tx, original, incoming)
    elif len(await inbox.waiting(tx, incoming.timeline_id)) >= MAX_WAITING:
        raise Refusal("Too many messages are waiting. Send that again after the reply.")
    elif not await inbox.add(tx, incoming, stage):
        return Outcome.IGNORED  # the repost is already another message's
    await note_roles(tx, actor)
    if original or pictures:
        await inbox.set_pictures(tx, incoming.message_id, pictures)
    return StoredMessage(as_repost=bool(original))


async def _incoming(
    tx: Reader,
    actor: Actor,
    timeline: Timeline,
    posted: Posted,
    post: ParsedPost,
    quoted: Turn | None,
) -> InboxMessage:
    addressee = quoted.character_id if quoted and quoted.by_character else None
    mentioned = timeline.character_id if posted.mentions_bot and not timeline.binding else None
    incoming = InboxMessage(
        *(posted.message_id, timeline.id, actor.user_id),
        *(post.speech, post.direction, posted.at),
        addressee=addressee or mentioned,
        continues=post.continues,
        quotes_id=quoted.id if quoted else None,
    )
    if repost := posted.repost:
        name = await proxy_name(tx, timeline, actor.user_id, repost.name)
        removed = repost.original_removed
        return replace(incoming, speaker=name, repost_id=repost.message_id, removed=removed)
    if not posted.in_call and await inbox.proxies(tx, timeline.id, actor.user_id):
        return replace(incoming, expected_by=posted.at + REPOST_SECONDS)
    return incoming


async def _turn_shown(tx: Reader, timeline: Timeline, message_id: int | None) -> Turn | None:
    if message_id is None:
        return None
    found = await messages.get(tx, message_id) or await inbox.get(tx, message_id)
    if found is None or found.turn_id is None or found.timeline_id != timeline.id:
        return None
    turn = await turns.get(tx, found.turn_id)
    return None if turn.is_private else turn


@dataclass(frozen=True)
class Receipt:
    outcome: Outcome
    question: str = ""  # for the narrator, and still to be answered
    directed: bool = False  # the story has had all of the message that it will get
    held: int | None = None  # or else the message, which is kept for the narrator to hand on
    overheard: int | None = None  # a message that a character may take up, unasked


@dataclass(frozen=True)
class SceneNames:
    """What a surface needs to know to read a message."""

    character: str
    players: Mapping[int, str]  # personas' names, by user
    listens: bool  # to this writer, now
    binding: Binding | None = None


class MessageIntake:
    def __init__(
        self,
        db: Database,
        workers: TimelineWorkers,
        channels: ChannelIntake,
        narrator: Narrator,
        filters: Filters,
        wellbeing: Wellbeing,
        rate_limiter: RateLimiter,
        limits: StoryLimits,
        events: Events,
        joining_in: JoiningIn,
        *,
        keeps_pictures: bool,
    ) -> None:
        self._db = db
        self._wellbeing = wellbeing
        self._rate_limiter = rate_limiter
        self._limits = limits
        self._filters = filters
        self._workers = workers
        self._channels = channels
        self._narrator = narrator
        self._events = events
        self._joining_in = joining_in
        self._keeps_pictures = keeps_pictures
        self._refusals = Seldom(REFUSED_EVERY_SECONDS)

    async def scene_names(self, actor: Actor, place_id: int) -> SceneNames | None:
        return await self._db.reading(_scene_names, actor, place_id)

    async def message_counts(self, message_id: int) -> bool:
        """Whether editing that message would change a story."""
        async with self._db.read() as tx:
            incoming = await inbox.get(tx, message_id)
        return incoming is not None and incoming.shown_by == message_id

    async def shown_as(self, inbox_id: int, message_id: int) -> None:
        """Words said in a call now have a message, to be replied to, reported or deleted."""
        async with self._db.write() as tx:
            await inbox.renumber(tx, inbox_id, message_id)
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
        await self.follow_up(actor, place_id, receipt)
        return receipt.outcome

    async def follow_up(self, actor: Actor, place_id: int, receipt: Receipt) -> None:
        """Has the narrator take what a message held for it, or a character weigh joining in."""
        if receipt.overheard is not None:
            await self._joining_in.consider(actor.realm, place_id, receipt.overheard)
        elif receipt.held is not None:
            await self._narrator.decide(actor, place_id, receipt.question, receipt.held)
        elif receipt.question:
            await self._narrator.answer(
                actor, place_id, receipt.question, heard=True, directed=True
            )

    async def receive(
        self, actor: Actor, place_id: int, posted: Posted, envelope: Envelope = NO_ENVELOPE
    ) -> Receipt:
        """Anything but a player's words in their own story is ignored, and is not stored."""
        arrival = await self._db.reading(arriving, actor, place_id, posted)
        if isinstance(arrival, Outcome):
            return Receipt(arrival)
        try:
            return await self._take(actor, place_id, posted, envelope, arrival)
        except Refusal as refusal:
            # These are the same for everyone who tries, and the last may still be in view.
            reason = (place_id, type(refusal).__name__)
            alike = not arrival.seated or isinstance(refusal, NotAllowed | LimitReached)
            if alike and arrival.timeline.binding and not self._refusals.allows(reason):
                return Receipt(Outcome.IGNORED)
            raise

    async def _take(
        self,
        actor: Actor,
        place_id: int,
        posted: Posted,
        envelope: Envelope,
        arrival: ArrivingMessage,
    ) -> Receipt:
        timeline, post, incoming, known, seated, quotes_a_turn = arrival
        if seated and not known:
            await self._wellbeing.listen(timeline, actor.user_id, posted.content.text)
        in_story = bool(post.speech or post.directions)
        question = "" if known else " ".join(post.questions)
        if not known:
            if not (in_story or question or seated):  # table talk may be their first words
                await self._listen_to_newcomer(actor, place_id, timeline, posted)
            if timeline.paused:
                return Receipt(Outcome.IGNORED)
            talk = as_talk(timeline, actor, posted, envelope, incoming)
            if timeline.binding:
                addressee = await self._channels.addressee(
                    timeline, posted, envelope, incoming, talk
                )
                incoming = replace(incoming, addressee=addressee)
            if not (in_story or question) or (timeline.needs_address and not incoming.addressee):
                overheard = (
                    self._channels.overhear(timeline, posted, envelope, talk) if talk else None
                )
                return Receipt(Outcome.IGNORED, overheard=overheard)
            if not seated:
                await self._vet_newcomer(actor, place_id, timeline, posted)
            if (outcome := await self._admit(actor, timeline)) is not Outcome.HEARD:
                return Receipt(outcome)

        self._rate_limiter.require_served(actor.realm)
        posted.content.check()
        stage = Stage.WAITING if in_story else Stage.CLOSED
        if question and not in_story:
            stage, incoming = Stage.HELD, replace(incoming, direction=question)
        words = (incoming.speaker, incoming.text, incoming.direction)
        await self._filters.said(timeline, *words, by=actor.user_id)
        await self._wellbeing.played(timeline, actor, regular=seated and bool(timeline.binding))
        wanted = in_story and self._keeps_pictures
        pictures = await fetch_pictures(posted.content.pictures) if wanted else {}
        size = TURN_BYTES + len(posted.content.text) + sum(map(len, pictures.values()))
        await self._limits.require_room(actor, size)
        stored = await self._db.writing(store_message, actor, incoming, pictures, stage)
        if isinstance(stored, Outcome):
            return Receipt(stored)
        if in_story and not quotes_a_turn:
            self._channels.note_quote(timeline, incoming.message_id, envelope)
        if stored.as_repost:
            self._events.timeline_changed(timeline)
        if in_story or stored.as_repost:
            self._workers.heard(timeline.id)
        held = incoming.message_id if stage is Stage.HELD else None
        return Receipt(Outcome.HEARD, question, in_story, held)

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
        names = await self.scene_names(actor, place_id)
        if welcome := bool(names and names.listens):
            await self._wellbeing.listen(timeline, actor.user_id, posted.content.text)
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


async def _scene_names(tx: Reader, actor: Actor, place_id: int) -> SceneNames | None:
    timeline = await timelines.at_place(tx, actor.realm, place_id)
    if timeline is None:
        return None
    setup, held = await setup_of(tx, timeline), await seats.get(tx, timeline.id, actor.user_id)
    listening = not timeline.paused and await is_welcome(tx, actor)
    return SceneNames(
        (setup.character(timeline.character_id) or setup.cast[0]).name,
        {player.user_id: player.name for player in setup.players},
        listening and _welcome(actor, timeline, held.standing if held else None),
        timeline.binding,
    )


def _welcome(actor: Actor, timeline: Timeline, standing: Standing | None) -> bool:
    """Writing takes up an invitation, and a bound channel is one to everybody."""
    if timeline.binding:
        return standing is not Standing.DECLINED
    invited = standing is Standing.INVITED and timeline.settings.joining != "solo"
    return actor.user_id == timeline.owner_id or standing is Standing.SEATED or invited
