"""How a provider has its calls counted, and how a use case says who pays for them."""

from collections.abc import Iterator
from contextlib import AbstractAsyncContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Protocol

from bot.domain.realms import Realm

_MOST_REPORTED = 10**8


@dataclass(frozen=True)
class Usage:
    """Tokens that a model read and wrote."""

    read: int = 0
    written: int = 0


@dataclass
class Tab:
    """Keep `used` up to date: however the call ends, that is what it is charged."""

    used: Usage = Usage()


class Meter(Protocol):
    def call(
        self, model: str, most: Usage, *, queued: bool = False
    ) -> AbstractAsyncContextManager[Tab]:
        """Wraps one request. Entering reserves `most`, or raises `LimitReached`.

        A `queued` call first waits for its turn among other realms' calls.
        """


class Unmetered:
    """For checks of an installation, which run without its database."""

    def call(
        self, model: str, most: Usage, *, queued: bool = False
    ) -> AbstractAsyncContextManager[Tab]:
        return nullcontext(Tab())


UNMETERED = Unmetered()


@dataclass(frozen=True)
class Payer:
    """Who is charged besides the operator, who always is."""

    realm: Realm | None
    user_id: int
    background: bool = False  # nobody is waiting for it


# For the installation's own upkeep alone: trying a model out, and remaking what was erased or lost.
OPERATOR_ID = 0
OPERATOR = Payer(None, OPERATOR_ID, background=True)
_NOBODY = Payer(None, OPERATOR_ID)

_payer: ContextVar[Payer] = ContextVar("payer", default=_NOBODY)


def current_payer() -> Payer:
    return _payer.get()


def required_payer() -> Payer:
    """A call that nobody pays for is a fault, and is not made."""
    if (payer := _payer.get()) is _NOBODY:
        raise RuntimeError("This needs a payer. Put it inside `paid_by`.")
    return payer


@contextmanager
def paid_by(payer: Payer) -> Iterator[None]:
    """Covers the calls made inside, and those of tasks started there."""
    token = _payer.set(payer)
    try:
        yield
    finally:
        _payer.reset(token)


def reported_usage(answer: Any) -> Usage | None:
    """From an OpenAI-compatible answer. Some servers send zeros for what they did not count."""
    usage = answer.get("usage") if isinstance(answer, dict) else None
    if not isinstance(usage, dict):
        return None
    read, written, total = (
        count if type(count := usage.get(name)) is int and 0 < count < _MOST_REPORTED else 0
        for name in ("prompt_tokens", "completion_tokens", "total_tokens")
    )
    # Some count reasoning in the total alone.
    return Usage(read, max(written, total - read)) if read else None
