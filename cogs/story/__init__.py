"""/story. Each module here adds its subcommands to the one group."""

import importlib

from cogs.story.group import story
from cogs.support.client import Greenroom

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
