"""/suggest: drafts of a player's next post. They are stored nowhere until one is posted."""

import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from bot.domain.base import new_id
from bot.domain.earlier import carried_on
from bot.domain.messages import Content, Posted, check_length
from bot.domain.realms import Actor
from bot.domain.safety.filter import FilterRules, judge
from bot.domain.timelines import Timeline
from bot.engine.access import as_player
from bot.engine.budgets.rate_limit import RateLimiter
from bot.engine.reply.intake import Outcome
from bot.engine.reply.wiring import ReplyUseCases
from bot.engine.reply.worker import TimelineWorkers
from bot.engine.safety.wiring import SafetyUseCases
from bot.engine.state.summaries import Recaps
from bot.engine.stories.players import persona_of
from bot.engine.stories.steering import require_unpaused
from bot.engine.transfer.visibility import readable_from
from bot.engine.turns import recent, setup_of
from bot.errors import ModelError, Refusal
from bot.prompt.suggestions import PlayersView, drafts_in, suggestion_request
from bot.providers.chat.models import ChatModels
from bot.store import inbox, personas, voice_messages
from bot.store.db.interface import Database

MAX_OUTLINE = 1000
SCENE_TURNS = 20  # a longer story has its recap too

# Shows a post under its player's name, and gives the ids of the messages that hold it.
Show = Callable[[str, str], Awaitable[Sequence[int]]]


@dataclass(frozen=True)
class Drafts:
    texts: tuple[str, ...]
    timeline_id: int
    head_id: int  # what they answer


class MovedOn(Refusal):
    """Choosing again, with `head_id`, posts it all the same."""

    def __init__(self, head_id: int) -> None:
        super().__init__(
            "The story has moved on since that was written, so it was not posted. "
            "Choose it again to post it all the same, or ask for new drafts."
        )
        self.head_id = head_id


class Suggestions:
    def __init__(
        self,
        db: Database,
        workers: TimelineWorkers,
        models: ChatModels,
        reply: ReplyUseCases,
        safety: SafetyUseCases,
        rate_limiter: RateLimiter,
    ) -> None:
        self._db = db
        self._workers = workers
        self._models = models
        self._intake, self._narrator = reply.intake, reply.narrator
        self._filters, self._wellbeing = safety.filters, safety.wellbeing
        self._rate_limiter = rate_limiter
        self._recaps, self._records = Recaps(db), reply.context.records
        self._writing_for: set[int] = set()

    async def draft(self, actor: Actor, place_id: int, outline: str = "") -> Drafts:
        outline = check_length(outline, MAX_OUTLINE)
        timeline = await self._db.reading(as_player, actor, place_id)
        require_unpaused(timeline)
        if actor.user_id in self._writing_for:
            raise Refusal("Your last drafts are still being written. Ask again after them.")
        self._writing_for.add(actor.user_id)
        try:
            await self._wellbeing.listen(timeline, actor.user_id, outline)
            async with self._rate_limiter.asking(actor, timeline.id):
                timeline = await self._db.reading(as_player, actor, place_id)  # it may have waited
                texts = await self._written(actor, timeline, outline)
        finally:
            self._writing_for.discard(actor.user_id)
        await self._db.reading(as_player, actor, place_id)  # they may have been erased meanwhile
        return Drafts(tuple(texts), timeline.id, timeline.head_id)

    async def post(
        self, actor: Actor, place_id: int, drafts: Drafts, text: str, show: Show
    ) -> None:
        """It goes the way of any post of theirs, and is in view before its reply."""
        timeline = await self._db.reading(as_player, actor, place_id)
        if timeline.id != drafts.timeline_id:
            raise Refusal("That was written for another story. Ask for new drafts.")
        content = Content(check_length(text))
        if not content.parse().speech:
            raise Refusal("That has no words for the story, so nothing was posted.")
        async with self._workers.hold(timeline.id, patient=True):
            async with self._db.read() as tx:
                timeline = await as_player(tx, actor, place_id)
                player = (await setup_of(tx, timeline)).player(actor.user_id)
            require_unpaused(timeline)
            if timeline.head_id != drafts.head_id:
                raise MovedOn(timeline.head_id)
            addressed = timeline.needs_address
            posted = Posted(new_id(), content, time.time(), mentions_bot=addressed, in_call=True)
            receipt = await self._intake.receive(actor, place_id, posted)
            if receipt.outcome is not Outcome.HEARD:
                raise Refusal("The story is not taking posts from you now, so that was not posted.")
            await self._show(posted, player.name if player else actor.name, show)
        if receipt.question:
            await self._narrator.answer(
                actor, place_id, receipt.question, heard=True, directed=receipt.directed
            )

    async def _show(self, posted: Posted, name: str, show: Show) -> None:
        """Like the transcript of a call, its messages stand for the post from then on."""
        try:
            shown = await show(name, posted.content.text)
        except BaseException:  # what the table cannot read is no part of the story
            await self._db.writing(inbox.delete, [posted.message_id])
            raise
        if shown:
            async with self._db.write() as tx:
                await inbox.renumber(tx, posted.message_id, shown[0])
                for message_id in shown:
                    await voice_messages.add_transcript(tx, shown[0], message_id)

    async def _written(self, actor: Actor, timeline: Timeline, outline: str) -> list[str]:
        in_force = await self._filters.ratings.of_story(timeline)
        in_force.require_cast()
        refused = "That outline was not written out"
        await self._filters.said(timeline, outline, by=actor.user_id, outcome=refused)
        view = await self._view(actor, timeline, in_force.rules)
        request = suggestion_request(view, outline, (await self._models.limits(None)).context)
        answer = await self._models.complete(request)
        texts = drafts_in(answer, view.persona.name, view.others, several=not outline)
        if not texts:
            raise ModelError("The model wrote nothing that could be posted. Ask again.")
        # One draft that goes too far does not cost the others.
        texts = [text for text in texts if not judge(text, in_force.rules)] or texts
        await self._filters.check(
            [("", text) for text in texts], in_force, "The drafts were withheld"
        )
        return texts

    async def _view(self, actor: Actor, timeline: Timeline, rules: FilterRules) -> PlayersView:
        async with self._db.read() as tx:
            setup, path = await setup_of(tx, timeline), await recent(tx, timeline)
            first = await readable_from(tx, actor.user_id, timeline)
            player = setup.player(actor.user_id)
            persona = player.persona if player else await persona_of(tx, actor)
            if present := await personas.get(tx, persona.id):  # boundaries are never rewound
                persona = persona.but(boundaries=present.boundaries)
        said = [turn for turn in path if turn.depth >= first and turn.spoken and turn.text]
        names = [each.name for each in setup.cast] + [each.name for each in setup.players]
        names += [turn.speaker for turn in said if turn.author_id != actor.user_id]
        recap = await self._recaps.of(timeline, first=first) if len(said) > SCENE_TURNS else []
        known = await self._records.at(timeline, setup, timeline.depth)
        earlier = known.earlier if player and player.follows else ()  # a guest was not there
        state = carried_on(known.state.seen(lambda depth: depth >= first), earlier)
        return PlayersView(
            persona=persona,
            user_id=actor.user_id,
            others=[name for name in dict.fromkeys(names) if name != persona.name],
            recap=recap,
            turns=said,
            earlier=earlier[-1] if earlier else None,
            possessions=state.texts("possessions"),
            notes=setup.standing_note,
            settings=timeline.settings,
            rules=rules,
        )
