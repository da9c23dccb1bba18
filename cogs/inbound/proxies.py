"""Pairing PluralKit's and Tupperbox's reposts with the messages that they copy."""

import asyncio
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import discord
from cachetools import TTLCache

from bot.domain.base import DAY

PROXY_BOTS = (466378653216014359, 431544605209788416)  # PluralKit and Tupperbox
REPOST_WITHIN = 20  # seconds, by Discord's clock
DELETION_LAG = 2  # seconds by which word of a deletion may trail the loss of its files
REMEMBERED_SECONDS = 90
REMEMBERED = 5000
LONGEST_TAG = 100
QUOTE_LINES = 4

_COMMAND = re.compile(r"pk[;!]|tul!", re.IGNORECASE)
_LINK = r".*discord(?:app)?\.com/channels/.*(?:\n|\Z)"
_QUOTE = re.compile(rf"\A(?:>{_LINK}(?:>.*(?:\n|\Z))?|(?:>.*\n)+{_LINK})")
_MENTION = re.compile(r"<@!?\d+>")
_SYMBOL = re.compile(r"""[^\w\s'’"“”,.!?*]""")


def may_be_a_players(message: discord.Message, application_id: int | None) -> bool:
    """A webhook's message counts only as the copy of a person's, so it starts no loop."""
    if message.webhook_id:
        ours = message.application_id == application_id
        return not ours and message.interaction_metadata is None
    return not (message.author.bot or message.is_system() or _COMMAND.match(message.content))


def without_quote(text: str) -> str:
    """A webhook cannot reply, so Tupperbox begins with a quote and a link."""
    return _QUOTE.sub("", text)


@dataclass
class Original:
    message: discord.Message
    arrived: float
    long_text: str | None = None  # its message.txt, once that has been read
    missed: bool = False  # it was fetched later
    spoken: str | None = None  # a voice message's words, once they have been heard


@dataclass(frozen=True)
class ProxyPair:
    original: Original
    repost: discord.Message
    text: str  # without tags or quote


class Pairing:
    """Holds recent messages in memory only, so that their events may come in any order.

    Onlookers' are among them, or their reposts could be taken for a player's.
    """

    def __init__(self) -> None:
        self._originals: TTLCache[int, Original] = TTLCache(REMEMBERED, REMEMBERED_SECONDS)
        self._reposts: TTLCache[int, discord.Message] = TTLCache(REMEMBERED, REMEMBERED_SECONDS)
        self._paired: TTLCache[int, int] = TTLCache(REMEMBERED, DAY)  # each repost's author
        self._deleted: TTLCache[int, bool] = TTLCache(REMEMBERED, REMEMBERED_SECONDS)
        self._deletion = asyncio.Event()

    def original_came(self, original: Original) -> ProxyPair | None:
        self._originals.setdefault(original.message.id, original)
        pairs = (_pair(original, repost) for repost in list(self._reposts.values()))
        return self._take(next(filter(None, pairs), None))

    def repost_came(self, repost: discord.Message) -> ProxyPair | None:
        if repost.id in self._paired:  # it was delivered twice
            return None
        self._reposts[repost.id] = repost
        pairs = filter(None, (_pair(each, repost) for each in list(self._originals.values())))
        return self._take(max(pairs, key=self._likelihood, default=None))

    def author_of(self, repost_id: int) -> int | None:
        return self._paired.get(repost_id)

    def deletion_came(self, message_id: int) -> None:
        self._deleted[message_id] = True
        self._reposts.pop(message_id, None)
        self._deletion.set()

    def deleted(self, message_id: int) -> bool:
        return message_id in self._deleted

    async def deleted_soon(self, message_id: int) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(DELETION_LAG):
                while not self.deleted(message_id):
                    self._deletion.clear()
                    await self._deletion.wait()
        return self.deleted(message_id)

    def forget(self, message_id: int) -> None:
        self._originals.pop(message_id, None)

    def forget_author(self, user_id: int) -> None:
        """An expired entry stays in memory until the next write, which may be long in coming."""
        self._originals.expire()
        for message_id, original in list(self._originals.items()):
            if original.message.author.id == user_id:
                self.forget(message_id)
        self._reposts.clear()  # whose they are is not known
        for repost_id in [each for each, author in self._paired.items() if author == user_id]:
            del self._paired[repost_id]

    def _likelihood(self, pair: ProxyPair) -> tuple[bool, bool, int]:
        message = pair.original.message
        return message.content != pair.text, self.deleted(message.id), message.id

    def _take(self, pair: ProxyPair | None) -> ProxyPair | None:
        if pair:
            self._originals.pop(pair.original.message.id, None)
            self._reposts.pop(pair.repost.id, None)
            self._paired[pair.repost.id] = pair.original.message.author.id
        return pair


def _pair(original: Original, repost: discord.Message) -> ProxyPair | None:
    message = original.message
    if message.channel.id != repost.channel.id or message.id > repost.id:
        return None
    if (repost.created_at - message.created_at).total_seconds() > REPOST_WITHIN:
        return None
    # Files that together pass the upload limit follow in further messages.
    sent, copied = ([each.size for each in m.attachments] for m in (message, repost))
    if copied != sent[: len(copied) or None]:
        return None
    for text in _wordings(repost.content, is_reply=message.reference is not None):
        if (text or repost.attachments) and _only_tags_differ(message.content, text, repost):
            return ProxyPair(original, repost, text)
    return None


def _wordings(content: str, *, is_reply: bool) -> Iterator[str]:
    yield content
    if is_reply and content.startswith(">"):
        lines = content.split("\n")
        for quoted in range(1, min(QUOTE_LINES, len(lines)) + 1):
            yield "\n".join(lines[quoted:]).strip()


def _only_tags_differ(written: str, text: str, repost: discord.Message) -> bool:
    # PluralKit takes a mention before the tags, and moves it inside them.
    if (mention := _MENTION.match(written)) and text.startswith(mention[0]):
        written, text = (each.removeprefix(mention[0]).lstrip() for each in (written, text))
    # The words may recur in a tag, as in "hi:hi".
    starts = {written.find(text), written.rfind(text)} - {-1}
    return any(
        _is_tag(written[:at], repost) and _is_tag(written[at + len(text) :], repost)
        for at in starts
    )


def _is_tag(tag: str, repost: discord.Message) -> bool:
    """An unknown webhook may drop only what looks like a tag, or it could cut a "Never"."""
    tag = tag.strip()
    if repost.application_id in PROXY_BOTS:
        return len(tag) <= LONGEST_TAG
    if len(tag) <= 2:
        return True
    name = repost.author.name.casefold()
    words = [word.strip(",.!") for word in tag.casefold().split()]
    if all(any(part.startswith(word) for part in name.split()) for word in words):
        return True
    return len(words) == 1 and len(tag) <= LONGEST_TAG and _SYMBOL.search(tag) is not None
