"""/picture: draws the present moment, while the conversation goes on."""

import asyncio
from dataclasses import dataclass

from bot.domain.images import Drawing
from bot.domain.messages_posted import check_length
from bot.domain.realms import Actor
from bot.domain.timelines import Timeline
from bot.engine.access import as_player
from bot.engine.budgets.credits import Credits
from bot.engine.budgets.rate_limit import Turnstile
from bot.engine.catalogue.versions import Versions
from bot.engine.images import subject_decency as decency
from bot.engine.images.generate_landing import DROPPED, EXTRA, Finished, Landing
from bot.engine.images.subject import Moment, moment_of
from bot.engine.safety.filters import Filters
from bot.engine.safety.ratings import InForce
from bot.engine.safety.wellbeing import Care
from bot.engine.stories.steering import require_unpaused
from bot.engine.surface import Stage
from bot.errors import Refusal
from bot.prompt.picture import image_prompt
from bot.providers.images.http_backend import OnProgress
from bot.providers.images.service import Images
from bot.store.db.interface import Database

MAX_WISH = 400
_ERASED = f"{DROPPED}, since words of its story were erased meanwhile."
_STOPPING = "The bot is stopping. Unless the picture is posted once it is back, you paid nothing."


@dataclass
class _Job:
    timeline: Timeline
    task: asyncio.Task[Drawing]
    why_stopped: str = _STOPPING


class Illustrator:
    def __init__(
        self,
        db: Database,
        versions: Versions,
        images: Images,
        stage: Stage,
        landing: Landing,
        filters: Filters,
        care: Care,
        turnstile: Turnstile,
        credits: Credits,
        price: int,
    ) -> None:
        self._db = db
        self._versions = versions
        self._images = images
        self._stage = stage
        self._landing = landing
        self._filters = filters
        self._care = care
        self._turnstile = turnstile
        self._credits = credits
        self.price = price
        self._jobs: dict[int, _Job] = {}  # by user

    async def preview(self, actor: Actor, place_id: int, wish: str) -> str:
        """Refuses early, so that no price is shown in vain. Says who cannot be anchored."""
        timeline = await self._story(actor, place_id)
        await self._care.listen(timeline, actor.user_id, check_length(wish, MAX_WISH))
        self._require_free(actor, timeline)
        return (await self._moment(timeline, wish))[0].caveat

    async def draw(self, actor: Actor, place_id: int, wish: str, progress: OnProgress) -> Drawing:
        """Returns once it is shown. The actor has seen the price, and pays only if it is."""
        timeline = await self._story(actor, place_id)
        self._require_free(actor, timeline)
        task = asyncio.create_task(self._draw(actor, place_id, wish, progress))
        job = self._jobs[actor.user_id] = _Job(timeline, task)
        task.add_done_callback(lambda _: self._jobs.pop(actor.user_id))
        try:
            await asyncio.wait([task])
        finally:
            task.cancel()
        if task.cancelled():
            raise Refusal(job.why_stopped)
        return task.result()

    def withdraw(self, story_id: int) -> None:
        for job in self._jobs.values():
            if job.timeline.story_id == story_id:
                job.why_stopped = _ERASED
                job.task.cancel()

    async def close(self) -> None:
        tasks = [job.task for job in self._jobs.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _draw(self, actor: Actor, place_id: int, wish: str, progress: OnProgress) -> Drawing:
        async with self._turnstile.asking(actor):
            moment, in_force = await self._moment(await self._story(actor, place_id), wish)
            words = "\n".join(text for _, text in decency.parts_of(moment.subject))
            await self._filters.check([("", words)], in_force, decency.NOT_DRAWN)
            rating = decency.picture_rating(in_force)
            prompt = image_prompt(moment.subject, modest=rating != "adult")
            async with self._credits.spending(actor, EXTRA, self.price) as hold:
                jpeg = await (
                    self._images.draw(prompt, moment.references, progress)
                    if moment.references
                    else self._images.invent(prompt, progress)
                )
                await self._filters.picture(jpeg, in_force, "The picture was withheld")
                drawing = Drawing(jpeg, rating, moment.caveat)
                await self._landing.land(Finished(actor, moment, drawing, hold, self.price))
        return drawing

    async def _story(self, actor: Actor, place_id: int) -> Timeline:
        async with self._db.read() as tx:
            return await as_player(tx, actor, place_id)

    async def _moment(self, timeline: Timeline, wish: str) -> tuple[Moment, InForce]:
        self._images.require()
        require_unpaused(timeline)
        await self._stage.require_pictures(timeline)
        in_force = await self._filters.ratings.of_story(timeline)
        in_force.require_cast()
        wish = " ".join(check_length(wish, MAX_WISH).split())
        most = self._images.max_references
        moment = await moment_of(self._db, self._versions, timeline, wish, most)
        in_force = decency.for_picture(in_force, moment.subject)
        decency.require_decent(moment.subject, in_force)
        return moment, in_force

    def _require_free(self, actor: Actor, timeline: Timeline) -> None:
        if actor.user_id in self._jobs:
            raise Refusal("Your last picture is still being drawn. Ask again once it is posted.")
        if any(job.timeline.id == timeline.id for job in self._jobs.values()):
            raise Refusal("A picture of this story is being drawn. Ask again once it is posted.")
