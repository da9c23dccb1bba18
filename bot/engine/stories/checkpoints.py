"""Saving moments, and branching from them."""

from collections.abc import Mapping
from itertools import count

from bot.domain.names import name_key, pick, tidy_name
from bot.domain.realms import Actor
from bot.domain.setups_seats import Standing
from bot.domain.timelines import Call, Timeline
from bot.domain.turns import Turn
from bot.domain.turns_rewinding import unanswered
from bot.engine.access import as_player, as_rewinder, story_at
from bot.engine.budgets.story_limits import Limits
from bot.engine.turns import recent, setup_of
from bot.errors import NotAllowed, NotFound, Refusal
from bot.store import checkpoints, inbox, messages, seats, timelines, turns
from bot.store import trees_origins as origins
from bot.store.checkpoints import Checkpoint
from bot.store.db.interface import Database, Reader, Writer
from bot.store.storage import PATH_BYTES

MAX_CHECKPOINTS = 200  # that one player has saved, in one story
MAX_TIMELINES = 100  # likewise
MAX_TITLE = 100
BRANCH = " · "  # in a title, before the branch's own name
FROM_TURN = "from turn "  # the name of one that no checkpoint gave a name


async def turn_shown_by(tx: Reader, timeline: Timeline, message_id: int) -> Turn:
    found = await messages.get(tx, message_id) or await inbox.get(tx, message_id)
    turn = await turns.get(tx, found.turn_id) if found and found.turn_id else None
    if turn is None or turn.story_id != timeline.story_id:
        raise NotFound("That message is no part of this story. Choose a post or a finished reply.")
    return turn


class Checkpoints:
    def __init__(self, db: Database, limits: Limits) -> None:
        self._db = db
        self._limits = limits

    async def save(self, actor: Actor, place_id: int, name: str) -> str:
        name = tidy_name(name, "checkpoint")
        async with self._db.write() as tx:
            timeline = await as_player(tx, actor, place_id)
            saved = await _seen(tx, actor, timeline)
            if sum(each.saved_by == actor.user_id for each in saved) >= MAX_CHECKPOINTS:
                raise Refusal(
                    f"You have saved {MAX_CHECKPOINTS} checkpoints in this story. Delete one first."
                )
            owners = await _owners(tx, timeline)
            if any(
                name_key(each.name) == name_key(name)
                and (each.saved_in == timeline.id or _may_delete(actor, each, owners))
                for each in saved
            ):
                raise Refusal(
                    f"There is already a checkpoint called “{name}”, and it has been left as it "
                    "was. Choose another name, or /checkpoint delete it first."
                )
            head = await turns.get(tx, timeline.head_id)
            await checkpoints.add(tx, head, name, actor.user_id, timeline.id)
        return name

    async def all(self, actor: Actor, place_id: int) -> list[Checkpoint]:
        async with self._db.read() as tx:
            return await _seen(tx, actor, await as_rewinder(tx, actor, place_id))

    async def find(self, actor: Actor, place_id: int, name: str) -> tuple[Checkpoint, Turn]:
        """Of two with that name: their own, or else this timeline's."""
        async with self._db.read() as tx:
            here = await as_rewinder(tx, actor, place_id)
            saved = await _seen(tx, actor, here)
            saved.sort(key=lambda c: (c.saved_by == actor.user_id, c.saved_in == here.id))
            found = pick(
                saved,
                name,
                lambda c: c.name,
                what="checkpoint",
                see="/checkpoint list",
                loose=False,
            )
            return found, await turns.get(tx, found.turn_id)

    async def deletable(self, actor: Actor, place_id: int, name: str) -> Checkpoint:
        checkpoint, _ = await self.find(actor, place_id, name)
        async with self._db.read() as tx:
            here = await story_at(tx, actor, place_id)
            owners = await _owners(tx, here)
        if not _may_delete(actor, checkpoint, owners):
            raise NotAllowed(
                "Only who saved a checkpoint, or the owner of the story or branch where it was "
                "saved, can delete it."
            )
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
            branches = await timelines.of_story(tx, source.story_id)
        if sum(each.owner_id == actor.user_id for each in branches) >= MAX_TIMELINES:
            raise Refusal(
                f"You have {MAX_TIMELINES} branches of this story. /story delete one first."
            )
        await self._limits.require_room(actor, PATH_BYTES * source.depth)
        stem = f"{source.title.partition(BRANCH)[0][:50]}{BRANCH}{name}"[: MAX_TITLE - 4]
        taken = {each.title for each in branches}
        titles = (f"{stem} {n}" if n > 1 else stem for n in count(1))
        return source, next(title for title in titles if title not in taken)

    async def branch(self, actor: Actor, place_id: int, turn: Turn, title: str) -> Timeline:
        """A new timeline of the actor's that ends at `turn`. `Stories.resume` gives it a place."""
        async with self._db.write() as tx:
            source = await as_player(tx, actor, place_id)
            branch = await timelines.add(
                tx, actor.realm, actor.user_id, title, turn, source.settings, copying=source.id
            )
            await timelines.set_moved(tx, branch.id, source.moved_at, source.moved_by)
            await _seat_branch(tx, actor, source, branch)
            if unanswered(await recent(tx, branch)):
                await timelines.owe(tx, branch.id, Call())
            return await timelines.get(tx, branch.id)


async def _seen(tx: Reader, actor: Actor, here: Timeline) -> list[Checkpoint]:
    unseen = await origins.unseen_saved(tx, here, actor.user_id)
    closed = await origins.closed_timelines(tx, here, actor.user_id)
    return [
        each
        for each in await checkpoints.of_story(tx, here.story_id)
        if actor.user_id == each.saved_by
        or here.id == each.saved_in
        or not (each.turn_id in unseen or each.saved_in in closed)
    ]


def _may_delete(actor: Actor, checkpoint: Checkpoint, owners: Mapping[int | None, int]) -> bool:
    """One whose timeline has gone is its saver's, or if it has none, any owner's."""
    owner_id = owners.get(checkpoint.saved_in)
    unclaimed = owner_id is None and checkpoint.saved_by is None
    return actor.user_id in (checkpoint.saved_by, owner_id) or (
        unclaimed and actor.user_id in owners.values()
    )


async def _owners(tx: Reader, here: Timeline) -> dict[int | None, int]:
    return {each.id: each.owner_id for each in await timelines.of_story(tx, here.story_id)}


async def _seat_branch(tx: Writer, actor: Actor, source: Timeline, branch: Timeline) -> None:
    """Its maker sits down, even where it begins before they came. Others are invited in public."""
    for user_id in await seats.removed(tx, source.id):
        await seats.save(tx, branch.id, user_id, Standing.DECLINED)
    for player in (await setup_of(tx, source)).players:
        if player.user_id == actor.user_id:
            await seats.save(tx, branch.id, player.user_id, Standing.SEATED, player.persona)
        elif not (source.place and source.place.private):  # there, each must be let in by hand
            await seats.save(tx, branch.id, player.user_id, Standing.INVITED)
