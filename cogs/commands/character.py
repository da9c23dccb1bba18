"""/character and /mycharacter, which share their subcommands."""

import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import ClassVar

import discord
from discord import app_commands
from discord.ext import commands

from bot.app import Engine
from bot.domain.cards import Card
from bot.domain.names import matching
from bot.domain.realms import Actor, server_realm
from bot.engine.authoring.drafts import Draft, greeting_key, texts_of
from bot.engine.authoring.fields import HINTS, essentials
from bot.engine.authoring.previews import MAX_IDEA
from bot.engine.authoring.publishing import MAX_PER_MEMBER, Author
from bot.errors import NotAllowed, Refusal
from bot.formats.write import CardFormat
from cogs.base_client import BaseClient
from cogs.ui import character_builder, shares
from cogs.ui.autocomplete import Choices
from cogs.ui.catalogue import entry_line, own_line, show_versions
from cogs.ui.context import actor_of, client_of
from cogs.ui.files import install_file, send_export
from cogs.ui.text import NO_MENTIONS, choices, plain, respond
from cogs.ui.views import confirm, show_pages

_OPTIONS = {key: hint for key, hint in HINTS.items() if key != "tagline"}
_PICTURE = "Their portrait"


class _Subcommands(commands.GroupCog):
    personal: ClassVar[bool]

    def __init__(self, engine: Engine) -> None:
        self.engine = engine

    def _author(self, interaction: discord.Interaction) -> Author:
        return Author(actor_of(interaction), self.personal)

    async def offered_names(self, interaction: discord.Interaction, typed: str) -> Choices:
        author = self._author(interaction)
        command = interaction.command.name if interaction.command else ""
        names = []
        try:
            if command in ("edit", "publish"):
                names += await self.engine.authoring.drafts.names(author)
            if command != "publish":
                entries = await self.engine.authoring.published.all(author, "character")
                names += [each.name for each in entries if command != "retire" or not each.retired]
        except NotAllowed:
            return []
        return choices(matching(names, typed, str)[:50])

    @app_commands.command(description="Install a character card, or a zip of them")
    @app_commands.describe(
        file="A PNG, JSON, YAML, CHARX or BYAF card, or a zip",
        adult="Tag it, or every card in the zip, as adult",
        name="A character to replace with it, or a new name to list it under",
    )
    @app_commands.autocomplete(name=offered_names)
    async def install(
        self,
        interaction: discord.Interaction,
        file: discord.Attachment,
        adult: bool = False,
        name: str | None = None,
    ) -> None:
        author = self._author(interaction)
        await install_file(interaction, author, "character", file, adult=adult, name=name)

    @app_commands.command(description="Write a new character, as a draft")
    @app_commands.describe(name="Their name", picture=_PICTURE, **_OPTIONS)
    async def create(
        self,
        interaction: discord.Interaction,
        name: str,
        description: str | None = None,
        personality: str | None = None,
        speaking_style: str | None = None,
        boundaries: str | None = None,
        scenario: str | None = None,
        greeting: str | None = None,
        examples: str | None = None,
        tags: str | None = None,
        picture: discord.Attachment | None = None,
    ) -> None:
        drafts = self.engine.authoring.drafts
        card = await drafts.card_to_create(self._author(interaction), name)
        await self._build(interaction, card, partial(drafts.create, name=name), picture)

    @app_commands.command(description="Change a character, as a draft")
    @app_commands.describe(name="Which character or draft", picture=_PICTURE, **_OPTIONS)
    @app_commands.autocomplete(name=offered_names)
    async def edit(
        self,
        interaction: discord.Interaction,
        name: str,
        description: str | None = None,
        personality: str | None = None,
        speaking_style: str | None = None,
        boundaries: str | None = None,
        scenario: str | None = None,
        greeting: str | None = None,
        examples: str | None = None,
        tags: str | None = None,
        picture: discord.Attachment | None = None,
    ) -> None:
        drafts = self.engine.authoring.drafts
        card = await drafts.card_to_edit(self._author(interaction), name)
        await self._build(interaction, card, partial(drafts.edit, name=name), picture)

    async def _build(
        self,
        interaction: discord.Interaction,
        card: Card,
        begin: Callable[[Author], Awaitable[Draft]],
        picture: discord.Attachment | None,
    ) -> None:
        """What `create` and `edit` have in common.

        A form cannot be deferred, so the draft is stored only when the form comes back.
        """

        async def revise(actor: Actor, texts: dict[str, str]) -> Draft:
            draft = await begin(Author(actor, self.personal))
            return await self.engine.authoring.drafts.revise(actor, draft.id, texts)

        async def revise_changed(actor: Actor, texts: dict[str, str]) -> Draft:
            """A box that was left alone must not undo what has been published meanwhile."""
            return await revise(actor, dict(texts.items() - texts_of(card).items()))

        texts = {
            greeting_key(0) if key == "greeting" else key: text
            for key, text in interaction.namespace
            if key in _OPTIONS
        }
        form = character_builder.draft_form(card.name, essentials(card), revise_changed)
        if not texts and not picture and form.one_page:
            await form.open(interaction)
            return
        await interaction.response.defer(ephemeral=True)
        draft, note = await revise(actor_of(interaction), texts), ""
        if picture:
            try:
                draft = await character_builder.set_picture(interaction, draft.id, picture)
            except Refusal as refusal:
                note = f"The picture was not used. {plain(str(refusal))}"
        await character_builder.show_panel(interaction, draft, note)

    @app_commands.command(description="Have the model draft a character for you to edit")
    @app_commands.describe(idea="One line, such as: a retired dragon who runs a pawn shop")
    async def generate(
        self, interaction: discord.Interaction, idea: app_commands.Range[str, 1, MAX_IDEA]
    ) -> None:
        await interaction.response.defer(ephemeral=True)
        draft, missing = await self.engine.authoring.assistant.generate(
            self._author(interaction), idea
        )
        note = f"The model left these for you to write: {', '.join(missing)}." if missing else ""
        await character_builder.show_panel(interaction, draft, note)

    @app_commands.command(description="Publish your draft, for new stories")
    @app_commands.describe(name="Which draft, if you have several")
    @app_commands.autocomplete(name=offered_names)
    async def publish(self, interaction: discord.Interaction, name: str | None = None) -> None:
        await interaction.response.defer(ephemeral=True)
        draft_id = await self.engine.authoring.drafts.find(self._author(interaction), name)
        await character_builder.publish_draft(interaction, draft_id)

    @app_commands.command(description="See a character's history, or go back to a version")
    @app_commands.describe(
        name="Which character", restore="The number of a version to make current"
    )
    @app_commands.autocomplete(name=offered_names)
    async def versions(
        self, interaction: discord.Interaction, name: str, restore: int | None = None
    ) -> None:
        await show_versions(interaction, self._author(interaction), "character", name, restore)

    @app_commands.command(description="Download a character as a card")
    @app_commands.describe(name="Which character", format="PNG if left out; JSON has no picture")
    @app_commands.autocomplete(name=offered_names)
    async def export(
        self, interaction: discord.Interaction, name: str, format: CardFormat = "png"
    ) -> None:
        await interaction.response.defer(ephemeral=True)
        author = self._author(interaction)
        entry, data = await self.engine.authoring.published.export(
            author, "character", name, format
        )
        await send_export(interaction, entry.name, data, format)

    @app_commands.command(description="Take a character out of the catalogue; its stories go on")
    @app_commands.describe(name="Which character")
    @app_commands.autocomplete(name=offered_names)
    async def retire(self, interaction: discord.Interaction, name: str) -> None:
        await interaction.response.defer(ephemeral=True)
        author = self._author(interaction)
        entry = await self.engine.authoring.published.retire(author, "character", name)
        await respond(
            interaction,
            f"Retired **{plain(entry.name)}**. Stories already begun go on. "
            f"To undo this, restore a version with {author.command} versions.",
        )
        await shares.clear_settled(client_of(interaction), author.actor.realm)

    @app_commands.command(name="list", description="See your drafts, and what you can change")
    async def list_(self, interaction: discord.Interaction) -> None:
        await interaction.response.defer(ephemeral=True)
        author = self._author(interaction)
        lines = [
            f"**{plain(name)}** · your draft"
            for name in await self.engine.authoring.drafts.names(author)
        ]
        await show_pages(interaction, "Characters", [*lines, *await self._lines(author)])

    async def _lines(self, author: Author) -> list[str]:
        return [*map(entry_line, await self.engine.authoring.published.all(author, "character"))]


@app_commands.guild_only()
@app_commands.default_permissions(manage_guild=True)
class CharacterCommands(_Subcommands, name="character", description="This server's characters"):
    personal = False


class MyCharacterCommands(_Subcommands, name="mycharacter", description="Characters of your own"):
    personal = True

    async def _lines(self, author: Author) -> list[str]:
        own = await self.engine.authoring.sharing.all(author.actor)
        used = sum(not entry.retired for entry, _ in own)
        room = f"-# You have {used} of the {MAX_PER_MEMBER} characters that you can have here."
        if not own:
            room += " Add one with /mycharacter install, create or generate."
        return [*(own_line(*each) for each in own), room]

    @app_commands.command(description="Offer a character of yours to everyone in this server")
    @app_commands.describe(name="Which character")
    @app_commands.autocomplete(name=_Subcommands.offered_names)
    async def share(self, interaction: discord.Interaction, name: str) -> None:
        await interaction.response.defer(ephemeral=True)
        client, actor = client_of(interaction), actor_of(interaction)
        shared = await self.engine.authoring.sharing.share(actor, name)
        name = f"**{plain(shared.entry.name)}**"
        told = f"Shared {name}. Anyone here can now play this version."
        if shared.request:
            told = (
                f"Asked the admins to share {name}. They will see the whole card as it is now, "
                "and I will DM you their answer."
            )
            if shared.channel_id:
                await shares.post_request(client, shared.request, shared.channel_id)
            else:
                told += " They find it in /admin shares, so you may want to tell one."
        await shares.clear_settled(client, actor.realm)
        await respond(interaction, f"{told} /mycharacter unshare takes that back.")

    @app_commands.command(description="Make a character private again, or withdraw a request")
    @app_commands.describe(name="Which character")
    @app_commands.autocomplete(name=_Subcommands.offered_names)
    async def unshare(self, interaction: discord.Interaction, name: str) -> None:
        await interaction.response.defer(ephemeral=True)
        actor = actor_of(interaction)
        entry = await self.engine.authoring.sharing.unshare(actor, name)
        await shares.clear_settled(client_of(interaction), actor.realm)
        told = f"**{plain(entry.name)}** is private, and is not waiting for any admin."
        if entry.own and entry.own.shared_version_id:
            told = f"**{plain(entry.name)}** is private again. Stories that others began go on."
        await respond(interaction, told)

    @app_commands.command(description="Delete a character of yours, and free its place")
    @app_commands.describe(name="Which character")
    @app_commands.autocomplete(name=_Subcommands.offered_names)
    async def delete(self, interaction: discord.Interaction, name: str) -> None:
        await interaction.response.defer(ephemeral=True)
        authoring = self.engine.authoring
        entry = await authoring.published.find(self._author(interaction), "character", name)
        name = f"**{plain(entry.name)}**"
        question = (
            f"Delete {name} for good, with every version and draft? Stories already begun go on. "
            "/mycharacter export gets you a copy first."
        )
        if not (agreed := await confirm(interaction, question, "Delete")):
            return
        actor, told = actor_of(agreed), f"Deleted {name}."
        if not await authoring.sharing.delete(actor, entry.id):
            told += " Its stories keep the card until the last of them is deleted."
        await shares.clear_settled(client_of(interaction), actor.realm)
        await interaction.edit_original_response(content=told, allowed_mentions=NO_MENTIONS)

    # After an upgrade, they are on by default only in servers that invited the bot since.

    @commands.Cog.listener()
    async def on_guild_join(self, guild: discord.Guild) -> None:
        await self.engine.server_settings.bot_joined(server_realm(guild.id), time.time())

    @commands.Cog.listener()
    async def on_guild_available(self, guild: discord.Guild) -> None:
        """It may have been invited while it was not running."""
        if guild.me and (at := guild.me.joined_at):
            await self.engine.server_settings.bot_joined(server_realm(guild.id), at.timestamp())


async def setup(bot: BaseClient) -> None:
    await bot.add_cog(CharacterCommands(bot.engine))
    await bot.add_cog(MyCharacterCommands(bot.engine))
