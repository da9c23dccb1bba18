"""Sending, editing and deleting one message, with every quirk of webhooks kept in one place."""

import asyncio
import io
import re
import zlib
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal, cast

import aiohttp
import discord
from cachetools import TTLCache
from discord import Webhook
from discord.utils import MISSING

from bot.domain.message_splitting import message_length
from bot.domain.unofficial import without_links
from bot.errors import DeliveryError, Outage
from cogs.outbound.channels import DiscordPlace
from cogs.outbound.discordpy_hooks import InDoubt, webhook_request
from cogs.outbound.refusals import TOO_LARGE, UNREACHABLE, Code
from cogs.outbound.webhooks import Webhooks
from cogs.ui.text import MESSAGE_LIMIT, NO_MENTIONS, clip, plain

NAME_LIMIT = 80
AVATAR_URL_LIMIT = 2048
DESCRIPTION_LIMIT = 1024
HAIR_SPACE = "\u200a"

ATTEMPTS = 3
SETTLE_SECONDS = 0.5  # For a post in doubt to reach the history; longer at each attempt.
HISTORY_SEARCHED = 50
REMEMBERED, REMEMBERED_SECONDS = 10_000, 3600

_RESERVED = re.compile(r"d(?=iscord)|c(?=lyde)|e(?=veryone)|\bh(?=ere\b)|`(?=``)", re.IGNORECASE)
_ADDRESS = re.compile(r"https?://\S+")
_WEBHOOK_GONE = (Code.UNKNOWN_WEBHOOK, Code.INVALID_WEBHOOK_TOKEN)


@dataclass(frozen=True)
class Identity:
    """The name and picture that a message appears under."""

    name: str
    avatar_url: str | None = None
    # Where there is no webhook: in a box, as text under the name, or as text alone.
    form: Literal["embed", "named", "bare"] = "embed"
    links: bool = True  # whether it may post any

    def allowed(self, text: str) -> str:
        return text if self.links else without_links(text)


@dataclass(frozen=True)
class SentMessage:
    """A message of ours. With no webhook, the bot sent it as itself."""

    message_id: int
    webhook_id: int | None = None


@dataclass(frozen=True)
class Upload:
    filename: str
    data: bytes = field(repr=False)
    description: str = ""  # its alt text


class MessageRequests:
    def __init__(self, webhooks: Webhooks) -> None:
        self._webhooks = webhooks
        self._recent: deque[int] = deque(maxlen=1000)
        # Messages that the bot has tried to delete, and whether each is known to be gone.
        self.deleted: TTLCache[int, bool] = TTLCache(REMEMBERED, REMEMBERED_SECONDS)
        # Messages that somebody else has deleted.
        self.deleted_by_others: TTLCache[int, bool] = TTLCache(REMEMBERED, REMEMBERED_SECONDS)
        # Places where a post may have made a message that nobody knows of.
        self.doubts: TTLCache[int, bool] = TTLCache(REMEMBERED, REMEMBERED_SECONDS)

    def room(self, place: DiscordPlace, identity: Identity) -> int:
        """The most text that fits in one message, however it ends up being sent."""
        heading = _as_bot(place, identity, "")["content"] or ""
        return MESSAGE_LIMIT - message_length(heading)

    async def webhook_for(self, place: DiscordPlace, lane: int) -> int | None:
        """It makes the webhook if need be, so call it while the model is still thinking."""
        place.require()
        with place.explaining():
            webhook = await self._webhooks.for_posting(place, lane)
        return webhook.id if webhook else None

    async def send(
        self,
        place: DiscordPlace,
        identity: Identity,
        text: str,
        view: discord.ui.View | None,
        upload: Upload | None = None,
        lane: int = 0,
    ) -> SentMessage:
        text = identity.allowed(text)
        # A webhook could post regardless, but an admin has said no.
        place.require(*(["attach_files"] if upload else []))
        if upload and len(upload.data) > place.upload_limit:
            raise DeliveryError(TOO_LARGE)
        with place.explaining():
            if sent := await self._send_by_webhook(place, identity, text, view, upload, lane):
                return sent
            try:
                message = await place.channel.send(
                    **_as_bot(place, identity, text),
                    view=view or MISSING,
                    file=_file(upload),
                    allowed_mentions=NO_MENTIONS,
                    suppress_embeds=identity.form != "embed",
                )
            except (discord.DiscordServerError, aiohttp.ClientError, OSError):
                self.doubts[place.channel.id] = True
                raise
            return SentMessage(message.id)

    async def edit(
        self,
        place: DiscordPlace,
        sent: SentMessage,
        identity: Identity,
        text: str,
        view: discord.ui.View | None,
    ) -> bool:
        """Returns False if the message is gone, or can no longer be edited."""
        text = identity.allowed(text)
        body = {"content": text} if sent.webhook_id else _as_bot(place, identity, text)
        return await self._edit(place, sent, **body, view=view)

    async def set_view(
        self, place: DiscordPlace, sent: SentMessage, view: discord.ui.View | None
    ) -> bool:
        return await self._edit(place, sent, view=view)

    async def delete(self, place: DiscordPlace, sent: SentMessage) -> bool:
        """Returns whether the message is now gone."""
        if sent.message_id in self.deleted_by_others:
            return True
        if self.deleted.setdefault(sent.message_id, False):
            return True
        gone = self.deleted[sent.message_id] = await self._delete(place, sent)
        return gone

    async def _delete(self, place: DiscordPlace, sent: SentMessage) -> bool:
        with place.explaining():
            try:
                if await self._through_webhook(place, sent, Webhook.delete_message):
                    return True
                if sent.webhook_id and not place.permissions.manage_messages:
                    return False
                await place.awake(place.channel.get_partial_message(sent.message_id).delete)
            except discord.NotFound:
                pass
            return True

    async def _send_by_webhook(
        self,
        place: DiscordPlace,
        identity: Identity,
        text: str,
        view: discord.ui.View | None,
        upload: Upload | None,
        lane: int,
    ) -> SentMessage | None:
        """Returns None where the bot has to speak for the character instead."""
        for username in _usernames(identity):
            try:
                with webhook_request():
                    altered = Identity(username, _avatar_url(identity))
                    return await self._execute(place, altered, text, view, upload, lane)
            except discord.HTTPException as error:
                if error.code != Code.INVALID_FORM:
                    raise
        return None

    async def _execute(
        self,
        place: DiscordPlace,
        identity: Identity,
        text: str,
        view: discord.ui.View | None,
        upload: Upload | None,
        lane: int,
    ) -> SentMessage | None:
        newest_before = getattr(place.channel, "last_message_id", None) or 0
        for attempt in range(1, ATTEMPTS + 1):
            webhook = await self._webhooks.for_posting(place, lane)
            if webhook is None:
                return None
            try:
                message = await webhook.send(
                    text,
                    username=identity.name,
                    avatar_url=identity.avatar_url,
                    thread=place.thread,
                    view=view or MISSING,
                    file=_file(upload),
                    allowed_mentions=NO_MENTIONS,
                    suppress_embeds=True,  # A preview would fetch any address a model writes.
                    wait=True,
                )
            except InDoubt:
                self.doubts[place.channel.id] = True
                await asyncio.sleep(SETTLE_SECONDS * attempt)
                if sent := await self._find(place, webhook, text, newest_before):
                    if view:  # discord.py listens only to the views it knows it has sent.
                        await self.set_view(place, sent, view)
                    return sent
            except discord.HTTPException as error:
                # An unknown thread may mean that an admin moved the webhook to another channel.
                maybe_moved = error.code == Code.UNKNOWN_CHANNEL and attempt == 1
                if error.code not in _WEBHOOK_GONE and not maybe_moved:
                    raise
                self._webhooks.forget(place, webhook)
            else:
                if message.channel.id == place.channel.id:
                    return self._record(message, webhook)
                self._webhooks.forget(place, webhook)
                await message.delete()
        raise Outage(UNREACHABLE)

    async def _find(
        self, place: DiscordPlace, webhook: Webhook, text: str, newest_before: int
    ) -> SentMessage | None:
        """The message that a post in doubt made, if it made one."""
        if not place.permissions.read_message_history:
            raise DeliveryError(UNREACHABLE)  # With no way to look, a second try could double it.
        async for message in place.channel.history(limit=HISTORY_SEARCHED):
            is_new = message.id > newest_before and message.id not in self._recent
            if is_new and message.webhook_id == webhook.id and message.content == text.strip():
                return self._record(message, webhook)
        return None

    def _record(self, message: discord.Message, webhook: Webhook) -> SentMessage:
        self._recent.append(message.id)
        return SentMessage(message.id, webhook.id)

    async def _edit(self, place: DiscordPlace, sent: SentMessage, **changes: Any) -> bool:
        changes["allowed_mentions"] = NO_MENTIONS  # Discord does not remember it between edits.
        with place.explaining():
            try:
                if sent.webhook_id:
                    return await self._through_webhook(place, sent, Webhook.edit_message, **changes)
                message = place.channel.get_partial_message(sent.message_id)
                await place.awake(partial(message.edit, **changes))
            except discord.HTTPException as error:
                if error.code not in (Code.UNKNOWN_MESSAGE, Code.TOO_MANY_OLD_EDITS):
                    raise
                if error.code == Code.UNKNOWN_MESSAGE and sent.message_id not in self.deleted:
                    self.deleted_by_others[sent.message_id] = True
                return False
            return True

    async def _through_webhook(
        self,
        place: DiscordPlace,
        sent: SentMessage,
        action: Callable[..., Awaitable[object]],
        **changes: Any,
    ) -> bool:
        """Edit or delete by the webhook that made the message. False if we no longer have it."""
        webhook = sent.webhook_id and await self._webhooks.by_id(place, sent.webhook_id)
        if not webhook:
            return False
        try:
            with webhook_request():
                await place.awake(
                    partial(action, webhook, sent.message_id, thread=place.thread, **changes)
                )
        except discord.HTTPException as error:
            if error.code not in _WEBHOOK_GONE:
                raise
            self._webhooks.forget(place, webhook)
            return False
        return True


# How a character appears: as a webhook's name and picture, as an embed, or as plain text.


def _usernames(identity: Identity) -> tuple[str, str]:
    """Names to try in order. Some of Discord's rules are unpublished, hence the second."""
    name = _tidy_name(identity)
    altered = _RESERVED.sub(lambda match: match[0] + HAIR_SPACE, name)
    return clip(altered, NAME_LIMIT), clip(HAIR_SPACE.join(name), NAME_LIMIT)


def _avatar_url(identity: Identity) -> str:
    """Never empty: a message without a picture may borrow the last speaker's."""
    url = identity.avatar_url or ""
    if len(url) <= AVATAR_URL_LIMIT and _ADDRESS.fullmatch(url):
        return url
    stock = zlib.crc32(identity.name.encode(errors="replace")) % len(discord.DefaultAvatar)
    return f"https://cdn.discordapp.com/embed/avatars/{stock}.png"


def _as_embed(identity: Identity, text: str) -> discord.Embed:
    return discord.Embed(description=text).set_author(
        name=_tidy_name(identity), icon_url=_avatar_url(identity)
    )


def _as_text(identity: Identity, text: str) -> str:
    return f"**{plain(_tidy_name(identity))}**\n{text}"


def _as_bot(place: DiscordPlace, identity: Identity, text: str) -> dict[str, Any]:
    if identity.form == "bare":
        return {"content": text, "embed": None}
    if identity.form == "embed" and place.permissions.embed_links:
        return {"content": None, "embed": _as_embed(identity, text)}
    return {"content": _as_text(identity, text), "embed": None}


def flatten_embed(embed: discord.Embed) -> str:
    """An embed's words, for a channel where the bot may not embed."""
    lines = [
        embed.author.name and f"**{plain(embed.author.name)}**",
        embed.title and f"**{embed.title}**",
        embed.description,
        *(f"**{field.name}**\n{field.value}" for field in embed.fields),
        embed.footer.text and f"-# {plain(embed.footer.text)}",
    ]
    return "\n".join(line for line in lines if line)


def _tidy_name(identity: Identity) -> str:
    return clip(" ".join(identity.name.split()), NAME_LIMIT) or "Character"


def _file(upload: Upload | None) -> discord.File:
    """A file can be sent only once, so each attempt needs its own."""
    if upload is None:
        return cast(discord.File, MISSING)
    description = clip(upload.description, DESCRIPTION_LIMIT) or None
    return discord.File(io.BytesIO(upload.data), upload.filename, description=description)
