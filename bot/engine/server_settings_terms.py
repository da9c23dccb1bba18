"""A server's list of blocked terms, as an admin edits it."""

from collections.abc import Sequence

from bot.domain.safety.filter import LONGEST_TERM, MAX_TERMS, has_words
from bot.errors import Refusal


def edited_terms(terms: Sequence[str], block: str, unblock: str) -> tuple[str, ...]:
    """Both are comma-separated. Unblocking * clears the list."""
    added, removed = _split(block), _split(unblock)
    if any(len(term) > LONGEST_TERM or not has_words(term) for term in added):
        raise Refusal(
            f"A blocked term needs a letter or a digit, and can have {LONGEST_TERM} characters. "
            "Put commas between terms."
        )
    if unknown := removed - {*terms, "*"}:
        raise Refusal(f"“{min(unknown)[:LONGEST_TERM]}” is not blocked. See /admin settings.")
    kept = set() if "*" in removed else set(terms) - removed
    if len(kept | added) > MAX_TERMS:
        raise Refusal(f"A server can block {MAX_TERMS} terms. Unblock some first.")
    return tuple(sorted(kept | added))


def _split(typed: str) -> set[str]:
    return {" ".join(term.replace("\0", "").lower().split()) for term in typed.split(",")} - {""}
