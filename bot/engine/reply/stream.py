"""Turns a prompt into a clean reply, showing it as it comes."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import aclosing, asynccontextmanager
from dataclasses import replace
from time import monotonic

from bot.domain.chat import ChatRequest
from bot.errors import ModelError
from bot.prompt.cleanup.cleaner import ReplyCleaner
from bot.prompt.story import Prompt
from bot.providers.chat.models import ChatModels
from bot.tasks import ReplyPriority

LONGEST_REPLY = 16_000  # characters, should a server ignore the token limit
ROOM_TO_THINK = 3000  # tokens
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


class ReplyStreamer:
    def __init__(
        self,
        models: ChatModels,
        priority: ReplyPriority | None = None,
        *,
        starts_in_reasoning: bool = False,
    ) -> None:
        self._priority = priority or ReplyPriority()
        self._models = models
        self._streams = 0
        # Models whose chat template opens the think tag, so that only its end is streamed.
        # None is the operator's model. Any other is known only once it has been seen to do it.
        self._start_in_reasoning: set[str | None] = {None} if starts_in_reasoning else set()

    async def write(
        self,
        prompt: Prompt,
        names: Sequence[str],
        others: Sequence[str],
        show: Callable[[str], None] = lambda text: None,
        *,
        aloud: bool = False,
    ) -> str:
        request = prompt.request
        for _ in range(2):
            reasons_first = request.model in self._start_in_reasoning
            cleaner = ReplyCleaner(names, others, starts_in_reasoning=reasons_first, aloud=aloud)
            text, cut = await self._stream(request, cleaner, show, aloud)
            if text:
                return text
            if cut:  # all of its tokens went on reasoning
                room = min(ROOM_TO_THINK, prompt.context_tokens - prompt.tokens)
                request = replace(request, max_tokens=max(request.max_tokens, room))
        raise ModelError(
            "The model gave an empty reply, twice.",
            "If this keeps happening, the model may be spending its tokens on reasoning: "
            "turn that off on its server, or choose another GREENROOM_MODEL.",
        )

    async def _stream(
        self, request: ChatRequest, cleaner: ReplyCleaner, show: Callable[[str], None], aloud: bool
    ) -> tuple[str, bool]:
        cut, gives_way_until = False, 0.0
        self._streams += 1
        try:
            async with (
                buffered(cleaner, show) as buffer,
                aclosing(self._models.stream(request)) as chunks,
            ):
                async for chunk in chunks:
                    buffer.add(chunk.text, rest=self._streams / LOOKS_A_SECOND)
                    cut = chunk.cut or buffer.length > LONGEST_REPLY
                    if cut or cleaner.stopped:
                        break
                    if buffer.length and not aloud:
                        gives_way_until = gives_way_until or monotonic() + GIVE_WAY_SECONDS
                        if self._priority.prompts >= CROWD:
                            await self._priority.lull(gives_way_until - monotonic())
        finally:
            self._streams -= 1
        text = cleaner.finish(cut)
        if cleaner.saw_unopened_reasoning:
            self._start_in_reasoning.add(request.model)
        return text, cut
