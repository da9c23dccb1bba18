"""A sample of how a draft sounds. Nothing is stored."""

import asyncio
import time
from dataclasses import dataclass

from bot.domain.cards_card import Card
from bot.domain.cards_voices import Voice, voice_of
from bot.domain.realms import Actor
from bot.domain.speech import speakable
from bot.engine.authoring.drafts import Drafts
from bot.engine.authoring.previews_errands import Errands
from bot.engine.budgets.rate_limit import Turnstile
from bot.engine.safety.filters import Filters
from bot.prompt.macros import Macros
from bot.providers.speech import codecs
from bot.providers.speech.detector_pieces import text_pieces
from bot.providers.speech.service import Speech

SAMPLE_CHARACTERS = 200
_READ = 4000  # of a greeting


@dataclass(frozen=True)
class Sample:
    voice: Voice
    words: str
    ogg: bytes


class Auditions:
    def __init__(
        self, drafts: Drafts, speech: Speech, filters: Filters, turnstile: Turnstile
    ) -> None:
        self._drafts = drafts
        self._speech = speech
        self._filters = filters
        self._errands = Errands(turnstile, "Your last sample is still being made. Wait for it.")

    async def sample(self, actor: Actor, draft_id: int) -> Sample:
        card = (await self._drafts.get(actor, draft_id)).card
        self._speech.require()
        await self._drafts.require_voice(actor, card.voice)
        voice, words = voice_of(card), await asyncio.to_thread(_opening_words, card, actor.name)
        async with self._errands.one_at_a_time(actor):
            in_force = await self._filters.ratings.of_draft(actor, card)
            in_force.require_cast()
            await self._filters.check([("", words)], in_force, "The sample was withheld")
            audio = await self._speech.say(words, voice)
            return Sample(voice, words, await codecs.to_ogg(audio))


def _opening_words(card: Card, player_name: str) -> str:
    """What it says in its first scene, or failing that the scene itself, or a plain hello."""
    macros = Macros(card.called, player_name, now=time.time())
    scene = macros.expand("".join(card.greetings[:1])[:_READ])
    words = speakable(scene) or speakable(scene, narrate=True) or f"Hello. I am {card.called}."
    return "".join(text_pieces(words, SAMPLE_CHARACTERS)[:1])
