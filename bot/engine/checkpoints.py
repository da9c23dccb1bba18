"""Saving moments, and branching from them."""

from bot.domain.names import pick, tidy_name
from bot.domain.realms import Actor
from bot.domain.rewinding import unanswered
from bot.domain.seats import Standing
from bot.domain.timelines import Call, Timeline
from bot.domain.turns import Turn
from bot.engine.access import as_player, as_rewinder, story_at
from bot.engine.growth import recent, setup_of
from bot.errors import NotAllowed, NotFound, Refusal
from bot.store import checkpoints, inbox, origins, posts, seats, timelines, turns
from bot.store.checkpoints import Checkpoint
from bot.store.sql import Database, Reader, Writer

MAX_CHECKPOINTS = 200  # saved by hand, in one story
MAX_TIMELINES = 100
MAX_TITLE = 100


async def turn_shown_by(tx: Reader, timeline: Timeline, message_id: int) -> Turn:
    found = await posts.get(tx, message_id) or await inbox.get(tx, message_id)
    turn = await turns.get(tx, found.turn_id) if found and found.turn_id else None
    if turn is None or turn.story_id != timeline.story_id:
        raise NotFound("That message is no part of this story. Choose a post or a finished reply.")
    return turn


class Checkpoints:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def save(self, actor: Actor, place_id: int, name: str) -> str:
        name = tidy_name(name, "checkpoint")
        async with self._db.write() as tx:
            timeline = await as_player(tx, actor, place_id)
            saved = await checkpoints.of_story(tx, timeline.story_id)
            if sum(each.saved_by is not None for each in saved) >= MAX_CHECKPOINTS:
                raise Refusal(f"A story holds {MAX_CHECKPOINTS} checkpoints. Delete one first.")
            head = await turns.get(tx, timeline.head_id)
            if not await checkpoints.add(tx, head, name, actor.user_id):
                raise Refusal(
                    f"There is already a checkpoint called “{name}”, and it has been left as it "
                    "was. Choose another name, or /checkpoint delete it first."
                )
        return name

    async def all(self, actor: Actor, place_id: int) -> list[Checkpoint]:
        async with self._db.read() as tx:
            timeline = await as_rewinder(tx, actor, place_id)
            unseen = await origins.unseen_saved(tx, timeline, actor.user_id)
            saved = await checkpoints.of_story(tx, timeline.story_id)
        return [c for c in saved if c.turn_id not in unseen or c.saved_by == actor.user_id]

    async def find(self, actor: Actor, place_id: int, name: str) -> tuple[Checkpoint, Turn]:
        saved = await self.all(actor, place_id)
        found = pick(
            saved, name, lambda c: c.name, what="checkpoint", see="/checkpoint list", loose=False
        )
        async with self._db.read() as tx:
            return found, await turns.get(tx, found.turn_id)

    async def deletable(self, actor: Actor, place_id: int, name: str) -> Checkpoint:
        checkpoint, _ = await self.find(actor, place_id, name)
        async with self._db.read() as tx:
            timeline = await story_at(tx, actor, place_id)
        if actor.user_id not in (timeline.owner_id, checkpoint.saved_by):
            raise NotAllowed("Only who saved a checkpoint, or the story's owner, can delete it.")
        return checkpoint

    async def delete(self, actor: Actor, place_id: int, name: str) -> None:
        checkpoint = await self.deletable(actor, place_id, name)
        async with self._db.write() as tx:
            await checkpoints.delete(tx, checkpoint.id)

    async def turn_at(self, actor: Actor, place_id: int, message_id: int) -> Turn:
        async with self._db.read() as tx:
            return await turn_shown_by(tx, await as_rewinder(tx, actor, place_id), message_id)

    async def plan_branch(self, actor: Actor, place_id: int, name: str) -> tuple[Timeline, str]:
        """Checks that the actor may branch here. Returns the source and the branch's title."""
        async with self._db.read() as tx:
            source = await as_player(tx, actor, place_id)
            taken = {each.title for each in await timelines.of_story(tx, source.story_id)}
        if len(taken) >= MAX_TIMELINES:
            raise Refusal(f"A story holds {MAX_TIMELINES} branches. /story delete one first.")
        stem = f"{source.title.partition(' · ')[0][:50]} · {name}"[: MAX_TITLE - 4]
        titles = (f"{stem} {n}" if n > 1 else stem for n in range(1, MAX_TIMELINES + 2))
        return source, next(title for title in titles if title not in taken)

    async def branch(self, actor: Actor, place_id: int, turn: Turn, title: str) -> Timeline:
        """A new timeline of the actor's that ends at `turn`. `Stories.resume` gives it a place."""
        async with self._db.write() as tx:
            source = await as_player(tx, actor, place_id)
            branch = await timelines.add(
                tx, actor.realm, actor.user_id, title, turn, source.settings, copying=source.id
            )
            await _seat_branch(tx, actor, source, branch)
            if unanswered(await recent(tx, branch)):
                await timelines.owe(tx, branch.id, Call())
        return branch


async def _seat_branch(tx: Writer, actor: Actor, source: Timeline, branch: Timeline) -> None:
    """Its maker sits down, even where it begins before they came. Others are invited in public."""
    for player in (await setup_of(tx, source)).players:
        if player.user_id == actor.user_id:
            await seats.save(tx, branch.id, player.user_id, Standing.SEATED, player.persona)
        elif not (source.place and source.place.private):  # there, each must be let in by hand
            await seats.save(tx, branch.id, player.user_id, Standing.INVITED)
