import discord
from discord import app_commands

from bot.domain.realms import RealmSettings
from bot.domain.safety.ratings import Rating
from bot.engine.authoring.publishing import MAX_PER_MEMBER
from bot.errors import Refusal
from cogs.commands.admin.group import admin
from cogs.ui.context import actor_of, engine_of
from cogs.ui.text import clip, plain, respond

MAX_PLAY_CHANNELS = 40  # as many as an embed's field can name
_RATINGS = {
    "general": "General.",
    "mature": "Mature.",
    "adult": "Adult, if the operator allows it, in age-restricted channels, for players who have "
    "confirmed their age with /safety. Otherwise mature.",
}
_SHARING = {
    False: "Off. Assistants see none of this server's own characters or worlds.",
    True: "On. Anyone whom the bot's operator connects over MCP, even outside this server, can "
    "search and read the characters and worlds that admins have published here, lore included. "
    "Members' own characters, drafts, stories, personas and memories are never shown.",
}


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
    channels = " ".join(f"<#{each}>" for each in settings.play_channels) or "Any channel."
    reports = (
        f"<#{settings.report_channel_id}>. They quote private stories, so keep it to moderators."
        if settings.report_channel_id
        else "No channel. They wait in /admin reports."
    )
    embed.add_field(name="Reports", value=reports, inline=False)
    embed.add_field(name="Where stories are opened", value=channels, inline=False)
    embed.add_field(name="Rating", value=_RATINGS[settings.rating], inline=False)
    embed.add_field(
        name="Platonic only", value="On." if settings.platonic else "Off.", inline=False
    )
    sharing = _SHARING[settings.share_over_mcp]
    embed.add_field(name="Sharing over MCP", value=sharing, inline=False)
    terms = clip(plain(", ".join(settings.blocked_terms)), 1000) or "None."
    embed.add_field(
        name=f"Blocked terms ({len(settings.blocked_terms)})", value=terms, inline=False
    )
    return embed.set_footer(text="Change these with the options of /admin settings.")


@admin.command(description="See or change this server's settings")
@app_commands.describe(
    rating="The highest rating for stories here",
    platonic="Keep romance out of every story",
    block_terms="Words or phrases to keep out of stories, comma-separated; word* for any ending",
    unblock_terms="Terms to allow again, comma-separated; * for all",
    member_characters="Let members make their own characters with /mycharacter",
    share_over_mcp="Let AI assistants outside this server read admins' published characters "
    "and worlds",
    admin_role="A role that may use the admin commands",
    clear_admin_role="Go back to Manage Server alone",
    report_channel="The moderators' channel, where reports are posted",
    clear_report_channel="Post reports nowhere; they wait in /admin reports",
    play_channel="Add a channel to those where /play is allowed, or take it off again",
    play_anywhere="Allow /play in every channel again",
)
async def settings(
    interaction: discord.Interaction,
    rating: Rating | None = None,
    platonic: bool | None = None,
    block_terms: str = "",
    unblock_terms: str = "",
    member_characters: bool | None = None,
    share_over_mcp: bool | None = None,
    admin_role: discord.Role | None = None,
    clear_admin_role: bool = False,
    report_channel: discord.TextChannel | None = None,
    clear_report_channel: bool = False,
    play_channel: discord.TextChannel | discord.ForumChannel | None = None,
    play_anywhere: bool = False,
) -> None:
    await interaction.response.defer(ephemeral=True)
    if admin_role and admin_role.is_default():
        raise Refusal("That would make everyone an admin. Choose a narrower role.")
    if admin_role and clear_admin_role:
        raise Refusal("Name an admin role or clear it, not both.")
    if report_channel and clear_report_channel:
        raise Refusal("Name a channel for reports or clear it, not both.")
    changes: dict[str, object] = {}
    if report_channel or clear_report_channel:
        changes["report_channel_id"] = report_channel.id if report_channel else None
    if rating:
        changes["rating"] = rating
    if platonic is not None:
        changes["platonic"] = platonic
    if member_characters is not None:
        changes["member_characters"] = member_characters
    if share_over_mcp is not None:
        changes["share_over_mcp"] = share_over_mcp
    if admin_role or clear_admin_role:
        changes["admin_role_id"] = admin_role.id if admin_role else None
    if play_anywhere:
        changes["play_channels"] = ()
    elif play_channel:
        listed = await engine_of(interaction).bindings.open_channels(actor_of(interaction))
        toggled = sorted({*listed} ^ {play_channel.id})
        if len(toggled) > MAX_PLAY_CHANNELS:
            raise Refusal(f"The list holds {MAX_PLAY_CHANNELS} channels. Take one off first.")
        changes["play_channels"] = tuple(toggled)
    settings = await engine_of(interaction).house_rules.change(
        actor_of(interaction), block=block_terms, unblock=unblock_terms, **changes
    )
    await respond(
        interaction,
        "Saved." if changes or block_terms or unblock_terms else None,
        embed=_settings_embed(settings),
    )
