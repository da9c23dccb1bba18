"""/story: its state, settings, players, versions and files, and the list of stories."""

import asyncio
import io
from typing import cast

import discord
from discord import app_commands
from discord.ext import commands

from bot.app import Engine
from bot.charts.charts import draw_chart
from bot.domain.chat import Reasoning
from bot.domain.names import matching
from bot.domain.state import FIELDS, MAX_VALUE
from bot.domain.story_settings import (
    Actions,
    Joining,
    Length,
    Mode,
    OwnRating,
    Pace,
    PointOfView,
    Style,
    Switch,
    Tense,
    Turns,
)
from bot.engine.stories import lorebooks
from bot.engine.transfer.export import Format
from bot.errors import Refusal
from bot.formats.stories.read import check_story_size
from cogs.base_client import BaseClient
from cogs.inbound.proxies import PROXY_BOTS
from cogs.ui import autocomplete
from cogs.ui.autocomplete import Choices
from cogs.ui.context import actor_of, engine_of, here
from cogs.ui.files import downloaded
from cogs.ui.story_buttons import ask_to_join, join_button, ping
from cogs.ui.story_panels import STATUS_CHART, StoryList, map_key, status_embed, story_label
from cogs.ui.story_settings import show_settings
from cogs.ui.text import CHOICE_COUNT, choices, clip, counted, plain, respond
from cogs.ui.threads import add_member, new_place
from cogs.ui.views import action, confirm, row, show_pages

_FORMATS: dict[Format, str] = {
    "html": "HTML: a page to read",
    "markdown": "Markdown",
    "jsonl": "JSONL: a SillyTavern chat, with swipes",
    "json": "JSON: the whole tree, to import again",
}


async def _cast_names(interaction: discord.Interaction, typed: str) -> Choices:
    try:
        cast = await engine_of(interaction).state.status.cast(
            actor_of(interaction), here(interaction)
        )
    except Refusal:
        return []
    return choices(matching((character.name for character in cast), typed, str))


async def _state_fields(_: discord.Interaction, typed: str) -> Choices:
    return choices(matching(FIELDS, typed, str))


async def _own_lorebooks(interaction: discord.Interaction, typed: str) -> Choices:
    names = await engine_of(interaction).stories.lorebooks.own_names(actor_of(interaction))
    return choices(matching(names, typed, str))


async def _own_stories(interaction: discord.Interaction, typed: str) -> Choices:
    """Titles repeat, so each choice carries its timeline's id."""
    own = await engine_of(interaction).stories.manager.of(actor_of(interaction))
    found = matching(enumerate(own, 1), typed, lambda pair: f"{pair[0]}. {pair[1].title}")
    return [
        app_commands.Choice(name=story_label(number, timeline), value=str(timeline.id))
        for number, timeline in found[:CHOICE_COUNT]
    ]


class StoryCommands(commands.GroupCog, name="story", description="The story that you are playing"):
    def __init__(self, engine: Engine) -> None:
        self.engine = engine

    @app_commands.command(description="See where things stand: your relationship, and the world")
    @app_commands.describe(character="Whose chart to show, in a scene with several characters")
    @app_commands.autocomplete(character=_cast_names)
    async def status(self, interaction: discord.Interaction, character: str | None = None) -> None:
        await interaction.response.defer(ephemeral=True)
        actor = actor_of(interaction)
        report = await self.engine.state.status.report(actor, here(interaction), character)
        png = await asyncio.to_thread(draw_chart, report.course)
        about = "Warmth, trust and tension from the first scene to now"
        chart = discord.File(io.BytesIO(png), STATUS_CHART, description=about)
        await respond(interaction, embed=status_embed(report), file=chart)

    @app_commands.command(description="Read the story so far")
    async def recap(self, interaction: discord.Interaction) -> None:
        await interaction.response.defer(ephemeral=True)
        timeline = await self.engine.stories.manager.here(actor_of(interaction), here(interaction))
        lines = await self.engine.state.recaps.for_player(timeline, interaction.user.id)
        lines = lines or ["Nothing has happened here yet."]
        await show_pages(interaction, "The story so far", [f"- {plain(line)}" for line in lines])

    @app_commands.command(
        name="set", description="Correct the place, the time, a relationship and more"
    )
    @app_commands.describe(
        field="What to correct",
        value="The new value. For a list: “a; b” replaces it, “+ a” adds, “- a” removes, "
        "“none” clears",
        character="Whose feelings, in a scene with several characters",
    )
    @app_commands.autocomplete(field=_state_fields, character=_cast_names)
    async def set_(
        self,
        interaction: discord.Interaction,
        field: str,
        value: app_commands.Range[str, 1, MAX_VALUE],
        character: str | None = None,
    ) -> None:
        await interaction.response.defer(ephemeral=True)
        now = await self.engine.state.status.set(
            actor_of(interaction), here(interaction), field, value, character
        )
        await respond(interaction, f"{clip(plain(now), 1900)}\n-# /undo takes it back.")

    @app_commands.command(description="See or change how this story is told")
    @app_commands.describe(
        style="Scene has *actions*, novel is prose without asterisks, and chat is only messages",
        tense="The tense that replies are narrated in",
        mode="Precise stays close to the card; creative takes more risks",
        length="How long replies are; medium leaves it to the preset",
        preset="How the model is asked to write, or auto for the character's or the server's",
        reasoning="How much the model thinks first, if it can; more is slower and dearer",
        pace="How quickly relationships move",
        point_of_view="How replies are narrated",
        language="The language of replies, or “auto” to follow yours",
        timezone="Your time zone, such as Berlin or UTC+2, or “none”. Other players don't see it",
        rating="A lower rating than is allowed here, or “auto” for the highest",
        joining="Who may join: nobody, those you approve, or anyone",
        turns="When characters answer",
        wait_seconds="The longest wait for all players to post",
        read_aloud="Whether every reply comes with a recording in the character's voice",
        actions="Whether a character who speaks aloud skips actions or narrates them",
        writes_first="Whether the character may get in touch first, and send reminders",
        quiet_hours="When it never writes first, such as 23:00-07:30, or “none” or “auto”",
    )
    @app_commands.autocomplete(preset=autocomplete.presets_or_auto, timezone=autocomplete.zones)
    async def settings(
        self,
        interaction: discord.Interaction,
        style: Style | None = None,
        tense: Tense | None = None,
        mode: Mode | None = None,
        length: Length | None = None,
        preset: str | None = None,
        reasoning: Reasoning | None = None,
        pace: Pace | None = None,
        point_of_view: PointOfView | None = None,
        language: app_commands.Range[str, 1, 40] | None = None,
        timezone: app_commands.Range[str, 1, 60] | None = None,
        rating: OwnRating | None = None,
        joining: Joining | None = None,
        turns: Turns | None = None,
        wait_seconds: app_commands.Range[int, 1, 86_400] | None = None,
        read_aloud: Switch | None = None,
        actions: Actions | None = None,
        writes_first: Switch | None = None,
        quiet_hours: app_commands.Range[str, 1, 40] | None = None,
    ) -> None:
        await interaction.response.defer(ephemeral=True)
        await show_settings(interaction, dict(iter(interaction.namespace)))

    @app_commands.command(description="Invite someone to play in this story")
    @app_commands.describe(user="Who: a player, or PluralKit or Tupperbox for a private story")
    async def invite(self, interaction: discord.Interaction, user: discord.User) -> None:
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
        await self.engine.stories.players.invite(actor, here(interaction), user.id)
        if isinstance(channel, discord.Thread):
            await add_member(channel, user)
        await respond(interaction, "Invited. They can read everything in this thread.")
        await ping(interaction, user.id, f"{plain(actor.name)} invites you to play.", join_button())

    @app_commands.command(description="Join this story, or ask its owner to let you")
    async def join(self, interaction: discord.Interaction) -> None:
        await ask_to_join(interaction)

    @app_commands.command(description="Leave this story; what you wrote stays in it")
    @app_commands.describe(user="As owner or moderator: another player to remove")
    async def leave(
        self, interaction: discord.Interaction, user: discord.User | None = None
    ) -> None:
        await interaction.response.defer(ephemeral=True)
        leaver = user.id if user else interaction.user.id
        await self.engine.stories.players.leave(actor_of(interaction), here(interaction), leaver)
        own = leaver == interaction.user.id
        await respond(
            interaction,
            "You have left. /story join asks to come back."
            if own
            else "Removed, until the story's owner invites them.",
        )

    @app_commands.command(
        description="See what has been published since this story began, and move to it"
    )
    async def upgrade(self, interaction: discord.Interaction) -> None:
        await interaction.response.defer(ephemeral=True)
        pending = await self.engine.stories.upgrades.pending(
            actor_of(interaction), here(interaction)
        )
        lines = [
            f"**{plain(each.name)}** has another version. "
            f"What changed: {plain(', '.join(each.changes) or 'nothing that reaches a story')}."
            for each in pending
        ]
        button = apply_upgrade.button(label="Upgrade", style=discord.ButtonStyle.primary)
        await respond(interaction, "\n".join(lines), view=row(button))

    @app_commands.command(
        description="See what was sent to the model for the latest reply, and why"
    )
    async def prompt(self, interaction: discord.Interaction) -> None:
        await interaction.response.defer(ephemeral=True)
        report = await self.engine.stories.prompt_reports.latest(
            actor_of(interaction), here(interaction)
        )
        embed = discord.Embed(
            title=report.heading, description=clip(plain("\n".join(report.lines)), 4000)
        )
        embed.set_footer(text="The file has the words: memories, recalled turns and the rest.")
        await respond(
            interaction,
            embed=embed,
            file=discord.File(io.BytesIO(report.text.encode()), "prompt.txt"),
        )

    @app_commands.command(description="See this story's lorebooks, or bring one of your own")
    @app_commands.describe(
        file="A lorebook to bring, in place of any that you have here",
        name="One that you have brought before",
        remove="Take yours out of this story",
    )
    @app_commands.autocomplete(name=_own_lorebooks)
    async def lorebook(
        self,
        interaction: discord.Interaction,
        file: discord.Attachment | None = None,
        name: str | None = None,
        remove: bool = False,
    ) -> None:
        if sum(map(bool, (file, name, remove))) > 1:
            raise Refusal("Give one of file, name and remove. You have one lorebook in a story.")
        await interaction.response.defer(ephemeral=True)
        books, actor, warnings = self.engine.stories.lorebooks, actor_of(interaction), []
        if file:
            await books.check(actor, here(interaction))
            async with downloaded(file, lorebooks.MAX_BYTES) as data:
                warnings = await books.bring(actor, here(interaction), data, file.filename)
        elif name:
            await books.choose(actor, here(interaction), name)
        elif remove:
            await books.remove(actor, here(interaction))
        lines = [
            f"{plain(each.whose)}: **{plain(each.name)}**, "
            + counted(each.entries, "entry", "entries")
            for each in await books.in_use(actor, here(interaction))
        ] or ["This story has no lorebook. Attach a file to bring one of your own."]
        lines += [f"⚠️ {plain(warning)}" for warning in warnings]
        await show_pages(interaction, "Lorebooks in this story", lines)

    @app_commands.command(name="map", description="Draw this story's branches and checkpoints")
    async def map_(self, interaction: discord.Interaction) -> None:
        await interaction.response.defer(ephemeral=True)
        drawn = await self.engine.stories.maps.of(actor_of(interaction), here(interaction))
        embed = discord.Embed(title=clip(plain(drawn.title), 256), description=map_key(drawn.stops))
        embed.set_image(url="attachment://map.png").set_footer(text=drawn.footnote or None)
        file = discord.File(io.BytesIO(await drawn.picture()), "map.png")
        await respond(interaction, embed=embed, file=file)

    @app_commands.command(
        name="list", description="See your stories, and reopen one whose thread is gone"
    )
    async def list_(self, interaction: discord.Interaction) -> None:
        await interaction.response.defer(ephemeral=True)
        stories = StoryList(interaction.user.id)
        embed = await stories.page(interaction, 0)
        await respond(interaction, embed=embed, view=stories if stories.children else None)

    @app_commands.command(description="Delete one of your stories, or one branch of it")
    @app_commands.rename(which="story")
    @app_commands.describe(which="Which one; this one if left out")
    @app_commands.autocomplete(which=_own_stories)
    async def delete(self, interaction: discord.Interaction, which: str | None = None) -> None:
        actor = actor_of(interaction)
        timeline = await self.engine.stories.manager.own(actor, here(interaction), which)
        title = plain(timeline.title)
        consequence = await self.engine.stories.deletion.consequence(timeline)
        question = (
            f"Delete **{title}**, at turn {timeline.depth:,}? "
            f"{consequence} /story export keeps a copy."
        )
        if await confirm(interaction, question, "Delete"):
            await self.engine.stories.deletion.delete(actor, timeline.id)
            stays = " Messages already posted stay in Discord." if timeline.place else ""
            await interaction.edit_original_response(content=f"Deleted **{title}**.{stays}")

    @app_commands.command(description="Get a story as a file, to read, keep or play elsewhere")
    @app_commands.rename(which="story")
    @app_commands.describe(format="HTML if left out", which="Which story; this one if left out")
    @app_commands.choices(
        format=[app_commands.Choice(name=n, value=v) for v, n in _FORMATS.items()]
    )
    @app_commands.autocomplete(which=_own_stories)
    async def export(
        self, interaction: discord.Interaction, format: str = "html", which: str | None = None
    ) -> None:
        await interaction.response.defer(ephemeral=True)
        actor = actor_of(interaction)
        file = await self.engine.transfer.exports.export(
            actor,
            here(interaction),
            cast(Format, format),
            timeline_id=(await self.engine.stories.manager.find(actor, which)).id
            if which
            else None,
            limit=interaction.filesize_limit,
        )
        attachment = discord.File(io.BytesIO(file.data), file.filename)
        await respond(
            interaction, f"Here is your story. {plain(file.note)}".strip(), file=attachment
        )

    @app_commands.command(
        name="import", description="Play on from a story file, or another program's chat"
    )
    @app_commands.describe(
        file="From Greenroom, SillyTavern, Agnai or text-generation-webui, zipped or not",
        character="Who plays its character; the one of the same name if left out",
        private="Open a private thread",
    )
    @app_commands.autocomplete(character=autocomplete.characters)
    async def import_(
        self,
        interaction: discord.Interaction,
        file: discord.Attachment,
        character: str | None = None,
        private: bool = False,
    ) -> None:
        check_story_size(file.size)
        await interaction.response.defer(ephemeral=True)
        actor = actor_of(interaction)
        entry = (
            await self.engine.catalogue.browse.find(
                actor.realm, "character", character, actor.user_id
            )
            if character
            else None
        )
        try:
            data = await file.read()
        except discord.HTTPException:
            raise Refusal("Discord did not hand over that file. Attach it again.") from None
        arrival = await self.engine.transfer.imports.read(actor, data, file.filename, entry)
        async with new_place(interaction, arrival.title, private=private) as place:
            await self.engine.transfer.imports.begin(actor, arrival, place)
        where = f"in <#{place.id}>" if interaction.guild_id else "here"
        await respond(interaction, f"{plain(arrival.report)}\nPlay on {where}.")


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


@action("upgrade")
async def apply_upgrade(interaction: discord.Interaction) -> None:
    await interaction.response.defer()
    await engine_of(interaction).stories.upgrades.apply(actor_of(interaction), here(interaction))
    await interaction.edit_original_response(content="Upgraded. /undo takes it back.", view=None)


async def setup(bot: BaseClient) -> None:
    await bot.add_cog(StoryCommands(bot.engine))
