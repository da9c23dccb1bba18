"""Keys written as JavaScript regular expressions: `/pattern/flags`."""

import math
import re
import time

import regex

MAX_LENGTH = 2000
MAX_UNROLLED = 20_000  # compiling writes out counted repeats, so nested ones could fill memory
SECONDS_FOR_ONE = 0.02
SECONDS_FOR_ALL = 0.1

Pattern = regex.Pattern[str]

_SLASHED = re.compile(r"/(.+)/([gimsuy]*)", re.DOTALL)
_FLAGS = {"i": regex.IGNORECASE, "m": regex.MULTILINE, "s": regex.DOTALL}
_MINIMUM_COUNT = re.compile(r"\{0*(\d+)")
_SYNTAX = re.compile(r"\\u\{\w+\}|\\k<\w+>|\\.|\[\^\]|\[(?:\\.|[^\]\\])*\]|\(\?[^:=!<]", re.DOTALL)
# In JavaScript these know ASCII only, which is why \b finds a Latin word inside CJK text.
_ASCII_ONLY = {rf"\{letter}": rf"(?a:\{letter})" for letter in "bBwWdD"}


def compile_key(key: str) -> Pattern | None:
    """None for a key that is no valid pattern, and so counts as plain text."""
    slashed = _SLASHED.fullmatch(key)
    if not slashed or len(key) > MAX_LENGTH:
        return None
    repeats = math.prod(max(int(count), 1) for count in _MINIMUM_COUNT.findall(key))
    if repeats * len(key) > MAX_UNROLLED:
        return None
    flags = sum(_FLAGS.get(flag, 0) for flag in set(slashed[2]))
    try:
        return regex.compile(_SYNTAX.sub(_translate, slashed[1]), flags, cache_pattern=False)
    except (regex.error, ValueError, OverflowError, RecursionError):
        return None


def _translate(found: re.Match[str]) -> str:
    piece = found[0]
    if piece.startswith("(?"):
        raise ValueError("Inline flags and recursion are not JavaScript.")
    if piece.startswith(r"\u{"):
        return regex.escape(chr(int(piece[3:-1], 16)))
    if piece.startswith(r"\k<"):
        return f"(?P={piece[3:-1]})"
    return r"[\s\S]" if piece == "[^]" else _ASCII_ONLY.get(piece, piece)


class TimedSearch:
    """Runs the patterns of one scan within a shared allowance of processor time."""

    def __init__(self) -> None:
        self._deadline = time.thread_time() + SECONDS_FOR_ALL
        self._too_slow: set[Pattern] = set()

    @property
    def expired(self) -> bool:
        return time.thread_time() > self._deadline

    def finds(self, pattern: Pattern, text: str) -> bool:
        if pattern in self._too_slow or self.expired:
            return False
        try:
            return pattern.search(text, timeout=SECONDS_FOR_ONE) is not None
        except (TimeoutError, MemoryError):
            self._too_slow.add(pattern)
            return False
