"""/play: beginning a story."""

import discord
from discord import app_commands
from discord.ext import commands

from bot.app import Engine
from bot.domain.names import matching
from bot.errors import Refusal
from cogs.base_client import BaseClient
from cogs.ui import autocomplete
from cogs.ui.autocomplete import Choices
from cogs.ui.context import actor_of, engine_of
from cogs.ui.starting import start_story
from cogs.ui.text import choices


async def _greetings(interaction: discord.Interaction, typed: str) -> Choices:
    engine, actor = engine_of(interaction), actor_of(interaction)
    try:
        name = interaction.namespace.character or ""
        entry = await engine.catalogue.browse.find(actor.realm, "character", name, actor.user_id)
    except Refusal:
        return []
    greetings = await engine.stories.starter.greetings(actor, entry)
    offered = [
        f"{n}. {' '.join(text.replace('*', '').split())}" for n, text in enumerate(greetings, 1)
    ]
    return choices(matching(offered, typed, str))


class PlayCommands(commands.Cog):
    def __init__(self, engine: Engine) -> None:
        self.engine = engine

    @app_commands.command(description="Begin a story with a character, in a thread of its own")
    @app_commands.describe(
        character="Who to play with",
        greeting="Which first scene to open with",
        persona="Who you are; your active persona if left out",
        world="A world to play in",
        private="Open a private thread",
        fresh="Start as if you had never played with this character",
        sequel="Follow on from your last story with this character",
    )
    @app_commands.autocomplete(
        character=autocomplete.characters,
        greeting=_greetings,
        persona=autocomplete.personas,
        world=autocomplete.worlds,
    )
    async def play(
        self,
        interaction: discord.Interaction,
        character: str,
        greeting: str | None = None,
        persona: str | None = None,
        world: str | None = None,
        private: bool | None = None,
        fresh: bool = False,
        sequel: bool = False,
    ) -> None:
        await interaction.response.defer(ephemeral=True)
        actor = actor_of(interaction)
        entry = await self.engine.catalogue.browse.find(
            actor.realm, "character", character, actor.user_id
        )
        plan = await self.engine.stories.starter.plan(
            actor,
            entry,
            greeting=greeting,
            persona=persona,
            world=world,
            fresh=fresh,
            sequel=sequel,
        )
        await start_story(interaction, plan, private=private)


async def setup(bot: BaseClient) -> None:
    await bot.add_cog(PlayCommands(bot.engine))
