"""Starting a story or a sequel, and telling its player where it is."""

from contextlib import suppress

import discord

from bot.domain.realms import Place
from bot.domain.timelines import Timeline
from bot.engine.stories.start import StoryPlan
from bot.errors import GreenroomError
from cogs.ui import memories
from cogs.ui.chat import chat_offer
from cogs.ui.context import actor_of, engine_of, here
from cogs.ui.story_buttons import first_play_notice
from cogs.ui.text import plain, respond
from cogs.ui.threads import may_open_private, new_place
from cogs.ui.views import action, row


async def start_story(
    interaction: discord.Interaction, plan: StoryPlan, *, private: bool | None = None
) -> None:
    """Defer the interaction first. Left open, `private` is what lets a sequel know its past."""
    note = await _ends_writing_first(interaction)
    if private is None and (private := _needs_privacy(interaction, plan)):
        note = "\n-# The thread is private, since this channel did not see your last story."
    async with new_place(interaction, plan.title, private=bool(private)) as place:
        starter = engine_of(interaction).stories.starter
        timeline = await starter.begin(actor_of(interaction), plan, place)
    await _tell(interaction, plan, timeline, note)


async def _ends_writing_first(interaction: discord.Interaction) -> str:
    """A DM holds one story, and a reminder that was promised there must not go unremarked."""
    if interaction.guild_id:
        return ""
    with suppress(GreenroomError):  # there is none yet
        manager = engine_of(interaction).stories.manager
        last = await manager.owned(actor_of(interaction), here(interaction))
        if last.settings.writes_first == "on":
            return "\nYour last story here no longer writes first, and its reminders will not come."
    return ""


def _needs_privacy(interaction: discord.Interaction, plan: StoryPlan) -> bool:
    channel = interaction.channel
    if plan.follows is None or channel is None:
        return False
    home = channel.parent_id if isinstance(channel, discord.Thread) else channel.id
    return not plan.follows.may_be_told(Place(0, home, False)) and may_open_private(interaction)


async def _tell(
    interaction: discord.Interaction, plan: StoryPlan, timeline: Timeline, note: str = ""
) -> None:
    engine, actor, place = engine_of(interaction), actor_of(interaction), timeline.place
    assert place
    where = f"in <#{place.id}>" if interaction.guild_id else "here"
    name, player = plain(plan.card.name), plain(plan.setup.players[0].name)
    offer, view = await memories.scope_at(interaction, place.id)
    text = f"{name} is waiting for you {where}. You are playing as {player}.{note}"
    if last := plan.follows:
        there = last.timeline.place
        which = f"<#{there.id}>" if there and interaction.guild_id else plain(last.timeline.title)
        text += f"\nIt follows on from {which}, at turn {last.timeline.depth:,}."
        text += " That story's standing notes stay behind." * bool(last.setup.standing_notes)
    if plan.follows and not plan.follows.may_be_told(place):
        text += (
            f"\nThose who can read it did not see your last story, so {name} keeps only "
            "how you stand."
        )
        if not plan.follows.link.shared:
            text += " To let in the rest, use /memory mode share_here:True there."
    if await engine.stories.sequels.offer(actor, plan):
        text += "\nThis story starts from the beginning. A sequel would follow on from your last."
        view = (view or row()).add_item(
            _sequel.button(timeline.id, label="Play the sequel instead")
        )
    if plan.notice:
        text += f"\n{plain(plan.notice)}"
    if chosen := timeline.settings.chosen():
        text += f"\n-# As you last chose in /story settings: {plain(chosen)}."
    if (keys := await engine.keys.here(actor, place.id)).required and not keys.own:
        text += "\nIn this server you need your own key for the model. Enter it with /key set."
    about_chat, view = chat_offer(timeline, view)
    text += about_chat
    await respond(interaction, text + await first_play_notice(interaction) + offer, view=view)


@action("sequel")
async def _sequel(interaction: discord.Interaction, timeline_id: int) -> None:
    await interaction.response.defer(ephemeral=True, thinking=True)
    sequels, actor = engine_of(interaction).stories.sequels, actor_of(interaction)
    plan = await sequels.plan_instead(actor, timeline_id)
    if timeline := await sequels.begin_instead(actor, timeline_id, plan):
        await _tell(interaction, plan, timeline)
    else:
        await start_story(interaction, plan)
