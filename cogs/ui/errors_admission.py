"""Turns away commands from servers that the bot cannot serve, or may not."""

import discord

from bot.errors import Refusal
from cogs.outbound.channels_failures import LOADING
from cogs.outbound.channels_places import is_loading
from cogs.ui.context import client_of, realm_of
from cogs.ui.errors import Tree, present_error
from cogs.ui.permissions import invite_url

ANYWHERE = ("privacy", "help")


class AdmittingTree(Tree):
    async def interaction_check(self, interaction: discord.Interaction, /) -> bool:
        name = interaction.command.qualified_name.split()[0] if interaction.command else ""
        if interaction.type is discord.InteractionType.autocomplete or name in ANYWHERE:
            return True
        try:
            _admit(interaction)
        except Refusal as refusal:
            await present_error(interaction, refusal)
            return False
        return True


def _admit(interaction: discord.Interaction) -> None:
    client, guild_id = client_of(interaction), interaction.guild_id
    if client.settings.allowed_servers:
        client.engine.turnstile.require_served(realm_of(guild_id, interaction.user.id))
    if guild_id and client.get_guild(guild_id) is None:
        raise Refusal(
            "I am not a member of this server, so I cannot play here. Send me a DM, or ask a "
            f"server admin to invite me: {invite_url(interaction.application_id)}"
        )
    if guild_id and is_loading(client, guild_id):
        raise Refusal(LOADING)
