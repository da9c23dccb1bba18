"""/picture: draws the present moment, while the conversation goes on."""

import asyncio
import time
from collections.abc import Collection
from dataclasses import dataclass

from bot.domain.messages import check_length
from bot.domain.realms import Actor
from bot.domain.timelines import Timeline
from bot.domain.turns import Drawing, Kind, Turn, TurnContent
from bot.engine.access import as_player
from bot.engine.budgets.credits import Credits
from bot.engine.budgets.rate_limit import RateLimiter
from bot.engine.catalogue.versions import Versions
from bot.engine.images import subject
from bot.engine.images.moment import Moment, by_prominence, moment_of
from bot.engine.reply.display import TurnDisplay
from bot.engine.reply.gaps import between_replies
from bot.engine.reply.worker import TimelineWorkers
from bot.engine.safety.filters import Filters
from bot.engine.safety.ratings import InForce, Ratings
from bot.engine.safety.wellbeing import Wellbeing
from bot.engine.stories.edits import correct
from bot.engine.stories.steering import require_unpaused
from bot.engine.surface import Surface
from bot.engine.turns import append, recent, setup_of, take_in
from bot.errors import DeliveryError, Refusal
from bot.prompt.picture import image_prompt
from bot.providers.images.http import OnProgress
from bot.providers.images.service import Images
from bot.store import catalogue, credits, images, timelines, turns
from bot.store.db.interface import Database, Reader
from bot.tasks import Tasks

EXTRA = "picture"  # as credits name it
DROPPED = "The picture was dropped"

MAX_WISH = 400
_ERASED = f"{DROPPED}, since words of its story were erased meanwhile."
_STOPPING = "The bot is stopping. Unless the picture is posted once it is back, you paid nothing."

HOW_TO_SET_UP = (
    "Whoever runs this bot can set GREENROOM_IMAGE_BASE_URL to OpenAI, stable-diffusion.cpp or "
    "ComfyUI, as docs/operators/images.md describes."
)


@dataclass(frozen=True)
class DrawnPicture:
    actor: Actor
    moment: Moment
    drawing: Drawing
    hold: int  # of the credits
    price: int


class PictureDelivery:
    """A finished picture joins its story, in a gap between replies."""

    def __init__(
        self, db: Database, workers: TimelineWorkers, display: TurnDisplay, ratings: Ratings
    ) -> None:
        self._db = db
        self._workers = workers
        self._display = display
        self._ratings = ratings

    async def land(self, done: DrawnPicture) -> None:
        """Refuses, with the credits still held or given back, unless the picture is shown."""
        async with between_replies(self._db, self._workers, done.moment.timeline.id, DROPPED):
            await self._add(await self._db.reading(_still_wanted, done), done)

    async def _add(self, timeline: Timeline, done: DrawnPicture) -> None:
        actor, moment = done.actor, done.moment
        subject.require_rating(done.drawing.rating, await self._ratings.of_story(timeline), DROPPED)
        if timeline.undelivered:
            await self._display.catch_up(timeline)
        content = TurnContent(
            *(Kind.PICTURE, moment.lead.name, moment.description, time.time(), actor.user_id),
            character_id=moment.lead.id,
        )
        # Paid for and owed in one step: after a crash it is either refunded or shown.
        async with self._db.write() as tx:
            await _still_wanted(tx, done)
            before = await take_in(tx, timeline.id)
            timeline = await append(tx, before, content)
            turn = await turns.get(tx, timeline.head_id)
            await images.add(tx, {turn.id: done.drawing})
            await credits.release(tx, done.hold, refund=False)
            await timelines.set_undelivered(tx, timeline.id, True)
        speaker = (await self._display.turn_to_show(timeline, turn)).speaker
        try:
            await self._display.surface.show_picture(timeline, speaker, turn, done.drawing)
        except DeliveryError:
            await self._take_back(before, turn, done)
            raise
        await self._display.delivered(timeline)

    async def _take_back(self, before: Timeline, turn: Turn, done: DrawnPicture) -> None:
        async with self._db.write() as tx:
            if done.price:
                actor = done.actor
                await credits.change(
                    tx, actor.realm, actor.user_id, done.price, f"{EXTRA} refunded"
                )
            await correct(tx, turn, "", "")
            now = await timelines.get(tx, before.id)
            if now.head_id == turn.id:
                await timelines.move(tx, now, await turns.get(tx, before.head_id), before.redo)
                await timelines.owe(tx, now.id, now.pending)


async def _still_wanted(tx: Reader, done: DrawnPicture) -> Timeline:
    timeline = await timelines.get(tx, done.moment.timeline.id)
    if timeline.place is None or timeline.place != done.moment.timeline.place:
        raise Refusal(f"{DROPPED}, since its story is no longer played here.")
    await as_player(tx, done.actor, timeline.place.id)
    if timeline.paused:
        raise Refusal(f"{DROPPED}, since the story has been paused.")
    if not await done.moment.stands(tx):
        raise Refusal(f"{DROPPED}, since that moment was taken back or changed meanwhile.")
    return timeline


@dataclass
class _Job:
    timeline: Timeline
    task: asyncio.Task[Drawing]
    why_stopped: str = _STOPPING


class PictureGenerator:
    def __init__(
        self,
        db: Database,
        versions: Versions,
        images: Images,
        surface: Surface,
        delivery: PictureDelivery,
        filters: Filters,
        wellbeing: Wellbeing,
        rate_limiter: RateLimiter,
        credits: Credits,
        price: int,
        tasks: Tasks,
    ) -> None:
        self._db = db
        self._tasks = tasks
        self._versions = versions
        self._images = images
        self._surface = surface
        self._delivery = delivery
        self._filters = filters
        self._wellbeing = wellbeing
        self._rate_limiter = rate_limiter
        self._credits = credits
        self.price = price
        self._jobs: dict[int, _Job] = {}  # by user

    async def preview(self, actor: Actor, place_id: int, wish: str) -> str:
        """Refuses early, so that no price is shown in vain. Says who cannot be anchored."""
        timeline = await self._story(actor, place_id)
        await self._wellbeing.listen(timeline, actor.user_id, check_length(wish, MAX_WISH))
        self._require_free(actor, timeline)
        return (await self._moment(actor, timeline, wish))[0].caveat

    async def draw(self, actor: Actor, place_id: int, wish: str, progress: OnProgress) -> Drawing:
        """Returns once it is shown. The actor has seen the price, and pays only if it is."""
        timeline = await self._story(actor, place_id)
        self._require_free(actor, timeline)
        task = self._tasks.start("drawing a picture", self._draw(actor, place_id, wish, progress))
        job = self._jobs[actor.user_id] = _Job(timeline, task)
        task.add_done_callback(lambda _: self._jobs.pop(actor.user_id))
        try:
            await asyncio.wait([task])
        finally:
            task.cancel()
        if task.cancelled():
            raise Refusal(job.why_stopped)
        return task.result()

    def withdraw(self, story_ids: Collection[int]) -> None:
        for job in self._jobs.values():
            if job.timeline.story_id in story_ids:
                job.why_stopped = _ERASED
                job.task.cancel()

    async def _draw(self, actor: Actor, place_id: int, wish: str, progress: OnProgress) -> Drawing:
        async with self._rate_limiter.asking(actor):
            moment, in_force = await self._moment(actor, await self._story(actor, place_id), wish)
            words = "\n".join(text for _, text in subject.parts_of(moment.subject))
            await self._filters.check([("", words)], in_force, subject.NOT_DRAWN)
            rating = subject.picture_rating(in_force)
            prompt = image_prompt(moment.subject, modest=rating != "adult")
            async with self._credits.spending(actor, EXTRA, self.price) as hold:
                jpeg = await (
                    self._images.draw(prompt, moment.references, progress)
                    if moment.references
                    else self._images.invent(prompt, progress)
                )
                await self._filters.picture(jpeg, in_force, "The picture was withheld")
                drawing = Drawing(jpeg, rating, moment.caveat)
                await self._delivery.land(DrawnPicture(actor, moment, drawing, hold, self.price))
        return drawing

    async def _story(self, actor: Actor, place_id: int) -> Timeline:
        async with self._db.read() as tx:
            return await as_player(tx, actor, place_id)

    async def _moment(self, actor: Actor, timeline: Timeline, wish: str) -> tuple[Moment, InForce]:
        self._images.require()
        require_unpaused(timeline)
        await self._surface.require_pictures(timeline)
        in_force = await self._filters.ratings.of_story(timeline)
        in_force.require_cast()
        wish = " ".join(check_length(wish, MAX_WISH).split())
        most = self._images.max_references
        moment = await moment_of(self._db, self._versions, timeline, wish, actor.user_id, most)
        in_force = subject.for_picture(in_force, moment.subject)
        subject.require_decent(moment.subject, in_force)
        return moment, in_force

    def _require_free(self, actor: Actor, timeline: Timeline) -> None:
        if actor.user_id in self._jobs:
            raise Refusal("Your last picture is still being drawn. Ask again once it is posted.")
        if any(job.timeline.id == timeline.id for job in self._jobs.values()):
            raise Refusal("A picture of this story is being drawn. Ask again once it is posted.")


@dataclass(frozen=True)
class Portrait:
    name: str
    png: bytes | None

    @property
    def told(self) -> str:
        if self.png is None:
            return f"No picture server is set up, and {self.name} has no portrait. {HOW_TO_SET_UP}"
        return (
            f"No picture server is set up, so here is {self.name}’s own portrait. {HOW_TO_SET_UP}"
        )


class Portraits:
    """What /picture has to show where nothing can be drawn."""

    def __init__(self, db: Database, versions: Versions, ratings: Ratings) -> None:
        self._db = db
        self._versions = versions
        self._ratings = ratings

    async def at(self, actor: Actor, place_id: int, wish: str) -> Portrait:
        async with self._db.read() as tx:
            timeline = await as_player(tx, actor, place_id)
            setup, path = await setup_of(tx, timeline), await recent(tx, timeline)
        (await self._ratings.of_story(timeline, setup)).require_cast()
        lead = by_prominence(setup, path, wish)[0]
        speaker = (await self._versions.load_character(setup, lead)).speaker
        async with self._db.read() as tx:
            return Portrait(speaker.name, await catalogue.picture(tx, speaker.picture))
