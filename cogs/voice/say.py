import discord

from bot.engine.voice.recordings import EXTRA
from cogs.support.context import actor_of, engine_of, here
from cogs.support.credits import agrees_to_pay
from cogs.support.text import respond
from cogs.voice.group import voice


@voice.command(description="Hear the latest reply in the character's voice")
async def say(interaction: discord.Interaction) -> None:
    await interaction.response.defer(ephemeral=True)
    recordings, actor = engine_of(interaction).recordings, actor_of(interaction)
    await recordings.latest(actor, here(interaction))
    if await agrees_to_pay(interaction, EXTRA, recordings.price):
        await recordings.say(actor, here(interaction))
        await respond(interaction, "The recording is posted.")
