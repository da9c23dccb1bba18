"""`greenroom doctor --channel`: a story's work in a real channel, through the bot's own code.

It has a session of its own, which takes no messages and answers no commands, and it opens no
database. So it can run beside the bot.
"""

import asyncio
import re
from collections.abc import AsyncIterator, Iterator
from contextlib import (
    AbstractContextManager,
    AsyncExitStack,
    asynccontextmanager,
    contextmanager,
    suppress,
)
from dataclasses import dataclass, field
from typing import Protocol

import discord

from bot.engine.surface import Speaker
from bot.errors import DeliveryError, SetupError
from bot.formats.images import placeholder
from bot.settings import Settings
from cogs.gateway import run_client
from cogs.outbound.avatars import PORTRAIT_FILE, post_title_card
from cogs.outbound.discordpy_hooks import hush_voice_warnings, pacing_trace
from cogs.outbound.rate_limits import Scheduler
from cogs.outbound.refusals import explained
from cogs.outbound.requests import Identity, SentMessage, Upload
from cogs.outbound.sender import MessageSender
from cogs.outbound.webhooks import CHECK_WEBHOOK_NAME
from cogs.ui import threads
from cogs.ui.permissions import invite_url, missing_permissions, permission_remedy
from cogs.ui.text import NO_MENTIONS
from cogs.ui.views import Action, row

TITLE = "Greenroom check"
SPEAKER = Speaker(TITLE, "Whoever runs the bot is trying this channel.", None)
LOADING_SECONDS = 60
FIND_THE_ID = (
    "In Discord, switch on Developer Mode under Settings, Advanced. "
    "Then right-click the channel and choose Copy Channel ID."
)
NO_THREADS = "Stories are played in threads, and that has none. Give a text channel or a forum."

_ID = re.compile(r"(?:<#|https://[\w.]+/channels/\d+/)?(\d{15,20})>?/?", re.ASCII)


class CheckReport(Protocol):
    def on(self, subject: str) -> AbstractContextManager[None]:
        """Reports a SetupError from the block, and goes on."""

    def ok(self, text: str) -> None: ...

    def note(self, text: str) -> None: ...


async def check_channel(settings: Settings, typed: str, report: CheckReport) -> None:
    with _step(report, "Channel"):
        if not (found := _ID.fullmatch(typed.strip())):
            raise SetupError(f"--channel takes a channel's ID or its link. {FIND_THE_ID}")
        async with _connected(settings, int(found[1])) as client:
            home = client.home()
            report.ok(f"#{home.name}, in {home.guild.name}")
            await _Check(client, home, report).run(await _someone_in(client, home))


@contextmanager
def _step(report: CheckReport, subject: str) -> Iterator[None]:
    with report.on(subject):
        try:
            with explained(list):
                yield
        except DeliveryError as error:
            raise SetupError(str(error)) from None


class _Client(discord.Client):
    def __init__(self, settings: Settings, channel_id: int) -> None:
        hush_voice_warnings()
        scheduler = Scheduler()
        super().__init__(
            intents=discord.Intents(guilds=True),
            allowed_mentions=NO_MENTIONS,
            shard_count=settings.shard_count,
            http_trace=pacing_trace(scheduler),
        )
        self.sender = MessageSender(self, scheduler, CHECK_WEBHOOK_NAME)
        self.loaded = asyncio.Event()
        self._channel_id, self._guild_id = channel_id, 0

    async def setup_hook(self) -> None:
        try:
            channel = await self.fetch_channel(self._channel_id)
        except discord.Forbidden:
            raise SetupError(
                "The bot cannot see that channel. A server admin can allow it View Channel "
                f"there, or invite it to the server: {invite_url(self.application_id or 0)}"
            ) from None
        except discord.HTTPException as error:
            if error.status not in (400, 404):
                raise
            raise SetupError(f"Discord has no channel with that ID. {FIND_THE_ID}") from None
        if isinstance(channel, discord.Thread):
            self._channel_id = channel.parent_id
        elif not isinstance(channel, threads.ThreadHome):
            raise SetupError(NO_THREADS)
        self._guild_id = channel.guild.id
        if self.shard_count:
            self.shard_id = (self._guild_id >> 22) % self.shard_count

    async def on_guild_available(self, guild: discord.Guild) -> None:
        if guild.id == self._guild_id:
            self.loaded.set()

    def home(self) -> threads.ThreadHome:
        if not isinstance(home := self.get_channel(self._channel_id), threads.ThreadHome):
            raise SetupError(NO_THREADS)
        return home


@asynccontextmanager
async def _connected(settings: Settings, channel_id: int) -> AsyncIterator[_Client]:
    client, stop = _Client(settings, channel_id), asyncio.Event()
    running = asyncio.create_task(run_client(client, settings, stop))
    loading = asyncio.create_task(client.loaded.wait())
    try:
        await asyncio.wait(
            [running, loading], timeout=LOADING_SECONDS, return_when=asyncio.FIRST_COMPLETED
        )
        if not loading.done():
            raise SetupError(
                "Discord did not send that channel's server. "
                "See https://discordstatus.com, and try again."
            )
        yield client
    finally:
        loading.cancel()
        stop.set()
        await running  # if it failed, its own error says more


async def _someone_in(client: _Client, home: threads.ThreadHome) -> discord.abc.Snowflake:
    """The bot's owner plays the part of a player, or else the server's owner does."""
    if (app := client.application) and (owner := app.team.owner if app.team else app.owner):
        try:
            member = await home.guild.fetch_member(owner.id)
        except discord.NotFound:
            pass
        else:
            if home.permissions_for(member).view_channel:
                return member
    return discord.Object(home.guild.owner_id or 0)


@dataclass
class _Check:
    client: _Client
    home: threads.ThreadHome
    report: CheckReport
    sent: dict[int, list[SentMessage]] = field(default_factory=dict)  # by thread

    async def run(self, player: discord.abc.Snowflake) -> None:
        self._permissions()
        async with AsyncExitStack() as tidying:
            tidying.push_async_callback(self._delete_webhook)
            await self._story(player, tidying, private=False)
            if threads.has_private_threads(self.home):
                await self._story(player, tidying, private=True)

    @property
    def _held(self) -> discord.Permissions:
        return self.home.permissions_for(self.home.guild.me)

    def _permissions(self) -> None:
        with _step(self.report, "Permissions"):
            missing = missing_permissions(self._held)
            if isinstance(self.home, discord.ForumChannel):
                missing = [name for name in missing if not name.startswith("Create")]
            if missing:
                raise SetupError(permission_remedy(missing))
            self.report.ok("the bot has all that a story needs")

    async def _story(
        self, player: discord.abc.Snowflake, tidying: AsyncExitStack, *, private: bool
    ) -> None:
        forum = isinstance(self.home, discord.ForumChannel)
        kind = "Forum post" if forum else "Private thread" if private else "Public thread"
        thread = None
        with _step(self.report, kind):
            needed = ("send_messages_in_threads", threads.right_to_open(self.home, private))
            if missing := missing_permissions(self._held, *needed):
                raise SetupError(permission_remedy(missing))
            thread = await threads.create_thread(self.home, TITLE, private=private)
            self.sent[thread.id] = []
            tidying.push_async_callback(self._discard, kind, thread)
            closed = await threads.add_first_member(thread, player)
            self.report.ok("opened, and a member added")
            if private and not closed:
                self.report.note(
                    "its members may add others. Allow the bot Manage Threads to prevent that."
                )
        if thread and private:
            await self._members(kind, thread, player)
        if thread:
            await self._posts(kind, thread)

    async def _members(
        self, kind: str, thread: discord.Thread, player: discord.abc.Snowflake
    ) -> None:
        with _step(self.report, f"{kind}, invitation"):
            await thread.remove_user(player)
            await threads.add_member(await self._afresh(thread), player)
            self.report.ok("a member can be added later")
        with _step(self.report, f"{kind}, readers"):
            readers = self.client.sender.readers
            if await readers.are_among(thread.id, []) or not await readers.are_among(
                thread.id, [player.id]
            ):
                raise SetupError(
                    "Discord's count of its members does not match those added, so private "
                    "stories may go without kept memories. If another bot joins every thread, "
                    "keep it out of this channel."
                )
            self.report.ok("the bot can tell who is in it")

    async def _afresh(self, thread: discord.Thread) -> discord.Thread:
        found = await self.client.fetch_channel(thread.id)
        return found if isinstance(found, discord.Thread) else thread

    async def _posts(self, kind: str, thread: discord.Thread) -> None:
        sender, sent, png = self.client.sender, self.sent[thread.id], placeholder()
        identity, reply = Identity(TITLE), []
        with _step(self.report, f"{kind}, title card"):
            card_id, urls = await post_title_card(sender, thread.id, SPEAKER, {PORTRAIT_FILE: png})
            sent.append(SentMessage(card_id))
            if PORTRAIT_FILE not in urls:
                remedy = permission_remedy(
                    missing_permissions(self._held, "attach_files", "embed_links")
                )
                raise SetupError(f"Characters will have no pictures. {remedy}")
            identity = Identity(TITLE, urls[PORTRAIT_FILE])
            self.report.ok("posted, with its picture")
        with _step(self.report, f"{kind}, webhook"):
            sent += (reply := await sender.post(thread.id, identity, "This is a character's post."))
            if reply[0].webhook_id is None:
                remedy = await sender.why_no_webhook(thread.id)
                raise SetupError(f"Characters will speak through embeds. {remedy}")
            self.report.ok("posted under a character's name")
            await self._avatar(thread, identity, reply[0])
        if reply:
            with _step(self.report, f"{kind}, edit"):
                buttons = row(Action("check").button(label="A button", disabled=True))
                edited = await sender.rewrite(thread.id, identity, reply, "It is edited.", buttons)
                sent += edited
                if edited != reply:
                    raise SetupError(
                        "The post could not be edited, so replies will not stream. "
                        "See whether another bot deletes posts or webhooks in this channel."
                    )
                self.report.ok("edited, and buttons added")
        with _step(self.report, f"{kind}, upload"):
            sent.append(await sender.upload(thread.id, identity, "", Upload("picture.png", png)))
            self.report.ok("a file was posted")

    async def _avatar(self, thread: discord.Thread, identity: Identity, sent: SentMessage) -> None:
        if not (identity.avatar_url and self._held.read_message_history):
            return
        if (await thread.fetch_message(sent.message_id)).author.avatar:
            self.report.ok("Discord took the title card's picture as its avatar")
        else:
            self.report.note(
                "Discord reports no avatar for it. It may still be fetching the picture: "
                "begin a story, and see whether the character has a face."
            )

    async def _discard(self, kind: str, thread: discord.Thread) -> None:
        with _step(self.report, f"{kind}, clean-up"):
            sent = dict.fromkeys(self.sent[thread.id])
            emptied = all([await self.client.sender.remove(thread.id, each) for each in sent])
            outcome = await threads.discard_thread(thread)
            if outcome == "deleted":
                self.report.ok("deleted")
            elif outcome == "archived" and emptied:
                self.report.note(
                    "archived, with its posts deleted. To delete a thread takes Manage Threads."
                )
            else:
                raise SetupError(f"It could not be removed. Delete it by hand: {thread.jump_url}")

    async def _delete_webhook(self) -> None:
        """Only one that a check made. The bot leaves those alone, so no story depends on it."""
        with _step(self.report, "Webhook, clean-up"), suppress(discord.Forbidden):  # none was made
            for webhook in await self.home.webhooks() if self._held.manage_webhooks else ():
                if webhook.name == CHECK_WEBHOOK_NAME and webhook.user == self.client.user:
                    await webhook.delete()
                    self.report.ok("deleted")
