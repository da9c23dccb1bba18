import discord

from cogs.commands.admin.group import admin
from cogs.ui import reports_wording as wording
from cogs.ui.context import actor_of, engine_of, here
from cogs.ui.reports import open_report
from cogs.ui.text import clip, plain, respond
from cogs.ui.views_buttons import row

LISTED = 15


@admin.command(description="The reports that are waiting for a decision")
async def reports(interaction: discord.Interaction) -> None:
    await interaction.response.defer(ephemeral=True)
    deciding = engine_of(interaction).deciding
    waiting = await deciding.waiting(actor_of(interaction), here(interaction))
    if not waiting:
        await respond(interaction, "No reports are waiting. /admin audit shows those settled.")
        return
    numbered = list(enumerate(waiting[:LISTED], 1))
    lines = [
        f"**{number}.** <t:{int(each.at)}:R>, by {wording.reporter(each)}, "
        f"in {wording.where(each)} " + clip(plain(" ".join(each.reason.split())), 80)
        for number, each in numbered
    ]
    embed = discord.Embed(title=f"Reports waiting: {len(waiting)}", description="\n".join(lines))
    more = " Later ones appear as these are settled." if len(waiting) > LISTED else ""
    embed.set_footer(text=f"Oldest first. Open one by its number.{more}")
    view = row(*(open_report.button(each.id, label=str(number)) for number, each in numbered))
    await respond(interaction, embed=embed, view=view)
