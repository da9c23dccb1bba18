import discord
from discord import app_commands
from discord.app_commands import Range

from bot.errors import Refusal
from cogs.commands.admin.group import admin
from cogs.ui.context import actor_of, engine_of
from cogs.ui.text import respond
from cogs.ui.views_credits import add_ledger, refill_told


@admin.command(description="Grant credits for extras, or set their daily refill")
@app_commands.describe(
    user="Whose credits to see or change",
    amount="How many to grant; a negative number takes them away",
    daily_refill="The balance that everyone is topped up to each day; 0 for none",
)
async def credits(
    interaction: discord.Interaction,
    user: discord.User | None = None,
    amount: Range[int, -1_000_000, 1_000_000] | None = None,
    daily_refill: Range[int, 0, 1_000_000] | None = None,
) -> None:
    await interaction.response.defer(ephemeral=True)
    bank, actor = engine_of(interaction).credits, actor_of(interaction)
    if amount is not None:
        if user is None:
            raise Refusal("Name the user who is to get those credits.")
        await bank.grant(actor, user.id, amount)
    refill = await bank.set_refill(actor, daily_refill)
    if user is None:
        await respond(
            interaction, f"{refill_told(refill)} To grant credits, give a user and an amount."
        )
        return
    embed = discord.Embed(title="Credits", description=user.mention)
    await respond(interaction, embed=add_ledger(embed, await bank.ledger(actor, user.id)))
