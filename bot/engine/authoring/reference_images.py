"""A draft's reference picture, uploaded or drawn: every generated picture starts from it."""

import asyncio
from collections.abc import Coroutine
from dataclasses import dataclass
from functools import partial

from bot.domain.base import new_id
from bot.domain.budgets import Payer, paid_by
from bot.domain.cards import EXPRESSION, Anchor
from bot.domain.realms import Actor
from bot.domain.state import State
from bot.engine.authoring.drafts import Draft, Drafts, load_draft
from bot.engine.authoring.previews import AuthorJobs
from bot.engine.budgets.credits import Credits
from bot.engine.budgets.rate_limit import RateLimiter
from bot.engine.images.generate import EXTRA
from bot.engine.images.subject import NOT_DRAWN, for_picture, require_decent
from bot.engine.safety.filters import Filters
from bot.engine.safety.ratings import InForce
from bot.errors import GreenroomError, NotFound, Refusal
from bot.formats.images import read_picture
from bot.prompt.picture import Subject, looks_of
from bot.prompt.render import render
from bot.providers.images.http import OnProgress
from bot.providers.images.service import Images
from bot.store import drafts
from bot.store.db.interface import Database, Writer
from bot.tasks import Tasks

AT_A_TIME, CANDIDATES_KEPT = 3, 6


@dataclass(frozen=True)
class DraftImages:
    draft: Draft
    reference: bytes | None  # None where the portrait serves
    candidates: dict[int, bytes]  # by id, oldest first
    expressions: list[str]


class ReferenceImages:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def get(self, actor: Actor, draft_id: int) -> DraftImages:
        async with self._db.read() as tx:
            draft = await load_draft(tx, actor, draft_id)
            roles = await drafts.roles(tx, draft_id)
            return DraftImages(
                draft,
                await drafts.reference(tx, draft_id),
                await drafts.candidates(tx, draft_id),
                [role.removeprefix(EXPRESSION) for role in roles if role.startswith(EXPRESSION)],
            )

    async def upload(self, actor: Actor, draft_id: int, data: bytes) -> None:
        png = await asyncio.to_thread(read_picture, data)
        async with self._db.write() as tx:
            await _refer_to(tx, await load_draft(tx, actor, draft_id), png)

    async def choose(self, actor: Actor, draft_id: int, candidate_id: int) -> None:
        async with self._db.write() as tx:
            draft = await load_draft(tx, actor, draft_id)
            if not (png := (await drafts.candidates(tx, draft_id)).get(candidate_id)):
                raise NotFound("Newer candidates have taken that one's place. Choose from those.")
            await _refer_to(tx, draft, png)

    async def use_portrait(self, actor: Actor, draft_id: int) -> None:
        async with self._db.write() as tx:
            await load_draft(tx, actor, draft_id)
            if await drafts.reference(tx, draft_id):
                await drafts.save_reference(tx, draft_id, None)

    async def make_portrait(self, actor: Actor, draft_id: int) -> None:
        """The reference becomes the portrait too."""
        async with self._db.write() as tx:
            await load_draft(tx, actor, draft_id)
            if png := await drafts.reference(tx, draft_id):
                await drafts.save_picture(tx, draft_id, png)


async def _refer_to(tx: Writer, draft: Draft, png: bytes) -> None:
    await drafts.save_reference(tx, draft.id, png)
    if not draft.png:
        await drafts.save_picture(tx, draft.id, png)


class ReferenceCandidates:
    """Pictures drawn from a draft's appearance alone, for its author to choose a reference from."""

    def __init__(
        self,
        db: Database,
        drafts: Drafts,
        images: Images,
        filters: Filters,
        rate_limiter: RateLimiter,
        credits: Credits,
        price: int,
        tasks: Tasks,
    ) -> None:
        self._db = db
        self._tasks = tasks
        self._drafts = drafts
        self._images = images
        self._filters = filters
        self._rate_limiter = rate_limiter
        self._jobs = AuthorJobs(rate_limiter, "Your last candidates are still being drawn.")
        self._credits = credits
        self.price = price  # of one

    async def on_offer(self, actor: Actor, draft_id: int) -> int:
        """How many the actor can pay for. It refuses early, so that no price is shown in vain."""
        await self._checked_prompt(actor, draft_id)
        if not self.price:
            return AT_A_TIME
        quote = await self._credits.quote(actor, EXTRA, self.price)
        return min(AT_A_TIME, quote.balance // self.price)

    async def draw(
        self, actor: Actor, draft_id: int, count: int, on_progress: OnProgress
    ) -> tuple[int, GreenroomError | None]:
        """How many were drawn, and what stopped the rest. Only those drawn are paid for."""

        def tell(number: int, news: str = "") -> None:
            on_progress(f"Drawing candidate {number} of {count}… {news}".strip())

        async with self._jobs.one_at_a_time(actor):
            prompt, in_force = await self._checked_prompt(actor, draft_id)
            for drawn in range(count):
                tell(drawn + 1)
                try:
                    await self._unless_stopping(
                        self._draw(actor, draft_id, prompt, in_force, partial(tell, drawn + 1))
                    )
                except GreenroomError as error:
                    return drawn, error
        return count, None

    async def _unless_stopping(self, work: Coroutine[None, None, None]) -> None:
        task = self._tasks.start("drawing a candidate", work)
        try:
            await asyncio.wait([task])
        finally:
            task.cancel()
        if task.cancelled():
            raise Refusal("The bot is stopping. Ask again once it is back.")
        task.result()

    async def _draw(
        self, actor: Actor, draft_id: int, prompt: str, in_force: InForce, on_progress: OnProgress
    ) -> None:
        async with self._credits.spending(actor, EXTRA, self.price):
            picture = await self._images.invent(prompt, on_progress)
            await self._filters.picture(picture, in_force, "The picture was withheld")
            await self._keep(actor, draft_id, picture)

    async def _checked_prompt(self, actor: Actor, draft_id: int) -> tuple[str, InForce]:
        card = (await self._drafts.get(actor, draft_id)).card
        self._images.require()
        self._rate_limiter.require_served(actor.realm)
        if not card.appearance.strip():
            raise Refusal("Candidates are drawn from the appearance. Press Describe to write it.")
        anchor = Anchor(card.called, card.appearance, card.art_style, None)
        subject = Subject(anchored=(), unanchored=[anchor], state=State(), turns=(), wish="")
        in_force = await self._filters.ratings.of_draft(actor, card)
        in_force.require_cast()
        in_force = for_picture(in_force, subject)
        require_decent(subject, in_force)
        prompt = render("reference_picture", appearance=looks_of(anchor), art_style=subject.style)
        with paid_by(Payer(actor.realm, actor.user_id)):
            words = f"{looks_of(anchor)}\n{subject.style}"
            await self._filters.check([("", words)], in_force, NOT_DRAWN)
        return prompt, in_force

    async def _keep(self, actor: Actor, draft_id: int, picture: bytes) -> None:
        png = await asyncio.to_thread(read_picture, picture)
        async with self._db.write() as tx:
            await load_draft(tx, actor, draft_id)
            await drafts.save_candidate(tx, draft_id, new_id(), png)
            for old in list(await drafts.candidates(tx, draft_id))[:-CANDIDATES_KEPT]:
                await drafts.save_candidate(tx, draft_id, old, None)
