"""What /story shows: where things stand, the key to the map, and the list of stories."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from typing import Self

import discord
from discord import ui

from bot.charts.story_map import MapStop, Mark
from bot.domain.message_splitting import message_length
from bot.domain.timelines import Timeline
from bot.engine.state.status import StatusReport
from bot.errors import DeliveryError, Refusal
from cogs.ui.context import actor_of, engine_of
from cogs.ui.text import CHOICE_LENGTH, clip, plain, respond
from cogs.ui.threads import add_member, new_place
from cogs.ui.views import OwnedView

STATUS_CHART = "relationship.png"
FIELD_LIMIT = 1024
EMBED_LIMIT = 6000
STORIES_ON_A_PAGE = 10
_SIGNS = {Mark.HERE: "🟢", Mark.BRANCH: "🔵", Mark.CHECKPOINT: "🟨"}


def status_embed(report: StatusReport) -> discord.Embed:
    fields: list[tuple[str, list[str]]] = []
    for character, bond in report.bonds:
        lines = list(map(plain, report.lines(bond)))
        if not fields:
            lines += [f"- {plain(each)}" for each in report.details(bond)]
        fields.append((clip(plain(f"{character.name} & {report.player.name}"), 180), lines))
    for label, texts in report.world.items():
        fields.append((label, [f"{'- ' * (len(texts) > 1)}{plain(text)}" for text in texts]))

    embed = discord.Embed(title=clip(plain(report.timeline.title), 200))
    embed.set_image(url=f"attachment://{STATUS_CHART}")
    footer = clip(f"The chart is of {report.bonds[0][0].name}.", 120) * (len(report.bonds) > 1)
    embed.set_footer(text=f"{footer} {report.advice}".strip())
    room = EMBED_LIMIT - 500 - sum(message_length(name) for name, _ in fields)
    for done, (name, lines) in enumerate(fields):
        reserved = 150 * (len(fields) - done - 1)
        value = clip("\n".join(lines), min(FIELD_LIMIT, room - reserved))
        room -= message_length(value)
        embed.add_field(name=name, value=value, inline=False)
    return embed


def map_key(stops: Iterable[MapStop]) -> str:
    """The picture cannot draw every script, so the names are given as text too."""
    return "\n".join(_map_line(stop) for stop in stops if stop.number)


def _map_line(stop: MapStop) -> str:
    name = "" if stop.mark is Mark.HERE else f": {clip(plain(stop.name), 170)}"
    return f"{_SIGNS[stop.mark]} **{stop.number}** {stop.mark}, turn {stop.depth:,}{name}"


def story_label(number: int, timeline: Timeline) -> str:
    return f"{number}. {clip(timeline.title, CHOICE_LENGTH - 25)} (turn {timeline.depth:,})"


class StoryList(OwnedView):
    def __init__(self, user_id: int) -> None:
        super().__init__(user_id)
        self._page = 0
        self._reopening = asyncio.Lock()  # a double click opens one thread

    async def page(self, interaction: discord.Interaction, step: int) -> discord.Embed:
        stories, actor = engine_of(interaction).stories.manager, actor_of(interaction)
        listed = [*await stories.of(actor), *await stories.joined_by(actor)]
        last = max(0, (len(listed) - 1) // STORIES_ON_A_PAGE)
        self._page = min(max(self._page + step, 0), last)
        shown = list(enumerate(listed, 1))[self._page * STORIES_ON_A_PAGE :][:STORIES_ON_A_PAGE]
        playable = await asyncio.gather(*(_playable(interaction, each) for _, each in shown))
        lines = []
        closed = []
        for (number, timeline), is_open in zip(shown, playable, strict=True):
            own = timeline.owner_id == actor.user_id
            where = "closed; reopen it below" if own else "closed; its owner can reopen it"
            if is_open and timeline.place:
                where = f"<#{timeline.place.id}>" if interaction.guild_id else "playing here"
            elif own:
                label = story_label(number, timeline)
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
        stories, actor = engine_of(interaction).stories.manager, actor_of(interaction)
        async with self._reopening:
            timeline = await stories.find(actor, chosen)
            if await _playable(interaction, timeline):
                raise Refusal("That story is already open. /story list shows where.")
            private = await stories.was_private(timeline)
            async with new_place(interaction, timeline.title, private=private) as place:
                await stories.resume(actor, timeline.id, place)
            if private and interaction.guild:
                await _add_guests(interaction.guild, place.id, await stories.guests(timeline))
        where = f"in <#{place.id}>" if interaction.guild_id else "here"
        await respond(interaction, f"{plain(timeline.title)} goes on {where}.")

    @ui.button(label="Previous")
    async def back(self, interaction: discord.Interaction, _: ui.Button[Self]) -> None:
        await self._step(interaction, -1)

    @ui.button(label="Next")
    async def forward(self, interaction: discord.Interaction, _: ui.Button[Self]) -> None:
        await self._step(interaction, 1)

    async def _step(self, interaction: discord.Interaction, step: int) -> None:
        await interaction.response.defer()
        embed = await self.page(interaction, step)
        await interaction.edit_original_response(embed=embed, view=self)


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


async def _add_guests(guild: discord.Guild, thread_id: int, user_ids: list[int]) -> None:
    for user_id in user_ids:
        with suppress(discord.HTTPException, DeliveryError):  # they may have left the server
            thread = guild.get_thread(thread_id) or await guild.fetch_channel(thread_id)
            if isinstance(thread, discord.Thread):
                await add_member(thread, discord.Object(user_id))
