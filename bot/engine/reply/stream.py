"""Turns a prompt into a clean reply, showing it as it comes."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass
from time import monotonic

from bot.domain.chat import ChatRequest, Chunk
from bot.domain.reactions import is_emoji
from bot.errors import ModelError
from bot.prompt.cleanup.cleaner import ReplyCleaner
from bot.prompt.story import Prompt
from bot.providers.chat.models import ChatModels
from bot.tasks import ReplyPriority

# In characters, should a server ignore the token limit. The greater of the two holds.
LONGEST_REPLY, LONGEST_TOKEN = 16_000, 8
LOOKS_A_SECOND = 100  # at all the replies that are being written, together
# A reply whose first words are out has no edit due yet, so it waits for such a crowd.
CROWD, GIVE_WAY_SECONDS = 2, 1.2


class ChunkBuffer:
    """Each look at a reply reads all of it, so on a busy evening chunks are gathered for one."""

    def __init__(
        self, cleaner: ReplyCleaner, show: Callable[[str], None], cut_off: asyncio.Timeout
    ) -> None:
        self.length = 0  # of the clean text
        self.failure: Exception | None = None
        self._cleaner = cleaner
        self._show = show
        self._cut_off = cut_off
        self._unread = ""
        self._next_look = 0.0
        self._timer: asyncio.TimerHandle | None = None

    def add(self, text: str, *, rest: float) -> None:
        """The first words never wait. Later ones wait `rest` seconds at most."""
        self._unread += text
        loop = asyncio.get_running_loop()
        if not self.length or loop.time() >= self._next_look:
            self._next_look = loop.time() + rest
            self._look()
        elif self._timer is None:  # the model may fall silent
            self._timer = loop.call_at(self._next_look, self._look_later)

    def read(self) -> str:
        if self._timer:
            self._timer.cancel()
        unread, self._unread, self._timer = self._unread, "", None
        return self._cleaner.feed(unread)

    def _look(self) -> None:
        if text := self.read():
            self.length = len(text)
            self._show(text)

    def _look_later(self) -> None:
        try:
            self._look()
        except Exception as error:
            self.failure = error
        if (self.failure or self._cleaner.stopped) and not self._cut_off.expired():
            self._cut_off.reschedule(0)


@asynccontextmanager
async def buffered(
    cleaner: ReplyCleaner, show: Callable[[str], None]
) -> AsyncIterator[ChunkBuffer]:
    """The block is cut short if a late look finds that the reply is over, or may not be shown."""
    cut_off = asyncio.timeout(None)
    buffer = ChunkBuffer(cleaner, show, cut_off)
    try:
        async with cut_off:
            yield buffer
    except TimeoutError:
        if not cut_off.expired():
            raise
    finally:
        buffer.read()
    if buffer.failure:
        raise buffer.failure


@dataclass(frozen=True)
class Written:
    text: str
    scale: float | None  # the model's tokens for each estimated one, if its server has said
    for_model: str = ""  # the text with its HTML comments, if it has any


class ReplyStreamer:
    def __init__(self, models: ChatModels, priority: ReplyPriority | None = None) -> None:
        self._priority = priority or ReplyPriority()
        self._models = models
        self._streams = 0

    async def write(
        self,
        prompt: Prompt,
        names: Sequence[str],
        others: Sequence[str],
        show: Callable[[str], None] = lambda text: None,
        *,
        aloud: bool = False,
    ) -> Written:
        for is_last in (False, True):
            async with aclosing(self._models.stream(prompt.request)) as chunks:
                last = Chunk(again=True)
                while last.again:
                    cleaner = ReplyCleaner(names, others, aloud=aloud, style=prompt.style)
                    last = await self._read(chunks, prompt.request, cleaner, show, aloud)
            text = cleaner.finish(last.cut)
            if text and (is_last or not (prompt.needs_words and is_emoji(text))):
                return Written(text, last.scale, cleaner.with_comments(text))
        raise ModelError(
            "The model gave an empty reply, twice.",
            "If this keeps happening, set GREENROOM_REASONING=off, or choose another "
            "GREENROOM_MODEL.",
        )

    async def _read(
        self,
        chunks: AsyncIterator[Chunk],
        request: ChatRequest,
        cleaner: ReplyCleaner,
        show: Callable[[str], None],
        aloud: bool,
    ) -> Chunk:
        """One answer, up to the chunk that ends it."""
        last, gives_way_until = Chunk(), 0.0
        longest = max(LONGEST_REPLY, LONGEST_TOKEN * request.max_tokens)
        self._streams += 1
        try:
            async with buffered(cleaner, show) as buffer:
                async for last in chunks:
                    buffer.add(last.text, rest=self._streams / LOOKS_A_SECOND)
                    # What has been said aloud cannot be taken back.
                    if buffer.length > longest or (last.again and aloud and buffer.length):
                        return Chunk(cut=True)
                    if last.again or cleaner.stopped:
                        break
                    if buffer.length and not aloud:
                        gives_way_until = gives_way_until or monotonic() + GIVE_WAY_SECONDS
                        if self._priority.prompts >= CROWD:
                            await self._priority.lull(gives_way_until - monotonic())
        finally:
            self._streams -= 1
        return last
