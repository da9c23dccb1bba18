"""A server's settings, as /admin settings shows them."""

import discord

from bot.domain.realms import RealmSettings
from bot.engine.authoring.publishing import MAX_PER_MEMBER
from cogs.ui.keys import REQUIRED
from cogs.ui.text import clip, plain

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
_MEMBERS = {
    False: "Off. Members' private characters are kept, but cannot be played or changed here, and "
    "their stories wait. Those already shared stay in the catalogue.",
    True: f"On. Each member can have {MAX_PER_MEMBER} private characters, through /mycharacter. "
    "Until shared, they post no links, and are marked as unofficial where others can read.",
}


def settings_embed(settings: RealmSettings) -> discord.Embed:
    authors = (
        f"<@&{settings.author_role_id}> can share characters with the server at once. Other members"
        if settings.author_role_id
        else "None. Members"
    ) + " ask to share a character, and an admin decides in the report channel or /admin shares."
    role = (
        f"<@&{settings.admin_role_id}>, besides anyone with Manage Server. Discord hides the admin "
        "commands from that role until you allow them in Server Settings › Integrations."
        if settings.admin_role_id
        else "None. Admins are those with Manage Server."
    )
    embed = discord.Embed(title="Server settings")
    embed.add_field(
        name="Member characters", value=_MEMBERS[settings.member_characters], inline=False
    )
    embed.add_field(name="Author role", value=authors, inline=False)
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
    preset = plain(settings.preset) or "The bot's own choice"
    embed.add_field(name="Preset", value=f"{preset}. /preset use changes it.", inline=False)
    keys = REQUIRED if settings.keys_required else "Not required. /key show says which there are."
    embed.add_field(name="Own keys", value=keys, inline=False)
    sharing = _SHARING[settings.share_over_mcp]
    embed.add_field(name="Sharing over MCP", value=sharing, inline=False)
    terms = clip(plain(", ".join(settings.blocked_terms)), 1000) or "None."
    embed.add_field(
        name=f"Blocked terms ({len(settings.blocked_terms)})", value=terms, inline=False
    )
    return embed.set_footer(text="Change these with the options of /admin settings.")
