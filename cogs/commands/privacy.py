"""/privacy. These work for everyone, blocked or opted out, in a server or a DM."""

import asyncio
import io
from contextlib import suppress

import discord
from discord import app_commands
from discord.ext import commands

from bot.engine.privacy.erase import QUESTION
from bot.engine.privacy.policy import OPTED_IN, OPTED_OUT, policy
from cogs.base_client import BaseClient
from cogs.outbound.requests import SentMessage
from cogs.ui.context import actor_of
from cogs.ui.text import plain, respond
from cogs.ui.views import confirm

_IN_DISCORD = "Messages already in Discord stay there, and so do threads' names."
_TRANSCRIPTS = (
    " My transcripts of what you said aloud, and what I posted for you, are being deleted."
)


class PrivacyCommands(commands.GroupCog, name="privacy", description="Your data, and who sees it"):
    def __init__(self, bot: BaseClient) -> None:
        self.bot = bot
        self.engine = bot.engine

    @app_commands.command(description="What is stored, for how long, and who sees it")
    async def policy(self, interaction: discord.Interaction) -> None:
        await interaction.response.defer(ephemeral=True)
        keys = await self.engine.keys.here(actor_of(interaction), interaction.channel_id or 0)
        text = policy(
            self.bot.settings,
            plain,
            servers_key=keys.servers.called if keys.servers else "",
            members_key=keys.own.called if keys.own else "",
        )
        await respond(interaction, embed=discord.Embed(title="Privacy policy", description=text))

    @app_commands.command(description="Get a copy of everything that is held about you")
    async def export(self, interaction: discord.Interaction) -> None:
        await interaction.response.defer(ephemeral=True)
        copy = await self.engine.privacy.data_export.export(
            interaction.user.id, interaction.filesize_limit
        )
        note = "Here is what is held about you, from every server and your DMs."
        if len(copy.files) > 1:
            note += f" It comes in {len(copy.files)} files; unzip them into one folder."
        if copy.left_out:
            note += f" Too large to upload here: {plain(', '.join(copy.left_out))}."
        for file in copy.files:
            await respond(
                interaction, note, file=discord.File(io.BytesIO(file.data), file.filename)
            )
            note = ""

    @app_commands.command(description="Erase your words, and all that was made from them")
    async def erase(self, interaction: discord.Interaction) -> None:
        if not await confirm(interaction, f"{QUESTION} {_IN_DISCORD}", "Erase"):
            return
        quotes = await self.engine.privacy.erasing.quotes(interaction.user.id)
        for channel_id, message_id in quotes.reports:
            with suppress(discord.HTTPException):  # it is gone already, or out of reach
                channel = self.bot.get_partial_messageable(channel_id)
                await channel.get_partial_message(message_id).delete()

        async def erase() -> None:
            erased = await self.engine.privacy.erasing.erase(interaction.user.id)
            spoken = _TRANSCRIPTS if quotes.transcripts else ""
            await interaction.edit_original_response(content=f"{erased.told} {_IN_DISCORD}{spoken}")

        async def delete_transcripts() -> None:  # meanwhile, since there may be hundreds
            for place_id, message_id in quotes.transcripts:
                await self.bot.sender.remove(place_id, SentMessage(message_id))

        await asyncio.gather(erase(), delete_transcripts())

    @app_commands.command(description="Make the bot ignore you, or come back")
    async def optout(self, interaction: discord.Interaction) -> None:
        await interaction.response.defer(ephemeral=True)
        out = await self.engine.privacy.optouts.toggle(interaction.user.id)
        await respond(interaction, OPTED_OUT if out else OPTED_IN)


async def setup(bot: BaseClient) -> None:
    await bot.add_cog(PrivacyCommands(bot))
