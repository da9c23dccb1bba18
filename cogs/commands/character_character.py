from discord import app_commands

from cogs.client import Greenroom
from cogs.commands.character import CharacterCommands


@app_commands.guild_only()
@app_commands.default_permissions(manage_guild=True)
class Character(CharacterCommands, name="character", description="This server's characters"):
    personal = False


async def setup(bot: Greenroom) -> None:
    await bot.add_cog(Character(bot.engine))
