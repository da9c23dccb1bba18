"""What commands, buttons and listeners may use of the client. It imports none of them."""

import asyncio
from typing import Any
from weakref import WeakSet

from discord.ext import commands

from bot.app import Engine
from bot.settings import Settings
from cogs.outbound.sender import MessageSender


class BaseClient(commands.Bot):
    settings: Settings
    engine: Engine
    sender: MessageSender
    # A stop cuts these short, and they then get a moment to say so.
    long_commands: WeakSet[asyncio.Task[Any]]
