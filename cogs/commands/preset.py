"""/preset: how a server's prompts are worded, and how its model is asked to write."""

import io
import re
from collections.abc import Callable, Iterator

import discord
from discord import app_commands
from discord.ext import commands

from bot.app import Engine
from bot.domain.names import listed, matching
from bot.domain.presets import Preset
from bot.engine.presets import editing
from bot.engine.presets.manage import Tried
from bot.errors import Refusal
from bot.formats.presets import MAX_PRESET_BYTES
from cogs.base_client import BaseClient
from cogs.ui import autocomplete
from cogs.ui.autocomplete import Choices
from cogs.ui.context import actor_of, engine_of
from cogs.ui.files import downloaded, name_given
from cogs.ui.forms import LongForm
from cogs.ui.text import CHOICE_COUNT, choices, counted, plain, plain_within, respond
from cogs.ui.views import confirm, show_pages

_SWITCH = ("⬜", "✅")


async def _prompts(interaction: discord.Interaction, typed: str) -> Choices:
    try:
        name = str(interaction.namespace.name or "")
        preset = await engine_of(interaction).presets.find(actor_of(interaction), name)
    except Refusal:
        return []
    labelled = zip(editing.prompt_labels(preset), preset.prompts, strict=True)
    found = [f"{label} ({'on' if prompt.enabled else 'off'})" for label, prompt in labelled]
    return choices([*matching(found, typed, str)[: CHOICE_COUNT - 1], "new"])


@app_commands.default_permissions(manage_guild=True)
class PresetCommands(
    commands.GroupCog, name="preset", description="How the model is asked to write here"
):
    def __init__(self, engine: Engine) -> None:
        self.presets = engine.presets
        if self.app_command:  # the guild_only decorator would register `contexts` as well
            self.app_command.guild_only = True

    @app_commands.command(description="Add a SillyTavern preset, named after its file")
    @app_commands.describe(file="A chat-completion or sampler preset, as JSON")
    async def install(self, interaction: discord.Interaction, file: discord.Attachment) -> None:
        await interaction.response.defer(ephemeral=True)
        actor = actor_of(interaction)
        await self.presets.check(actor)
        async with downloaded(file, MAX_PRESET_BYTES) as data:
            tried = await self.presets.read(actor, data, name_given(file))
        if agreed := await _goes_ahead(interaction, tried, "Install anyway"):
            verb = (
                "Replaced"
                if await self.presets.save(actor_of(agreed), tried.preset)
                else "Installed"
            )
            await _show(
                interaction,
                tried,
                f"{verb} **{plain(tried.preset.name)}**. /preset use makes it this server's "
                "default, and /story settings picks it for one story.",
            )

    @app_commands.command(description="Choose the preset for stories that have chosen none")
    @app_commands.describe(name="Which one, or auto for the bot's own choice")
    @app_commands.autocomplete(name=autocomplete.presets_or_auto)
    async def use(self, interaction: discord.Interaction, name: str) -> None:
        await interaction.response.defer(ephemeral=True)
        chosen = await self.presets.use(actor_of(interaction), name)
        which = f"**{plain(chosen)}**" if chosen else "the bot's own choice"
        await respond(
            interaction,
            f"Replies here now use {which}, unless their story or character has another preset.",
        )

    @app_commands.command(name="list", description="See the presets, or the prompts of one")
    @app_commands.describe(name="The one whose prompts to show")
    @app_commands.autocomplete(name=autocomplete.presets)
    async def list_(self, interaction: discord.Interaction, name: str | None = None) -> None:
        await interaction.response.defer(ephemeral=True)
        if name:
            preset = await self.presets.find(actor_of(interaction), name)
            await show_pages(interaction, preset.name, [_summary(preset), *_prompt_lines(preset)])
            return
        lines = [
            f"**{plain(each.preset.name)}**{' (in use)' * each.in_use}\n"
            + (
                plain(each.preset.about)
                if each.preset.about and not each.own
                else _summary(each.preset)
            )
            for each in await self.presets.all(actor_of(interaction))
        ]
        await show_pages(interaction, "Presets", lines)

    @app_commands.command(description="Change a preset, or switch one of its prompts on or off")
    @app_commands.describe(
        name="Which preset",
        prompt="One of its prompts, or “new”; left out, its main prompt, samplers and length",
        enabled="Switch that prompt on or off, instead of opening it",
    )
    @app_commands.autocomplete(name=autocomplete.presets, prompt=_prompts)
    async def edit(
        self,
        interaction: discord.Interaction,
        name: str,
        prompt: str | None = None,
        enabled: bool | None = None,
    ) -> None:
        preset = await self.presets.find(actor_of(interaction), name)
        at = editing.find_prompt(preset, prompt) if prompt else None
        if enabled is not None:
            if at is None:
                raise Refusal("Name the prompt to switch. /preset list shows a preset's prompts.")
            await interaction.response.defer(ephemeral=True)
            done = f"**{plain(preset.prompts[at].name)}** is {'on' if enabled else 'off'} in"
            await self._save(interaction, preset, editing.switched(preset, at, enabled), done)
            return
        models = self.presets.library.allowed_models
        revised: Callable[[dict[str, str]], Preset]
        if prompt:
            fields, revised = (
                editing.prompt_fields(preset, at),
                lambda t: editing.with_prompt(preset, at, t),
            )
        else:
            fields, revised = (
                editing.settings_fields(preset, models),
                lambda t: editing.with_settings(preset, t, models),
            )
        saved = preset  # a long form is sent a page at a time

        async def submit(interaction: discord.Interaction, texts: dict[str, str]) -> None:
            nonlocal saved
            await interaction.response.defer(ephemeral=True, thinking=True)
            saved = await self._save(interaction, saved, revised(texts), "Saved")

        await LongForm(preset.name, fields, submit).open(interaction)

    @app_commands.command(description="Get a preset as a file, which SillyTavern reads too")
    @app_commands.describe(name="Which one")
    @app_commands.autocomplete(name=autocomplete.presets)
    async def export(self, interaction: discord.Interaction, name: str) -> None:
        await interaction.response.defer(ephemeral=True)
        name, data = await self.presets.export(actor_of(interaction), name)
        stem = re.sub(r"[^\w.-]+", "_", name).strip("_.") or "preset"
        file = discord.File(io.BytesIO(data), f"{stem}.json")
        await respond(interaction, f"**{plain(name)}**, as it is now.", file=file)

    @app_commands.command(description="Remove one of this server's presets")
    @app_commands.describe(name="Which one")
    @app_commands.autocomplete(name=autocomplete.presets)
    async def remove(self, interaction: discord.Interaction, name: str) -> None:
        actor = actor_of(interaction)
        name = await self.presets.removable(actor, name)
        question = (
            f"Remove **{plain(name)}**? Stories and characters that use it go back to the usual "
            "one. /preset export keeps a copy."
        )
        if agreed := await confirm(interaction, question, "Remove"):
            await self.presets.remove(actor_of(agreed), name)
            await interaction.edit_original_response(content=f"Removed **{plain(name)}**.")

    async def _save(
        self, interaction: discord.Interaction, before: Preset, after: Preset, done: str
    ) -> Preset:
        """Returns the preset as it then stands."""
        actor = actor_of(interaction)
        tried = await self.presets.try_out(actor, after, before)
        if not (agreed := await _goes_ahead(interaction, tried, "Save anyway")):
            return before
        await self.presets.save(actor_of(agreed), after, edited_from=before)
        await _show(interaction, tried, f"{done} **{plain(after.name)}**, from the next reply on.")
        return after


async def _goes_ahead(
    interaction: discord.Interaction, tried: Tried, label: str
) -> discord.Interaction | None:
    if not tried.refused:
        return interaction
    values = tried.preset.sampling.given
    named = listed([f"`{name}: {values[name]:g}`" for name in tried.refused])
    return await confirm(
        interaction,
        f"The model's server refuses {named}, so nothing has been changed. "
        "If you go ahead, that is left out for this model.",
        label,
    )


async def _show(interaction: discord.Interaction, tried: Tried, text: str) -> None:
    size = f"\nIts prompts add about {tried.tokens:,} tokens to each request." * bool(tried.tokens)
    embed = discord.Embed(description=_summary(tried.preset) + size)
    if tried.warnings:
        warnings = "\n".join(f"• {warning}" for warning in tried.warnings)
        embed.description = (
            f"{embed.description}\n\n**Ignored or changed**\n{plain_within(warnings, 3000)}"
        )
    if tried.refused:  # in place of the question
        await interaction.edit_original_response(content=text, embed=embed)
    else:
        await respond(interaction, text, embed=embed)


def _summary(preset: Preset) -> str:
    on = sum(each.enabled for each in preset.prompts)
    parts = [
        f"{on} of {counted(len(preset.prompts), 'prompt')} on" if on else "Greenroom's own wording",
        *(f"{name} {value:g}" for name, value in preset.sampling.given.items()),
        f"replies of up to {preset.reply_tokens:,} tokens" if preset.reply_tokens else "",
        f"reasoning {preset.reasoning}" if preset.reasoning != "auto" else "",
        f"model {preset.model}" if preset.model else "",
    ]
    return plain(", ".join(filter(None, parts)) + ".")


def _prompt_lines(preset: Preset) -> Iterator[str]:
    for label, each in zip(editing.prompt_labels(preset), preset.prompts, strict=True):
        role = "" if each.role == "system" else f", as {each.role}"
        depth = "" if each.depth is None else f", at depth {each.depth}"
        yield f"{_SWITCH[each.enabled]} {plain(label)}{role}{depth}"


async def setup(bot: BaseClient) -> None:
    await bot.add_cog(PresetCommands(bot.engine))
