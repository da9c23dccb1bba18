"""Buttons that outlive the process: all they need is in their custom id."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Self

import discord
from discord import ui

from bot.errors import Refusal
from cogs.ui.errors import present_error

Handler = Callable[..., Awaitable[None]]

_handlers: dict[str, Handler] = {}


class LastingButton(
    ui.DynamicItem[ui.Button[ui.View]], template=r"gr:(?P<action>[a-z-]+)(?P<numbers>(:-?\d+)*)"
):
    @classmethod
    async def from_custom_id(
        cls, interaction: discord.Interaction, item: ui.Item[Any], match: re.Match[str], /
    ) -> Self:
        return cls(ui.Button(custom_id=match[0]))

    async def callback(self, interaction: discord.Interaction) -> None:
        _, action, *numbers = self.custom_id.split(":")
        try:
            if action not in _handlers:
                raise Refusal("That button no longer does anything.")
            await _handlers[action](interaction, *map(int, numbers))
        except Exception as error:  # discord.py would only log it
            await present_error(interaction, error)


@dataclass(frozen=True)
class Action:
    name: str

    def button(self, *numbers: int, **looks: Any) -> LastingButton:
        """`numbers` come back as the handler's arguments; `looks` are those of ui.Button."""
        custom_id = ":".join(["gr", self.name, *map(str, numbers)])
        return LastingButton(ui.Button(custom_id=custom_id, **looks))


def action(name: str) -> Callable[[Handler], Action]:
    """Makes `handler(interaction, *numbers)` pressable. Discord stores the name, so keep it."""

    def register(handler: Handler) -> Action:
        _handlers[name] = handler
        return Action(name)

    return register


def row(*buttons: ui.Item[Any]) -> ui.View:
    view = ui.View(timeout=None)
    for button in buttons:
        view.add_item(button)
    view.stop()  # or discord.py would keep it for ever, though presses find their way without it
    return view
