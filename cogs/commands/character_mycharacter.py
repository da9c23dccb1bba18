from discord import app_commands

from cogs.client import Greenroom
from cogs.commands.character import CharacterCommands


@app_commands.guild_only()
class MyCharacter(CharacterCommands, name="mycharacter", description="Characters of your own"):
    personal = True


async def setup(bot: Greenroom) -> None:
    await bot.add_cog(MyCharacter(bot.engine))
