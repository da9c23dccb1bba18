"""A player's message, as a surface hands it over."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field, replace

from bot.domain.messages import Post, parse_post
from bot.domain.turns import MAX_POST
from bot.errors import Refusal

MAX_PICTURES = 2  # kept from one message, and sent in one request
PROXY_DELETES_WITHIN = 120  # seconds; a later deletion is a person's

Download = Callable[[], Awaitable[bytes | None]]


def check_length(text: str, limit: int = MAX_POST) -> str:
    if len(text) > limit:
        raise Refusal(f"That has {len(text):,} characters, and the most is {limit:,}. Shorten it.")
    return text.replace("\0", "").strip()


@dataclass(frozen=True)
class Content:
    text: str
    enclosed: str = ""  # its stickers, files and forwarded messages, in words
    pictures: Mapping[int, Download] = field(default_factory=dict)  # by attachment

    def check(self) -> None:
        check_length(self.text + self.enclosed)

    def parse(self) -> Post:
        """What is enclosed is never read as a direction, and goes unheard with table talk."""
        post = parse_post(self.text[: MAX_POST + 1])
        if self.text.strip() and not (post.speech or post.directions or post.continues):
            return post
        speech = f"{post.speech}\n{self.enclosed}".replace("\0", "").strip()
        return replace(post, speech=speech)


@dataclass(frozen=True)
class Repost:
    """A proxy bot's copy of a message."""

    message_id: int
    name: str
    original_removed: bool


@dataclass(frozen=True)
class Posted:
    message_id: int
    content: Content
    at: float  # when it arrived, so before any download
    reply_to: int | None = None
    mentions_bot: bool = False
    repost: Repost | None = None  # `content` is then the repost's
    in_call: bool = False  # it has no message yet, and no proxy bot will repost it
