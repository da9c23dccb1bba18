import io

import discord

from bot.charts.story_map import Mark, Stop
from cogs.commands.story.group import story
from cogs.ui.context import actor_of, engine_of, here
from cogs.ui.text import clip, plain, respond

_SIGNS = {Mark.HERE: "🟢", Mark.BRANCH: "🔵", Mark.CHECKPOINT: "🟨"}


@story.command(name="map", description="Draw this story's branches and checkpoints")
async def show_map(interaction: discord.Interaction) -> None:
    await interaction.response.defer(ephemeral=True)
    drawn = await engine_of(interaction).maps.of(actor_of(interaction), here(interaction))
    # The picture cannot draw every script, so the names are given as text too.
    key = "\n".join(_entry(stop) for stop in drawn.stops if stop.number)
    embed = discord.Embed(title=clip(plain(drawn.title), 256), description=key)
    embed.set_image(url="attachment://map.png").set_footer(text=drawn.footnote or None)
    file = discord.File(io.BytesIO(await drawn.picture()), "map.png")
    await respond(interaction, embed=embed, file=file)


def _entry(stop: Stop) -> str:
    name = "" if stop.mark is Mark.HERE else f": {clip(plain(stop.name), 170)}"
    return f"{_SIGNS[stop.mark]} **{stop.number}** {stop.mark}, turn {stop.depth:,}{name}"
