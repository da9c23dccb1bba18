"""Joining and leaving a story, and holding its replies back for its players."""

import time
from enum import Enum, auto

from bot.domain.names import MAX_NAME
from bot.domain.realms import Actor, Realm
from bot.domain.setups import CHANNEL_SEATS, MAX_PLAYERS, Persona, Standing
from bot.domain.timelines import Timeline
from bot.domain.turns import unanswered
from bot.engine.access import as_owner, as_rewinder, note_stepping_in, story_at
from bot.engine.notices import Seldom
from bot.engine.reply.worker import TimelineWorkers
from bot.engine.safety.ratings import Ratings
from bot.engine.surface import Surface
from bot.engine.turns import recent, setup_of, take_in
from bot.errors import NotAllowed, Refusal
from bot.store import personas, privacy, seats, timelines
from bot.store.db.interface import Database, Reader, Writer

TYPING_SECONDS = 10  # Discord repeats the event about this often
JOINS_TOLD, JOINS_WITHIN = 3, 600  # so many in so many seconds; the rest show by posting
LONGEST_TYPING = 30  # since the player's last post


class JoinOutcome(Enum):
    SEATED = auto()
    ASKED = auto()  # the owner is now to be asked


async def persona_of(tx: Reader, actor: Actor) -> Persona:
    return await personas.active(tx, actor) or Persona(name=actor.name[:MAX_NAME])


async def seat(tx: Writer, timeline: Timeline, user_id: int, persona: Persona) -> None:
    others = [each for each in await seats.seated(tx, timeline.id) if each.user_id != user_id]
    most = CHANNEL_SEATS if timeline.binding else MAX_PLAYERS
    if len({timeline.owner_id, user_id, *(each.user_id for each in others)}) > most:
        if not timeline.binding:
            raise Refusal(
                f"The table is full, with {MAX_PLAYERS} players. "
                "Wait for one to leave, or begin another story with /play."
            )
        # A channel never fills: whoever has been silent longest makes room, until they next post.
        quietest = next(each for each in others if each.user_id != timeline.owner_id)
        await seats.save(tx, timeline.id, quietest.user_id, Standing.OFFERED)
    await seats.save(tx, timeline.id, user_id, Standing.SEATED, persona)


async def sit_down(tx: Writer, actor: Actor, timeline: Timeline) -> None:
    """The admin who bound a channel owns its story without a seat, until they play in it."""
    if not (await setup_of(tx, timeline)).player(actor.user_id):
        await seat(tx, timeline, actor.user_id, await persona_of(tx, actor))


def _require_not_solo(timeline: Timeline) -> None:
    if timeline.settings.joining == "solo":
        raise Refusal(
            "This is a solo story. Its owner can change that in /story settings, "
            "and anyone can begin their own with /play."
        )


class Players:
    def __init__(
        self, db: Database, workers: TimelineWorkers, surface: Surface, ratings: Ratings
    ) -> None:
        self._db = db
        self._ratings = ratings
        self._workers = workers
        self._surface = surface
        self._joins = Seldom(JOINS_WITHIN, JOINS_TOLD)

    async def invite(self, actor: Actor, place_id: int, user_id: int) -> None:
        async with self._db.write() as tx:
            timeline = await as_owner(tx, actor, place_id)
            _require_not_solo(timeline)
            if await seats.plays(tx, timeline, user_id):
                raise Refusal("They already play in this story.")
            if await privacy.opted_out(tx, user_id):
                raise Refusal("They have asked this bot to leave them out. Invite someone else.")
            await seats.save(tx, timeline.id, user_id, Standing.INVITED)

    async def join(self, actor: Actor, place_id: int) -> tuple[JoinOutcome, Timeline]:
        async with self._db.read() as reader:
            timeline = await story_at(reader, actor, place_id)
        (await self._ratings.of_story(timeline, newcomer=actor)).require_cast()
        async with self._db.write() as tx:
            timeline = await story_at(tx, actor, place_id)
            if await seats.plays(tx, timeline, actor.user_id):
                raise Refusal("You already play in this story. Just write here.")
            _require_not_solo(timeline)
            held = await seats.get(tx, timeline.id, actor.user_id)
            standing, persona = held.standing if held else None, await persona_of(tx, actor)
            if standing is Standing.DECLINED:
                raise NotAllowed("You need an invitation to this story. Or begin your own: /play.")
            is_open = timeline.binding or timeline.settings.joining == "open"
            if standing is not Standing.INVITED and not is_open:
                if standing is Standing.ASKING:
                    raise Refusal("The story's owner has been asked. Give them a moment.")
                await seats.save(tx, timeline.id, actor.user_id, Standing.ASKING, persona)
                return JoinOutcome.ASKED, timeline
            await seat(tx, timeline, actor.user_id, persona)
        await self._tell_of(timeline, persona)
        return JoinOutcome.SEATED, timeline

    async def decide(self, actor: Actor, place_id: int, user_id: int, *, admit: bool) -> None:
        async with self._db.write() as tx:
            timeline = await as_owner(tx, actor, place_id)
            asking = await seats.get(tx, timeline.id, user_id)
            if asking is None or asking.standing is not Standing.ASKING or asking.persona is None:
                raise Refusal("That has already been settled.")
            if not admit:
                await seats.save(tx, timeline.id, user_id, Standing.DECLINED)
                return
            _require_not_solo(timeline)
            await seat(tx, timeline, user_id, asking.persona)
        await self._tell_of(timeline, asking.persona)

    async def _tell_of(self, timeline: Timeline, newcomer: Persona) -> None:
        if not timeline.binding and self._joins.allows(timeline.id):
            await self._surface.tell(timeline, f"{newcomer.name} joins the story.")

    async def leave(self, actor: Actor, place_id: int, user_id: int | None = None) -> None:
        """The actor leaves, or as owner or moderator has another player leave."""
        leaver = user_id or actor.user_id
        async with self._db.read() as tx:
            timeline = await as_rewinder(tx, actor, place_id)
            await _heir(tx, actor, timeline, leaver)
            seated = await seats.plays(tx, timeline, leaver)
        if not seated:  # they were invited, or left in time to keep their hold on the story
            async with self._db.write() as tx:
                await seats.save(tx, timeline.id, leaver, Standing.DECLINED)
                await note_stepping_in(tx, actor, timeline, f"unseat <@{leaver}>")
            return
        async with self._workers.hold(timeline.id):
            async with self._db.write() as tx:
                timeline = await take_in(tx, timeline.id)
                heir, setup = await _heir(tx, actor, timeline, leaver), await setup_of(tx, timeline)
                standing = Standing.OFFERED if leaver == actor.user_id else Standing.DECLINED
                await seats.save(tx, timeline.id, leaver, standing)
                if leaver != actor.user_id:
                    await note_stepping_in(tx, actor, timeline, f"unseat <@{leaver}>")
                await timelines.set_owner(tx, timeline.id, heir)
                if timeline.pending and timeline.pending.not_before:  # it may have waited for them
                    await timelines.owe(tx, timeline.id, timeline.pending.but(not_before=0))
            names = {each.user_id: each.name for each in setup.players}
            notice = f"{names.get(leaver, 'A player')} leaves the story."
            if heir != timeline.owner_id:
                notice += f" It now belongs to {names[heir]}."
            await self._surface.tell(timeline, notice)


async def _heir(tx: Reader, actor: Actor, timeline: Timeline, leaver: int) -> int:
    """Checks a departure, and returns who owns the timeline after it."""
    if leaver != actor.user_id and not (actor.moderates or actor.user_id == timeline.owner_id):
        raise NotAllowed("Only the story's owner or a moderator can remove a player. Ask them.")
    if not await seats.plays(tx, timeline, leaver) and (
        leaver == actor.user_id or not await seats.has_been_near(tx, timeline.id, leaver)
    ):
        raise Refusal("That is nobody who plays in this story.")
    if leaver != timeline.owner_id:
        return timeline.owner_id
    if timeline.binding:
        raise Refusal("This channel's story stays with the admin who bound it. See /admin unbind.")
    for each in await seats.seated(tx, timeline.id):
        if each.user_id != leaver:
            return each.user_id
    raise Refusal("Nobody else plays in this story. Let it rest, or remove it with /story delete.")


class Pauses:
    """Holding replies back: for the whole table, or for a player who has more to say."""

    def __init__(self, db: Database, workers: TimelineWorkers, surface: Surface) -> None:
        self._db = db
        self._workers = workers
        self._surface = surface

    async def toggle_pause(self, actor: Actor, place_id: int) -> bool:
        """Returns whether the story is now paused. A reply under way waits for the resumption."""
        async with self._db.read() as tx:
            timeline = await as_rewinder(tx, actor, place_id)
        async with self._workers.hold(timeline.id):
            async with self._db.write() as tx:
                paused = not (await timelines.get(tx, timeline.id)).paused
                await timelines.set_paused(tx, timeline.id, paused)
            # Who paused is not said: nobody should have to explain needing a break.
            await self._surface.tell(
                timeline,
                "⏸ Paused. What is written here now is not part of the story. /pause resumes."
                if paused
                else "▶ The story goes on.",
            )
        return paused

    async def stop_waiting_for(self, realm: Realm, user_id: int) -> None:
        """Has each of their tables that is waiting for all reckon its wait afresh."""
        async with self._db.read() as tx:
            own = await timelines.of_owner(tx, realm, user_id)
            joined = await timelines.of_guest(tx, realm, user_id)
        for each in (*own, *joined):
            if each.settings.turns == "wait for all" and each.pending and each.pending.not_before:
                async with self._workers.hold(each.id), self._db.write() as tx:
                    if pending := (await timelines.get(tx, each.id)).pending:
                        await timelines.owe(tx, each.id, pending.but(not_before=0))

    async def typing(self, actor: Actor, place_id: int) -> None:
        """Holds a reply that nobody has seen yet, if the one it answers is writing more."""
        async with self._db.read() as tx:
            timeline = await timelines.at_place(tx, actor.realm, place_id)
            if timeline is None or timeline.pending is None or timeline.pending.asked:
                return
            own = [
                p for p in unanswered(await recent(tx, timeline)) if p.author_id == actor.user_id
            ]
        until = min(time.time() + TYPING_SECONDS, own[-1].at + LONGEST_TYPING) if own else 0
        if until <= time.time() or not self._workers.unseen(timeline.id):
            return
        async with self._workers.hold(timeline.id), self._db.write() as tx:
            pending = (await timelines.get(tx, timeline.id)).pending
            if pending and not pending.asked and pending.not_before < until:
                await timelines.owe(tx, timeline.id, pending.but(not_before=until))
