"""A Discord message, with all that it carries, as the engine takes it."""

import asyncio
import codecs
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

import aiohttp
import discord

from bot.domain.chatter import LONGEST_QUOTE, Line
from bot.domain.messages import Content
from bot.domain.turns import MAX_POST
from bot.engine.reply.intake import SceneNames
from bot.engine.voice.dictation import MOST_BYTES, VoiceMessage
from bot.errors import BadFile, Undownloadable
from bot.prompt.render import render
from cogs.ui.text import clip

LONG_POST = "message.txt"  # what Discord's client makes of text that is too long for a message
MAX_TEXT_BYTES = 4 * MAX_POST + 4  # the longest post at four bytes a character, and a BOM
MAX_PICTURE_BYTES = 25 * 1024 * 1024
MAX_FORWARDED = 2000
MAX_CAPTION = 300
# From a message's arrival, so that a run of slow downloads holds up a place for no longer.
DOWNLOAD_SECONDS = 20

_MARKUP = re.compile(
    r"<(?:(?P<sign>@[!&]?|#)(?P<id>\d{1,20})"
    r"|a?(?P<emoji>:\w{1,32}:)\d{1,20}"
    r"|t:(?P<seconds>-?\d{1,13})(?::(?P<style>[a-zA-Z]))?"
    r"|(?P<command>/[\w -]{1,100}):\d{1,20})>"
)
_DATE, _TIME = "%d %B %Y", "%H:%M UTC"
_STYLES = {"d": _DATE, "D": _DATE, "t": _TIME, "T": _TIME}


async def long_text(message: discord.Message, arrived: float) -> str:
    file = next((each for each in message.attachments if each.filename == LONG_POST), None)
    if file is None:
        return ""
    if file.size > MAX_TEXT_BYTES:
        raise BadFile(
            f"That file is too long: a post can have {MAX_POST:,} characters. Shorten it."
        )
    data = await _download(file, MAX_TEXT_BYTES, arrived)
    if data is None:
        raise Undownloadable(f"Your {LONG_POST} could not be fetched from Discord. Send it again.")
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return data.decode("utf-16" if wide else "utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        raise BadFile(f"That {LONG_POST} is not text. Save it as UTF-8, or paste it.") from None


def content_of(
    message: discord.Message, text: str, scene: SceneNames, bot_id: int, arrived: float
) -> Content:
    """`text` is what the player wrote. Pictures are fetched only if the engine asks for them."""
    people = {user.id: user.display_name for user in message.mentions}
    people |= {**scene.players, bot_id: scene.character}
    words = partial(_readable, people=people, guild=message.guild)

    forwards = message.message_snapshots
    files = _files(message)
    pictures = list(filter(_is_picture, files))
    stickers = [*message.stickers, *(each for forward in forwards for each in forward.stickers)]
    enclosed = render(
        "enclosed",
        forwarded=[clip(words(t), MAX_FORWARDED) for t in map(_forwarded_text, forwards) if t],
        stickers=[each.name for each in stickers],
        pictures=[clip(each.description or "", MAX_CAPTION) for each in pictures],
        files=[each.filename for each in files if each not in pictures],
    )
    downloads = {each.id: partial(_download, each, MAX_PICTURE_BYTES, arrived) for each in pictures}
    return Content(words(text), enclosed, downloads)


def quoted_line(
    message: discord.Message, author_id: int | None, scene: SceneNames, bot_id: int
) -> Line:
    """A message that is replied to, with its embeds' text. It may be anybody's."""
    embeds = [text for each in message.embeds for text in _embed_texts(each) if text]
    text = clip("\n".join([message.content, *embeds]), 2 * LONGEST_QUOTE)
    content = content_of(message, text, scene, bot_id, 0)
    pictures = {
        each.id: partial(_download_now, each, MAX_PICTURE_BYTES)
        for each in filter(_is_picture, _files(message))
    }
    name = scene.players.get(message.author.id, message.author.display_name)
    name += " (a bot)" if author_id is None else ""
    return Line(message.id, author_id, name, f"{content.text}\n{content.enclosed}", pictures)


def mentions_bot(message: discord.Message, bot_id: int) -> bool:
    """By typing its name, for which Discord offers its role too. A reply's ping does not count."""
    role = message.guild.self_role if message.guild else None
    return bot_id in message.raw_mentions or bool(role and role.id in message.raw_role_mentions)


def is_spoken(message: discord.Message) -> bool:
    return message.flags.voice and bool(message.attachments)


def voice_message(message: discord.Message) -> VoiceMessage:
    file = message.attachments[0]
    return VoiceMessage(file.size, file.duration or 0, partial(_download_now, file, MOST_BYTES))


def replied_to(message: discord.Message) -> int | None:
    is_reply = message.reference and not message.message_snapshots
    return message.reference.message_id if message.reference and is_reply else None


def _files(message: discord.Message) -> list[discord.Attachment]:
    own = [each for each in message.attachments if each.filename != LONG_POST]
    return own + [each for forward in message.message_snapshots for each in forward.attachments]


def _is_picture(file: discord.Attachment) -> bool:
    return (file.content_type or "").startswith("image/")


def _embed_texts(embed: discord.Embed) -> list[str | None]:
    fields = [f"{each.name}: {each.value}" for each in embed.fields]
    return [embed.author.name, embed.title, embed.description, *fields, embed.footer.text]


def _forwarded_text(forward: discord.MessageSnapshot) -> str:
    # Where a character has no webhook, its words are in an embed.
    return forward.content or "\n".join(filter(None, (e.description for e in forward.embeds)))


async def _download(file: discord.Attachment, limit: int, arrived: float) -> bytes | None:
    if file.size <= limit:
        with suppress(discord.HTTPException, aiohttp.ClientError, OSError):
            async with asyncio.timeout(arrived + DOWNLOAD_SECONDS - time.time()):
                return await file.read()
    return None


async def _download_now(file: discord.Attachment, limit: int) -> bytes | None:
    """Timed from its own start, for one that may first wait for the rate limit."""
    return await _download(file, limit, time.time())


def _readable(text: str, people: Mapping[int, str], guild: discord.Guild | None) -> str:
    """Discord's own markup as words that a character can read."""

    def words(found: re.Match[str]) -> str:
        if found["seconds"]:
            return _timestamp_in_words(int(found["seconds"]), found["style"])
        if not found["sign"]:
            return found["emoji"] or found["command"]
        target = int(found["id"])
        if found["sign"] == "#":
            channel = guild.get_channel_or_thread(target) if guild else None
            return f"#{channel.name}" if channel else "somewhere"
        if found["sign"] == "@&":
            role = guild.get_role(target) if guild else None
            bot_id = role and role.tags and role.tags.bot_id
            return people.get(bot_id or 0, role.name) if role else "someone"
        return people.get(target, "someone")

    return _MARKUP.sub(words, text)


def _timestamp_in_words(seconds: int, style: str | None) -> str:
    try:
        moment = datetime.fromtimestamp(seconds, UTC)
    except (OverflowError, OSError, ValueError):
        return "some time"
    return moment.strftime(_STYLES.get(style or "", f"{_DATE}, {_TIME}"))
