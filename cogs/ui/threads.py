"""Opening a story's thread, and letting people into it."""

import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Final, Literal

import discord
from discord import app_commands

from bot.domain.names import listed
from bot.domain.realms import Place
from bot.errors import DeliveryError, NotAllowed, Refusal, StorageError
from bot.store import timelines
from cogs.outbound.channels import PlaceOrder
from cogs.outbound.refusals import Code, explained
from cogs.ui.context import actor_of, engine_of, place_of
from cogs.ui.permissions import missing_permissions, permission_name
from cogs.ui.text import NO_MENTIONS, clip, plain

log = logging.getLogger(__name__)

ARCHIVE_MINUTES: Final = 4320
PLAIN_TITLE = "A story"
NOTICES_SEARCHED = 20

ThreadHome = discord.TextChannel | discord.ForumChannel

_adding = PlaceOrder()


@asynccontextmanager
async def new_place(
    interaction: discord.Interaction, title: str, *, private: bool
) -> AsyncIterator[Place]:
    """A new thread beside the interaction, or the DM itself. Put the story there in the block.

    If the block fails before that, the thread is discarded.
    """
    channel = interaction.channel
    limits = engine_of(interaction).budgets.story_limits
    if isinstance(channel, discord.DMChannel):
        await limits.new_thread(actor_of(interaction))
        yield place_of(channel)
        return
    home = await _home_for(interaction, private)
    await limits.new_thread(actor_of(interaction))
    tags = channel.applied_tags if isinstance(channel, discord.Thread) else []
    with explained(lambda: missing_permissions(interaction.app_permissions)):
        thread = await create_thread(home, title, private=private, tags=tags)
    try:
        await add_first_member(thread, interaction.user)
        yield place_of(thread)
    except Exception:
        with suppress(StorageError):
            realm = actor_of(interaction).realm
            if not await engine_of(interaction).db.reading(timelines.at_place, realm, thread.id):
                await discard_thread(thread)
        raise


async def _home_for(interaction: discord.Interaction, private: bool) -> ThreadHome:
    channel = interaction.channel
    home = channel.parent if isinstance(channel, discord.Thread) else channel
    if not isinstance(home, ThreadHome):
        raise Refusal(
            "Stories are played in threads, and this channel has none. Try a text channel."
        )
    if missing_permissions(interaction.permissions, "send_messages_in_threads"):
        raise NotAllowed("You may not write in threads here. Try another channel, or a DM to me.")
    allowed = await engine_of(interaction).stories.bindings.open_channels(actor_of(interaction))
    if allowed and home.id not in allowed:
        names = [f"#{c.name}" for c in map(home.guild.get_channel, allowed) if c]
        where = (
            f"Try {listed(names, 'or')}." if names else "Ask an admin to see to /admin settings."
        )
        raise NotAllowed(f"Stories are not played in this channel. {where}")
    if private and not has_private_threads(home):
        raise Refusal("This channel has no private threads. Try a text channel, or a DM to me.")
    _require_own_right(interaction, home, private)

    needed = ["view_channel", "send_messages_in_threads", right_to_open(home, private)]
    held = _in_home(home, home.guild.me, interaction.app_permissions)
    if lacking := [flag for flag in needed if missing_permissions(held, flag)]:
        raise app_commands.BotMissingPermissions(lacking)
    return home


def may_open_private(interaction: discord.Interaction) -> bool:
    channel = interaction.channel
    home = channel.parent if isinstance(channel, discord.Thread) else channel
    held = (interaction.permissions, interaction.app_permissions)
    return (
        isinstance(home, ThreadHome)
        and has_private_threads(home)
        and not any(missing_permissions(each, "create_private_threads") for each in held)
    )


def _require_own_right(interaction: discord.Interaction, home: ThreadHome, private: bool) -> None:
    """The bot opens a thread only for someone who could open it themselves."""
    held = _in_home(home, interaction.user, interaction.permissions)
    if not missing_permissions(held, right := right_to_open(home, private)):
        return
    name = "Create Posts" if isinstance(home, discord.ForumChannel) else permission_name(right)
    instead = "another channel, or a DM to me"
    if not private and has_private_threads(home) and held.create_private_threads:
        instead = f"/play with private:True, {instead}"
    raise NotAllowed(
        f"A story opens a thread, and you lack the {name} permission here. "
        f"Ask a server admin for it, or try {instead}."
    )


def _in_home(home: ThreadHome, who: object, here: discord.Permissions) -> discord.Permissions:
    """In a forum a command comes from a post, where Send Messages means nothing."""
    if isinstance(home, discord.ForumChannel) and isinstance(who, discord.Member):
        return home.permissions_for(who)
    return here


def has_private_threads(home: ThreadHome) -> bool:
    return home.type is discord.ChannelType.text


def right_to_open(home: ThreadHome, private: bool) -> str:
    if isinstance(home, discord.ForumChannel):
        return "send_messages"
    return "create_private_threads" if private else "create_public_threads"


async def create_thread(
    home: ThreadHome, title: str, *, private: bool, tags: Sequence[discord.ForumTag] = ()
) -> discord.Thread:
    """`tags` are preferred, where a forum requires one."""
    try:
        return await _create(home, clip(title, 100), private, tags)
    except discord.HTTPException as error:
        if error.code not in (Code.TITLE_BLOCKED_BY_AUTOMOD, Code.BLOCKED_BY_AUTOMOD):
            raise
    return await _create(home, PLAIN_TITLE, private, tags)


async def _create(
    home: ThreadHome, name: str, private: bool, tags: Sequence[discord.ForumTag]
) -> discord.Thread:
    if isinstance(home, discord.ForumChannel):
        free = [tag for tag in (*tags, *home.available_tags) if not tag.moderated]
        post = await home.create_thread(
            name=name,
            content=f"A story: {plain(name)}",
            auto_archive_duration=ARCHIVE_MINUTES,
            allowed_mentions=NO_MENTIONS,
            applied_tags=free[:1] if home.flags.require_tag else [],
        )
        return post.thread
    kind = discord.ChannelType.private_thread if private else discord.ChannelType.public_thread
    return await home.create_thread(name=name, type=kind, auto_archive_duration=ARCHIVE_MINUTES)


async def add_first_member(thread: discord.Thread, user: discord.abc.Snowflake) -> bool:
    """Returns whether a private thread could then be closed to its members' own invitations.

    In that order, since Discord may let only a moderator add anyone to a closed thread.
    """
    with explained(list):
        await thread.add_user(user)
        return thread.is_private() and await _set_invitable(thread, False)


async def add_member(thread: discord.Thread, user: discord.abc.Snowflake) -> None:
    with explained(lambda: ["Manage Threads"]):
        async with _adding.at(thread.id):
            try:
                await thread.add_user(user)
            except discord.Forbidden:
                closed = thread.is_private() and not thread.invitable
                if not (closed and await _set_invitable(thread, True)):
                    raise
                try:
                    await thread.add_user(user)
                finally:
                    await _set_invitable(thread, False)


async def _set_invitable(thread: discord.Thread, invitable: bool) -> bool:
    """Discord does not say whether a thread's creator may, without Manage Threads."""
    try:
        await thread.edit(invitable=invitable)
    except discord.Forbidden:
        return False
    return True


async def discard_thread(thread: discord.Thread) -> Literal["deleted", "archived", "left"]:
    """Without Manage Threads it can only be archived."""
    outcome: Literal["deleted", "archived", "left"] = "left"
    try:
        with explained(list):
            try:
                await thread.delete()
                outcome = "deleted"
            except discord.Forbidden:
                await thread.edit(archived=True)
                outcome = "archived"
            await _delete_announcement(thread)
    except DeliveryError as error:
        log.warning("Thread %d was not tidied away. %s", thread.id, error)
    return outcome


async def _delete_announcement(thread: discord.Thread) -> None:
    """Discord's own "started a thread" line, which outlives the thread."""
    if isinstance(home := thread.parent, discord.TextChannel) and not thread.is_private():
        async for message in home.history(limit=NOTICES_SEARCHED):
            announces = message.type is discord.MessageType.thread_created
            if announces and message.reference and message.reference.channel_id == thread.id:
                await message.delete()
