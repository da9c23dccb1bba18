import discord
from discord import app_commands

admin = app_commands.Group(
    name="admin",
    description="Run Greenroom in this server",
    guild_only=True,
    default_permissions=discord.Permissions(manage_guild=True),
)
