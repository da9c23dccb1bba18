"""What the process counts and times. Labels come from small sets, and never hold ids or text."""

import asyncio
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from prometheus_client import CollectorRegistry, Counter, Histogram

from bot.domain.budgets import Tab
from bot.domain.timelines import Timeline
from bot.errors import Blocked, DeliveryError, LimitReached, ModelError, Refusal, StorageError
from bot.logs import about

log = logging.getLogger(__name__)

REGISTRY = CollectorRegistry()
_SECONDS = (0.1, 0.25, 0.5, 1, 2, 3, 5, 8, 15, 30, 60, 120)
_OUTCOMES: dict[type[BaseException] | tuple[type[BaseException], ...], str] = {
    Blocked: "filtered",
    LimitReached: "limited",
    Refusal: "refused",
    ModelError: "model_error",
    DeliveryError: "undelivered",
    StorageError: "storage_error",
    asyncio.CancelledError: "withdrawn",
}

REPLIES = Counter("greenroom_replies", "Replies begun, by outcome", ["outcome"], registry=REGISTRY)
FIRST_TEXT = Histogram(
    "greenroom_reply_first_text_seconds",
    "From beginning a reply until Discord has its first text",
    buckets=_SECONDS,
    registry=REGISTRY,
)
WHOLE_REPLY = Histogram(
    "greenroom_reply_seconds",
    "From beginning a reply until Discord has all of it",
    buckets=_SECONDS,
    registry=REGISTRY,
)
MODEL_CALLS = Counter(
    "greenroom_model_calls", "Requests to models", ["model", "outcome"], registry=REGISTRY
)
TOKENS = Counter(
    "greenroom_model_tokens", "Tokens read and written", ["model", "kind"], registry=REGISTRY
)
LOOP_STALLS = Histogram(
    "greenroom_loop_stall_seconds",
    "How late the event loop ran a timer",
    buckets=(0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5),
    registry=REGISTRY,
)

# A series that first appears at 1 shows no increase, so an alert would miss the first failure.
for _outcome in ("delivered", "fault", *_OUTCOMES.values()):
    REPLIES.labels(_outcome)


@dataclass
class _Reply:
    began: float = field(default_factory=time.monotonic)
    first_text: float | None = None


_reply: ContextVar[_Reply | None] = ContextVar("reply", default=None)


@contextmanager
def counted_reply(timeline: Timeline, *withdrawals: type[Exception]) -> Iterator[None]:
    """`withdrawals` are the exceptions which only mean that the story has moved on."""
    reply, outcome = _Reply(), "delivered"
    token = _reply.set(reply)
    with about(realm=timeline.realm, timeline=timeline.id):
        try:
            yield
            text_shown()
        except BaseException as error:
            known = {withdrawals: "withdrawn", **_OUTCOMES}
            outcome = next((known[kind] for kind in known if isinstance(error, kind)), "fault")
            raise
        finally:
            _reply.reset(token)
            _record(reply, outcome)


def text_shown() -> None:
    """For the reply that this task, or the one that started it, is giving."""
    if (reply := _reply.get()) and reply.first_text is None:
        reply.first_text = time.monotonic() - reply.began
        FIRST_TEXT.observe(reply.first_text)


def _record(reply: _Reply, outcome: str) -> None:
    seconds = time.monotonic() - reply.began
    REPLIES.labels(outcome).inc()
    if outcome == "delivered":
        WHOLE_REPLY.observe(seconds)
    level = logging.DEBUG if outcome in ("delivered", "withdrawn") else logging.INFO
    times = {"seconds": seconds, "first_text_seconds": reply.first_text}
    log.log(level, "A reply ended.", extra={"event": "reply", "outcome": outcome, **times})


@contextmanager
def counted_call(model: str, tab: Tab) -> Iterator[None]:
    """Only the operator's settings can name a model, so there are few."""
    began, outcome = time.monotonic(), "stopped"  # by us, as when a reply is withdrawn
    try:
        yield
        outcome = "answered"
    except Exception:
        outcome = "failed"
        raise
    finally:
        MODEL_CALLS.labels(model, outcome).inc()
        TOKENS.labels(model, "read").inc(tab.used.read)
        TOKENS.labels(model, "written").inc(tab.used.written)
        log.debug(
            "A model call ended.",
            extra={
                "event": "model_call",
                "model": model,
                "outcome": outcome,
                "seconds": time.monotonic() - began,
                "tokens_read": tab.used.read,
                "tokens_written": tab.used.written,
            },
        )
