"""/picture: the present moment drawn, or the character's portrait where nothing can draw."""

import io
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import discord
from discord import app_commands
from discord.ext import commands

from bot.app import Engine
from bot.engine.images.generate import EXTRA, MAX_WISH
from cogs.base_client import BaseClient
from cogs.ui.context import actor_of, here, outlast_a_stop
from cogs.ui.text import plain, respond
from cogs.ui.views import agrees_to_pay, showing_progress, try_showing

DRAWING = "🎨 Drawing this moment. Play on meanwhile."


class PictureCommands(commands.Cog):
    def __init__(self, engine: Engine) -> None:
        self.engine = engine

    @app_commands.command(description="Draw the present moment of the story")
    @app_commands.describe(prompt="What the picture should show most of all")
    async def picture(
        self,
        interaction: discord.Interaction,
        prompt: app_commands.Range[str, 1, MAX_WISH] | None = None,
    ) -> None:
        await interaction.response.defer(ephemeral=True)
        asked = (actor_of(interaction), here(interaction), prompt or "")
        if not self.engine.image_server.configured:
            portrait = await self.engine.images.portraits.at(*asked)
            alt = f"The portrait of {portrait.name}"
            file = discord.File(io.BytesIO(portrait.png or b""), "portrait.png", description=alt)
            await respond(interaction, plain(portrait.told), file=file if portrait.png else None)
            return
        if caveat := await self.engine.images.generator.preview(*asked):
            await respond(interaction, plain(caveat))
        if await agrees_to_pay(interaction, EXTRA, self.engine.images.generator.price):
            outlast_a_stop(interaction)
            async with _progress(interaction) as on_progress:
                await self.engine.images.generator.draw(*asked, on_progress)


@asynccontextmanager
async def _progress(interaction: discord.Interaction) -> AsyncIterator[Callable[[str], None]]:
    """One message, for the asker alone, which follows the latest news and then the outcome."""
    edit = await respond(interaction, DRAWING)
    outcome = "No picture was posted."
    try:
        async with showing_progress(edit, f"{DRAWING}\n-# ") as on_progress:
            yield on_progress
        outcome = "The picture is posted."
    finally:
        await try_showing(edit, outcome)


async def setup(bot: BaseClient) -> None:
    await bot.add_cog(PictureCommands(bot.engine))
