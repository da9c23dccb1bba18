from typing import Literal

import discord
from discord import app_commands
from discord.app_commands import Range

from bot.domain.budgets import Ceilings, millionths
from bot.engine.budgets.usage import Overview, Whose
from bot.errors import Refusal
from cogs.commands.admin.group import admin
from cogs.ui.context import actor_of, engine_of
from cogs.ui.text import plain, respond


@admin.command(description="See or change what this server, its members and roles may spend")
@app_commands.describe(
    scope="Whose limit to change; the server's, if left out",
    role="Give each member with this role an allowance instead",
    daily_tokens="Tokens a day",
    monthly_tokens="Tokens a month",
    daily_money="Money a day",
    monthly_money="Money a month",
    reset="Go back to the usual figures",
)
async def budget(
    interaction: discord.Interaction,
    scope: Literal["server", "each member"] | None = None,
    role: discord.Role | None = None,
    daily_tokens: Range[int, 0] | None = None,
    monthly_tokens: Range[int, 0] | None = None,
    daily_money: Range[float, 0.0] | None = None,
    monthly_money: Range[float, 0.0] | None = None,
    reset: bool = False,
) -> None:
    await interaction.response.defer(ephemeral=True)
    if role and scope == "server":
        raise Refusal("A role's allowance is for each of its members. Leave out scope, or role.")
    whose: Whose = "member" if role or scope == "each member" else "server"
    if role and not role.is_default():
        whose = role.id
    figures = Ceilings(
        daily_tokens=daily_tokens,
        monthly_tokens=monthly_tokens,
        daily_money=None if daily_money is None else millionths(daily_money),
        monthly_money=None if monthly_money is None else millionths(monthly_money),
    )
    allowances = engine_of(interaction).allowances
    overview = await allowances.set(actor_of(interaction), whose, figures, reset=reset)
    saved = "Saved." if reset or figures.figures else None
    await respond(interaction, saved, embed=_embed(overview, allowances.currency))


def _embed(overview: Overview, currency: str) -> discord.Embed:
    rows = {"**This server**": overview.server, "**Each member**": overview.member}
    rows |= {f"<@&{role}>": ceilings for role, ceilings in overview.roles.items()}
    lines = [
        f"{name}: {plain(', '.join(ceilings.told(currency))) or 'no limit'}"
        for name, ceilings in rows.items()
    ]
    footer = "Members get their most generous role's allowance. /admin stats shows what is used."
    return discord.Embed(title="Budget", description="\n".join(lines)).set_footer(text=footer)
