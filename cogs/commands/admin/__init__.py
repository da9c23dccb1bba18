"""/admin. Each module here adds its subcommands to the one group."""

import importlib

from cogs.client import Greenroom
from cogs.commands.admin.group import admin

MODULES = (
    "settings",
    "binding",
    "reports",
    "blocks",
    "audit",
    "budget",
    "credits",
    "stats",
)


async def setup(bot: Greenroom) -> None:
    for name in MODULES:
        importlib.import_module(f"{__name__}.{name}")
    bot.tree.add_command(admin)
