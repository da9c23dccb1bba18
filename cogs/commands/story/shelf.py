"""/story list and /story delete."""

import asyncio
from contextlib import suppress
from typing import Self

import discord
from discord import app_commands, ui

from bot.domain.names import matching
from bot.domain.timelines import Timeline
from bot.errors import DeliveryError, Refusal
from cogs.commands.story.group import story
from cogs.ui.autocomplete import Choices
from cogs.ui.context import actor_of, engine_of, here
from cogs.ui.text import CHOICE_COUNT, CHOICE_LENGTH, clip, plain, respond
from cogs.ui.threads import add_member, new_place
from cogs.ui.views import OwnedView, confirm

PAGE = 10


async def own_stories(interaction: discord.Interaction, typed: str) -> Choices:
    """Titles repeat, so each choice carries its timeline's id."""
    own = await engine_of(interaction).stories.of(actor_of(interaction))
    found = matching(enumerate(own, 1), typed, lambda pair: f"{pair[0]}. {pair[1].title}")
    return [
        app_commands.Choice(name=_label(number, timeline), value=str(timeline.id))
        for number, timeline in found[:CHOICE_COUNT]
    ]


def _label(number: int, timeline: Timeline) -> str:
    return f"{number}. {clip(timeline.title, CHOICE_LENGTH - 25)} (turn {timeline.depth:,})"


async def _playable(interaction: discord.Interaction, timeline: Timeline) -> bool:
    """Discord is asked, since a thread may have been locked or deleted while the bot was off."""
    if timeline.place is None or interaction.guild_id is None:
        return timeline.place is not None
    client, place_id = interaction.client, timeline.place.id
    try:
        channel = client.get_channel(place_id) or await client.fetch_channel(place_id)
    except (discord.NotFound, discord.Forbidden):
        return False
    return not (isinstance(channel, discord.Thread) and channel.locked)


async def _let_in(guild: discord.Guild, thread_id: int, user_ids: list[int]) -> None:
    for user_id in user_ids:
        with suppress(discord.HTTPException, DeliveryError):  # they may have left the server
            thread = guild.get_thread(thread_id) or await guild.fetch_channel(thread_id)
            if isinstance(thread, discord.Thread):
                await add_member(thread, discord.Object(user_id))


class _Shelf(OwnedView):
    def __init__(self, user_id: int) -> None:
        super().__init__(user_id)
        self._page = 0
        self._reopening = asyncio.Lock()  # a double click opens one thread

    async def turn(self, interaction: discord.Interaction, step: int) -> discord.Embed:
        stories, actor = engine_of(interaction).stories, actor_of(interaction)
        listed = [*await stories.of(actor), *await stories.joined_by(actor)]
        last = max(0, (len(listed) - 1) // PAGE)
        self._page = min(max(self._page + step, 0), last)
        shown = list(enumerate(listed, 1))[self._page * PAGE :][:PAGE]
        playable = await asyncio.gather(*(_playable(interaction, each) for _, each in shown))
        lines = []
        closed = []
        for (number, timeline), is_open in zip(shown, playable, strict=True):
            own = timeline.owner_id == actor.user_id
            where = "closed; reopen it below" if own else "closed; its owner can reopen it"
            if is_open and timeline.place:
                where = f"<#{timeline.place.id}>" if interaction.guild_id else "playing here"
            elif own:
                label = _label(number, timeline)
                closed.append(discord.SelectOption(label=label, value=str(timeline.id)))
            title = clip(plain(timeline.title), 200)
            heading = f"**{number}. {title}**" if own else f"**{title}** · as a guest"
            lines.append(
                f"{heading}\n"
                f"{where} · turn {timeline.depth:,} · played <t:{int(timeline.played_at)}:R>"
            )
        self.clear_items()
        if closed:
            select: ui.Select[Self] = self.reopen
            select.options = closed
            self.add_item(select)
        self.back.disabled, self.forward.disabled = self._page == 0, self._page == last
        text = "\n".join(lines) or "You have no stories here. Begin one with /play."
        embed = discord.Embed(title="Your stories", description=text)
        if last:
            self.add_item(self.back).add_item(self.forward)
            embed.set_footer(text=f"Page {self._page + 1} of {last + 1}")
        return embed

    @ui.select(placeholder="Reopen a story")
    async def reopen(self, interaction: discord.Interaction, select: ui.Select[Self]) -> None:
        chosen = select.values[0]
        await interaction.response.defer(ephemeral=True, thinking=True)
        stories, actor = engine_of(interaction).stories, actor_of(interaction)
        async with self._reopening:
            timeline = await stories.find(actor, chosen)
            if await _playable(interaction, timeline):
                raise Refusal("That story is already open. /story list shows where.")
            private = await stories.was_private(timeline)
            async with new_place(interaction, timeline.title, private=private) as place:
                await stories.resume(actor, timeline.id, place)
            if private and interaction.guild:
                await _let_in(interaction.guild, place.id, await stories.guests(timeline))
        where = f"in <#{place.id}>" if interaction.guild_id else "here"
        await respond(interaction, f"{plain(timeline.title)} goes on {where}.")

    @ui.button(label="Previous")
    async def back(self, interaction: discord.Interaction, _: ui.Button[Self]) -> None:
        await self._show(interaction, -1)

    @ui.button(label="Next")
    async def forward(self, interaction: discord.Interaction, _: ui.Button[Self]) -> None:
        await self._show(interaction, 1)

    async def _show(self, interaction: discord.Interaction, step: int) -> None:
        await interaction.response.defer()
        embed = await self.turn(interaction, step)
        await interaction.edit_original_response(embed=embed, view=self)


@story.command(name="list", description="See your stories, and reopen one whose thread is gone")
async def list_stories(interaction: discord.Interaction) -> None:
    await interaction.response.defer(ephemeral=True)
    shelf = _Shelf(interaction.user.id)
    embed = await shelf.turn(interaction, 0)
    await respond(interaction, embed=embed, view=shelf if shelf.children else None)


@story.command(description="Delete one of your stories, or one branch of it")
@app_commands.rename(which="story")
@app_commands.describe(which="Which one; this one if left out")
@app_commands.autocomplete(which=own_stories)
async def delete(interaction: discord.Interaction, which: str | None = None) -> None:
    engine, actor = engine_of(interaction), actor_of(interaction)
    timeline = await engine.stories.own(actor, here(interaction), which)
    title = plain(timeline.title)
    question = (
        f"Delete **{title}**, at turn {timeline.depth:,}? "
        f"{await engine.removal.consequence(timeline)} /story export keeps a copy."
    )
    if await confirm(interaction, question, "Delete"):
        await engine.removal.delete(actor, timeline.id)
        stays = " Messages already posted stay in Discord." if timeline.place else ""
        await interaction.edit_original_response(content=f"Deleted **{title}**.{stays}")
