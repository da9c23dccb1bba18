import discord

from bot.engine.stories.start import Plan
from cogs.ui import memories_offers as offers
from cogs.ui.context import actor_of, engine_of
from cogs.ui.text import plain, respond
from cogs.ui.threads import new_place


async def first_play_notice(interaction: discord.Interaction) -> str:
    """To end a private answer with. It is blank after the first time."""
    notice = await engine_of(interaction).care.welcome(interaction.user.id)
    return notice and f"\n-# {notice}"


async def start_story(
    interaction: discord.Interaction, plan: Plan, *, private: bool = False
) -> None:
    """Opens the story's thread and says where it is. Defer the interaction first."""
    async with new_place(interaction, plan.title, private=private) as place:
        await engine_of(interaction).openings.begin(actor_of(interaction), plan, place)
    where = f"in <#{place.id}>" if interaction.guild_id else "here"
    name, player = plain(plan.card.name), plain(plan.setup.players[0].name)
    offer, view = await offers.on_play(interaction, plan.character.id)
    text = f"{name} is waiting for you {where}. You are playing as {player}.{offer}"
    await respond(interaction, text + await first_play_notice(interaction), view=view)
