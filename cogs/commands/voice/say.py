import discord

from bot.engine.voice.read_aloud_recordings import EXTRA
from cogs.commands.voice.group import voice
from cogs.ui.context import actor_of, engine_of, here
from cogs.ui.text import respond
from cogs.ui.views_credits import agrees_to_pay


@voice.command(description="Hear the latest reply in the character's voice")
async def say(interaction: discord.Interaction) -> None:
    await interaction.response.defer(ephemeral=True)
    recordings, actor = engine_of(interaction).recordings, actor_of(interaction)
    await recordings.latest(actor, here(interaction))
    if await agrees_to_pay(interaction, EXTRA, recordings.price):
        await recordings.say(actor, here(interaction))
        await respond(interaction, "The recording is posted.")
