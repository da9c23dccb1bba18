"""Offering a sequel to someone who has begun a story afresh."""

from bot.domain.realms import Actor
from bot.domain.timelines import Timeline
from bot.engine.access import own_timeline
from bot.engine.catalogue.browse import Catalogue
from bot.engine.events import Events
from bot.engine.reply.worker import TimelineWorkers
from bot.engine.stories.last_story import LastStory, last_story
from bot.engine.stories.manage import delete_timelines
from bot.engine.stories.start import StoryPlan, StoryStarter
from bot.engine.surface import Surface
from bot.store import inbox, seats, timelines, turns
from bot.store.db.interface import Database, Reader


class Sequels:
    def __init__(
        self,
        db: Database,
        catalogue: Catalogue,
        starter: StoryStarter,
        workers: TimelineWorkers,
        surface: Surface,
        events: Events,
    ) -> None:
        self._db = db
        self._catalogue = catalogue
        self._starter = starter
        self._workers = workers
        self._surface = surface
        self._events = events

    async def offer(self, actor: Actor, plan: StoryPlan) -> LastStory | None:
        """The story that this one could have followed."""
        if plan.fresh or plan.follows:
            return None
        persona_id = plan.setup.players[0].persona.identity
        async with self._db.read() as tx:
            return await last_story(tx, actor, plan.character.id, persona_id, plan.story_id)

    async def plan_instead(self, actor: Actor, timeline_id: int) -> StoryPlan:
        """A sequel with the character and the persona of a story that was offered one."""
        async with self._db.read() as tx:
            timeline = await own_timeline(tx, actor, timeline_id)
            player = (await turns.setup_at(tx, timeline.head_id)).player(actor.user_id)
        entry = await self._catalogue.get(actor.realm, timeline.character_id, actor.user_id)
        name = player.own.name if player and player.own.id else None
        return await self._starter.plan(
            actor, entry, persona=name, sequel=True, instead_of=timeline.story_id
        )

    async def begin_instead(
        self, actor: Actor, timeline_id: int, plan: StoryPlan
    ) -> Timeline | None:
        """In that story's place. None if it has been played, or the last cannot be told there."""
        async with self._db.read() as tx:
            timeline = await own_timeline(tx, actor, timeline_id)
            place = timeline.place
            fits = place and plan.follows and plan.follows.may_be_told(place)
            if not (place and fits and await _is_untouched(tx, timeline_id)):
                return None
        async with self._workers.hold(timeline.id):
            async with self._db.read() as tx:
                if not await _is_untouched(tx, timeline_id):
                    return None
                shown = await turns.on_path(tx, timeline.id, 0, 1)
            await self._surface.strike(timeline, shown)
            await self._surface.remove_pictures(timeline, title_cards=True)
            await delete_timelines(self._db, timeline.story_id, [timeline])
        self._events.timeline_changed(timeline)
        return await self._starter.begin(actor, plan, place)


async def _is_untouched(tx: Reader, timeline_id: int) -> bool:
    """Whether it holds nothing of anybody's, so that nothing is lost with it."""
    timeline = await timelines.get(tx, timeline_id)
    path = await turns.on_path(tx, timeline.id, 0, 2)
    return (
        timeline.depth < 2
        and all(turn.by_character for turn in path)
        and not (timeline.redo or await inbox.waiting(tx, timeline.id))
        and await seats.known(tx, timeline.id) <= {timeline.owner_id}
        and len(await timelines.of_story(tx, timeline.story_id)) == 1
    )
