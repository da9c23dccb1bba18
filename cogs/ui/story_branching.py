import discord

from bot.domain.turns import Turn
from cogs.ui.context import actor_of, client_of, here
from cogs.ui.text import clip, plain, respond
from cogs.ui.threads import new_place

RECAP_LINES = 8


async def open_branch(interaction: discord.Interaction, turn: Turn, name: str) -> None:
    """Opens a new thread at that turn, with a recap and a link back. Defer first."""
    client, actor, place_id = client_of(interaction), actor_of(interaction), here(interaction)
    engine = client.engine
    source, title = await engine.checkpoints.plan_branch(actor, place_id, name)
    private = source.place is None or source.place.private
    async with new_place(interaction, title, private=private) as place:
        branch = await engine.checkpoints.branch(actor, place_id, turn, title)
        in_place = place.id == place_id
        origin = (
            "The story that was here is in /story list." if in_place else f"From <#{place_id}>."
        )
        recap = [
            plain(clip(line, 400))
            for line in (await engine.recaps.for_thread(branch))[-RECAP_LINES:]
        ]
        embed = discord.Embed(
            title=clip(f"A branch: {plain(title)}", 256),
            description=clip("\n".join([origin, "", "**The story so far**", *recap]), 4000),
        )
        try:
            await client.courier.notify(place.id, embed=embed)
        finally:
            await engine.stories.resume(actor, branch.id, place)
    where = "here" if in_place else f"in <#{place.id}>"
    await respond(interaction, f"The branch goes on {where}. The original is as you left it.")
