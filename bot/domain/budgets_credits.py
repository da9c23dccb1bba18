"""Credits pay for extras. Conversation never touches them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Entry:
    at: float
    amount: int
    reason: str


@dataclass(frozen=True)
class Quote:
    extra: str
    price: int
    balance: int


@dataclass(frozen=True)
class Ledger:
    balance: int
    refill: int  # what the balance is topped up to each day
    entries: list[Entry]  # the latest first


def credits_told(count: int) -> str:
    return f"{count:,} credit{'' if count == 1 else 's'}"
