"""/admin. Each module here adds its subcommands to the one group."""

import importlib

from cogs.admin.group import admin
from cogs.support.client import Greenroom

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
