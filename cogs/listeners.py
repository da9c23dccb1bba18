"""Discord's events: what happens in a story's place without a command, and servers that go."""

import time
from collections.abc import Iterable
from contextlib import suppress

import discord
from discord.ext import commands

from bot.domain.realms import Actor, server_realm
from bot.errors import GreenroomError
from cogs.base_client import BaseClient
from cogs.inbound.proxies import may_be_a_players
from cogs.inbound.router import MessageRouter
from cogs.outbound.requests import SentMessage
from cogs.ui.context import realm_of


class MessageListeners(commands.Cog):
    """Messages, edits, deletions, reactions and typing, and the gaps when a session ends."""

    def __init__(self, bot: BaseClient) -> None:
        self.bot = bot
        self.engine = bot.engine
        self.sender = bot.sender
        self.reactions = bot.engine.stories.reactions
        self.router = MessageRouter(bot)
        self.intake = self.router.intake
        self.order = self.router.order
        self.engine.events.user_erased.listen(self.intake.forget_author)

    async def cog_load(self) -> None:
        self.router.start()

    async def cog_unload(self) -> None:
        await self.router.close()

    @commands.Cog.listener()
    async def on_connect(self) -> None:
        if not isinstance(self.bot, discord.AutoShardedClient):
            await self.on_shard_connect(self.bot.shard_id or 0)

    @commands.Cog.listener()
    async def on_shard_connect(self, shard: int) -> None:
        """Not after a resumed session, in which Discord sends what was missed."""
        self.router.bookmarks.session_began(shard, self.bot.shard_count or 1)
        if shard == 0:  # which has the DMs
            await self.router.survey(None)

    @commands.Cog.listener()
    async def on_disconnect(self) -> None:
        self.sender.readers.forget_all()

    @commands.Cog.listener()
    async def on_guild_available(self, guild: discord.Guild) -> None:
        await self.router.survey(guild.id)

    @commands.Cog.listener()
    async def on_guild_unavailable(self, guild: discord.Guild) -> None:
        self.router.bookmarks.server_lost(guild)

    @commands.Cog.listener()
    async def on_message(self, message: discord.Message) -> None:
        self.sender.readers.saw(message)
        self.sender.departures.saw(message)
        if may_be_a_players(message, self.bot.application_id):
            self.sender.typist.hurry(message.channel.id)
        if taken := await self.router.arrived(message):
            await self.router.responses.follow_up(message.channel.id, taken)
        else:
            await self.router.responses.pointers.point(message)

    @commands.Cog.listener()
    async def on_interaction(self, interaction: discord.Interaction) -> None:
        self.sender.typist.hurry(interaction.channel_id or 0)

    @commands.Cog.listener()
    async def on_raw_reaction_add(self, event: discord.RawReactionActionEvent) -> None:
        actor = Actor(realm_of(event.guild_id, event.user_id), event.user_id, "")
        async with self.order.at(event.channel_id):
            with suppress(GreenroomError):  # it is not worth a notice
                await self.reactions.added(actor, event.message_id, _named(event.emoji))

    @commands.Cog.listener()
    async def on_raw_reaction_remove(self, event: discord.RawReactionActionEvent) -> None:
        await self._unreacted(event.channel_id, event.message_id, event.user_id, event.emoji)

    @commands.Cog.listener()
    async def on_raw_reaction_clear_emoji(self, event: discord.RawReactionClearEmojiEvent) -> None:
        await self._unreacted(event.channel_id, event.message_id, None, event.emoji)

    @commands.Cog.listener()
    async def on_raw_reaction_clear(self, event: discord.RawReactionClearEvent) -> None:
        await self._unreacted(event.channel_id, event.message_id, None, None)

    @commands.Cog.listener()
    async def on_raw_typing(self, event: discord.RawTypingEvent) -> None:
        typist = Actor(realm_of(event.guild_id, event.user_id), event.user_id, "")
        self.engine.reply.recall_prefetch.expect(typist.realm, event.channel_id)
        async with self.order.at(event.channel_id):
            await self.engine.stories.pauses.typing(typist, event.channel_id)

    @commands.Cog.listener()
    async def on_raw_message_edit(self, event: discord.RawMessageUpdateEvent) -> None:
        self.sender.readers.saw(event.message)
        if may_be_a_players(event.message, self.bot.application_id):
            place_id, arrived = event.channel_id, time.time()
            async with self.order.at(place_id):
                edit = self.intake.edit(event.message, arrived)
                await self.router.corrected(place_id, event.message_id, edit)

    @commands.Cog.listener()
    async def on_raw_message_delete(self, event: discord.RawMessageDeleteEvent) -> None:
        await self._deleted(event.channel_id, [event.message_id])

    @commands.Cog.listener()
    async def on_raw_bulk_message_delete(self, event: discord.RawBulkMessageDeleteEvent) -> None:
        await self._deleted(event.channel_id, event.message_ids)

    @commands.Cog.listener()
    async def on_partial_reply_deleted(self, place_id: int, partial_reply: SentMessage) -> None:
        """Discord's own event may have been missed, or have come before the reply's record."""
        await self._deleted(place_id, [partial_reply.message_id])

    @commands.Cog.listener()
    async def on_raw_thread_delete(self, event: discord.RawThreadDeleteEvent) -> None:
        await self.engine.stories.manager.place_gone(server_realm(event.guild_id), event.thread_id)

    @commands.Cog.listener()
    async def on_voice_state_update(self, member: discord.Member, *_: discord.VoiceState) -> None:
        self.engine.calls.people_moved(server_realm(member.guild.id))

    async def _unreacted(
        self,
        place_id: int,
        message_id: int,
        user_id: int | None,
        emoji: discord.PartialEmoji | None,
    ) -> None:
        async with self.order.at(place_id):
            with suppress(GreenroomError):
                await self.reactions.removed(message_id, user_id, _named(emoji) if emoji else None)

    async def _deleted(self, place_id: int, message_ids: Iterable[int]) -> None:
        message_ids = [each for each in message_ids if not self.sender.removed(each)]
        for message_id in message_ids:
            self.sender.note_deletion(message_id)
            self.intake.deletion_coming(message_id)
        async with self.order.at(place_id):
            for message_id in message_ids:
                deletion = self.intake.deleted(place_id, message_id)
                await self.router.corrected(place_id, message_id, deletion)


def _named(emoji: discord.PartialEmoji) -> str:
    return f":{emoji.name or 'emoji'}:" if emoji.id else emoji.name


class ServerListeners(commands.Cog):
    """The bot's comings and goings, which decide how long a server's data is kept."""

    def __init__(self, bot: BaseClient) -> None:
        self.bot = bot
        self.retention = bot.engine.privacy.retention

    @commands.Cog.listener()
    async def on_ready(self) -> None:
        # Discord lists a server that is in an outage too.
        await self.retention.roll_call({server_realm(guild.id) for guild in self.bot.guilds})

    @commands.Cog.listener()
    async def on_guild_join(self, guild: discord.Guild) -> None:
        await self.retention.invited_to(server_realm(guild.id))

    @commands.Cog.listener()
    async def on_guild_remove(self, guild: discord.Guild) -> None:
        await self.retention.removed_from(server_realm(guild.id))


async def setup(bot: BaseClient) -> None:
    await bot.add_cog(MessageListeners(bot))
    await bot.add_cog(ServerListeners(bot))
