import discord
from discord import app_commands
from discord.ext import commands

from bot.app import Engine
from bot.domain.realms import RealmSettings
from bot.engine.authoring.publishing import MAX_PER_MEMBER
from bot.errors import Refusal
from cogs.support.client import Greenroom
from cogs.support.context import actor_of
from cogs.support.text import respond


def _settings_embed(settings: RealmSettings) -> discord.Embed:
    members = (
        f"On. Each member can have {MAX_PER_MEMBER}, through /mycharacter."
        if settings.member_characters
        else "Off. Only admins add or change characters."
    )
    role = (
        f"<@&{settings.admin_role_id}>, besides anyone with Manage Server. Discord hides the admin "
        "commands from that role until you allow them in Server Settings › Integrations."
        if settings.admin_role_id
        else "None. Admins are those with Manage Server."
    )
    embed = discord.Embed(title="Server settings")
    embed.add_field(name="Member characters", value=members, inline=False)
    embed.add_field(name="Admin role", value=role, inline=False)
    return embed.set_footer(text="Change these with the options of /admin settings.")


@app_commands.guild_only()
@app_commands.default_permissions(manage_guild=True)
class Admin(commands.GroupCog, name="admin", description="Run Greenroom in this server"):
    def __init__(self, engine: Engine) -> None:
        self.engine = engine

    @app_commands.command(description="See or change this server's settings")
    @app_commands.describe(
        member_characters="Let members make their own characters with /mycharacter",
        admin_role="A role that may use the admin commands",
        clear_admin_role="Go back to Manage Server alone",
    )
    async def settings(
        self,
        interaction: discord.Interaction,
        member_characters: bool | None = None,
        admin_role: discord.Role | None = None,
        clear_admin_role: bool = False,
    ) -> None:
        await interaction.response.defer(ephemeral=True)
        if admin_role and admin_role.is_default():
            raise Refusal("That would make everyone an admin. Choose a narrower role.")
        if admin_role and clear_admin_role:
            raise Refusal("Name an admin role or clear it, not both.")
        changes: dict[str, object] = {}
        if member_characters is not None:
            changes["member_characters"] = member_characters
        if admin_role or clear_admin_role:
            changes["admin_role_id"] = admin_role.id if admin_role else None
        settings = await self.engine.house_rules.change(actor_of(interaction), **changes)
        await respond(interaction, "Saved." if changes else None, embed=_settings_embed(settings))


async def setup(bot: Greenroom) -> None:
    await bot.add_cog(Admin(bot.engine))
