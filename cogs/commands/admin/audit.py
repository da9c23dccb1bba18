import re

import discord
from discord import app_commands

from bot.store.audit import Deed
from cogs.commands.admin.group import admin
from cogs.ui.context import actor_of, engine_of
from cogs.ui.text import plain
from cogs.ui.views import show_pages

_REFERENCE = re.compile(r"(<(?:@&?|#)\d+>)")


def _line(deed: Deed) -> str:
    """Discord shows references as names, and in an embed they ping nobody."""
    parts = _REFERENCE.split(" ".join(f"{deed.action} · {deed.subject}".split()))
    what = "".join(part if at % 2 else plain(part) for at, part in enumerate(parts))
    return f"<t:{int(deed.at)}:f> <@{deed.user_id}> {what}"


@admin.command(description="What admins and moderators have done here, newest first")
@app_commands.describe(by="Only what this person did")
async def audit(interaction: discord.Interaction, by: discord.User | None = None) -> None:
    await interaction.response.defer(ephemeral=True)
    blocking = engine_of(interaction).blocking
    deeds = await blocking.audit_log(actor_of(interaction), by.id if by else None)
    await show_pages(interaction, "Audit log", map(_line, deeds))
