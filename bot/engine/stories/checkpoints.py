"""Saving moments, branching from them, and the map that shows both."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count

from bot.charts.story_map import MapStop, Mark, draw_map
from bot.domain.names import name_key, pick, tidy_name
from bot.domain.realms import Actor
from bot.domain.setups import Standing
from bot.domain.timelines import PendingReply, Timeline
from bot.domain.turns import Turn, unanswered
from bot.engine.access import as_player, as_rewinder, story_at
from bot.engine.budgets.story_limits import StoryLimits
from bot.engine.catalogue.own_in_play import require_may_branch
from bot.engine.transfer.visibility import VisibleTree, visible_tree
from bot.engine.turns import recent, setup_of
from bot.errors import NotAllowed, NotFound, Refusal
from bot.store import checkpoints, inbox, messages, seats, timelines, trees, turns
from bot.store.checkpoints import Checkpoint
from bot.store.db.interface import Database, Reader, Writer
from bot.store.stored_size import PATH_BYTES
from bot.store.trees import ancestry

MAX_CHECKPOINTS = 200  # that one player has saved, in one story
MAX_TIMELINES = 100  # likewise
MAX_TITLE = 100
BRANCH = " · "  # in a title, before the branch's own name
FROM_TURN = "from turn "  # the name of one that no checkpoint gave a name

MOST_MARKS = 14  # what stays legible on a phone


async def turn_shown_by(tx: Reader, timeline: Timeline, message_id: int) -> Turn:
    found = await messages.get(tx, message_id) or await inbox.get(tx, message_id)
    turn = await turns.get(tx, found.turn_id) if found and found.turn_id else None
    if turn is None or turn.story_id != timeline.story_id or turn.is_private:
        raise NotFound("That message is no part of this story. Choose a post or a finished reply.")
    return turn


class Checkpoints:
    def __init__(self, db: Database, limits: StoryLimits) -> None:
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
            await require_may_branch(tx, actor, source)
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
        """A new timeline of the actor's that ends at `turn`. Resuming it gives it a place."""
        async with self._db.write() as tx:
            source = await as_player(tx, actor, place_id)
            own = source.owner_id == actor.user_id
            settings = source.settings if own else source.settings.for_others()
            branch = await timelines.add(
                tx, actor.realm, actor.user_id, title, turn, settings, copying=source.id
            )
            await timelines.set_moved(tx, branch.id, source.moved_at, source.moved_by)
            await _seat_branch(tx, actor, source, branch)
            if unanswered(await recent(tx, branch)):
                await timelines.owe(tx, branch.id, PendingReply())
            return await timelines.get(tx, branch.id)


async def _seen(tx: Reader, actor: Actor, here: Timeline) -> list[Checkpoint]:
    unseen = await trees.unseen_saved(tx, here, actor.user_id)
    closed = await trees.closed_timelines(tx, here, actor.user_id)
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


@dataclass(frozen=True)
class StoryMap:
    title: str
    stops: list[MapStop]  # a side branch follows its fork at once, one lane further in
    left_out: int

    @property
    def footnote(self) -> str:
        more = f"{self.left_out:,} more not shown: see /checkpoint list and /story list."
        return more if self.left_out else ""

    async def picture(self) -> bytes:
        return await asyncio.to_thread(draw_map, self.stops)


class StoryMaps:
    """A story's tree, reduced to its branches and checkpoints and the forks between them."""

    def __init__(self, db: Database) -> None:
        self._db = db

    async def of(self, actor: Actor, place_id: int, most: int = MOST_MARKS) -> StoryMap:
        async with self._db.read() as tx:
            seen = await visible_tree(tx, actor, await as_player(tx, actor, place_id))
        return await asyncio.to_thread(_reduce, seen, most)


def _marks(seen: VisibleTree, most: int) -> list[tuple[int, Mark, str]]:
    """Those most worth showing first. Branches leave half of the room to checkpoints."""
    here, *others = seen.timelines
    branches = [(each.head_id, Mark.BRANCH, each.title) for each in others]
    by_hand_first = sorted(seen.checkpoints, key=lambda each: each.saved_by is None)
    saved = [(each.turn_id, Mark.CHECKPOINT, each.name) for each in by_hand_first]
    half = most // 2
    return [(here.head_id, Mark.HERE, here.title), *branches[:half], *saved, *branches[half:]]


def _reduce(seen: VisibleTree, most: int) -> StoryMap:
    marks, links, here = _marks(seen, most), seen.links, seen.timelines[0]
    root = next(iter(links))
    marked: dict[int, list[tuple[Mark, str]]] = defaultdict(list, {root: [(Mark.START, "")]})
    for turn_id, mark, name in reversed(marks[:most]):
        marked[turn_id].append((mark, name))
    children: dict[int | None, list[int]] = defaultdict(list)
    for turn_id in sorted(ancestry(links, marked)):
        children[links[turn_id].parent_id].append(turn_id)
    path, numbers = ancestry(links, [here.head_id]), count(1)
    stops: list[MapStop] = []

    def next_stop(turn_id: int) -> int:
        while turn_id not in marked and len(children[turn_id]) == 1:
            turn_id = children[turn_id][0]
        return turn_id

    def ends(turn_id: int) -> int:
        return sum(ends(next_stop(child)) for child in children[turn_id]) or 1

    def lay(turn_id: int, lane: int, after: int | None) -> None:
        for mark, name in marked.get(turn_id) or [(Mark.FORK, "")]:
            number = next(numbers) if name else None
            stops.append(
                MapStop(mark, name, links[turn_id].depth, number, lane, after, turn_id in path)
            )
            after = len(stops) - 1
        # The largest branch keeps the lane, so that lanes stay few however the story forks.
        onward = sorted(map(next_stop, children[turn_id]), key=lambda t: (t in path, ends(t)))
        for each in onward:
            lay(each, lane + (each != onward[-1]), after)

    lay(root, 0, None)
    return StoryMap(here.title, stops, len(marks[most:]))
