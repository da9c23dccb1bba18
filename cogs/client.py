"""The Discord client, and the running of it together with the engine."""

import asyncio
import importlib
import logging
import pkgutil
import sys
from collections.abc import Awaitable, Callable
from typing import Any, cast
from weakref import WeakSet

import discord
from discord import app_commands
from discord.ext import commands

import cogs.commands
from bot.app import open_engine
from bot.domain.base import Progress, no_progress
from bot.domain.realms import Realm, server_realm
from bot.domain.timelines import Timeline
from bot.errors import log_fault
from bot.monitoring.health import Vitals
from bot.settings import Settings
from bot.store.db.postgres.shard_locks import claimed
from bot.tasks import Tasks
from cogs import listeners
from cogs.base_client import BaseClient
from cogs.gateway import (
    INTENTS,
    IdentifyQueue,
    connection_trouble,
    finish_events,
    run_client,
    sync_if_changed,
)
from cogs.outbound.channels import is_loading
from cogs.outbound.discordpy_hooks import hush_voice_warnings, pacing_trace
from cogs.outbound.rate_limits import Scheduler
from cogs.outbound.sender import MessageSender
from cogs.outbound.surface import DiscordSurface
from cogs.recovery import before_connecting, clear_leftovers, drop_deleted_partial_replies
from cogs.ui.errors import AdmittingTree
from cogs.ui.text import NO_MENTIONS
from cogs.ui.views import LastingButton

log = logging.getLogger(__name__)

LAST_EVENTS_SECONDS = 3


class Greenroom(BaseClient):
    surface: DiscordSurface

    def __init__(self, settings: Settings, **sharding: Any) -> None:
        hush_voice_warnings()
        self.scheduler = Scheduler(settings.shards.share_of(settings.discord_requests_per_second))
        super().__init__(
            command_prefix=(),
            help_command=None,
            tree_cls=AdmittingTree,
            # Or they would also be offered wherever a user who has added the app goes.
            allowed_installs=app_commands.AppInstallationType(guild=True, user=False),
            intents=INTENTS,
            allowed_mentions=NO_MENTIONS,
            max_messages=None,
            guild_ready_timeout=0.5,
            http_trace=pacing_trace(self.scheduler),
            **sharding,
        )
        self.settings = settings
        self.long_commands = WeakSet()
        self.sender = MessageSender(self, self.scheduler)
        self._late_servers: set[int] = set()

    async def load_cogs(self) -> None:
        """The listeners, and every file in cogs/commands. Each has a `setup`."""
        await listeners.setup(self)
        # Not load_extension, which would run each module a second time under its own name.
        for found in pkgutil.iter_modules(cogs.commands.__path__, "cogs.commands."):
            await importlib.import_module(found.name).setup(self)

    async def setup_hook(self) -> None:
        self.add_dynamic_items(LastingButton)
        await self.load_cogs()
        await drop_deleted_partial_replies(self, self.engine)
        if self.settings.shards.lead:
            await sync_if_changed(self.tree, self.settings.data_dir / "commands.sha256")

    async def on_ready(self) -> None:
        self._late_servers = {guild.id for guild in self.guilds if guild.unavailable}
        bot_id = self.user.id if self.user else 0
        await self.engine.moderation.blocks.catch_up(bot_id, self.engine.owns)
        await self.engine.stories.manager.take_up_unfinished(self.loaded)
        await self.engine.writing_first.schedule.start(self._is_caught_up, self._last_said_at)

    async def on_guild_available(self, guild: discord.Guild) -> None:
        """Discord may send a server long after discord.py has stopped waiting for it."""
        if guild.id in self._late_servers:
            self._late_servers.discard(guild.id)
            is_there = server_realm(guild.id).__eq__
            await self.engine.stories.manager.take_up_unfinished(is_there)
            await clear_leftovers(self.engine, self.surface, is_there)

    def loaded(self, realm: Realm) -> bool:
        kind, _, number = realm.partition(":")
        return not (kind == "server" and is_loading(self, int(number)))

    def _is_caught_up(self, timeline: Timeline) -> bool:
        """Or a character would write first to someone who has just written."""
        cog = cast(listeners.MessageListeners, self.get_cog("MessageListeners"))
        behind = timeline.place is None or timeline.place.id in cog.router.bookmarks.behind
        return self.loaded(timeline.realm) and not behind

    def _last_said_at(self, timeline: Timeline) -> float:
        channel = self.get_channel(timeline.place.id) if timeline.place else None
        message_id = getattr(channel, "last_message_id", None)
        return discord.utils.snowflake_time(message_id).timestamp() if message_id else 0

    async def on_message(self, message: discord.Message, /) -> None:
        pass  # there are no prefix commands

    async def on_error(self, event: str, /, *args: Any, **kwargs: Any) -> None:
        if error := sys.exception():
            log_fault(log, event, error)


class ShardedGreenroom(Greenroom, commands.AutoShardedBot):
    def __init__(self, settings: Settings) -> None:
        shards = settings.shards
        super().__init__(settings, shard_count=shards.count, shard_ids=sorted(shards.ids))
        self._identifying = IdentifyQueue()

    async def before_identify_hook(self, shard_id: int | None, *, initial: bool = False) -> None:
        await self._identifying.wait(self.engine.db)

    async def on_shard_ready(self, shard_id: int) -> None:
        # A new session has missed events. discord.py is ready again only once all shards have one.
        if self.is_ready() and len(self.shards) > 1:
            self.dispatch("ready")

    async def close(self) -> None:
        await self._identifying.close()
        await super().close()


def vitals_of(client: Greenroom) -> Vitals:
    return Vitals(
        client.engine,
        lambda: connection_trouble(client),
        lambda: dict(client.scheduler.answers),
        lambda: client.scheduler.waiting,
    )


async def run_bot(
    settings: Settings,
    stop: asyncio.Event,
    on_ready: Callable[[Greenroom], Awaitable[None]],
    progress: Progress = no_progress,
) -> None:
    client = (ShardedGreenroom if settings.shard_count else Greenroom)(settings)
    async with (
        claimed(settings.database_url, settings.shards, stop.set),
        open_engine(settings, lambda db: DiscordSurface(db, client.sender), progress) as engine,
    ):
        client.engine = engine
        client.surface = surface = cast(DiscordSurface, engine.surface)
        await before_connecting(engine, surface)

        async def announce() -> None:
            client.remove_listener(announce, "on_ready")
            await on_ready(client)
            await clear_leftovers(engine, surface, client.loaded)

        async def wind_down() -> None:
            await stop.wait()
            await engine.stop_work()  # while partial replies can still be withdrawn
            if unfinished := list(client.long_commands):
                await asyncio.wait(unfinished, timeout=LAST_EVENTS_SECONDS)
            await client.sender.close()
            disconnect.set()

        client.add_listener(announce, "on_ready")
        disconnect = asyncio.Event()
        try:
            async with Tasks() as tasks:
                tasks.spawn("winding down", wind_down())
                await run_client(client, settings, disconnect)
        finally:
            await finish_events(LAST_EVENTS_SECONDS)
