"""/world: writing, installing and exporting a server's worlds and their lore."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

import discord
from discord import app_commands
from discord.ext import commands

from bot.app import Engine
from bot.domain.cards import World
from bot.domain.lore import LoreEntry
from bot.domain.names import matching
from bot.domain.realms import Actor
from bot.engine.authoring.fields import Field
from bot.engine.authoring.publishing import Author, Published
from bot.engine.authoring.worlds import find_lore, lore_labels
from bot.errors import Refusal
from bot.prompt.lore.gates import gates_apart
from cogs.base_client import BaseClient
from cogs.ui import autocomplete
from cogs.ui.autocomplete import Choices
from cogs.ui.catalogue import announcement, entry_line, show_versions
from cogs.ui.context import actor_of, engine_of
from cogs.ui.files import install_file, send_export
from cogs.ui.forms import LongForm
from cogs.ui.text import choices, plain, respond
from cogs.ui.views import show_pages

WORLD_HINTS = {
    "rules": "What is always true here. The model reads it for every reply",
    "setting": "Where a story in this world opens",
    "tagline": "One line for people. The model never sees it",
}
LORE_HINTS = {
    "text": "What the model is told when a key comes up",
    "keys": "Words that call it up, separated by commas. With none, it is always sent",
    "title": "A name to find it by",
    "unlock": "Keeps it secret until, say: chapter 3, trust 60, var door = open. Or: none",
}

_WHICH = "Which world"


def _world_fields(world: World) -> list[Field]:
    return [
        Field("rules", "Rules", world.rules, long=True, hint=WORLD_HINTS["rules"]),
        Field("setting", "Setting", world.setting, long=True, hint=WORLD_HINTS["setting"]),
        Field("tagline", "Tagline", world.tagline, max_length=200, hint=WORLD_HINTS["tagline"]),
    ]


def _lore_fields(entry: LoreEntry) -> list[Field]:
    gates, text = gates_apart(entry.content)
    return [
        Field("title", "Title", entry.comment, max_length=100, hint=LORE_HINTS["title"]),
        Field("keys", "Keys", ", ".join(entry.keys), hint=LORE_HINTS["keys"]),
        Field("text", "Text", text, long=True, required=True, hint=LORE_HINTS["text"]),
        Field("unlock", "Unlock", gates, max_length=400, hint=LORE_HINTS["unlock"]),
    ]


async def _all_worlds(interaction: discord.Interaction, typed: str) -> Choices:
    """Removed ones too."""
    try:
        entries = await engine_of(interaction).authoring.published.all(
            Author(actor_of(interaction)), "world"
        )
    except Refusal:
        return []
    return choices(matching((entry.name for entry in entries), typed, str)[:25])


async def _lore_entries(interaction: discord.Interaction, typed: str) -> Choices:
    try:
        name = interaction.namespace.name or ""
        world = await engine_of(interaction).authoring.worlds.get(actor_of(interaction), name)
    except Refusal:
        return []
    return choices(matching(lore_labels(world), typed, str)[:25])


def _author(interaction: discord.Interaction) -> Author:
    return Author(actor_of(interaction))


async def _write(
    interaction: discord.Interaction,
    title: str,
    fields: Sequence[Field],
    publish: Callable[[Actor, dict[str, str]], Awaitable[Published]],
    *,
    ask: bool,
) -> None:
    """Publishes the command's options that are among `fields`, or opens a form filled with them."""

    async def save(interaction: discord.Interaction, texts: dict[str, str]) -> None:
        await interaction.response.defer(ephemeral=True, thinking=True)
        await respond(interaction, announcement(await publish(actor_of(interaction), texts)))

    keys = {field.key for field in fields}
    given = {key: text for key, text in interaction.namespace if key in keys}
    if ask:
        filled = [replace(each, default=given.get(each.key, each.default)) for each in fields]
        await LongForm(title, filled, save).open(interaction)
    else:
        await save(interaction, given)


@app_commands.guild_only()
@app_commands.default_permissions(manage_guild=True)
class WorldCommands(commands.GroupCog, name="world", description="This server's worlds"):
    def __init__(self, engine: Engine) -> None:
        self.worlds, self.published = engine.authoring.worlds, engine.authoring.published

    @app_commands.command(description="Install a lorebook as a world, or a zip of them")
    @app_commands.describe(
        file="A SillyTavern, V3, Agnai, NovelAI or Risu lorebook, or a zip",
        name="A world to replace with it, or a new name to list it under",
    )
    @app_commands.autocomplete(name=_all_worlds)
    async def install(
        self, interaction: discord.Interaction, file: discord.Attachment, name: str | None = None
    ) -> None:
        await install_file(interaction, _author(interaction), "world", file, name=name)

    @app_commands.command(description="Write a new world")
    @app_commands.describe(name="Its name", **WORLD_HINTS)
    async def create(
        self,
        interaction: discord.Interaction,
        name: str,
        rules: str | None = None,
        setting: str | None = None,
        tagline: str | None = None,
    ) -> None:
        world = await self.worlds.blank(actor_of(interaction), name)
        await _write(
            interaction,
            world.name,
            _world_fields(world),
            lambda actor, texts: self.worlds.create(actor, name, texts),
            ask=not (rules or setting),
        )

    @app_commands.command(description="Change a world, for new stories")
    @app_commands.describe(name=_WHICH, rename="A new name", **WORLD_HINTS)
    @app_commands.autocomplete(name=autocomplete.worlds)
    async def edit(
        self,
        interaction: discord.Interaction,
        name: str,
        rules: str | None = None,
        setting: str | None = None,
        tagline: str | None = None,
        rename: str | None = None,
    ) -> None:
        world = await self.worlds.get(actor_of(interaction), name)
        await _write(
            interaction,
            world.name,
            _world_fields(world),
            lambda actor, texts: self.worlds.edit(actor, world.name, texts, rename),
            ask=not (rules or setting or tagline or rename),
        )

    @app_commands.command(description="Add, change or remove one of a world's lore entries")
    @app_commands.describe(
        name=_WHICH,
        entry="The entry to change; a new one if left out",
        remove="Remove that entry",
        **LORE_HINTS,
    )
    @app_commands.autocomplete(name=autocomplete.worlds, entry=_lore_entries)
    async def lore(
        self,
        interaction: discord.Interaction,
        name: str,
        entry: str | None = None,
        text: str | None = None,
        keys: str | None = None,
        title: str | None = None,
        unlock: str | None = None,
        remove: bool = False,
    ) -> None:
        world = await self.worlds.get(actor_of(interaction), name)
        old = find_lore(world, entry) if entry else None

        async def publish(actor: Actor, texts: dict[str, str]) -> Published:
            nonlocal old
            if not remove:
                published, old = await self.worlds.write_lore(actor, world.name, old, texts)
                return published
            if old is None:
                raise Refusal("Name the entry to remove.")
            return await self.worlds.remove_lore(actor, world.name, old)

        fields = _lore_fields(old or LoreEntry())
        await _write(
            interaction,
            f"Lore: {world.name}",
            fields,
            publish,
            ask=not (text or remove or (old and unlock)),
        )

    @app_commands.command(description="Set the world that a character's new stories are played in")
    @app_commands.describe(character="Which character", world="Their world; none if left out")
    @app_commands.autocomplete(character=autocomplete.servers_characters, world=autocomplete.worlds)
    async def attach(
        self, interaction: discord.Interaction, character: str, world: str | None = None
    ) -> None:
        await interaction.response.defer(ephemeral=True)
        entry, home = await self.published.attach(_author(interaction), character, world)
        where = f"are set in **{plain(home.name)}**" if home else "have no world"
        await respond(
            interaction,
            f"New stories with **{plain(entry.name)}** {where}, unless the player chooses one.",
        )

    @app_commands.command(description="Use a world's lore in every story on this server")
    @app_commands.describe(name=_WHICH, on="False takes it out again")
    @app_commands.autocomplete(name=autocomplete.worlds)
    async def everywhere(
        self, interaction: discord.Interaction, name: str, on: bool = True
    ) -> None:
        await interaction.response.defer(ephemeral=True)
        entry = await self.worlds.set_everywhere(actor_of(interaction), name, on=on)
        lore = f"The lore of **{plain(entry.name)}**"
        now = (
            f"{lore} is in every new story, beside its card's, its world's and its players'."
            if on
            else f"{lore} is now only in stories that are set there."
        )
        await respond(interaction, f"{now} Stories already begun follow with /story upgrade.")

    @app_commands.command(description="See a world's history, or go back to a version")
    @app_commands.describe(name=_WHICH, restore="The number of a version to make current")
    @app_commands.autocomplete(name=_all_worlds)
    async def versions(
        self, interaction: discord.Interaction, name: str, restore: int | None = None
    ) -> None:
        await show_versions(interaction, _author(interaction), "world", name, restore)

    @app_commands.command(description="Download a world as a lorebook")
    @app_commands.describe(name=_WHICH)
    @app_commands.autocomplete(name=_all_worlds)
    async def export(self, interaction: discord.Interaction, name: str) -> None:
        await interaction.response.defer(ephemeral=True)
        entry, data = await self.published.export(_author(interaction), "world", name)
        await send_export(interaction, entry.name, data, "json")

    @app_commands.command(description="Take a world out of the catalogue; its stories go on")
    @app_commands.describe(name=_WHICH)
    @app_commands.autocomplete(name=autocomplete.worlds)
    async def remove(self, interaction: discord.Interaction, name: str) -> None:
        await interaction.response.defer(ephemeral=True)
        entry = await self.published.retire(_author(interaction), "world", name)
        await respond(
            interaction,
            f"Removed **{plain(entry.name)}**. Stories already set there go on. "
            "To undo this, restore a version with /world versions.",
        )

    @app_commands.command(name="list", description="See the worlds")
    async def list_(self, interaction: discord.Interaction) -> None:
        entries = await self.published.all(_author(interaction), "world")
        everywhere = await self.worlds.everywhere(actor_of(interaction))
        lines = [
            entry_line(e) + " · its lore is in every story" * (e in everywhere) for e in entries
        ]
        await show_pages(interaction, "Worlds", lines)


async def setup(bot: BaseClient) -> None:
    await bot.add_cog(WorldCommands(bot.engine))
