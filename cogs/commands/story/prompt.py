import io

import discord

from cogs.commands.story.group import story
from cogs.ui.context import actor_of, engine_of, here
from cogs.ui.text import clip, plain, respond


@story.command(description="See what was sent to the model for the latest reply, and why")
async def prompt(interaction: discord.Interaction) -> None:
    await interaction.response.defer(ephemeral=True)
    account = await engine_of(interaction).accounts.latest(actor_of(interaction), here(interaction))
    embed = discord.Embed(
        title=account.heading, description=clip(plain("\n".join(account.lines)), 4000)
    )
    embed.set_footer(text="The file has the words: memories, recalled turns and the rest.")
    await respond(
        interaction, embed=embed, file=discord.File(io.BytesIO(account.text.encode()), "prompt.txt")
    )
