"""/whisper: words that reach one character or one player, and a character's private reply."""

import re
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace

from bot.domain.messages import check_length
from bot.domain.names import name_key, pick
from bot.domain.realms import Actor
from bot.domain.timelines import Timeline
from bot.domain.turns import Kind, Turn, TurnContent
from bot.domain.whispers import copy_of, last_for, only_unseen_after
from bot.engine.access import as_player, is_welcome, story_at
from bot.engine.budgets.story_limits import StoryLimits
from bot.engine.catalogue.own_in_play import as_allowed
from bot.engine.catalogue.versions import Versions
from bot.engine.core import Core
from bot.engine.reply.gaps import between_replies
from bot.engine.reply.wiring import ReplyUseCases
from bot.engine.safety.filters import WITHHELD
from bot.engine.safety.wiring import SafetyUseCases
from bot.engine.stories.kept_whispers import move_keeping
from bot.engine.stories.players import sit_down
from bot.engine.stories.steering import MAX_HINT, require_unpaused
from bot.engine.stories.undoing import MOVED_ON
from bot.engine.turns import append, recent, setup_of, take_in, take_seats
from bot.errors import DeliveryError, GreenroomError, NotAllowed, NotFound, Refusal
from bot.store import messages, turns, whispers
from bot.store.db.interface import Reader
from bot.store.stored_size import TURN_BYTES

MAX_WHISPER = 2000
# So that what was last said aloud stays among the recent turns, which rewinding goes by.
MOST_IN_A_ROW = 40

NOT_WHISPERED = "That was not whispered"
NOT_ANSWERED = "No answer was kept"
GONE = "That whisper is no longer part of the story."

_MENTION = re.compile(r"<@!?(\d{1,20})>")


@dataclass(frozen=True)
class Listener:
    name: str
    character_id: int | None = None
    user_id: int | None = None

    @property
    def typed(self) -> str:
        """What names nobody else, since two in a scene can share a name."""
        return f"<@{self.user_id}>" if self.user_id else self.name


@dataclass(frozen=True)
class Whispered:
    """A private turn, for one who took part in it."""

    turn: Turn
    to: str
    other: Listener  # whom they would answer


@dataclass(frozen=True)
class Exchange:
    whisper: Whispered
    reply: Whispered | None = None
    notes: Sequence[str] = ()  # out of character, for the whisperer alone


async def _listeners(tx: Reader, timeline: Timeline, user_id: int) -> list[Listener]:
    """A player goes by the names that they have lately posted under too, such as a proxy's.

    They cannot catch a character's whispers by taking its name.
    """
    setup = await setup_of(tx, timeline)
    names = [(each.name, each.user_id) for each in setup.players]
    names += [(t.speaker, t.author_id or 0) for t in await recent(tx, timeline) if t.by_player]
    taken = {name_key(each.name) for each in setup.cast}
    return [Listener(each.name, character_id=each.id) for each in setup.cast] + [
        Listener(f"{name} (player)" if name_key(name) in taken else name, user_id=player_id)
        for name, player_id in dict.fromkeys(names)
        if name and player_id != user_id and setup.player(player_id)
    ]


def _listener(present: Sequence[Listener], typed: str) -> Listener:
    """A secret must not go to a guess, so a name that two have is refused."""
    what = "character or other player in this scene"
    if mention := _MENTION.fullmatch(typed.strip()):
        if found := [each for each in present if each.user_id == int(mention[1])]:
            return found[0]
        raise NotFound(f"That is no {what}. See /cast list.")
    typed = typed.strip().removeprefix("@")
    chosen = pick(present, typed, lambda each: each.name, what=what, see="/cast list", loose=True)
    if len({each.typed for each in present if name_key(each.name) == name_key(chosen.name)}) > 1:
        raise Refusal(f"Several here are called “{chosen.name}”. Mention the one that you mean.")
    return chosen


async def _as_seen(tx: Reader, found: Sequence[Turn], user_id: int) -> list[Whispered]:
    setups, seen = await turns.setups(tx, list({turn.setup_id for turn in found})), []
    for turn in found:
        setup = setups[turn.setup_id]
        to = turn.heard_by(setup)
        if turn.character_id:
            name = turn.speaker if turn.kind is Kind.PRIVATE_REPLY else to
            other = Listener(name, character_id=turn.character_id)
        elif turn.author_id == user_id:
            other = Listener(to, user_id=turn.to_player)
        else:
            other = Listener(turn.speaker, user_id=turn.author_id)
        seen.append(Whispered(turn, to, other))
    return seen


class Whispers:
    def __init__(
        self,
        core: Core,
        versions: Versions,
        reply: ReplyUseCases,
        safety: SafetyUseCases,
        limits: StoryLimits,
    ) -> None:
        self._db, self._workers, self._events = core.db, core.workers, core.events
        self._versions = versions
        self._context, self._streamer, self._display = reply.context, reply.streamer, reply.display
        self._rate_limiter = reply.rate_limiter
        self._filters, self._wellbeing = safety.filters, safety.wellbeing
        self._limits = limits
        self._waiting: set[tuple[int, int]] = set()

    async def listeners(self, actor: Actor, place_id: int) -> list[Listener]:
        async with self._db.read() as tx:
            return await _listeners(tx, await as_player(tx, actor, place_id), actor.user_id)

    async def whisper(self, actor: Actor, place_id: int, to: str, text: str) -> Exchange:
        """It is stored first, so a post that follows at once is answered with it in mind."""
        if not (text := check_length(text, MAX_WHISPER)):
            raise Refusal("A whisper needs some words.")
        async with self._db.read() as tx:
            timeline = await as_player(tx, actor, place_id)
            listener = _listener(await _listeners(tx, timeline, actor.user_id), to)
        require_unpaused(timeline)
        notes = await self._wellbeing.listen_privately(timeline, actor.user_id, text)
        try:
            async with self._asking(actor, timeline, text):
                await self._limits.require_room(actor, TURN_BYTES + len(text))
                timeline, sent = await self._add(actor, place_id, timeline, listener, text)
                exchange = await self._deliver(actor, place_id, timeline, sent)
        except Refusal as refusal:
            if notes:  # somebody in distress must get them, whatever became of their words
                raise Refusal(" ".join([str(refusal), *notes])) from None
            raise
        return replace(exchange, notes=[*notes, *exchange.notes])

    async def is_latest(self, actor: Actor, place_id: int) -> bool:
        """Whether the last turn that this player knows of is between them and a character."""
        async with self._db.read() as tx:
            last = last_for(await recent(tx, await story_at(tx, actor, place_id)), actor.user_id)
        return bool(last.is_private and last.character_id)

    async def retry(
        self, actor: Actor, place_id: int, hint: str = "", turn_id: int | None = None
    ) -> Exchange:
        """Another take of their latest private reply, or the one that never came."""
        hint = check_length(hint, MAX_HINT)
        timeline = await self._db.reading(as_player, actor, place_id)
        require_unpaused(timeline)
        if turn_id:
            turn_id = (await self.get(actor, place_id, turn_id)).turn.id
        own = [each for each in await self.all(actor, place_id) if each.turn.character_id]
        asked = [each for each in own if each.turn.kind is Kind.WHISPER]
        if not (asked and turn_id in (None, own[-1].turn.id)):
            raise Refusal(MOVED_ON)
        old = own[-1].turn if own[-1].turn.kind is Kind.PRIVATE_REPLY else None
        if old and only_unseen_after(await self._db.reading(recent, timeline), old) is None:
            raise Refusal(MOVED_ON)
        notes = await self._wellbeing.listen_privately(timeline, actor.user_id, hint)
        async with self._asking(actor, timeline, hint):
            reply = await self._answer(actor, place_id, timeline, asked[-1].turn, old, hint)
            self._events.whispered(timeline, reply.turn)
        return Exchange(asked[-1], reply, notes)

    async def all(self, actor: Actor, place_id: int) -> list[Whispered]:
        """Those that they sent or received, oldest first, even after they have left."""
        async with self._db.read() as tx:
            timeline = await story_at(tx, actor, place_id)
            found = await whispers.of_player(tx, timeline.id, actor.user_id)
            return await _as_seen(tx, found, actor.user_id) if found else []

    async def announced_by(self, actor: Actor, place_id: int, message_id: int) -> Whispered:
        async with self._db.read() as tx:
            timeline = await story_at(tx, actor, place_id)
            shown = await messages.get(tx, message_id)
            turn = await turns.get(tx, shown.turn_id) if shown and shown.turn_id else None
            if not (turn and turn.text and await turns.is_on_path(tx, timeline.id, turn)):
                raise NotFound(GONE)
            if not turn.is_between(actor.user_id):
                raise NotAllowed("That was whispered to someone else.")
            return (await _as_seen(tx, [turn], actor.user_id))[0]

    async def get(self, actor: Actor, place_id: int, turn_id: int) -> Whispered:
        """As it stands now, since a rewind may have moved it."""
        own = await self.all(actor, place_id)
        for named in await self._db.reading(turns.get_many, [turn_id]):
            for each in own:
                if copy_of(named, [each.turn]):
                    return each
        raise NotFound(GONE)

    async def _add(
        self, actor: Actor, place_id: int, timeline: Timeline, listener: Listener, text: str
    ) -> tuple[Timeline, Whispered]:
        async with self._gap(actor, place_id, timeline, NOT_WHISPERED), self._db.write() as tx:
            timeline = await take_in(tx, timeline.id)
            await _require_may_add(tx, actor, place_id, timeline, listener)
            await sit_down(tx, actor, timeline)
            timeline, setup = await take_seats(tx, timeline, now := time.time())
            name = (setup.player(actor.user_id) or actor).name
            content = TurnContent(Kind.WHISPER, name, text, now, actor.user_id)
            content = replace(
                content, character_id=listener.character_id, to_player=listener.user_id
            )
            timeline = await append(tx, timeline, content)
            [sent] = await _as_seen(tx, [await turns.get(tx, timeline.head_id)], actor.user_id)
        self._events.timeline_changed(timeline)
        return timeline, sent

    async def _deliver(
        self, actor: Actor, place_id: int, timeline: Timeline, sent: Whispered
    ) -> Exchange:
        """The whisper stands, whatever goes wrong now."""
        if sent.turn.to_player:
            try:
                await self._display.show(timeline, sent.turn)
            except DeliveryError as error:
                note = f"I could not tell {sent.to}. {error} They can read it with /whispers."
                return Exchange(sent, notes=[note])
            return Exchange(sent)
        try:
            exchange = Exchange(sent, await self._answer(actor, place_id, timeline, sent.turn))
        except GreenroomError as error:
            exchange = Exchange(
                sent, notes=[f"{sent.to} has heard it, but could not answer. {error}"]
            )
        self._events.whispered(timeline, (exchange.reply or sent).turn)
        return exchange

    async def _answer(
        self,
        actor: Actor,
        place_id: int,
        timeline: Timeline,
        whisper: Turn,
        instead_of: Turn | None = None,
        hint: str = "",
    ) -> Whispered:
        """Written outside any hold, so the others play on meanwhile."""
        changes = await self._db.reading(turns.changes, timeline.story_id)
        content = await self._written(timeline, whisper, hint)
        async with self._gap(actor, place_id, timeline, NOT_ANSWERED), self._db.write() as tx:
            timeline = await as_player(tx, actor, place_id)
            path = await recent(tx, timeline)
            after = only_unseen_after(path, instead_of) if instead_of else []
            stands = copy_of(whisper, path) or await turns.is_on_path(tx, timeline.id, whisper)
            if after is None or not stands or await turns.changes(tx, timeline.story_id) != changes:
                raise Refusal(f"{NOT_ANSWERED}, since the story was changed meanwhile.")
            if instead_of and instead_of.parent_id:
                parent = await turns.get(tx, instead_of.parent_id)
                moved = await move_keeping(tx, timeline, parent, after)
                timeline = replace(moved, pending=timeline.pending)
            timeline = await append(tx, timeline, content)
            [reply] = await _as_seen(tx, [await turns.get(tx, timeline.head_id)], actor.user_id)
        self._events.timeline_changed(timeline)
        return reply

    async def _written(self, timeline: Timeline, whisper: Turn, hint: str) -> TurnContent:
        setup = await self._db.reading(setup_of, timeline)
        if (character := setup.character(whisper.character_id)) is None:
            raise Refusal("They have left the scene, so they cannot answer.")
        in_force = await self._filters.ratings.of_story(timeline, setup)
        in_force.require_cast()
        card = (await self._versions.load_character(setup, character)).card
        prompt = await self._context.private_prompt(timeline, whisper, in_force.rules, hint)
        others = [each.name for each in setup.players]
        others += [each.name for each in setup.cast if each != character]
        written = await self._streamer.write(prompt, [card.called, card.name], others)
        await self._filters.check([("", written.text)], in_force, WITHHELD)
        text = await self._db.reading(as_allowed, timeline, written.text)
        said = (Kind.PRIVATE_REPLY, card.called, text, time.time(), whisper.author_id)
        return TurnContent(*said, character_id=character.id)

    @asynccontextmanager
    async def _gap(
        self, actor: Actor, place_id: int, timeline: Timeline, outcome: str
    ) -> AsyncIterator[None]:
        async with between_replies(self._db, self._workers, timeline.id, outcome) as now:
            if now.place is None or now.place.id != place_id:
                raise Refusal(f"{outcome}, since that story is no longer played here.")
            if now.undelivered:  # a new head would count it as shown
                await self._display.catch_up(now)
            yield

    @asynccontextmanager
    async def _asking(self, actor: Actor, timeline: Timeline, words: str) -> AsyncIterator[None]:
        if (key := (actor.user_id, timeline.id)) in self._waiting:
            raise Refusal("Your last whisper is still being answered. Send that again after it.")
        self._waiting.add(key)
        try:
            async with self._rate_limiter.asking(actor, timeline.id):
                await self._filters.said(timeline, words, by=actor.user_id)
                yield
        finally:
            self._waiting.discard(key)


async def _require_may_add(
    tx: Reader, actor: Actor, place_id: int, timeline: Timeline, listener: Listener
) -> None:
    """Asked again, since the scene may have changed while the whisper waited."""
    require_unpaused(await as_player(tx, actor, place_id))
    here = await _listeners(tx, timeline, actor.user_id)
    listens = not listener.user_id or await is_welcome(tx, Actor(actor.realm, listener.user_id, ""))
    if listener not in here or not listens:
        raise Refusal(f"{NOT_WHISPERED}, since {listener.name} is no longer playing here.")
    latest = (await recent(tx, timeline))[-MOST_IN_A_ROW:]
    if not any(turn.spoken for turn in latest):
        raise Refusal(
            f"{NOT_WHISPERED}, since nothing has been said aloud for a long while. "
            "Post something, or /continue, and then whisper on."
        )
