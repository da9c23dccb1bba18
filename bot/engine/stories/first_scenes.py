"""A story's first scene until play begins: another greeting, or the same in another language."""

import asyncio
import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from bot.domain.budgets import Payer, paid_by
from bot.domain.cards import Card
from bot.domain.realms import Actor
from bot.domain.setups import Setup
from bot.domain.story_settings import StorySettings
from bot.domain.timelines import PendingReply, Timeline
from bot.domain.turns import Kind, Turn
from bot.engine.access import as_owner
from bot.engine.budgets.rate_limit import RateLimiter, ask_for
from bot.engine.catalogue.versions import Versions
from bot.engine.events import Events
from bot.engine.reply.display import TurnDisplay
from bot.engine.reply.worker import TimelineWorkers
from bot.engine.safety.filters import Filters
from bot.engine.safety.ratings import InForce
from bot.engine.stories.edits import correct
from bot.engine.stories.manage import StoryManager
from bot.engine.turns import setup_of, take_in
from bot.errors import Blocked, GreenroomError, Refusal
from bot.prompt.opening import Opening, opening
from bot.prompt.translation import translated, translation_request
from bot.providers.chat.models import ChatModels
from bot.recall.language import is_english
from bot.store import editors, first_scenes, timelines, turns
from bot.store.db.interface import Database, Reader

log = logging.getLogger(__name__)

TRANSLATION_SECONDS = 120
GREETINGS_TRIED = 10  # in a row, for one that can be shown
_ENGLISH = ("english", "en", "en-us", "en-gb")
_BEGUN = "Play has begun, so the first scene stays. /play begins a story with another greeting."


def not_translated(language: str) -> str:
    return f"The first scene could not be put into {language}, so it is as it was written."


class Translator:
    def __init__(self, models: ChatModels, filters: Filters, rate_limiter: RateLimiter) -> None:
        self._models = models
        self._filters = filters
        self._rate_limiter = rate_limiter

    async def into(
        self,
        language: str,
        scene: Opening,
        actor: Actor,
        setup: Setup,
        in_force: InForce,
        timeline_id: int | None = None,
    ) -> Opening | None:
        """None if that fails in any way, which must not keep a story from opening."""
        if not (language and scene.text):
            return scene
        if language.lower() in _ENGLISH and is_english(scene.text):
            return scene
        names = [setup.cast[0].name, setup.players[0].name]
        try:
            async with (
                asyncio.timeout(TRANSLATION_SECONDS),
                self._rate_limiter.asking(actor, timeline_id),
            ):
                context = (await self._models.limits(None)).context
                request = translation_request(scene, language, names, context)
                new = translated(scene, await self._models.complete(request)) if request else None
                if new:
                    await self._filters.check([("", new.text)], in_force, "It was withheld")
                return new
        except (GreenroomError, TimeoutError) as error:
            log.warning("A first scene was not translated. %s", error)
            return None


class FirstScenes:
    """The story's one root is rewritten in place, which is sound while nothing is built on it."""

    def __init__(
        self,
        db: Database,
        versions: Versions,
        workers: TimelineWorkers,
        display: TurnDisplay,
        filters: Filters,
        translator: Translator,
        manager: StoryManager,
        events: Events,
    ) -> None:
        self._db = db
        self._versions = versions
        self._workers = workers
        self._display = display
        self._filters = filters
        self._translator = translator
        self._manager = manager
        self._events = events

    async def swap(self, actor: Actor, place_id: int, shown: int | None = None) -> None:
        """To the card's next greeting. A button names the one that it was `shown` under."""
        async with self._db.read() as tx:
            timeline = await as_owner(tx, actor, place_id)
            if not await first_scenes.is_unplayed(tx, timeline.story_id):
                raise Refusal(_BEGUN)
            root, setup = await _root(tx, timeline)
        if shown is not None and shown != setup.greeting:
            raise Refusal("That first scene has already been swapped.")
        card = await self._card(setup)
        count, now = len(card.greetings), setup.greeting
        if now is None or not root.text:
            raise Refusal("The model writes this story's first scene. /retry asks for another.")
        refusal = Refusal(f"{card.name} has no other first scene.")
        for number in [(now + step) % count for step in range(1, count)][:GREETINGS_TRIED]:
            try:
                if await self._open_with(number, actor, timeline, root, setup):
                    return
            except Blocked as blocked:
                refusal = blocked
        raise refusal

    async def adjust(
        self, actor: Actor, place_id: int, changes: Mapping[str, object]
    ) -> StorySettings:
        """Changes the story's settings. Until play begins, the first scene follows its language."""
        if "language" not in changes:
            return await self._manager.adjust(actor, place_id, changes)
        before = (await self._db.reading(as_owner, actor, place_id)).settings
        settings = await self._manager.adjust(actor, place_id, changes)
        if settings.language.lower() != before.language.lower():
            await self._follow_language(actor, place_id)
        return settings

    async def _follow_language(self, actor: Actor, place_id: int) -> None:
        async with self._db.read() as tx:
            timeline = await as_owner(tx, actor, place_id)
            root, setup = await _root(tx, timeline)
            unplayed = await first_scenes.is_unplayed(tx, timeline.story_id)
            edited = await editors.of_turns(tx, [root.id, timeline.head_id])
        if edited:  # those words are a player's own
            return
        if not root.text:
            await self._write_again(actor, timeline)
        elif unplayed and setup.greeting is not None:
            with suppress(Refusal):  # somebody has posted meanwhile; the setting is saved
                await self._open_with(setup.greeting, actor, timeline, root, setup)

    async def _write_again(self, actor: Actor, timeline: Timeline) -> None:
        """One that the model wrote gets another take."""
        if timeline.depth != 1 or timeline.paused:
            return
        async with self._workers.hold(timeline.id, patient=True), self._db.write() as tx:
            timeline = await take_in(tx, timeline.id)
            head = await turns.get(tx, timeline.head_id)
            if head.depth == 1 and head.kind is Kind.REPLY and not head.is_unprompted:
                await ask_for(tx, actor, timeline, PendingReply(retake=True))

    async def _card(self, setup: Setup) -> Card:
        return (await self._versions.load(Card, setup.cast[0].version)).definition

    async def _open_with(
        self, number: int, actor: Actor, timeline: Timeline, root: Turn, setup: Setup
    ) -> bool:
        """False if that greeting has nothing to read."""
        card, persona = await self._card(setup), setup.players[0].persona
        when = (root.at, timeline.settings.timezone)
        scene = await asyncio.to_thread(opening, card, number, persona, root.story_id, *when)
        if not scene.text:
            return False
        in_force, language = (
            await self._filters.ratings.of_story(timeline),
            timeline.settings.language,
        )
        in_force.require_cast()
        with paid_by(Payer(actor.realm, actor.user_id)):
            whole = f"{scene.text}\n{scene.for_model}".strip()
            await self._filters.check([("", whole)], in_force, "That first scene cannot be shown")
        done = await self._translator.into(language, scene, actor, setup, in_force, timeline.id)
        await self._rewrite(timeline, root, number, done or scene, swapped=number != setup.greeting)
        if not done:
            await self._display.surface.tell(timeline, not_translated(language))
        return True

    async def _rewrite(
        self, before: Timeline, old: Turn, number: int, scene: Opening, *, swapped: bool
    ) -> None:
        async with self._workers.hold(before.id, patient=True):
            async with self._db.write() as tx:
                timeline = await timelines.get(tx, before.id)
                if not await first_scenes.is_unplayed(tx, timeline.story_id):
                    raise Refusal(_BEGUN)
                now = (timeline.revision, timeline.place, timeline.settings.language)
                if now != (before.revision, before.place, before.settings.language):
                    raise Refusal("The story changed meanwhile, so its first scene was left alone.")
                await correct(tx, old, scene.text, "")
                new = replace(old, text=scene.text, for_model=scene.for_model)
                await first_scenes.rewrite(tx, new, number, scene.variables)
                timeline = await timelines.get(tx, timeline.id)
            self._events.timeline_changed(timeline)
            await self._display.swap(timeline, old, new)
            if swapped:
                await self._display.surface.remove_pictures(timeline)
            await self._display.show_cards_pictures(timeline, new)


async def _root(tx: Reader, timeline: Timeline) -> tuple[Turn, Setup]:
    """With its own cast, and the players as they are now."""
    (root,) = await turns.on_path(tx, timeline.id, 0, 0)
    players = (await setup_of(tx, timeline)).players
    return root, (await turns.setup(tx, root.setup_id)).but(players=players)
