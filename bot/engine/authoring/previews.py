"""What the model does for an author: a first draft from an idea, and a test reply."""

import textwrap
from typing import Any

from bot.domain.cards_card import Card, World
from bot.domain.chat import ChatRequest, Message, Sampling
from bot.domain.names import MAX_NAME
from bot.domain.realms import Actor
from bot.engine.authoring.drafts import Draft, Drafts
from bot.engine.authoring.drafts_texts import LOOKS, greeting_key, revised
from bot.engine.authoring.previews_errands import Errands
from bot.engine.authoring.previews_rehearsals import Rehearsals
from bot.engine.authoring.publishing_rights import Author
from bot.engine.budgets.rate_limit import Turnstile
from bot.engine.catalogue.versions import Versions
from bot.engine.safety.filters import WITHHELD, Filters
from bot.errors import LimitReached, ModelError, Refusal
from bot.prompt.wording import render
from bot.providers.chat.models import ChatModels
from bot.store import catalogue
from bot.store.db.interface import Database

MAX_IDEA = 500
# A small model loses its way in one long object, so the parts are asked for in rounds.
_ROUNDS = (
    ("name", "tagline", "description", "personality", "tags"),
    ("speaking_style", "boundaries", "scenario", "appearance", "art_style"),
    ("greeting", "examples"),
)
_TRIES = 2
_ANSWER_TOKENS = 700
_LONGEST = {"name": MAX_NAME, "tagline": 200, "tags": 200, **LOOKS}


class Assistant:
    def __init__(
        self,
        db: Database,
        versions: Versions,
        drafts: Drafts,
        models: ChatModels,
        rehearsals: Rehearsals,
        filters: Filters,
        turnstile: Turnstile,
    ) -> None:
        self._db = db
        self._filters = filters
        self._versions = versions
        self._drafts = drafts
        self._models = models
        self._rehearsals = rehearsals
        self._errands = Errands(
            turnstile, "The model is still writing your last request. Wait for that one."
        )

    async def generate(self, author: Author, idea: str) -> tuple[Draft, list[str]]:
        """The draft, and the parts that the model did not write."""
        idea = " ".join(idea.split())
        if not 0 < len(idea) <= MAX_IDEA:
            raise Refusal(f"Give the idea in a line of up to {MAX_IDEA} characters.")
        await self._drafts.check_room(author)
        await self._filters.saved(author.actor, idea)
        written: dict[str, str] = {}
        async with self._errands.one_at_a_time(author.actor):
            try:
                for parts in _ROUNDS:
                    for _ in range(_TRIES):
                        if wanted := [part for part in parts if part not in written]:
                            written = await self._ask(idea, written, wanted) | written
            except (ModelError, LimitReached):
                if not written:
                    raise
        missing = [part for parts in _ROUNDS for part in parts if part not in written]
        written[greeting_key(0)] = written.pop("greeting", "")
        card = revised(Card(name="New character", description=idea), written, ())
        await self._filters.definition(author.actor, card)
        return await self._drafts.adopt(author, card), [part.replace("_", " ") for part in missing]

    async def test_reply(self, actor: Actor, draft_id: int, post: str) -> tuple[Draft, str]:
        draft = await self._drafts.get(actor, draft_id)
        world = None
        if draft.entry and draft.entry.world_id:
            async with self._db.read() as tx:
                home = await catalogue.entry(tx, actor.realm, draft.entry.world_id)
            if home and not home.retired:
                world = (await self._versions.load(World, home.version_id)).definition
        async with self._errands.one_at_a_time(actor):
            in_force = await self._filters.ratings.of_draft(actor, draft.card)
            in_force.require_cast()
            await self._filters.definition(actor, draft.card)
            await self._filters.check([("", post)], in_force, "That was not sent", by_player=True)
            reply = await self._rehearsals.reply(
                draft.card, world, actor.name, post, in_force.rules
            )
            await self._filters.check([("", reply)], in_force, WITHHELD)
        return draft, reply

    async def _ask(self, idea: str, written: dict[str, str], wanted: list[str]) -> dict[str, str]:
        prompt = render("generate_character", idea=idea, written=written, wanted=wanted)
        messages = (Message("system", render("generate_rules")), Message("user", prompt))
        request = ChatRequest(messages, _ANSWER_TOKENS, sampling=Sampling(temperature=0.7))
        schema = {
            "type": "object",
            "properties": {part: {"type": "string"} for part in wanted},
            "required": wanted,
            "additionalProperties": False,
        }
        answer = await self._models.complete_json(request, schema) or {}
        texts = {
            part: _text(answer.get(part) or answer.get(f"{part}s"), part)
            for parts in _ROUNDS
            for part in parts
        }
        return {part: text for part, text in texts.items() if text}


def _text(value: Any, part: str) -> str:
    """Models give a list where text was asked for, and now and then anything at all."""
    items = [item for item in (value if isinstance(value, list) else [value]) if type(item) is str]
    text = (", " if part == "tags" else "\n").join(items[:1] if part == "greeting" else items)
    text = text.replace("\0", "").encode(errors="ignore").decode()
    if part in _LONGEST:
        text = " ".join(text.split())
        text = textwrap.shorten(text, _LONGEST[part], placeholder="") or text
    return text[: _LONGEST.get(part, 3000)].strip()
