"""A reply from a character who is in no story, for authors and benchmarks. Nothing is stored."""

import asyncio
import time
from collections.abc import Sequence

from bot.domain.cards_card import Card, World
from bot.domain.safety.filter import Rules
from bot.domain.setups import Character, Player, Setup
from bot.domain.setups_personas import Persona
from bot.domain.timelines import StorySettings
from bot.domain.turns import Kind, Line, first_turn, next_turn
from bot.engine.reply.stream import Writer
from bot.prompt.builder import build_prompt
from bot.prompt.layout import lay_out
from bot.prompt.lore.index import LoreIndex
from bot.prompt.macros import Macros
from bot.prompt.story import Knowledge, Prompt, Story
from bot.providers.chat.models import ChatModels


class Rehearsals:
    def __init__(self, models: ChatModels, writer: Writer, allowed_models: Sequence[str]) -> None:
        self._models = models
        self._writer = writer
        self._allowed_models = allowed_models

    async def reply(
        self,
        card: Card,
        world: World | None,
        player_name: str,
        post: str,
        rules: Rules | None = None,
    ) -> str:
        """What the character answers to `post`, straight after its first scene."""
        card = card if card.model in self._allowed_models else card.but(model=None)
        tokens = await self._models.context_tokens()
        prompt = await asyncio.to_thread(
            _prompt, card, world, player_name, post, tokens, rules or Rules()
        )
        return await self._writer.write(prompt, [card.called, card.name], [player_name])


def _prompt(
    card: Card, world: World | None, player_name: str, post: str, tokens: int, rules: Rules
) -> Prompt:
    now = time.time()
    character = Character(id=1, version=1, name=card.called)
    setup = Setup.for_two(character, Player(user_id=1, persona=Persona(name=player_name)))
    greeting = Macros(card.called, player_name, now=now).expand("".join(card.greetings[:1]))
    opening = first_turn(1, 1, Line(Kind.OPENING, card.called, greeting, now, character_id=1))
    turns = [opening, next_turn(opening, Line(Kind.POST, player_name, post, now, author_id=1))]
    lore = LoreIndex([book for book in (card.lore, world.lore if world else None) if book])
    story = Story(
        character.id, card, world, lore, setup, StorySettings(), turns, now, tokens, rules=rules
    )
    return build_prompt(story, lay_out(story), Knowledge())
