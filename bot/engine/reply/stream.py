"""Turns a prompt into a clean reply, showing it as it comes."""

from collections.abc import Callable, Sequence
from contextlib import aclosing
from dataclasses import replace
from time import monotonic

from bot.domain.chat import ChatRequest
from bot.engine.reply.stream_feed import fed
from bot.errors import ModelError
from bot.prompt.cleanup.cleaner import ReplyCleaner
from bot.prompt.story import Prompt
from bot.providers.chat.models import ChatModels
from bot.tasks_rush import Rush

LONGEST_REPLY = 16_000  # characters, should a server ignore the token limit
ROOM_TO_THINK = 3000  # tokens
LOOKS_A_SECOND = 100  # at all the replies that are being written, together
# A reply whose first words are out has no edit due yet, so it waits for such a crowd.
CROWD, GIVE_WAY_SECONDS = 2, 1.2


class Writer:
    def __init__(
        self, models: ChatModels, rush: Rush | None = None, *, starts_in_reasoning: bool = False
    ) -> None:
        self._rush = rush or Rush()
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
            async with fed(cleaner, show) as feed, aclosing(self._models.stream(request)) as chunks:
                async for chunk in chunks:
                    feed.add(chunk.text, rest=self._streams / LOOKS_A_SECOND)
                    cut = chunk.cut or feed.length > LONGEST_REPLY
                    if cut or cleaner.stopped:
                        break
                    if feed.length and not aloud:
                        gives_way_until = gives_way_until or monotonic() + GIVE_WAY_SECONDS
                        if self._rush.prompts >= CROWD:
                            await self._rush.lull(gives_way_until - monotonic())
        finally:
            self._streams -= 1
        text = cleaner.finish(cut)
        if cleaner.saw_unopened_reasoning:
            self._start_in_reasoning.add(request.model)
        return text, cut
