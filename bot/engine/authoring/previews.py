"""What the model does for an author: a draft from an idea, a test reply and a voice sample."""

import asyncio
import textwrap
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from typing import Any

from bot.domain.cards import Card, Voice, World, voice_of
from bot.domain.chat import ChatRequest, Limits, Message, Sampling
from bot.domain.names import MAX_NAME
from bot.domain.presets import NO_PRESET
from bot.domain.realms import Actor
from bot.domain.safety.filter import FilterRules
from bot.domain.setups import Persona
from bot.domain.speech import speakable
from bot.engine.authoring.drafts import LOOKS_FIELDS, Draft, Drafts, greeting_key, revised
from bot.engine.authoring.publishing import Author
from bot.engine.budgets.rate_limit import RateLimiter
from bot.engine.catalogue.versions import Versions
from bot.engine.presets.library import Chosen, PresetLibrary, of_realm
from bot.engine.reply.stream import ReplyStreamer
from bot.engine.safety.filters import WITHHELD, Filters
from bot.errors import LimitReached, ModelError, Refusal
from bot.prompt.builder import build_prompt
from bot.prompt.layout import lay_out
from bot.prompt.opening import opening
from bot.prompt.rehearsal import imagined
from bot.prompt.render import render
from bot.prompt.story import Knowledge, Prompt
from bot.providers.chat.models import ChatModels
from bot.providers.speech import codecs
from bot.providers.speech.detector import text_pieces
from bot.providers.speech.service import Speech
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
_LONGEST = {"name": MAX_NAME, "tagline": 200, "tags": 200, **LOOKS_FIELDS}

SAMPLE_CHARACTERS = 200
_READ = 4000  # of a greeting


class AuthorJobs:
    """Slow work that an author asks for: paced, charged to them, and one piece at a time."""

    def __init__(self, rate_limiter: RateLimiter, when_busy: str) -> None:
        self._rate_limiter = rate_limiter
        self._when_busy = when_busy
        self._waiting: set[int] = set()

    @asynccontextmanager
    async def one_at_a_time(self, actor: Actor) -> AsyncIterator[None]:
        if actor.user_id in self._waiting:
            raise Refusal(self._when_busy)
        self._waiting.add(actor.user_id)
        try:
            async with self._rate_limiter.asking(actor):
                yield
        finally:
            self._waiting.discard(actor.user_id)


class SampleReplies:
    """Replies from a character in no story, for authors and benchmarks. Nothing is stored."""

    def __init__(self, models: ChatModels, streamer: ReplyStreamer) -> None:
        self._models = models
        self._streamer = streamer

    async def reply(
        self,
        card: Card,
        world: World | None,
        player_name: str,
        post: str,
        rules: FilterRules | None = None,
        chosen: Chosen | None = None,
    ) -> str:
        """What the character answers to `post`, straight after its first scene."""
        chosen = chosen or Chosen(NO_PRESET, False, None)
        limits = await self._models.limits(chosen.model)
        prompt = await asyncio.to_thread(
            _prompt, card, world, player_name, post, limits, chosen, rules or FilterRules()
        )
        return (await self._streamer.write(prompt, [card.called, card.name], [player_name])).text


def _prompt(
    card: Card,
    world: World | None,
    player_name: str,
    post: str,
    limits: Limits,
    chosen: Chosen,
    rules: FilterRules,
) -> Prompt:
    story = imagined(card, world, Persona(name=player_name), post, limits, chosen.preset)
    story = replace(story, model=chosen.model, rules=rules)
    return build_prompt(story, lay_out(story), Knowledge())


class DraftAssistant:
    def __init__(
        self,
        db: Database,
        versions: Versions,
        drafts: Drafts,
        presets: PresetLibrary,
        models: ChatModels,
        sample_replies: SampleReplies,
        filters: Filters,
        rate_limiter: RateLimiter,
    ) -> None:
        self._db = db
        self._filters = filters
        self._versions = versions
        self._drafts = drafts
        self._models = models
        self._presets = presets
        self._sample_replies = sample_replies
        self._jobs = AuthorJobs(
            rate_limiter, "The model is still writing your last request. Wait for that one."
        )

    async def generate(self, author: Author, idea: str) -> tuple[Draft, list[str]]:
        """The draft, and the parts that the model did not write."""
        idea = " ".join(idea.split())
        if not 0 < len(idea) <= MAX_IDEA:
            raise Refusal(f"Give the idea in a line of up to {MAX_IDEA} characters.")
        await self._drafts.check_room(author)
        await self._filters.saved(author.actor, idea)
        written: dict[str, str] = {}
        async with self._jobs.one_at_a_time(author.actor):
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
        async with self._jobs.one_at_a_time(actor):
            in_force = await self._filters.ratings.of_draft(actor, draft.card)
            in_force.require_cast()
            await self._filters.definition(actor, draft.card)
            await self._filters.check([("", post)], in_force, "That was not sent", by_player=True)
            here = await self._db.reading(of_realm, actor.realm)
            chosen = await self._presets.choose(here, draft.card)
            reply = await self._sample_replies.reply(
                draft.card, world, actor.name, post, in_force.rules, chosen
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


@dataclass(frozen=True)
class VoiceSample:
    voice: Voice
    words: str
    ogg: bytes


class VoiceSamples:
    """A sample of how a draft sounds. Nothing is stored."""

    def __init__(
        self, drafts: Drafts, speech: Speech, filters: Filters, rate_limiter: RateLimiter
    ) -> None:
        self._drafts = drafts
        self._speech = speech
        self._filters = filters
        self._jobs = AuthorJobs(rate_limiter, "Your last sample is still being made. Wait for it.")

    async def sample(self, actor: Actor, draft_id: int) -> VoiceSample:
        card = (await self._drafts.get(actor, draft_id)).card
        self._speech.require()
        await self._drafts.require_voice(actor, card.voice)
        voice, words = voice_of(card), await asyncio.to_thread(_opening_words, card, actor.name)
        async with self._jobs.one_at_a_time(actor):
            in_force = await self._filters.ratings.of_draft(actor, card)
            in_force.require_cast()
            await self._filters.check([("", words)], in_force, "The sample was withheld")
            audio = await self._speech.say(words, voice)
            return VoiceSample(voice, words, await codecs.to_ogg(audio))


def _opening_words(card: Card, player_name: str) -> str:
    """What it says in its first scene, or failing that the scene itself, or a plain hello."""
    scene = opening(card, 0, Persona(name=player_name), now=time.time()).text[:_READ]
    words = speakable(scene) or speakable(scene, narrate=True) or f"Hello. I am {card.called}."
    return "".join(text_pieces(words, SAMPLE_CHARACTERS)[:1])
