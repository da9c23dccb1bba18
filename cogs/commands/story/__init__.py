"""/story. Each module here adds its subcommands to the one group."""

import importlib

from cogs.client import Greenroom
from cogs.commands.story.group import story

MODULES = (
    "status",
    "recap",
    "set",
    "settings",
    "players",
    "upgrade",
    "prompt",
    "map",
    "shelf",
    "transfer",
)


async def setup(bot: Greenroom) -> None:
    for name in MODULES:
        importlib.import_module(f"{__name__}.{name}")
    bot.tree.add_command(story)
