"""Messages, reposts, edits and deletions, handed to the engine. Call it in each place's order."""

import logging
import textwrap
from dataclasses import dataclass, replace

import discord
from cachetools import TTLCache

from bot.domain.chatter import Envelope, Line
from bot.domain.messages import Content, Posted, Repost
from bot.domain.realms import Actor
from bot.engine.reply.intake import Outcome, Receipt, SceneNames
from bot.engine.stories.edits import drop_deleted_partial_reply
from bot.errors import BadFile, DeliveryError, GreenroomError, StorageError, Undownloadable
from bot.store import inbox, messages, voice_messages
from bot.store.db.interface import Database
from cogs.base_client import BaseClient
from cogs.inbound.content import (
    content_of,
    is_spoken,
    long_text,
    mentions_bot,
    quoted_line,
    replied_to,
    voice_message,
)
from cogs.inbound.proxies import PROXY_BOTS, REMEMBERED, Original, Pairing, ProxyPair, without_quote
from cogs.outbound.requests import SentMessage
from cogs.outbound.sender import MessageSender
from cogs.ui.context import author_of
from cogs.ui.text import plain

log = logging.getLogger(__name__)

TRANSCRIPT_PART = 1500  # characters, which leaves a message room for a name and for escapes
REDELIVERED_WITHIN = 3600  # seconds


@dataclass(frozen=True)
class Taken:
    author: Actor
    receipt: Receipt


class DiscordIntake:
    def __init__(self, bot: BaseClient) -> None:
        self._bot = bot
        self._intake = bot.engine.reply.intake
        self._rooms = bot.engine.reply.rooms
        self._edits = bot.engine.stories.edits
        self._dictation = bot.engine.voice.dictation
        self._recordings = bot.engine.voice.recordings
        self._transcripts = Transcripts(bot.engine.db, bot.sender)
        self._pairing = Pairing()
        # A refused voice message is stored nowhere, and must not be worked on a second time.
        self._listened_to: TTLCache[int, bool] = TTLCache(REMEMBERED, REDELIVERED_WITHIN)

    async def message(
        self, message: discord.Message, arrived: float, *, missed: bool = False
    ) -> Taken | None:
        scene = await self._intake.scene_names(author_of(message), message.channel.id)
        if scene is None:
            return None
        if message.webhook_id:
            pair = self._pairing.repost_came(message)
            return await self._repost(pair, arrived) if pair else None
        original = Original(message, arrived, missed=missed)
        if pair := self._pairing.original_came(original):
            return await self._repost(pair, arrived)
        return await self._original(original, scene)

    async def edit(self, message: discord.Message, arrived: float) -> None:
        unfurled = message.embeds and message.edited_at is None
        overheard = self._rooms.holds(message.channel.id, message.id)
        if unfurled or is_spoken(message):
            return
        if not (overheard or await self._intake.message_counts(message.id)):
            return
        # A story that has moved to another thread is still corrected from its old one.
        scene = await self._intake.scene_names(author_of(message), message.channel.id)
        text = without_quote(message.content) if message.webhook_id else message.content
        scene = scene or SceneNames("someone", {}, False)
        if overheard:
            said = self._content(message, text, scene, arrived).parse().speech
            self._rooms.edited(message.channel.id, message.id, said)
            if not await self._intake.message_counts(message.id):
                return
        text = f"{text}\n{await long_text(message, arrived)}"
        await self._edits.message_edited(message.id, self._content(message, text, scene, arrived))

    def deletion_coming(self, message_id: int) -> None:
        """Told out of turn, since it explains a download that fails."""
        self._pairing.deletion_came(message_id)

    async def deleted(self, place_id: int, message_id: int) -> None:
        engine = self._bot.engine
        self._rooms.deleted(place_id, message_id)
        if partial_reply := await engine.db.reading(messages.live_partial_reply, message_id):
            # That stops the reply, unless it is finished first and so is a reply like any other.
            async with engine.workers.hold(partial_reply.timeline_id):
                async with engine.db.write() as tx:
                    corrected = await drop_deleted_partial_reply(tx, message_id)
                self._edits.announce(corrected)
        if not await self._recordings.deleted(message_id):
            await self._edits.message_deleted(message_id)
            await self._transcripts.message_deleted(place_id, message_id)

    def forget_author(self, user_id: int) -> None:
        self._pairing.forget_author(user_id)

    async def _original(self, original: Original, scene: SceneNames) -> Taken | None:
        message, text = original.message, original.message.content
        try:
            if scene.listens and is_spoken(message):
                return await self._spoken(original, message)
            if scene.listens:
                original.long_text = await long_text(message, original.arrived)
                text = f"{text}\n{original.long_text}"
            if self._pairing.deleted(message.id):
                return None  # a repost may yet speak for it
            content = self._content(message, text, scene, original.arrived)
            return await self._hand_over(original, content, scene=scene)
        except StorageError:
            self._listened_to.pop(message.id, None)  # it is fetched again once there is room
            self._pairing.forget(message.id)
            raise
        except GreenroomError as error:
            if isinstance(error, Undownloadable) and await self._pairing.deleted_soon(message.id):
                return None
            if is_spoken(message) and self._pairing.deleted(message.id):
                return None
            self._pairing.forget(message.id)  # or its repost would be refused too
            if isinstance(error, BadFile) and _is_only_pasted(message, scene):
                return None
            raise

    async def _repost(self, pair: ProxyPair, arrived: float) -> Taken | None:
        original, repost, text = pair.original, pair.repost, pair.text
        scene = await self._intake.scene_names(author_of(original.message), repost.channel.id)
        if scene is None:
            return None
        if scene.listens and is_spoken(original.message):
            return await self._spoken(original, repost)
        if original.long_text is not None:
            text = f"{text}\n{original.long_text}"
        elif scene.listens:
            text = f"{text}\n{await long_text(repost, arrived)}"
        content = self._content(repost, text, scene, arrived)
        return await self._hand_over(original, content, self._as_repost(original, repost), scene)

    async def _spoken(self, original: Original, source: discord.Message) -> Taken | None:
        """`source` holds the sound: the voice message itself, or a proxy bot's repost of it."""
        message, author = original.message, author_of(original.message)
        place_id = message.channel.id
        if original.spoken is None:
            if source.id in self._listened_to or not await self._dictation.is_for_story(
                author, place_id, message.id, replied_to(message)
            ):
                return None
            self._listened_to[source.id] = True
            original.spoken = await self._dictation.words(author, place_id, voice_message(source))
        if self._pairing.deleted(source.id):
            return None
        copy = None if source is message else self._as_repost(original, source)
        async with self._bot.sender.ahead_of_replies(place_id):
            taken = await self._hand_over(original, Content(original.spoken, dictated=True), copy)
            scene = await self._intake.scene_names(author, place_id)
            if scene and taken.receipt.outcome is Outcome.HEARD:
                name = scene.players.get(author.user_id, author.name)
                await self._transcripts.show(place_id, message.id, name, original.spoken)
        return taken

    def _as_repost(self, original: Original, repost: discord.Message) -> Repost:
        return Repost(repost.id, repost.author.name, self._pairing.deleted(original.message.id))

    async def _hand_over(
        self,
        original: Original,
        content: Content,
        repost: Repost | None = None,
        scene: SceneNames | None = None,
    ) -> Taken:
        message, author = original.message, author_of(original.message)
        calls = mentions_bot(message, self._bot_id)
        posted = Posted(message.id, content, original.arrived, replied_to(message), calls, repost)
        answered = message.reference and message.reference.resolved
        others, quote = [each for each in message.mentions if each.id != self._bot_id], None
        if isinstance(answered, discord.Message) and posted.reply_to:
            posted = replace(posted, reply_to_user=answered.author.id)
            others.append(answered.author)
            if scene and scene.binding:
                quote = self._quote(answered, scene)
                posted = replace(posted, mentions_bot=calls or self._introduces(answered, scene))
        envelope = Envelope(
            quote,
            to_person=any(not each.bot for each in others) or bool(message.role_mentions),
            to_bot=any(each.bot for each in others),
            missed=original.missed,
        )
        receipt = await self._intake.receive(author, message.channel.id, posted, envelope)
        return Taken(author, receipt)

    def _quote(self, message: discord.Message, scene: SceneNames) -> Line | None:
        """Not where it may hold the words of somebody who has opted out, and is not known."""
        author_id = self._pairing.author_of(message.id) if message.author.bot else message.author.id
        unclaimed = author_id is None and message.application_id in PROXY_BOTS
        if unclaimed or message.author.id == self._bot_id or message.is_system():
            return None
        return quoted_line(message, author_id, scene, self._bot_id)

    def _introduces(self, message: discord.Message, scene: SceneNames) -> bool:
        """The card above a greeting invites a reply. The bot's other notices do not."""
        titles = [each.title or "" for each in message.embeds]
        return message.author.id == self._bot_id and any(scene.character in t for t in titles)

    @property
    def _bot_id(self) -> int:
        return self._bot.user.id if self._bot.user else 0

    def _content(
        self, message: discord.Message, text: str, scene: SceneNames, arrived: float
    ) -> Content:
        return content_of(message, text.strip(), scene, self._bot_id, arrived)


def _is_only_pasted(message: discord.Message, scene: SceneNames) -> bool:
    """A file with nothing to show that it is for a character, where people talk to each other."""
    return scene.binding not in (None, "everything") and not (message.content or message.reference)


def transcript(name: str, words: str) -> str:
    return f"🎤 **{plain(name)}:** {plain(words)}"


class Transcripts:
    """Shows what was heard in a voice message, for as long as that message counts."""

    def __init__(self, db: Database, sender: MessageSender) -> None:
        self._db = db
        self._sender = sender

    async def show(self, place_id: int, voice_message_id: int, name: str, words: str) -> None:
        """Does nothing if it is already there."""
        async with self._db.read() as tx:
            if await voice_messages.transcript(tx, voice_message_id):
                return
        try:
            for part in textwrap.wrap(words, TRANSCRIPT_PART):
                shown = await self._sender.notify(place_id, transcript(name, part))
                async with self._db.write() as tx:
                    await voice_messages.add_transcript(tx, voice_message_id, shown.id)
        except (DeliveryError, StorageError) as error:
            # The words are in the story, so must not be sent again.
            log.warning("A transcript was not shown. %s", error)

    async def message_deleted(self, place_id: int, message_id: int) -> None:
        """After the engine has been told, since a proxy bot's repost may now speak for it."""
        async with self._db.read() as tx:
            incoming = await inbox.get(tx, message_id)
            if incoming and incoming.shown_by != message_id:
                return
            voice_message_id = incoming.message_id if incoming else message_id
            parts = await voice_messages.transcript(tx, voice_message_id)
        if parts:
            async with self._db.write() as tx:
                await voice_messages.forget_transcript(tx, voice_message_id)
        for part in parts:
            await self._sender.remove(place_id, SentMessage(part))
