import discord
from discord import app_commands
from discord.ext import commands

from cogs.support.client import Greenroom
from cogs.support.text import respond

INTRODUCTION = (
    "1. Pick a character with `/characters`, or go straight to `/play`.\n"
    "2. A thread opens with the first scene. Write there as you would in any roleplay: "
    '\\*actions in asterisks\\*, "speech in quotes".\n'
    "3. Come back whenever you like. The character remembers."
)
TOPICS = {
    "Be someone": "`/persona create` gives you a name, a background and boundaries.",
    "For admins": "`/character install` takes a card from SillyTavern, Chub and the like.",
}


class Help(commands.Cog):
    @app_commands.command(description="How to play")
    async def help(self, interaction: discord.Interaction) -> None:
        embed = discord.Embed(title="Roleplay with AI characters", description=INTRODUCTION)
        for name, text in TOPICS.items():
            embed.add_field(name=name, value=text, inline=False)
        await respond(interaction, embed=embed)


async def setup(bot: Greenroom) -> None:
    await bot.add_cog(Help())
