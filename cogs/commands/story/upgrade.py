import discord

from cogs.commands.story.group import story
from cogs.ui.context import actor_of, engine_of, here
from cogs.ui.text import plain, respond
from cogs.ui.views_buttons import action, row


@action("upgrade")
async def apply(interaction: discord.Interaction) -> None:
    await interaction.response.defer()
    await engine_of(interaction).upgrades.apply(actor_of(interaction), here(interaction))
    await interaction.edit_original_response(content="Upgraded. /undo takes it back.", view=None)


@story.command(description="See what has been published since this story began, and move to it")
async def upgrade(interaction: discord.Interaction) -> None:
    await interaction.response.defer(ephemeral=True)
    pending = await engine_of(interaction).upgrades.pending(
        actor_of(interaction), here(interaction)
    )
    lines = [
        f"**{plain(each.name)}** has another version. "
        f"What changed: {plain(', '.join(each.changes) or 'nothing that reaches a story')}."
        for each in pending
    ]
    button = apply.button(label="Upgrade", style=discord.ButtonStyle.primary)
    await respond(interaction, "\n".join(lines), view=row(button))
