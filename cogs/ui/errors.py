"""What a user and the operator are told about an error, and which commands are turned away."""

import logging

import aiohttp
import discord
from discord import app_commands

from bot.errors import GreenroomError, ModelError, Refusal, SetupError, log_fault
from cogs.outbound.channels import is_loading
from cogs.outbound.refusals import CAUSES, LOADING
from cogs.ui.context import client_of, realm_of
from cogs.ui.permissions import invite_url, missing_permissions, permission_name, permission_remedy
from cogs.ui.text import plain, respond

log = logging.getLogger(__name__)

APOLOGY = "Sorry, something went wrong on my side. Try again, and tell whoever runs me if it lasts."

ALLOWED_ANYWHERE = ("privacy", "help")


class ErrorTree(app_commands.CommandTree[discord.Client]):
    async def on_error(
        self, interaction: discord.Interaction, error: app_commands.AppCommandError, /
    ) -> None:
        await present_error(interaction, error)


async def present_error(interaction: discord.Interaction, error: BaseException) -> None:
    """Tell the user, and nobody else in the channel, what went wrong. Never raises."""
    error = _unwrap(error)
    message = _explain(interaction, error)
    if message is None:
        command = interaction.command
        log_fault(log, f"/{command.qualified_name} failed" if command else "A press failed", error)
    elif isinstance(error, SetupError):
        log.error("%s", error)
    elif isinstance(error, ModelError):
        log.error("%s %s", error, error.remedy)
    try:
        await respond(interaction, plain(message or APOLOGY))
    except (discord.DiscordException, aiohttp.ClientError, OSError) as failure:
        log_fault(log, "An error could not be shown", failure)


def _unwrap(error: BaseException) -> BaseException:
    if isinstance(error, app_commands.CommandInvokeError):
        return error.original
    if isinstance(error, app_commands.TransformerError) and isinstance(
        error.__cause__, GreenroomError
    ):
        return error.__cause__
    return error


def _explain(interaction: discord.Interaction, error: BaseException) -> str | None:
    """Words for an error that a person can act on, or None for a fault."""
    match error:
        case GreenroomError():
            return str(error)
        case app_commands.BotMissingPermissions():
            return permission_remedy([permission_name(name) for name in error.missing_permissions])
        case discord.HTTPException() if error.code in CAUSES:
            return CAUSES[error.code]
        case discord.Forbidden():
            return permission_remedy(missing_permissions(interaction.app_permissions))
        case app_commands.NoPrivateMessage():
            return "That works in a server, not in a DM."
        case app_commands.CommandOnCooldown():
            return f"Not so fast. Try again in {max(1, round(error.retry_after))} s."
        case app_commands.CheckFailure():
            return "You may not use that command here."
        case app_commands.TransformerError():
            return "I could not read one of those options. Pick it from the list and try again."
        case app_commands.CommandNotFound() | app_commands.CommandSignatureMismatch():
            return "That command has changed. Reload Discord and try again."
    return None


class AdmittingTree(ErrorTree):
    """Turns away commands from servers that the bot cannot serve, or may not."""

    async def interaction_check(self, interaction: discord.Interaction, /) -> bool:
        name = interaction.command.qualified_name.split()[0] if interaction.command else ""
        if interaction.type is discord.InteractionType.autocomplete or name in ALLOWED_ANYWHERE:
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
        client.engine.budgets.rate_limiter.require_served(realm_of(guild_id, interaction.user.id))
    if guild_id and client.get_guild(guild_id) is None:
        raise Refusal(
            "I am not a member of this server, so I cannot play here. Send me a DM, or ask a "
            f"server admin to invite me: {invite_url(interaction.application_id)}"
        )
    if guild_id and is_loading(client, guild_id):
        raise Refusal(LOADING)
