import asyncio
import io

import discord
from discord import app_commands

from bot.charts.charts import draw_chart
from bot.domain.markup import message_length
from bot.domain.names import matching
from bot.engine.state.status import Report
from bot.errors import Refusal
from cogs.commands.story.group import story
from cogs.ui.autocomplete import Choices
from cogs.ui.context import actor_of, engine_of, here
from cogs.ui.text import choices, clip, plain, respond

CHART = "relationship.png"
FIELD_LIMIT = 1024
EMBED_LIMIT = 6000


async def cast_names(interaction: discord.Interaction, typed: str) -> Choices:
    try:
        cast = await engine_of(interaction).status.cast(actor_of(interaction), here(interaction))
    except Refusal:
        return []
    return choices(matching((character.name for character in cast), typed, str))


@story.command(description="See where things stand: your relationship, and the world")
@app_commands.describe(character="Whose chart to show, in a scene with several characters")
@app_commands.autocomplete(character=cast_names)
async def status(interaction: discord.Interaction, character: str | None = None) -> None:
    await interaction.response.defer(ephemeral=True)
    actor = actor_of(interaction)
    report = await engine_of(interaction).status.report(actor, here(interaction), character)
    png = await asyncio.to_thread(draw_chart, report.course)
    about = "Warmth, trust and tension from the first scene to now"
    chart = discord.File(io.BytesIO(png), CHART, description=about)
    await respond(interaction, embed=_embed(report), file=chart)


def _embed(report: Report) -> discord.Embed:
    fields: list[tuple[str, list[str]]] = []
    for character, bond in report.bonds:
        lines = [bond.standing, bond.values_told]
        if not fields:
            lines += [f"- {plain(reason.told)}" for reason in reversed(bond.reasons)]
        fields.append((clip(plain(f"{character.name} & {report.player.name}"), 180), lines))
    for label, texts in report.world.items():
        fields.append((label, [f"{'- ' * (len(texts) > 1)}{plain(text)}" for text in texts]))

    embed = discord.Embed(title=clip(plain(report.timeline.title), 200))
    embed.set_image(url=f"attachment://{CHART}")
    footer = clip(f"The chart is of {report.bonds[0][0].name}.", 120) * (len(report.bonds) > 1)
    embed.set_footer(text=f"{footer} {report.advice}".strip())
    room = EMBED_LIMIT - 500 - sum(message_length(name) for name, _ in fields)
    for done, (name, lines) in enumerate(fields):
        reserved = 150 * (len(fields) - done - 1)
        value = clip("\n".join(lines), min(FIELD_LIMIT, room - reserved))
        room -= message_length(value)
        embed.add_field(name=name, value=value, inline=False)
    return embed
