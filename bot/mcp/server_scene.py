"""The prompt that starts a scene in the assistant's own chat."""

import asyncio
import time

from mcp import types

from bot.domain.cards_card import Card, World
from bot.domain.safety.checks_definitions import presented_as_minor
from bot.domain.safety.ratings import rating_of
from bot.mcp.library import Library
from bot.mcp.server_arguments import Scene
from bot.prompt.macros import Macros
from bot.prompt.wording import render

PROMPT = types.Prompt(
    name="start_scene",
    title="Start a scene",
    description="Have the assistant play a character from the catalogue, with you in the scene.",
    arguments=[
        types.PromptArgument(name=name, description=field.description, required=field.is_required())
        for name, field in Scene.model_fields.items()
    ],
)


async def start_scene(library: Library, scene: Scene) -> types.GetPromptResult:
    card = await library.definition((await library.get("character", scene.character)).entry)
    world = None
    if scene.world:
        world = await library.definition((await library.get("world", scene.world)).entry)
    assert isinstance(card, Card) and not isinstance(world, Card)
    text = await asyncio.to_thread(_written, card, world, scene.player.strip() or "Player")
    return types.GetPromptResult(
        description=f"A scene with {card.name}",
        messages=[types.PromptMessage(role="user", content=types.TextContent(text=text))],
    )


def _written(card: Card, world: World | None, player: str) -> str:
    return render(
        "mcp_scene",
        card=card,
        world=world,
        player=player,
        rating=rating_of(card.tags),
        minor=presented_as_minor(card),
        expand=Macros(card.called, player, now=time.time()).expand,
    )
