"""Works out what happened in a place while the bot was not listening, from one page of history."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

import discord

from bot.store import inbox, messages
from bot.store.bookmarks import Bookmark
from bot.store.inbox import Letter
from cogs.client import Greenroom
from cogs.inbound.catch_up_bookmarks import DAY, first_id_at
from cogs.inbound.proxies import PROXY_BOTS, REPOST_WITHIN, may_be_a_players
from cogs.outbound.channels_failures import explained
from cogs.ui.context import author_of

MOST_MESSAGES = 100  # which is one request
OLDEST = DAY


@dataclass
class Missed:
    new: list[discord.Message] = field(default_factory=list)
    edited: list[discord.Message] = field(default_factory=list)
    deleted: list[int] = field(default_factory=list)
    read_to: int = 0
    left_out: bool = False  # some were too old, or too many
    unclaimed: bool = False  # a proxy bot's repost, whose original is gone


async def missed_in(bot: Greenroom, bookmark: Bookmark, read_to: int, before: int | None) -> Missed:
    """`before` is a message that is waiting its turn. May raise DeliveryError."""
    kind, _, number = bookmark.realm.partition(":")
    guild_id = int(number) if kind == "server" else None
    place = bot.get_partial_messageable(bookmark.place_id, guild_id=guild_id)
    listed = getattr(bot.get_channel(place.id), "last_message_id", None) or 0
    with explained(lambda: ["Read Message History"]):
        limit = discord.Object(before) if before else None
        page = [each async for each in place.history(limit=MOST_MESSAGES, before=limit)][::-1]
    # The last message may have been deleted, and would then seem new at every start.
    missed = Missed(read_to=before - 1 if before else max([listed, *(each.id for each in page)]))
    if not page:
        return missed

    theirs = [each for each in page if may_be_a_players(each, bot.application_id)]
    since = first_id_at(bookmark.since)
    async with bot.engine.db.read() as tx:
        known = {each.id for each in theirs if await inbox.get(tx, each.id)}
        span = (bookmark.timeline_id, max(page[0].id, since), page[-1].id)
        letters, shown = await inbox.between(tx, *span), await messages.between(tx, *span)
    last_read = discord.utils.snowflake_time(read_to)
    missed.edited = [m for m in theirs if m.id in known and m.edited_at and m.edited_at > last_read]
    unread = [each for each in theirs if each.id > read_to and each.id not in known]
    gone = [each for each in letters if _is_gone(each, page)]
    missed.deleted = [each.shown_by for each in gone if not _followed(each.message_id, unread)]
    missed.deleted += sorted({each.message_id for each in shown} - {each.id for each in page})
    originals = [each.id for each in theirs if not each.webhook_id]
    originals += [each.message_id for each in gone]
    missed.unclaimed = any(
        each.application_id in PROXY_BOTS and not any(_followed(o, [each]) for o in originals)
        for each in unread
    )

    oldest = first_id_at(time.time() - OLDEST)
    missed.new = await _with_members(bot, [each for each in unread if each.id > oldest])
    overflows = len(page) == MOST_MESSAGES and page[0].id > read_to
    missed.left_out = overflows or any(each.id <= oldest for each in unread)
    return missed


def _is_gone(letter: Letter, page: Sequence[discord.Message]) -> bool:
    return not any(each.id in (letter.message_id, letter.repost_id) for each in page)


def _followed(message_id: int, messages: Sequence[discord.Message]) -> bool:
    """Whether one of them may be a proxy bot's repost of that message."""
    sent = discord.utils.snowflake_time(message_id)
    return any(
        each.webhook_id and 0 <= (each.created_at - sent).total_seconds() <= REPOST_WITHIN
        for each in messages
    )


async def _with_members(bot: Greenroom, messages: list[discord.Message]) -> list[discord.Message]:
    """History gives no roles and no nicknames. Those who have left the server are dropped."""
    members: dict[int, discord.User | discord.Member | None] = {}
    for message in messages:
        if not message.webhook_id:
            if message.author.id not in members:
                members[message.author.id] = await _member(bot, message)
            message.author = members[message.author.id] or message.author
    return [each for each in messages if each.webhook_id or members[each.author.id]]


async def _member(bot: Greenroom, message: discord.Message) -> discord.User | discord.Member | None:
    table = await bot.engine.hearing.table(author_of(message), message.channel.id)
    if message.guild is None or not (table and table.listens):
        return message.author
    with explained(list):
        try:
            return await message.guild.fetch_member(message.author.id)
        except discord.NotFound:
            return None
