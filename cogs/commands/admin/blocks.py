import discord
from discord import app_commands

from bot.domain.reports import MAX_REASON
from bot.errors import Refusal
from cogs.commands.admin.group import admin
from cogs.ui.context import actor_of, engine_of
from cogs.ui.text import plain, respond
from cogs.ui.views import show_pages


@admin.command(description="Keep someone from playing in this server")
@app_commands.describe(user="Who", reason="For the audit log; they are not shown it")
async def block(
    interaction: discord.Interaction,
    user: discord.User,
    reason: app_commands.Range[str, 0, MAX_REASON] = "",
) -> None:
    await interaction.response.defer(ephemeral=True)
    if user.bot:
        raise Refusal("Bots never play. If it posts for someone, block that person.")
    await engine_of(interaction).blocking.block(actor_of(interaction), user.id, reason)
    await respond(
        interaction,
        f"{user.mention} is blocked: I ignore their posts and refuse their commands here. "
        "Their stories are kept, and /admin unblock lifts this.",
    )


@admin.command(description="Let someone play again, or list those who are blocked")
@app_commands.describe(user="Who; leave it out for the list")
async def unblock(interaction: discord.Interaction, user: discord.User | None = None) -> None:
    await interaction.response.defer(ephemeral=True)
    blocking, actor = engine_of(interaction).blocking, actor_of(interaction)
    if user:
        await blocking.unblock(actor, user.id)
        await respond(interaction, f"{user.mention} can play here again.")
        return
    lines = [
        f"<@{each.user_id}> since <t:{int(each.at)}:d> {plain(each.reason)}"
        for each in await blocking.all(actor)
    ]
    await show_pages(interaction, "Blocked here", lines or ["Nobody."])
