"""/story."""

import asyncio
import io
from contextlib import suppress
from typing import Self, cast

import discord
from discord import app_commands, ui

from bot.charts.charts import draw_chart
from bot.charts.story_map import MapStop, Mark
from bot.domain.markup import message_length
from bot.domain.names import matching
from bot.domain.state import FIELDS, MAX_VALUE
from bot.domain.timelines import (
    Actions,
    Joining,
    Length,
    Mode,
    OwnRating,
    Pace,
    PointOfView,
    Switch,
    Timeline,
    Turns,
)
from bot.engine.state.status import StatusReport
from bot.engine.transfer.export import Format
from bot.errors import DeliveryError, Refusal
from bot.formats.stories.read import check_story_size
from cogs.base_client import BaseClient
from cogs.inbound.proxies import PROXY_BOTS
from cogs.ui import autocomplete
from cogs.ui.autocomplete import Choices
from cogs.ui.context import actor_of, engine_of, here
from cogs.ui.story import ask_to_join, call_on, join_button
from cogs.ui.text import CHOICE_COUNT, CHOICE_LENGTH, choices, clip, plain, respond
from cogs.ui.threads import add_member, new_place
from cogs.ui.views import OwnedView, action, agrees_to_pay, confirm, row, show_pages

story = app_commands.Group(name="story", description="The story that you are playing")

CHART = "relationship.png"
FIELD_LIMIT = 1024
EMBED_LIMIT = 6000

_SIGNS = {Mark.HERE: "🟢", Mark.BRANCH: "🔵", Mark.CHECKPOINT: "🟨"}

PAGE = 10

_FORMATS: dict[Format, str] = {
    "html": "HTML: a page to read",
    "markdown": "Markdown",
    "jsonl": "JSONL: a SillyTavern chat, with swipes",
    "json": "JSON: the whole tree, to import again",
}


async def cast_names(interaction: discord.Interaction, typed: str) -> Choices:
    try:
        cast = await engine_of(interaction).state.status.cast(
            actor_of(interaction), here(interaction)
        )
    except Refusal:
        return []
    return choices(matching((character.name for character in cast), typed, str))


@story.command(description="See where things stand: your relationship, and the world")
@app_commands.describe(character="Whose chart to show, in a scene with several characters")
@app_commands.autocomplete(character=cast_names)
async def status(interaction: discord.Interaction, character: str | None = None) -> None:
    await interaction.response.defer(ephemeral=True)
    actor = actor_of(interaction)
    report = await engine_of(interaction).state.status.report(actor, here(interaction), character)
    png = await asyncio.to_thread(draw_chart, report.course)
    about = "Warmth, trust and tension from the first scene to now"
    chart = discord.File(io.BytesIO(png), CHART, description=about)
    await respond(interaction, embed=_embed(report), file=chart)


def _embed(report: StatusReport) -> discord.Embed:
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


@story.command(description="Read the story so far")
async def recap(interaction: discord.Interaction) -> None:
    await interaction.response.defer(ephemeral=True)
    engine = engine_of(interaction)
    timeline = await engine.stories.manager.here(actor_of(interaction), here(interaction))
    lines = await engine.state.recaps.for_player(timeline, interaction.user.id)
    lines = lines or ["Nothing has happened here yet."]
    await show_pages(interaction, "The story so far", [f"- {plain(line)}" for line in lines])


async def _fields(_: discord.Interaction, typed: str) -> Choices:
    return choices(matching(FIELDS, typed, str))


@story.command(name="set", description="Correct the place, the time, a relationship and more")
@app_commands.describe(
    field="What to correct",
    value="The new value. For a list: “a; b” replaces it, “+ a” adds, “- a” removes, “none” clears",
    character="Whose feelings, in a scene with several characters",
)
@app_commands.autocomplete(field=_fields, character=cast_names)
async def set_field(
    interaction: discord.Interaction,
    field: str,
    value: app_commands.Range[str, 1, MAX_VALUE],
    character: str | None = None,
) -> None:
    await interaction.response.defer(ephemeral=True)
    now = await engine_of(interaction).state.status.set(
        actor_of(interaction), here(interaction), field, value, character
    )
    await respond(interaction, f"{clip(plain(now), 1900)}\n-# /undo takes it back.")


@story.command(description="See or change how this story is told")
@app_commands.describe(
    mode="Precise stays close to the card; creative takes more risks",
    length="How long replies are",
    pace="How quickly relationships move",
    point_of_view="How replies are narrated",
    language="The language of replies, or “auto” to follow yours",
    rating="A lower rating than is allowed here, or “auto” for the highest",
    joining="Who may join: nobody, those you approve, or anyone",
    turns="When characters answer",
    wait_seconds="The longest wait for all players to post",
    read_aloud="Whether every reply comes with a recording in the character's voice",
    actions="Whether a character who speaks aloud skips actions or narrates them",
)
async def settings(
    interaction: discord.Interaction,
    mode: Mode | None = None,
    length: Length | None = None,
    pace: Pace | None = None,
    point_of_view: PointOfView | None = None,
    language: app_commands.Range[str, 1, 40] | None = None,
    rating: OwnRating | None = None,
    joining: Joining | None = None,
    turns: Turns | None = None,
    wait_seconds: app_commands.Range[int, 1, 86_400] | None = None,
    read_aloud: Switch | None = None,
    actions: Actions | None = None,
) -> None:
    given = {
        "mode": mode,
        "length": length,
        "pace": pace,
        "point_of_view": point_of_view,
        "language": language,
        "rating": rating,
        "joining": joining,
        "turns": turns,
        "wait_seconds": wait_seconds,
        "read_aloud": read_aloud,
        "actions": actions,
    }
    changes = {name: value for name, value in given.items() if value is not None}
    await interaction.response.defer(ephemeral=True)
    engine, actor = engine_of(interaction), actor_of(interaction)
    if read_aloud == "on":
        price = await engine.voice.read_aloud.offer(actor, here(interaction))
        if not await agrees_to_pay(interaction, "setting, for each reply read aloud,", price):
            return
        await engine.voice.read_aloud.agree(actor, here(interaction), price)
    now = await engine.stories.manager.adjust(actor, here(interaction), changes)
    in_force = await engine.safety.ratings.of_story(
        await engine.stories.manager.here(actor, here(interaction))
    )
    shown = now.described() | {"Rating in force": clip(in_force.described, 900)}
    lines = [f"**{name}:** {plain(value)}" for name, value in shown.items()]
    await respond(interaction, "\n".join(["Saved."] * bool(changes) + lines))


# /story invite, join and leave.


@story.command(description="Invite someone to play in this story")
@app_commands.describe(user="Who: a player, or PluralKit or Tupperbox for a private story")
async def invite(interaction: discord.Interaction, user: discord.User) -> None:
    channel, actor = interaction.channel, actor_of(interaction)
    if interaction.guild_id is None:
        raise Refusal("A DM has room for one player. Begin a story in a server to share it.")
    if user.bot and user.id not in PROXY_BOTS:
        raise Refusal("A bot cannot play. To bring in another character, use /cast add.")
    if isinstance(user, discord.Member) and isinstance(channel, discord.Thread):
        home = channel.parent
        if home and not home.permissions_for(user).view_channel:
            raise Refusal(
                "They cannot see this channel. Ask an admin, or play in one that they can."
            )
    await interaction.response.defer(ephemeral=True)
    if user.bot:
        await _let_proxy_bot_in(interaction, user)
        return
    await engine_of(interaction).stories.players.invite(actor, here(interaction), user.id)
    if isinstance(channel, discord.Thread):
        await add_member(channel, user)
    await respond(interaction, "Invited. They can read everything in this thread.")
    await call_on(interaction, user.id, f"{plain(actor.name)} invites you to play.", join_button())


async def _let_proxy_bot_in(interaction: discord.Interaction, bot: discord.User) -> None:
    """Discord tells a bot nothing of a private thread that it is not in. It takes no seat."""
    channel = interaction.channel
    await engine_of(interaction).stories.manager.own(actor_of(interaction), here(interaction), None)
    if not (isinstance(channel, discord.Thread) and channel.is_private()):
        raise Refusal(f"{bot.name} needs an invitation only to a private story. Post as usual.")
    await add_member(channel, bot)
    await respond(
        interaction, f"{plain(bot.name)} is here now. It can read everything in this thread."
    )


@story.command(description="Join this story, or ask its owner to let you")
async def join(interaction: discord.Interaction) -> None:
    await ask_to_join(interaction)


@story.command(description="Leave this story; what you wrote stays in it")
@app_commands.describe(user="As owner or moderator: another player to remove")
async def leave(interaction: discord.Interaction, user: discord.User | None = None) -> None:
    await interaction.response.defer(ephemeral=True)
    leaver = user.id if user else interaction.user.id
    await engine_of(interaction).stories.players.leave(
        actor_of(interaction), here(interaction), leaver
    )
    own = leaver == interaction.user.id
    await respond(
        interaction,
        "You have left. /story join asks to come back."
        if own
        else "Removed, until the story's owner invites them.",
    )


@action("upgrade")
async def apply(interaction: discord.Interaction) -> None:
    await interaction.response.defer()
    await engine_of(interaction).stories.upgrades.apply(actor_of(interaction), here(interaction))
    await interaction.edit_original_response(content="Upgraded. /undo takes it back.", view=None)


@story.command(description="See what has been published since this story began, and move to it")
async def upgrade(interaction: discord.Interaction) -> None:
    await interaction.response.defer(ephemeral=True)
    pending = await engine_of(interaction).stories.upgrades.pending(
        actor_of(interaction), here(interaction)
    )
    lines = [
        f"**{plain(each.name)}** has another version. "
        f"What changed: {plain(', '.join(each.changes) or 'nothing that reaches a story')}."
        for each in pending
    ]
    button = apply.button(label="Upgrade", style=discord.ButtonStyle.primary)
    await respond(interaction, "\n".join(lines), view=row(button))


@story.command(description="See what was sent to the model for the latest reply, and why")
async def prompt(interaction: discord.Interaction) -> None:
    await interaction.response.defer(ephemeral=True)
    account = await engine_of(interaction).stories.prompt_reports.latest(
        actor_of(interaction), here(interaction)
    )
    embed = discord.Embed(
        title=account.heading, description=clip(plain("\n".join(account.lines)), 4000)
    )
    embed.set_footer(text="The file has the words: memories, recalled turns and the rest.")
    await respond(
        interaction, embed=embed, file=discord.File(io.BytesIO(account.text.encode()), "prompt.txt")
    )


@story.command(name="map", description="Draw this story's branches and checkpoints")
async def show_map(interaction: discord.Interaction) -> None:
    await interaction.response.defer(ephemeral=True)
    drawn = await engine_of(interaction).stories.maps.of(actor_of(interaction), here(interaction))
    # The picture cannot draw every script, so the names are given as text too.
    key = "\n".join(_entry(stop) for stop in drawn.stops if stop.number)
    embed = discord.Embed(title=clip(plain(drawn.title), 256), description=key)
    embed.set_image(url="attachment://map.png").set_footer(text=drawn.footnote or None)
    file = discord.File(io.BytesIO(await drawn.picture()), "map.png")
    await respond(interaction, embed=embed, file=file)


def _entry(stop: MapStop) -> str:
    name = "" if stop.mark is Mark.HERE else f": {clip(plain(stop.name), 170)}"
    return f"{_SIGNS[stop.mark]} **{stop.number}** {stop.mark}, turn {stop.depth:,}{name}"


async def own_stories(interaction: discord.Interaction, typed: str) -> Choices:
    """Titles repeat, so each choice carries its timeline's id."""
    own = await engine_of(interaction).stories.manager.of(actor_of(interaction))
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


class _StoryList(OwnedView):
    """/story list and /story delete."""

    def __init__(self, user_id: int) -> None:
        super().__init__(user_id)
        self._page = 0
        self._reopening = asyncio.Lock()  # a double click opens one thread

    async def turn(self, interaction: discord.Interaction, step: int) -> discord.Embed:
        stories, actor = engine_of(interaction).stories.manager, actor_of(interaction)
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
        stories, actor = engine_of(interaction).stories.manager, actor_of(interaction)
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
    stories = _StoryList(interaction.user.id)
    embed = await stories.turn(interaction, 0)
    await respond(interaction, embed=embed, view=stories if stories.children else None)


@story.command(description="Delete one of your stories, or one branch of it")
@app_commands.rename(which="story")
@app_commands.describe(which="Which one; this one if left out")
@app_commands.autocomplete(which=own_stories)
async def delete(interaction: discord.Interaction, which: str | None = None) -> None:
    engine, actor = engine_of(interaction), actor_of(interaction)
    timeline = await engine.stories.manager.own(actor, here(interaction), which)
    title = plain(timeline.title)
    question = (
        f"Delete **{title}**, at turn {timeline.depth:,}? "
        f"{await engine.stories.deletion.consequence(timeline)} /story export keeps a copy."
    )
    if await confirm(interaction, question, "Delete"):
        await engine.stories.deletion.delete(actor, timeline.id)
        stays = " Messages already posted stay in Discord." if timeline.place else ""
        await interaction.edit_original_response(content=f"Deleted **{title}**.{stays}")


# /story export and /story import.


@story.command(description="Get a story as a file, to read, keep or play elsewhere")
@app_commands.rename(which="story")
@app_commands.describe(format="HTML if left out", which="Which story; this one if left out")
@app_commands.choices(format=[app_commands.Choice(name=n, value=v) for v, n in _FORMATS.items()])
@app_commands.autocomplete(which=own_stories)
async def export(
    interaction: discord.Interaction, format: str = "html", which: str | None = None
) -> None:
    await interaction.response.defer(ephemeral=True)
    engine, actor = engine_of(interaction), actor_of(interaction)
    file = await engine.transfer.exports.export(
        actor,
        here(interaction),
        cast(Format, format),
        timeline_id=(await engine.stories.manager.find(actor, which)).id if which else None,
        limit=interaction.filesize_limit,
    )
    attachment = discord.File(io.BytesIO(file.data), file.filename)
    await respond(interaction, f"Here is your story. {plain(file.note)}".strip(), file=attachment)


@story.command(name="import", description="Play on from a story file or a SillyTavern chat")
@app_commands.describe(
    file="Greenroom's JSON or SillyTavern's JSONL, zipped or not",
    character="Who plays its character; the one of the same name if left out",
    private="Open a private thread",
)
@app_commands.autocomplete(character=autocomplete.characters)
async def import_story(
    interaction: discord.Interaction,
    file: discord.Attachment,
    character: str | None = None,
    private: bool = False,
) -> None:
    check_story_size(file.size)
    await interaction.response.defer(ephemeral=True)
    engine, actor = engine_of(interaction), actor_of(interaction)
    entry = (
        await engine.catalogue.browse.find(actor.realm, "character", character)
        if character
        else None
    )
    try:
        data = await file.read()
    except discord.HTTPException:
        raise Refusal("Discord did not hand over that file. Attach it again.") from None
    arrival = await engine.transfer.imports.read(actor, data, file.filename, entry)
    async with new_place(interaction, arrival.title, private=private) as place:
        await engine.transfer.imports.begin(actor, arrival, place)
    where = f"in <#{place.id}>" if interaction.guild_id else "here"
    await respond(interaction, f"{plain(arrival.report)}\nPlay on {where}.")


async def setup(bot: BaseClient) -> None:
    bot.tree.add_command(story)
