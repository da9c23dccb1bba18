"""Credits, as Discord shows them."""

from typing import Self

import discord
from discord import ui

from bot.domain.budgets_credits import Ledger, credits_told
from cogs.ui.context import actor_of, engine_of
from cogs.ui.text import respond
from cogs.ui.views import CONFIRM_SECONDS, OwnedView


class _Offer(OwnedView):
    def __init__(self, user_id: int, price: int) -> None:
        super().__init__(user_id, timeout=CONFIRM_SECONDS)
        self.accepted = False
        self.accept.label = f"Spend {credits_told(price)}"

    @ui.button(style=discord.ButtonStyle.primary)
    async def accept(self, interaction: discord.Interaction, _: ui.Button[Self]) -> None:
        await interaction.response.edit_message(view=None)
        self.accepted = True
        self.stop()

    @ui.button(label="Cancel")
    async def cancel(self, interaction: discord.Interaction, _: ui.Button[Self]) -> None:
        await interaction.response.edit_message(content="Nothing was spent.", view=None)
        self.stop()


async def agrees_to_pay(interaction: discord.Interaction, extra: str, price: int) -> bool:
    """Shows the price, unless it is free. Defer first; on True, go on in `credits.spending`."""
    if not price:
        return True
    quote = await engine_of(interaction).credits.quote(actor_of(interaction), extra, price)
    offer = _Offer(interaction.user.id, price)
    words = f"This {extra} costs {credits_told(price)}, and you have {quote.balance:,}."
    await respond(interaction, f"{words} If it fails, you pay nothing.", view=offer)
    await offer.wait()
    return offer.accepted


def refill_told(level: int) -> str:
    if not level:
        return "There is no daily refill."
    return f"Balances are topped up to {level:,} once a day."


def add_ledger(embed: discord.Embed, ledger: Ledger) -> discord.Embed:
    lines = [
        f"{refill_told(ledger.refill)} Credits are for extras: playing never costs any.",
        *(f"`{each.amount:+,}` {each.reason}, <t:{int(each.at)}:R>" for each in ledger.entries),
    ]
    return embed.add_field(name=credits_told(ledger.balance), value="\n".join(lines), inline=False)
