"""/story settings: every setting in plain words, and for the story's owner a control for each."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Self

import discord
from discord import ui

from bot.domain.setting_labels import GROUPS, VOICE, WRITING, Setting
from bot.domain.story_settings import StorySettings
from bot.engine.authoring.fields import Field
from bot.engine.writing_first.consent import terms_after
from cogs.ui.context import actor_of, engine_of, here
from cogs.ui.forms import Form
from cogs.ui.text import CHOICE_COUNT, CHOICE_LENGTH, clip, plain, respond
from cogs.ui.views import OwnedView, agrees_to_pay

AUTO = "auto"  # stands for a blank, which an option's value cannot be
ROW_BUTTONS = 5
ANOTHER = "another…"
# The settings that can be typed: the option that asks, the form's title, and its box.
_TYPED = {
    "language": (
        "Another language…",
        "The story's language",
        Field("language", "Language", required=True, max_length=40, hint="Such as Welsh"),
    ),
    "timezone": (
        "Another time zone…",
        "Your time zone",
        Field("timezone", "Time zone", required=True, max_length=60, hint="A city, or UTC+2"),
    ),
}


async def show_settings(interaction: discord.Interaction, changes: Mapping[str, object]) -> None:
    """Saves any changes first. Defer before it."""
    if changes and not await _save(interaction, changes):
        return
    first = next((g for g, rows in GROUPS.items() if any(r.name in changes for r in rows)), WRITING)
    panel = SettingsPanel(interaction.user.id, first)
    embed = await panel.draw(interaction)
    view = panel if panel.children else None
    told = await _terms(interaction, changes) or ("Saved." if changes else None)
    await respond(interaction, told, embed=embed, view=view)


async def _terms(interaction: discord.Interaction, changes: Mapping[str, object]) -> str:
    if not changes:
        return ""
    manager = engine_of(interaction).stories.manager
    return plain(
        terms_after(changes, await manager.owned(actor_of(interaction), here(interaction)))
    )


async def _save(interaction: discord.Interaction, changes: Mapping[str, object]) -> bool:
    engine, actor, place_id = engine_of(interaction), actor_of(interaction), here(interaction)
    if changes.get("read_aloud") == "on":
        price = await engine.voice.read_aloud.offer(actor, place_id)
        if not await agrees_to_pay(interaction, "setting, for each reply read aloud,", price):
            return False
        await engine.voice.read_aloud.agree(actor, place_id, price)
    await engine.stories.first_scenes.adjust(actor, place_id, changes)
    return True


class SettingsPanel(OwnedView):
    def __init__(self, user_id: int, group: str) -> None:
        super().__init__(user_id)
        self._group = group

    async def draw(self, interaction: discord.Interaction) -> discord.Embed:
        engine, actor = engine_of(interaction), actor_of(interaction)
        manager = engine.stories.manager
        owns = await manager.may_adjust(actor, here(interaction))
        timeline = await (manager.owned if owns else manager.here)(actor, here(interaction))
        settings = timeline.settings
        in_force = {
            "style": settings.told_as.capitalize() if settings.told_as != settings.style else "",
            "preset": (await engine.reply.context.preset_of(timeline)).name,
            "rating": (await engine.safety.ratings.of_story(timeline, reader=actor)).described,
        }
        groups = [group for group in GROUPS if group != VOICE or engine.speech.enabled]
        embed = discord.Embed(title="How this story is told")
        unseen = () if owns else ("timezone", "quiet_hours")
        for group in groups:
            rows = [each for each in GROUPS[group] if each.name not in unseen]
            lines = [_line(each, settings, in_force.get(each.name)) for each in rows]
            embed.add_field(name=group, value=clip("\n".join(lines), 1024), inline=False)
        presets = await engine.presets.library.names(actor.realm) if owns else []
        self.clear_items()
        if not owns:
            return embed.set_footer(text="Only the story's owner can change these.")
        self._group = self._group if self._group in groups else WRITING
        for setting in GROUPS[self._group]:
            if setting.name not in unseen:
                self._add_select(setting, settings, presets if setting.name == "preset" else ())
        for group in groups:
            if group == self._group and len(groups) > ROW_BUTTONS:
                continue
            button: ui.Button[Self] = ui.Button(label=group, disabled=group == self._group, row=4)
            button.callback = partial(self._turn_to, group)  # type: ignore[method-assign]
            self.add_item(button)
        return embed.set_footer(
            text="A choice is saved at once, and the buttons show the other settings. "
            "A standing note or a direction on how to write goes before these."
        )

    def _add_select(self, setting: Setting, settings: StorySettings, more: Sequence[str]) -> None:
        now = setting.value_in(settings)
        values = list(dict.fromkeys([*setting.choices, *more, now]))
        if len(values) > CHOICE_COUNT:  # the command's own option has them all
            values = list(dict.fromkeys([*values[: CHOICE_COUNT - 1], now]))
        select: ui.Select[Self] = ui.Select(placeholder=setting.label)
        for value in values:
            choice = setting.choice(value)
            select.add_option(
                # A closed select shows only what is chosen, so that has to name the setting.
                label=clip(f"{setting.label}: {choice.label}", CHOICE_LENGTH),
                value=value[:CHOICE_LENGTH] or AUTO,
                description=choice.hint or None,
                default=value == now,
            )
        if setting.name in _TYPED and now != ANOTHER:
            select.add_option(label=_TYPED[setting.name][0], value=ANOTHER)
        select.callback = partial(self._chosen, setting.name, select)  # type: ignore[method-assign]
        self.add_item(select)

    async def _turn_to(self, group: str, interaction: discord.Interaction) -> None:
        await interaction.response.defer()
        self._group = group
        await self._redraw(interaction)

    async def _chosen(
        self, name: str, select: ui.Select[Self], interaction: discord.Interaction
    ) -> None:
        if name in _TYPED and select.values[0] == ANOTHER:
            _, title, box = _TYPED[name]
            await Form(title, [box], self._change).open(interaction)
        else:
            await self._change(interaction, {name: select.values[0]})

    async def _change(self, interaction: discord.Interaction, changes: Mapping[str, str]) -> None:
        await interaction.response.defer()
        told = ""
        try:
            if await _save(interaction, changes):
                told = await _terms(interaction, changes)
        finally:  # or a select would go on showing a choice that was refused
            await self._redraw(interaction, told)

    async def _redraw(self, interaction: discord.Interaction, told: str = "") -> None:
        embed = await self.draw(interaction)
        await interaction.edit_original_response(content=told or None, embed=embed, view=self)


def _line(setting: Setting, settings: StorySettings, in_force: str | None) -> str:
    line = f"**{setting.label}:** {plain(setting.choice(setting.value_in(settings)).label)}"
    return f"{line}\n**{setting.label} in force:** {plain(in_force)}" if in_force else line
