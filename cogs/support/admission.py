"""Turns away commands from servers that the operator has not allowed."""

import discord

from bot.errors import LimitReached
from cogs.support.context import client_of, realm_of
from cogs.support.errors import Tree, present_error

ANYWHERE = ("privacy", "help")


class AdmittingTree(Tree):
    async def interaction_check(self, interaction: discord.Interaction, /) -> bool:
        name = interaction.command.qualified_name.split()[0] if interaction.command else ""
        if interaction.type is discord.InteractionType.autocomplete or name in ANYWHERE:
            return True
        client = client_of(interaction)
        try:
            if client.settings.allowed_servers:
                client.engine.turnstile.require_served(
                    realm_of(interaction.guild_id, interaction.user.id)
                )
        except LimitReached as refusal:
            await present_error(interaction, refusal)
            return False
        return True
