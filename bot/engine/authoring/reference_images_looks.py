"""A draft's reference picture: the one that every generated picture of it starts from."""

import asyncio
from dataclasses import dataclass

from bot.domain.cards_gallery import EXPRESSION
from bot.domain.realms import Actor
from bot.engine.authoring.drafts import Draft, load_draft
from bot.errors import NotFound
from bot.formats.images import read_picture
from bot.store import drafts
from bot.store.db.interface import Database, Writer


@dataclass(frozen=True)
class Look:
    draft: Draft
    reference: bytes | None  # None where the portrait serves
    candidates: dict[int, bytes]  # by id, oldest first
    expressions: list[str]


class Looks:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def get(self, actor: Actor, draft_id: int) -> Look:
        async with self._db.read() as tx:
            draft = await load_draft(tx, actor, draft_id)
            roles = await drafts.roles(tx, draft_id)
            return Look(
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
