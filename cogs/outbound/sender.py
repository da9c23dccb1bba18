"""Posting, changing and removing what the bot says. Every failure is a DeliveryError."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, suppress
from functools import partial

import discord
from discord.utils import MISSING

from bot.domain.reactions import qualified
from bot.errors import DeliveryError, log_fault
from bot.tasks import Tasks
from cogs.outbound.channels import Channel, DiscordPlace, PlaceOrder, find_place
from cogs.outbound.departures import Departures
from cogs.outbound.rate_limits import RateRoute, Scheduler, Urgency, edit_route
from cogs.outbound.refusals import PlaceGone
from cogs.outbound.requests import Identity, MessageRequests, SentMessage, Upload, flatten_embed
from cogs.outbound.streaming import LiveReply, OnPost, ReplyMessages
from cogs.outbound.thread_readers import Readers
from cogs.outbound.typist import Typist
from cogs.outbound.webhooks import WEBHOOK_NAME, Webhooks
from cogs.ui.permissions import missing_permissions
from cogs.ui.text import MESSAGE_LIMIT, NO_MENTIONS, clip

log = logging.getLogger(__name__)

MAX_WAITING_REMOVALS = (
    1000  # past this, buttons stay; pressing one says that the story has moved on
)
REST_SECONDS = 0.1

Job = Callable[[], Awaitable[None]]


class MessageSender:
    """A place is the id of a thread, a text channel or a DM."""

    def __init__(
        self, client: discord.Client, scheduler: Scheduler, webhook_name: str = WEBHOOK_NAME
    ) -> None:
        self._client = client
        self._scheduler = scheduler
        self._webhooks = Webhooks(client, scheduler, webhook_name)
        self._requests = MessageRequests(self._webhooks)
        self._button_remover = ButtonRemover(scheduler)
        self._ahead = PlaceOrder()
        self.readers = Readers(client)
        self.typist = Typist(client, scheduler)
        self.departures = Departures(client)

    async def close(self) -> None:
        await self._button_remover.close()

    async def post(
        self,
        place_id: int,
        identity: Identity,
        text: str,
        view: discord.ui.View | None = None,
        on_post: OnPost | None = None,
    ) -> list[SentMessage]:
        """Show all of `text` or none of it. The view goes on its last message."""
        begin = partial(self._reply, place_id, identity, on_post=on_post)
        async with LiveReply(begin, self._scheduler, typing_in=None) as live:
            return await live.finish(text, view)

    def live(
        self,
        place_id: int,
        identity: Identity,
        on_post: OnPost | None = None,
        on_delete: OnPost | None = None,
        *,
        typing: bool = True,
    ) -> LiveReply:
        """For `async with`. `on_post` is told of each message as soon as it exists.

        If somebody deletes one, no more is shown, and the client gets `partial_reply_deleted`.
        """
        on_lost = partial(self._client.dispatch, "partial_reply_deleted", place_id)
        begin = partial(
            self._reply, place_id, identity, on_post=on_post, on_delete=on_delete, on_lost=on_lost
        )
        typing_in = self._client.get_partial_messageable(place_id) if typing else None
        return LiveReply(begin, self._scheduler, typing_in)

    def ahead_of_replies(self, place_id: int) -> AbstractAsyncContextManager[object]:
        """A reply that begins during the block stands below whatever the block posts."""
        return self._ahead.at(place_id)

    async def require_uploads(self, place_id: int) -> None:
        (await find_place(self._client, place_id)).require("attach_files")

    async def upload(
        self, place_id: int, identity: Identity, caption: str, upload: Upload
    ) -> SentMessage:
        """Post a file as a character."""
        place = await find_place(self._client, place_id)
        return await self._requests.send(place, identity, caption, None, upload)

    async def react(self, place_id: int, message_id: int, emoji: str) -> bool:
        """False if the bot may not, or the message is gone."""
        place = await find_place(self._client, place_id)
        place.require()
        if missing_permissions(place.permissions, "add_reactions", "read_message_history"):
            return False
        message = place.channel.get_partial_message(message_id)
        with place.explaining():
            try:
                await place.awake(partial(message.add_reaction, qualified(emoji)))
            except discord.HTTPException as error:
                if error.status == 429 or error.status >= 500:
                    raise
                return False  # its writer may also have blocked the bot
        return True

    async def unreact(self, place_id: int, message_id: int, emoji: str) -> bool:
        """Returns whether it is gone. Never raises DeliveryError."""
        assert self._client.user
        try:
            place = await find_place(self._client, place_id)
            remove = place.channel.get_partial_message(message_id).remove_reaction
            with place.explaining(), suppress(discord.NotFound):
                await place.awake(partial(remove, qualified(emoji), self._client.user))
        except DeliveryError as error:
            log.info("A reaction on message %d was left. %s", message_id, error)
            return False
        return True

    async def why_no_webhook(self, place_id: int) -> str:
        return self._webhooks.remedy(await find_place(self._client, place_id))

    async def age_restricted(self, place_id: int) -> bool:
        """A thread is as its channel is."""
        home = (await find_place(self._client, place_id)).home
        return home is not None and home.is_nsfw()

    async def rewrite(
        self,
        place_id: int,
        identity: Identity,
        sent: Sequence[SentMessage],
        text: str | list[str],
        view: discord.ui.View | None = None,
        on_delete: OnPost | None = None,
    ) -> list[SentMessage]:
        """Change a reply in place, or post it again where it can no longer be edited."""
        for each in sent:
            await self._button_remover.cancel(each.message_id)
        reply = await self._reply(place_id, identity, sent=sent, on_delete=on_delete)
        try:
            await reply.show(text, view)
        except DeliveryError:
            # The caller never learns of the new messages, so it could not remove them later.
            for added in set(reply.sent) - set(sent):
                await self.remove(place_id, added)
            raise
        return reply.sent

    async def set_view(
        self, place_id: int, sent: SentMessage, view: discord.ui.View | None
    ) -> None:
        """Change a message's buttons, if that can still be done. Never raises DeliveryError."""
        await self._button_remover.cancel(sent.message_id)
        await self._set_view(place_id, sent, view)

    async def clear_buttons(
        self, place_id: int, sent: SentMessage, then: Job | None = None
    ) -> None:
        """In a busy moment, it is done later."""

        async def job() -> None:
            if self.is_strained(place_id):
                return  # its few requests are for replies
            await self._set_view(place_id, sent, None)
            if then:
                await then()

        await self._button_remover.tidy(sent.message_id, edit_route(place_id, sent.webhook_id), job)

    def is_strained(self, place_id: int) -> bool:
        channel = self._client.get_channel(place_id)
        return isinstance(channel, Channel) and self._webhooks.strained(DiscordPlace(channel))

    def removed(self, message_id: int) -> bool:
        """Whether a deletion that Discord reports was the bot's own doing."""
        return message_id in self._requests.deleted

    def note_deletion(self, message_id: int) -> None:
        """One that was somebody else's doing."""
        self._requests.deleted_by_others[message_id] = True

    def take_doubt(self, place_id: int) -> bool:
        """Whether, since this was last asked, a post there may have arrived though it failed."""
        return self._requests.doubts.pop(place_id, False)

    async def latest(self, place_id: int, count: int) -> list[discord.Message]:
        """The newest comes first. There are none without Read Message History."""
        place = await find_place(self._client, place_id)
        if not place.permissions.read_message_history:
            return []
        with place.explaining():
            return [message async for message in place.channel.history(limit=count)]

    def wrote(self, message: discord.Message) -> bool:
        """Whether the bot sent it under its own name, other than to answer an interaction."""
        return message.author == self._client.user and message.interaction_metadata is None

    def speaks_in(self, message: discord.Message) -> bool:
        """Whether it is one in which the bot speaks as a character."""
        if message.webhook_id and message.interaction_metadata is None:
            return message.application_id == self._client.application_id
        # The pieces of a chat are plain text, and only they go without previews of links.
        boxed = any(embed.author.name for embed in message.embeds)
        return self.wrote(message) and (boxed or message.flags.suppress_embeds)

    async def _set_view(
        self, place_id: int, sent: SentMessage, view: discord.ui.View | None
    ) -> None:
        try:
            await self._requests.set_view(await find_place(self._client, place_id), sent, view)
        except DeliveryError as error:
            log.info("The buttons on message %d were left. %s", sent.message_id, error)

    async def remove(self, place_id: int, sent: SentMessage) -> bool:
        """Returns whether the message is gone, as it may have been already. Never raises
        DeliveryError."""
        await self._button_remover.cancel(sent.message_id)
        try:
            return await self._requests.delete(await find_place(self._client, place_id), sent)
        except PlaceGone:
            return True
        except DeliveryError as error:
            log.info("Message %d was left. %s", sent.message_id, error)
            return False

    async def notify(
        self,
        place_id: int,
        content: str | None = None,
        *,
        embed: discord.Embed | None = None,
        view: discord.ui.View | None = None,
        files: Sequence[discord.File] = (),
    ) -> discord.Message:
        """Say something as the bot itself."""
        place = await find_place(self._client, place_id)
        place.require(*(["attach_files"] if files else []))
        if embed is not None and not place.permissions.embed_links:
            content, embed = f"{content or ''}\n{flatten_embed(embed)}".strip(), None
        with place.explaining():
            return await place.channel.send(
                clip(content, MESSAGE_LIMIT) if content else None,
                embed=MISSING if embed is None else embed,
                files=files or MISSING,
                view=view or MISSING,
                allowed_mentions=NO_MENTIONS,
            )

    async def _reply(
        self,
        place_id: int,
        identity: Identity,
        *,
        sent: Sequence[SentMessage] = (),
        on_post: OnPost | None = None,
        on_delete: OnPost | None = None,
        on_lost: Callable[[SentMessage], None] | None = None,
    ) -> ReplyMessages:
        async with self._ahead.at(place_id):
            pass
        place = await find_place(self._client, place_id)
        return ReplyMessages(
            self._requests,
            self._webhooks,
            self._scheduler,
            place,
            identity,
            sent=sent,
            on_post=on_post,
            on_delete=on_delete,
            on_lost=on_lost,
        )


class ButtonRemover:
    """Taking the buttons off old replies, which can wait until Discord has room for it."""

    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler = scheduler
        self._jobs: dict[int, tuple[RateRoute, Job]] = {}  # by message
        self._under_way: dict[int, asyncio.Event] = {}
        self._tasks = Tasks()
        self._worker: asyncio.Task[None] | None = None

    async def tidy(self, message_id: int, route: RateRoute, job: Job) -> None:
        """At once if that holds nobody up, and otherwise later."""
        if self._scheduler.is_quiet(route):
            await job()
        elif len(self._jobs) < MAX_WAITING_REMOVALS:
            self._jobs[message_id] = route, job
            if self._worker is None or self._worker.done():
                self._worker = self._tasks.spawn("tidying", self._work())

    async def cancel(self, message_id: int) -> None:
        """The message is about to be changed, and that change must be the last."""
        self._jobs.pop(message_id, None)
        if done := self._under_way.get(message_id):
            await done.wait()

    async def close(self) -> None:
        await self._tasks.close()

    async def _work(self) -> None:
        while self._jobs:
            ready = (
                key for key, (route, _) in self._jobs.items() if self._scheduler.can_spare(route)
            )
            route, job = self._jobs[message_id := next(ready, next(iter(self._jobs)))]
            with suppress(DeliveryError):
                async with self._scheduler.turn(route, Urgency.TIDY):
                    if self._jobs.pop(message_id, None):
                        await self._run(message_id, job)
            self._jobs.pop(message_id, None)
            await asyncio.sleep(REST_SECONDS)

    async def _run(self, message_id: int, job: Job) -> None:
        self._under_way[message_id] = asyncio.Event()
        try:
            await job()
        except Exception as error:
            log_fault(log, "tidying", error)
        finally:
            self._under_way.pop(message_id).set()
