"""/characters: the catalogue, a few characters at a time."""

from collections import Counter
from functools import partial
from typing import Self

import discord
from discord import app_commands, ui
from discord.ext import commands

from bot.domain.budgets import Payer, paid_by
from bot.domain.catalogue import Entry
from bot.domain.names import matching
from bot.errors import NotFound
from cogs.base_client import BaseClient
from cogs.ui import autocomplete
from cogs.ui.autocomplete import Choices
from cogs.ui.catalogue import play_entry
from cogs.ui.context import actor_of, engine_of
from cogs.ui.files import picture_file
from cogs.ui.text import choices, clip, counted, plain_within
from cogs.ui.views import OwnedView

ON_A_PAGE = 5  # a row of buttons
TAGS_OFFERED = 24
_EVERY_TAG = "*"


def _tags_of(entry: Entry) -> list[str]:
    return list(dict.fromkeys(filter(None, (tag.strip().lower()[:50] for tag in entry.tags))))


def _whose(entry: Entry) -> list[str]:
    if entry.own:
        return ["Yours, shared" if entry.own.shared_version_id else "Yours, private"]
    return ["Shared by a member"] if entry.owner_id else []


def _common_tags(entries: list[Entry]) -> list[str]:
    counts = Counter(tag for entry in entries for tag in _tags_of(entry))
    return [tag for tag, _ in counts.most_common()]


class Browser(OwnedView):
    def __init__(self, user_id: int, entries: list[Entry], tag: str | None) -> None:
        super().__init__(user_id)
        self._entries = entries
        self._tags = sorted(_common_tags(entries)[:TAGS_OFFERED])
        self._tag = tag
        self._page = 0

    async def show(self, interaction: discord.Interaction) -> None:
        """Defer the interaction first."""
        found = [each for each in self._entries if not self._tag or self._tag in _tags_of(each)]
        last = (len(found) - 1) // ON_A_PAGE
        self._page = min(max(self._page, 0), last)
        page = found[self._page * ON_A_PAGE :][:ON_A_PAGE]
        embeds, files = [], []
        for entry in page:
            embed = discord.Embed(
                title=plain_within(entry.name, 256),
                description=plain_within(entry.tagline, 300) or None,
            )
            if notes := [*_whose(entry), *_tags_of(entry)]:
                embed.set_footer(text=clip(" · ".join(notes), 150))
            if png := await engine_of(interaction).catalogue.browse.picture(entry.picture):
                files.append(picture_file(png, entry.id))
                embed.set_thumbnail(url=files[-1].uri)
            embeds.append(embed)
        self._lay_out(page, last)
        heading = counted(len(found), "character")
        heading += f" tagged {plain_within(self._tag, 100)}" if self._tag else ""
        heading += f" · page {self._page + 1} of {last + 1}" if last else ""
        await interaction.edit_original_response(
            content=heading, embeds=embeds, attachments=files, view=self
        )
        self.attach(interaction.edit_original_response)

    def _lay_out(self, page: list[Entry], last: int) -> None:
        self.clear_items()
        for entry in page:
            label = "Play" if len(page) == 1 else clip(f"Play {entry.name}", 40)
            play: ui.Button[Self] = ui.Button(
                label=label, style=discord.ButtonStyle.success, row=0, custom_id=f"play:{entry.id}"
            )
            play.callback = partial(play_entry, entry_id=entry.id)  # type: ignore[method-assign]
            self.add_item(play)
        if self._tags and len(self._entries) > 1:
            menu: ui.Select[Self] = self.filter
            menu.options = [
                discord.SelectOption(label="All tags", value=_EVERY_TAG),
                *(
                    discord.SelectOption(label=tag, value=str(at), default=tag == self._tag)
                    for at, tag in enumerate(self._tags)
                ),
            ]
            self.add_item(menu)
        if last:
            self.back.disabled, self.forward.disabled = self._page == 0, self._page == last
            self.add_item(self.back).add_item(self.forward)

    async def _go_to(self, interaction: discord.Interaction, page: int) -> None:
        await interaction.response.defer()
        self._page = page
        await self.show(interaction)

    @ui.select(placeholder="Filter by tag", row=1)
    async def filter(self, interaction: discord.Interaction, select: ui.Select[Self]) -> None:
        [chosen] = select.values
        self._tag = None if chosen == _EVERY_TAG else self._tags[int(chosen)]
        await self._go_to(interaction, 0)

    @ui.button(label="Previous", row=2)
    async def back(self, interaction: discord.Interaction, _: ui.Button[Self]) -> None:
        await self._go_to(interaction, self._page - 1)

    @ui.button(label="Next", row=2)
    async def forward(self, interaction: discord.Interaction, _: ui.Button[Self]) -> None:
        await self._go_to(interaction, self._page + 1)


async def _tags(interaction: discord.Interaction, typed: str) -> Choices:
    entries = await autocomplete.offered_characters(interaction)
    return choices(matching(_common_tags(entries), typed, str)[:25])


class CharactersCommands(commands.Cog):
    @app_commands.command(description="Browse the characters, and pick one to play with")
    @app_commands.describe(
        query="A name, a tag, or the kind of character that you want", tag="Only with this tag"
    )
    @app_commands.autocomplete(query=autocomplete.characters, tag=_tags)
    async def characters(
        self, interaction: discord.Interaction, query: str = "", tag: str = ""
    ) -> None:
        await interaction.response.defer(ephemeral=True)
        engine, actor = engine_of(interaction), actor_of(interaction)
        await engine.moderation.blocks.admit(actor)
        offered = await autocomplete.offered_characters(interaction)
        with paid_by(Payer(actor.realm, actor.user_id)):
            entries = (await engine.catalogue.search.find(offered, query)).entries
        tag = tag.strip().lower()
        if not any(not tag or tag in _tags_of(entry) for entry in entries):
            raise NotFound(
                "No character matches that. Use /characters alone to see them all."
                if query or tag
                else "There are no characters here. An admin can add one with /character install."
            )
        await Browser(interaction.user.id, entries, tag).show(interaction)


async def setup(bot: BaseClient) -> None:
    await bot.add_cog(CharactersCommands())
