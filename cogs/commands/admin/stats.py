import asyncio
import io

import discord

from bot.charts.charts_usage import draw_usage
from cogs.commands.admin.group import admin
from cogs.ui.context import actor_of, engine_of
from cogs.ui.text import plain, respond

CHART = "usage.png"


@admin.command(description="See this server's use of the model, and its cost")
async def stats(interaction: discord.Interaction) -> None:
    await interaction.response.defer(ephemeral=True)
    allowances = engine_of(interaction).allowances
    found, currency = await allowances.stats(actor_of(interaction)), allowances.currency
    calls = f"Model calls this month: {found.server.spent['monthly'].calls:,}"
    told = plain("\n".join([*found.server.told(currency), calls]))
    embed = discord.Embed(title="Use and cost", description=told)
    if found.heaviest:
        lines = [f"<@{user}> {spent.tokens:,} tokens" for user, spent in found.heaviest.items()]
        embed.add_field(name="Most use this month", value="\n".join(lines))
    embed.set_image(url=f"attachment://{CHART}")
    embed.set_footer(text="Days are in UTC. The server's figures include background work.")
    png = await asyncio.to_thread(draw_usage, found.days, currency)
    about = f"Use of the model on each of the last {len(found.days)} days"
    chart = discord.File(io.BytesIO(png), CHART, description=about)
    await respond(interaction, embed=embed, file=chart)
