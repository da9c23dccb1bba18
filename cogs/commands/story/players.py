"""/story invite, join and leave."""

import discord
from discord import app_commands

from bot.errors import Refusal
from cogs.commands.story.group import story
from cogs.inbound.proxies import PROXY_BOTS
from cogs.ui.context import actor_of, engine_of, here
from cogs.ui.story_joining import ask_to_join, call_on, join_button
from cogs.ui.text import plain, respond
from cogs.ui.threads import add_member


@story.command(description="Invite someone to play in this story")
@app_commands.describe(user="Who: a player, or PluralKit or Tupperbox for a private story")
async def invite(interaction: discord.Interaction, user: discord.User) -> None:
    channel, actor = interaction.channel, actor_of(interaction)
    if interaction.guild_id is None:
        raise Refusal("A DM has room for one player. Begin a story in a server to share it.")
    if user.bot and user.id not in PROXY_BOTS:
        raise Refusal("A bot cannot play. To bring in another character, use /cast add.")
    if isinstance(user, discord.Member) and isinstance(channel, discord.Thread):
        home = channel.parent
        if home and not home.permissions_for(user).view_channel:
            raise Refusal(
                "They cannot see this channel. Ask an admin, or play in one that they can."
            )
    await interaction.response.defer(ephemeral=True)
    if user.bot:
        await _let_proxy_bot_in(interaction, user)
        return
    await engine_of(interaction).seating.invite(actor, here(interaction), user.id)
    if isinstance(channel, discord.Thread):
        await add_member(channel, user)
    await respond(interaction, "Invited. They can read everything in this thread.")
    await call_on(interaction, user.id, f"{plain(actor.name)} invites you to play.", join_button())


async def _let_proxy_bot_in(interaction: discord.Interaction, bot: discord.User) -> None:
    """Discord tells a bot nothing of a private thread that it is not in. It takes no seat."""
    channel = interaction.channel
    await engine_of(interaction).stories.own(actor_of(interaction), here(interaction), None)
    if not (isinstance(channel, discord.Thread) and channel.is_private()):
        raise Refusal(f"{bot.name} needs an invitation only to a private story. Post as usual.")
    await add_member(channel, bot)
    await respond(
        interaction, f"{plain(bot.name)} is here now. It can read everything in this thread."
    )


@story.command(description="Join this story, or ask its owner to let you")
async def join(interaction: discord.Interaction) -> None:
    await ask_to_join(interaction)


@story.command(description="Leave this story; what you wrote stays in it")
@app_commands.describe(user="As owner or moderator: another player to remove")
async def leave(interaction: discord.Interaction, user: discord.User | None = None) -> None:
    await interaction.response.defer(ephemeral=True)
    leaver = user.id if user else interaction.user.id
    await engine_of(interaction).seating.leave(actor_of(interaction), here(interaction), leaver)
    own = leaver == interaction.user.id
    await respond(
        interaction,
        "You have left. /story join asks to come back."
        if own
        else "Removed, until the story's owner invites them.",
    )
