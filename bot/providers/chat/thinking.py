"""What is learnt of how a model thinks, and how its thoughts are kept from a stream."""

import asyncio
import logging
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import regex
from cachetools import LRUCache
from pydantic import Field, TypeAdapter

from bot.domain.base import Value
from bot.domain.chat import Reasoning
from bot.domain.reasoning import LONGEST_TAG, TAG

log = logging.getLogger(__name__)

FILE_NAME = "models.json"
MODELS_KEPT = 500
ROOM, MOST_ROOM = 4096, 32_768  # tokens, on top of the answer's
CERTAIN, FADES_AFTER = 3, 20  # answers
# Families whose templates may open the tag. The first answer of one is held until that is known.
MAY_BE_UNOPENED = regex.compile(
    r"(?<![a-z])r1|qwq|qwen-?3|think|reason|glm|nemotron|minimax|magistral|exaone|olmo-?3"
    r"|apriel|kimi-?k3",
    regex.IGNORECASE,
)
_MORE_ROOM = {"medium": 2, "high": 4}
# How reasoning tends to begin. It decides only for a model that has yet to finish an answer.
_MUSING = regex.compile(
    r"\s*+(?:(?:okay|ok|alright|all right|hmm+|so|first)[,.] |let(?:'s| me) "
    r"|(?:we|i) (?:need|should|must) |the user|user |thinking process|here's a thinking|thought\n"
    r"|嗯|好的|首先|用户|хорошо,|итак,)",
    regex.IGNORECASE,
)


@dataclass(frozen=True)
class Seen:
    """What one answer showed. None: it could not tell."""

    thought: bool | None
    tokens: int  # of its thinking
    unopened: bool | None  # it closed a tag that it had not opened
    suspicious: bool  # it may have been going to


class Thinking(Value):
    """None: not known yet. All of it fades, so that one story cannot mark a model for good."""

    by_default: bool | None = None
    room: int = ROOM
    # Its chat template opens the tag. Answers are held until it closes, unless so many have none.
    unopened: int | None = None
    quiet: int = Field(default=0, exclude=True)  # answers running that needed less than they had
    lately: int = Field(default=ROOM // 4, exclude=True)  # tokens of thought

    def room_at(self, level: Reasoning, *, presumed: bool) -> int:
        thinks = presumed if self.by_default is None else self.by_default
        if not thinks and level in ("auto", "off"):
            return 0
        return min(MOST_ROOM, self.room * _MORE_ROOM.get(level, 1))

    def after(self, seen: Seen, level: Reasoning) -> "Thinking":
        unopened = self.unopened
        if seen.unopened:
            unopened = CERTAIN
        elif unopened is None and seen.suspicious:
            unopened = 1
        elif seen.unopened is False and level != "off":  # at which a template closes the tag itself
            unopened = max(0, (unopened or 0) - 1)
        now = self.but(unopened=unopened, lately=seen.tokens or self.lately)
        if seen.thought is None or not (level == "auto" or (level == "off" and seen.thought)):
            return now
        needed = seen.thought and (self.room == ROOM or seen.tokens * 4 > self.room)
        quiet = 0 if needed else self.quiet + 1
        if quiet < FADES_AFTER:
            return now.but(by_default=seen.thought or bool(self.by_default), quiet=quiet)
        return now.but(by_default=seen.thought, room=ROOM, quiet=0)


_STORED = TypeAdapter(dict[str, Thinking])


class Learnt:
    """Kept in a file, so that `setup` and `doctor`, which open no database, teach the bot too."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / FILE_NAME
        self._known: LRUCache[str, Thinking] = LRUCache(MODELS_KEPT)
        self._saving = asyncio.Lock()

    async def load(self) -> None:
        with suppress(OSError, ValueError):  # it is learnt again
            self._known.update(
                _STORED.validate_json(await asyncio.to_thread(self._path.read_bytes))
            )

    def of(self, model: str) -> Thinking:
        return self._known.get(model) or Thinking()

    async def note(self, model: str, thinking: Thinking) -> None:
        before, self._known[model] = self.of(model), thinking
        if thinking.model_dump() != before.model_dump():
            async with self._saving:
                await asyncio.to_thread(self._save, _STORED.dump_json(dict(self._known), indent=1))

    def _save(self, data: bytes) -> None:
        partial = self._path.with_suffix(f".{os.getpid()}")
        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            partial.write_bytes(data)
            partial.chmod(0o600)
            partial.replace(self._path)
        except OSError as error:
            log.warning("What was learnt of a model could not be saved: %s.", error.strerror)


def reads_as_reasoning(text: str, *, partial: bool = False) -> bool:
    return bool(_MUSING.match(text, partial=partial))


class Unopened:
    """Holds back the start of a stream while it may be reasoning that has no opening tag."""

    def __init__(self, known: int | None) -> None:
        self._known = known
        self._held = ""
        self.holding = known != 0

    def feed(self, text: str) -> str:
        if not self.holding:
            return text
        self._held += text
        tag = TAG.search(self._held, max(0, len(self._held) - len(text) - LONGEST_TAG))
        if tag or not (self._known or reads_as_reasoning(self._held, partial=True)):
            return self.release()
        return ""

    def release(self) -> str:
        held, self._held, self.holding = self._held, "", False
        return held
